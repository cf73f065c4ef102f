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

#endif
