/* A layer for one device, which it reports as lost once the first submit has run. */
#define VK_NO_PROTOTYPES
#include <stdbool.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static PFN_vkGetInstanceProcAddr next_instance_function;
static PFN_vkGetDeviceProcAddr next_device_function;
static VkInstance the_instance;
static VkDevice the_device;
static _Atomic bool lost;

#define NEXT(name) ((PFN_##name)next_device_function(the_device, #name))

/* The loader's link structures for instances and devices start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    VkLayerInstanceCreateInfo *link = (VkLayerInstanceCreateInfo *)chain;
    while (link->sType != type || link->function != VK_LAYER_LINK_INFO)
        link = (VkLayerInstanceCreateInfo *)link->pNext;
    return link;
}

static VkResult create_instance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                                VkInstance *instance)
{
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_instance_function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)next_instance_function(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, instance);
    the_instance = *instance;
    return result;
}

static VkResult create_device(VkPhysicalDevice physical_device, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_device_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)next_instance_function(the_instance, "vkCreateDevice");
    VkResult result = create(physical_device, info, allocator, device);
    the_device = *device;
    return result;
}

/* The work runs, but its fence is never signalled. */
static VkResult queue_submit(VkQueue queue, uint32_t count, const VkSubmitInfo *submits, VkFence fence)
{
    (void)fence;
    if (lost)
        return VK_ERROR_DEVICE_LOST;
    VkResult result = NEXT(vkQueueSubmit)(queue, count, submits, VK_NULL_HANDLE);
    NEXT(vkQueueWaitIdle)(queue);
    lost = true;
    return result;
}

static VkResult wait_for_fences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all, uint64_t timeout)
{
    return lost ? VK_ERROR_DEVICE_LOST : NEXT(vkWaitForFences)(device, count, fences, all, timeout);
}

static VkResult get_fence_status(VkDevice device, VkFence fence)
{
    return lost ? VK_ERROR_DEVICE_LOST : NEXT(vkGetFenceStatus)(device, fence);
}

static VkResult queue_wait_idle(VkQueue queue)
{
    return lost ? VK_ERROR_DEVICE_LOST : NEXT(vkQueueWaitIdle)(queue);
}

static VkResult device_wait_idle(VkDevice device)
{
    return lost ? VK_ERROR_DEVICE_LOST : NEXT(vkDeviceWaitIdle)(device);
}

static PFN_vkVoidFunction get_device_function(VkDevice device, const char *name)
{
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } hooks[] = {
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_device_function},
        {"vkQueueSubmit", (PFN_vkVoidFunction)queue_submit},
        {"vkWaitForFences", (PFN_vkVoidFunction)wait_for_fences},
        {"vkGetFenceStatus", (PFN_vkVoidFunction)get_fence_status},
        {"vkQueueWaitIdle", (PFN_vkVoidFunction)queue_wait_idle},
        {"vkDeviceWaitIdle", (PFN_vkVoidFunction)device_wait_idle},
    };
    for (size_t i = 0; i < sizeof hooks / sizeof hooks[0]; i++) {
        if (strcmp(name, hooks[i].name) == 0)
            return hooks[i].function;
    }
    return next_device_function(device, name);
}

static PFN_vkVoidFunction get_instance_function(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)create_device;
    return next_instance_function ? next_instance_function(instance, name) : NULL;
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_function;
    return VK_SUCCESS;
}
