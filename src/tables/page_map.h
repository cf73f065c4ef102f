/* Which run each page has. The host keeps its own copy of both levels, so it never reads the shaders' memory and can
 * write all of it anew. Equal runs are shared, and so are leaves that have one run throughout. */
#pragma once

#include "base/map.h"
#include "tables/table_memory.h"

enum {
    MAX_RUN_LENGTH = (1 << SPVSAN_RUN_COUNT_BITS) - 1
};

/* Starts as all zeros. */
struct page_map {
    struct table_memory memory;
    struct map runs;                           /* By a hash of their ranges. */
    struct leaf *regions[SPVSAN_REGION_COUNT]; /* NULL for the empty leaf. */

    /* While unfinished work keeps retired leaves from being reused, retiring more would take memory without limit. So
     * the map then changes leaves in place, and holds on to what it makes, in case the same is wanted again. */
    bool is_backlogged;
    uint64_t backlog_work; /* The backlog lasts until this has finished. */
    ARRAY(struct run *) held_runs;
    ARRAY(struct leaf *) held_leaves;
    ARRAY(uint32_t) changed_regions; /* Whose leaves may be shared again afterwards. */
    bool is_changed[SPVSAN_REGION_COUNT];
};

/* Gives the pages from `first` to `last` a run of `count` ranges, which may be none. False if the host is out of
 * memory; only some of the pages may then have it. */
bool page_map_set(struct page_map *map, uint64_t first, uint64_t last, const spvsan_address_range *ranges,
                  uint32_t count);

/* `size` is at least table_memory_ample_size(). */
/* As spvsan_address_table_recycle(). */
void page_map_recycle(struct page_map *map, uint64_t submitted, uint64_t finished);
void page_map_move(struct page_map *map, void *bytes, size_t size);

/* Makes the shaders' memory, even if it is out of date, accept every address. The map must not be set afterwards. */
void page_map_accept_all(struct page_map *map);

void page_map_free(struct page_map *map);
