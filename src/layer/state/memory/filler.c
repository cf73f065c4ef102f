/* The application's own queues may be waiting for the host, so the layer cannot wait on them. */
#include "layer/state/memory/tracking_state.h"
#include <string.h>

struct filler {
    VkQueue queue;
    VkCommandPool pool;
    VkCommandBuffer commands;
};

/* The loader does this for the objects that pass through it. */
static void make_dispatchable(const struct device *device, void *object)
{
    memcpy(object, device->handle, sizeof(void *));
}

bool filler_exists(struct device *device)
{
    struct filler *filler = device->tracking->filler;
    if (filler || !device->spare_queue.exists || !(filler = device->tracking->filler = calloc(1, sizeof *filler)))
        return filler && filler->commands;
    device->next.GetDeviceQueue(device->handle, device->spare_queue.family, device->spare_queue.index, &filler->queue);
    make_dispatchable(device, filler->queue);
    const VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device->spare_queue.family};
    if (device->next.CreateCommandPool(device->handle, &pool, NULL, &filler->pool) != VK_SUCCESS) {
        filler->pool = VK_NULL_HANDLE;
        return false;
    }
    const VkCommandBufferAllocateInfo one = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, filler->pool,
                                             .commandBufferCount = 1};
    if (device->next.AllocateCommandBuffers(device->handle, &one, &filler->commands) == VK_SUCCESS)
        make_dispatchable(device, filler->commands);
    return filler->commands;
}

bool filler_fill(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word)
{
    if (!filler_exists(device))
        return false;
    const struct filler *filler = device->tracking->filler;
    const struct device_dispatch *next = &device->next;
    if (next->BeginCommandBuffer(
            filler->commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}) != VK_SUCCESS)
        return false;
    next->CmdFillBuffer(filler->commands, buffer, offset, size, word);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                 .pCommandBuffers = &filler->commands};
    return next->EndCommandBuffer(filler->commands) == VK_SUCCESS &&
           next->QueueSubmit(filler->queue, 1, &submit, VK_NULL_HANDLE) == VK_SUCCESS &&
           next->QueueWaitIdle(filler->queue) == VK_SUCCESS;
}

void filler_destroy(struct device *device)
{
    if (device->tracking->filler)
        device->next.DestroyCommandPool(device->handle, device->tracking->filler->pool, NULL);
    free(device->tracking->filler);
}
