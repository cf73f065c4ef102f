#pragma once

#include "layer/core/handle_table.h"
#include "layer/core/registry.h"

struct instance {
    VkInstance handle;
    struct instance_dispatch next;
    PFN_vkGetInstanceProcAddr next_physical_device_function; /* For commands that the loader does not know. */
    uint32_t api_version;                                    /* The program's, but at least 1.1. */

    struct reporter *reporter;
};

/* What an instance shares with its physical devices, and a device with its queues and command buffers. */
static inline uint64_t dispatch_key(const void *dispatchable)
{
    return (uintptr_t) * (const void *const *)dispatchable;
}

extern struct handle_table instances; /* By dispatch_key(). */

/* From a VkInstance or VkPhysicalDevice. */
static inline struct instance *instance_of(const void *dispatchable)
{
    return handle_get(&instances, dispatch_key(dispatchable));
}
