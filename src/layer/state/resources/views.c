/* As a shader sees a format's color or depth. */
#include "layer/state/resources/views.h"

#include "layer/core/chain.h"
#include "layer/state/resources/resources.h"

static spvsan_numeric numeric_of(VkFormat format)
{
    static const spvsan_numeric classes[] = {[FORMAT_FLOAT] = SPVSAN_NUMERIC_FLOAT,
                                             [FORMAT_SIGNED] = SPVSAN_NUMERIC_SIGNED,
                                             [FORMAT_UNSIGNED] = SPVSAN_NUMERIC_UNSIGNED};
    struct format_info info = format_info(format);
    return info.block_size ? classes[info.numeric] : SPVSAN_NUMERIC_ANY;
}

static uint8_t shader_format_of(VkFormat format)
{
    struct format_info info = format_info(format);
    return !info.block_size || info.has_planes ? 0 : info.shader_format ? info.shader_format : SPVSAN_FORMAT_OTHER;
}

spvsan_view describe_buffer_view(struct device *device, VkFormat format)
{
    VkFormatProperties properties;
    device->instance->next.GetPhysicalDeviceFormatProperties(device->physical, format, &properties);
    return (spvsan_view){
        .numeric = numeric_of(format),
        .no_atomics = !(properties.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT),
        .format = shader_format_of(format),
    };
}

/* All of them, where that is not known. */
static VkFormatFeatureFlags2 format_features(struct device *device, VkFormat format, const struct resource *image)
{
    VkImageTiling tiling = image ? image->image.tiling : VK_IMAGE_TILING_MAX_ENUM;
    if (format == VK_FORMAT_UNDEFINED || (tiling != VK_IMAGE_TILING_OPTIMAL && tiling != VK_IMAGE_TILING_LINEAR))
        return UINT64_MAX;

    bool has_wide = device->properties.apiVersion >= VK_API_VERSION_1_3;
    VkFormatProperties3 wide = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3};
    VkFormatProperties2 narrow = {.sType = VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_2, .pNext = has_wide ? &wide : NULL};
    device->instance->next.GetPhysicalDeviceFormatProperties2(device->physical, format, &narrow);
    bool linear = tiling == VK_IMAGE_TILING_LINEAR;
    VkFormatFeatureFlags2 features = linear ? wide.linearTilingFeatures : wide.optimalTilingFeatures;
    if (features)
        return features;
    features = linear ? narrow.formatProperties.linearTilingFeatures : narrow.formatProperties.optimalTilingFeatures;
    return features ? features | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT : UINT64_MAX;
}

spvsan_view describe_image_view(struct device *device, const VkImageViewCreateInfo *info)
{
    static const spvsan_view_type types[] = {
        [VK_IMAGE_VIEW_TYPE_1D] = SPVSAN_VIEW_1D,
        [VK_IMAGE_VIEW_TYPE_2D] = SPVSAN_VIEW_2D,
        [VK_IMAGE_VIEW_TYPE_3D] = SPVSAN_VIEW_3D,
        [VK_IMAGE_VIEW_TYPE_CUBE] = SPVSAN_VIEW_CUBE,
        [VK_IMAGE_VIEW_TYPE_1D_ARRAY] = SPVSAN_VIEW_1D_ARRAY,
        [VK_IMAGE_VIEW_TYPE_2D_ARRAY] = SPVSAN_VIEW_2D_ARRAY,
        [VK_IMAGE_VIEW_TYPE_CUBE_ARRAY] = SPVSAN_VIEW_CUBE_ARRAY,
    };
    const struct resource *image = resource_of(device, RESOURCE_IMAGE, HANDLE_KEY(info->image));
    VkImageCreateFlags flags = image ? image->image.flags : 0;
    VkFormatFeatureFlags2 features = format_features(device, info->format, image);
    spvsan_view view = {
        .type = (size_t)info->viewType < COUNT_OF(types) ? types[info->viewType] : SPVSAN_VIEW_ANY,
        .numeric = numeric_of(info->format),
        /* While it is rendered to, such an image is read as a multisampled input attachment. */
        .samples = image && !(flags & VK_IMAGE_CREATE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_BIT_EXT)
                       ? image->image.samples
                       : 0,
        /* VK_KHR_maintenance11 has a flag for this, newer than any that these headers name. */
        .either_arrayed = !image || flags >= VK_IMAGE_CREATE_VIDEO_PROFILE_INDEPENDENT_BIT_KHR << 1,
        .no_comparison = !(features & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT),
        .no_atomics = !(features & VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT),
        .no_linear_filter =
            !(features & VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT) && !format_info(info->format).has_planes,
        .format = shader_format_of(info->format),
    };

    VkImageAspectFlags aspects = info->subresourceRange.aspectMask;
    if (aspects & VK_IMAGE_ASPECT_STENCIL_BIT) {
        view.numeric = aspects & VK_IMAGE_ASPECT_DEPTH_BIT ? SPVSAN_NUMERIC_ANY : SPVSAN_NUMERIC_UNSIGNED;
        view.no_comparison = true;
    }
    if (aspects & VK_IMAGE_ASPECT_DEPTH_BIT)
        view.no_comparison = false;
    return view;
}

uint8_t describe_sampler(const VkSamplerCreateInfo *info)
{
    const VkSamplerReductionModeCreateInfo *reduction =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
    bool is_linear = info->magFilter == VK_FILTER_LINEAR || info->minFilter == VK_FILTER_LINEAR ||
                     info->mipmapMode == VK_SAMPLER_MIPMAP_MODE_LINEAR;
    is_linear &=
        !info->compareEnable && (!reduction || reduction->reductionMode == VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE);
    return (info->unnormalizedCoordinates ? SPVSAN_SAMPLER_UNNORMALIZED : 0) |
           (info->compareEnable ? SPVSAN_SAMPLER_COMPARES : SPVSAN_SAMPLER_PLAIN) |
           (is_linear ? SPVSAN_SAMPLER_LINEAR : 0);
}
