#include "../dice.h"
#include "layer/core/handle_table.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum {
    KEYS = 600,
    STEPS = 50000,
    READERS = 3,
};

static char objects[KEYS];

/* Like a driver's pointers: close together, with the low bits clear. */
static uint64_t key_at(size_t index)
{
    return 0x7F0000001000 + 64 * index;
}

static void count_object(void *count, void *object)
{
    (void)object;
    ++*(size_t *)count;
}

static void agrees_with_a_plain_array(void **state)
{
    (void)state;
    struct handle_table table = {0};
    void *model[KEYS] = {0};
    size_t present = 0;
    unsigned seed = 1;
    for (size_t step = 0; step < STEPS; step++) {
        size_t index = next_random(&seed) % KEYS;
        assert_ptr_equal(handle_get(&table, key_at(index)), model[index]);
        present -= model[index] != NULL;
        if (next_random(&seed) % 2) {
            assert_ptr_equal(handle_remove(&table, key_at(index)), model[index]);
            model[index] = NULL;
        } else {
            model[index] = &objects[step % KEYS];
            assert_true(handle_put(&table, key_at(index), model[index]));
            present++;
        }
    }
    size_t visited = 0;
    handle_table_visit(&table, count_object, &visited);
    assert_int_equal(visited, present);
    assert_null(handle_get(&table, 0));
    handle_table_free(&table);
}

struct race {
    struct handle_table table;
    atomic_bool over;
    atomic_uint wrong;
};

static void *read_even_keys(void *data)
{
    struct race *race = data;
    for (size_t index = 0; !race->over; index = (index + 2) % KEYS)
        race->wrong += handle_get(&race->table, key_at(index)) != &objects[index];
    return NULL;
}

/* Removals move other entries, and additions move the whole table. */
static void lookups_survive_changes_to_other_keys(void **state)
{
    (void)state;
    struct race race = {0};
    for (size_t index = 0; index < KEYS; index++)
        assert_true(handle_put(&race.table, key_at(KEYS - 1 - index), &objects[KEYS - 1 - index]));
    struct thread readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        assert_int_equal(thread_start(&readers[i], read_even_keys, &race), 0);

    unsigned seed = 2;
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t odd_key = key_at((size_t)(next_random(&seed) % (8 * KEYS)) | 1);
        if (!handle_remove(&race.table, odd_key))
            assert_true(handle_put(&race.table, odd_key, objects));
    }
    race.over = true;
    for (size_t i = 0; i < READERS; i++)
        thread_join(&readers[i]);
    assert_int_equal(race.wrong, 0);
    handle_table_free(&race.table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_a_plain_array),
        cmocka_unit_test(lookups_survive_changes_to_other_keys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
