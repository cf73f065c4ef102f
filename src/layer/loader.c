#include "layer/loader.h"

#include "layer/chain.h"
#include "layer/reporting/reporter.h"

#include <stdlib.h>
#include <string.h>

enum {
    LOADER_INTERFACE_VERSION = 2
};

VkLayerInstanceCreateInfo *loader_instance_link(const VkInstanceCreateInfo *info)
{
    const VkLayerInstanceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, link->sType);
    return (VkLayerInstanceCreateInfo *)link;
}

VkLayerDeviceCreateInfo *loader_device_link(const VkDeviceCreateInfo *info)
{
    const VkLayerDeviceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, link->sType);
    return (VkLayerDeviceCreateInfo *)link;
}

static void fill_slot(void *dispatch, const struct dispatch_slot *slot, PFN_vkVoidFunction function)
{
    PFN_vkVoidFunction present;
    memcpy((void *)&present, (char *)dispatch + slot->offset, sizeof present);
    if (!present)
        memcpy((char *)dispatch + slot->offset, (void *)&function, sizeof function);
}

void loader_connect_instance(struct instance *instance, PFN_vkGetInstanceProcAddr get)
{
    instance->next.GetInstanceProcAddr = get;
    for (size_t i = 0; i < instance_slot_count; i++)
        fill_slot(&instance->next, &instance_slots[i], get(instance->handle, instance_slots[i].name));
}

void loader_connect_device(struct device *device, PFN_vkGetDeviceProcAddr get)
{
    device->next.GetDeviceProcAddr = get;
    for (size_t i = 0; i < device_slot_count; i++)
        fill_slot(&device->next, &device_slots[i], get(device->handle, device_slots[i].name));
}

void loader_hide_extension(struct device *device, const char *extension)
{
    for (size_t i = 0; i < device_slot_count && device->hidden_command_count < MAX_HIDDEN_COMMANDS; i++) {
        if (device_slots[i].extension && strcmp(device_slots[i].extension, extension) == 0)
            device->hidden_commands[device->hidden_command_count++] = device_slots[i].name;
    }
}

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

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL layer_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    if (strcmp(name, "vk_layerGetPhysicalDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_physical_device_function;
    const struct hook *hook = find_hook(name);
    if (hook && (hook->level == HOOK_GLOBAL || hook->function == (PFN_vkVoidFunction)layer_GetInstanceProcAddr ||
                 hook->function == (PFN_vkVoidFunction)layer_CreateDevice))
        return hook->function;
    const struct instance *instance = handle ? instance_of(handle) : NULL;
    PFN_vkVoidFunction next = instance ? instance->next.GetInstanceProcAddr(handle, name) : NULL;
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

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL layer_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    struct device *device = device_of(handle);
    PFN_vkVoidFunction next = is_hidden(device, name) ? NULL : device->next.GetDeviceProcAddr(handle, name);
    const struct hook *hook = find_hook(name);
    if (next && hook && hook->level == HOOK_DEVICE) {
        bool always = hook->function == (PFN_vkVoidFunction)layer_GetDeviceProcAddr ||
                      hook->function == (PFN_vkVoidFunction)layer_DestroyDevice;
        return always || device->checked ? hook->function : next;
    }
    if (next && device->checked && is_unknown_shader_command(name) &&
        !atomic_exchange(&device->has_unknown_command, true))
        reporter_unchecked(device_reporter(device), NULL,
                           "this device's shaders run unchecked: %s is newer than this version of spvsan", name);
    return next;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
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
