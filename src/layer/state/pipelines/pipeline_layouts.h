/* Pipeline layouts. The driver sees each with one push-constant range, which covers every stage and byte. So the root
 * can be pushed whatever is bound, and what the application declared is known only here. */
#pragma once

#include "layer/core/device.h"

enum {
    STAGE_BITS = 20 /* Every VkShaderStageFlagBits is below this bit. */
};
#define KNOWN_STAGES ((1U << STAGE_BITS) - 1)

/* The lowest of some stages, as a bit number. */
static inline unsigned first_stage(VkShaderStageFlags stages)
{
    return (unsigned)lowest_bit(stages);
}

struct push_span {
    uint32_t start, end;
};

struct layout_set {
    struct set_layout *layout; /* NULL for a set that is left out. */
    uint64_t prefix;           /* The same in layouts that are compatible for this set. 0 with independent sets. */
};

/* Immutable. */
struct pipeline_layout {
    /* The driver's object, if any, is destroyed with the last reference, since a blank set may yet be bound with it. */
    atomic_uint references;
    struct device *device;
    VkPipelineLayout handle;
    struct push_span spans[STAGE_BITS];
    bool reaches_root; /* Some range has the bytes where the root goes. */
    bool independent_sets;
    bool incomplete; /* There was no memory for one of the set layouts. */
    uint32_t set_count;
    struct layout_set sets[];
};

bool pipeline_layouts_create(struct device *device);
void pipeline_layouts_destroy(struct device *device);

/* For the layouts that shader objects spell out. NULL if there is no memory. */
struct pipeline_layout *pipeline_layout_new(struct device *device, const VkPipelineLayoutCreateInfo *info);
/* Both allow NULL. */
struct pipeline_layout *pipeline_layout_retain(struct pipeline_layout *layout);
void pipeline_layout_release(struct pipeline_layout *layout);

/* NULL for VK_NULL_HANDLE. */
static inline struct pipeline_layout *pipeline_layout_of(struct device *device, VkPipelineLayout handle)
{
    return handle_get(&device->pipeline_layouts, HANDLE_KEY(handle));
}

/* A stage may be in one range only, but drivers take more, and so programs have them. Writes only what changes. */
void pipeline_layout_cover(const struct device *device, struct pipeline_layout *layout, unsigned stage,
                           struct push_span more);
