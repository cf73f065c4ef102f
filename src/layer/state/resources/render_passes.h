/* What the checks must know of render pass objects. Each is immutable. */
#pragma once

#include "base/arena.h"
#include "layer/core/device.h"

struct subpass {
    uint32_t color_count;
    uint32_t count; /* With the resolve, depth and input attachments, which follow the colors. */
    VkAttachmentReference *references;
};

struct render_pass {
    struct arena arena;
    uint32_t feeds; /* From indirect_feeds(). */
    uint32_t attachment_count, subpass_count;
    VkAttachmentDescription *attachments;
    struct subpass *subpasses;
};

/* After the driver's call, whose result it returns unless there is no memory. `info` is either version's. */
VkResult render_pass_add(struct device *device, VkResult result, const void *info, uint32_t feeds,
                         const VkAllocationCallbacks *allocator, VkRenderPass *pass);
void render_pass_remove(struct device *device, VkRenderPass pass);
void render_passes_destroy(struct device *device);

static inline const struct render_pass *render_pass_of(struct device *device, VkRenderPass pass)
{
    return handle_get(&device->render_passes, HANDLE_KEY(pass));
}
