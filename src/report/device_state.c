#include "report/device_state.h"

#include "base/hash.h"
#include "base/platform_memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CLASS = 6,
    COMMIT_STEP = 4 << 20,
};

uint64_t device_state_format(void)
{
    return hash_bytes(SPVSAN_VERSION, sizeof SPVSAN_VERSION, sizeof(struct device_region) << 8 | sizeof(struct note));
}

static bool commit(struct device_state *state, size_t size)
{
    size = MIN(ALIGN_UP(size, COMMIT_STEP), DEVICE_STATE_SIZE);
    if (size > state->committed && region_commit(state->region, size))
        state->committed = size;
    return size <= state->committed;
}

bool device_state_create(struct device_state *state, uint64_t inbox)
{
    state->region = region_reserve(DEVICE_STATE_SIZE, inbox, &state->is_shared);
    if (!state->region || !commit(state, sizeof *state->region))
        return false;
    struct device_header *header = &state->region->header;
    snprintf(header->program, sizeof header->program, "%s", platform_process_name());
    header->end = sizeof *state->region;
    header->format = device_state_format();
    return true;
}

void device_state_destroy(struct device_state *state)
{
    if (state->region)
        region_release(state->region, DEVICE_STATE_SIZE);
    *state = (struct device_state){0};
}

static struct block *take_block(struct device_state *state, uint32_t size_class)
{
    struct block *block = state->free[size_class];
    if (block) {
        state->free[size_class] = block->next_free;
        return block;
    }
    size_t start = state->region->header.end;
    size_t end = start + ((size_t)1 << size_class);
    if (end > DEVICE_STATE_SIZE || !commit(state, end))
        return NULL;
    block = (struct block *)((char *)state->region + start);
    block->size_class = size_class;
    state->region->header.end = end;
    return block;
}

struct block *block_add(struct device_state *state, uint64_t key, size_t size)
{
    uint32_t size_class = SMALLEST_CLASS;
    while (size_class + 1 < BLOCK_CLASSES && (size_t)1 << size_class < sizeof(struct block) + size)
        size_class++;
    mutex_lock(&state->lock);
    struct block *block = take_block(state, size_class);
    mutex_unlock(&state->lock);
    if (!block)
        block = calloc(1, sizeof *block + size);
    if (block) {
        block->key = key;
        block->size = size;
    }
    return block;
}

void block_publish(struct block *block, enum block_kind kind)
{
    atomic_store_explicit(&block->kind, kind, memory_order_release);
}

struct block *block_add_copy(struct device_state *state, enum block_kind kind, uint64_t key, const void *bytes,
                             size_t size)
{
    struct block *block = block_add(state, key, size);
    if (block) {
        memcpy(block->payload, bytes, size);
        block_publish(block, kind);
    }
    return block;
}

void block_remove(struct device_state *state, struct block *block)
{
    if (!block || !block->size_class) {
        free(block);
        return;
    }
    mutex_lock(&state->lock);
    block_publish(block, BLOCK_NONE);
    block->next_free = state->free[block->size_class];
    state->free[block->size_class] = block;
    mutex_unlock(&state->lock);
}
