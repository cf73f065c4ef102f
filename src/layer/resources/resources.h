/* What descriptors and pointers lead to: memory, buffers, images, views, samplers and acceleration structures. */
#ifndef LAYER_RESOURCES_H
#define LAYER_RESOURCES_H

#include "layer/device.h"

bool resources_create(struct device *device);
/* After descriptors_destroy() and addresses_destroy(). */
void resources_destroy(struct device *device);

/* Keeps the name of a resource, since a report may need it after the handle is gone. False for other kinds of object.
 */
bool resource_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name);

/* The bytes of a buffer from `offset` on, and at most `range`. False for a null or unknown buffer. Takes no lock. */
bool buffer_range_size(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range,
                       VkDeviceSize *size);

#endif
