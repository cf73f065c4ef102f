/* The subgroup-size setting: shaders that leave the size open run at the one that the user chose. */
#pragma once

#include "base/arena.h"
#include "layer/core/device.h"

/* Drops a size that the device lacks, and says so. */
void subgroup_size_confirm(struct device *device);
/* Makes the chosen size the default that a program is told. */
void subgroup_size_announce(struct instance *instance, VkPhysicalDevice physical,
                            VkPhysicalDeviceProperties2 *properties);
/* Adds it to the chain after `head`, if the stage can have it. The caller then clears the flag that lets the size vary. */
bool subgroup_size_force(struct arena *arena, struct device *device, void *head, VkShaderStageFlagBits stage,
                         bool needs_full_subgroups, const uint32_t workgroup_size[3]);
