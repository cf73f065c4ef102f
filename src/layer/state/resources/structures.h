/* What is known of each acceleration structure: to descriptors, whether a build of it was ever recorded; and to the
 * checks of builds, what structure_table.h describes. */
#pragma once

#include "layer/state/resources/resources.h"

bool structures_create(struct device *device);
void structures_destroy(struct device *device);

void structure_add(struct device *device, const VkAccelerationStructureCreateInfoKHR *info,
                   VkAccelerationStructureKHR handle);

/* Lists a structure whose memory is bound, and returns the address of its slot; 0 if it has none. */
uint64_t structure_slot(struct device *device, VkAccelerationStructureKHR handle);

/* A command that fills it is being recorded. `type` is generic if it is unknown. */
void structure_note_filled(struct device *device, VkAccelerationStructureKHR handle,
                           VkAccelerationStructureTypeKHR type, bool is_checked);

/* With the resources locked. */
void structure_mark_gone(struct device *device, const struct resource *structure);

/* 0 if it may lack some structure. */
uint64_t structures_table(struct device *device);
