/* A descriptor is judged against the variable that accesses it, and against no other that shares its binding. */
#include "harness.h"

/* shader view_types.comp
layout(set = 1, binding = 0) uniform usampler1D as_1d[];
layout(set = 1, binding = 0) uniform usampler2D as_2d[];
layout(set = 1, binding = 0) uniform usampler3D as_3d[];
layout(set = 1, binding = 0) uniform usamplerCube as_cube[];
layout(set = 1, binding = 0) uniform usampler1DArray as_1d_array[];
layout(set = 1, binding = 0) uniform usampler2DArray as_2d_array[];
layout(set = 1, binding = 0) uniform usamplerCubeArray as_cube_array[];
uint sample_one(uint i)
{
    switch (ID) {
    case 0: return textureLod(as_2d[i], vec2(0), 0).x; // FAULT index=5
    case 1: return textureLod(as_1d[i], 0, 0).x; // FAULT index=4
    case 2: return textureLod(as_3d[i], vec3(0), 0).x; // FAULT index=0
    case 3: return textureLod(as_cube[i], vec3(1), 0).x; // FAULT index=6
    case 4: return textureLod(as_1d_array[i], vec2(0), 0).x; // FAULT index=1
    case 5: return textureLod(as_2d_array[i], vec3(0), 0).x; // FAULT index=3
    default: return textureLod(as_cube_array[i], vec4(1), 0).x; // FAULT index=2
    }
}
void main() { results[ID] = sample_one(inputs[ID]); }
*/
CASE(view_types, .needs = BINDLESS "imageCubeArray", ALL_BUILDS)
{
    static const uint32_t wrong[] = {SHAPE_2D_ARRAY, SHAPE_1D_ARRAY, SHAPE_2D, SHAPE_CUBE_ARRAY,
                                     SHAPE_1D,       SHAPE_CUBE,     SHAPE_3D};
    struct set *set = SET({0, COMBINED_IMAGE, COUNT_OF(wrong), PARTIALLY_BOUND});
    for (uint32_t shape = 0; shape < COUNT_OF(wrong); shape++) {
        write_image(g, set, 0, shape, IMAGE(shape, .value = 10 + shape));
        g->inputs->words[shape] = TWIN(shape, wrong[shape]);
    }
    faults_are("descriptor-mismatch vuid~07752");
    run(g, PIPELINE(.sets = {set}), COUNT_OF(wrong));
    for (uint32_t shape = 0; shape < COUNT_OF(wrong); shape++)
        EXPECT_WORDS(g->results->words + shape, TWIN(10 + shape, 0));
}

/* shader numeric_types.comp
layout(set = 1, binding = 0) uniform sampler2D as_float[3];
layout(set = 1, binding = 0) uniform isampler2D as_signed[3];
layout(set = 1, binding = 0) uniform usampler2D as_unsigned[3];
layout(set = 1, binding = 1) uniform usamplerBuffer texels[2];
uint sample_one(uint bad)
{
    switch (ID) {
    case 0: return uint(textureLod(as_float[0 + bad], vec2(0), 0).x); // FAULT
    case 1: return texelFetch(as_signed[1 + bad], ivec2(0), 0).x; // FAULT
    case 2: return textureGather(as_unsigned[2 - 2 * bad], vec2(0)).x; // FAULT
    default: return texelFetch(texels[bad], 0).x; // FAULT binding=1
    }
}
void main() { results[ID] = sample_one(inputs[0]); }
*/
CASE(numeric_types, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 3, PARTIALLY_BOUND}, {1, UNIFORM_TEXELS, 2, PARTIALLY_BOUND});
    struct buffer *texels = make_counting_buffer(g, 16, 13);
    write_image(g, set, 0, 0, IMAGE(.format = VK_FORMAT_R32_SFLOAT, .value = 10));
    write_image(g, set, 0, 1, IMAGE(.format = VK_FORMAT_R32_SINT, .value = 11));
    write_image(g, set, 0, 2, IMAGE(.value = 12));
    write_texels(g, set, 1, 0, make_texel_view(g, texels, VK_FORMAT_R32_UINT, 0, 16));
    write_texels(g, set, 1, 1, make_texel_view(g, texels, VK_FORMAT_R32_SFLOAT, 0, 16));
    SET_INPUTS(TWIN(0, 1));
    faults_are("descriptor-mismatch vuid~07753");
    run(g, PIPELINE(.sets = {set}), 4);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(11, 0), TWIN(12, 0), TWIN(13, 0));
}

/* The operand, and not the image's type, says whether the texels are signed. */
/* shader extension_operand.comp target=vulkan1.2
OpEntryPoint GLCompute %main "main" %results %image
OpCapability Shader
OpMemoryModel Logical GLSL450
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%uvec2 = OpTypeVector %uint 2
%uvec4 = OpTypeVector %uint 4
%u0 = OpConstant %uint 0
%origin = OpConstantNull %uvec2
%Results = OpTypeStruct %uint
OpDecorate %Results Block
OpMemberDecorate %Results 0 Offset 0
%Results_pointer = OpTypePointer StorageBuffer %Results
%word_pointer = OpTypePointer StorageBuffer %uint
%results = OpVariable %Results_pointer StorageBuffer
OpDecorate %results DescriptorSet 0
OpDecorate %results Binding 0
%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%Image_pointer = OpTypePointer UniformConstant %Image
%image = OpVariable %Image_pointer UniformConstant
OpDecorate %image DescriptorSet 1
OpDecorate %image Binding 0
%main_type = OpTypeFunction %void
%main = OpFunction %void None %main_type
%entry = OpLabel
%handle = OpLoad %Image %image
%texel = OpImageFetch %uvec4 %handle %origin Lod|SignExtend %u0 ; FAULT descriptor-mismatch
%value = OpCompositeExtract %uint %texel 0
%result = OpAccessChain %word_pointer %results %u0
OpStore %result %value
OpReturn
OpFunctionEnd
*/
CASE(extension_operand)
{
    struct set *set = SET({0, SAMPLED_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.format = TWIN(VK_FORMAT_R32_SINT, VK_FORMAT_R32_UINT), .value = 5));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(5, 0));
}

/* shader sample_counts.comp
layout(set = 1, binding = 0) uniform usampler2D single[2];
layout(set = 1, binding = 0) uniform usampler2DMS multiple[2];
layout(push_constant) uniform Dispatch { uint which, element; };
void main()
{
    if (which == 0)
        results[0] = texelFetch(single[element], ivec2(0), 0).x; // FAULT descriptor-mismatch index=1 vuid~08725
    else
        results[1] = texelFetch(multiple[element], ivec2(0), 0).x; // FAULT descriptor-mismatch index=1 vuid~08726
}
*/
CASE(sample_counts, .needs = BINDLESS)
{
    struct image *images[] = {IMAGE(.value = 10), IMAGE(.value = 11, .samples = 4)};
    struct set *sets[] = {SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND}), SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND})};
    struct pipeline *pipeline = PIPELINE(.sets = {sets[0]}, .push_size = 8);
    for (uint32_t which = 0; which < 2; which++) {
        write_image(g, sets[which], 0, 0, images[which]);
        write_image(g, sets[which], 0, 1, images[!which]);
        pipeline->sets[1] = sets[which];
        bind_pipeline(g, pipeline);
        PUSH(pipeline, which, TWIN(0, 1));
        launch(g, pipeline, 1);
    }
    submit(g);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(11, 0));
}

/* shader comparison_samplers.comp
layout(set = 1, binding = 0) uniform texture2D images[2];
layout(set = 1, binding = 1) uniform sampler ordinary[2];
layout(set = 1, binding = 1) uniform samplerShadow comparing[2];
void main()
{
    results[0] = uint(textureLod(sampler2D(images[0], ordinary[0]), vec2(0), 0).x);
    float lit = textureLod(sampler2DShadow(images[inputs[0]], comparing[1]), vec3(0.25), 0); // FAULT
    results[1] = uint(lit);
}
*/
CASE(comparison_samplers, .needs = BINDLESS)
{
    VkSamplerCreateInfo less = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .compareEnable = VK_TRUE,
                                .compareOp = VK_COMPARE_OP_LESS};
    struct set *set = SET({0, SAMPLED_IMAGE, 2, PARTIALLY_BOUND}, {1, SAMPLER, 2});
    write_image(g, set, 0, 0, IMAGE(.format = VK_FORMAT_R8G8B8A8_UNORM, .value = 1));
    write_image(g, set, 0, 1, IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 0.5));
    write_view(g, set, 1, 0, VK_NULL_HANDLE, make_sampler(g, NULL));
    write_view(g, set, 1, 1, VK_NULL_HANDLE, make_sampler(g, &less));
    SET_INPUTS(TWIN(1, 0));
    faults_are("descriptor-mismatch binding=0 vuid~06479");
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(1, TWIN(1, 0));
}

/* shader unnormalized_sampler.comp
layout(set = 1, binding = 0) uniform usampler2D images[2];
void main()
{
    results[0] = textureLod(images[1], vec2(3), 0).x + texelFetchOffset(images[1], ivec2(0), 0, ivec2(1)).x;
    results[1] = textureLodOffset(images[inputs[0]], vec2(0), 0, ivec2(1)).x; // FAULT descriptor-mismatch index=1
}
*/
CASE(unnormalized_sampler, .needs = BINDLESS)
{
    VkSamplerCreateInfo in_texels = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .unnormalizedCoordinates = VK_TRUE,
                                     .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                     .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_view(g, set, 0, 1, IMAGE(.value = 11)->view, make_sampler(g, &in_texels));
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(22, TWIN(10, 0));
}

/* A query reads no texel, so the format's numeric type does not matter to it. */
/* shader query_ignores_format.comp
layout(set = 1, binding = 0) uniform sampler2D images[2];
void main() { results[0] = textureSize(images[inputs[0]], 0).x; }
*/
TRAP(query_ignores_format, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.size = 8));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(8);
}

/* shader element.comp
layout(set = 2, binding = 0) uniform usampler2D images[2];
layout(push_constant) uniform Dispatch { uint element, result; };
void main() { results[result] = textureLod(images[element], vec2(0), 0).x; } // FAULT descriptor-mismatch count=1
*/
/* shader element_as_3d.comp
layout(set = 2, binding = 0) uniform usampler3D images[2];
layout(push_constant) uniform Dispatch { uint element, result; };
void main() { results[result] = textureLod(images[element], vec3(0), 0).x; }
*/
CASE(good_dispatch_after_bad, .needs = BINDLESS)
{
    struct set *empty = make_set(g, NULL, 0, 0, NULL), *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_image(g, set, 0, 1, IMAGE(SHAPE_3D, .value = 11));
    struct pipeline *pipelines[] = {PIPELINE("element.comp", .sets = {empty, set}, .push_size = 8),
                                    PIPELINE("element_as_3d.comp", .sets = {empty, set}, .push_size = 8)};
    const uint32_t elements[] = {TWIN(0, 1), 1, 0};
    for (uint32_t i = 0; i < COUNT_OF(elements); i++) {
        bind_pipeline(g, pipelines[i % 2]);
        PUSH(pipelines[i % 2], elements[i], i);
        launch(g, pipelines[i % 2], 1);
    }
    submit(g);
    EXPECT_RESULTS(TWIN(10, 0), 11, 10);
}

/* The two modules differ in one constant, so their ids and word offsets are the same. */
/* shader same_ids.first.comp
void main() { results[2] = inputs[inputs[0]]; } // FAULT buffer-bounds index=8000
*/
/* shader same_ids.other.comp
void main() { results[3] = inputs[inputs[0]]; } // FAULT buffer-bounds index=8000
*/
CASE(same_ids, .builds = "plain stripped")
{
    SET_INPUTS(TWIN(1, 2000), 5);
    run(g, PIPELINE(".first.comp"), 1);
    run(g, PIPELINE(".other.comp"), 1);
    EXPECT_WORDS(g->results->words + 2, TWIN(5, 0), TWIN(5, 0));
}

/* shader buffer_aliases.comp
layout(set = 1, binding = 0) buffer Words { uint words[]; };
layout(set = 1, binding = 0) buffer Vectors { uvec4 vectors[]; };
void main()
{
    results[0] = words[inputs[0]];
    uvec4 vector = vectors[inputs[0]]; // FAULT buffer-bounds index=32 limit=32
    results[1] = vector.x;
}
*/
CASE(buffer_aliases, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 32, 100));
    SET_INPUTS(TWIN(1, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(101, 102), TWIN(104, 0));
}

/* shader unnormalized_with_offset.comp
layout(set = 1, binding = 0) uniform usampler2D image;
void main()
{
    results[0] = textureLodOffset(image, vec2(0), 0, ivec2(1, 0)).x; // FAULT descriptor-mismatch vuid~08611
}
*/
CASE(unnormalized_with_offset)
{
    VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .unnormalizedCoordinates = g->faulty,
                                .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    struct set *set = SET({0, COMBINED_IMAGE});
    write_view(g, set, 0, 0, IMAGE(.value = 7)->view, make_sampler(g, &info));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(7, 0));
}
