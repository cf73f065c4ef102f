#include "base/arena.h"

#include "base/error.h"
#include "base/platform.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* AddressSanitizer is told where each allocation ends. */
#ifdef SPVSAN_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#define RED_ZONE 0
#endif

enum {
    SMALLEST_CHUNK = 16 << 10,
    LARGE_WORK = 512 << 10, /* From here on, chunks are large pages, or faults would take a third of the time. */
};

struct arena_chunk {
    struct arena_chunk *next;
    bool is_page;
    alignas(ANY_TYPE_ALIGNMENT) char bytes[];
};

struct arena_attempt {
    jmp_buf exit;
    spvsan_error *error;
    volatile spvsan_status status;
};

spvsan_status arena_try(struct arena *arena, void (*work)(struct arena *arena, void *data), void *data,
                        spvsan_error *error)
{
    struct arena_attempt *outer = arena->attempt;
    struct arena_attempt attempt = {.error = error};
    arena->attempt = &attempt;
    if (setjmp(attempt.exit) == 0)
        work(arena, data);
    arena->attempt = outer;
    return attempt.status;
}

void arena_fail(struct arena *arena, spvsan_status status, const char *format, ...)
{
    char message[sizeof arena->attempt->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    arena->attempt->status = error_set(arena->attempt->error, status, "%s", message);
    longjmp(arena->attempt->exit, 1);
}

#define PAGE_CHUNK (PLATFORM_LARGE_PAGE - sizeof(struct arena_chunk))

static char *add_chunk(struct arena *arena, size_t size)
{
    if (arena->limit && arena->total + size > arena->limit)
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "the work needs more than %zu MiB of memory", arena->limit >> 20);
    struct arena_chunk *chunk = size == PAGE_CHUNK ? platform_map_large_page() : calloc(1, sizeof *chunk + size);
    if (!chunk)
        arena_fail(arena, SPVSAN_ERROR_MEMORY, "out of memory");
    *chunk = (struct arena_chunk){arena->chunks, size == PAGE_CHUNK};
    arena->chunks = chunk;
    arena->total += size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    return chunk->bytes;
}

static void *take_poisoned(struct arena *arena, size_t count, size_t size)
{
    /* The first test spares nearly every call the division. */
    if ((count | size) >> 31 && size && count > SIZE_MAX / 2 / size)
        arena_fail(arena, SPVSAN_ERROR_MEMORY, "out of memory");
    size_t bytes = ALIGN_UP(MAX(count * size, 1) + RED_ZONE, alignof(uint64_t));
    if (bytes > arena->left) {
        size_t chunk_size =
            MAX(arena->total, arena->expected) >= LARGE_WORK ? PAGE_CHUNK : MAX(arena->total, SMALLEST_CHUNK);
        /* A large request gets a chunk of its own, so the rest of the current one is not lost. */
        if (bytes > chunk_size / 4)
            return add_chunk(arena, bytes);
        arena->next = add_chunk(arena, chunk_size);
        arena->left = chunk_size;
    }
    char *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    void *memory = take_poisoned(arena, count, size);
    ASAN_UNPOISON_MEMORY_REGION(memory, count * size);
    return memory;
}

void *arena_copy(struct arena *arena, const void *source, size_t count, size_t size)
{
    void *memory = arena_alloc(arena, count, size);
    return count ? memcpy(memory, source, count * size) : memory;
}

void arena_free(struct arena *arena)
{
    while (arena->chunks) {
        struct arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        if (chunk->is_page) {
            ASAN_UNPOISON_MEMORY_REGION(chunk, PLATFORM_LARGE_PAGE);
            platform_unmap_large_page(chunk);
        } else {
            free(chunk);
        }
    }
    *arena = (struct arena){.attempt = arena->attempt};
}
