/* The device's address table: every buffer that was made for device addresses, whether or not its address was asked. */
#pragma once

#include "base/text.h"
#include "layer/core/device.h"
#include "layer/state/resources/resources.h"

#include <spvsan/tables.h>

/* After gpu_memory_create() and resources_create(). */
bool addresses_create(struct device *device);
void addresses_destroy(struct device *device);

/* These three are called with the resources locked. A buffer's tag is its resource. */
/* Makes the changes that were put off. */
void addresses_publish(struct device *device);
void addresses_add(struct device *device, const spvsan_buffer *buffer);
void addresses_remove(struct device *device, const spvsan_buffer *buffer);
/* For a buffer that there was no memory to track: from now on, every address is good. */
void addresses_give_up(struct device *device);

/* The destroyed buffer that held an address, or else the nearest live one, of size 0 if there is none. Adds the
 * application's name for it, if it has one. */
spvsan_buffer addresses_nearest(struct device *device, uint64_t address, struct resource_facts *facts);
