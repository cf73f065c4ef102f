/* Just enough plain Vulkan to run one compute shader. Any failure ends the program. */
#ifndef COMPUTE_H
#define COMPUTE_H

#include <stdbool.h>
#include <vulkan/vulkan.h>

/* A device with one buffer, which is mapped, coherent and has an address. */
struct gpu {
    VkInstance instance;
    VkDevice device;
    bool is_cpu;
    uint32_t queue_family;
    VkDeviceMemory memory;
    VkBuffer buffer;
    char *mapped;
    uint64_t address;
    size_t used;
};

/* A part of that buffer. */
struct block {
    void *host;
    uint64_t address;
    size_t size;
};

struct dispatch {
    const uint32_t *words;
    size_t word_count;
    uint32_t groups;
    struct block storage;   /* Set 0, binding 0. */
    struct block uniform;   /* Set 0, binding 1. */
    uint64_t push_constant; /* At byte 120. */
};

struct gpu gpu_open(void);
void gpu_close(struct gpu *gpu);

/* Zeroed. */
struct block gpu_allocate(struct gpu *gpu, size_t size);

/* Returns once the host can read what the shader wrote. */
void gpu_run(const struct gpu *gpu, const struct dispatch *dispatch);

#endif
