/* The layer's own shader and pipeline binaries. A driver's binary would carry the checks into runs without the layer,
 * and could not be checked in runs with it. So the application gets its own SPIR-V back, in a form that no driver
 * accepts, and loading that compiles it again. */
#pragma once

#include "layer/state/pipelines/stage_sets.h"

struct saved_stage {
    struct code code;
    VkShaderStageFlagBits stage;
    const char *entry_point;
    VkSpecializationInfo specialization;
    /* These are only for shader objects. */
    VkShaderCreateFlagsEXT flags;
    VkShaderStageFlags next_stages;
    uint32_t subgroup_size;
    struct saved_mapping *mappings;
    uint32_t mapping_count;
};

/* Makes the stage set's binary. False if there is no memory. */
bool saved_shaders_write(struct stage_set *stage_set, const struct saved_stage *stages, uint32_t count);

/* Whether some bytes are a whole and undamaged binary of ours. */
bool saved_shaders_recognize(const void *bytes, size_t size);

/* The stages of a binary, in the arena; NULL if it is not ours. Only inside arena_try(). */
const struct saved_stage *saved_shaders_read(struct arena *arena, const void *bytes, size_t size, uint32_t *count);

/* Turns an identifier that says which binaries the driver accepts into one for the layer. */
void saved_shaders_mark(uint8_t *identifier, size_t size);

/* VK_KHR_pipeline_binary: a pipeline has one, which never reaches the driver. Its address is its handle. */
struct pipeline_binary {
    struct map private_data; /* By slot. */
    size_t size;
    uint8_t bytes[];
};

static inline struct pipeline_binary *binary_of(VkPipelineBinaryKHR handle)
{
    return (struct pipeline_binary *)handle;
}
