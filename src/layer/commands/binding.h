/* What is bound to each bind point: pipelines or shader objects, sets and push descriptors. */
#ifndef LAYER_BINDING_H
#define LAYER_BINDING_H

#include "layer/commands/command_buffers.h"

/* Unbinds everything, and keeps the memory. */
void bind_point_reset(struct bind_point *point);

/* Fills in `needs` from the shader objects. */
void bind_point_gather(struct device *device, struct bind_point *point);

/* One bit for each point that some stages belong to. */
unsigned points_of_stages(VkShaderStageFlags stages);

#endif
