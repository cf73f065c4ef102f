/* The memory where a command buffer leaves a record for each command, and the host's note on each, which a fault's
 * command number leads back to. Chunks of it come from the device and stay with a command buffer that is reused. */
#pragma once

#include "layer/core/device.h"

struct command_buffer;

enum {
    RECORD_ALIGNMENT = 16,
    CHUNK_NOTES = 256,
};

struct chunk {
    struct gpu_allocation memory;
    uint32_t first_id; /* The command number of notes[0]. */
    uint32_t note_count;
    struct chunk *next;
    struct command_buffer *owner; /* Set while the notes are complete and do not change. */
    uint32_t note_capacity;
    struct note notes[];
};

/* Starts as all zeros. */
struct record_arena {
    struct chunk *first;
    struct chunk *current; /* Those after it are spare. */
    size_t used;
};

struct records {
    /* Guards this, each chunk's owner, and whatever a report reads from a command buffer that is not being recorded. */
    struct mutex lock;
    ARRAY(struct chunk *) chunks;
    struct chunk *unused[2]; /* Those that come first in a command buffer, which are small, and the others. */
};

bool records_create(struct device *device);
void records_destroy(struct device *device);

bool record_arena_grow(struct device *device, struct record_arena *arena, size_t size);

/* Makes room in the current chunk for `size` more bytes and one more note. False if there is no memory. */
static inline bool record_arena_reserve(struct device *device, struct record_arena *arena, size_t size)
{
    const struct chunk *chunk = arena->current;
    return (chunk && size <= chunk->memory.size - arena->used && chunk->note_count < chunk->note_capacity) ||
           record_arena_grow(device, arena, size);
}

/* Returns the offset of bytes that were reserved. `size` is a multiple of RECORD_ALIGNMENT. */
static inline size_t record_arena_take(struct record_arena *arena, size_t size)
{
    arena->used += size;
    return arena->used - size;
}

/* The rest need the lock. */

/* Lets reports find the notes, and gives back the chunks that were not needed. */
void record_arena_seal(struct device *device, struct record_arena *arena, struct command_buffer *owner);

/* Starts over. Sealing it then gives back every chunk. */
void record_arena_reset(struct record_arena *arena);

/* The chunk with a command number that came from the GPU, or NULL if it is no sealed one's. */
const struct chunk *records_find(const struct device *device, uint32_t id);
