/* The commands that read arrays on the GPU: builds of acceleration structures, and copies. Each call records the check,
 * and changes its arguments to those that the driver is to get. */
#pragma once

#include "layer/state/commands/command_buffer.h"

/* ---- indirect_builds.c ---- */

/* The new infos and ranges are in the arena. */
const VkAccelerationStructureBuildGeometryInfoKHR *
check_builds(struct command_buffer *commands, struct arena *arena, uint32_t count,
             const VkAccelerationStructureBuildGeometryInfoKHR *infos,
             const VkAccelerationStructureBuildRangeInfoKHR *const **ranges);

/* ---- indirect_copies.c ---- */

/* `image` is null for copies between addresses. */
void check_indirect_copies(struct command_buffer *commands, const char *name, uint32_t count,
                           VkStridedDeviceAddressRangeKHR *copies, VkImage image);

/* `number` is the region's, and `version` the command's from 0. */
void check_depth_upload(struct command_buffer *commands, VkBuffer buffer, VkImage image,
                        const VkBufferImageCopy2 *region, uint32_t number, uint32_t version);
