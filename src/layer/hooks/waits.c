/* Every way for the application to see that work has finished. The reports are out before each of them returns. */
#include "layer/core/submissions.h"
#include "layer/drain/drain.h"
#include "layer/output/reporter.h"
#include "layer/state/memory/tracking.h"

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

/* `signal` is the fence or semaphore that the host may have seen, or 0 if that may have been anything. */
static VkResult observe_signal(struct device *device, VkResult result, uint64_t signal)
{
    if (device->tracking && (result == VK_SUCCESS || result == VK_EVENT_SET || result == VK_NOT_READY) &&
        (result != VK_NOT_READY || !signal))
        order_host_saw(device, signal);
    return observe(device, result);
}

static void forget_signals(struct device *device, VkSemaphore semaphore, VkFence fence)
{
    if (device->tracking && semaphore)
        order_forget(device, HANDLE_KEY(semaphore));
    if (device->tracking && fence)
        order_forget(device, HANDLE_KEY(fence));
}

HOOK(QueueWaitIdle)
{
    struct device *device = device_of(handle);
    uint64_t mark = submissions_mark(device);
    VkResult result = CALL_NEXT(device, QueueWaitIdle);
    if (result == VK_SUCCESS)
        submissions_idle(device, handle, mark);
    return observe_signal(device, result, 0);
}

HOOK(DeviceWaitIdle)
{
    struct device *device = device_of(handle);
    uint64_t mark = submissions_mark(device);
    VkResult result = CALL_NEXT(device, DeviceWaitIdle);
    if (result == VK_SUCCESS)
        submissions_idle(device, VK_NULL_HANDLE, mark);
    return observe_signal(device, result, 0);
}

HOOK(WaitForFences)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, WaitForFences), fenceCount == 1 ? HANDLE_KEY(*pFences) : 0);
}

HOOK(GetFenceStatus)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, GetFenceStatus), HANDLE_KEY(fence));
}

HOOK(WaitSemaphores)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, WaitSemaphores),
                          pWaitInfo->semaphoreCount == 1 ? HANDLE_KEY(*pWaitInfo->pSemaphores) : 0);
}

HOOK(GetSemaphoreCounterValue)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, GetSemaphoreCounterValue), HANDLE_KEY(semaphore));
}

HOOK(GetEventStatus)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, GetEventStatus), 0);
}

HOOK(GetQueryPoolResults)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, GetQueryPoolResults), 0);
}

HOOK(QueuePresentKHR)
{
    struct device *device = device_of(handle);
    device->frames++;
    return observe(device, CALL_NEXT(device, QueuePresentKHR));
}

HOOK(WaitForPresentKHR)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, WaitForPresentKHR), 0);
}

HOOK(WaitForPresent2KHR)
{
    struct device *device = device_of(handle);
    return observe_signal(device, CALL_NEXT(device, WaitForPresent2KHR), 0);
}

HOOK(AcquireNextImageKHR)
{
    struct device *device = device_of(handle);
    forget_signals(device, semaphore, fence);
    return observe(device, CALL_NEXT(device, AcquireNextImageKHR));
}

HOOK(AcquireNextImage2KHR)
{
    struct device *device = device_of(handle);
    forget_signals(device, pAcquireInfo->semaphore, pAcquireInfo->fence);
    return observe(device, CALL_NEXT(device, AcquireNextImage2KHR));
}

HOOK(QueueBindSparse)
{
    struct device *device = device_of(handle);
    forget_signals(device, VK_NULL_HANDLE, fence);
    for (uint32_t i = 0; i < bindInfoCount; i++) {
        for (uint32_t j = 0; j < pBindInfo[i].signalSemaphoreCount; j++)
            forget_signals(device, pBindInfo[i].pSignalSemaphores[j], VK_NULL_HANDLE);
    }
    return observe(device, CALL_NEXT(device, QueueBindSparse));
}

HOOK(SignalSemaphore)
{
    struct device *device = device_of(handle);
    if (device->tracking)
        order_host_signals(device, pSignalInfo->semaphore, pSignalInfo->value);
    return CALL_NEXT(device, SignalSemaphore);
}

HOOK(ImportSemaphoreFdKHR)
{
    forget_signals(device_of(handle), pImportSemaphoreFdInfo->semaphore, VK_NULL_HANDLE);
    return CALL_NEXT(device_of(handle), ImportSemaphoreFdKHR);
}

HOOK(ImportSemaphoreWin32HandleKHR)
{
    forget_signals(device_of(handle), pImportSemaphoreWin32HandleInfo->semaphore, VK_NULL_HANDLE);
    return CALL_NEXT(device_of(handle), ImportSemaphoreWin32HandleKHR);
}

HOOK(DestroySemaphore)
{
    forget_signals(device_of(handle), semaphore, VK_NULL_HANDLE);
    CALL_NEXT(device_of(handle), DestroySemaphore);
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
    forget_signals(device, VK_NULL_HANDLE, fence);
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
    forget_signals(device, VK_NULL_HANDLE, pImportFenceFdInfo->fence);
    return CALL_NEXT(device, ImportFenceFdKHR);
}

HOOK(GetFenceWin32HandleKHR)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &pGetWin32HandleInfo->fence);
    return CALL_NEXT(device, GetFenceWin32HandleKHR);
}

HOOK(ImportFenceWin32HandleKHR)
{
    struct device *device = device_of(handle);
    submissions_forget_fences(device, 1, &pImportFenceWin32HandleInfo->fence);
    forget_signals(device, VK_NULL_HANDLE, pImportFenceWin32HandleInfo->fence);
    return CALL_NEXT(device, ImportFenceWin32HandleKHR);
}
