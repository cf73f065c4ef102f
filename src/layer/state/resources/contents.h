/* The host's side of descriptor-contents: remembers the bytes of each descriptor that the driver writes for a descriptor
 * buffer or heap, in the table that sites/contents.h describes. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/tables.h>

/* Leaves device->contents NULL if the check is off, or has nothing to do. After heaps_create(). */
bool contents_create(struct device *device);
void contents_destroy(struct device *device);

/* Fills in where a binding's descriptors lie in a descriptor buffer, if that can be known. */
void contents_place_binding(struct device *device, VkDescriptorSetLayout layout,
                            const VkDescriptorSetLayoutCreateInfo *info, uint32_t index, spvsan_binding *binding);

/* After the driver has written the bytes. */
void contents_add_for_buffer(struct device *device, const VkDescriptorGetInfoEXT *info, const void *bytes, size_t size);
void contents_add_resource(struct device *device, const VkResourceDescriptorInfoEXT *info,
                           const VkHostAddressRangeEXT *bytes);
void contents_add_sampler(struct device *device, const VkSamplerCreateInfo *info, const VkHostAddressRangeEXT *bytes);
