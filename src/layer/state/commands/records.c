#include "layer/state/commands/records.h"

#include "layer/core/gpu_memory.h"

enum {
    FIRST_NOTES = 8,
    FIRST_BYTES = 64 * FIRST_NOTES,
    CHUNK_BYTES = 128 * CHUNK_NOTES, /* Enough for commands that each push a descriptor. */
    MAX_CHUNKS = UINT32_MAX / CHUNK_NOTES,
};

bool records_create(struct device *device)
{
    device->records = calloc(1, sizeof *device->records);
    return device->records;
}

void records_destroy(struct device *device)
{
    if (!device->records)
        return;
    array_foreach(chunk, &device->records->chunks) {
        gpu_free(device, &(*chunk)->memory);
        free(*chunk);
    }
    array_free(&device->records->chunks);
    free(device->records);
    device->records = NULL;
}

static struct chunk *obtain_chunk(struct records *records, bool is_large)
{
    mutex_lock(&records->lock);
    struct chunk *chunk = records->unused[is_large];
    if (chunk) {
        records->unused[is_large] = chunk->next;
    } else if (records->chunks.count < MAX_CHUNKS && array_reserve(&records->chunks, records->chunks.count + 1)) {
        uint32_t capacity = is_large ? CHUNK_NOTES : FIRST_NOTES;
        chunk = malloc(sizeof *chunk + capacity * sizeof(struct note));
        if (chunk) {
            *chunk =
                (struct chunk){.first_id = (uint32_t)records->chunks.count * CHUNK_NOTES, .note_capacity = capacity};
            records->chunks.items[records->chunks.count++] = chunk;
        }
    }
    mutex_unlock(&records->lock);
    if (chunk)
        chunk->next = NULL;
    return chunk;
}

bool record_arena_grow(struct device *device, struct record_arena *arena, size_t size)
{
    struct chunk **link = arena->current ? &arena->current->next : &arena->first;
    if (!*link)
        *link = obtain_chunk(device->records, arena->current);
    struct chunk *chunk = *link;
    if (!chunk)
        return false;
    if (!chunk->memory.size || chunk->memory.size < size) {
        gpu_free(device, &chunk->memory);
        if (!gpu_allocate(device, GPU_UPLOAD,
                          MAX(size, chunk->note_capacity == FIRST_NOTES ? FIRST_BYTES : CHUNK_BYTES), &chunk->memory))
            return false;
    }
    chunk->note_count = 0;
    arena->current = chunk;
    arena->used = 0;
    return true;
}

void record_arena_seal(struct device *device, struct record_arena *arena, struct command_buffer *owner)
{
    struct chunk **spare = arena->current ? &arena->current->next : &arena->first;
    while (*spare) {
        struct chunk *chunk = *spare;
        *spare = chunk->next;
        struct chunk **unused = &device->records->unused[chunk->note_capacity == CHUNK_NOTES];
        chunk->next = *unused;
        *unused = chunk;
    }
    for (struct chunk *chunk = arena->first; chunk; chunk = chunk->next)
        chunk->owner = owner;
}

void record_arena_reset(struct record_arena *arena)
{
    for (struct chunk *chunk = arena->first; chunk; chunk = chunk->next)
        chunk->owner = NULL;
    arena->current = NULL;
}

const struct chunk *records_find(const struct device *device, uint32_t id)
{
    const struct records *records = device->records;
    const struct chunk *chunk =
        id / CHUNK_NOTES < records->chunks.count ? records->chunks.items[id / CHUNK_NOTES] : NULL;
    return chunk && chunk->owner && id % CHUNK_NOTES < chunk->note_count ? chunk : NULL;
}
