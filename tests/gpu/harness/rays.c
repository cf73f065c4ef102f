/* Ray pipelines, their binding tables, and a scene to trace. */
#include "internal.h"

enum {
    ALIGNMENT = 256 /* The most that Vulkan lets a device ask of tables and scratch memory. */
};

static struct buffer *make_aligned_buffer(struct gpu *g, VkDeviceSize size)
{
    struct buffer *buffer = make_buffer(g, size + ALIGNMENT);
    VkDeviceSize padding = ALIGN_UP(buffer->address, ALIGNMENT) - buffer->address;
    buffer->address += padding;
    buffer->words += padding / sizeof(uint32_t);
    return buffer;
}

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

static VkDeviceOrHostAddressConstKHR upload(struct gpu *g, const void *data, size_t size)
{
    struct buffer *buffer = make_aligned_buffer(g, size);
    memcpy(buffer->words, data, size);
    return (VkDeviceOrHostAddressConstKHR){buffer->address};
}

static VkAccelerationStructureKHR build(struct gpu *g, VkAccelerationStructureTypeKHR type, VkGeometryTypeKHR kind,
                                        VkAccelerationStructureGeometryDataKHR data)
{
    VkAccelerationStructureGeometryKHR geometry = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, NULL, kind,
                                                   data, VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR};
    VkAccelerationStructureBuildGeometryInfoKHR info = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR, .type = type, .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    const VkAccelerationStructureBuildRangeInfoKHR *range = &(VkAccelerationStructureBuildRangeInfoKHR){1};
    CALL(vkGetAccelerationStructureBuildSizesKHR, g->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info,
         &range->primitiveCount, &sizes);

    VkAccelerationStructureCreateInfoKHR create = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                   .buffer = make_buffer(g, sizes.accelerationStructureSize)->handle,
                                                   .size = sizes.accelerationStructureSize, .type = type};
    CHECK(CALL(vkCreateAccelerationStructureKHR, g->device, &create, NULL, &info.dstAccelerationStructure));
    OWN(vkDestroyAccelerationStructureKHR, info.dstAccelerationStructure);
    info.scratchData.deviceAddress = make_aligned_buffer(g, sizes.buildScratchSize)->address;
    VkCommandBuffer buffer = begin_setup(g);
    CALL(vkCmdBuildAccelerationStructuresKHR, buffer, 1, &info, &range);
    finish_setup(g, buffer);
    return info.dstAccelerationStructure;
}

VkAccelerationStructureKHR make_scene(struct gpu *g, VkGeometryTypeKHR geometry)
{
    static const float triangle[] = {-1, -1, 1, 3, -1, 1, -1, 3, 1};
    static const VkAabbPositionsKHR box = {-1, -1, 1, 1, 1, 2};
    VkAccelerationStructureGeometryDataKHR data;
    if (geometry == VK_GEOMETRY_TYPE_AABBS_KHR)
        data.aabbs = (VkAccelerationStructureGeometryAabbsDataKHR){
            VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, NULL, upload(g, &box, sizeof(box)),
            sizeof(box)};
    else
        data.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
            .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
            .vertexData = upload(g, triangle, sizeof(triangle)),
            .vertexStride = 3 * sizeof(float),
            .maxVertex = 2,
            .indexType = VK_INDEX_TYPE_NONE_KHR,
        };
    VkAccelerationStructureDeviceAddressInfoKHR bottom = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL,
        build(g, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, geometry, data)};

    VkAccelerationStructureInstanceKHR instance = {
        .transform.matrix = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}},
        .mask = 0xFF,
        .accelerationStructureReference = CALL(vkGetAccelerationStructureDeviceAddressKHR, g->device, &bottom),
    };
    data.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
        .data = upload(g, &instance, sizeof(instance))};
    return build(g, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, VK_GEOMETRY_TYPE_INSTANCES_KHR, data);
}
