/* Marks all that used a resource when it is destroyed. */
#pragma once

#include "layer/state/resources/resources.h"

/* Call it without the lock, before the driver destroys the handle. */
void resource_destroy(struct device *device, enum resource_kind kind, uint64_t handle);
