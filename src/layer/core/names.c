#include "layer/core/names.h"

#include <stdlib.h>
#include <string.h>

struct names {
    struct mutex lock;
    struct map maps[BLOCK_KIND_COUNT];
};

bool names_create(struct device *device)
{
    device->names = calloc(1, sizeof *device->names);
    return device->names;
}

void names_destroy(struct device *device)
{
    for (size_t kind = 0; device->names && kind < BLOCK_KIND_COUNT; kind++) {
        map_foreach(entry, &device->names->maps[kind])
            block_remove(&device->state, entry->value);
        map_free(&device->names->maps[kind]);
    }
    free(device->names);
    device->names = NULL;
}

void name_set(struct device *device, enum block_kind kind, uint64_t key, const char *name)
{
    struct names *names = device->names;
    mutex_lock(&names->lock);
    block_remove(&device->state, map_remove(&names->maps[kind], key));
    struct block *copy = name && *name ? block_add_copy(&device->state, kind, key, name, strlen(name) + 1) : NULL;
    if (copy && !map_put(&names->maps[kind], key, copy))
        block_remove(&device->state, copy);
    mutex_unlock(&names->lock);
}

void name_command(struct device *device, const char *command)
{
    mutex_lock(&device->names->lock);
    bool is_known = map_get(&device->names->maps[BLOCK_COMMAND_NAME], (uintptr_t)command);
    mutex_unlock(&device->names->lock);
    if (!is_known)
        name_set(device, BLOCK_COMMAND_NAME, (uintptr_t)command, command);
}

const char *name_get(struct device *device, enum block_kind kind, uint64_t key, struct text *copy)
{
    struct names *names = device->names;
    mutex_lock(&names->lock);
    const struct block *name = map_get(&names->maps[kind], key);
    if (name)
        text_add(copy, name->payload);
    mutex_unlock(&names->lock);
    return copy->length ? text_string(copy) : NULL;
}
