/* One view of the four structures that create a pipeline. */
#pragma once

#include "layer/core/registry.h"

/* Points into a create info of the layer's own, so that it can be changed. */
struct pipeline_info {
    void *head;
    const void *chain;
    VkPipelineCreateFlags2 flags;
    VkPipelineLayout layout;
    const VkPipelineLibraryCreateInfoKHR *libraries; /* Or NULL. */
    uint32_t stage_count;
    const VkPipelineShaderStageCreateInfo *stages;
    const VkPipelineShaderStageCreateInfo **stages_member; /* NULL where the stage is part of the structure. */
    VkPipeline *base_handle;
    int32_t *base_index;
    bool early_fragment_tests; /* As in spvsan_instrument_params. */
    bool rasterizes;           /* It is known to. */
    bool has_write_masks;      /* Those of its blend state hold. */

    const VkPipelineVertexInputStateCreateInfo *vertex_input; /* Or NULL. Not to be read beside a mesh shader. */
    bool dynamic_vertex_input;
    bool dynamic_strides;
};

struct pipeline_info pipeline_info_of(VkStructureType type, void *create_info);

void pipeline_info_set_stages(const struct pipeline_info *info, const VkPipelineShaderStageCreateInfo *stages);

bool pipeline_is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state);
