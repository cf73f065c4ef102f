/* What the checks must know of render pass objects. Each is immutable. */
#pragma once

#include "base/arena.h"
#include "layer/core/device.h"

struct subpass {
    uint32_t color_count;
    bool has_depth; /* Or stencil. */
    uint32_t count; /* With the resolve, depth and input attachments, which follow the colors. */
    VkAttachmentReference *references;
};

enum pass_place {
    PASS_ENTRY,
    PASS_INSIDE,
    PASS_EXIT
};

/* Each has a bit for each place where there is a dependency that does so. */
struct pass_dependencies {
    uint8_t orders;
    uint8_t shows_writes;
    uint8_t feeds_arguments; /* It lets indirect arguments change. */
};

struct render_pass {
    struct arena arena;
    struct pass_dependencies dependencies;
    uint32_t attachment_count, subpass_count;
    VkAttachmentDescription *attachments;
    struct subpass *subpasses;
};

/* After the driver's call, whose result it returns unless there is no memory. `info` is either version's. */
VkResult render_pass_add(struct device *device, VkResult result, const void *info,
                         const VkAllocationCallbacks *allocator, VkRenderPass *pass);
void render_pass_remove(struct device *device, VkRenderPass pass);
void render_passes_destroy(struct device *device);

static inline const struct render_pass *render_pass_of(struct device *device, VkRenderPass pass)
{
    return handle_get(&device->render_passes, HANDLE_KEY(pass));
}

/* The attachments of a pipeline. Its pointers to state for those that it lacks may dangle. */
VkFormat pipeline_color_format(struct device *device, const VkGraphicsPipelineCreateInfo *info, uint32_t index);
bool pipeline_has_depth(struct device *device, const VkGraphicsPipelineCreateInfo *info);
