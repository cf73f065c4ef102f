/* The pipeline that draws the floor, and its one descriptor set. */
#ifndef PIPELINE_H
#define PIPELINE_H

#include "gpu.h"

enum {
    TILES_BINDING,
    MATERIALS_BINDING,
    MAX_MATERIALS = 64,
    FRAME_SIDE = 256,
};

struct pipeline {
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline handle;
};

/* The layout allows MAX_MATERIALS textures, and the set has room for `material_count`. */
struct pipeline create_pipeline(const struct gpu *gpu, uint32_t material_count);
void destroy_pipeline(const struct gpu *gpu, struct pipeline pipeline);

#endif
