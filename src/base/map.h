/* A hash map from 64-bit keys to pointers. Not thread-safe. */
#pragma once

#include "base/arena.h"

struct map_entry {
    uint64_t key;
    void *value; /* NULL in an empty entry. */
};

/* Starts as all zeros and lives on the heap, unless `arena` is set. */
struct map {
    struct arena *arena;
    struct map_entry *entries;
    size_t count;
    size_t capacity;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, uint64_t key);

/* Adds or replaces; `value` is not NULL. False, with the map as it was, if the heap has no memory. */
bool map_put(struct map *map, uint64_t key, void *value);

/* Returns what the key had, or NULL. */
void *map_remove(struct map *map, uint64_t key);

void map_free(struct map *map);

/* In no useful order. The map must not change meanwhile. */
#define map_foreach(entry, map)                                                                                        \
    for (struct map_entry *entry = map_next(map, NULL); entry; (entry) = map_next(map, entry))
struct map_entry *map_next(const struct map *map, const struct map_entry *previous);
