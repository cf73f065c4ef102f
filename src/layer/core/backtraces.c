#include "layer/core/backtraces.h"
#include "base/hash.h"
#include "base/platform_debug.h"
#include <stdlib.h>

enum {
    MOST_FRAMES = 24
};

struct backtrace {
    size_t count;
    void *frames[MOST_FRAMES];
};

const struct backtrace *backtrace_take(struct device *device)
{
    struct backtrace taken = {0};
    taken.count = platform_backtrace(taken.frames, MOST_FRAMES);
    uint64_t key = hash_bytes(&taken, sizeof taken, 0) | 1;
    struct backtrace *kept = handle_get(&device->backtraces, key), *fresh = kept ? NULL : malloc(sizeof *fresh);
    if (!fresh)
        return kept;
    *fresh = taken;
    kept = handle_add(&device->backtraces, key, fresh);
    if (kept != fresh)
        free(fresh);
    return kept;
}

void backtrace_describe(const struct backtrace *stack, struct text *text, const char *separator)
{
    for (size_t i = 0; stack && i < stack->count; i++) {
        if (platform_add_frame(text, stack->frames[i]))
            text_add(text, separator);
    }
}

void backtraces_destroy(struct device *device)
{
    handle_table_destroy(&device->backtraces, NULL, NULL);
}
