/* The memory in which shared-race and shared-uninitialized keep their notes on each running workgroup. */
#ifndef LAYER_SHADOW_MEMORY_H
#define LAYER_SHADOW_MEMORY_H

#include "layer/device.h"

#include <spvsan/layout.h>

/* Does nothing unless one of those checks is on. The memory lasts as long as the device. If there is none to be had,
 * each shader that needs some says that it ran unchecked. */
void shadow_memory_publish_in(struct device *device, spvsan_context *context);

#endif
