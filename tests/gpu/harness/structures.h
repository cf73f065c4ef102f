/* Acceleration structures for the GPU cases. Each has one geometry. */
#ifndef HARNESS_STRUCTURES_H
#define HARNESS_STRUCTURES_H

#include "harness.h"

/* A case may change `geometry`, `range` and `info` before a build. */
struct structure {
    VkAccelerationStructureKHR handle;
    VkDeviceAddress address;
    VkAccelerationStructureGeometryKHR geometry;
    VkAccelerationStructureBuildRangeInfoKHR range;
    VkAccelerationStructureBuildGeometryInfoKHR info;
};

/* These create a structure that may be updated, and do not build it. A vertex is three floats. */
struct structure *make_triangles(struct gpu *g, uint32_t count, VkDeviceAddress vertices, uint32_t max_vertex,
                                 VkIndexType index_type, VkDeviceAddress indices, VkDeviceAddress transform);
struct structure *make_boxes(struct gpu *g, uint32_t count, VkDeviceAddress boxes);
struct structure *make_instances(struct gpu *g, uint32_t count, VkDeviceAddress instances);

/* These record the work and a barrier. */
struct structure *build(struct gpu *g, struct structure *structure);
void update(struct gpu *g, struct structure *structure);

/* Of the structure at `reference`, moved along x. */
VkAccelerationStructureInstanceKHR instance_of(VkDeviceAddress reference, float x);

#endif
