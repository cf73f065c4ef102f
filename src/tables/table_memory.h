/* Shares out the address table's memory. After the top level and a few fixed parts, runs grow upwards, since a run's
 * word cannot lead far, and leaves grow down from the end. Places are counted in 32-bit words. */
#pragma once

#include "base/array.h"
#include "base/shared_words.h"

#include <spvsan/layout.h>

enum {
    RANGE_WORDS = sizeof(spvsan_address_range) / sizeof(uint32_t),
    /* A GPU's caches need not see the host's stores while a shader runs. So no new run shares a cache line with one
     * that may have been read. */
    LINE_WORDS = 128 / sizeof(uint32_t),

    HINT_WORDS = sizeof(spvsan_address_guess) / sizeof(uint32_t),
    LEAF_WORDS = SPVSAN_LEAF_PAGES * (1 + HINT_WORDS),

    EMPTY_LEAF = SPVSAN_REGION_COUNT,
    SPARE_RUN = EMPTY_LEAF + LEAF_WORDS,
    FIXED_WORDS = SPARE_RUN + LINE_WORDS,
    RUN_WORD_LIMIT = RANGE_WORDS << (32 - SPVSAN_RUN_COUNT_BITS),

    /* A run's block of class N is LINE_WORDS << N long. */
    LEAF_CLASS = 8,
};

struct retired_block {
    uint32_t place;
    uint32_t size_class;
    uint64_t work; /* The latest that may read it. */
};

/* Starts as all zeros. */
struct table_memory {
    uint32_t *words;
    bool current; /* Once a block does not fit, nothing more is written until the table moves. */
    size_t low, high;
    size_t waiting_words;         /* Retired, and not yet free. */
    size_t run_words, leaf_words; /* In use, placed or not. */
    ARRAY(uint32_t) free[LEAF_CLASS + 1];
    ARRAY(struct retired_block) retired; /* Oldest first. */
    size_t reclaimed, stamped;           /* How many of those are free again, and how many have their `work`. */
};

uint32_t table_memory_run_class(uint32_t range_count);

/* The place means nothing unless the memory is still current. */
uint32_t table_memory_take(struct table_memory *memory, uint32_t size_class);
void table_memory_retire(struct table_memory *memory, uint32_t place, uint32_t size_class);
void table_memory_recycle(struct table_memory *memory, uint64_t submitted, uint64_t finished);

/* Of what shaders may be reading. Call shared_fence() first if a word leads to something new. */
void table_memory_store(struct table_memory *memory, size_t place, uint32_t word);
/* The same, of the run words and hints of some pages of a leaf. */
void table_memory_fill(struct table_memory *memory, size_t leaf, size_t first, size_t count, uint32_t word,
                       spvsan_address_guess hint);

/* Bytes for what is in use, and for as much again. */
size_t table_memory_ample_size(const struct table_memory *memory);

/* Forgets every block. */
void table_memory_reset(struct table_memory *memory, void *bytes, size_t size);
void table_memory_free(struct table_memory *memory);
