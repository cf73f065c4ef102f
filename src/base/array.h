/* A growable array that starts as all zeros. One array lives either on the heap or in an arena, never both.
 * The macros evaluate their array more than once. */
#pragma once

#include "base/arena.h"

#include <stdlib.h>

#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

#define array_item_size(array) sizeof(__typeof__((array)->items[0]))

/* `item` points at each element in turn. The array must not grow meanwhile. */
#define array_foreach(item, array)                                                                                     \
    for (__typeof__((array)->items[0]) *item = (array)->items; (item) && (item) != (array)->items + (array)->count;    \
         (item)++)

/* On the heap: false, with the array as it was, if there is no memory. */
#define array_reserve(array, wanted)                                                                                   \
    ((wanted) <= (array)->capacity || array_grow(&(array)->items, &(array)->capacity, wanted, array_item_size(array)))
#define array_push(array, ...)                                                                                         \
    (array_reserve(array, (array)->count + 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))
#define array_free(array) (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* In an arena. New capacity is zeroed. The value must not itself append to the array. */
#define arena_reserve(arena, array, wanted)                                                                            \
    ((wanted) <= (array)->capacity                                                                                     \
         ? (void)0                                                                                                     \
         : array_grow_in(arena, &(array)->items, &(array)->capacity, wanted, array_item_size(array)))
#define arena_push(arena, array, ...)                                                                                  \
    (arena_reserve(arena, array, (array)->count + 1), (void)((array)->items[(array)->count++] = (__VA_ARGS__)))

bool array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);
void array_grow_in(struct arena *arena, void *items_address, size_t *capacity, size_t wanted, size_t item_size);
