/* Memory that the host writes and shaders reach by address: mapped, coherent, and shared by every queue family.
 * Thread-safe. */
#pragma once

#include "layer/core/device.h"

enum gpu_use {
    GPU_UPLOAD,    /* Device-local while there is room. It may be write-combined, so the host's reads are very slow. */
    GPU_READ_BACK, /* Cached on the host. */
    GPU_SCRATCH,   /* For shaders alone: device-local if at all possible, and never mapped. */
    GPU_USE_COUNT
};

bool gpu_memory_create(struct device *device);
/* Frees all that is still allocated. Like the other parts' destroy calls, it may follow a failed or missing create. */
void gpu_memory_destroy(struct device *device);

/* The contents are undefined. False, with *allocation all zeros, if there is no memory. */
bool gpu_allocate(struct device *device, enum gpu_use use, size_t size, struct gpu_allocation *allocation);

/* Zeroed GPU_READ_BACK memory for a part of the device's state, of over 1 MiB. If the command shares the state and the
 * driver can import it, shaders write that very memory. */
bool gpu_allocate_in(struct device *device, void *memory, size_t size, struct gpu_allocation *allocation);
bool gpu_is_imported(const struct gpu_allocation *allocation);
/* No work may still be using it. Leaves *allocation all zeros, which is also allowed as input. */
void gpu_free(struct device *device, struct gpu_allocation *allocation);

/* The buffer that holds an allocation. It serves for transfers, conditions, storage and indirect arguments. */
VkBuffer gpu_buffer(const struct gpu_allocation *allocation, VkDeviceSize *offset);

/* Copies from a device address; slow, so only for reports. False if that is not the layer's memory. */
bool gpu_read(struct device *device, uint64_t address, void *bytes, size_t size);

/* Of any buffer that was made for device addresses. */
uint64_t buffer_address(struct device *device, VkBuffer buffer);
