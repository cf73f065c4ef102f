/* Copies, fills and clears. */
#include "layer/checks/indirect_items.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/steps.h"

static struct image_part part_of(VkImage image, VkImageSubresourceLayers layers)
{
    return (struct image_part){image,
                               {layers.aspectMask, layers.mipLevel, 1, layers.baseArrayLayer, layers.layerCount}};
}

static void clear_image(struct command_buffer *commands, const char *name, VkImage image, VkImageSubresourceRange range)
{
    steps_image_transfer(commands, name, true, (struct image_part){image, range}, (VkOffset3D){0},
                         (VkExtent3D){UINT32_MAX, UINT32_MAX, UINT32_MAX});
}

/* Runs `step` for each `i` below `count`. The two versions of a command name their members alike. */
#define TRANSFER_HOOK(command, count, step)                                                                            \
    HOOK(command)                                                                                                      \
    {                                                                                                                  \
        struct command_buffer *commands = command_buffer_of(handle);                                                   \
        const char *name = "vk" #command;                                                                              \
        for (uint32_t i = 0; commands->device->tracking && i < (count); i++)                                           \
            step;                                                                                                      \
        CALL_NEXT(commands->device, command);                                                                          \
    }

#define BUFFER(writes, buffer, offset, size) steps_buffer_transfer(commands, name, writes, buffer, offset, size)
#define IMAGE(writes, image, layers, offset, extent)                                                                   \
    steps_image_transfer(commands, name, writes, part_of(image, layers), offset, extent)
#define SOMEWHERE_IN(image, layers) IMAGE(true, image, layers, (VkOffset3D){0}, (VkExtent3D){0})

#define COPY_BUFFER(region, from, to)                                                                                  \
    (BUFFER(false, from, (region).srcOffset, (region).size), BUFFER(true, to, (region).dstOffset, (region).size))
#define COPY_IMAGE(region, from, to)                                                                                   \
    (IMAGE(false, from, (region).srcSubresource, (region).srcOffset, (region).extent),                                 \
     IMAGE(true, to, (region).dstSubresource, (region).dstOffset, (region).extent))
#define BLIT(region, to) SOMEWHERE_IN(to, (region).dstSubresource)
/* How far such a copy reaches in its buffer depends on the format, but it surely has a byte for each block of a row. */
#define ROW(region) (((region).imageExtent.width + LARGEST_BLOCK - 1) / LARGEST_BLOCK)
#define UPLOAD(region, from, to)                                                                                       \
    (BUFFER(false, from, (region).bufferOffset, ROW(region)),                                                          \
     IMAGE(true, to, (region).imageSubresource, (region).imageOffset, (region).imageExtent))
#define DOWNLOAD(region, from, to)                                                                                     \
    (IMAGE(false, from, (region).imageSubresource, (region).imageOffset, (region).imageExtent),                        \
     BUFFER(true, to, (region).bufferOffset, ROW(region)))

enum {
    LARGEST_BLOCK = 12
};

TRANSFER_HOOK(CmdCopyBuffer, regionCount, COPY_BUFFER(pRegions[i], srcBuffer, dstBuffer))
TRANSFER_HOOK(CmdCopyBuffer2, pCopyBufferInfo->regionCount,
              COPY_BUFFER(pCopyBufferInfo->pRegions[i], pCopyBufferInfo->srcBuffer, pCopyBufferInfo->dstBuffer))
TRANSFER_HOOK(CmdCopyImage, regionCount, COPY_IMAGE(pRegions[i], srcImage, dstImage))
TRANSFER_HOOK(CmdCopyImage2, pCopyImageInfo->regionCount,
              COPY_IMAGE(pCopyImageInfo->pRegions[i], pCopyImageInfo->srcImage, pCopyImageInfo->dstImage))
TRANSFER_HOOK(CmdResolveImage, regionCount, COPY_IMAGE(pRegions[i], srcImage, dstImage))
TRANSFER_HOOK(CmdResolveImage2, pResolveImageInfo->regionCount,
              COPY_IMAGE(pResolveImageInfo->pRegions[i], pResolveImageInfo->srcImage, pResolveImageInfo->dstImage))
TRANSFER_HOOK(CmdBlitImage, regionCount, BLIT(pRegions[i], dstImage))
TRANSFER_HOOK(CmdBlitImage2, pBlitImageInfo->regionCount, BLIT(pBlitImageInfo->pRegions[i], pBlitImageInfo->dstImage))
TRANSFER_HOOK(CmdCopyImageToBuffer, regionCount, DOWNLOAD(pRegions[i], srcImage, dstBuffer))
TRANSFER_HOOK(CmdCopyImageToBuffer2, pCopyImageToBufferInfo->regionCount,
              DOWNLOAD(pCopyImageToBufferInfo->pRegions[i], pCopyImageToBufferInfo->srcImage,
                       pCopyImageToBufferInfo->dstBuffer))
TRANSFER_HOOK(CmdFillBuffer, 1, BUFFER(true, dstBuffer, dstOffset, size))
TRANSFER_HOOK(CmdUpdateBuffer, 1, BUFFER(true, dstBuffer, dstOffset, dataSize))
TRANSFER_HOOK(CmdClearColorImage, rangeCount, clear_image(commands, name, image, pRanges[i]))
TRANSFER_HOOK(CmdClearDepthStencilImage, rangeCount, clear_image(commands, name, image, pRanges[i]))

/* ---- Those whose data is checked ---- */

static void upload(struct command_buffer *commands, const char *name, VkBuffer buffer, VkImage image,
                   const VkBufferImageCopy2 *region, uint32_t number, uint32_t version)
{
    if (commands->device->tracking)
        UPLOAD(*region, buffer, image);
    check_depth_upload(commands, buffer, image, region, number, version);
}

HOOK(CmdCopyBufferToImage)
{
    struct command_buffer *commands = command_buffer_of(handle);
    for (const VkBufferImageCopy *each = pRegions; each < pRegions + regionCount; each++) {
        const VkBufferImageCopy2 region = {.bufferOffset = each->bufferOffset,
                                           each->bufferRowLength,
                                           each->bufferImageHeight,
                                           each->imageSubresource,
                                           each->imageOffset,
                                           each->imageExtent};
        upload(commands, "vkCmdCopyBufferToImage", srcBuffer, dstImage, &region, (uint32_t)(each - pRegions), 0);
    }
    CALL_NEXT(commands->device, CmdCopyBufferToImage);
}

HOOK(CmdCopyBufferToImage2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    const VkCopyBufferToImageInfo2 *info = pCopyBufferToImageInfo;
    for (uint32_t i = 0; i < info->regionCount; i++)
        upload(commands, "vkCmdCopyBufferToImage2", info->srcBuffer, info->dstImage, &info->pRegions[i], i, 1);
    CALL_NEXT(commands->device, CmdCopyBufferToImage2);
}

/* `image` and `parts` are null for copies between addresses. */
static const struct device_dispatch *copy_indirectly(VkCommandBuffer handle, const char *name, uint32_t count,
                                                     VkStridedDeviceAddressRangeKHR *copies, VkImage image,
                                                     const VkImageSubresourceLayers *parts)
{
    struct command_buffer *commands = command_buffer_of(handle);
    for (uint32_t i = 0; commands->device->tracking && image && i < count; i++)
        SOMEWHERE_IN(image, parts[i]);
    check_indirect_copies(commands, name, count, copies, image);
    return &commands->device->next;
}

HOOK(CmdCopyMemoryIndirectKHR)
{
    VkCopyMemoryIndirectInfoKHR info = *pCopyMemoryIndirectInfo;
    copy_indirectly(handle, "vkCmdCopyMemoryIndirectKHR", info.copyCount, &info.copyAddressRange, VK_NULL_HANDLE, NULL)
        ->CmdCopyMemoryIndirectKHR(handle, &info);
}

HOOK(CmdCopyMemoryToImageIndirectKHR)
{
    VkCopyMemoryToImageIndirectInfoKHR info = *pCopyMemoryToImageIndirectInfo;
    copy_indirectly(handle, "vkCmdCopyMemoryToImageIndirectKHR", info.copyCount, &info.copyAddressRange, info.dstImage,
                    info.pImageSubresources)
        ->CmdCopyMemoryToImageIndirectKHR(handle, &info);
}

HOOK(CmdCopyMemoryIndirectNV)
{
    VkStridedDeviceAddressRangeKHR copies = {copyBufferAddress, .stride = stride};
    const struct device_dispatch *next =
        copy_indirectly(handle, "vkCmdCopyMemoryIndirectNV", copyCount, &copies, VK_NULL_HANDLE, NULL);
    next->CmdCopyMemoryIndirectNV(handle, copies.address, copyCount, (uint32_t)copies.stride);
}

HOOK(CmdCopyMemoryToImageIndirectNV)
{
    VkStridedDeviceAddressRangeKHR copies = {copyBufferAddress, .stride = stride};
    const struct device_dispatch *next =
        copy_indirectly(handle, "vkCmdCopyMemoryToImageIndirectNV", copyCount, &copies, dstImage, pImageSubresources);
    next->CmdCopyMemoryToImageIndirectNV(handle, copies.address, copyCount, (uint32_t)copies.stride, dstImage,
                                         dstImageLayout, pImageSubresources);
}
