#include "layer/state/pipelines/pipeline_layouts.h"

#include "base/hash.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/descriptors.h"

#include <stdlib.h>

bool pipeline_layouts_create(struct device *device)
{
    uint32_t size = device->properties.limits.maxPushConstantsSize / sizeof(uint64_t) * sizeof(uint64_t);
    device->root_offset = size - sizeof(uint64_t);
    device->push_range = (VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, device->properties.limits.maxPushConstantsSize};
    VkPipelineLayoutCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &device->push_range,
    };
    for (int independent = 0; independent <= device->features.pipeline_libraries; independent++) {
        info.flags = independent ? VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT : 0;
        VkPipelineLayout layout;
        if (device->next.CreatePipelineLayout(device->handle, &info, NULL, &layout) != VK_SUCCESS)
            return false;
        device->push_layouts[independent] = layout;
    }
    return true;
}

static void free_leftover(void *data, void *layout)
{
    (void)data;
    pipeline_layout_release(layout);
}

void pipeline_layouts_destroy(struct device *device)
{
    handle_table_destroy(&device->pipeline_layouts, free_leftover, NULL);
    for (size_t i = 0; i < COUNT_OF(device->push_layouts); i++) {
        device->next.DestroyPipelineLayout(device->handle, device->push_layouts[i], NULL);
        device->push_layouts[i] = VK_NULL_HANDLE;
    }
}

void pipeline_layout_cover(const struct device *device, struct pipeline_layout *layout, unsigned stage,
                           struct push_span more)
{
    struct push_span *span = &layout->spans[stage];
    if (more.end && (!span->end || more.start < span->start))
        span->start = more.start;
    if (more.end > span->end) {
        span->end = more.end;
        layout->reaches_root |= more.end > device->root_offset;
    }
}

struct pipeline_layout *pipeline_layout_new(struct device *device, const VkPipelineLayoutCreateInfo *info)
{
    struct pipeline_layout *layout = calloc(1, sizeof *layout + info->setLayoutCount * sizeof layout->sets[0]);
    if (!layout)
        return NULL;

    layout->references = 1;
    layout->device = device;
    for (uint32_t i = 0; i < info->pushConstantRangeCount; i++) {
        const VkPushConstantRange *range = &info->pPushConstantRanges[i];
        uint32_t end = (uint32_t)MIN((uint64_t)range->offset + range->size, device->push_range.size);
        for (VkShaderStageFlags stages = range->stageFlags & KNOWN_STAGES; stages; stages &= stages - 1)
            pipeline_layout_cover(device, layout, first_stage(stages), (struct push_span){range->offset, end});
    }

    bool independent = info->flags & VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT;
    layout->independent_sets = independent && device->features.pipeline_libraries;
    uint64_t prefix = 0;
    layout->set_count = info->setLayoutCount;
    for (uint32_t i = 0; i < info->setLayoutCount; i++) {
        struct set_layout *set = set_layout_retain(set_layout_of(device, info->pSetLayouts[i]));
        layout->incomplete |= info->pSetLayouts[i] && !set;
        if (set && set->shape.untracked && !device->contents)
            reporter_blind_spot(device_reporter(device), "what descriptor buffers hold, and their uniform-buffer "
                                                         "ranges, are not known without descriptor-contents");
        independent |= !set;
        prefix = independent ? 0 : hash_bytes(&set->hash, sizeof set->hash, prefix) | 1;
        layout->sets[i] = (struct layout_set){set, prefix};
    }
    return layout;
}

struct pipeline_layout *pipeline_layout_retain(struct pipeline_layout *layout)
{
    if (layout)
        layout->references++;
    return layout;
}

void pipeline_layout_release(struct pipeline_layout *layout)
{
    if (!layout || --layout->references)
        return;
    if (layout->handle)
        layout->device->next.DestroyPipelineLayout(layout->device->handle, layout->handle, NULL);
    for (uint32_t i = 0; i < layout->set_count; i++)
        set_layout_release(layout->sets[i].layout);
    free(layout);
}
