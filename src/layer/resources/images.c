/* Images, a swapchain's too, their views, and samplers. */
#include "layer/chain.h"
#include "layer/resources/resource_tracking.h"

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateImage(VkDevice handle, const VkImageCreateInfo *info,
                                                 const VkAllocationCallbacks *allocator, VkImage *image)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateImage(handle, info, allocator, image);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_IMAGE, HANDLE_KEY(*image),
                                          .image = {info->flags, info->tiling, info->samples}};
        resource_track(device, &contents, RESOURCE_MEMORY, 0);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyImage(VkDevice handle, VkImage image, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_IMAGE, HANDLE_KEY(image));
    device->next.DestroyImage(handle, image, allocator);
}

static void bind_image(struct device *device, VkImage image, uint32_t plane, VkDeviceMemory memory)
{
    resources_lock(device);
    resource_set_base(device, resource_of(device, RESOURCE_IMAGE, HANDLE_KEY(image)), plane,
                      resource_of(device, RESOURCE_MEMORY, HANDLE_KEY(memory)));
    resources_unlock(device);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_BindImageMemory(VkDevice handle, VkImage image, VkDeviceMemory memory,
                                                     VkDeviceSize offset)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.BindImageMemory(handle, image, memory, offset);
    if (result == VK_SUCCESS)
        bind_image(device, image, 0, memory);
    return result;
}

static uint32_t plane_of(const VkBindImageMemoryInfo *bind)
{
    const VkBindImagePlaneMemoryInfo *plane = chain_find(bind->pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
    VkImageAspectFlags aspect = plane ? plane->planeAspect : 0;
    if (aspect & (VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_1_BIT_EXT))
        return 1;
    return aspect & (VK_IMAGE_ASPECT_PLANE_2_BIT | VK_IMAGE_ASPECT_MEMORY_PLANE_2_BIT_EXT) ? 2 : 0;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_BindImageMemory2(VkDevice handle, uint32_t count,
                                                      const VkBindImageMemoryInfo *binds)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.BindImageMemory2(handle, count, binds);
    for (uint32_t index = 0; index < count; index++) {
        if (bind_succeeded(binds[index].pNext, result))
            bind_image(device, binds[index].image, plane_of(&binds[index]), binds[index].memory);
    }
    return result;
}

/* ---- Swapchains ---- */

VKAPI_ATTR VkResult VKAPI_CALL layer_GetSwapchainImagesKHR(VkDevice handle, VkSwapchainKHR swapchain, uint32_t *count,
                                                           VkImage *images)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.GetSwapchainImagesKHR(handle, swapchain, count, images);
    if (result < VK_SUCCESS || !images)
        return result;

    /* A program may ask any number of times. */
    resources_lock(device);
    struct resource *owner = resource_of(device, RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain));
    if (!owner)
        owner = resource_add(device, &(struct resource){RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain)}, NULL);
    for (uint32_t index = 0; owner && index < *count; index++) {
        const struct resource contents = {RESOURCE_IMAGE, HANDLE_KEY(images[index]),
                                          .image = {.tiling = VK_IMAGE_TILING_OPTIMAL, .samples = 1}};
        if (!resource_of(device, RESOURCE_IMAGE, contents.handle))
            resource_add(device, &contents, owner);
    }
    resources_unlock(device);
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                                     const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain));
    device->next.DestroySwapchainKHR(handle, swapchain, allocator);
}

/* ---- Views ---- */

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

static spvsan_view describe_view(struct device *device, const VkImageViewCreateInfo *info)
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

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateImageView(VkDevice handle, const VkImageViewCreateInfo *info,
                                                     const VkAllocationCallbacks *allocator, VkImageView *view)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateImageView(handle, info, allocator, view);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_IMAGE_VIEW, HANDLE_KEY(*view), .view = describe_view(device, info)};
        resource_track(device, &contents, RESOURCE_IMAGE, HANDLE_KEY(info->image));
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyImageView(VkDevice handle, VkImageView view,
                                                  const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_IMAGE_VIEW, HANDLE_KEY(view));
    device->next.DestroyImageView(handle, view, allocator);
}

/* ---- Samplers ---- */

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateSampler(VkDevice handle, const VkSamplerCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator, VkSampler *sampler)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateSampler(handle, info, allocator, sampler);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_SAMPLER, HANDLE_KEY(*sampler),
                                          .unnormalized = info->unnormalizedCoordinates};
        resource_track(device, &contents, RESOURCE_MEMORY, 0);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroySampler(VkDevice handle, VkSampler sampler,
                                                const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_SAMPLER, HANDLE_KEY(sampler));
    device->next.DestroySampler(handle, sampler, allocator);
}
