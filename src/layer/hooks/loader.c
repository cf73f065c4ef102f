/* What the loader asks of a layer. */
#include "layer/core/loader.h"
#include "layer/hooks/hooks.h"
#include "layer/output/reporter.h"

#include <spvsan/poison.h>
#include <string.h>

enum {
    LOADER_INTERFACE_VERSION = 2
};

static bool is_hidden(const struct device *device, const char *name)
{
    for (uint32_t i = 0; i < device->hidden_command_count; i++) {
        if (strcmp(device->hidden_commands[i], name) == 0)
            return true;
    }
    return false;
}

static int compare_with_hook(const void *name, const void *hook)
{
    return strcmp(name, ((const struct hook *)hook)->name);
}

static const struct hook *find_hook(const char *name)
{
    return bsearch(name, hooks, hook_count, sizeof hooks[0], compare_with_hook);
}

static PFN_vkVoidFunction VKAPI_CALL get_physical_device_function(VkInstance handle, const char *name)
{
    const struct instance *instance = instance_of(handle);
    return instance && instance->next_physical_device_function ? instance->next_physical_device_function(handle, name)
                                                               : NULL;
}

HOOK(GetInstanceProcAddr)
{
    if (strcmp(pName, "vk_layerGetPhysicalDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_physical_device_function;
    const struct hook *hook = find_hook(pName);
    if (hook && (hook->level == HOOK_GLOBAL || hook->function == (PFN_vkVoidFunction)layer_GetInstanceProcAddr ||
                 hook->function == (PFN_vkVoidFunction)layer_CreateDevice))
        return hook->function;
    const struct instance *instance = handle ? instance_of(handle) : NULL;
    PFN_vkVoidFunction next = instance ? CALL_NEXT(instance, GetInstanceProcAddr) : NULL;
    return next && hook ? hook->function : next;
}

/* A command that is newer than the layer, and by its name runs shaders or binds what they use. */
static bool is_unknown_shader_command(const char *name)
{
    static const char *const families[] = {"vkCmdDraw", "vkCmdDispatch",     "vkCmdTraceRays",      "vkCmdExecute",
                                           "vkCmdPush", "vkCmdBindPipeline", "vkCmdBindDescriptor", "vkCmdBindShader"};
    bool in_family = false;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        in_family |= strncmp(name, families[i], strlen(families[i])) == 0;
    for (size_t i = 0; in_family && i < device_slot_count; i++) {
        if (strcmp(name, device_slots[i].name) == 0)
            return false;
    }
    return in_family;
}

HOOK(GetDeviceProcAddr)
{
    struct device *device = device_of(handle);
    if (strcmp(pName, SPVSAN_POISON_COMMAND) == 0)
        return device->tracking ? (PFN_vkVoidFunction)layer_poison_buffer : NULL;
    PFN_vkVoidFunction next = is_hidden(device, pName) ? NULL : CALL_NEXT(device, GetDeviceProcAddr);
    const struct hook *hook = find_hook(pName);
    if (next && hook && hook->level == HOOK_DEVICE) {
        bool always = hook->function == (PFN_vkVoidFunction)layer_GetDeviceProcAddr ||
                      hook->function == (PFN_vkVoidFunction)layer_DestroyDevice;
        return always || device->checked ? hook->function : next;
    }
    if (next && device->checked && is_unknown_shader_command(pName) &&
        !atomic_exchange(&device->has_unknown_command, true))
        reporter_unchecked(device_reporter(device), NULL,
                           "this device's shaders run unchecked: %s is newer than this version of spvsan", pName);
    return next;
}

SPVSAN_API VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    if (pVersionStruct->loaderLayerInterfaceVersion < LOADER_INTERFACE_VERSION)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = LOADER_INTERFACE_VERSION;
    pVersionStruct->pfnGetInstanceProcAddr = layer_GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = layer_GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = get_physical_device_function;
    return VK_SUCCESS;
}
