/* VK_EXT_descriptor_heap: a stage's mappings, and where they leave room for the root.
 *
 * The driver reads a mapping's indices and addresses from push data, so those cannot be moved as push constants can.
 * The root instead takes the last slot of 8 bytes that no mapping reads. Slots count back from the end. */
#pragma once

#include "layer/core/device.h"

enum {
    HEAP_SLOT_SIZE = 8
};

static inline uint32_t heap_slot_offset(const struct device *device, int slot)
{
    return (device->push_data_size / HEAP_SLOT_SIZE - 1 - (uint32_t)slot) * HEAP_SLOT_SIZE;
}

/* Never NULL. */
const VkShaderDescriptorSetAndBindingMappingInfoEXT *heap_mappings_in(const void *chain);

/* A bit for each slot that the mappings in a stage's chain read. */
uint64_t heap_slots_read(const struct device *device, const void *chain);

/* The slot for the root; -1 if all are taken. */
int heap_root_slot(const struct device *device, uint64_t taken);

/* Only inside arena_try(). */
const spvsan_heap_params *heap_params_of(struct arena *arena, const struct device *device, const void *chain);
