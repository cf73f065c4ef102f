/* Copies, fills and clears. */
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
TRANSFER_HOOK(CmdCopyBufferToImage, regionCount, UPLOAD(pRegions[i], srcBuffer, dstImage))
TRANSFER_HOOK(CmdCopyBufferToImage2, pCopyBufferToImageInfo->regionCount,
              UPLOAD(pCopyBufferToImageInfo->pRegions[i], pCopyBufferToImageInfo->srcBuffer,
                     pCopyBufferToImageInfo->dstImage))
TRANSFER_HOOK(CmdCopyImageToBuffer, regionCount, DOWNLOAD(pRegions[i], srcImage, dstBuffer))
TRANSFER_HOOK(CmdCopyImageToBuffer2, pCopyImageToBufferInfo->regionCount,
              DOWNLOAD(pCopyImageToBufferInfo->pRegions[i], pCopyImageToBufferInfo->srcImage,
                       pCopyImageToBufferInfo->dstBuffer))
TRANSFER_HOOK(CmdFillBuffer, 1, BUFFER(true, dstBuffer, dstOffset, size))
TRANSFER_HOOK(CmdUpdateBuffer, 1, BUFFER(true, dstBuffer, dstOffset, dataSize))
TRANSFER_HOOK(CmdClearColorImage, rangeCount, clear_image(commands, name, image, pRanges[i]))
TRANSFER_HOOK(CmdClearDepthStencilImage, rangeCount, clear_image(commands, name, image, pRanges[i]))
TRANSFER_HOOK(CmdCopyMemoryToImageIndirectNV, copyCount, SOMEWHERE_IN(dstImage, pImageSubresources[i]))
TRANSFER_HOOK(CmdCopyMemoryToImageIndirectKHR, pCopyMemoryToImageIndirectInfo->copyCount,
              SOMEWHERE_IN(pCopyMemoryToImageIndirectInfo->dstImage,
                           pCopyMemoryToImageIndirectInfo->pImageSubresources[i]))
