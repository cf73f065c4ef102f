#pragma once

#include "layer/core/instance.h"
#include "report/device_state.h"

#include <spvsan/instrument.h>

enum {
    MAX_HIDDEN_COMMANDS = 32
};

/* What the application enabled, as opposed to what the layer added. */
struct device_features {
    bool robust_buffers;
    bool robust_images;
    bool robust_cooperative_matrices;
    bool null_descriptors;
    bool buffer_addresses;
    bool generated_commands;
    bool descriptor_heaps;
    bool descriptor_buffers;
    bool robust_indices;
    bool indirect_first_instance;
    bool pipeline_libraries;
    bool performance_queries;
    bool signed_remainders;
    bool acceleration_structures;
    bool unlisted_structures; /* Some may have an address that the layer does not know, or none. */
    bool unrestricted_depth;
    bool divisors_start_at_zero; /* The device lacks supportsNonZeroFirstInstance. */
};

/* Those of the extensions that are enabled. */
struct device_limits {
    spvsan_device_limits shaders;
    uint32_t task_group_counts[3];
    uint32_t task_group_total;
    uint32_t nvidia_task_count;
    uint32_t ray_total;
    uint32_t
        tables[3]; /* Of shader binding tables: the alignment of addresses, that of strides, and the largest stride. */
};

/* Aligned to its size, rounded up to a power of two, or to 256 bytes if that is less. */
struct gpu_allocation {
    void *mapped; /* NULL for none, and for GPU_SCRATCH. */
    uint64_t address;
    struct gpu_block *block;
    size_t size;
};

/* All 0 if they are unknown. */
struct subgroup_sizes {
    uint32_t min, max;
    uint32_t most_in_workgroup;
    VkShaderStageFlags stages; /* Those for which one can be chosen. */
    uint32_t forced;           /* By the user; 0 for none. */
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
    struct device_limits limits;
    struct subgroup_sizes subgroup_sizes;
    uint64_t compute_families;         /* A bit for each queue family that can dispatch. */
    bool can_skip_draws;               /* Conditional rendering is on. */
    bool can_be_robust;                /* A pipeline's stage can have robustBufferAccess2. */
    bool can_import;                   /* Host memory. */
    uint32_t quirks;                   /* SPVSAN_QUIRK_* bits. */
    uint32_t lacking;                  /* SPVSAN_LACKS_* bits. */
    VkShaderStageFlags storing_stages; /* Those that can write to the log. */
    VkShaderStageFlags voting_stages;  /* Those with subgroup votes and ballots. */

    spvsan_kinds memory_kinds; /* Those of SPVSAN_KINDS_MEMORY that are on. */
    struct {
        bool exists;
        uint32_t family, index;
    } spare_queue;            /* The layer's own. */
    bool has_command_details; /* As in spvsan_instrument_params. */
    bool checked;
    const char *_Atomic memory_problem; /* Why the latest GPU memory could not be had. */
    /* The application has fetched a command that may run shaders behind the layer's back. */
    atomic_bool has_unknown_command;
    /* Those of the extensions that only the layer enabled. */
    const char *hidden_commands[MAX_HIDDEN_COMMANDS];
    uint32_t hidden_command_count;

    /* Every pipeline layout has this one range, so all are compatible for push constants. AMDVLK also wants them to
     * agree on INDEPENDENT_SETS, so the second of the layer's own has that flag. */
    VkPushConstantRange push_range;
    VkPipelineLayout push_layouts[2];
    uint32_t root_offset;
    uint32_t push_data_size; /* 0 without descriptor heaps. */
    spvsan_descriptor_shape descriptor_shapes[SPVSAN_CLASS_COUNT];
    /* What every command record leads to. They last as long as the device. */
    struct gpu_allocation context;   /* A spvsan_context, in write-combined memory. */
    struct gpu_allocation log;       /* A struct fault_memory. */
    struct gpu_allocation positions; /* A spvsan_positions, if a page is to be written. */
    struct handle_table pipeline_layouts;
    struct handle_table render_passes;
    struct handle_table modules;
    struct handle_table pipelines;
    struct handle_table shader_objects;
    struct handle_table command_pools;
    struct handle_table queues;
    struct handle_table backtraces;
    _Atomic uint64_t frames, submits; /* So far. */
    bool takes_backtraces;
    bool watches_recording; /* For those, or for a breakpoint. */

    struct device_state state;

    /* Each part keeps its state to itself. */
    struct gpu_memory *gpu_memory;
    struct tracking *tracking;
    struct resources *resources;
    struct set_registry *set_registry;
    struct addresses *addresses;
    struct structures *structures;
    struct contents *contents;
    struct submissions *submissions;
    struct names *names;
    struct shaders *shaders;
    struct records *records;
    struct printing *printing;
    struct indirect *indirect;
    struct drain *drain;
};

static inline struct reporter *device_reporter(const struct device *device)
{
    return device->instance->reporter;
}

extern struct handle_table devices; /* By dispatch_key(). */

/* From a VkDevice, VkQueue or VkCommandBuffer. A device that is not `checked` has none of its parts, and is given none
 * of the layer's hooks but those of VK_EXT_debug_utils, which the loader fetches from the instance. */
static inline struct device *device_of(const void *dispatchable)
{
    return handle_get(&devices, dispatch_key(dispatchable));
}
