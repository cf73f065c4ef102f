#include "layer/instance.h"

#include "layer/loader.h"
#include "layer/reporting/reporter.h"

#include <stdlib.h>

static struct handle_table instances;

struct instance *instance_of(const void *dispatchable)
{
    return handle_get(&instances, dispatch_key(dispatchable));
}

static void instance_free(struct instance *instance)
{
    if (instance)
        reporter_destroy(instance->reporter);
    free(instance);
}

/* Device addresses build on Vulkan 1.1, which changes nothing for a program that was written for 1.0. */
static VkResult create_next(struct instance *instance, const VkLayerInstanceLink *link, VkInstanceCreateInfo info,
                            const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    if (info.pApplicationInfo)
        application = *info.pApplicationInfo;
    application.apiVersion = instance->api_version = MAX(application.apiVersion, VK_API_VERSION_1_1);
    info.pApplicationInfo = &application;

    PFN_vkCreateInstance create = (PFN_vkCreateInstance)link->pfnNextGetInstanceProcAddr(NULL, "vkCreateInstance");
    return create ? create(&info, allocator, handle) : VK_ERROR_INITIALIZATION_FAILED;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateInstance(const VkInstanceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *chain = loader_instance_link(info);
    if (!chain)
        return VK_ERROR_INITIALIZATION_FAILED;
    const VkLayerInstanceLink link = *chain->u.pLayerInfo;
    chain->u.pLayerInfo = link.pNext;

    struct instance *instance = calloc(1, sizeof *instance);
    if (instance)
        instance->reporter = reporter_create(info);
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (instance && instance->reporter)
        result = create_next(instance, &link, *info, allocator, handle);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
        instance->next_physical_device_function = link.pfnNextGetPhysicalDeviceProcAddr;
        loader_connect_instance(instance, link.pfnNextGetInstanceProcAddr);
        if (handle_put(&instances, dispatch_key(*handle), instance))
            return VK_SUCCESS;
        instance->next.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    instance_free(instance);
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    if (!handle)
        return;
    struct instance *instance = handle_remove(&instances, dispatch_key(handle));
    devices_abandon(instance);
    instance->next.DestroyInstance(handle, allocator);
    instance_free(instance);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateDebugUtilsMessengerEXT(VkInstance handle,
                                                                  const VkDebugUtilsMessengerCreateInfoEXT *info,
                                                                  const VkAllocationCallbacks *allocator,
                                                                  VkDebugUtilsMessengerEXT *messenger)
{
    struct instance *instance = instance_of(handle);
    VkResult result = instance->next.CreateDebugUtilsMessengerEXT(handle, info, allocator, messenger);
    if (result == VK_SUCCESS)
        reporter_add_messenger(instance->reporter, *messenger, info);
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyDebugUtilsMessengerEXT(VkInstance handle, VkDebugUtilsMessengerEXT messenger,
                                                               const VkAllocationCallbacks *allocator)
{
    struct instance *instance = instance_of(handle);
    reporter_remove_messenger(instance->reporter, messenger);
    instance->next.DestroyDebugUtilsMessengerEXT(handle, messenger, allocator);
}
