/* Indices into arrays, vectors and matrices of a declared length, in every storage class. */
#include "harness.h"

/* inputs[0] is 3 in the clean twin, and 4 in the faulty one. */
static struct pipeline *run_at_end(struct gpu *g, struct pipeline *pipeline, uint32_t count)
{
    g->inputs->words[0] = TWIN(3, 4);
    faults_are("array-bounds index=4 limit=4");
    run(g, pipeline, count);
    return pipeline;
}

/* shader workgroup.comp
shared struct { uint words[4]; uint after; } memory;
void main()
{
    uint i = inputs[0];
    memory.after = 9;
    switch (ID) {
    case 0: memory.words[i] = 1; results[0] = memory.after; break; // FAULT
    case 1: memory.words[3] = 2; results[1] = memory.words[i]; break; // FAULT
    case 2: memory.words[3] = 3; results[2] = atomicAdd(memory.words[i], 1) + memory.after; // FAULT
    }
}
*/
CASE(workgroup, .builds = "plain debug")
{
    run_at_end(g, PIPELINE(0), 3);
    EXPECT_RESULTS(9, TWIN(2, 0), TWIN(12, 9));
}

/* shader private_and_function.comp
const uint constants[4] = uint[](10, 11, 12, 13);
uint globals[4] = uint[](20, 21, 22, 23);
void set(inout uint words[4], uint i) { words[i] = 7; } // FAULT
void main()
{
    uint i = inputs[0], locals[4] = uint[](30, 31, 32, 33);
    switch (ID) {
    case 0: results[0] = constants[i]; break; // FAULT
    case 1: results[1] = globals[i]; break; // FAULT
    case 2: results[2] = locals[i]; break; // FAULT
    case 3: set(locals, i); results[3] = locals[0] + locals[inputs[1]];
    }
}
*/
CASE(private_and_function, ALL_BUILDS)
{
    SET_INPUTS(0, 3);
    run_at_end(g, PIPELINE(0), 4);
    EXPECT_RESULTS(TWIN(13, 0), TWIN(23, 0), TWIN(33, 0), TWIN(37, 63));
}

/* shader vectors_and_matrices.comp
void main()
{
    uint i = inputs[0];
    uvec4 vector = uvec4(10, 11, 12, 13) + inputs[1];
    mat4 matrix = mat4(5 + inputs[1]);
    switch (ID) {
    case 0: results[0] = vector[i]; break; // FAULT
    case 1: results[1] = (vector + 1)[i]; break; // FAULT
    case 2: vector[i] = 1; results[2] = vector.x + vector.w; break; // FAULT
    case 3: results[3] = uint(matrix[i].w); break; // FAULT
    case 4: results[4] = uint(matrix[3][i]); break; // FAULT
    case 5: results[5] = gl_NumWorkGroups[i - 1] + 1; // @built_in
    }
}
*/
CASE(vectors_and_matrices, ALL_BUILDS)
{
    if (g->faulty)
        expect_report("array-bounds @built_in index=3 limit=3");
    run_at_end(g, PIPELINE(0), 6);
    EXPECT_RESULTS(TWIN(13, 0), TWIN(14, 0), TWIN(11, 23), TWIN(5, 0), TWIN(5, 0), TWIN(2, 1));
}

/* shader inserted_component.comp
%vector = OpConstantComposite %uvec4 %u1 %u2 %u3 %u4
; main
%changed = OpVectorInsertDynamic %uvec4 %vector %u0 %input ; FAULT
%x = OpCompositeExtract %uint %changed 0
%w = OpCompositeExtract %uint %changed 3
%sum = OpIAdd %uint %x %w
OpStore %result_pointer %sum
*/
CASE(inserted_component)
{
    run_at_end(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(1, 5));
}

/* The inner index is wrong although the element that it lands on exists. */
/* shader nested.comp
shared uint grid[3][4];
void main()
{
    for (uint n = 0; n < 12; n++)
        grid[n / 4][n % 4] = 10 + n;
    int row = int(inputs[2 * ID]), column = int(inputs[2 * ID + 1]);
    if (ID == 0)
        results[0] = grid[row][column]; // FAULT array-bounds index=4 limit=4
    else if (ID == 1)
        results[1] = grid[row][column]; // FAULT array-bounds index=-1 limit=3
    else
        results[2] = grid[row][column]; // FAULT array-bounds
}
*/
CASE(nested, .builds = "plain debug")
{
    SET_INPUTS(0, TWIN(3, 4), TWIN(2, -1), 1, TWIN(0, 9), TWIN(0, 9));
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(TWIN(13, 0), TWIN(19, 0), TWIN(10, 0));
}

/* shader specialized_length.comp
layout(local_size_x_id = 0) in;
shared uint words[gl_WorkGroupSize.x / 2 + 2];
void main()
{
    words[gl_LocalInvocationIndex] = 5; // FAULT array-bounds index=5 limit=5 count=1
    barrier();
    results[0] = words[3];
}
*/
CASE(specialized_length, ALL_BUILDS)
{
    run(g, PIPELINE(.constants = WORDS(TWIN(4, 6))), 1);
    EXPECT_RESULTS(5);
}

/* shader loop_counters.comp
void main()
{
    uint words[4] = uint[](1, 2, 3, 4), sum = 0;
    if (inputs[0] == 0) {
        for (int i = 0; i < 4; i++)
            sum += words[i] + words[3 - i];
    } else if (ID == 0) {
        for (int i = 0; i <= 4; i++)
            sum += words[i]; // FAULT array-bounds index=4
    } else if (ID == 1) {
        for (int i = 3; i >= -1; i--)
            sum += words[i]; // FAULT array-bounds index=-1
    } else if (ID == 2) {
        for (uint i = 0; i < 4; i++) {
            i += inputs[1];
            sum += words[i]; // FAULT array-bounds index=5
        }
    } else {
        uint i = 0;
        while (i < 4)
            i++;
        sum = words[i]; // FAULT array-bounds index=4
    }
    results[ID] = sum;
}
*/
CASE(loop_counters, .builds = "plain debug")
{
    SET_INPUTS(TWIN(0, 1), 2);
    run(g, PIPELINE(0), 4);
    EXPECT_RESULTS(TWIN(20, 10), TWIN(20, 10), TWIN(20, 3), TWIN(20, 0));
}

/* shader push_constants.comp
layout(push_constant) uniform Push { uint words[4]; uint after; };
void main() { results[0] = words[inputs[0]]; } // FAULT
*/
CASE(push_constants, ALL_BUILDS)
{
    struct pipeline *pipeline = PIPELINE(.push_size = 20);
    PUSH(pipeline, 10, 11, 12, 13, 14);
    run_at_end(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(13, 0));
}

/* Programs rely on this, so inside the bound range the access still runs. Past it, only the range is reported. */
/* shader inside_a_buffer.comp
layout(set = 1, binding = 0) buffer Block { uint words[4]; uint after[2]; };
void main()
{
    uint i = inputs[0];
    switch (ID) {
    case 0: results[0] = words[i]; break; // FAULT array-bounds index=4 limit=4
    case 1: after[i - 2] = 7; break; // FAULT buffer-bounds index=24 limit=24
    case 2: words[i == 3 ? 0 : 5] = 8; // FAULT array-bounds index=5 limit=4
    }
}
*/
CASE(inside_a_buffer, ALL_BUILDS)
{
    struct buffer *buffer = make_counting_buffer(g, 64, 100);
    struct set *set = SET({0, STORAGE_BUFFER});
    write_range(g, set, 0, 0, buffer, 0, 24);
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 3);
    EXPECT_RESULTS(TWIN(103, 104));
    EXPECT_WORDS(buffer->words + 5, TWIN(7, 8), 106);
}

/* shader inputs_and_outputs.vert
layout(location = 0) flat out uint words[4];
void main()
{
    words = uint[](10, 11, 12, 13);
    words[inputs[0]] = 20; // FAULT stage=vertex
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader inputs_and_outputs.frag
layout(location = 0) flat in uint words[4];
layout(location = 0) out uint color;
void main() { color = words[0] + words[3] + words[inputs[0]]; } // FAULT stage=fragment
*/
CASE(inputs_and_outputs, .needs = STAGE_STORES, ALL_BUILDS)
{
    EXPECT_WORDS(read_image(g, run_at_end(g, PIPELINE(0), 3)->target), TWIN(50, 23));
}

/* shader interpolated_input.vert
layout(location = 0) out float values[4];
void main()
{
    values = float[](10, 11, 12, 13);
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader interpolated_input.frag
layout(location = 0) in float values[4];
layout(location = 0) out uint color;
void main() { color = 1 + uint(round(interpolateAtCentroid(values[inputs[0]]))); } // FAULT
*/
CASE(interpolated_input, .needs = STAGE_STORES "sampleRateShading")
{
    EXPECT_WORDS(read_image(g, run_at_end(g, PIPELINE(0), 3)->target), TWIN(14, 1));
}

/* shader corners.vert
layout(location = 0) out uint corner;
void main()
{
    corner = 10 + gl_VertexIndex;
    gl_Position = vec4(0);
}
*/
/* shader geometry_inputs.geom
layout(triangles) in;
layout(points, max_vertices = 1) out;
layout(location = 0) in uint corners[];
void main() { results[0] = corners[inputs[0]]; } // FAULT array-bounds index=3 limit=3
*/
CASE(geometry_inputs, .needs = STAGE_STORES "geometryShader")
{
    SET_INPUTS(TWIN(2, 3));
    run(g, PIPELINE("corners.vert .geom"), 3);
    EXPECT_RESULTS(TWIN(12, 0));
}

/* A control shader may write its outputs only at gl_InvocationID, so that index must stay as it is. */
/* shader patch_arrays.tesc
layout(vertices = 3) out;
layout(location = 0) in uint corners[];
layout(location = 0) out uint copies[];
layout(location = 1) patch out uint extras[4];
void main()
{
    copies[gl_InvocationID] = corners[gl_InvocationID];
    extras[3] = 1;
    barrier();
    extras[inputs[0]] = 2; // FAULT
    gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 1;
}
*/
/* shader patch_arrays.tese
layout(triangles) in;
layout(location = 0) in uint copies[];
layout(location = 1) patch in uint extras[4];
void main() { results[0] = copies[inputs[1]] + extras[3] + extras[inputs[0]]; } // FAULT
*/
CASE(patch_arrays, .needs = STAGE_STORES "tessellationShader")
{
    SET_INPUTS(0, 2);
    run_at_end(g, PIPELINE("corners.vert .tesc .tese"), 3);
    EXPECT_RESULTS(TWIN(16, 13));
}

/* shader task_payload.task
#extension GL_EXT_mesh_shader : require
struct Payload { uint words[4]; uint after; };
taskPayloadSharedEXT Payload payload;
void main()
{
    payload = Payload(uint[](10, 11, 12, 13), 14);
    payload.words[inputs[0]] = 20; // FAULT stage=task
    EmitMeshTasksEXT(1, 1, 1);
}
*/
/* shader task_payload.mesh
#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
struct Payload { uint words[4]; uint after; };
taskPayloadSharedEXT Payload payload;
void main()
{
    results[0] = payload.after + payload.words[inputs[0]]; // FAULT stage=mesh
    SetMeshOutputsEXT(0, 0);
}
*/
CASE(task_payload, .needs = MESH_SHADERS)
{
    run_at_end(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(34, 14));
}

/* shader ray_payload.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT struct { uint words[4]; uint after; } payload;
void main()
{
    payload.after = 14;
    traceRayEXT(scene, 0, 0xFF, 0, 0, 0, vec3(0), 0, vec3(0, 0, -1), 9, 0);
    results[0] = payload.after + payload.words[inputs[0]]; // FAULT stage=ray-generation
}
*/
/* shader ray_payload.rmiss
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT struct { uint words[4]; uint after; } payload;
void main() { payload.words[inputs[0]] = 20; } // FAULT stage=miss
*/
CASE(ray_payload, .needs = RAY_PIPELINES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR));
    run_at_end(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(34, 14));
}

/* shader aliased_workgroup_blocks.comp
#extension GL_EXT_shared_memory_block : require
shared Words { uint words[8]; };
shared Pairs { uvec2 pairs[4]; };
void main()
{
    words[inputs[1]] = 5;
    results[0] = pairs[inputs[0]].y; // FAULT
}
*/
CASE(aliased_workgroup_blocks, .needs = "VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout")
{
    SET_INPUTS(0, 7);
    run_at_end(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(5, 0));
}

/* shader zeroed_workgroup_memory.comp
#extension GL_EXT_null_initializer : require
shared uint words[4] = {};
void main() { results[0] = 1 + atomicAdd(words[inputs[0]], 1) + words[3]; } // FAULT
*/
CASE(zeroed_workgroup_memory, .needs = "shaderZeroInitializeWorkgroupMemory")
{
    run_at_end(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(2, 1));
}

/* shader shared_cooperative_matrix.comp target=vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
shared uvec4 tile[16];
void main()
{
    coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix;
    tile[ID] = tile[8 + ID] = uvec4(5);
    barrier();
    coopMatLoad(matrix, tile, inputs[0], 2, gl_CooperativeMatrixLayoutRowMajor); // FAULT array-bounds
    coopMatStore(matrix, results, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
*/
CASE(shared_cooperative_matrix, .needs = "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel",
     .lavapipe_only = true)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(5, 0));
}
