#include "tables/table_memory.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SPARE_WORDS = 16 * LEAF_WORDS
};

static size_t words_in(uint32_t size_class)
{
    return size_class == LEAF_CLASS ? LEAF_WORDS : (size_t)LINE_WORDS << size_class;
}

static size_t *usage_of(struct table_memory *memory, uint32_t size_class)
{
    return size_class == LEAF_CLASS ? &memory->leaf_words : &memory->run_words;
}

uint32_t table_memory_run_class(uint32_t range_count)
{
    uint32_t size_class = 0;
    while ((size_t)LINE_WORDS << size_class < (size_t)range_count * RANGE_WORDS)
        size_class++;
    return size_class;
}

uint32_t table_memory_take(struct table_memory *memory, uint32_t size_class)
{
    size_t words = words_in(size_class);
    *usage_of(memory, size_class) += words;
    if (memory->free[size_class].count)
        return memory->free[size_class].items[--memory->free[size_class].count];

    size_t limit = size_class == LEAF_CLASS ? memory->high : MIN(memory->high, RUN_WORD_LIMIT);
    if (memory->low + words > limit) {
        memory->current = false;
        return 0;
    }
    if (size_class == LEAF_CLASS) {
        memory->high -= words;
        return (uint32_t)memory->high;
    }
    memory->low += words;
    return (uint32_t)(memory->low - words);
}

/* Here and below, a block that a list has no room for is lost only until the table next moves. */
void table_memory_retire(struct table_memory *memory, uint32_t place, uint32_t size_class)
{
    *usage_of(memory, size_class) -= words_in(size_class);
    if (memory->current &&
        array_push(&memory->retired, (struct retired_block){.place = place, .size_class = size_class}))
        memory->waiting_words += words_in(size_class);
}

void table_memory_recycle(struct table_memory *memory, uint64_t submitted, uint64_t finished)
{
    struct retired_block *blocks = memory->retired.items;
    for (; memory->stamped < memory->retired.count; memory->stamped++)
        blocks[memory->stamped].work = submitted;
    for (; memory->reclaimed < memory->stamped && blocks[memory->reclaimed].work <= finished; memory->reclaimed++) {
        (void)array_push(&memory->free[blocks[memory->reclaimed].size_class], blocks[memory->reclaimed].place);
        memory->waiting_words -= words_in(blocks[memory->reclaimed].size_class);
    }

    size_t waiting = memory->stamped - memory->reclaimed;
    if (memory->reclaimed > waiting) {
        memmove(blocks, blocks + memory->reclaimed, waiting * sizeof(*blocks));
        memory->retired.count = memory->stamped = waiting;
        memory->reclaimed = 0;
    }
}

void table_memory_store(struct table_memory *memory, size_t place, uint32_t word)
{
    if (memory->current)
        shared_store(&memory->words[place], word);
}

void table_memory_fill(struct table_memory *memory, size_t leaf, size_t first, size_t count, uint32_t word,
                       spvsan_address_guess hint)
{
    if (!memory->current)
        return;
    uint64_t bits;
    memcpy(&bits, &hint, sizeof bits);
    _Atomic uint32_t *words = (_Atomic uint32_t *)(memory->words + leaf) + first;
    _Atomic uint64_t *hints = (_Atomic uint64_t *)(memory->words + leaf + SPVSAN_LEAF_PAGES) + first;
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&words[i], word, memory_order_relaxed);
    for (size_t i = 0; i < count; i++)
        atomic_store_explicit(&hints[i], bits, memory_order_relaxed);
}

size_t table_memory_ample_size(const struct table_memory *memory)
{
    return (FIXED_WORDS + SPARE_WORDS + 2 * (memory->run_words + memory->leaf_words)) * sizeof(uint32_t);
}

void table_memory_reset(struct table_memory *memory, void *bytes, size_t size)
{
    table_memory_free(memory);
    size_t words = MIN(size / sizeof(uint32_t), UINT32_MAX);
    *memory =
        (struct table_memory){.words = bytes, .current = true, .low = FIXED_WORDS, .high = words - words % LINE_WORDS};
}

void table_memory_free(struct table_memory *memory)
{
    for (size_t size_class = 0; size_class < COUNT_OF(memory->free); size_class++)
        array_free(&memory->free[size_class]);
    array_free(&memory->retired);
}
