/* What the files of hooks share. */
#pragma once

#include "layer/drain/drain.h"
#include "layer/state/resources/destruction.h"

/* Lets go of the devices that the application has not destroyed before their instance, and so before their driver. */
void devices_abandon(struct instance *instance);

/* Faults that are in the log may name the resource, so they come out first. */
static inline void drain_and_destroy(struct device *device, enum resource_kind kind, uint64_t handle)
{
    drain_log(device);
    resource_destroy(device, kind, handle);
}

/* What <spvsan/poison.h> calls. */
VKAPI_ATTR void VKAPI_CALL layer_poison_buffer(VkDevice handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                                               VkBool32 poisons);
