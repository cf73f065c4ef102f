/* Every way for the application to see that work has finished. The reports are out before each of them returns. */
#include "layer/commands/submissions.h"
#include "layer/reporting/faults.h"
#include "layer/reporting/reporter.h"

static VkResult observe(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST) {
        faults_device_lost(device);
    } else if (result >= VK_SUCCESS) {
        if (result == VK_SUCCESS)
            submissions_poll(device);
        faults_drain(device);
        reporter_deliver(device_reporter(device));
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_QueueWaitIdle(VkQueue queue)
{
    struct device *device = device_of(queue);
    uint64_t mark = submissions_mark(device);
    VkResult result = device->next.QueueWaitIdle(queue);
    if (result == VK_SUCCESS)
        submissions_idle(device, queue, mark);
    return observe(device, result);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_DeviceWaitIdle(VkDevice handle)
{
    struct device *device = device_of(handle);
    uint64_t mark = submissions_mark(device);
    VkResult result = device->next.DeviceWaitIdle(handle);
    if (result == VK_SUCCESS)
        submissions_idle(device, VK_NULL_HANDLE, mark);
    return observe(device, result);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_WaitForFences(VkDevice handle, uint32_t count, const VkFence *fences, VkBool32 all,
                                                   uint64_t timeout)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.WaitForFences(handle, count, fences, all, timeout));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetFenceStatus(VkDevice handle, VkFence fence)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.GetFenceStatus(handle, fence));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_WaitSemaphores(VkDevice handle, const VkSemaphoreWaitInfo *info, uint64_t timeout)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.WaitSemaphores(handle, info, timeout));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetSemaphoreCounterValue(VkDevice handle, VkSemaphore semaphore, uint64_t *value)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.GetSemaphoreCounterValue(handle, semaphore, value));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetEventStatus(VkDevice handle, VkEvent event)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.GetEventStatus(handle, event));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first,
                                                         uint32_t count, size_t size, void *data, VkDeviceSize stride,
                                                         VkQueryResultFlags flags)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.GetQueryPoolResults(handle, pool, first, count, size, data, stride, flags));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_QueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info)
{
    struct device *device = device_of(queue);
    return observe(device, device->next.QueuePresentKHR(queue, info));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_WaitForPresentKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t id,
                                                       uint64_t timeout)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.WaitForPresentKHR(handle, swapchain, id, timeout));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_WaitForPresent2KHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                        const VkPresentWait2InfoKHR *info)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.WaitForPresent2KHR(handle, swapchain, info));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_AcquireNextImageKHR(VkDevice handle, VkSwapchainKHR swapchain, uint64_t timeout,
                                                         VkSemaphore semaphore, VkFence fence, uint32_t *index)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.AcquireNextImageKHR(handle, swapchain, timeout, semaphore, fence, index));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_AcquireNextImage2KHR(VkDevice handle, const VkAcquireNextImageInfoKHR *info,
                                                          uint32_t *index)
{
    struct device *device = device_of(handle);
    return observe(device, device->next.AcquireNextImage2KHR(handle, info, index));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_QueueBindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo *infos,
                                                     VkFence fence)
{
    struct device *device = device_of(queue);
    return observe(device, device->next.QueueBindSparse(queue, count, infos, fence));
}

/* ---- After these, a fence no longer tells of its submission ---- */

VKAPI_ATTR VkResult VKAPI_CALL layer_ResetFences(VkDevice handle, uint32_t count, const VkFence *fences)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, count, fences);
    return device->next.ResetFences(handle, count, fences);
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyFence(VkDevice handle, VkFence fence, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &fence);
    device->next.DestroyFence(handle, fence, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetFenceFdKHR(VkDevice handle, const VkFenceGetFdInfoKHR *info, int *fd)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &info->fence);
    return device->next.GetFenceFdKHR(handle, info, fd);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_ImportFenceFdKHR(VkDevice handle, const VkImportFenceFdInfoKHR *info)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &info->fence);
    return device->next.ImportFenceFdKHR(handle, info);
}
