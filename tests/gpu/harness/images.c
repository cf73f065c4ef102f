/* Images, their views, and samplers. */
#include "internal.h"

static const struct {
    VkImageType image;
    VkImageViewType view;
} shapes[] = {
    [SHAPE_1D] = {VK_IMAGE_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D},
    [SHAPE_2D] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D},
    [SHAPE_3D] = {VK_IMAGE_TYPE_3D, VK_IMAGE_VIEW_TYPE_3D},
    [SHAPE_CUBE] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_CUBE},
    [SHAPE_1D_ARRAY] = {VK_IMAGE_TYPE_1D, VK_IMAGE_VIEW_TYPE_1D_ARRAY},
    [SHAPE_2D_ARRAY] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_2D_ARRAY},
    [SHAPE_CUBE_ARRAY] = {VK_IMAGE_TYPE_2D, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY},
};

static VkImageAspectFlags aspect_of(VkFormat format)
{
    bool is_depth =
        format >= VK_FORMAT_D16_UNORM && format <= VK_FORMAT_D32_SFLOAT_S8_UINT && format != VK_FORMAT_S8_UINT;
    return is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
}

static VkExtent3D extent_of(const struct image_params *params)
{
    VkImageType type = shapes[params->shape].image;
    return (VkExtent3D){params->size, type >= VK_IMAGE_TYPE_2D ? params->size : 1,
                        type == VK_IMAGE_TYPE_3D ? params->size : 1};
}

static VkImageUsageFlags usage_of(struct gpu *g, const struct image_params *params)
{
    VkFormatProperties properties;
    vkGetPhysicalDeviceFormatProperties(g->physical_device, params->format, &properties);
    VkFormatFeatureFlags can = properties.optimalTilingFeatures;
    VkImageUsageFlags usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    if (can & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT)
        usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
    if ((can & VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT) &&
        (params->samples == 1 || is_needed(g, "shaderStorageImageMultisample")))
        usage |= VK_IMAGE_USAGE_STORAGE_BIT;
    if (params->shape == SHAPE_2D && (can & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT))
        usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    if (params->shape == SHAPE_2D && (can & VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT))
        usage |= VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    return usage;
}

static VkClearColorValue color_of(VkFormat format, double value)
{
    switch (format) {
    case VK_FORMAT_R8_UINT:
    case VK_FORMAT_R8G8B8A8_UINT:
    case VK_FORMAT_R8G8B8A8_SINT:
    case VK_FORMAT_R16_UINT:
    case VK_FORMAT_R32_UINT:
    case VK_FORMAT_R32_SINT:
    case VK_FORMAT_R32G32_UINT:
    case VK_FORMAT_R32G32B32A32_UINT:
    case VK_FORMAT_R32G32B32A32_SINT: {
        uint32_t bits = (uint32_t)(int64_t)value;
        return (VkClearColorValue){.uint32 = {bits, bits, bits, bits}};
    }
    case VK_FORMAT_R64_UINT:
        return (VkClearColorValue){.uint32 = {(uint32_t)value}};
    default:
        return (VkClearColorValue){.float32 = {value, value, value, value}};
    }
}

static void fill(struct gpu *g, const struct image *image)
{
    const struct image_params *params = &image->params;
    VkImageSubresourceRange range = {aspect_of(params->format), 0, params->levels, 0, params->layers};
    if (params->format >= VK_FORMAT_D16_UNORM_S8_UINT && params->format <= VK_FORMAT_D32_SFLOAT_S8_UINT)
        range.aspectMask |= VK_IMAGE_ASPECT_STENCIL_BIT;
    VkImageMemoryBarrier change = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                   .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                   .image = image->handle, .subresourceRange = range};
    VkCommandBuffer buffer = begin_setup(g);
    vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL,
                         1, &change);
    for (range.levelCount = 1; range.baseMipLevel < params->levels; range.baseMipLevel++) {
        VkClearColorValue color = color_of(params->format, params->value + range.baseMipLevel);
        VkClearDepthStencilValue depth = {params->value, (uint32_t)(int64_t)params->value};
        if (range.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT)
            vkCmdClearDepthStencilImage(buffer, image->handle, VK_IMAGE_LAYOUT_GENERAL, &depth, 1, &range);
        else
            vkCmdClearColorImage(buffer, image->handle, VK_IMAGE_LAYOUT_GENERAL, &color, 1, &range);
    }
    finish_setup(g, buffer);
}

static void bind_sparsely(struct gpu *g, const struct image *image, VkDeviceSize size)
{
    VkSparseImageOpaqueMemoryBindInfo all = {image->handle, 1, &(VkSparseMemoryBind){0, size, image->memory}};
    VkBindSparseInfo info = {VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .imageOpaqueBindCount = 1, .pImageOpaqueBinds = &all};
    CHECK(vkQueueBindSparse(g->queue, 1, &info, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(g->queue));
}

struct image *make_image(struct gpu *g, struct image_params params)
{
    bool is_cube = params.shape == SHAPE_CUBE || params.shape == SHAPE_CUBE_ARRAY;
    params.format = params.format ? params.format : VK_FORMAT_R32_UINT;
    params.size = params.size ? params.size : 4;
    params.levels = MAX(params.levels, 1);
    params.layers = MAX(params.layers, is_cube ? 6 : 1);
    params.samples = MAX(params.samples, VK_SAMPLE_COUNT_1_BIT);
    struct image *image = KEEP(struct image, .params = params);

    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = params.flags | (is_cube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0),
        .imageType = shapes[params.shape].image,
        .format = params.format,
        .extent = extent_of(&params),
        .mipLevels = params.levels,
        .arrayLayers = params.layers,
        .samples = params.samples,
        .usage = usage_of(g, &params),
    };
    CHECK(vkCreateImage(g->device, &info, NULL, &image->handle));
    OWN(vkDestroyImage, image->handle);
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(g->device, image->handle, &requirements);
    image->memory = make_memory(g, requirements, 0);
    if (params.flags & VK_IMAGE_CREATE_SPARSE_BINDING_BIT)
        bind_sparsely(g, image, requirements.size);
    else
        CHECK(vkBindImageMemory(g->device, image->handle, image->memory, 0));
    image->view = make_view(g, image, params.shape, (VkImageSubresourceRange){0});
    fill(g, image);
    return image;
}

VkImageView make_view(struct gpu *g, const struct image *image, enum shape shape, VkImageSubresourceRange range)
{
    range.aspectMask = range.aspectMask ? range.aspectMask : aspect_of(image->params.format);
    range.levelCount = range.levelCount ? range.levelCount : VK_REMAINING_MIP_LEVELS;
    range.layerCount = range.layerCount ? range.layerCount : VK_REMAINING_ARRAY_LAYERS;
    VkImageViewCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image->handle,
                                  .viewType = shapes[shape].view, .format = image->params.format,
                                  .subresourceRange = range};
    VkImageView view;
    CHECK(vkCreateImageView(g->device, &info, NULL, &view));
    OWN(vkDestroyImageView, view);
    return view;
}

const uint32_t *read_image(struct gpu *g, const struct image *image)
{
    const size_t largest_texel = 16;
    VkExtent3D extent = extent_of(&image->params);
    struct buffer *copy =
        make_buffer(g, largest_texel * extent.width * extent.height * extent.depth * image->params.layers);
    VkBufferImageCopy region = {.imageSubresource = {aspect_of(image->params.format), 0, 0, image->params.layers},
                                .imageExtent = extent};
    VkCommandBuffer buffer = begin_setup(g);
    vkCmdCopyImageToBuffer(buffer, image->handle, VK_IMAGE_LAYOUT_GENERAL, copy->handle, 1, &region);
    finish_setup(g, buffer);
    return copy->words;
}

VkSampler make_sampler(struct gpu *g, const VkSamplerCreateInfo *info)
{
    const VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    VkSamplerCreateInfo nearest = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .addressModeU = clamp, .addressModeV = clamp,
                                   .addressModeW = clamp, .maxLod = VK_LOD_CLAMP_NONE};
    VkSampler sampler;
    CHECK(vkCreateSampler(g->device, info ? info : &nearest, NULL, &sampler));
    OWN(vkDestroySampler, sampler);
    return sampler;
}

void transition(struct gpu *g, const struct image *image, uint32_t level, VkImageLayout from, VkImageLayout to)
{
    const VkAccessFlags all = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    VkImageMemoryBarrier change = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,     NULL, all, all, from, to, .image = image->handle,
        {VK_IMAGE_ASPECT_COLOR_BIT, level, 1, 0, 1}};
    vkCmdPipelineBarrier(commands(g), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                         NULL, 0, NULL, 1, &change);
}
