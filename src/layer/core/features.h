/* What the application asks of a device, and what the checks add to that. */
#pragma once

#include "layer/core/device.h"

/* Notes the application's features in `device`, and adds the layer's to `info`, which is a copy. Only inside
 * arena_try(), which it fails with the reason if the device cannot be checked. */
void device_features_choose(struct arena *arena, struct device *device, VkDeviceCreateInfo *info);
