/* Textures and render targets. */
#include "bench.h"

/* Begins commands that put it in the general layout. */
static struct image begin_image(struct gpu *gpu, uint32_t side, bool is_depth)
{
    const VkImageSubresourceRange all = {is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    struct image image = {.side = side};
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = is_depth ? VK_FORMAT_D32_SFLOAT : VK_FORMAT_R8G8B8A8_UNORM,
                              .extent = {side, side, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                                : VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
                                                      VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    MUST(vkCreateImage(gpu->device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &needs);
    MUST(vkBindImageMemory(gpu->device, image.handle, make_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT), 0));
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image.handle,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = info.format, .subresourceRange = all};
    MUST(vkCreateImageView(gpu->device, &view, NULL, &image.view));

    VkImageMemoryBarrier layout = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle,
                                   .subresourceRange = all};
    begin_commands(gpu);
    vkCmdPipelineBarrier(gpu->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &layout);
    return image;
}

struct image make_image(struct gpu *gpu, uint32_t side, uint32_t color)
{
    struct image image = begin_image(gpu, side, false);
    VkClearColorValue clear;
    for (int channel = 0; channel < 4; channel++)
        clear.float32[channel] = (float)(color >> 8 * channel & 255) / 255;
    vkCmdClearColorImage(gpu->commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, &clear, 1,
                         &(VkImageSubresourceRange){VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1});
    end_commands(gpu);
    submit_and_wait(gpu);
    return image;
}

struct image make_depth(struct gpu *gpu, uint32_t side)
{
    struct image image = begin_image(gpu, side, true);
    end_commands(gpu);
    submit_and_wait(gpu);
    return image;
}

void put_image_checksum(struct gpu *gpu, struct image image)
{
    struct buffer copy = make_buffer(gpu, sizeof(uint32_t) * image.side * image.side);
    VkBufferImageCopy region = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
                                .imageExtent = {image.side, image.side, 1}};
    begin_commands(gpu);
    vkCmdCopyImageToBuffer(gpu->commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, copy.handle, 1, &region);
    end_commands(gpu);
    submit_and_wait(gpu);
    put_checksum(gpu, copy);
}

void begin_pass(struct gpu *gpu, struct image target, const struct image *depth)
{
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = target.view,
                                       .imageLayout = VK_IMAGE_LAYOUT_GENERAL, .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingAttachmentInfo nearest = color;
    nearest.imageView = depth ? depth->view : VK_NULL_HANDLE;
    nearest.clearValue.depthStencil.depth = 1;
    VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO,
                                 .renderArea.extent = {target.side, target.side},
                                 .layerCount = 1,
                                 .colorAttachmentCount = 1,
                                 &color,
                                 &nearest};
    vkCmdBeginRendering(gpu->commands, &rendering);
}
