#include "tables/page_map.h"

#include "base/hash.h"

#include <string.h>

enum {
    BACKLOG_WORDS = 8 * LEAF_WORDS,
    MAX_HELD_RUNS = 1 << 16,
    MAX_REGIONS_IN_PLACE = 16, /* Of one change. */
    HINT_SHIFT_BITS = 5,
    HINT_LENGTH_BITS = 32 - SPVSAN_GUESS_TAG_BITS - HINT_SHIFT_BITS,
};

/* NULL stands for the run of no ranges. */
struct run {
    uint64_t key;
    uint32_t references; /* One for each page of a mixed leaf, and one for `uniform`. */
    uint32_t place;
    struct leaf *uniform;
    spvsan_address_guess hint;
    uint32_t count;
    spvsan_address_range ranges[];
};

struct leaf {
    uint32_t references; /* Regions: just one unless the leaf is uniform. */
    uint32_t place;
    struct run *only;    /* NULL in a mixed leaf. */
    struct run *pages[]; /* Only in a mixed leaf. */
};

static uint32_t run_word(uint32_t place, uint32_t count)
{
    return place / RANGE_WORDS << SPVSAN_RUN_COUNT_BITS | count;
}

/* ---- Runs ---- */

static uint32_t hint_length(uint32_t packed)
{
    return packed << SPVSAN_GUESS_TAG_BITS >> packed % 32;
}

/* Exact below 64 KiB, and a little short of the end above. */
static spvsan_address_guess hint_of(spvsan_address_range range)
{
    /* An address may be up to a page outside its range, and the shader's distance to it must not wrap back inside.
     * This also leaves out a destroyed range. */
    const uint64_t longest = ((uint64_t)1 << 32) - (2 << SPVSAN_PAGE_BITS);
    int64_t tag = (int64_t)range.start >> SPVSAN_GUESS_TAG_START;
    uint32_t packed = (uint32_t)tag << (32 - SPVSAN_GUESS_TAG_BITS);
    if (range.size > longest || (int32_t)packed >> (32 - SPVSAN_GUESS_TAG_BITS) != tag ||
        (int64_t)(range.start + range.size - 1) >> SPVSAN_GUESS_TAG_START != tag)
        return (spvsan_address_guess){0};

    uint32_t dropped = 0;
    while (range.size >> dropped >> HINT_LENGTH_BITS)
        dropped++;
    packed |= (uint32_t)(range.size >> dropped) << HINT_SHIFT_BITS | (32 - HINT_LENGTH_BITS - dropped);
    if (hint_length(packed) > range.size) /* The shift's own bits are the length's lowest. */
        packed -= 1 << HINT_SHIFT_BITS;
    return (spvsan_address_guess){(uint32_t)range.start, packed};
}

/* Of the last range that can have one. Unless it is alone, it starts in the page, and starts are read the most. */
static spvsan_address_guess choose_hint(const spvsan_address_range *ranges, uint32_t count)
{
    spvsan_address_guess hint = {0};
    while (count-- && !hint.packed)
        hint = hint_of(ranges[count]);
    return hint;
}

static void place_run(struct page_map *map, struct run *run)
{
    run->place = table_memory_take(&map->memory, table_memory_run_class(run->count));
    if (map->memory.current)
        memcpy(map->memory.words + run->place, run->ranges, run->count * sizeof(*run->ranges));
}

/* With a reference. NULL if there is no memory. */
static struct run *get_run(struct page_map *map, const spvsan_address_range *ranges, uint32_t count)
{
    size_t size = count * sizeof(*ranges);
    uint64_t key = hash_bytes(ranges, size, 0);
    for (struct run *run; (run = map_get(&map->runs, key)); key++) {
        if (run->count == count && memcmp(run->ranges, ranges, size) == 0) {
            run->references++;
            return run;
        }
    }
    struct run *run = malloc(sizeof(*run) + size);
    if (!run || !map_put(&map->runs, key, run)) {
        free(run);
        return NULL;
    }
    *run = (struct run){.key = key, .references = 1, .hint = choose_hint(ranges, count), .count = count};
    memcpy(run->ranges, ranges, size);
    place_run(map, run);
    shared_fence();
    run->references += map->is_backlogged && map->held_runs.count < MAX_HELD_RUNS && array_push(&map->held_runs, run);
    return run;
}

static void release_run_by(struct page_map *map, struct run *run, size_t references)
{
    if (!run || (run->references -= (uint32_t)references))
        return;
    table_memory_retire(&map->memory, run->place, table_memory_run_class(run->count));
    map_remove(&map->runs, run->key);
    free(run);
}

static void release_run(struct page_map *map, struct run *run)
{
    release_run_by(map, run, 1);
}

/* ---- Leaves ---- */

/* How many pages from `first` on, up to `end`, have the same run. */
static size_t count_alike(const struct leaf *leaf, size_t first, size_t end)
{
    size_t page = leaf->only ? end : first + 1;
    while (page < end && leaf->pages[page] == leaf->pages[first])
        page++;
    return page - first;
}

static void release_pages(struct page_map *map, const struct leaf *leaf, size_t first, size_t end)
{
    for (size_t page = first, count; page < end; page += count) {
        count = count_alike(leaf, page, end);
        release_run_by(map, leaf->pages[page], count);
    }
}

static void give_pages(struct leaf *leaf, size_t first, size_t count, struct run *run)
{
    for (size_t page = first; page < first + count; page++)
        leaf->pages[page] = run;
    if (run)
        run->references += (uint32_t)count;
}

static void show_pages(struct page_map *map, const struct leaf *leaf, size_t first, size_t count, const struct run *run)
{
    table_memory_fill(&map->memory, leaf->place, first, count, run ? run_word(run->place, run->count) : 0,
                      run ? run->hint : (spvsan_address_guess){0});
}

static void place_leaf(struct page_map *map, struct leaf *leaf)
{
    leaf->place = table_memory_take(&map->memory, LEAF_CLASS);
    for (size_t page = 0, count; page < SPVSAN_LEAF_PAGES; page += count) {
        count = count_alike(leaf, page, SPVSAN_LEAF_PAGES);
        show_pages(map, leaf, page, count, leaf->only ? leaf->only : leaf->pages[page]);
    }
    shared_fence();
}

static void release_leaf(struct page_map *map, struct leaf *leaf)
{
    if (!leaf || --leaf->references)
        return;
    table_memory_retire(&map->memory, leaf->place, LEAF_CLASS);
    if (leaf->only) {
        leaf->only->uniform = NULL;
        release_run(map, leaf->only);
    } else {
        release_pages(map, leaf, 0, SPVSAN_LEAF_PAGES);
    }
    free(leaf);
}

static void set_region(struct page_map *map, size_t region, struct leaf *leaf)
{
    struct leaf *old = map->regions[region];
    map->regions[region] = leaf;
    if (leaf)
        leaf->references++;
    table_memory_store(&map->memory, region, leaf ? leaf->place : EMPTY_LEAF);
    release_leaf(map, old);
}

static bool fill_region(struct page_map *map, size_t region, struct run *run)
{
    if (run && !run->uniform) {
        run->uniform = calloc(1, sizeof(struct leaf));
        if (!run->uniform)
            return false;
        run->references++;
        run->uniform->only = run;
        place_leaf(map, run->uniform);
        run->uniform->references += map->is_backlogged && array_push(&map->held_leaves, run->uniform);
    }
    set_region(map, region, run ? run->uniform : NULL);
    return true;
}

/* Gives a region whose pages all have `run` a leaf of its own. */
static bool unshare_region(struct page_map *map, size_t region, struct run *run)
{
    struct leaf *leaf = calloc(1, sizeof(*leaf) + SPVSAN_LEAF_PAGES * sizeof(struct run *));
    if (!leaf)
        return false;
    give_pages(leaf, 0, SPVSAN_LEAF_PAGES, run);
    place_leaf(map, leaf);
    set_region(map, region, leaf);
    return true;
}

static bool is_uniform(const struct leaf *leaf)
{
    return memcmp(leaf->pages, leaf->pages + 1, (SPVSAN_LEAF_PAGES - 1) * sizeof(struct run *)) == 0;
}

static bool set_pages(struct page_map *map, size_t region, size_t first, size_t count, struct run *run, bool in_place)
{
    if (count == SPVSAN_LEAF_PAGES && !in_place)
        return fill_region(map, region, run);

    struct leaf *leaf = map->regions[region];
    if (!leaf || leaf->only) {
        struct run *only = leaf ? leaf->only : NULL;
        if (only == run)
            return true;
        if (!unshare_region(map, region, only))
            return false;
        leaf = map->regions[region];
    }
    show_pages(map, leaf, first, count, run);
    release_pages(map, leaf, first, first + count); /* The caller holds `run`. */
    give_pages(leaf, first, count, run);
    if (map->is_backlogged && !map->is_changed[region])
        map->is_changed[region] = array_push(&map->changed_regions, (uint32_t)region);
    return map->is_backlogged || leaf->pages[0] != run || !is_uniform(leaf) || fill_region(map, region, run);
}

/* ---- The map ---- */

bool page_map_set(struct page_map *map, uint64_t first, uint64_t last, const spvsan_address_range *ranges,
                  uint32_t count)
{
    struct run *run = count ? get_run(map, ranges, count) : NULL;
    bool done = run || !count;
    bool is_short = last - first < MAX_REGIONS_IN_PLACE * SPVSAN_LEAF_PAGES;
    for (uint64_t page = first; done && page <= last;) {
        size_t offset = page % SPVSAN_LEAF_PAGES;
        size_t pages = MIN(SPVSAN_LEAF_PAGES - offset, last - page + 1);
        size_t region = page / SPVSAN_LEAF_PAGES % SPVSAN_REGION_COUNT;
        bool is_mixed = map->regions[region] && !map->regions[region]->only;
        done = set_pages(map, region, offset, pages, run, map->is_backlogged && (is_short || is_mixed));
        page += pages;
    }
    release_run(map, run);
    return done;
}

static void let_go(struct page_map *map)
{
    array_foreach(leaf, &map->held_leaves)
        release_leaf(map, *leaf);
    array_foreach(run, &map->held_runs)
        release_run(map, *run);
    array_free(&map->held_leaves);
    array_free(&map->held_runs);
}

static void end_backlog(struct page_map *map)
{
    map->is_backlogged = false;
    let_go(map);
    for (size_t i = 0; i < map->changed_regions.count; i++) {
        size_t region = map->changed_regions.items[i];
        const struct leaf *leaf = map->regions[region];
        if (leaf && !leaf->only && is_uniform(leaf))
            fill_region(map, region, leaf->pages[0]); /* With no memory, it stays as it is. */
        map->is_changed[region] = false;
    }
    array_free(&map->changed_regions);
}

void page_map_recycle(struct page_map *map, uint64_t submitted, uint64_t finished)
{
    if (map->is_backlogged && finished >= map->backlog_work)
        end_backlog(map);
    table_memory_recycle(&map->memory, submitted, finished);
    if (!map->is_backlogged && map->memory.waiting_words > BACKLOG_WORDS) {
        map->is_backlogged = true;
        map->backlog_work = submitted;
    }
}

void page_map_move(struct page_map *map, void *bytes, size_t size)
{
    table_memory_reset(&map->memory, bytes, size);
    memset(map->memory.words + EMPTY_LEAF, 0, LEAF_WORDS * sizeof(uint32_t));
    /* Written now, so that page_map_accept_all() has only to lead to it. */
    const spvsan_address_range halves[] = {{0, INT64_MAX}, {(uint64_t)INT64_MAX + 1, INT64_MAX}};
    memcpy(map->memory.words + SPARE_RUN, halves, sizeof(halves));

    map_foreach(entry, &map->runs) {
        struct run *run = entry->value;
        place_run(map, run);
        if (run->uniform)
            place_leaf(map, run->uniform);
    }
    for (size_t region = 0; region < SPVSAN_REGION_COUNT; region++) {
        struct leaf *leaf = map->regions[region];
        if (leaf && !leaf->only)
            place_leaf(map, leaf);
        map->memory.words[region] = leaf ? leaf->place : EMPTY_LEAF;
    }
    shared_fence();
}

void page_map_accept_all(struct page_map *map)
{
    map->memory.current = map->memory.words != NULL;
    for (size_t page = 0; page < SPVSAN_LEAF_PAGES; page++)
        table_memory_store(&map->memory, EMPTY_LEAF + page, run_word(SPARE_RUN, 2));
    shared_fence();
    for (size_t region = 0; region < SPVSAN_REGION_COUNT; region++)
        set_region(map, region, NULL);
    shared_fence();
}

void page_map_free(struct page_map *map)
{
    map->memory.current = false;
    let_go(map);
    array_free(&map->changed_regions);
    for (size_t region = 0; region < SPVSAN_REGION_COUNT; region++)
        release_leaf(map, map->regions[region]);
    map_free(&map->runs);
    table_memory_free(&map->memory);
}
