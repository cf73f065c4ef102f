#include "layer/reporting/names.h"

#include "base/map.h"
#include "layer/pipelines/programs.h"
#include "layer/resources/resources.h"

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

static void name_object(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    const struct program *shader =
        type == VK_OBJECT_TYPE_SHADER_EXT ? handle_get(&device->shader_objects, handle) : NULL;
    if (shader && shader->shaders.count)
        name_set(device, BLOCK_SHADER_NAME, shader->shaders.items[0]->id, name);
    else if (type == VK_OBJECT_TYPE_PIPELINE)
        name_set(device, BLOCK_PIPELINE_NAME, handle, name);
    else if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        name_set(device, BLOCK_MODULE_NAME, handle, name);
    else if (type == VK_OBJECT_TYPE_COMMAND_BUFFER)
        name_set(device, BLOCK_COMMAND_BUFFER_NAME, handle, name);
    else
        resource_set_name(device, type, handle, name);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_SetDebugUtilsObjectNameEXT(VkDevice handle,
                                                                const VkDebugUtilsObjectNameInfoEXT *info)
{
    struct device *device = device_of(handle);
    if (device->checked && info->objectType == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        return VK_SUCCESS; /* The driver does not know the layer's own. */
    if (device->checked)
        name_object(device, info->objectType, info->objectHandle, info->pObjectName);
    return device->next.SetDebugUtilsObjectNameEXT ? device->next.SetDebugUtilsObjectNameEXT(handle, info) : VK_SUCCESS;
}
