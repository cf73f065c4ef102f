#include "base/map.h"

#include <stdlib.h>

static size_t home_of(const struct map *map, uint64_t key)
{
    key = (key ^ key >> 32) * 0x9E3779B97F4A7C15U;
    return (size_t)(key >> 32) & (map->capacity - 1);
}

/* The key's entry, or the empty one where it would go. */
static struct map_entry *find(const struct map *map, uint64_t key)
{
    size_t index = home_of(map, key);
    while (map->entries[index].value && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static bool grow(struct map *map)
{
    struct map grown = *map;
    grown.capacity = MAX(map->capacity * 2, 16);
    grown.entries = map->arena ? arena_new(map->arena, struct map_entry, grown.capacity)
                               : calloc(grown.capacity, sizeof(struct map_entry));
    if (!grown.entries)
        return false;
    map_foreach(entry, map)
        *find(&grown, entry->key) = *entry;
    map_free(map);
    *map = grown;
    return true;
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : NULL;
}

bool map_put(struct map *map, uint64_t key, void *value)
{
    if (map->count >= map->capacity / 2 && !map_get(map, key) && !grow(map))
        return false;
    struct map_entry *entry = find(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
    return true;
}

void *map_remove(struct map *map, uint64_t key)
{
    void *value = map_get(map, key);
    if (!value)
        return NULL;
    /* Later entries of the same probe run move back, so no tombstones pile up. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key) - map->entries);
    for (size_t index = (hole + 1) & mask; map->entries[index].value; index = (index + 1) & mask) {
        if (((index - home_of(map, map->entries[index].key)) & mask) >= ((index - hole) & mask)) {
            map->entries[hole] = map->entries[index];
            hole = index;
        }
    }
    map->entries[hole].value = NULL;
    map->count--;
    return value;
}

void map_free(struct map *map)
{
    if (!map->arena)
        free(map->entries);
    *map = (struct map){.arena = map->arena};
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous)
{
    for (size_t index = previous ? (size_t)(previous - map->entries) + 1 : 0; index < map->capacity; index++) {
        if (map->entries[index].value)
            return &map->entries[index];
    }
    return NULL;
}
