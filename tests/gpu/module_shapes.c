/* Modules that are awkward to rewrite. The runner's spirv-val and validation layer judge the result. */
#include "harness.h"

/* inputs[0] is the index of a 5, or is far past the inputs. */
static void run_with_index(struct gpu *g)
{
    SET_INPUTS(TWIN(1, 5000), 5);
    faults_are("buffer-bounds");
    run(g, PIPELINE(0), 1);
}

/* The store and the atomic need a branch, which splits a block that is a header, a back edge and a phi's parent. */
/* shader single_block_loop.comp
; main
%target = OpAccessChain %word_pointer %results %u0 %input
OpBranch %loop
%loop = OpLabel
%round = OpPhi %uint %u0 %entry %next %loop
OpStore %target %round ; FAULT
%old = OpAtomicIAdd %uint %target %u1 %u0 %u4 ; FAULT
%next = OpIAdd %uint %round %u1
%again = OpULessThan %bool %next %u3
OpLoopMerge %done %loop None
OpBranchConditional %again %loop %done
%done = OpLabel
%last = OpPhi %uint %old %loop
%sum = OpIAdd %uint %last %next
OpStore %result_pointer %sum
*/
CASE(single_block_loop)
{
    run_with_index(g);
    EXPECT_RESULTS(TWIN(5, 3), TWIN(6, UNTOUCHED));
}

/* shader header_and_continue_block.comp
; main
%target = OpAccessChain %word_pointer %results %u0 %input
OpBranch %header
%header = OpLabel
%round = OpPhi %uint %u0 %entry %next %latch
OpStore %target %round ; FAULT
%again = OpULessThan %bool %round %u3
OpLoopMerge %done %latch None
OpBranchConditional %again %body %done
%body = OpLabel
OpStore %target %u0 ; FAULT
OpSelectionMerge %merge None
OpSwitch %round %merge 0 %first 1 %first 2 %skip
%skip = OpLabel
OpBranch %latch
%first = OpLabel
OpStore %target %u1 ; FAULT
OpBranch %merge
%merge = OpLabel
%step = OpPhi %uint %u4 %body %u1 %first
OpBranch %latch
%latch = OpLabel
%added = OpPhi %uint %step %merge %u2 %skip
OpStore %target %u2 ; FAULT
%next = OpIAdd %uint %round %added
OpBranch %header
%done = OpLabel
%last = OpPhi %uint %round %header
OpStore %result_pointer %last
*/
CASE(header_and_continue_block)
{
    run_with_index(g);
    EXPECT_RESULTS(4, TWIN(4, UNTOUCHED));
}

/* shader unreachable_code.comp
%absent = OpVariable %Words_pointer StorageBuffer
OpDecorate %absent DescriptorSet 3
OpDecorate %absent Binding 0
%unused = OpFunction %void None %main_type
%unused_start = OpLabel
%nowhere = OpAccessChain %word_pointer %absent %u0 %u4
OpStore %nowhere %u0
OpReturn
OpFunctionEnd
; main
%source = OpAccessChain %word_pointer %inputs %u0 %input
%value = OpLoad %uint %source ; FAULT
OpStore %result_pointer %value
%even = OpIEqual %bool %id %u0
OpSelectionMerge %never None
OpBranchConditional %even %left %right
%left = OpLabel
OpReturn
%right = OpLabel
OpReturn
%never = OpLabel
OpStore %source %u0
OpUnreachable
%orphan = OpLabel
%ignored = OpLoad %uint %source
*/
CASE(unreachable_code)
{
    run_with_index(g);
    EXPECT_RESULTS(TWIN(5, 0));
}

/* A store that needs a branch comes between OpSampledImage and its two uses. */
/* shader sampled_image_stays_in_its_block.comp
%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%Sampled = OpTypeSampledImage %Image
%Sampler = OpTypeSampler
%Image_pointer = OpTypePointer UniformConstant %Image
%Sampler_pointer = OpTypePointer UniformConstant %Sampler
%image = OpVariable %Image_pointer UniformConstant
OpDecorate %image DescriptorSet 1
OpDecorate %image Binding 0
%sampler = OpVariable %Sampler_pointer UniformConstant
OpDecorate %sampler DescriptorSet 1
OpDecorate %sampler Binding 1
; main
%what = OpLoad %Image %image
%how = OpLoad %Sampler %sampler
%pair = OpSampledImage %Sampled %what %how
%target = OpAccessChain %word_pointer %results %u0 %input
OpStore %target %u4 ; FAULT buffer-bounds
%first = OpImageSampleExplicitLod %uvec4 %pair %origin Lod %f0
%second = OpImageGather %uvec4 %pair %origin %u0
%both = OpIAdd %uvec4 %first %second
%red = OpCompositeExtract %uint %both 0
OpStore %result_pointer %red
*/
CASE(sampled_image_stays_in_its_block)
{
    struct set *set = SET({0, SAMPLED_IMAGE}, {1, SAMPLER});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_view(g, set, 1, 0, VK_NULL_HANDLE, make_sampler(g, NULL));
    SET_INPUTS(TWIN(1, 5000));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(20, TWIN(4, UNTOUCHED));
}

/* shader signed_built_in.comp target=vulkan1.1
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %global_id
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%int = OpTypeInt 32 1
%ivec3 = OpTypeVector %int 3
%zero = OpConstant %int 0
%step = OpConstant %int 512
%words = OpTypeRuntimeArray %int
OpDecorate %words ArrayStride 4
%Words = OpTypeStruct %words
%Words_pointer = OpTypePointer StorageBuffer %Words
%word_pointer = OpTypePointer StorageBuffer %int
%results = OpVariable %Words_pointer StorageBuffer
OpDecorate %Words Block
OpMemberDecorate %Words 0 Offset 0
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
%id_pointer = OpTypePointer Input %ivec3
%global_id = OpVariable %id_pointer Input
OpDecorate %global_id BuiltIn GlobalInvocationId
%main_type = OpTypeFunction %void
%main = OpFunction %void None %main_type
%entry = OpLabel
%ids = OpLoad %ivec3 %global_id
%id = OpCompositeExtract %int %ids 0
%index = OpIMul %int %id %step
%target = OpAccessChain %word_pointer %results %zero %index
OpStore %target %id ; FAULT buffer-bounds index=4096 invocation~2
OpReturn
OpFunctionEnd
*/
CASE(signed_built_in)
{
    run(g, PIPELINE(0), TWIN(2, 3));
    EXPECT_WORDS(g->results->words + 512, 1);
}

/* FragCoord is declared and not listed; BuiltIn and the descriptor's decorations come through groups. */
/* shader unlisted_built_in.frag target=vulkan1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %color
OpExecutionMode %main OriginUpperLeft
OpDecorate %place DescriptorSet 0
OpDecorate %place Binding 1
OpDecorate %place NonWritable
%place = OpDecorationGroup
OpGroupDecorate %place %inputs
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec4 = OpTypeVector %float 4
%u0 = OpConstant %uint 0
%words = OpTypeRuntimeArray %uint
OpDecorate %words ArrayStride 4
%Words = OpTypeStruct %words
OpDecorate %Words BufferBlock
OpMemberDecorate %Words 0 Offset 0
%Words_pointer = OpTypePointer Uniform %Words
%word_pointer = OpTypePointer Uniform %uint
%inputs = OpVariable %Words_pointer Uniform
%coord_pointer = OpTypePointer Input %vec4
%coord = OpVariable %coord_pointer Input
OpDecorate %coord BuiltIn FragCoord
%color_pointer = OpTypePointer Output %uint
%color = OpVariable %color_pointer Output
OpDecorate %color Location 0
%main_type = OpTypeFunction %void
%main = OpFunction %void None %main_type
%entry = OpLabel
%first = OpAccessChain %word_pointer %inputs %u0 %u0
%index = OpLoad %uint %first
%source = OpAccessChain %word_pointer %inputs %u0 %index
%value = OpLoad %uint %source ; FAULT buffer-bounds set=0 binding=1 count=16
OpStore %color %value
OpReturn
OpFunctionEnd
*/
CASE(unlisted_built_in, .api_version = VK_API_VERSION_1_0)
{
    struct pipeline *pipeline = PIPELINE(.target = IMAGE(.value = 9));
    SET_INPUTS(TWIN(1, 5000), 5);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(5, 0));
}

/* One function serves two entry points. The other's binding is not even in the layout. */
/* shader shared_function.comp target=vulkan1.1
OpEntryPoint GLCompute %main "main"
OpEntryPoint GLCompute %other "other"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpExecutionMode %main LocalSize 1 1 1
OpExecutionMode %other LocalSize 1 1 1
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0
%u7 = OpConstant %uint 7
%words = OpTypeRuntimeArray %uint
OpDecorate %words ArrayStride 4
%Words = OpTypeStruct %words
OpDecorate %Words Block
OpMemberDecorate %Words 0 Offset 0
%Words_pointer = OpTypePointer StorageBuffer %Words
%word_pointer = OpTypePointer StorageBuffer %uint
%results = OpVariable %Words_pointer StorageBuffer
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
%absent = OpVariable %Words_pointer StorageBuffer
OpDecorate %absent DescriptorSet 5
OpDecorate %absent Binding 9
%main_type = OpTypeFunction %void
%store = OpFunction %void None %main_type
%store_start = OpLabel
%target = OpAccessChain %word_pointer %results %u0 %u7
OpStore %target %u7 ; FAULT buffer-bounds index=28 limit=28
OpReturn
OpFunctionEnd
%other = OpFunction %void None %main_type
%other_start = OpLabel
%elsewhere = OpAccessChain %word_pointer %absent %u0 %u0
OpStore %elsewhere %u7
%first_call = OpFunctionCall %void %store
OpReturn
OpFunctionEnd
%main = OpFunction %void None %main_type
%main_start = OpLabel
%second_call = OpFunctionCall %void %store
OpReturn
OpFunctionEnd
*/
CASE(shared_function)
{
    write_range(g, g->standard_set, 0, 0, g->results, 0, TWIN(32, 28));
    run(g, PIPELINE(0), 1);
    EXPECT_WORDS(g->results->words + 7, TWIN(7, UNTOUCHED));
}

/* The application has not enabled the device scope, which the log's atomics would need. */
/* shader memory_model.comp
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(set = 0, binding = 0) queuefamilycoherent buffer Coherent { uint coherent_results[]; };
void main()
{
    uint i = inputs[0];
    coherent_results[0] = inputs[i]; // FAULT
    atomicStore(coherent_results[i], 6u, gl_ScopeQueueFamily, gl_StorageSemanticsBuffer, gl_SemanticsRelease); // FAULT
}
*/
CASE(memory_model, .needs = "vulkanMemoryModel", ALL_BUILDS)
{
    run_with_index(g);
    EXPECT_RESULTS(TWIN(5, 0), TWIN(6, UNTOUCHED));
}

/* Structures with the members of spvsan's own, laid out otherwise or not at all. */
/* shader look_alike_types.comp target=vulkan1.3
struct Pair { uint a, b; };
struct Root { uvec2 address; };
layout(push_constant) uniform Push { layout(offset = 8) uvec2 address; } push;
layout(set = 0, binding = 1, std140) readonly buffer Spread { uint spread[]; };
Root root;
void main()
{
    uint local[2] = uint[](1, 2);
    Pair pair = Pair(inputs[inputs[0]], local[inputs[1] & 1]); // FAULT buffer-bounds
    root.address = push.address;
    results[0] = pair.a;
    results[1] = pair.b + root.address.y + spread[inputs[2]];
}
*/
CASE(look_alike_types, .needs = "maintenance4", ALL_BUILDS)
{
    struct pipeline *pipeline = PIPELINE(.push_size = 16);
    SET_INPUTS(TWIN(1, 5000), 5, 1, 0, 300);
    PUSH(pipeline, 0, 0, 0, 40);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(5, 0), 342);
}

/* shader short_circuits.comp
bool is_set(uint i) { return inputs[i] != 0; } // FAULT
void main()
{
    uint i = inputs[0], n = 0;
    for (uint k = 0; k < 3 && (k < 2 || is_set(i)); k += inputs[i] > 9 ? 2 : 1) // FAULT
        n++;
    results[0] = n;
}
*/
CASE(short_circuits, .builds = "plain debug optimized stripped")
{
    run_with_index(g);
    EXPECT_RESULTS(TWIN(3, 2));
}

/* shader no_sites.comp
#version 460
void main() {}
*/
TRAP(no_sites, .builds = "plain debug stripped")
{
    run(g, PIPELINE(.no_standard_set = true), 1);
    EXPECT_RESULTS(UNTOUCHED);
}

/* The second operand of these is a pointer that the instruction writes through. */
/* shader written_operands.comp
%glsl = OpExtInstImport "GLSL.std.450"
%floats = OpTypeRuntimeArray %float
OpDecorate %floats ArrayStride 4
%Floats = OpTypeStruct %floats
OpDecorate %Floats Block
OpMemberDecorate %Floats 0 Offset 0
%Floats_pointer = OpTypePointer StorageBuffer %Floats
%float_pointer = OpTypePointer StorageBuffer %float
%as_floats = OpVariable %Floats_pointer StorageBuffer
OpDecorate %as_floats DescriptorSet 0
OpDecorate %as_floats Binding 0
%number = OpConstant %float 2.5
; main
%whole = OpAccessChain %float_pointer %as_floats %u0 %input
%fraction = OpExtInst %float %glsl Modf %number %whole ; FAULT
OpStore %result_pointer %u1
*/
CASE(written_operands)
{
    run_with_index(g);
    EXPECT_RESULTS(1, TWIN(0x40000000, UNTOUCHED));
}
