/* The operands of ray queries and traces. */
#include "harness.h"

#include <math.h>

enum {
    OPAQUE = 0x1,
    NO_OPAQUE = 0x2,
    CULL_BACK = 0x10,
    CULL_FRONT = 0x20,
    CULL_OPAQUE = 0x40,
    SKIP_TRIANGLES = 0x100,
    SKIP_BOXES = 0x200,
};

/* One ray of `inputs`. It starts at (x, 0, 0), and goes along z. */
struct ray {
    uint32_t flags;
    float x, near, z, far;
};

static struct set *scene_set(struct gpu *g, VkGeometryTypeKHR geometry)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, make_scene(g, geometry));
    return set;
}

/* Ray N breaks the Nth rule, or comes as near to that as it may. */
static void run_rays(struct gpu *g, uint32_t groups)
{
    const struct ray clean[] = {
        {OPAQUE, 0, 0, 1, INFINITY},
        {OPAQUE, 0, -0.0F, 1, 9},
        {OPAQUE, 0, 0, 1, 9},
        {OPAQUE, 0, 5, 1, 5},
        {OPAQUE | SKIP_BOXES, 0, 0, 1, 9},
        {OPAQUE | SKIP_TRIANGLES, 0, 0, 1, 9},
        {OPAQUE, 0, 0, 1, 9},
        {OPAQUE, 0, 0, 1, 9},
    };
    const struct ray faulty[] = {
        {OPAQUE, 0, 0, 1, NAN},
        {OPAQUE, 0, 0, INFINITY, 9},
        {OPAQUE, 0, -1, 1, 9},
        {OPAQUE, 0, 5, 1, 0.5F},
        {SKIP_TRIANGLES | SKIP_BOXES, 0, 0, 1, 9},
        {OPAQUE | CULL_BACK | CULL_FRONT, 0, 0, 1, 9},
        {OPAQUE | CULL_OPAQUE, 0, 0, 1, 9},
        {OPAQUE, 0, 0, 1, 9},
    };
    memcpy(g->inputs->words, TWIN(clean, faulty), sizeof clean);
    run(g, PIPELINE(.sets = {scene_set(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR)}), groups);
}

/* shader query.comp
#extension GL_EXT_ray_query : require
layout(local_size_x = 8) in;
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
#define F(i) uintBitsToFloat(inputs[5 * ID + i])
#define BEGIN rayQueryInitializeEXT(query, scene, flags, 0xFF, vec3(ray.x, 0, 0), ray.y, vec3(0, 0, ray.z), ray.w)
void main()
{
    rayQueryEXT query;
    uint flags = inputs[5 * ID];
    vec4 ray = vec4(F(1), F(2), F(3), F(4));
    switch (ID) {
    case 0: BEGIN; break;  // FAULT ray-parameter vuid~06351 "NaN"
    case 1: BEGIN; break;  // FAULT ray-parameter vuid~06348 "infinite"
    case 2: BEGIN; break;  // FAULT ray-parameter vuid~06349 "from -1 to 9"
    case 3: BEGIN; break;  // FAULT ray-parameter vuid~06350 "Tmin, 5, is greater than its Tmax, 0.5"
    case 4: BEGIN; break;  // FAULT ray-parameter vuid~06889 "0x300"
    case 5: BEGIN; break;  // FAULT ray-parameter vuid~06890
    default: BEGIN; break; // FAULT ray-parameter vuid~06891 count=1
    }
    while (rayQueryProceedEXT(query)) {}
    results[ID] = rayQueryGetIntersectionTypeEXT(query, true);
}
*/
CASE(query, .needs = RAY_QUERIES "rayTraversalPrimitiveCulling VK_KHR_ray_tracing_pipeline")
{
    run_rays(g, 1);
    uint32_t hit = TWIN(1, 0);
    EXPECT_RESULTS(hit, hit, hit, 0, hit, 0, hit, 1);
}

/* shader trace.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT uint payload;
#define F(i) uintBitsToFloat(inputs[5 * id + i])
#define TRACE traceRayEXT(scene, flags, 0xFF, 0, 0, 0, vec3(ray.x, 0, 0), ray.y, vec3(0, 0, ray.z), ray.w, 0)
void main()
{
    uint id = gl_LaunchIDEXT.x, flags = inputs[5 * id];
    vec4 ray = vec4(F(1), F(2), F(3), F(4));
    payload = 9;
    if (id == 0)
        TRACE; // FAULT ray-parameter vuid=VUID-RuntimeSpirv-OpTraceRayKHR-06358 count=1
    else
        TRACE; // FAULT ray-parameter count=6
    results[id] = payload;
}
*/
/* shader trace.rmiss
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint payload;
void main() { payload = 0; }
*/
/* shader trace.rchit
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint payload;
void main() { payload = 1; }
*/
CASE(trace, .needs = RAY_PIPELINES "rayTraversalPrimitiveCulling")
{
    run_rays(g, 8);
    EXPECT_RESULTS(TWIN(1, 9), TWIN(1, 9), TWIN(1, 9), TWIN(0, 9), TWIN(1, 9), TWIN(0, 9), TWIN(1, 9), 1);
}

/* shader flags.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT uint payload;
void main()
{
    payload = 9;
    traceRayEXT(scene, inputs[0], 0xFF, 0, 0, 0, vec3(0), 0, vec3(0, 0, 1), 9, 0); // @trace
    results[0] = payload;
}
*/
static void skip_with_pipeline(struct gpu *g, VkPipelineCreateFlags flags, uint32_t ray_flags, const char *rule)
{
    SET_INPUTS(OPAQUE | ray_flags);
    run(g,
        PIPELINE(.shaders = "flags.rgen trace.rmiss trace.rchit", .flags = flags,
                 .sets = {scene_set(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR)}),
        1);
    if (g->faulty)
        expect_report("ray-parameter @trace vuid~%s", rule);
}

CASE(pipeline_skips_boxes, .needs = RAY_PIPELINES "rayTraversalPrimitiveCulling")
{
    skip_with_pipeline(g, VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR, TWIN(SKIP_BOXES, SKIP_TRIANGLES), "06553");
    EXPECT_RESULTS(TWIN(1, 9));
}

CASE(pipeline_skips_triangles, .needs = RAY_PIPELINES "rayTraversalPrimitiveCulling")
{
    skip_with_pipeline(g, VK_PIPELINE_CREATE_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR, TWIN(SKIP_TRIANGLES, SKIP_BOXES),
                       "06554");
    EXPECT_RESULTS(TWIN(0, 9));
}

/* shader hit_kind.rint
#extension GL_EXT_ray_tracing : require
void main() { reportIntersectionEXT(1, inputs[1]); } // FAULT ray-parameter "hit kind 128" vuid~06998
*/
CASE(hit_kind, .needs = RAY_PIPELINES)
{
    SET_INPUTS(NO_OPAQUE, TWIN(127, 128));
    struct set *set = scene_set(g, VK_GEOMETRY_TYPE_AABBS_KHR);
    run(g, PIPELINE(.shaders = "flags.rgen trace.rmiss trace.rchit .rint", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0));
}

/* shader flags_from_a_uniform_buffer.comp
#extension GL_EXT_ray_query : require
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(set = 1, binding = 1) uniform Ray { uint flags; };
void main()
{
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, flags, 0xFF, vec3(0), 0, vec3(0, 0, 1), 9); // FAULT ray-parameter
    while (rayQueryProceedEXT(query)) {}
    results[ID] = rayQueryGetIntersectionTypeEXT(query, true);
}
*/
CASE(flags_from_a_uniform_buffer, ALL_BUILDS, .needs = RAY_QUERIES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR}, {1, UNIFORM_BUFFER});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR));
    write_buffer(g, set, 1, 0, make_counting_buffer(g, 16, TWIN(1, 3)));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0), TWIN(1, 0), TWIN(1, 0), TWIN(1, 0));
}

/* shader records.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT uint payload;
layout(location = 1) callableDataEXT uint data;
void main()
{
    payload = 9;
    traceRayEXT(scene, 1, 0xFF, 0, 0, inputs[0], vec3(0), 0, vec3(0, 0, -1), 9, 0); // FAULT ray-parameter "miss index 1"
    results[0] = payload;
    traceRayEXT(scene, 1, 0xFF, inputs[0], 0, 0, vec3(0), 0, vec3(0, 0, 1), 9, 0); // FAULT ray-parameter "record offset 1"
    results[1] = payload;
    data = 9;
    executeCallableEXT(inputs[0], 1); // FAULT ray-parameter "callable index 1"
    results[2] = data;
}
*/
/* shader records.rcall
#extension GL_EXT_ray_tracing : require
layout(location = 1) callableDataInEXT uint data;
void main() { data = 2; }
*/
CASE(indices_past_the_binding_table, .needs = RAY_PIPELINES)
{
    SET_INPUTS(TWIN(0, 1));
    struct set *set = scene_set(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR);
    run(g, PIPELINE("records.rgen trace.rmiss trace.rchit records.rcall", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(0, 9), TWIN(1, 9), TWIN(2, 9));
}
