#include "base/owner.h"

#include "base/error.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct owner {
    struct arena arena;
    void (*fill)(struct arena *arena, const void *input, void *result);
    const void *input;
    alignas(ANY_TYPE_ALIGNMENT) char result[];
};

static void run_fill(struct arena *arena, void *data)
{
    struct owner *owner = data;
    owner->fill(arena, owner->input, owner->result);
}

spvsan_status owner_create(size_t size, void (*fill)(struct arena *arena, const void *input, void *result),
                           const void *input, void *result_address, spvsan_error *error)
{
    void *result = NULL;
    memcpy(result_address, &result, sizeof result);
    struct owner *owner = calloc(1, sizeof *owner + size);
    if (!owner)
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    owner->fill = fill;
    owner->input = input;
    result = owner->result;
    spvsan_status status = arena_try(&owner->arena, run_fill, owner, error);
    if (status == SPVSAN_OK)
        memcpy(result_address, &result, sizeof result);
    else
        owner_destroy(result);
    return status;
}

void owner_destroy(void *result)
{
    if (!result)
        return;
    struct owner *owner = (struct owner *)((char *)result - offsetof(struct owner, result));
    arena_free(&owner->arena);
    free(owner);
}
