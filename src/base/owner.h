/* A result that the library hands out, together with the arena that holds all it points to. */
#pragma once

#include "base/arena.h"

/* Runs `fill`, as arena_try() would, on a zeroed result of `size` bytes. The pointer at `result_address` then
 * leads to it, or on failure is NULL. */
spvsan_status owner_create(size_t size, void (*fill)(struct arena *arena, const void *input, void *result),
                           const void *input, void *result_address, spvsan_error *error);

/* NULL is allowed. */
void owner_destroy(void *result);
