/* Memory for one unit of work, freed together. Code that runs inside arena_try() never checks for failure: running
 * out of memory, like arena_fail(), leaves it at once. So it must hold no lock and own nothing outside the arena. */
#pragma once

#include "base/macros.h"

#include <spvsan/common.h>

/* Starts as all zeros. */
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
    size_t total;
    size_t expected; /* An estimate of the final `total`, or 0. */
    size_t limit;    /* Of `total`, in bytes; 0 for none. Past it, the attempt fails as unsupported. */
    struct arena_attempt *attempt;
};

/* Runs `work` and says how it ended. The arena's memory stays valid either way. Calls may nest. */
spvsan_status arena_try(struct arena *arena, void (*work)(struct arena *arena, void *data), void *data,
                        spvsan_error *error);

/* Only inside arena_try(). */
_Noreturn void arena_fail(struct arena *arena, spvsan_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Zeroed. Only inside arena_try(). */
void *arena_alloc(struct arena *arena, size_t count, size_t size) NEVER_NULL;
#define arena_new(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
void *arena_copy(struct arena *arena, const void *source, size_t count, size_t size) NEVER_NULL;

/* Leaves the arena empty and usable. */
void arena_free(struct arena *arena);
