#ifndef LAYER_INSTANCE_H
#define LAYER_INSTANCE_H

#include "layer/handle_table.h"
#include "layer/registry.h"

struct instance {
    VkInstance handle;
    struct instance_dispatch next;
    PFN_vkGetInstanceProcAddr next_physical_device_function; /* For commands that the loader does not know. */
    uint32_t api_version;                                    /* As passed down, so at least 1.1. */

    struct reporter *reporter;
};

/* What an instance shares with its physical devices, and a device with its queues and command buffers. */
static inline uint64_t dispatch_key(const void *dispatchable)
{
    return (uintptr_t) * (const void *const *)dispatchable;
}

/* From a VkInstance or VkPhysicalDevice. */
struct instance *instance_of(const void *dispatchable);

#endif
