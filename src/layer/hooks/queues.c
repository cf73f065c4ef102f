/* Submitting. */
#include "layer/state/commands/queues.h"
#include "layer/drain/drain.h"

static VkResult note_loss(struct device *device, VkResult result)
{
    if (result == VK_ERROR_DEVICE_LOST)
        drain_lost_device(device);
    return result;
}

HOOK(QueueSubmit)
{
    struct submit submit = {device_of(handle), handle, fence};
    for (uint32_t i = 0; i < submitCount; i++) {
        for (uint32_t j = 0; j < pSubmits[i].commandBufferCount; j++)
            submit_add(&submit, pSubmits[i].pCommandBuffers[j]);
    }
    submit_count(&submit);
    return note_loss(submit.device,
                     submit_end(&submit, submit.device->next.QueueSubmit(handle, submitCount, pSubmits, submit.fence)));
}

HOOK(QueueSubmit2)
{
    struct submit submit = {device_of(handle), handle, fence};
    for (uint32_t i = 0; i < submitCount; i++) {
        for (uint32_t j = 0; j < pSubmits[i].commandBufferInfoCount; j++)
            submit_add(&submit, pSubmits[i].pCommandBufferInfos[j].commandBuffer);
    }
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
