/* What builds of acceleration structures read. Each case traces what it built, with rays at x = 0 and x = 10. */
#include "structures.h"

#include <math.h>

/* shader probe.comp
#extension GL_EXT_ray_query : require
layout(local_size_x = 2) in;
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
void main()
{
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 0xFF, vec3(10 * ID, 0, 0), 0, vec3(0, 0, 1), 9); // @query
    results[ID] = rayQueryProceedEXT(query) ? 1 : 0;
}
*/
#define BUILDS .needs = RAY_QUERIES
#define UPLOAD(array) upload(g, array, sizeof(array))

/* A triangle in front of each ray. */
static const float corners[][3] = {{-1, -1, 1}, {3, -1, 1}, {-1, 3, 1}, {9, -1, 1}, {13, -1, 1}, {9, 3, 1}};

static void probe(struct gpu *g, const struct structure *top)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, top->handle);
    run(g, PIPELINE("probe.comp", .sets = {set}), 1);
}

static void probe_bottom(struct gpu *g, const struct structure *bottom)
{
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(bottom->address, 0)};
    probe(g, build(g, make_instances(g, 1, UPLOAD(instances))));
}

static struct structure *make_one_triangle(struct gpu *g)
{
    return make_triangles(g, 1, UPLOAD(corners), 2, VK_INDEX_TYPE_NONE_KHR, 0, 0);
}

static void expect_fault(const struct gpu *g, const char *details)
{
    if (g->faulty)
        expect_report("indirect-argument command=vkCmdBuildAccelerationStructuresKHR %s", details);
}

/* ---- Geometry ---- */

CASE(index_past_max_vertex, BUILDS)
{
    uint32_t indices[] = {0, 1, 2, 3, 4, TWIN(5, 500000000)};
    probe_bottom(g, build(g, make_triangles(g, 2, UPLOAD(corners), 5, VK_INDEX_TYPE_UINT32, UPLOAD(indices), 0)));
    EXPECT_RESULTS(1, TWIN(1, 0));
    expect_fault(g, "vuid~10774 \"triangle 1 of geometry 0 has the index 500000000\" count=1");
}

/* An odd number of triangles, which start in the middle of a word and count from the second vertex. */
CASE(short_indices_from_a_first_vertex, BUILDS)
{
    uint16_t indices[] = {999, 2, 2, 2, 2, 3, TWIN(4, 5), 0, 0, 0};
    struct structure *bottom = make_triangles(g, 3, UPLOAD(corners), 5, VK_INDEX_TYPE_UINT16, UPLOAD(indices), 0);
    bottom->range = (VkAccelerationStructureBuildRangeInfoKHR){3, sizeof *indices, 1};
    probe_bottom(g, build(g, bottom));
    EXPECT_RESULTS(0, TWIN(1, 0));
    expect_fault(g, "\"index 5, with firstVertex 1, but maxVertex is 5\"");
}

/* More than one workgroup checks them, and the last triangle is the only one that a ray can meet. */
CASE(many_triangles, BUILDS)
{
    const size_t count = 40001;
    struct buffer *indices = make_aligned_buffer(g, 12 * count);
    memcpy(indices->words + 3 * (count - 1), (uint32_t[]){3, 4, 5}, 12);
    indices->words[7] = indices->words[100000] = TWIN(0, 6);
    probe_bottom(g, build(g, make_triangles(g, count, UPLOAD(corners), 5, VK_INDEX_TYPE_UINT32, indices->address, 0)));
    EXPECT_RESULTS(0, 1);
    expect_fault(g, "vuid~10774 count=2");
}

/* A box whose minX is NaN is inactive, whatever else it holds. */
CASE(reversed_box, BUILDS)
{
    VkAabbPositionsKHR boxes[] = {{-1, -1, 1, 1, 1, 2}, {NAN, 5, 5, 0, 0, 0}, {20, TWIN(1, 1.5F), 1, 21, 1, 2}};
    probe_bottom(g, build(g, make_boxes(g, 3, UPLOAD(boxes))));
    EXPECT_RESULTS(1, 0);
    expect_fault(g, "vuid~minY-03547 \"box 2 of geometry 0 has minY 1.5, above its maxY 1\"");
}

CASE(flat_geometry_transform, BUILDS)
{
    float matrix[][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, TWIN(1e-30F, 0), 1}};
    probe_bottom(g, build(g, make_triangles(g, 1, UPLOAD(corners), 2, VK_INDEX_TYPE_NONE_KHR, 0, UPLOAD(matrix))));
    EXPECT_RESULTS(1, 0);
    expect_fault(g, "vuid~03799 \"transform of geometry 0\"");
}

/* ---- Instances ---- */

static void probe_second_instance(struct gpu *g, VkAccelerationStructureInstanceKHR second, const char *details)
{
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(build(g, make_one_triangle(g))->address, 0), second};
    probe(g, build(g, make_instances(g, 2, UPLOAD(instances))));
    EXPECT_RESULTS(1, TWIN(1, 0));
    expect_fault(g, details);
}

CASE(flat_instance_transform, BUILDS)
{
    VkAccelerationStructureInstanceKHR instance = instance_of(build(g, make_one_triangle(g))->address, 10);
    instance.transform.matrix[1][1] = TWIN(1, 0);
    probe_second_instance(g, instance, "vuid~03799 \"transform of instance 1\"");
}

CASE(reference_to_nothing, BUILDS)
{
    probe_second_instance(g, instance_of(TWIN(build(g, make_one_triangle(g))->address, 0xDEAD00), 10),
                          "vuid~12281 \"0xdead00, which is the address of no\"");
}

CASE(reference_to_a_destroyed_structure, BUILDS)
{
    struct structure *bottom = build(g, make_one_triangle(g));
    submit(g);
    if (g->faulty)
        DESTROY(bottom->handle);
    probe_second_instance(g, instance_of(bottom->address, 10), "\"was destroyed\"");
}

CASE(reference_to_an_unbuilt_structure, BUILDS)
{
    struct structure *bottom = make_one_triangle(g);
    probe_second_instance(g, instance_of(TWIN(build(g, bottom), bottom)->address, 10), "\"has not been built\"");
}

CASE(reference_to_a_top_level_structure, BUILDS)
{
    struct structure *other = build(g, TWIN(make_one_triangle(g), make_instances(g, 0, UPLOAD(corners))));
    probe_second_instance(g, instance_of(other->address, 10), "\"a top-level\"");
}

/* What counts is the order in which the builds run, and not that in which they are recorded. */
CASE(bottom_level_recorded_later, BUILDS)
{
    struct structure *bottom = make_one_triangle(g);
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(bottom->address, 0)};
    struct structure *top = build(g, make_instances(g, 1, UPLOAD(instances)));
    VkCommandBuffer of_top = end_commands(g);
    build(g, bottom);
    VkCommandBuffer of_bottom = end_commands(g);
    submit_commands(g, TWIN(of_bottom, of_top));
    submit_commands(g, TWIN(of_top, of_bottom));
    probe(g, top);
    EXPECT_RESULTS(TWIN(1, 0), 0);
    expect_fault(g, "\"has not been built\"");
}

TRAP(reference_to_a_clone, BUILDS)
{
    struct structure *clone = make_one_triangle(g);
    VkCopyAccelerationStructureInfoKHR copy = {VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, NULL,
                                               build(g, make_one_triangle(g))->handle, clone->handle};
    CALL(vkCmdCopyAccelerationStructureKHR, commands(g), &copy);
    barrier(commands(g));
    probe_second_instance(g, instance_of(clone->address, 10), NULL);
}

TRAP(instance_of_zeros_is_inactive, BUILDS)
{
    VkAccelerationStructureInstanceKHR instances[2] = {instance_of(build(g, make_one_triangle(g))->address, 10)};
    probe(g, build(g, make_instances(g, 2, UPLOAD(instances))));
    EXPECT_RESULTS(0, 1);
}

static void probe_by_pointers(struct gpu *g, uint64_t bad_offset, const char *details)
{
    VkDeviceAddress bottom = build(g, make_one_triangle(g))->address;
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(bottom, 10), instance_of(bottom, 0)};
    VkDeviceAddress first = UPLOAD(instances), pointers[] = {first + sizeof *instances, first + TWIN(0, bad_offset)};
    struct structure *top = make_instances(g, 2, UPLOAD(pointers));
    top->geometry.geometry.instances.arrayOfPointers = VK_TRUE;
    probe(g, build(g, top));
    EXPECT_RESULTS(1, TWIN(1, 0));
    expect_fault(g, details);
}

CASE(misaligned_instance_pointer, BUILDS)
{
    probe_by_pointers(g, 8, "vuid~03717 \"instance 1\"");
}

CASE(wild_instance_pointer, BUILDS)
{
    probe_by_pointers(g, 1ULL << 50, "vuid~03813");
}

/* ---- Updates ---- */

CASE(update_with_other_indices, BUILDS)
{
    uint32_t before[] = {0, 1, 2, 3, 4, 5}, after[] = {0, 1, 2, 3, TWIN(4, 5), TWIN(5, 4)};
    struct structure *bottom =
        build(g, make_triangles(g, 2, UPLOAD(corners), 5, VK_INDEX_TYPE_UINT32, UPLOAD(before), 0));
    bottom->geometry.geometry.triangles.indexData.deviceAddress = UPLOAD(after);
    update(g, bottom);
    probe_bottom(g, bottom);
    EXPECT_RESULTS(1, 1);
    expect_fault(g, "vuid~03768");
}

/* The second triangle is out of the rays' way, and has its first x before and after the update from the arguments. */
static void update_triangle(struct gpu *g, float before, float after, const char *details)
{
    float vertices[][3] = {{-1, -1, 1}, {3, -1, 1}, {-1, 3, 1}, {before, 50, 1}, {51, 50, 1}, {50, 51, 1}};
    struct structure *bottom = build(g, make_triangles(g, 2, UPLOAD(vertices), 5, VK_INDEX_TYPE_NONE_KHR, 0, 0));
    vertices[3][0] = after;
    bottom->geometry.geometry.triangles.vertexData.deviceAddress = UPLOAD(vertices);
    update(g, bottom);
    probe_bottom(g, bottom);
    EXPECT_RESULTS(1, 0);
    expect_fault(g, details);
}

CASE(update_activates_a_triangle, BUILDS)
{
    update_triangle(g, NAN, TWIN(NAN, 50), "vuid~03663 \"1 were inactive, and now 0 are\"");
}

CASE(update_deactivates_a_triangle, BUILDS)
{
    update_triangle(g, 50, TWIN(49, NAN), "vuid~03664");
}

CASE(update_deactivates_a_box, BUILDS)
{
    VkAabbPositionsKHR boxes[] = {{-1, -1, 1, 1, 1, 2}, {20, 1, 1, 21, 2, 2}};
    struct structure *bottom = build(g, make_boxes(g, 2, UPLOAD(boxes)));
    boxes[1].minX = TWIN(19, NAN);
    bottom->geometry.geometry.aabbs.data.deviceAddress = UPLOAD(boxes);
    update(g, bottom);
    probe_bottom(g, bottom);
    EXPECT_RESULTS(1, 0);
    expect_fault(g, "vuid~03664");
}

CASE(update_activates_an_instance, BUILDS)
{
    VkDeviceAddress bottom = build(g, make_one_triangle(g))->address;
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(bottom, 0), instance_of(0, 50)};
    struct structure *top = build(g, make_instances(g, 2, UPLOAD(instances)));
    instances[0] = instance_of(bottom, 10);
    instances[1] = instance_of(TWIN(0, bottom), 50);
    top->geometry.geometry.instances.data.deviceAddress = UPLOAD(instances);
    update(g, top);
    probe(g, top);
    EXPECT_RESULTS(0, 1);
    expect_fault(g, "vuid~03663");
}

/* ---- What a shader is given ---- */

CASE(query_of_an_unbuilt_structure, BUILDS)
{
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(build(g, make_one_triangle(g))->address, 0)};
    struct structure *top = make_instances(g, 1, UPLOAD(instances));
    probe(g, TWIN(build(g, top), top));
    EXPECT_RESULTS(TWIN(1, 0), 0);
    if (g->faulty)
        expect_report("ray-parameter @query vuid~06352 \"never built\"");
}

CASE(query_of_a_bottom_level_structure, BUILDS, .breaks = "03579")
{
    struct structure *bottom = build(g, make_one_triangle(g));
    TWIN(probe_bottom, probe)(g, bottom);
    EXPECT_RESULTS(TWIN(1, 0), 0);
    if (g->faulty)
        expect_report("ray-parameter @query \"not top-level\"");
}

TRAP(structure_built_after_its_descriptor_is_written, BUILDS)
{
    VkAccelerationStructureInstanceKHR instances[] = {instance_of(build(g, make_one_triangle(g))->address, 0)};
    struct structure *top = make_instances(g, 1, UPLOAD(instances));
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, top->handle);
    build(g, top);
    run(g, PIPELINE("probe.comp", .sets = {set}), 1);
    EXPECT_RESULTS(1, 0);
}
