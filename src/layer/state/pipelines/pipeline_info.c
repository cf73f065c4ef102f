#include "layer/state/pipelines/pipeline_info.h"

#include "layer/core/chain.h"

static VkPipelineCreateFlags2 flags_of(const void *chain, VkPipelineCreateFlags flags)
{
    const VkPipelineCreateFlags2CreateInfo *wide =
        chain_find(chain, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO);
    return wide ? wide->flags : flags;
}

bool pipeline_is_dynamic(const VkGraphicsPipelineCreateInfo *info, VkDynamicState state)
{
    for (uint32_t i = 0; info->pDynamicState && i < info->pDynamicState->dynamicStateCount; i++) {
        if (info->pDynamicState->pDynamicStates[i] == state)
            return true;
    }
    return false;
}

/* The parts of the state that the create info itself has. Pointers to any other may dangle. */
static VkGraphicsPipelineLibraryFlagsEXT own_parts(const VkGraphicsPipelineCreateInfo *graphics,
                                                   const struct pipeline_info *info)
{
    const VkGraphicsPipelineLibraryCreateInfoEXT *library =
        chain_find(info->chain, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    bool links = info->libraries && info->libraries->libraryCount;
    VkGraphicsPipelineLibraryFlagsEXT parts = ~0U;
    if (library || links || info->flags & VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR)
        parts = library ? library->flags : 0;

    if (parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT &&
        !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE) && graphics->pRasterizationState &&
        graphics->pRasterizationState->rasterizerDiscardEnable)
        parts &= ~(VkFlags)VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    bool has_stages = parts & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
    for (uint32_t i = 0; has_stages && i < graphics->stageCount; i++) {
        if (graphics->pStages[i].stage == VK_SHADER_STAGE_MESH_BIT_EXT)
            parts &= ~(VkFlags)VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
    }
    return parts;
}

/* Whether the pipeline's state is known to give the same image with the depth test before the shader or after it. */
static bool allows_early_tests(const VkGraphicsPipelineCreateInfo *graphics, const struct pipeline_info *info)
{
    return own_parts(graphics, info) & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT &&
           !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT) &&
           graphics->pMultisampleState && !graphics->pMultisampleState->alphaToCoverageEnable &&
           !(info->flags & VK_PIPELINE_CREATE_2_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT) &&
           !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_ATTACHMENT_FEEDBACK_LOOP_ENABLE_EXT) &&
           !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_REPRESENTATIVE_FRAGMENT_TEST_ENABLE_NV) &&
           !chain_find(info->chain, VK_STRUCTURE_TYPE_PIPELINE_REPRESENTATIVE_FRAGMENT_TEST_STATE_CREATE_INFO_NV);
}

#define COMMON_MEMBERS(info)                                                                                           \
    .head = (info), .chain = (info)->pNext, .flags = flags_of((info)->pNext, (info)->flags), .layout = (info)->layout, \
    .base_handle = &(info)->basePipelineHandle, .base_index = &(info)->basePipelineIndex
#define STAGE_MEMBERS(info)                                                                                            \
    .stage_count = (info)->stageCount, .stages = (info)->pStages, .stages_member = &(info)->pStages

static struct pipeline_info graphics_info(VkGraphicsPipelineCreateInfo *graphics)
{
    struct pipeline_info info = {COMMON_MEMBERS(graphics), STAGE_MEMBERS(graphics)};
    info.libraries = chain_find(info.chain, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    info.early_fragment_tests = allows_early_tests(graphics, &info);
    info.rasterizes = own_parts(graphics, &info) & VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT &&
                      !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE) &&
                      graphics->pRasterizationState && !graphics->pRasterizationState->rasterizerDiscardEnable;
    info.has_write_masks =
        own_parts(graphics, &info) & VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT &&
        !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT) &&
        !pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT);
    if (own_parts(graphics, &info) & VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT) {
        info.vertex_input = graphics->pVertexInputState;
        info.dynamic_vertex_input = pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT);
        info.dynamic_strides = pipeline_is_dynamic(graphics, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
    }
    if (!(own_parts(graphics, &info) & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT)))
        info.stage_count = 0;
    return info;
}

struct pipeline_info pipeline_info_of(VkStructureType type, void *create_info)
{
    VkComputePipelineCreateInfo *compute = create_info;
    VkRayTracingPipelineCreateInfoKHR *rays = create_info;
    VkRayTracingPipelineCreateInfoNV *nvidia_rays = create_info;
    switch (type) {
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return (struct pipeline_info){COMMON_MEMBERS(compute), .stage_count = 1, .stages = &compute->stage};
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        return (struct pipeline_info){COMMON_MEMBERS(rays), STAGE_MEMBERS(rays), .libraries = rays->pLibraryInfo};
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
        return (struct pipeline_info){COMMON_MEMBERS(nvidia_rays), STAGE_MEMBERS(nvidia_rays)};
    default:
        return graphics_info(create_info);
    }
}

void pipeline_info_set_stages(const struct pipeline_info *info, const VkPipelineShaderStageCreateInfo *stages)
{
    if (!info->stages_member)
        ((VkComputePipelineCreateInfo *)info->head)->stage = *stages;
    else if (info->stage_count)
        *info->stages_member = stages;
}
