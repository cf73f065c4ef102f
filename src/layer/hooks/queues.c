/* Submitting. */
#include "layer/state/commands/queues.h"
#include "layer/core/chain.h"
#include "layer/drain/drain.h"
#include "layer/state/commands/command_buffers.h"

static VkResult note_loss(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        drain_lost_device(device);
    return result;
}
static void order_batch(struct device *device, const VkSubmitInfo *batch)
{
    static const VkTimelineSemaphoreSubmitInfo none;
    const VkTimelineSemaphoreSubmitInfo *values =
        chain_find(batch->pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    values = values ? values : &none;
    for (uint32_t i = 0; i < batch->waitSemaphoreCount; i++)
        order_wait(device, batch->pWaitSemaphores[i],
                   i < values->waitSemaphoreValueCount && values->pWaitSemaphoreValues ? values->pWaitSemaphoreValues[i]
                                                                                       : 0);
    for (uint32_t i = 0; i < batch->commandBufferCount; i++)
        order_run(device, &command_buffer_of(batch->pCommandBuffers[i])->steps);
    for (uint32_t i = 0; i < batch->signalSemaphoreCount; i++)
        order_signal(device, batch->pSignalSemaphores[i],
                     i < values->signalSemaphoreValueCount && values->pSignalSemaphoreValues
                         ? values->pSignalSemaphoreValues[i]
                         : 0);
}

static void order_second_batch(struct device *device, const VkSubmitInfo2 *batch)
{
    for (uint32_t i = 0; i < batch->waitSemaphoreInfoCount; i++)
        order_wait(device, batch->pWaitSemaphoreInfos[i].semaphore, batch->pWaitSemaphoreInfos[i].value);
    for (uint32_t i = 0; i < batch->commandBufferInfoCount; i++)
        order_run(device, &command_buffer_of(batch->pCommandBufferInfos[i].commandBuffer)->steps);
    for (uint32_t i = 0; i < batch->signalSemaphoreInfoCount; i++)
        order_signal(device, batch->pSignalSemaphoreInfos[i].semaphore, batch->pSignalSemaphoreInfos[i].value);
}

static void order_submit(const struct submit *submit, VkFence fence, uint32_t count, const VkSubmitInfo *first,
                         const VkSubmitInfo2 *second)
{
    if (!submit->device->tracking)
        return;
    order_begin(submit->device, submit->queue, submit->ticket.serial);
    for (uint32_t i = 0; i < count; i++)
        first ? order_batch(submit->device, &first[i]) : order_second_batch(submit->device, &second[i]);
    order_end(submit->device, fence);
}

HOOK(QueueSubmit)
{
    struct submit submit = {device_of(handle), handle, fence, device_of(handle)->submits++};
    for (uint32_t i = 0; i < submitCount; i++) {
        for (uint32_t j = 0; j < pSubmits[i].commandBufferCount; j++)
            submit_add(&submit, pSubmits[i].pCommandBuffers[j]);
    }
    order_submit(&submit, fence, submitCount, pSubmits, NULL);
    submit_count(&submit);
    return note_loss(submit.device,
                     submit_end(&submit, submit.device->next.QueueSubmit(handle, submitCount, pSubmits, submit.fence)));
}

HOOK(QueueSubmit2)
{
    struct submit submit = {device_of(handle), handle, fence, device_of(handle)->submits++};
    for (uint32_t i = 0; i < submitCount; i++) {
        for (uint32_t j = 0; j < pSubmits[i].commandBufferInfoCount; j++)
            submit_add(&submit, pSubmits[i].pCommandBufferInfos[j].commandBuffer);
    }
    order_submit(&submit, fence, submitCount, NULL, pSubmits);
    submit_count(&submit);
    return note_loss(submit.device, submit_end(&submit, submit.device->next.QueueSubmit2(handle, submitCount, pSubmits,
                                                                                         submit.fence)));
}

HOOK(QueueBeginDebugUtilsLabelEXT)
{
    struct device *device = device_of(handle);
    queue_change_label(device, handle, pLabelInfo);
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        CALL_NEXT(device, QueueBeginDebugUtilsLabelEXT);
}

HOOK(QueueEndDebugUtilsLabelEXT)
{
    struct device *device = device_of(handle);
    queue_change_label(device, handle, NULL);
    if (device->next.QueueEndDebugUtilsLabelEXT)
        CALL_NEXT(device, QueueEndDebugUtilsLabelEXT);
}
