/* Ray pipelines and their binding tables. */
#include "internal.h"

void describe_rays(struct gpu *g, struct pipeline *pipeline)
{
    const uint32_t none = VK_SHADER_UNUSED_KHR;
    const VkRayTracingShaderGroupCreateInfoKHR empty = {VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                        .generalShader = none, none, none, none};
    VkRayTracingShaderGroupCreateInfoKHR *groups = allocate(g, pipeline->stage_count * sizeof(*groups));
    VkRayTracingShaderGroupCreateInfoKHR hit = empty;
    uint32_t count = 0;
    for (uint32_t i = 0; i < pipeline->stage_count; i++) {
        switch (pipeline->stages[i].stage) {
        case VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR:
            hit.closestHitShader = i;
            break;
        case VK_SHADER_STAGE_ANY_HIT_BIT_KHR:
            hit.anyHitShader = i;
            break;
        case VK_SHADER_STAGE_INTERSECTION_BIT_KHR:
            hit.intersectionShader = i;
            break;
        default:
            groups[count] = empty;
            groups[count++].generalShader = i;
        }
    }
    hit.type = hit.intersectionShader == none ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                                              : VK_RAY_TRACING_SHADER_GROUP_TYPE_PROCEDURAL_HIT_GROUP_KHR;
    if (count < pipeline->stage_count)
        groups[count++] = hit;
    pipeline->rays = (VkRayTracingPipelineCreateInfoKHR){
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        .pNext = pipeline->params.next,
        .flags = pipeline->params.flags,
        .stageCount = pipeline->stage_count,
        .pStages = pipeline->stages,
        .groupCount = count,
        .pGroups = groups,
        .maxPipelineRayRecursionDepth = 1,
        .layout = pipeline->layout,
    };
}

/* The table of the groups whose general shader is of `stage`, or of the hit groups for a stage of 0. */
static VkStridedDeviceAddressRegionKHR make_table(struct gpu *g, const struct pipeline *pipeline, uint32_t stage)
{
    const size_t handle_size = 32;
    struct buffer *buffer = make_aligned_buffer(g, pipeline->rays.groupCount * handle_size);
    VkDeviceSize size = 0;
    for (uint32_t i = 0; i < pipeline->rays.groupCount; i++) {
        uint32_t general = pipeline->rays.pGroups[i].generalShader;
        if (stage == (general == VK_SHADER_UNUSED_KHR ? 0 : pipeline->stages[general].stage)) {
            CHECK(CALL(vkGetRayTracingShaderGroupHandlesKHR, g->device, pipeline->handle, i, 1, handle_size,
                       (char *)buffer->words + size));
            size += handle_size;
        }
    }
    return (VkStridedDeviceAddressRegionKHR){size ? buffer->address : 0, size ? handle_size : 0, size};
}

struct ray_tables make_ray_tables(struct gpu *g, const struct pipeline *pipeline)
{
    return (struct ray_tables){
        .generation = make_table(g, pipeline, VK_SHADER_STAGE_RAYGEN_BIT_KHR),
        .miss = make_table(g, pipeline, VK_SHADER_STAGE_MISS_BIT_KHR),
        .hit = make_table(g, pipeline, 0),
        .callable = make_table(g, pipeline, VK_SHADER_STAGE_CALLABLE_BIT_KHR),
    };
}
