/* shared-race and shared-uninitialized: what counts as one location, and what as written. */
#include "harness/harness.h"

#define SHARED .options = "--enable shared-race,shared-uninitialized"
#define BLOCKS                                                                                                         \
    "VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout workgroupMemoryExplicitLayout8BitAccess "   \
    "shaderInt8 "

/* ---- Locations ---- */

/* Each invocation writes a scalar of its own, next to those of the others. */
/* shader neighbours.comp
layout(local_size_x = 32) in;
struct Inner { uint a; uvec2 b; };
struct Outer { bool flag; Inner inner[2]; mat2 m; };
shared Outer outer[2];
shared uint grid[2][3], first, second;
shared uint unused[64];
void main()
{
    uint i = ID;
    if (i < 2) outer[i].flag = true;
    else if (i < 6) outer[i % 2].inner[i / 4].a = 1;
    else if (i < 14) outer[i % 2].inner[(i - 6) / 4].b[i / 2 % 2] = 2;
    else if (i < 22) outer[i % 2].m[(i - 14) / 4][i / 2 % 2] = 3;
    else if (i < 28) grid[i % 2][(i - 22) / 2] = 4;
    else if (i == 28) first = 5;
    else if (i == 29) second = 6;
    if (i == 31 && inputs[0] != 0) outer[1].inner[1] = Inner(1, uvec2(2)); // FAULT shared-race "'outer'"
    barrier();
    Outer copy = outer[i % 2];
    results[i] = uint(copy.flag) + copy.inner[1].a + copy.inner[0].b.y + uint(copy.m[1][1]) + grid[1][2] + first + second;
}
*/
CASE(neighbours, SHARED, ALL_BUILDS, .lavapipe_only = true)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(22, 22);
}

/* shader all_the_memory.comp target=vulkan1.3
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint BYTES = 4;
shared uint tile[BYTES / 4];
void main()
{
    uint lane = gl_LocalInvocationIndex;
    for (uint i = lane; i < BYTES / 4 - inputs[0]; i += gl_WorkGroupSize.x)
        tile[i] = i + gl_WorkGroupID.x;
    barrier();
    if (lane == 0) results[8] = tile[BYTES / 4 - 1]; // FAULT shared-uninitialized
    if (lane == 0) results[gl_WorkGroupID.x] = tile[0] + tile[100];
    barrier();
    tile[BYTES / 4 - 1 - lane / (1 + inputs[0])] = 0; // FAULT shared-race
}
*/
CASE(all_the_memory, SHARED, .needs = "maintenance4")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.constants = WORDS(128, g->properties.limits.maxComputeSharedMemorySize)), 4);
    EXPECT_RESULTS(100, 102, 104, 106);
}

/* A slot's number must reach the workgroup through one bit. */
/* shader only_a_boolean.comp
layout(local_size_x = 16) in;
shared bool flag;
void main()
{
    if (gl_LocalInvocationIndex <= inputs[0]) flag = true; // FAULT shared-race
    barrier();
    atomicAdd(results[0], uint(flag));
}
*/
CASE(only_a_boolean, SHARED)
{
    SET_INPUTS(TWIN(0, 1));
    g->results->words[0] = 0;
    run(g, PIPELINE(0), 3000);
    EXPECT_RESULTS(48000);
}

/* shader bad_index.comp
layout(local_size_x = 4) in;
shared uint tile[4], after[4];
void main()
{
    after[ID] = 1;
    tile[ID] = 2;
    if (ID == 1) tile[inputs[0]] = 2; // FAULT array-bounds
    if (ID == 1) results[0] = tile[inputs[1]] + after[1]; // FAULT array-bounds
}
*/
CASE(bad_index, SHARED, ALL_BUILDS)
{
    SET_INPUTS(TWIN(1, 4), TWIN(1, 0x40000000));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(3, 1));
}

/* shader racy_entry.comp entry=racy
layout(local_size_x = 4) in;
shared uint large[64];
void main()
{
    large[0] = ID;
    results[ID] = large[1];
}
*/
/* shader quiet_entry.comp entry=main
layout(local_size_x = 4) in;
shared uint small[4];
void main()
{
    small[ID] = ID;
    barrier();
    results[ID] = small[3 - ID];
}
*/
/* shader other_entry_point.comp link=racy_entry.comp,quiet_entry.comp */
TRAP(other_entry_point, SHARED)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(3, 2, 1, 0);
}

/* shader through_parameters.comp
OpCapability VariablePointers
%pair = OpTypeArray %uint %u2
%pair_pointer = OpTypePointer Workgroup %pair
%shared_pointer = OpTypePointer Workgroup %uint
%left = OpVariable %pair_pointer Workgroup
%right = OpVariable %pair_pointer Workgroup
%reader_type = OpTypeFunction %uint %shared_pointer
%read = OpFunction %uint None %reader_type
%source = OpFunctionParameter %shared_pointer
%read_entry = OpLabel
%value = OpLoad %uint %source ; FAULT shared-uninitialized
OpReturnValue %value
OpFunctionEnd
; main
%left_1 = OpAccessChain %shared_pointer %left %u1
%right_1 = OpAccessChain %shared_pointer %right %u1
OpStore %right_1 %u3
%wants_left = OpINotEqual %bool %input %u0
%chosen = OpSelect %shared_pointer %wants_left %left_1 %right_1
%got = OpFunctionCall %uint %read %chosen
OpStore %result_pointer %got
*/
CASE(through_parameters, SHARED, .needs = "variablePointers variablePointersStorageBuffer")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT(g->faulty || g->results->words[0] == 3);
}

/* shader aliased_blocks.comp target=vulkan1.3
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 8) in;
shared Bytes { uint8_t bytes[32]; };
shared Words { uint words[8]; };
shared Padded { uvec3 triples[2]; };
void main()
{
    bytes[ID] = uint8_t(ID + 1);
    if (ID == 7 && inputs[0] != 0) words[0] = 0x04030201; // FAULT shared-race
    if (ID == 2 || (ID > 3 && ID < 7)) words[ID] = 0;
    barrier();
    uvec3 copy[2] = triples;
    results[ID] = copy[ID / 4][ID % 2];
    results[8] = words[inputs[0] != 0 ? 3 : 2]; // FAULT shared-uninitialized
}
*/
CASE(aliased_blocks, SHARED, .needs = BLOCKS, .lavapipe_only = true)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0x04030201, 0x08070605, 0x04030201, 0x08070605, 0);
}

/* Each subgroup stores a matrix into an array of another type and reads it back. */
/* shader matrices.comp target=vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
shared uvec2 tile[32];
void main()
{
    coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix =
        coopmat<float16_t, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>(1.0hf);
    coopMatStore(matrix, tile, gl_SubgroupID * inputs[0], 4, gl_CooperativeMatrixLayoutRowMajor); // FAULT shared-race
    subgroupBarrier();
    barrier();
    coopMatLoad(matrix, tile, 0, 2, gl_CooperativeMatrixLayoutColumnMajor); // FAULT shared-uninitialized
    coopMatStore(matrix, results, 32 * (1 + gl_SubgroupID), 4, gl_CooperativeMatrixLayoutRowMajor);
    results[ID] = tile[ID % 8 * 4 + 1].y;
}
*/
CASE(matrices, SHARED, .lavapipe_only = true,
     .needs = "VK_KHR_cooperative_matrix cooperativeMatrix vulkanMemoryModel shaderFloat16")
{
    SET_INPUTS(TWIN(2, 0));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0x3C003C00, 0x3C003C00);
}

/* ---- Written or not ---- */

/* shader unwritten.comp
layout(local_size_x = 4) in;
shared uint tile[4], counter;
void main()
{
    if (gl_LocalInvocationIndex < inputs[gl_WorkGroupID.x]) tile[gl_LocalInvocationIndex] = 5;
    if (gl_LocalInvocationIndex == inputs[gl_WorkGroupID.x] - 1 && gl_LocalInvocationIndex == 3) counter = 0;
    barrier();
    atomicAdd(counter, 1); // FAULT shared-uninitialized count=1 "'counter'"
    results[ID] = tile[gl_LocalInvocationIndex]; // FAULT shared-uninitialized count=1 "'tile'"
    barrier();
    if (gl_LocalInvocationIndex == 0) results[16] = counter;
}
*/
static void leave_last_unwritten(struct gpu *g)
{
    SET_INPUTS(4, 4, TWIN(4, 3));
    run(g, PIPELINE("unwritten.comp"), 3);
    EXPECT_RESULTS(5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5);
}

CASE(never_written, SHARED, ALL_BUILDS)
{
    leave_last_unwritten(g);
}

CASE(without_race_check, .options = "--enable shared-uninitialized")
{
    leave_last_unwritten(g);
}

/* The same workgroup of the next dispatch gets the same slot. */
CASE(written_by_earlier_dispatch, SHARED)
{
    SET_INPUTS(4, 4, 4);
    run(g, PIPELINE("unwritten.comp"), 3);
    leave_last_unwritten(g);
}

/* shader unused_components.comp
shared uvec4 partly;
void main()
{
    partly.xy = uvec2(1, 2);
    uvec2 swapped = partly.yx;
    results[0] = swapped.x * 10 + swapped.y;
    if (inputs[0] != 0) swapped = partly.xz; // FAULT shared-uninitialized
    results[1] = swapped.x + swapped.y;
}
*/
CASE(unused_components, SHARED, .builds = "plain debug")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(21);
}

/* shader zero_initialized.comp target=vulkan1.3
#extension GL_EXT_null_initializer : require
layout(local_size_x = 4) in;
shared uint zeroed[4] = {};
shared uint plain;
void main()
{
    results[ID] = zeroed[ID];
    if (inputs[0] != 0) results[4] = plain; // FAULT shared-uninitialized "'plain'"
}
*/
CASE(zero_initialized, SHARED, .needs = "shaderZeroInitializeWorkgroupMemory")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0, 0, 0, 0);
}

/* Lavapipe runs a shader that is far past its own limit, and so past the largest slot. */
/* shader too_large_to_shadow.comp
shared uint huge[200000];
void main()
{
    huge[inputs[0]] = 3;
    results[0] = huge[inputs[1]];
}
*/
TRAP(too_large_to_shadow, SHARED, .lavapipe_only = true, .breaks = "06530")
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(3);
    expect_report("unchecked severity=warning \"no shadow memory\"");
}
