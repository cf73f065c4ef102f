#include "layer/checks/subgroup_size.h"
#include "layer/core/chain.h"
#include "layer/core/loader.h"
#include "layer/hooks/hooks.h"
#include "layer/output/reporter.h"
#include "layer/state/pipelines/saved_shaders.h"

#include <stdlib.h>

static void instance_free(struct instance *instance)
{
    if (instance)
        reporter_destroy(instance->reporter);
    free(instance);
}

/* Device addresses build on Vulkan 1.1, and some drivers have them only as part of 1.2. A higher version changes nothing
 * for a program that was written for a lower one. */
static VkResult create_next(struct instance *instance, const VkLayerInstanceLink *link, VkInstanceCreateInfo info,
                            const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (info.pApplicationInfo)
        application = *info.pApplicationInfo;
    instance->api_version = MAX(application.apiVersion, VK_API_VERSION_1_1);
    application.apiVersion = MAX(application.apiVersion, VK_API_VERSION_1_2);
    info.pApplicationInfo = &application;

    PFN_vkCreateInstance create = (PFN_vkCreateInstance)link->pfnNextGetInstanceProcAddr(NULL, "vkCreateInstance");
    return create ? create(&info, allocator, handle) : VK_ERROR_INITIALIZATION_FAILED;
}

HOOK(CreateInstance)
{
    VkLayerInstanceCreateInfo *chain = loader_instance_link(pCreateInfo);
    if (!chain)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerInstanceLink link = *chain->u.pLayerInfo;
    chain->u.pLayerInfo = link.pNext;

    struct instance *instance = calloc(1, sizeof *instance);
    if (instance)
        instance->reporter = reporter_create(pCreateInfo);
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (instance && instance->reporter)
        result = create_next(instance, &link, *pCreateInfo, pAllocator, pInstance);
    if (result == VK_SUCCESS) {
        instance->handle = *pInstance;
        instance->next_physical_device_function = link.pfnNextGetPhysicalDeviceProcAddr;
        loader_connect_instance(instance, link.pfnNextGetInstanceProcAddr);
        if (handle_put(&instances, dispatch_key(*pInstance), instance))
            return VK_SUCCESS;
        instance->next.DestroyInstance(*pInstance, pAllocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    instance_free(instance);
    return result;
}

HOOK(DestroyInstance)
{
    if (!handle)
        return;
    struct instance *instance = handle_remove(&instances, dispatch_key(handle));
    devices_abandon(instance);
    CALL_NEXT(instance, DestroyInstance);
    instance_free(instance);
}

HOOK(CreateDebugUtilsMessengerEXT)
{
    struct instance *instance = instance_of(handle);
    VkResult result = CALL_NEXT(instance, CreateDebugUtilsMessengerEXT);
    if (result == VK_SUCCESS)
        reporter_add_messenger(instance->reporter, *pMessenger, pCreateInfo);
    return result;
}

HOOK(DestroyDebugUtilsMessengerEXT)
{
    struct instance *instance = instance_of(handle);
    reporter_remove_messenger(instance->reporter, messenger);
    CALL_NEXT(instance, DestroyDebugUtilsMessengerEXT);
}

HOOK(GetPhysicalDeviceProperties2)
{
    CALL_NEXT(instance_of(handle), GetPhysicalDeviceProperties2);
    subgroup_size_announce(instance_of(handle), handle, pProperties);
    VkPhysicalDeviceShaderObjectPropertiesEXT *objects =
        (void *)chain_find(pProperties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT);
    if (objects)
        saved_shaders_mark(objects->shaderBinaryUUID, sizeof objects->shaderBinaryUUID);
}
