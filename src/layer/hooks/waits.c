/* Every way for the application to see that work has finished. The reports are out before each of them returns. */
#include "layer/core/submissions.h"
#include "layer/drain/drain.h"
#include "layer/output/reporter.h"

static VkResult observe(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST) {
        drain_lost_device(device);
    } else if (result >= VK_SUCCESS) {
        if (result == VK_SUCCESS)
            submissions_poll(device);
        drain_log(device);
        reporter_deliver(device_reporter(device));
    }
    return result;
}

HOOK(QueueWaitIdle)
{
    struct device *device = device_of(handle);
    uint64_t mark = submissions_mark(device);
    VkResult result = CALL_NEXT(device, QueueWaitIdle);
    if (result == VK_SUCCESS)
        submissions_idle(device, handle, mark);
    return observe(device, result);
}

HOOK(DeviceWaitIdle)
{
    struct device *device = device_of(handle);
    uint64_t mark = submissions_mark(device);
    VkResult result = CALL_NEXT(device, DeviceWaitIdle);
    if (result == VK_SUCCESS)
        submissions_idle(device, VK_NULL_HANDLE, mark);
    return observe(device, result);
}

HOOK(WaitForFences)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, WaitForFences));
}

HOOK(GetFenceStatus)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, GetFenceStatus));
}

HOOK(WaitSemaphores)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, WaitSemaphores));
}

HOOK(GetSemaphoreCounterValue)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, GetSemaphoreCounterValue));
}

HOOK(GetEventStatus)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, GetEventStatus));
}

HOOK(GetQueryPoolResults)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, GetQueryPoolResults));
}

HOOK(QueuePresentKHR)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, QueuePresentKHR));
}

HOOK(WaitForPresentKHR)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, WaitForPresentKHR));
}

HOOK(WaitForPresent2KHR)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, WaitForPresent2KHR));
}

HOOK(AcquireNextImageKHR)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, AcquireNextImageKHR));
}

HOOK(AcquireNextImage2KHR)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, AcquireNextImage2KHR));
}

HOOK(QueueBindSparse)
{
    struct device *device = device_of(handle);
    return observe(device, CALL_NEXT(device, QueueBindSparse));
}

/* ---- After these, a fence no longer tells of its submission ---- */

HOOK(ResetFences)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, fenceCount, pFences);
    return CALL_NEXT(device, ResetFences);
}

HOOK(DestroyFence)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &fence);
    CALL_NEXT(device, DestroyFence);
}

HOOK(GetFenceFdKHR)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &pGetFdInfo->fence);
    return CALL_NEXT(device, GetFenceFdKHR);
}

HOOK(ImportFenceFdKHR)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &pImportFenceFdInfo->fence);
    return CALL_NEXT(device, ImportFenceFdKHR);
}
