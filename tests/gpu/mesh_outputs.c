/* The counts and indices of mesh and task shaders. */
#include "values.h"

/* shader flat.frag
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main() { color = value; }
*/

/* One triangle that covers the target. Its inputs: two counts, a vertex to write, a primitive and its last vertex. */
/* shader triangle.mesh
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 3) in;
layout(triangles, max_vertices = 6, max_primitives = 2) out;
layout(location = 0) flat out uint value[];
layout(location = 1) perprimitiveEXT flat out uint material[];
void main()
{
    uint i = gl_LocalInvocationIndex;
    SetMeshOutputsEXT(inputs[0], inputs[1]); // @counts
    gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
    value[i] = 7;
    if (i == 1)
        value[inputs[2]] = 7; // @vertex
    if (i == 2) {
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        if (inputs[1] > 1)
            gl_PrimitiveTriangleIndicesEXT[1] = uvec3(0);
        gl_PrimitiveTriangleIndicesEXT[inputs[3]] = uvec3(0, 1, inputs[4]); // @primitive
        material[inputs[5]] = 1; // @material
        gl_MeshPrimitivesEXT[inputs[6]].gl_CullPrimitiveEXT = false; // @built_in
    }
}
*/
static void draw_triangle(struct gpu *g, uint32_t color, const char *report)
{
    struct pipeline *pipeline = PIPELINE(.shaders = "triangle.mesh flat.frag");
    run(g, pipeline, 1);
    EXPECT_WORDS(read_image(g, pipeline->target), color, color);
    if (g->faulty)
        expect_report("mesh-output stage=mesh %s", report);
}

CASE(vertex_count, .needs = MESH_SHADERS)
{
    SET_INPUTS(TWIN(6, 100000), 1, 2, 0, 2);
    draw_triangle(g, 7, "@counts index=100000 limit=6 vuid~07332 count=1");
}

CASE(primitive_count, .needs = MESH_SHADERS)
{
    SET_INPUTS(3, TWIN(2, 3), 2, 0, 2);
    draw_triangle(g, 7, "@counts index=3 limit=2 vuid~07333");
}

CASE(indices_past_counts, .needs = MESH_SHADERS, ALL_BUILDS)
{
    SET_INPUTS(3, 1, TWIN(2, 3), TWIN(0, 1), 2, TWIN(0, 1), TWIN(0, 1));
    draw_triangle(g, 7, "@vertex index=3 limit=3 variable=value");
    if (g->faulty) {
        expect_report("mesh-output @primitive index=1 limit=1 vuid~07057");
        expect_report("mesh-output @material index=1 limit=1 vuid~12333");
        expect_report("mesh-output @built_in index=1 limit=1 vuid~12333");
    }
}

CASE(primitive_past_vertices, .needs = MESH_SHADERS)
{
    SET_INPUTS(3, 1, 2, 0, TWIN(2, 3));
    draw_triangle(g, TWIN(7, 0), "@primitive index=3 limit=3 vuid~12337");
}

/* The counts that hold are the first invocation's, of the call that it makes. */
/* shader first_invocation_decides.mesh
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 3) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
layout(location = 0) flat out uint value[];
void main()
{
    uint i = gl_LocalInvocationIndex;
    if (inputs[3] != 0) {
        SetMeshOutputsEXT(inputs[2], inputs[2]);
        return;
    }
    if (inputs[4] != 0) {
        SetMeshOutputsEXT(0, 0);
        return;
    }
    SetMeshOutputsEXT(inputs[i], 1);
    gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
    value[i] = 7;
    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}
*/
TRAP(first_invocation_decides, .needs = MESH_SHADERS, ALL_BUILDS)
{
    SET_INPUTS(3, 0, 50);
    struct pipeline *pipeline = PIPELINE(.shaders = ".mesh flat.frag");
    run(g, pipeline, 1);
    EXPECT_WORDS(read_image(g, pipeline->target), 7, 7);
}

/* shader emit.task
#extension GL_EXT_mesh_shader : require
taskPayloadSharedEXT uint payload;
void main()
{
    payload = 5;
    EmitMeshTasksEXT(inputs[0], inputs[1], inputs[2]); // @emit
}
*/
/* shader emit.mesh
#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
taskPayloadSharedEXT uint payload;
void main()
{
    SetMeshOutputsEXT(0, 0);
    atomicAdd(results[0], 1);
    results[1] = payload; // @payload
}
*/
static void emit(struct gpu *g, uint32_t x, uint32_t y, uint32_t z)
{
    SET_INPUTS(x, y, z);
    g->results->words[0] = 0;
    run(g, PIPELINE(.shaders = "emit.task emit.mesh"), 1);
}

CASE(task_count, .needs = MESH_SHADERS)
{
    uint32_t limit = mesh_properties(g).maxMeshWorkGroupCount[1];
    emit(g, 0, TWIN(limit, limit + 1), 1);
    EXPECT_RESULTS(0, UNTOUCHED);
    if (g->faulty)
        expect_report("mesh-output @emit stage=task vuid~07300 limit=%u", limit);
}

/* The product is 0 modulo 2^32. */
CASE(task_total, .needs = MESH_SHADERS)
{
    emit(g, 4, TWIN(2, 1 << 15), TWIN(3, 1 << 15));
    EXPECT_RESULTS(TWIN(24, 4), 5);
    if (g->faulty)
        expect_report("mesh-output @emit vuid~07302 \"4 x 32768 x 32768\"");
}

CASE(payload_without_task, .needs = MESH_SHADERS, .breaks = "10883 12380")
{
    SET_INPUTS(1, 1, 1);
    g->results->words[0] = 0;
    run(g, PIPELINE(.shaders = TWIN("emit.task emit.mesh", "emit.mesh")), 1);
    EXPECT_RESULTS(1, TWIN(5, 0));
    if (g->faulty)
        expect_report("mesh-output @payload vuid~12380");
}
