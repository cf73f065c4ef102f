#ifndef LAYER_DEVICE_H
#define LAYER_DEVICE_H

#include "layer/instance.h"

/* What the application enabled, as opposed to what the layer added. */
struct device_features {
    bool robust_buffers;
    bool robust_images;
    bool robust_cooperative_matrices;
    bool null_descriptors;
    bool buffer_addresses;
};

struct device {
    VkDevice handle;
    VkPhysicalDevice physical;
    struct instance *instance;
    struct device_dispatch next;

    uint32_t api_version; /* The lower of the instance's and the physical device's. */
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory_properties;
    struct device_features features;

    /* Each part keeps its state to itself. */
    struct gpu_memory *gpu_memory;
    struct resources *resources;
    struct descriptors *descriptors;
    struct addresses *addresses;
    struct submissions *submissions;
};

/* From a VkDevice, VkQueue or VkCommandBuffer. A device that cannot be checked is given none of the layer's hooks,
 * so a hook always finds every part in place. */
struct device *device_of(const void *dispatchable);

#endif
