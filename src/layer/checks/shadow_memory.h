/* The memory in which shared-race and shared-uninitialized keep their notes on each running workgroup. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/layout.h>

/* Does nothing unless one of those checks is on. The memory lasts as long as the device. If there is none to be had,
 * each shader that needs some says that it ran unchecked. */
bool shadow_memory_create(struct device *device);
