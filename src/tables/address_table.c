/* A tree of ranges is the truth. After a change, the runs of the pages it touched are read off that tree again. */
#include "tables/address_table.h"
#include "base/error.h"
#include "tables/page_map.h"
#include "tables/range_tree.h"

#include <inttypes.h>

/* Pages this far apart share their word. */
#define ALIAS_PAGES ((uint64_t)SPVSAN_REGION_COUNT * SPVSAN_LEAF_PAGES)
#define LAST_PAGE page_of(UINT64_MAX)

enum {
    /* A buffer leaves history only where no other remains. This keeps one that lay under many from flooding it. */
    MAX_DESTROYED_PARTS = 16,
    MAX_STALE_SPANS = 64,
};

struct spvsan_address_table {
    struct range_tree tree;
    struct range *oldest, *newest; /* The destroyed ranges. */
    uint32_t history_length;
    uint32_t history_limit;

    bool given_up;
    spvsan_error failure; /* Of the change under way. */

    spvsan_address_range run[MAX_RUN_LENGTH];
    uint32_t run_length;
    struct page_map pages;
    /* Addresses whose pages do not yet show the tree. */
    struct {
        uint64_t start, last;
    } stale[MAX_STALE_SPANS];
    uint32_t stale_count;
    bool defers;
};

static uint64_t page_of(uint64_t address)
{
    return address >> SPVSAN_PAGE_BITS;
}

static bool out_of_memory(spvsan_address_table *table)
{
    error_set(&table->failure, SPVSAN_ERROR_MEMORY, "out of memory for the address table");
    return false;
}

/* ---- From the tree to the pages ---- */

static bool append_to_run(spvsan_address_table *table, const struct range *range)
{
    if (table->run_length == MAX_RUN_LENGTH) {
        error_set(&table->failure, SPVSAN_ERROR_UNSUPPORTED, "more than %d buffers share the page at 0x%" PRIx64,
                  MAX_RUN_LENGTH, range->start);
        return false;
    }
    uint64_t size = range->last - range->start + 1;
    table->run[table->run_length++] =
        (spvsan_address_range){range->start, range->destroyed ? size | SPVSAN_RANGE_DESTROYED : size};
    return true;
}

/* Gathers the run of a page and its aliases, and lowers *length to the number of pages, from this one, that have it. */
static bool gather_run(spvsan_address_table *table, uint64_t first_alias, uint64_t *length)
{
    table->run_length = 0;
    for (uint64_t page = first_alias; page <= LAST_PAGE;) {
        struct range *range = range_tree_first_reaching(&table->tree, page << SPVSAN_PAGE_BITS);
        for (; range && page_of(range->start) <= page; range = range_tree_next_outer(&table->tree, range)) {
            if (!append_to_run(table, range))
                return false;
            *length = MIN(*length, page_of(range->last) - page + 1);
        }
        if (!range)
            break;
        uint64_t gap = page_of(range->start) - page;
        *length = MIN(*length, gap);
        /* On to the last alias that is not past that range, or at least to the next. */
        page += MAX(gap / ALIAS_PAGES, 1) * ALIAS_PAGES;
    }
    return true;
}

static bool refresh_pages(spvsan_address_table *table, uint64_t start, uint64_t last)
{
    for (uint64_t page = page_of(start); page <= page_of(last);) {
        uint64_t alias = page % ALIAS_PAGES;
        uint64_t length = MIN(page_of(last) - page + 1, ALIAS_PAGES - alias);
        if (!gather_run(table, alias, &length))
            return false;
        if (!page_map_set(&table->pages, page, page + length - 1, table->run, table->run_length))
            return out_of_memory(table);
        page += length;
    }
    return true;
}

static bool refresh_stale(spvsan_address_table *table)
{
    bool done = true;
    for (uint32_t i = 0; done && i < table->stale_count; i++)
        done = refresh_pages(table, table->stale[i].start, table->stale[i].last);
    table->stale_count = 0;
    return done;
}

static bool mark_stale(spvsan_address_table *table, uint64_t start, uint64_t last)
{
    for (uint32_t i = table->stale_count; i-- > 0;) {
        if (page_of(start) <= page_of(table->stale[i].last) + 1 &&
            page_of(table->stale[i].start) <= page_of(last) + 1) {
            table->stale[i].start = MIN(table->stale[i].start, start);
            table->stale[i].last = MAX(table->stale[i].last, last);
            return true;
        }
    }
    if (table->stale_count == MAX_STALE_SPANS && !refresh_stale(table))
        return false;
    table->stale[table->stale_count].start = start;
    table->stale[table->stale_count++].last = last;
    return true;
}

/* ---- Destroyed ranges ---- */

static bool forget(spvsan_address_table *table, struct range *range)
{
    *(range->older ? &range->older->newer : &table->oldest) = range->newer;
    *(range->newer ? &range->newer->older : &table->newest) = range->older;
    table->history_length--;
    range_tree_remove(&table->tree, range);
    bool done = mark_stale(table, range->start, range->last);
    free(range);
    return done;
}

/* A destroyed range overlaps no other, so a walk over the outer ranges finds each. */
static bool forget_overlapping(spvsan_address_table *table, uint64_t start, uint64_t last)
{
    struct range *range = range_tree_first_reaching(&table->tree, start);
    while (range && range->start <= last) {
        struct range *next = range_tree_next_outer(&table->tree, range);
        if (range->destroyed && !forget(table, range))
            return false;
        range = next;
    }
    return true;
}

/* NULL if there is no memory. */
static struct range *insert(spvsan_address_table *table, struct range contents)
{
    struct range *range = malloc(sizeof(*range));
    if (range) {
        *range = contents;
        range_tree_insert(&table->tree, range);
    }
    return range;
}

static bool remember(spvsan_address_table *table, const spvsan_buffer *buffer, uint64_t start, uint64_t last)
{
    struct range *range = insert(
        table,
        (struct range){.start = start, .last = last, .destroyed = true, .buffer = *buffer, .older = table->newest});
    if (!range)
        return out_of_memory(table);
    *(table->newest ? &table->newest->newer : &table->oldest) = range;
    table->newest = range;
    table->history_length++;
    return true;
}

static bool remember_uncovered(spvsan_address_table *table, const struct range *gone)
{
    uint64_t start = gone->start;
    for (uint32_t parts = 0; start <= gone->last && parts < MAX_DESTROYED_PARTS;) {
        const struct range *other = range_tree_first_reaching(&table->tree, start);
        if (other && other->start <= start) {
            start = other->last + 1;
            continue;
        }
        uint64_t last = other ? MIN(other->start - 1, gone->last) : gone->last;
        if (!remember(table, &gone->buffer, start, last))
            return false;
        start = last + 1;
        parts++;
    }
    return true;
}

static bool trim_history(spvsan_address_table *table)
{
    while (table->history_length > table->history_limit) {
        if (!forget(table, table->oldest))
            return false;
    }
    return true;
}

/* ---- Changes ---- */

static struct range range_of(const spvsan_buffer *buffer)
{
    return (struct range){.start = buffer->address, .last = buffer->address + buffer->size - 1, .buffer = *buffer};
}

/* A range inside another is in no run, so its coming and going changes no page. */
static bool is_hidden(const spvsan_address_table *table, const struct range *range)
{
    const struct range *other = range_tree_first_reaching(&table->tree, range->last);
    return other && !other->destroyed && other->start <= range->start;
}

static bool add(spvsan_address_table *table, struct range range)
{
    if (range.buffer.size > SPVSAN_MAX_BUFFER_SIZE) {
        error_set(&table->failure, SPVSAN_ERROR_UNSUPPORTED, "a buffer of %" PRIu64 " bytes is over the limit of 1 TiB",
                  range.buffer.size);
        return false;
    }
    bool hidden = is_hidden(table, &range);
    if (!forget_overlapping(table, range.start, range.last))
        return false;
    if (!insert(table, range))
        return out_of_memory(table);
    return hidden || mark_stale(table, range.start, range.last);
}

static spvsan_status end_change(spvsan_address_table *table, bool done, spvsan_error *error)
{
    done = done && (table->defers || refresh_stale(table));
    if (done && FIXED_WORDS + table->pages.memory.run_words <= RUN_WORD_LIMIT) {
        shared_fence();
        return SPVSAN_OK;
    }
    spvsan_address_table_give_up(table);
    if (done)
        return error_set(error, SPVSAN_ERROR_UNSUPPORTED, "the buffers' ranges are over the limit of 64 MiB");
    return error_set(error, table->failure.status, "%s", table->failure.message);
}

spvsan_status spvsan_address_table_add(spvsan_address_table *table, const spvsan_buffer *buffer, spvsan_error *error)
{
    if (buffer->size == 0 || buffer->size > UINT64_MAX - buffer->address)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "no buffer has %" PRIu64 " bytes at 0x%" PRIx64, buffer->size,
                         buffer->address);
    return table->given_up ? SPVSAN_OK : end_change(table, add(table, range_of(buffer)), error);
}

spvsan_status spvsan_address_table_remove(spvsan_address_table *table, const spvsan_buffer *buffer, spvsan_error *error)
{
    if (table->given_up)
        return SPVSAN_OK;
    struct range gone = range_of(buffer);
    struct range *found = range_tree_remove(&table->tree, &gone);
    if (!found)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "no buffer of %" PRIu64 " bytes at 0x%" PRIx64 " was added",
                         buffer->size, buffer->address);
    free(found);
    bool done = is_hidden(table, &gone) ||
                (remember_uncovered(table, &gone) && mark_stale(table, gone.start, gone.last) && trim_history(table));
    return end_change(table, done, error);
}

spvsan_status address_table_defer(spvsan_address_table *table, bool defers, spvsan_error *error)
{
    table->defers = defers;
    return defers || table->given_up || !table->stale_count ? SPVSAN_OK : end_change(table, true, error);
}

void spvsan_address_table_give_up(spvsan_address_table *table)
{
    table->given_up = true;
    range_tree_free(&table->tree);
    page_map_accept_all(&table->pages);
}

/* ---- The table and its memory ---- */

spvsan_address_table *spvsan_address_table_create(uint32_t history)
{
    spvsan_address_table *table = calloc(1, sizeof(*table));
    if (table)
        table->history_limit = history;
    return table;
}

void spvsan_address_table_destroy(spvsan_address_table *table)
{
    if (!table)
        return;
    range_tree_free(&table->tree);
    page_map_free(&table->pages);
    free(table);
}

size_t spvsan_address_table_wanted_size(const spvsan_address_table *table)
{
    return table->pages.memory.current ? 0 : table_memory_ample_size(&table->pages.memory);
}

void spvsan_address_table_move(spvsan_address_table *table, void *memory, size_t size)
{
    page_map_move(&table->pages, memory, size);
    if (table->given_up)
        page_map_accept_all(&table->pages);
}

void spvsan_address_table_recycle(spvsan_address_table *table, uint64_t submitted, uint64_t finished)
{
    page_map_recycle(&table->pages, submitted, finished);
}

/* ---- For reports ---- */

bool spvsan_address_table_nearest(const spvsan_address_table *table, uint64_t address, spvsan_nearest_buffer *nearest)
{
    const struct range *before = range_tree_furthest_from(&table->tree, address);
    if (before && before->last >= address) {
        *nearest = (spvsan_nearest_buffer){.buffer = before->buffer, .destroyed = before->destroyed};
        return true;
    }
    while (before && before->destroyed)
        before = before->start ? range_tree_furthest_from(&table->tree, before->start - 1) : NULL;
    const struct range *after = range_tree_first_reaching(&table->tree, address);
    while (after && after->destroyed)
        after = range_tree_next_outer(&table->tree, after);

    if (before && (!after || address - before->last <= after->start - address))
        *nearest = (spvsan_nearest_buffer){.buffer = before->buffer, .distance = address - before->last};
    else if (after)
        *nearest = (spvsan_nearest_buffer){.buffer = after->buffer, .distance = after->start - address};
    return before || after;
}
