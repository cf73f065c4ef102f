/* A load that the driver contains still reads its descriptor, which must then be sound even if the application never
 * wrote it or bound no set. The tables go on showing these as unwritten. */
#pragma once

#include "layer/state/resources/descriptors.h"

struct blank_set {
    VkDescriptorPool pool;
    VkDescriptorSet set;
    uint32_t dynamic_count;
    uint32_t dynamic_offsets[]; /* Zeros. */
};

/* Gives the SPVSAN_BINDING_ROBUST_* bindings of a new set a buffer of the layer's. */
void blank_buffers_write(struct device *device, const struct set_layout *layout, VkDescriptorSet set);

/* Made on first use. NULL if there is no memory. Thread-safe. */
const struct blank_set *blank_set_of(struct set_layout *layout);
