/* The address table, read the way a shader reads it, against a plain list of buffers. */
#include "base/hash.h"
#include "base/macros.h"

#include <spvsan/tables.h>
#include <stdlib.h>
#include <string.h>

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PAGE ((uint64_t)1 << SPVSAN_PAGE_BITS)
#define REGION ((uint64_t)1 << SPVSAN_REGION_BITS)
#define ALIAS (REGION * SPVSAN_REGION_COUNT)
#define GIB ((uint64_t)1 << 30)

enum verdict {
    WILD,
    GOOD,
    FREED
};

struct fixture {
    spvsan_address_table *table;
    uint32_t *words;
    size_t size;
    unsigned moves;
};

static void settle(struct fixture *f)
{
    size_t size = spvsan_address_table_wanted_size(f->table);
    if (!size)
        return;
    free(f->words);
    f->words = malloc(size);
    assert_non_null(f->words);
    memset(f->words, 0xA5, size);
    spvsan_address_table_move(f->table, f->words, size);
    assert_int_equal(spvsan_address_table_wanted_size(f->table), 0);
    f->size = size;
    f->moves++;
}

static struct fixture open_table(uint32_t history)
{
    struct fixture f = {.table = spvsan_address_table_create(history)};
    settle(&f);
    if (!f.words)
        abort();
    return f;
}

static void close_table(struct fixture *f)
{
    spvsan_address_table_destroy(f->table);
    free(f->words);
}

static void add(struct fixture *f, spvsan_buffer buffer)
{
    assert_int_equal(spvsan_address_table_add(f->table, &buffer, NULL), SPVSAN_OK);
    settle(f);
}

static void drop(struct fixture *f, spvsan_buffer buffer)
{
    assert_int_equal(spvsan_address_table_remove(f->table, &buffer, NULL), SPVSAN_OK);
    settle(f);
}

static uint32_t leaf_at(const uint32_t *words, uint64_t address)
{
    return words[(address >> SPVSAN_REGION_BITS) % SPVSAN_REGION_COUNT];
}

static uint32_t run_in(const uint32_t *words, uint32_t leaf, uint64_t address)
{
    return words[leaf + (address >> SPVSAN_PAGE_BITS) % SPVSAN_LEAF_PAGES];
}

static enum verdict bisect(const uint32_t *words, uint32_t run, uint64_t address, uint64_t size)
{
    const spvsan_address_range *ranges = (const spvsan_address_range *)words + (run >> SPVSAN_RUN_COUNT_BITS);
    for (uint32_t low = 0, high = run % (1U << SPVSAN_RUN_COUNT_BITS); low < high;) {
        uint32_t middle = (low + high) / 2;
        uint64_t offset = address - ranges[middle].start, length = ranges[middle].size & ~SPVSAN_RANGE_DESTROYED;
        bool destroyed = ranges[middle].size & SPVSAN_RANGE_DESTROYED;
        if (address < ranges[middle].start)
            high = middle;
        else if (offset < length && (destroyed || size <= length - offset))
            return destroyed ? FREED : GOOD;
        else
            low = middle + 1;
    }
    return WILD;
}

static enum verdict look_up(const struct fixture *f, uint64_t address, uint64_t size)
{
    return bisect(f->words, run_in(f->words, leaf_at(f->words, address), address), address, size);
}

static bool is_hinted(const struct fixture *f, uint64_t address, uint32_t size)
{
    const uint32_t *after_leaf = f->words + leaf_at(f->words, address) + SPVSAN_LEAF_PAGES;
    spvsan_address_guess hint = ((const spvsan_address_guess *)after_leaf)[address / PAGE % SPVSAN_LEAF_PAGES];
    uint32_t offset = (uint32_t)address - hint.start;
    uint32_t length = hint.packed << SPVSAN_GUESS_TAG_BITS >> hint.packed % 32;
    return offset < length && size <= length - offset &&
           (int32_t)hint.packed >> (32 - SPVSAN_GUESS_TAG_BITS) == (int64_t)address >> SPVSAN_GUESS_TAG_START;
}

/* ---- Against a model ---- */

enum {
    MAX_LIVE = 40,
    HISTORY = 12
};

struct model {
    uint64_t seed, draws;
    spvsan_buffer live[MAX_LIVE];
    size_t live_count;
    spvsan_buffer destroyed[HISTORY + 1]; /* Oldest first. */
    size_t destroyed_count;
};

static uint64_t below(struct model *m, uint64_t limit)
{
    m->draws++;
    return hash_bytes(&m->draws, sizeof(m->draws), m->seed) % limit;
}

static uint64_t end_of(spvsan_buffer buffer)
{
    return buffer.address + buffer.size;
}

static bool holds(spvsan_buffer buffer, uint64_t address, uint64_t size)
{
    return address >= buffer.address && address < end_of(buffer) && size <= end_of(buffer) - address;
}

/* Crowded around the edges of pages, regions and aliases, at both ends of the address space. */
static spvsan_buffer random_buffer(struct model *m)
{
    static const uint64_t places[] = {4 * REGION, 4 * REGION + ALIAS, ALIAS, 3 * ALIAS, 0 - ALIAS, 4 * REGION - ALIAS};
    static const uint64_t scales[] = {4, 4, 256, 256, PAGE, REGION / 8};
    uint64_t scale = scales[below(m, COUNT_OF(scales))];
    uint64_t address = places[below(m, COUNT_OF(places))] + below(m, 32) * scale - 16 * scale;
    return (spvsan_buffer){address, (1 + below(m, 24)) * scale, (char *)m + below(m, 2)};
}

static void model_forget(struct model *m, size_t index)
{
    memmove(&m->destroyed[index], &m->destroyed[index + 1], (--m->destroyed_count - index) * sizeof(spvsan_buffer));
}

static void model_add(struct model *m, spvsan_buffer buffer)
{
    m->live[m->live_count++] = buffer;
    for (size_t index = m->destroyed_count; index--;) {
        if (m->destroyed[index].address < end_of(buffer) && buffer.address < end_of(m->destroyed[index]))
            model_forget(m, index);
    }
}

static void model_remove(struct model *m, size_t index)
{
    spvsan_buffer gone = m->live[index];
    m->live[index] = m->live[--m->live_count];
    for (uint64_t start = gone.address, end; start < end_of(gone); start = end) {
        bool covered = false;
        end = end_of(gone);
        for (size_t other = 0; other < m->live_count && !covered; other++) {
            covered = holds(m->live[other], start, 1);
            if (covered)
                end = end_of(m->live[other]);
            else if (m->live[other].address > start)
                end = MIN(end, m->live[other].address);
        }
        if (!covered)
            m->destroyed[m->destroyed_count++] = (spvsan_buffer){start, end - start};
        if (m->destroyed_count > HISTORY)
            model_forget(m, 0);
    }
}

static enum verdict model_look_up(const struct model *m, uint64_t address, uint64_t size)
{
    for (size_t index = 0; index < m->live_count; index++) {
        if (holds(m->live[index], address, size))
            return GOOD;
    }
    for (size_t index = 0; index < m->destroyed_count; index++) {
        if (holds(m->destroyed[index], address, 1))
            return FREED;
    }
    return WILD;
}

static uint64_t distance_to(spvsan_buffer buffer, uint64_t address)
{
    if (address < buffer.address)
        return buffer.address - address;
    return address < end_of(buffer) ? 0 : address - end_of(buffer) + 1;
}

static void check_nearest(const struct fixture *f, const struct model *m, uint64_t address)
{
    spvsan_nearest_buffer nearest;
    bool freed = model_look_up(m, address, 1) == FREED;
    assert_int_equal(spvsan_address_table_nearest(f->table, address, &nearest), freed || m->live_count);
    if (!freed && !m->live_count)
        return;
    uint64_t best = freed ? 0 : UINT64_MAX;
    for (size_t index = 0; index < m->live_count; index++)
        best = MIN(best, distance_to(m->live[index], address));
    assert_int_equal(nearest.destroyed, freed);
    assert_int_equal(nearest.distance, best);
    assert_int_equal(distance_to(nearest.buffer, address), best);
}

static void check_around(const struct fixture *f, struct model *m, spvsan_buffer buffer)
{
    uint64_t size = 1 + below(m, 64);
    const uint64_t addresses[] = {buffer.address - 1,        buffer.address, end_of(buffer) - size,
                                  end_of(buffer) - size + 1, end_of(buffer), buffer.address + below(m, buffer.size),
                                  buffer.address + ALIAS};
    for (size_t index = 0; index < COUNT_OF(addresses); index++) {
        enum verdict verdict = model_look_up(m, addresses[index], size);
        assert_int_equal(look_up(f, addresses[index], size), verdict);
        assert_true(verdict == GOOD || !is_hinted(f, addresses[index], (uint32_t)size));
    }
    check_nearest(f, m, addresses[below(m, COUNT_OF(addresses))]);
}

static spvsan_buffer change_at_random(struct fixture *f, struct model *m)
{
    if (below(m, MAX_LIVE) >= m->live_count) {
        spvsan_buffer buffer = m->live_count && !below(m, 8) ? m->live[below(m, m->live_count)] : random_buffer(m);
        model_add(m, buffer);
        add(f, buffer);
        return buffer;
    }
    size_t index = below(m, m->live_count);
    spvsan_buffer buffer = m->live[index];
    model_remove(m, index);
    drop(f, buffer);
    return buffer;
}

static void agrees_with_a_list(void **state)
{
    (void)state;
    unsigned moved = 0;
    for (uint64_t seed = 1; seed <= 24; seed++) {
        struct fixture f = open_table(HISTORY);
        struct model m = {.seed = seed};
        for (uint64_t step = 1; step <= 300; step++) {
            check_around(&f, &m, change_at_random(&f, &m));
            /* Odd seeds never finish any work, so their tables fill up and move. */
            spvsan_address_table_recycle(f.table, step, seed % 2 ? 0 : step);
            for (size_t index = 0; index < m.live_count; index++)
                check_around(&f, &m, m.live[index]);
            for (size_t index = 0; index < m.destroyed_count; index++)
                check_around(&f, &m, m.destroyed[index]);
        }
        moved += f.moves > 1;
        close_table(&f);
    }
    assert_true(moved > 0);
}

/* A shader may have read a leaf's place or a run's word at any time since its work was submitted. */
static void what_running_work_has_read_stays_true(void **state)
{
    (void)state;
    struct fixture f = open_table(HISTORY);
    struct model m = {.seed = 7};
    const spvsan_buffer kept = {4 * REGION + 8, 8};
    add(&f, kept);
    for (uint64_t work = 1; work <= 100; work++) {
        uint32_t leaves[8], runs[8];
        unsigned moves = f.moves;
        for (size_t step = 0; step < COUNT_OF(runs) && f.moves == moves; step++) {
            leaves[step] = leaf_at(f.words, kept.address);
            runs[step] = run_in(f.words, leaves[step], kept.address);
            change_at_random(&f, &m);
            spvsan_address_table_recycle(f.table, work, work - 1);
            for (size_t seen = 0; seen <= step && f.moves == moves; seen++) {
                assert_int_equal(bisect(f.words, runs[seen], kept.address, 8), GOOD);
                assert_int_equal(bisect(f.words, run_in(f.words, leaves[seen], kept.address), kept.address, 8), GOOD);
            }
        }
    }
    assert_true(f.moves <= 5);
    close_table(&f);
}

/* ---- Scale ---- */

static void holds_many_buffers(void **state)
{
    (void)state;
    struct fixture f = open_table(64);
    for (uint64_t index = 0; index < 100000; index++) {
        add(&f, (spvsan_buffer){GIB + index * 256, 192});
        spvsan_address_table_recycle(f.table, 0, 0);
    }
    for (uint64_t index = 0; index < 100000; index++) {
        assert_int_equal(look_up(&f, GIB + index * 256 + 188, 4), GOOD);
        assert_int_equal(look_up(&f, GIB + index * 256 + 189, 4), WILD);
    }
    assert_true(f.size <= 5 << 20);
    close_table(&f);
}

static void a_huge_buffer_shares_its_leaves(void **state)
{
    (void)state;
    struct fixture f = open_table(64);
    const spvsan_buffer huge = {ALIAS - 8 * GIB + 100, 16 * GIB}, inner = {ALIAS + GIB + 4, 64};
    add(&f, huge);
    add(&f, inner);
    assert_int_equal(look_up(&f, huge.address + 5 * GIB, 16), GOOD);
    assert_int_equal(look_up(&f, end_of(huge) - 15, 16), WILD);
    drop(&f, huge);
    assert_int_equal(look_up(&f, inner.address, 64), GOOD);
    assert_int_equal(look_up(&f, end_of(inner), 4), FREED);
    assert_int_equal(f.moves, 1);
    close_table(&f);
}

static void memory_stays_flat_as_buffers_come_and_go(void **state)
{
    (void)state;
    struct fixture f = open_table(16);
    for (uint64_t work = 2; work < 5000; work++) {
        spvsan_buffer buffer = {work * 3 * (REGION / 8) + 64, 3 * PAGE};
        add(&f, buffer);
        drop(&f, buffer);
        spvsan_address_table_recycle(f.table, work, work - 2);
    }
    assert_int_equal(f.moves, 1);
    close_table(&f);
}

/* ---- Limits ---- */

static void refuses_what_is_no_buffer(void **state)
{
    (void)state;
    struct fixture f = open_table(4);
    add(&f, (spvsan_buffer){PAGE, 16, &f});
    assert_int_equal(spvsan_address_table_add(f.table, &(spvsan_buffer){PAGE, 0}, NULL), SPVSAN_ERROR_ARGUMENT);
    assert_int_equal(spvsan_address_table_add(f.table, &(spvsan_buffer){0 - PAGE, PAGE}, NULL), SPVSAN_ERROR_ARGUMENT);
    assert_int_equal(spvsan_address_table_remove(f.table, &(spvsan_buffer){PAGE, 16}, NULL), SPVSAN_ERROR_ARGUMENT);
    assert_int_equal(look_up(&f, PAGE, 16), GOOD);
    assert_int_equal(look_up(&f, PAGE, 17), WILD);
    close_table(&f);
}

static void past_a_limit_every_address_is_good(void **state)
{
    (void)state;
    struct fixture f = open_table(4);
    for (uint64_t index = 0; index < 1023; index++) {
        add(&f, (spvsan_buffer){PAGE + 4 * index, 2});
        spvsan_address_table_recycle(f.table, 0, 0);
    }
    assert_int_equal(look_up(&f, PAGE + 2, 1), WILD);

    spvsan_error error;
    assert_int_equal(spvsan_address_table_add(f.table, &(spvsan_buffer){2 * PAGE - 2, 2}, &error),
                     SPVSAN_ERROR_UNSUPPORTED);
    assert_non_null(strstr(error.message, "1023"));
    drop(&f, (spvsan_buffer){PAGE, 2});
    const uint64_t addresses[] = {0, PAGE, PAGE + 2, 77 * GIB, 0 - ALIAS};
    for (size_t index = 0; index < COUNT_OF(addresses); index++)
        assert_int_equal(look_up(&f, addresses[index], 16), GOOD);
    close_table(&f);
}

static void gives_up_in_memory_that_is_full(void **state)
{
    (void)state;
    struct fixture f = open_table(4);
    spvsan_buffer buffer = {0, 16};
    while (!spvsan_address_table_wanted_size(f.table)) {
        buffer.address += REGION;
        assert_int_equal(spvsan_address_table_add(f.table, &buffer, NULL), SPVSAN_OK);
    }
    assert_int_equal(look_up(&f, REGION, 16), GOOD);
    assert_int_equal(look_up(&f, buffer.address, 16), WILD);
    spvsan_address_table_give_up(f.table);
    assert_int_equal(spvsan_address_table_wanted_size(f.table), 0);
    assert_int_equal(look_up(&f, buffer.address, 16), GOOD);
    close_table(&f);
}

static void hints_find_ordinary_buffers(void **state)
{
    (void)state;
    const uint64_t starts[] = {REGION, 0x7FFF00000000 - PAGE, 0xFFFF800100000000};
    const uint64_t sizes[] = {24, 65535, 65536, 1000 * PAGE, 1000003, 3 * GIB};
    for (size_t i = 0; i < COUNT_OF(starts) * COUNT_OF(sizes); i++) {
        struct fixture f = open_table(1);
        spvsan_buffer buffer = {starts[i % COUNT_OF(starts)] + 64, sizes[i / COUNT_OF(starts)]};
        add(&f, buffer);
        assert_true(is_hinted(&f, buffer.address, 24));
        assert_true(is_hinted(&f, end_of(buffer) - 8 - (buffer.size >> 16 << 1), 8));
        assert_false(is_hinted(&f, end_of(buffer) - 8, 9));
        drop(&f, buffer);
        assert_false(is_hinted(&f, buffer.address, 1));
        close_table(&f);
    }

    struct fixture f = open_table(1);
    add(&f, (spvsan_buffer){REGION, 200});
    add(&f, (spvsan_buffer){REGION + 256, 200});
    assert_true(is_hinted(&f, REGION + 256, 200));
    drop(&f, (spvsan_buffer){REGION + 256, 200});
    assert_true(is_hinted(&f, REGION, 200));
    close_table(&f);
}

/* A hint has only the low word of its start, and only some bits of the high one. */
static void hints_do_not_wrap(void **state)
{
    (void)state;
    const spvsan_buffer buffers[] = {
        {REGION + 64, 4 * GIB - 32}, {REGION + 64, 4 * GIB + 64}, {ALIAS - PAGE, 2 * PAGE + 64}, {ALIAS << 12, 64}};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        struct fixture f = open_table(1);
        add(&f, buffers[i]);
        const uint64_t outside[] = {buffers[i].address - 48, end_of(buffers[i]) + 48, end_of(buffers[i]) - 8 - ALIAS,
                                    buffers[i].address ^ ALIAS << 12};
        for (size_t k = 0; k < COUNT_OF(outside); k++)
            assert_false(is_hinted(&f, outside[k], 1));
        close_table(&f);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_list),
        cmocka_unit_test(hints_find_ordinary_buffers),
        cmocka_unit_test(hints_do_not_wrap),
        cmocka_unit_test(what_running_work_has_read_stays_true),
        cmocka_unit_test(holds_many_buffers),
        cmocka_unit_test(a_huge_buffer_shares_its_leaves),
        cmocka_unit_test(memory_stays_flat_as_buffers_come_and_go),
        cmocka_unit_test(refuses_what_is_no_buffer),
        cmocka_unit_test(past_a_limit_every_address_is_good),
        cmocka_unit_test(gives_up_in_memory_that_is_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
