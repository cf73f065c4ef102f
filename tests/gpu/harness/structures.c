#include "structures.h"

#include "internal.h"

static struct structure *create(struct gpu *g, uint32_t count, VkGeometryTypeKHR kind,
                                VkAccelerationStructureGeometryDataKHR data)
{
    struct structure *made = KEEP(struct structure, .range = {count},
                                  .geometry = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR, NULL, kind, data,
                                               VK_GEOMETRY_NO_DUPLICATE_ANY_HIT_INVOCATION_BIT_KHR});
    made->info = (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = kind == VK_GEOMETRY_TYPE_INSTANCES_KHR ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                                                       : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR,
        .geometryCount = 1,
        .pGeometries = &made->geometry,
    };
    VkAccelerationStructureBuildSizesInfoKHR sizes = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    CALL(vkGetAccelerationStructureBuildSizesKHR, g->device, VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR,
         &made->info, &count, &sizes);

    VkAccelerationStructureCreateInfoKHR info = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                 .buffer = make_buffer(g, sizes.accelerationStructureSize)->handle,
                                                 .size = sizes.accelerationStructureSize, .type = made->info.type};
    CHECK(CALL(vkCreateAccelerationStructureKHR, g->device, &info, NULL, &made->handle));
    OWN(vkDestroyAccelerationStructureKHR, made->handle);
    made->info.dstAccelerationStructure = made->handle;
    made->info.scratchData.deviceAddress =
        make_aligned_buffer(g, MAX(sizes.buildScratchSize, sizes.updateScratchSize))->address;
    VkAccelerationStructureDeviceAddressInfoKHR query = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL, made->handle};
    made->address = CALL(vkGetAccelerationStructureDeviceAddressKHR, g->device, &query);
    return made;
}

struct structure *make_triangles(struct gpu *g, uint32_t count, VkDeviceAddress vertices, uint32_t max_vertex,
                                 VkIndexType index_type, VkDeviceAddress indices, VkDeviceAddress transform)
{
    VkAccelerationStructureGeometryDataKHR data = {
        .triangles = {
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
            .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
            .vertexData = {vertices},
            .vertexStride = 3 * sizeof(float),
            .maxVertex = max_vertex,
            .indexType = index_type,
            .indexData = {indices},
            .transformData = {transform},
        }};
    return create(g, count, VK_GEOMETRY_TYPE_TRIANGLES_KHR, data);
}

struct structure *make_boxes(struct gpu *g, uint32_t count, VkDeviceAddress boxes)
{
    VkAccelerationStructureGeometryDataKHR data = {
        .aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                  NULL,
                  {boxes},
                  sizeof(VkAabbPositionsKHR)}};
    return create(g, count, VK_GEOMETRY_TYPE_AABBS_KHR, data);
}

struct structure *make_instances(struct gpu *g, uint32_t count, VkDeviceAddress instances)
{
    VkAccelerationStructureGeometryDataKHR data = {
        .instances = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR, .data = {instances}}};
    return create(g, count, VK_GEOMETRY_TYPE_INSTANCES_KHR, data);
}

static void record_build(struct gpu *g, VkCommandBuffer buffer, const struct structure *structure)
{
    const VkAccelerationStructureBuildRangeInfoKHR *range = &structure->range;
    CALL(vkCmdBuildAccelerationStructuresKHR, buffer, 1, &structure->info, &range);
    barrier(buffer);
}

struct structure *build(struct gpu *g, struct structure *structure)
{
    record_build(g, commands(g), structure);
    return structure;
}

void update(struct gpu *g, struct structure *structure)
{
    structure->info.mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
    structure->info.srcAccelerationStructure = structure->handle;
    build(g, structure);
}

VkAccelerationStructureInstanceKHR instance_of(VkDeviceAddress reference, float x)
{
    return (VkAccelerationStructureInstanceKHR){
        .transform.matrix = {{1, 0, 0, x}, {0, 1, 0, 0}, {0, 0, 1, 0}},
        .mask = 0xFF,
        .accelerationStructureReference = reference,
    };
}

VkAccelerationStructureKHR make_scene(struct gpu *g, VkGeometryTypeKHR geometry)
{
    static const float triangle[] = {-1, -1, 1, 3, -1, 1, -1, 3, 1};
    static const VkAabbPositionsKHR box = {-1, -1, 1, 1, 1, 2};
    struct structure *bottom =
        geometry == VK_GEOMETRY_TYPE_AABBS_KHR
            ? make_boxes(g, 1, upload(g, &box, sizeof box))
            : make_triangles(g, 1, upload(g, triangle, sizeof triangle), 2, VK_INDEX_TYPE_NONE_KHR, 0, 0);
    VkAccelerationStructureInstanceKHR instance = instance_of(bottom->address, 0);
    struct structure *top = make_instances(g, 1, upload(g, &instance, sizeof instance));
    VkCommandBuffer buffer = begin_setup(g);
    record_build(g, buffer, bottom);
    record_build(g, buffer, top);
    finish_setup(g, buffer);
    return top->handle;
}
