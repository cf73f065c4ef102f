/* Checks on which invocations run together: subgroup-lane, derivative-divergence and barrier-divergence. */
#include "values.h"

#define LANES .options = "--enable subgroup-lane"
#define DERIVATIVES .options = "--enable derivative-divergence"

/* shader shuffle_from_exited.comp
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 4) in;
void main()
{
    if (ID >= inputs[0]) return;
    uint above = subgroupShuffleUp(ID, 1);
    results[4 + ID] = ID > 0 ? above : 9;
    results[ID] = subgroupShuffleXor(ID, 1); // FAULT subgroup-lane "lane 2 reads lane 3" count=1
}
*/
CASE(shuffle_from_exited, LANES, ALL_BUILDS)
{
    SET_INPUTS(TWIN(4, 3));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1, 0);
    EXPECT_WORDS(g->results->words + 4, 9, 0, 1);
}

/* shader size.comp
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 4) in;
void main() { results[0] = gl_SubgroupSize; }
*/
TRAP(size_that_the_device_lacks, .options = "--subgroup-size 3")
{
    expect_report("unchecked \"subgroups of 3 invocations\"");
    run(g, PIPELINE("size.comp"), 1);
    EXPECT(g->results->words[0] > 3 && g->results->words[0] <= 128);
}

TRAP(chosen_size, .options = "--subgroup-size 8", .lavapipe_only = true, .environment = "LP_NATIVE_VECTOR_WIDTH=256")
{
    run(g, PIPELINE("size.comp"), 1);
    EXPECT_RESULTS(8);
}

/* shader derivative_in_branch.frag
layout(location = 0) out uint color;
void main()
{
    float slope = 1;
    if (uint(gl_FragCoord.x) < inputs[0])
        slope = dFdx(gl_FragCoord.x); // FAULT derivative-divergence count>=3 count<=4
    color = uint(slope);
}
*/
CASE(derivative_in_branch, DERIVATIVES, ALL_BUILDS)
{
    SET_INPUTS(TWIN(2, 3));
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 1, 1);
}

/* shader derivative_after_kill.frag
layout(location = 0) out uint color;
void leave_at(uint column) { if (uint(gl_FragCoord.x) >= column) discard; }
void main()
{
    leave_at(inputs[0]);
    color = uint(dFdx(gl_FragCoord.x)); // FAULT derivative-divergence
}
*/
CASE(derivative_after_kill, DERIVATIVES, .builds = "plain debug")
{
    SET_INPUTS(TWIN(2, 3));
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 1, 1);
}

/* shader demoted.frag target=vulkan1.3
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out uint color;
void main()
{
    if (uint(gl_FragCoord.x) == 1) demote;
    color = uint(dFdx(gl_FragCoord.x));
}
*/
TRAP(demoted, DERIVATIVES, .needs = "shaderDemoteToHelperInvocation")
{
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 1, 0, 1, 1);
}

/* As Zink writes it, without the capability. */
/* shader demotion_undeclared.frag target=vulkan1.1
OpCapability Shader
OpExtension "SPV_EXT_demote_to_helper_invocation"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color %coord
OpExecutionMode %main OriginUpperLeft
OpDecorate %coord BuiltIn FragCoord
OpDecorate %color Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%middle = OpConstant %float 1.5
%coord_pointer = OpTypePointer Input %vec4
%coord = OpVariable %coord_pointer Input
%color_pointer = OpTypePointer Output %uint
%color = OpVariable %color_pointer Output
%main_type = OpTypeFunction %void
%main = OpFunction %void None %main_type
%entry = OpLabel
%place = OpLoad %vec4 %coord
%x = OpCompositeExtract %float %place 0
%is_second = OpFOrdEqual %bool %x %middle
OpSelectionMerge %merge None
OpBranchConditional %is_second %demote %merge
%demote = OpLabel
OpDemoteToHelperInvocation
OpBranch %merge
%merge = OpLabel
%slope = OpDPdx %float %x
%result = OpConvertFToU %uint %slope
OpStore %color %result
OpReturn
OpFunctionEnd
*/
TRAP(demotion_undeclared, DERIVATIVES, .needs = "shaderDemoteToHelperInvocation", .no_validation = true,
     .invalid_spirv = true)
{
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 1, 0, 1, 1);
}

/* shader return_before_barrier.comp
layout(local_size_x = 64) in;
void main()
{
    if (ID >= inputs[0]) return;
    barrier(); // FAULT barrier-divergence
    results[ID] = ID;
}
*/
CASE(return_before_barrier, ALL_BUILDS)
{
    SET_INPUTS(TWIN(64, 70));
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(0, 1);
    EXPECT_WORDS(g->results->words + 63, 63, TWIN(UNTOUCHED, 64));
}

/* shader uneven_trips.comp
layout(local_size_x = 64) in;
void wait() { barrier(); } // FAULT barrier-divergence
void main()
{
    uint trips = 0;
    for (uint i = ID; i < inputs[0]; i += 64, trips++) wait();
    results[ID] = trips;
}
*/
CASE(uneven_trips, ALL_BUILDS)
{
    SET_INPUTS(TWIN(192, 160));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(3);
    EXPECT_WORDS(g->results->words + 63, TWIN(3, 2));
}
