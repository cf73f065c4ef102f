/* VK_EXT_debug_utils' names and tags. */
#include "layer/core/names.h"
#include "layer/state/pipelines/shaders.h"
#include "layer/state/pipelines/stage_sets.h"
#include "layer/state/resources/resources.h"

static void name_object(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    const struct stage_set *shader =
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

HOOK(SetDebugUtilsObjectNameEXT)
{
    struct device *device = device_of(handle);
    if (device->checked && pNameInfo->objectType == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        return VK_SUCCESS; /* The driver does not know the layer's own. */
    if (device->checked)
        name_object(device, pNameInfo->objectType, pNameInfo->objectHandle, pNameInfo->pObjectName);
    return device->next.SetDebugUtilsObjectNameEXT ? CALL_NEXT(device, SetDebugUtilsObjectNameEXT) : VK_SUCCESS;
}

HOOK(SetDebugUtilsObjectTagEXT)
{
    const struct device *device = device_of(handle);
    bool is_ours = device->checked && pTagInfo->objectType == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR;
    return is_ours || !device->next.SetDebugUtilsObjectTagEXT ? VK_SUCCESS
                                                              : CALL_NEXT(device, SetDebugUtilsObjectTagEXT);
}
