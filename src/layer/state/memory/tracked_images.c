#include "base/shared_words.h"
#include "layer/core/chain.h"
#include "layer/core/gpu_memory.h"
#include "layer/state/memory/tracking_state.h"
#include <string.h>

struct tracked_image {
    struct gpu_allocation record, shadow;
    VkExtent3D extent;
    uint32_t levels, layers;
    uint32_t event_count;
    bool follows_contents; /* Only commands can write it. */
};

struct tracked_view {
    struct gpu_allocation record; /* None if shaders' accesses are not followed. */
    struct image_part part;
};

uint32_t layout_class(VkImageLayout layout)
{
    switch (layout) {
    case VK_IMAGE_LAYOUT_UNDEFINED:
        return LAYOUT_UNDEFINED;
    case VK_IMAGE_LAYOUT_GENERAL:
        return LAYOUT_GENERAL;
    case VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL:
        return LAYOUT_READ_ONLY;
    case VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL:
    case VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL:
        return LAYOUT_ATTACHMENT;
    case VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL:
        return LAYOUT_TRANSFER_SOURCE;
    case VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL:
        return LAYOUT_TRANSFER_TARGET;
    default:
        return LAYOUT_UNKNOWN;
    }
}

static struct tracked_image *image_of(struct device *device, VkImage image)
{
    return handle_get(&device->tracking->images, HANDLE_KEY(image));
}

static uint32_t side_at(uint32_t side, uint32_t level)
{
    return MAX(side >> level, 1);
}

static uint64_t texels_in_layer(const struct tracked_image *image, uint32_t level)
{
    return (uint64_t)side_at(image->extent.width, level) * side_at(image->extent.height, level) *
           side_at(image->extent.depth, level);
}

static uint64_t texels_before(const struct tracked_image *image, uint32_t level, uint32_t layer)
{
    uint64_t count = layer * texels_in_layer(image, level);
    while (level--)
        count += image->layers * texels_in_layer(image, level);
    return count;
}

static VkImageSubresourceRange resolve(const struct tracked_image *image, VkImageSubresourceRange range)
{
    range.baseMipLevel = MIN(range.baseMipLevel, image->levels);
    range.baseArrayLayer = MIN(range.baseArrayLayer, image->layers);
    range.levelCount = MIN(range.levelCount, image->levels - range.baseMipLevel);
    range.layerCount = MIN(range.layerCount, image->layers - range.baseArrayLayer);
    return range;
}

/* A shader that is running may read the slot, so it is first given a serial that none has reached. */
void tracking_add_event(struct device *device, struct image_part part, uint32_t state, uint32_t serial)
{
    struct tracked_image *image = image_of(device, part.image);
    if (!image || !(part.range.aspectMask & (VK_IMAGE_ASPECT_COLOR_BIT | VK_IMAGE_ASPECT_DEPTH_BIT)))
        return;
    VkImageSubresourceRange range = resolve(image, part.range);
    volatile struct image_record *record = image->record.mapped;
    volatile struct image_event *event = &record->events[image->event_count % IMAGE_EVENTS];
    event->serial = UINT32_MAX;
    shared_fence();
    event->state = image->follows_contents ? state : state & ((1U << CONTENTS_SHIFT) - 1);
    event->levels = range.baseMipLevel | (range.baseMipLevel + range.levelCount) << 16;
    event->layers = range.baseArrayLayer | (range.baseArrayLayer + range.layerCount) << 16;
    shared_fence();
    event->serial = serial;
    record->event_count = ++image->event_count;
}

/* Anything else can be changed in ways that no hook sees, or has views whose texels are not its own. */
static bool is_followed(const VkImageCreateInfo *info)
{
    const VkImageUsageFlags uses = (VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1) - 1;
    const VkImageCreateFlags flags =
        VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
    for (const VkBaseInStructure *each = info->pNext; each; each = each->pNext) {
        if (each->sType != VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO)
            return false;
    }
    return !(info->usage & ~uses) && !(info->flags & ~flags) &&
           info->usage & (VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_STORAGE_BIT) && info->mipLevels <= IMAGE_LEVELS &&
           info->arrayLayers <= UINT16_MAX && !format_info(info->format).has_planes;
}

void tracking_add_image(struct device *device, const VkImageCreateInfo *info, VkImage handle)
{
    if (!is_followed(info))
        return;
    struct tracked_image *image = calloc(1, sizeof *image);
    if (!image || !gpu_allocate(device, GPU_UPLOAD, sizeof(struct image_record), &image->record) ||
        !handle_put(&device->tracking->images, HANDLE_KEY(handle), image)) {
        if (image)
            gpu_free(device, &image->record);
        free(image);
        tracking_out_of_memory(device);
        return;
    }
    bool is_undefined = info->initialLayout == VK_IMAGE_LAYOUT_UNDEFINED,
         is_storage = info->usage & VK_IMAGE_USAGE_STORAGE_BIT;
    *image = (struct tracked_image){image->record, .extent = info->extent, info->mipLevels, info->arrayLayers,
                                    .follows_contents = is_undefined && info->tiling == VK_IMAGE_TILING_OPTIMAL};
    tracking_lock(device);
    if (is_storage && info->samples == 1 && tracks(device, SPVSAN_KIND_MEMORY_RACE))
        shadow_allocate(device, texels_before(image, image->levels, 0) * SHADOW_BYTES, &image->shadow);
    *(struct image_record *)image->record.mapped =
        (struct image_record){{info->extent.width, info->extent.height, info->extent.depth, info->arrayLayers},
                              image->shadow.address,
                              .is_storage = is_storage};
    if (is_undefined)
        tracking_add_event(device,
                           (struct image_part){handle, {VK_IMAGE_ASPECT_COLOR_BIT, 0, UINT32_MAX, 0, UINT32_MAX}},
                           LAYOUT_UNDEFINED | CONTENTS_UNDEFINED << CONTENTS_SHIFT, 1);
    tracking_unlock(device);
}

void tracking_remove_image(struct device *device, VkImage handle)
{
    tracking_lock(device);
    struct tracked_image *image = handle_remove(&device->tracking->images, HANDLE_KEY(handle));
    if (image) {
        tracking_retire(device, &image->record);
        shadow_free(device, &image->shadow);
    }
    tracking_unlock(device);
    free(image);
}

bool tracked_part_fits(struct device *device, struct image_part part, VkOffset3D offset, VkExtent3D extent)
{
    const struct tracked_image *image = image_of(device, part.image);
    uint32_t level = part.range.baseMipLevel;
    return image && level < image->levels && !offset.x && !offset.y && !offset.z &&
           extent.width >= side_at(image->extent.width, level) &&
           extent.height >= side_at(image->extent.height, level) && extent.depth >= side_at(image->extent.depth, level);
}

struct byte_span tracked_texels(struct device *device, struct image_part part)
{
    const struct tracked_image *image = image_of(device, part.image);
    if (!image || !image->shadow.block || part.range.baseMipLevel >= image->levels)
        return (struct byte_span){0};
    VkImageSubresourceRange range = resolve(image, part.range);
    return (struct byte_span){
        image->shadow.address + sizeof(uint32_t) * texels_before(image, range.baseMipLevel, range.baseArrayLayer),
        image->shadow.address +
            sizeof(uint32_t) * texels_before(image, range.baseMipLevel, range.baseArrayLayer + range.layerCount)};
}

/* ---- Views and framebuffers ---- */

void tracking_add_view(struct device *device, const VkImageViewCreateInfo *info, VkImageView handle)
{
    struct tracked_image *image = image_of(device, info->image);
    if (!image)
        return;
    struct tracked_view *view = calloc(1, sizeof *view);
    if (view)
        view->part = (struct image_part){info->image, resolve(image, info->subresourceRange)};
    if (!view || !handle_put(&device->tracking->views, HANDLE_KEY(handle), view)) {
        free(view);
        tracking_out_of_memory(device);
        return;
    }
    const VkImageSubresourceRange *range = &view->part.range;
    if (range->aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT)
        return;
    if (chain_find(info->pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_SLICED_CREATE_INFO_EXT) ||
        !gpu_allocate(device, GPU_UPLOAD, sizeof(struct view_record), &view->record))
        order_note_unseen_stores(device);
    else
        *(struct view_record *)view->record.mapped =
            (struct view_record){image->record.address, range->baseMipLevel | range->levelCount << 16,
                                 range->baseArrayLayer | range->layerCount << 16};
}

void tracking_remove_view(struct device *device, VkImageView handle)
{
    tracking_lock(device);
    struct tracked_view *view = handle_remove(&device->tracking->views, HANDLE_KEY(handle));
    if (view)
        tracking_retire(device, &view->record);
    tracking_unlock(device);
    free(view);
}

struct image_part tracked_view(struct device *device, VkImageView handle)
{
    const struct tracked_view *view = handle_get(&device->tracking->views, HANDLE_KEY(handle));
    return view ? view->part : (struct image_part){0};
}

uint64_t tracked_view_target(struct device *device, VkImageView handle, VkImageLayout layout)
{
    const struct tracked_view *view = handle_get(&device->tracking->views, HANDLE_KEY(handle));
    uint32_t class = layout_class(layout);
    return view && view->record.block
               ? view->record.address + (class == LAYOUT_GENERAL || class == LAYOUT_READ_ONLY ? class : LAYOUT_UNKNOWN)
               : 0;
}

void tracking_add_framebuffer(struct device *device, const VkFramebufferCreateInfo *info, VkFramebuffer framebuffer)
{
    if (info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT || !info->attachmentCount)
        return;
    VkImageView *views = malloc(info->attachmentCount * sizeof(VkImageView));
    if (views && handle_put(&device->tracking->framebuffers, HANDLE_KEY(framebuffer), views)) {
        memcpy(views, info->pAttachments, info->attachmentCount * sizeof(VkImageView));
        return;
    }
    free(views);
    tracking_out_of_memory(device);
}

void tracking_remove_framebuffer(struct device *device, VkFramebuffer framebuffer)
{
    free(handle_remove(&device->tracking->framebuffers, HANDLE_KEY(framebuffer)));
}

const VkImageView *tracked_attachments(struct device *device, VkFramebuffer framebuffer)
{
    return handle_get(&device->tracking->framebuffers, HANDLE_KEY(framebuffer));
}

void tracking_free_images(struct device *device)
{
    handle_table_destroy(&device->tracking->images, NULL, NULL);
    handle_table_destroy(&device->tracking->views, NULL, NULL);
    handle_table_destroy(&device->tracking->framebuffers, NULL, NULL);
}
