/* Handles and pointers that reach their access through copies, parameters, returns, selects, phis and variables. */
#include "harness.h"

/* Binding 0: images 10, 11 and an unwritten one. Binding 1: image 12. Binding 2: a sampler and an unwritten one. */
static struct set *make_images(struct gpu *g, VkDescriptorType type)
{
    struct set *set = SET({0, type, 3, PARTIALLY_BOUND}, {1, type}, {2, SAMPLER, 2, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_image(g, set, 0, 1, IMAGE(.value = 11));
    write_image(g, set, 1, 0, IMAGE(.value = 12));
    write_view(g, set, 2, 0, VK_NULL_HANDLE, make_sampler(g, NULL));
    return set;
}

/* shader image_parameters.comp
layout(set = 1, binding = 0) uniform usampler2D images[3];
layout(set = 1, binding = 1) uniform usampler2D single;
uint inner(usampler2D image) { return textureLod(image, vec2(0), 0).x; } // FAULT descriptor-index binding=0 index=3
uint outer(usampler2D ignored, usampler2D image) { return inner(image); }
uint of_array(usampler2D all[3], uint i) { return textureLod(all[i], vec2(0), 0).x; } // FAULT descriptor-unwritten
void main()
{
    results[0] = outer(images[inputs[2]], single);
    results[1] = outer(single, images[inputs[0]]);
    results[2] = of_array(images, inputs[1]);
}
*/
CASE(image_parameters, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(TWIN(1, 3), TWIN(0, 2), 2);
    run(g, PIPELINE(.sets = {make_images(g, COMBINED_IMAGE)}), 1);
    EXPECT_RESULTS(12, TWIN(11, 0), TWIN(10, 0));
}

/* shader separate_parameters.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform utexture2D images[];
layout(set = 1, binding = 2) uniform sampler samplers[];
uint sample_with(utexture2D image, sampler how)
{
    return textureLod(nonuniformEXT(usampler2D(image, how)), vec2(0), 0).x; // @sample
}
void main() { results[ID] = sample_with(images[nonuniformEXT(inputs[ID])], samplers[nonuniformEXT(inputs[4 + ID])]); }
*/
CASE(separate_parameters, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(0, TWIN(1, 7), 1, 1, 0, 0, TWIN(0, 1), 0);
    if (g->faulty) {
        expect_report("descriptor-index @sample binding=0 index=7 limit=3 count=1");
        expect_report("descriptor-unwritten @sample binding=2 index=1 count=1");
    }
    run(g, PIPELINE(.sets = {make_images(g, SAMPLED_IMAGE)}), 1);
    EXPECT_RESULTS(10, TWIN(11, 0), TWIN(11, 0), 11);
}

/* As HLSL front ends pass them: loaded first, and used in another block or function. */
/* shader loaded_handles.comp
%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%Sampled = OpTypeSampledImage %Image
%Sampler = OpTypeSampler
%Images = OpTypeArray %Image %u3
%Samplers = OpTypeArray %Sampler %u2
%Images_pointer = OpTypePointer UniformConstant %Images
%Samplers_pointer = OpTypePointer UniformConstant %Samplers
%Image_pointer = OpTypePointer UniformConstant %Image
%Sampler_pointer = OpTypePointer UniformConstant %Sampler
%images = OpVariable %Images_pointer UniformConstant
OpDecorate %images DescriptorSet 1
OpDecorate %images Binding 0
%samplers = OpVariable %Samplers_pointer UniformConstant
OpDecorate %samplers DescriptorSet 1
OpDecorate %samplers Binding 2
%sample_type = OpTypeFunction %uint %Image %Sampler
%sample = OpFunction %uint None %sample_type
%image = OpFunctionParameter %Image
%sampler = OpFunctionParameter %Sampler
%start = OpLabel
%pair = OpSampledImage %Sampled %image %sampler
%texel = OpImageSampleExplicitLod %uvec4 %pair %origin Lod %f0 ; FAULT descriptor-index index=3
%unpaired = OpImage %Image %pair
%corner = OpCompositeConstruct %uvec2 %u0 %u0
%fetched = OpImageFetch %uvec4 %unpaired %corner Lod %u0 ; FAULT descriptor-index index=3
%both = OpIAdd %uvec4 %texel %fetched
%red = OpCompositeExtract %uint %both 0
OpReturnValue %red
OpFunctionEnd
; main
%element = OpAccessChain %Image_pointer %images %input
%copied_element = OpCopyObject %Image_pointer %element
%loaded = OpLoad %Image %copied_element
%first = OpAccessChain %Sampler_pointer %samplers %u0
%how = OpLoad %Sampler %first
%wanted = OpIEqual %bool %id %u0
OpSelectionMerge %done None
OpBranchConditional %wanted %use %done
%use = OpLabel
%copy = OpCopyObject %Image %loaded
%value = OpFunctionCall %uint %sample %copy %how
OpStore %result_pointer %value
OpBranch %done
%done = OpLabel
*/
CASE(loaded_handles, .needs = BINDLESS)
{
    SET_INPUTS(TWIN(1, 3), 2); /* The second invocation loads an unwritten handle and never uses it. */
    run(g, PIPELINE(.sets = {make_images(g, SAMPLED_IMAGE)}), 2);
    EXPECT_RESULTS(TWIN(22, 0), UNTOUCHED);
}

/* shader copied_sampled_image.comp
OpCapability ShaderNonUniform
OpCapability SampledImageArrayNonUniformIndexing
OpExtension "SPV_EXT_descriptor_indexing"
%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%Sampled = OpTypeSampledImage %Image
%List = OpTypeArray %Sampled %u3
%List_pointer = OpTypePointer UniformConstant %List
%Sampled_pointer = OpTypePointer UniformConstant %Sampled
%images = OpVariable %List_pointer UniformConstant
OpDecorate %images DescriptorSet 1
OpDecorate %images Binding 0
OpDecorate %copy NonUniform
; main
%element = OpAccessChain %Sampled_pointer %images %input
%loaded = OpLoad %Sampled %element
%copy = OpCopyObject %Sampled %loaded
OpBranch %loop
%loop = OpLabel
%round = OpPhi %uint %u0 %entry %next %loop
%sum = OpPhi %uint %u1 %entry %more %loop
%texel = OpImageSampleExplicitLod %uvec4 %copy %origin Lod %f0 ; FAULT descriptor-unwritten index=2 count=1
%red = OpCompositeExtract %uint %texel 0
%more = OpIAdd %uint %sum %red
%next = OpIAdd %uint %round %u1
%again = OpULessThan %bool %next %u3
OpLoopMerge %done %loop None
OpBranchConditional %again %loop %done
%done = OpLabel
OpStore %result_pointer %more
*/
CASE(copied_sampled_image, .needs = BINDLESS)
{
    SET_INPUTS(0, TWIN(1, 2));
    run(g, PIPELINE(.sets = {make_images(g, COMBINED_IMAGE)}), 2);
    EXPECT_RESULTS(31, TWIN(34, 1));
}

/* shader texel_pointers.comp
%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui
%List = OpTypeArray %Image %u3
%List_pointer = OpTypePointer UniformConstant %List
%Image_pointer = OpTypePointer UniformConstant %Image
%texel_pointer = OpTypePointer Image %uint
%images = OpVariable %List_pointer UniformConstant
OpDecorate %images DescriptorSet 1
OpDecorate %images Binding 0
%corner = OpConstantNull %uvec2
; main
%element = OpAccessChain %Image_pointer %images %input
%texel = OpImageTexelPointer %texel_pointer %element %corner %u0
%wanted = OpIEqual %bool %id %u0
OpSelectionMerge %done None
OpBranchConditional %wanted %use %done
%use = OpLabel
%copy = OpCopyObject %texel_pointer %texel
%first = OpAtomicIIncrement %uint %copy %u1 %u0 ; FAULT descriptor-unwritten count=1
%second = OpAtomicLoad %uint %texel %u1 %u0 ; FAULT descriptor-unwritten count=1
%sum = OpIAdd %uint %first %second
OpStore %result_pointer %sum
OpBranch %done
%done = OpLabel
*/
CASE(texel_pointers, .needs = BINDLESS)
{
    SET_INPUTS(TWIN(1, 2), 2);
    run(g, PIPELINE(.sets = {make_images(g, STORAGE_IMAGE)}), 2);
    EXPECT_RESULTS(TWIN(23, 0), UNTOUCHED);
}

#define VARIABLE_POINTERS "variablePointers variablePointersStorageBuffer "

/* Leaves the results 16 words, so that the two buffers of the standard set differ in size. */
static void run_with_short_results(struct gpu *g, uint32_t count)
{
    write_range(g, g->standard_set, 0, 0, g->results, 0, 64);
    for (uint32_t i = 8; i < STANDARD_WORDS; i++)
        g->inputs->words[i] = 100 + i;
    run(g, PIPELINE(0), count);
}

/* shader selected_pointer.comp
OpCapability VariablePointers
; main
%in_inputs = OpAccessChain %word_pointer %inputs %u0 %input
%in_results = OpAccessChain %word_pointer %results %u0 %input
%first = OpIEqual %bool %id %u0
%chosen = OpSelect %word_pointer %first %in_inputs %in_results
%value = OpLoad %uint %chosen ; FAULT buffer-bounds binding=0 index=64 limit=64 count=1
OpStore %result_pointer %value
*/
CASE(selected_pointer, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(500, TWIN(15, 16));
    run_with_short_results(g, 2);
    EXPECT_RESULTS(600, TWIN(UNTOUCHED, 0));
}

/* shader merged_blocks.comp
OpCapability VariablePointers
; main
%first = OpIEqual %bool %id %u0
OpSelectionMerge %merge None
OpBranchConditional %first %then %merge
%then = OpLabel
OpBranch %merge
%merge = OpLabel
%block = OpPhi %Words_pointer %inputs %then %results %entry
%element = OpAccessChain %word_pointer %block %u0 %input
%value = OpLoad %uint %element ; FAULT buffer-bounds binding=0 index=64 limit=64 count=1
OpStore %result_pointer %value
*/
CASE(merged_blocks, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(500, TWIN(15, 16));
    run_with_short_results(g, 2);
    EXPECT_RESULTS(600, TWIN(UNTOUCHED, 0));
}

/* The pointer ends one past the range in the clean twin too, unused. */
/* shader walking_pointer.comp
OpCapability VariablePointers
OpDecorate %word_pointer ArrayStride 4
; main
OpBranch %loop
%loop = OpLabel
%cursor = OpPhi %word_pointer %result_pointer %entry %advanced %loop
%round = OpPhi %uint %u0 %entry %next %loop
OpStore %cursor %round ; FAULT buffer-bounds index=64 limit=64
%advanced = OpPtrAccessChain %word_pointer %cursor %u1
%next = OpIAdd %uint %round %u1
%again = OpULessThan %bool %next %input
OpLoopMerge %done %loop None
OpBranchConditional %again %loop %done
%done = OpLabel
*/
CASE(walking_pointer, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(TWIN(16, 17));
    run_with_short_results(g, 1);
    EXPECT_WORDS(g->results->words + 14, 14, 15, UNTOUCHED);
}

/* Steps back from an element that is itself past the range. */
/* shader negative_step.comp
OpCapability VariablePointers
OpDecorate %word_pointer ArrayStride 4
%u16 = OpConstant %uint 16
; main
%end = OpAccessChain %word_pointer %results %u0 %u16
%step = OpBitcast %int %input
%element = OpPtrAccessChain %word_pointer %end %step
OpStore %element %u3 ; FAULT buffer-bounds count=1
*/
CASE(negative_step, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(-1, TWIN(-16, -17));
    run_with_short_results(g, 2);
    EXPECT_WORDS(g->results->words + 15, 3);
    EXPECT_RESULTS(TWIN(3, UNTOUCHED));
}

/* shader passed_and_returned.comp
OpCapability VariablePointers
%find_type = OpTypeFunction %word_pointer %Words_pointer %uint
%read_type = OpTypeFunction %uint %word_pointer
%find = OpFunction %word_pointer None %find_type
%block = OpFunctionParameter %Words_pointer
%index = OpFunctionParameter %uint
%find_start = OpLabel
%found = OpAccessChain %word_pointer %block %u0 %index
OpReturnValue %found
OpFunctionEnd
%read = OpFunction %uint None %read_type
%where = OpFunctionParameter %word_pointer
%read_start = OpLabel
%word = OpLoad %uint %where ; FAULT buffer-bounds binding=0 index=64 limit=64
OpReturnValue %word
OpFunctionEnd
; main
%in_inputs = OpFunctionCall %word_pointer %find %inputs %input
%in_results = OpFunctionCall %word_pointer %find %results %input
%first = OpFunctionCall %uint %read %in_inputs
%second = OpFunctionCall %uint %read %in_results
%sum = OpIAdd %uint %first %second
OpStore %result_pointer %sum
*/
CASE(passed_and_returned, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(TWIN(15, 16));
    run_with_short_results(g, 1);
    EXPECT_RESULTS(TWIN(115 + UNTOUCHED, 116));
}

/* shader pointer_in_variable.comp
OpCapability VariablePointers
%slot_pointer = OpTypePointer Private %word_pointer
%slot = OpVariable %slot_pointer Private
; main
%element = OpAccessChain %word_pointer %results %u0 %input
OpStore %slot %input_pointer
%early = OpLoad %word_pointer %slot
OpStore %slot %element
%late = OpLoad %word_pointer %slot
%value = OpLoad %uint %early
OpStore %late %value ; FAULT buffer-bounds binding=0 index=64 limit=64
*/
CASE(pointer_in_variable, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(TWIN(15, 16));
    run_with_short_results(g, 1);
    EXPECT_WORDS(g->results->words + 15, TWIN(15, UNTOUCHED), UNTOUCHED);
}

/* shader selected_with_null.comp
OpCapability VariablePointers
%null = OpConstantNull %word_pointer
; main
%first = OpIEqual %bool %id %u0
%element = OpAccessChain %word_pointer %results %u0 %input
%chosen = OpSelect %word_pointer %first %element %null
OpSelectionMerge %done None
OpBranchConditional %first %use %done
%use = OpLabel
OpStore %chosen %u3 ; FAULT buffer-bounds index=64
OpBranch %done
%done = OpLabel
*/
CASE(selected_with_null, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(TWIN(15, 16), 900);
    run_with_short_results(g, 2);
    EXPECT_WORDS(g->results->words + 15, TWIN(3, UNTOUCHED), UNTOUCHED);
}

/* shader selected_shared_pointer.comp
OpCapability VariablePointers
%Short = OpTypeArray %uint %u2
%Long = OpTypeArray %uint %u4
%Short_pointer = OpTypePointer Workgroup %Short
%Long_pointer = OpTypePointer Workgroup %Long
%shared_pointer = OpTypePointer Workgroup %uint
%short = OpVariable %Short_pointer Workgroup
%long = OpVariable %Long_pointer Workgroup
; main
%in_short = OpAccessChain %shared_pointer %short %input
%in_long = OpAccessChain %shared_pointer %long %input
%first = OpIEqual %bool %id %u0
%chosen = OpSelect %shared_pointer %first %in_long %in_short
OpStore %chosen %u4 ; FAULT array-bounds index=2 limit=2 count=1
%value = OpLoad %uint %chosen ; FAULT array-bounds index=2 limit=2 count=1
OpStore %result_pointer %value
*/
CASE(selected_shared_pointer, .needs = VARIABLE_POINTERS)
{
    SET_INPUTS(3, TWIN(1, 2));
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(4, TWIN(4, 0));
}
