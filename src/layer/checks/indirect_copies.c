#include "layer/checks/indirect_device.h"
#include "layer/checks/indirect_items.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/resources.h"

static void describe_image(struct items_task *task, const struct resource *image)
{
    struct format_info format = format_info(image ? image->image.format : VK_FORMAT_UNDEFINED);
    bool is_plain = image && format.block_size && !format.has_planes;
    if (is_plain) {
        task->details[0] = image->image.extent.width;
        task->details[1] = image->image.extent.height;
        task->details[2] = image->image.extent.depth > 1 ? image->image.extent.depth : 0;
    }
    task->details[3] = is_plain && !format.depth && !format.stencil ? format.block_size : 1;
}

void check_indirect_copies(struct command_buffer *commands, const char *name, uint32_t count,
                           VkStridedDeviceAddressRangeKHR *copies, VkImage image)
{
    uint32_t size = image ? sizeof(VkCopyMemoryToImageIndirectCommandKHR) : sizeof(VkCopyMemoryIndirectCommandKHR);
    struct indirect_job job;
    if (!count || !indirect_begin_items(commands, name, &job))
        return;
    job.task = image ? TASK_UPLOADS : TASK_COPIES;
    job.items = (struct items_task){copies->address, indirect_scratch(commands, (uint64_t)count * size), .end = count,
                                    .stride = (uint32_t)copies->stride};
    if (image)
        describe_image(&job.items, resource_of(commands->device, RESOURCE_IMAGE, HANDLE_KEY(image)));
    if (job.items.copy && indirect_add_items(commands, job))
        *copies = (VkStridedDeviceAddressRangeKHR){job.items.copy, (uint64_t)count * size, size};
}

/* A staging buffer has no address, so the shader reads a copy. Only floats can be out of range. */
void check_depth_upload(struct command_buffer *commands, VkBuffer buffer, VkImage image,
                        const VkBufferImageCopy2 *region, uint32_t number, uint32_t version)
{
    struct device *device = commands->device;
    if (!(region->imageSubresource.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) || device->features.unrestricted_depth)
        return;
    const struct resource *target = resource_of(device, RESOURCE_IMAGE, HANDLE_KEY(image));
    if (!target || !format_info(target->image.format).is_floating || !indirect_can_check_items(commands))
        return;
    const VkImageSubresourceLayers *part = &region->imageSubresource;
    uint32_t width = region->imageExtent.width, height = region->imageExtent.height;
    uint32_t row = MAX(region->bufferRowLength, width), rows = MAX(region->bufferImageHeight, height);
    uint64_t layers =
        (uint64_t)region->imageExtent.depth * MIN(part->layerCount, target->image.layers - part->baseArrayLayer);
    VkBufferCopy copy = {region->bufferOffset,
                         .size = (((layers - 1) * rows + height - 1) * row + width) * sizeof(float)};
    uint64_t texels = layers * width * height, address = texels ? indirect_scratch(commands, copy.size) : 0;
    if (!address)
        return;

    VkBuffer scratch =
        gpu_buffer(&commands->indirect.scratch.items[commands->indirect.scratch.count - 1], &copy.dstOffset);
    copy.dstOffset += address - commands->indirect.scratch.items[commands->indirect.scratch.count - 1].address;
    device->next.CmdCopyBuffer(commands->handle, buffer, scratch, 1, &copy);
    commands->indirect.items.is_current = false;
    struct indirect_job job;
    if (!indirect_begin_items(commands, version ? "vkCmdCopyBufferToImage2" : "vkCmdCopyBufferToImage", &job))
        return;
    job.task = TASK_DEPTHS;
    job.items = (struct items_task){address, .end = (uint32_t)texels, .geometry = number,
                                    .details = {width, height, row, rows, version}};
    indirect_add_items(commands, job);
}
