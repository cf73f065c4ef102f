/* Images, a swapchain's too, their views, and samplers. */
#include "layer/core/chain.h"
#include "layer/hooks/hooks.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/resources/views.h"

HOOK(CreateImage)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateImage);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_IMAGE, HANDLE_KEY(*pImage),
                                          .image = {pCreateInfo->flags, pCreateInfo->tiling, pCreateInfo->samples,
                                                    pCreateInfo->format, pCreateInfo->extent,
                                                    pCreateInfo->arrayLayers}};
        resource_track(device, &contents, RESOURCE_MEMORY, 0);
        if (device->tracking)
            tracking_add_image(device, pCreateInfo, *pImage);
    }
    return result;
}

HOOK(DestroyImage)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_IMAGE, HANDLE_KEY(image));
    if (device->tracking)
        tracking_remove_image(device, image);
    CALL_NEXT(device, DestroyImage);
}

static void bind_image(struct device *device, VkImage image, uint32_t plane, VkDeviceMemory memory)
{
    resources_lock(device);
    resource_set_base(device, resource_of(device, RESOURCE_IMAGE, HANDLE_KEY(image)), plane,
                      resource_of(device, RESOURCE_MEMORY, HANDLE_KEY(memory)));
    resources_unlock(device);
}

HOOK(BindImageMemory)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, BindImageMemory);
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

HOOK(BindImageMemory2)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, BindImageMemory2);
    for (uint32_t index = 0; index < bindInfoCount; index++) {
        if (bind_succeeded(pBindInfos[index].pNext, result))
            bind_image(device, pBindInfos[index].image, plane_of(&pBindInfos[index]), pBindInfos[index].memory);
    }
    return result;
}

/* ---- Swapchains ---- */

HOOK(GetSwapchainImagesKHR)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, GetSwapchainImagesKHR);
    if (result < VK_SUCCESS || !pSwapchainImages)
        return result;

    /* A program may ask any number of times. */
    resources_lock(device);
    struct resource *owner = resource_of(device, RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain));
    if (!owner)
        owner = resource_add(device, &(struct resource){RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain)}, NULL);
    for (uint32_t index = 0; owner && index < *pSwapchainImageCount; index++) {
        const struct resource contents = {RESOURCE_IMAGE, HANDLE_KEY(pSwapchainImages[index]),
                                          .image = {.tiling = VK_IMAGE_TILING_OPTIMAL, .samples = 1}};
        if (!resource_of(device, RESOURCE_IMAGE, contents.handle))
            resource_add(device, &contents, owner);
    }
    resources_unlock(device);
    return result;
}

HOOK(DestroySwapchainKHR)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_SWAPCHAIN, HANDLE_KEY(swapchain));
    CALL_NEXT(device, DestroySwapchainKHR);
}

/* ---- Views ---- */

HOOK(CreateImageView)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateImageView);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_IMAGE_VIEW, HANDLE_KEY(*pView),
                                          .view = describe_image_view(device, pCreateInfo)};
        resource_track(device, &contents, RESOURCE_IMAGE, HANDLE_KEY(pCreateInfo->image));
        if (device->tracking)
            tracking_add_view(device, pCreateInfo, *pView);
    }
    return result;
}

HOOK(DestroyImageView)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_IMAGE_VIEW, HANDLE_KEY(imageView));
    if (device->tracking)
        tracking_remove_view(device, imageView);
    CALL_NEXT(device, DestroyImageView);
}

/* ---- Samplers ---- */

HOOK(CreateSampler)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateSampler);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_SAMPLER, HANDLE_KEY(*pSampler),
                                          .sampler = describe_sampler(pCreateInfo)};
        resource_track(device, &contents, RESOURCE_MEMORY, 0);
    }
    return result;
}

HOOK(DestroySampler)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_SAMPLER, HANDLE_KEY(sampler));
    CALL_NEXT(device, DestroySampler);
}
