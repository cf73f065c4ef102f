/* An overrun in each shader stage. */
#include "harness.h"

/* shader compute.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform usampler2D textures[2];
void main()
{
    uint i = inputs[ID];
    results[ID] = texelFetch(textures[nonuniformEXT(i)], ivec2(0), 0).x; // FAULT descriptor-index index=2 limit=2
}
*/
CASE(compute, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_image(g, set, 0, 1, IMAGE(.value = 11));
    SET_INPUTS(0, 1, TWIN(1, 2), 0);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(10, 11, TWIN(11, 0), 10);
}

/* Every stage below copies inputs[inputs[0]] to a result of its own. */
static void run_and_expect(struct gpu *g, struct pipeline *pipeline, uint32_t count, uint32_t stages)
{
    SET_INPUTS(TWIN(1, STANDARD_WORDS), 7);
    run(g, pipeline, count);
    for (uint32_t i = 0; i < stages; i++)
        EXPECT_WORDS(g->results->words + i, TWIN(7, 0));
}

/* shader vertex_pipeline.vert
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds stage=vertex index=4096 limit=4096 set=0 binding=1
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader vertex_pipeline.tesc
layout(vertices = 3) out;
void main()
{
    results[1] = inputs[inputs[0]]; // FAULT buffer-bounds stage=tess-control
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 1;
}
*/
/* shader vertex_pipeline.tese
layout(triangles) in;
void main()
{
    results[2] = inputs[inputs[0]]; // FAULT buffer-bounds stage=tess-evaluation
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
}
*/
/* shader vertex_pipeline.geom
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main()
{
    results[3] = inputs[inputs[0]]; // FAULT buffer-bounds stage=geometry
    for (int i = 0; i < 3; i++) {
        gl_Position = gl_in[i].gl_Position;
        EmitVertex();
    }
}
*/
/* shader vertex_pipeline.frag
layout(location = 0) out uint color;
void main()
{
    results[4] = inputs[inputs[0]]; // FAULT buffer-bounds stage=fragment count=16
    color = 5;
}
*/
CASE(vertex_pipeline, .needs = STAGE_STORES "tessellationShader geometryShader")
{
    struct pipeline *pipeline = PIPELINE(0);
    run_and_expect(g, pipeline, 3, 5);
    EXPECT_WORDS(read_image(g, pipeline->target), 5, 5, 5, 5);
}

/* shader mesh_pipeline.task
#extension GL_EXT_mesh_shader : require
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds stage=task count=1
    EmitMeshTasksEXT(1, 1, 1);
}
*/
/* shader mesh_pipeline.mesh
#extension GL_EXT_mesh_shader : require
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main()
{
    results[1] = inputs[inputs[0]]; // FAULT buffer-bounds stage=mesh count=1
    SetMeshOutputsEXT(0, 0);
}
*/
CASE(mesh_pipeline, .needs = MESH_SHADERS)
{
    run_and_expect(g, PIPELINE(0), 1, 2);
}

/* shader ray_pipeline.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT uint payload;
layout(location = 0) callableDataEXT uint data;
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds stage=ray-generation count=2
    traceRayEXT(scene, 0, 0xFF, 0, 0, 0, vec3(0), 0, vec3(0, 0, gl_LaunchIDEXT.x == 0 ? 1 : -1), 9, 0);
    executeCallableEXT(0, 0);
}
*/
/* shader ray_pipeline.rmiss
#extension GL_EXT_ray_tracing : require
void main() { results[1] = inputs[inputs[0]]; } // FAULT buffer-bounds stage=miss count=1
*/
/* shader ray_pipeline.rint
#extension GL_EXT_ray_tracing : require
void main()
{
    results[2] = inputs[inputs[0]]; // FAULT buffer-bounds stage=intersection
    reportIntersectionEXT(1, 0);
}
*/
/* shader ray_pipeline.rahit
#extension GL_EXT_ray_tracing : require
void main()
{
    results[3] = inputs[inputs[0]]; // FAULT buffer-bounds stage=any-hit
    terminateRayEXT;
}
*/
/* shader ray_pipeline.rchit
#extension GL_EXT_ray_tracing : require
void main() { results[4] = inputs[inputs[0]]; } // FAULT buffer-bounds stage=closest-hit count=1
*/
/* shader ray_pipeline.rcall
#extension GL_EXT_ray_tracing : require
void main() { results[5] = inputs[inputs[0]]; } // FAULT buffer-bounds stage=callable count=2
*/
CASE(ray_pipeline, .needs = RAY_PIPELINES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_AABBS_KHR));
    run_and_expect(g, PIPELINE(.sets = {set}), 2, 6);
}

/* shader assembly.comp
%pointer = OpAccessChain %word_pointer %inputs %u0 %input
%value = OpLoad %uint %pointer ; FAULT buffer-bounds index=4096 instruction~OpLoad
OpStore %result_pointer %value
*/
CASE(assembly)
{
    run_and_expect(g, PIPELINE(0), 1, 1);
}
