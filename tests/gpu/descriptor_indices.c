/* Each form of descriptor array, and each form of index into one. */
#include "harness.h"

/* Element N holds 10 + N. */
static struct set *fill(struct gpu *g, struct set *set, uint32_t binding, uint32_t count)
{
    VkDescriptorType type = describe_write(set, binding, 0).descriptorType;
    for (uint32_t i = 0; i < count; i++) {
        if (type == UNIFORM_BUFFER || type == STORAGE_BUFFER)
            write_buffer(g, set, binding, i, make_counting_buffer(g, 16, 10 + i));
        else
            write_image(g, set, binding, i, IMAGE(.value = 10 + i));
    }
    return set;
}

/* shader buffers.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform Uniforms { uint value; } uniforms[3];
layout(set = 1, binding = 5) buffer Storage { uint words[]; } storage[];
void main()
{
    uint i = inputs[ID % 4];
    switch (ID / 4) {
    case 0: results[ID] = uniforms[nonuniformEXT(i)].value; break; // FAULT binding=0
    case 1: results[ID] = storage[nonuniformEXT(i)].words[0]; break; // FAULT binding=5
    case 2: results[ID] = atomicOr(storage[nonuniformEXT(i)].words[1], 0); break; // FAULT binding=5
    case 3: results[ID] = storage[nonuniformEXT(i)].words.length(); break; // FAULT binding=5
    case 4: storage[nonuniformEXT(i)].words[2] = 99; // FAULT binding=5
    }
}
*/
CASE(buffers, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, UNIFORM_BUFFER, 3}, {5, STORAGE_BUFFER, 8, .variable_count = 3});
    struct buffer *last = make_counting_buffer(g, 16, 12);
    write_buffer(g, fill(g, fill(g, set, 0, 3), 5, 2), 5, 2, last);
    SET_INPUTS(0, 1, TWIN(2, 3), 1);
    faults_are("descriptor-index index=3 limit=3 count=1");
    run(g, PIPELINE(.sets = {set}), 5);
    EXPECT_RESULTS(10, 11, TWIN(12, 0), 11, 10, 11, TWIN(12, 0), 11, 11, 12, TWIN(13, 0), 12, 4, 4, TWIN(4, 0), 4);
    EXPECT_WORDS(last->words, 12, 13, TWIN(99, 14));
}

/* shader single_descriptors.comp
layout(set = 1, binding = 0) uniform usampler2D image;
layout(set = 1, binding = 1) uniform Uniforms { uint value; };
layout(set = 1, binding = 2) buffer Storage { uint word; };
void main()
{
    if (inputs[0] == 0)
        results[ID] = 1;
    else if (ID == 0)
        results[ID] = textureLod(image, vec2(0), 0).x; // FAULT descriptor-unwritten binding=0
    else if (ID == 1)
        results[ID] = value; // FAULT descriptor-unwritten binding=1
    else
        results[ID] = atomicAdd(word, 1); // FAULT descriptor-unwritten binding=2
}
*/
CASE(single_descriptors, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 1, PARTIALLY_BOUND}, {1, UNIFORM_BUFFER, 1, PARTIALLY_BOUND},
                          {2, STORAGE_BUFFER, 1, PARTIALLY_BOUND});
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 3);
    EXPECT_RESULTS(TWIN(1, 0), TWIN(1, 0), TWIN(1, 0));
}

/* shader declared_shorter_than_binding.comp
layout(set = 1, binding = 0) uniform usampler2D images[2];
void main() { results[0] = textureLod(images[inputs[0]], vec2(0), 0).x; } // FAULT descriptor-index index=2 limit=2
*/
CASE(declared_shorter_than_binding, .needs = BINDLESS)
{
    SET_INPUTS(TWIN(1, 2));
    run(g, PIPELINE(.sets = {fill(g, SET({0, COMBINED_IMAGE, 4}), 0, 4)}), 1);
    EXPECT_RESULTS(TWIN(11, 0));
}

/* shader declared_longer_than_variable_count.comp
layout(set = 1, binding = 0) uniform usampler2D images[8];
void main() { results[0] = textureLod(images[2], vec2(0), 0).x; } // FAULT descriptor-index index=2 limit=2
*/
CASE(declared_longer_than_variable_count, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 8, .variable_count = TWIN(3, 2)});
    run(g, PIPELINE(.sets = {fill(g, set, 0, TWIN(3, 2))}), 1);
    EXPECT_RESULTS(TWIN(12, 0));
}

/* shader specialized_length.comp
layout(constant_id = 0) const uint half_length = 8;
layout(set = 1, binding = 0) uniform usampler2D images[half_length * 2];
void main() { results[0] = textureLod(images[inputs[0]], vec2(0), 0).x; } // FAULT descriptor-index index=2 limit=2
*/
CASE(specialized_length, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(2);
    run(g, PIPELINE(.sets = {fill(g, SET({0, COMBINED_IMAGE, 4}), 0, 4)}, .constants = WORDS(TWIN(2, 1))), 1);
    EXPECT_RESULTS(TWIN(12, 0));
}

/* shader specialized_index.comp
layout(constant_id = 0) const uint bad_by_default = 9;
layout(constant_id = 1) const uint good_by_default = 0;
layout(set = 1, binding = 0) uniform usampler2D images[3];
void main()
{
    results[0] = textureLod(images[bad_by_default], vec2(0), 0).x;
    results[1] = textureLod(images[good_by_default], vec2(0), 0).x; // FAULT descriptor-index index=3 limit=3
}
*/
CASE(specialized_index, .needs = BINDLESS)
{
    run(g, PIPELINE(.sets = {fill(g, SET({0, COMBINED_IMAGE, 3}), 0, 3)}, .constants = WORDS(1, TWIN(2, 3))), 1);
    EXPECT_RESULTS(11, TWIN(12, 0));
}

/* shader index_widths.comp
OpCapability Int8
OpCapability Int16
OpCapability Int64
%char = OpTypeInt 8 1
%short = OpTypeInt 16 1
%ulong = OpTypeInt 64 0
%list = OpTypeArray %Words %u2
%list_pointer = OpTypePointer StorageBuffer %list
%buffers = OpVariable %list_pointer StorageBuffer
OpDecorate %buffers DescriptorSet 1
OpDecorate %buffers Binding 0
; main
%signed = OpBitcast %int %input
OpSelectionMerge %done None
OpSwitch %id %wide 0 %by_int 1 %by_short 2 %by_char
%by_int = OpLabel
%p0 = OpAccessChain %word_pointer %buffers %signed %u0 %u0
%v0 = OpLoad %uint %p0 ; FAULT descriptor-index index=-1 limit=2
OpBranch %done
%by_short = OpLabel
%i1 = OpSConvert %short %signed
%p1 = OpAccessChain %word_pointer %buffers %i1 %u0 %u0
%v1 = OpLoad %uint %p1 ; FAULT descriptor-index index=-1
OpBranch %done
%by_char = OpLabel
%i2 = OpSConvert %char %signed
%p2 = OpAccessChain %word_pointer %buffers %i2 %u0 %u0
%v2 = OpLoad %uint %p2 ; FAULT descriptor-index index=-1
OpBranch %done
%wide = OpLabel
%halves = OpCompositeConstruct %uvec2 %u1 %input
%i3 = OpBitcast %ulong %halves
%p3 = OpAccessChain %word_pointer %buffers %i3 %u0 %u0
%v3 = OpLoad %uint %p3 ; FAULT descriptor-index
OpBranch %done
%done = OpLabel
%value = OpPhi %uint %v0 %by_int %v1 %by_short %v2 %by_char %v3 %wide
OpStore %result_pointer %value
*/
CASE(index_widths, .needs = BINDLESS "shaderInt8 shaderInt16 shaderInt64")
{
    SET_INPUTS(TWIN(1, -1), TWIN(1, -1), TWIN(1, -1), TWIN(0, 1));
    run(g, PIPELINE(.sets = {fill(g, SET({0, STORAGE_BUFFER, 2}), 0, 2)}), 4);
    EXPECT_RESULTS(TWIN(11, 0), TWIN(11, 0), TWIN(11, 0), TWIN(11, 0));
}

/* shader almost_proven_indices.comp
layout(set = 1, binding = 0) uniform usampler2D images[3];
#define SAMPLE(index) textureLod(images[index], vec2(0), 0).x
uint sample_one(uint u, int i)
{
    switch (ID) {
    case 0: return SAMPLE(u & 3); // FAULT
    case 1: return SAMPLE(u % 4); // FAULT
    case 2: return SAMPLE(min(u, 3)); // FAULT
    case 3: return SAMPLE(min(i, 2)); // FAULT
    case 4: return SAMPLE(u << 30 >> 30); // FAULT
    case 5: return i < 3 ? SAMPLE(i) : 1; // FAULT
    case 6: return u <= 3 ? SAMPLE(u) : 1; // FAULT
    case 7: return u - 3 < 1 || u < 3 ? SAMPLE(u) : 1; // FAULT
    case 8: return i + 1 < 3 ? SAMPLE(clamp(i, -1, 2)) : 12; // FAULT
    case 9: return uint(i) + 1 <= 3 ? SAMPLE(uint(i)) : 1; // FAULT
    default: return SAMPLE(bitfieldExtract(i, 0, 3)); // FAULT
    }
}
void main() { results[ID] = sample_one(inputs[0], int(inputs[1])); }
*/
CASE(almost_proven_indices, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(TWIN(2, 3), TWIN(2, -1));
    faults_are("descriptor-index limit=3");
    run(g, PIPELINE(.sets = {fill(g, SET({0, COMBINED_IMAGE, 3}), 0, 3)}), 11);
    for (size_t i = 0; i < 11; i++)
        EXPECT_WORDS(g->results->words + i, TWIN(12, 0));
}

/* shader separate_samplers.comp
layout(set = 1, binding = 0) uniform utexture2D images[3];
layout(set = 1, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 2) uniform usampler2D combined;
#define SAMPLE(i, s) textureLod(usampler2D(images[i], samplers[s]), vec2(0), 0).x
uint sample_one(uint bad)
{
    switch (ID) {
    case 0: return SAMPLE(2 + bad, 1); // FAULT descriptor-index binding=0 index=3 limit=3
    case 1: return SAMPLE(2, 1 + bad); // FAULT descriptor-index binding=1 index=2 limit=2
    case 2: return SAMPLE(2, 1 - bad); // FAULT descriptor-unwritten binding=1 index=0
    case 3: return SAMPLE(2 + bad, 1 + bad); // FAULT descriptor-index
    case 4: return texelFetch(images[2 + bad], ivec2(0), 0).x; // FAULT descriptor-index binding=0
    default: return textureLod(combined, vec2(0), 0).x;
    }
}
void main() { results[ID] = sample_one(inputs[0]); }
*/
CASE(separate_samplers, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, SAMPLED_IMAGE, 3}, {1, SAMPLER, 2, PARTIALLY_BOUND}, {2, COMBINED_IMAGE});
    write_view(g, fill(g, fill(g, set, 0, 3), 2, 1), 1, 1, VK_NULL_HANDLE, make_sampler(g, NULL));
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 6);
    EXPECT_RESULTS(TWIN(12, 0), TWIN(12, 0), TWIN(12, 0), TWIN(12, 0), TWIN(12, 0), 10);
}

/* shader input_attachments.frag target=vulkan1.1
layout(set = 1, binding = 0, input_attachment_index = 0) uniform usubpassInput attachments[1];
layout(location = 0) out uint color;
void main() { color = 1 + subpassLoad(attachments[inputs[0]]).x; } // FAULT descriptor-index index=1 limit=1 count=16
*/
CASE(input_attachments, .needs = STAGE_STORES "shaderInputAttachmentArrayDynamicIndexing")
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, .stages = VK_SHADER_STAGE_FRAGMENT_BIT});
    struct image *attachment = IMAGE(.value = 6);
    write_image(g, set, 0, 0, attachment);
    struct pipeline *pipeline = PIPELINE(.sets = {set}, .input_attachment = attachment);
    SET_INPUTS(TWIN(0, 1));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target) + 15, TWIN(7, 1));
}

/* shader index_before_range.comp
layout(set = 1, binding = 0) buffer Storage { uint words[2]; } storage[2];
void main()
{
    if (ID == 0)
        results[0] = storage[inputs[0]].words[inputs[1]]; // FAULT descriptor-index
    else
        results[1] = storage[inputs[2]].words[inputs[1]]; // FAULT descriptor-unwritten
}
*/
CASE(index_before_range, .needs = BINDLESS)
{
    SET_INPUTS(TWIN(0, 2), TWIN(1, 50), TWIN(0, 1));
    run(g, PIPELINE(.sets = {fill(g, SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND}), 0, 1)}), 2);
    EXPECT_RESULTS(TWIN(11, 0), TWIN(11, 0));
}

/* shader null_descriptors.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D images[2];
layout(set = 1, binding = 1) buffer Storage { uint words[]; } storage[2];
layout(set = 1, binding = 2) uniform samplerCube cube;
layout(set = 1, binding = 3) uniform usamplerBuffer texels;
void main()
{
    uint i = inputs[0];
    storage[0].words[0x3FFFFFFF * inputs[1]] = 1;
    results[0] = imageLoad(images[i], ivec2(9)).x; // FAULT descriptor-unwritten binding=0
    results[1] = storage[i].words[1000]; // FAULT descriptor-unwritten binding=1
    results[2] = imageAtomicAdd(images[0], ivec2(9), 1u) * 0 + uint(textureLod(cube, vec3(1), 0).x);
    results[3] = texelFetch(texels, 7).x;
}
*/
CASE(null_descriptors, .needs = BINDLESS "VK_EXT_robustness2 nullDescriptor")
{
    struct set *set = SET({0, STORAGE_IMAGE, 2, PARTIALLY_BOUND}, {1, STORAGE_BUFFER, 2, PARTIALLY_BOUND},
                          {2, COMBINED_IMAGE}, {3, UNIFORM_TEXELS});
    write_image(g, set, 0, 0, NULL);
    write_buffer(g, set, 1, 0, NULL);
    write_image(g, set, 2, 0, NULL);
    write_texels(g, set, 3, 0, VK_NULL_HANDLE);
    SET_INPUTS(TWIN(0, 1), 3);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(0, 0, 0, 0);
}
