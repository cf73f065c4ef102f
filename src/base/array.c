#include "base/array.h"

#include <string.h>

static size_t grown_capacity(size_t capacity, size_t wanted)
{
    return MAX(MAX(capacity * 2, wanted), 4);
}

bool array_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = grown_capacity(*capacity, wanted);
    size_t bytes = grown * item_size;
    if (grown > SIZE_MAX / item_size)
        return false;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = realloc(items, bytes);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}

void array_grow_in(struct arena *arena, void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = grown_capacity(*capacity, wanted);
    void *old_items;
    memcpy(&old_items, items_address, sizeof old_items);
    void *items = arena_alloc(arena, grown, item_size);
    if (*capacity)
        memcpy(items, old_items, *capacity * item_size);
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
}
