/* nonuniform-index. The result of a divergent access is the driver's to choose, so only clean twins verify it. */
#include "harness/harness.h"

static struct set *two_of_each(struct gpu *g)
{
    struct set *set = SET({0, SAMPLED_IMAGE, 2}, {1, SAMPLER, 2}, {2, STORAGE_IMAGE, 2}, {3, STORAGE_BUFFER, 2},
                          {4, UNIFORM_BUFFER, 2}, {5, COMBINED_IMAGE, 2});
    for (uint32_t i = 0; i < 2; i++) {
        write_image(g, set, 0, i, IMAGE(.value = 10 + i));
        write_view(g, set, 1, i, VK_NULL_HANDLE, make_sampler(g, NULL));
        write_image(g, set, 2, i, IMAGE(.value = 20 + i));
        write_buffer(g, set, 3, i, make_counting_buffer(g, 16, 30 + i));
        write_buffer(g, set, 4, i, make_counting_buffer(g, 16, 40 + i));
        write_image(g, set, 5, i, IMAGE(.value = 50 + i));
    }
    return set;
}

/* shader every_resource.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform utexture2D textures[2];
layout(set = 1, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 2, r32ui) uniform uimage2D images[2];
layout(set = 1, binding = 3) buffer Storage { uint word, other; } storage[2];
layout(set = 1, binding = 4) uniform Uniform { uint word; } uniforms[2];
layout(set = 1, binding = 5) uniform usampler2D combined[2];
uint fetch(usampler2D image)
{
    return texelFetch(image, ivec2(0), 0).x; // FAULT nonuniform-index binding=5
}
void main()
{
    uint i = inputs[ID];
    uint sum = textureLod(usampler2D(textures[i], samplers[0]), vec2(0), 0).x; // FAULT nonuniform-index binding=0
    sum += textureLod(usampler2D(textures[0], samplers[i]), vec2(0), 0).x; // FAULT nonuniform-index binding=1
    imageStore(images[i], ivec2(0), uvec4(1)); // FAULT nonuniform-index set=1 binding=2 vuid~10149
    storage[i].other = 1; // FAULT nonuniform-index binding=3 "NonUniform"
    sum += uniforms[i].word; // FAULT nonuniform-index binding=4
    sum += fetch(combined[i]);
    results[ID] = inputs[4] != 0 ? sum : 1;
}
*/
CASE(every_resource, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(1, 1, TWIN(1, 0), 1, TWIN(1, 0));
    run(g, PIPELINE(.sets = {two_of_each(g)}), 1);
    EXPECT_RESULTS(TWIN(11 + 10 + 41 + 51, 1));
}

/* shader marked.comp
layout(local_size_x = 2) in;
layout(set = 1, binding = 0) uniform utexture2D textures[2];
layout(set = 1, binding = 1) uniform sampler samplers[2];
layout(set = 1, binding = 2, r32ui) uniform uimage2D images[2];
layout(set = 1, binding = 3) buffer Storage { uint words[]; } storage[2];
layout(set = 1, binding = 5) uniform usampler2D combined[2];
uint fetch(usampler2D image) { return texelFetch(image, ivec2(0), 0).x; }
void main()
{
    nonuniformEXT uint declared = ID;
    uint sum = textureLod(usampler2D(textures[nonuniformEXT(ID)], samplers[0]), vec2(0), 0).x;
    sum += textureLod(nonuniformEXT(usampler2D(textures[ID], samplers[ID])), vec2(0), 0).x;
    sum += imageAtomicAdd(images[nonuniformEXT(int(ID))], ivec2(0), 0);
    sum += storage[declared].words[0];
    sum += fetch(combined[nonuniformEXT(ID)]);
    results[ID] = sum;
}
*/
TRAP(marked, .needs = BINDLESS, ALL_BUILDS)
{
    run(g, PIPELINE(.sets = {two_of_each(g)}), 1);
    EXPECT_RESULTS(120);
    EXPECT(g->results->words[1] > 120); /* Lavapipe itself ignores one of the marks. */
}

/* It differs between workgroups, between iterations and in inactive invocations, but never in one access. */
/* shader dynamically_uniform.comp
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 2) in;
layout(set = 1, binding = 3) buffer Storage { uint word; } storage[2];
void main()
{
    uint sum = storage[ID / 2].word;
    for (uint n = 0; n < inputs[0]; n++)
        sum += storage[n].word;
    if (ID % 2 == 1)
        sum += storage[ID % 2].word;
    results[ID] = sum + storage[subgroupBroadcastFirst(ID % 2)].word;
}
*/
TRAP(dynamically_uniform, .needs = BINDLESS, ALL_BUILDS)
{
    SET_INPUTS(2);
    run(g, PIPELINE(.sets = {two_of_each(g)}), 2);
    EXPECT_RESULTS(121, 152, 122, 153);
}

/* shader counter_after_loop.comp target=vulkan1.0
layout(local_size_x = 2) in;
layout(set = 1, binding = 5) uniform usampler2D combined[2];
void main()
{
    uint n = 0;
    while (n < inputs[ID])
        n++;
    results[2 + ID] = texelFetch(combined[n], ivec2(0), 0).x; // FAULT nonuniform-index
    results[ID] = n;
}
*/
CASE(counter_after_loop, .needs = "shaderSampledImageArrayDynamicIndexing", .api_version = VK_API_VERSION_1_0,
     .builds = "plain optimized")
{
    SET_INPUTS(1, TWIN(1, 0));
    run(g, PIPELINE(.sets = {two_of_each(g)}), 1);
    EXPECT_RESULTS(1, TWIN(1, 0));
}

/* shader bad_index_is_one_fault.comp
layout(local_size_x = 2) in;
layout(set = 1, binding = 5) uniform usampler2D combined[2];
void main()
{
    results[ID] = texelFetch(combined[inputs[ID]], ivec2(0), 0).x; // FAULT descriptor-index
}
*/
CASE(bad_index_is_one_fault, .needs = BINDLESS)
{
    SET_INPUTS(1, TWIN(1, 2));
    run(g, PIPELINE(.sets = {two_of_each(g)}), 1);
    EXPECT_RESULTS(51, TWIN(51, 0));
}

/* texel-bounds asks for each image's size, which lavapipe cannot compile for such an index without a mark. */
/* shader storage_images.comp target=vulkan1.0
layout(local_size_x = 2) in;
layout(set = 1, binding = 2, r32ui) uniform uimage2D images[2];
uint add(uint i) { return imageAtomicAdd(images[i], ivec2(1), 0); } // FAULT nonuniform-index
void main()
{
    uint i = inputs[ID];
    results[2 + ID] = imageLoad(images[i], ivec2(0)).x + add(i); // FAULT nonuniform-index
    results[ID] = i;
}
*/
CASE(storage_images, .api_version = VK_API_VERSION_1_0, .builds = "plain optimized", .lavapipe_only = true,
     .needs = "shaderStorageImageArrayDynamicIndexing")
{
    SET_INPUTS(1, TWIN(1, 0));
    run(g, PIPELINE(.sets = {two_of_each(g)}), 1);
    EXPECT_RESULTS(1, TWIN(1, 0));
    if (!g->faulty)
        EXPECT_WORDS(g->results->words + 2, 42, 42);
}

/* shader storage_texels.comp
layout(local_size_x = 2) in;
layout(set = 1, binding = 0, r32ui) uniform uimageBuffer texels[2];
void main()
{
    results[ID] = imageLoad(texels[inputs[ID]], 0).x / 2; // FAULT nonuniform-index
}
*/
CASE(storage_texels, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_TEXELS, 2});
    for (uint32_t i = 0; i < 2; i++)
        write_texels(g, set, 0, i, make_texel_view(g, make_counting_buffer(g, 16, 30 + i), VK_FORMAT_R32_UINT, 0, 16));
    SET_INPUTS(1, TWIN(1, 0));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(15, 15);
}

/* shader storage_image_parameter.comp
OpCapability StorageImageArrayDynamicIndexing
%image = OpTypeImage %uint 2D 0 0 0 2 R32ui
%pair = OpTypeArray %image %u2
%pair_pointer = OpTypePointer UniformConstant %pair
%image_pointer = OpTypePointer UniformConstant %image
%images = OpVariable %pair_pointer UniformConstant
OpDecorate %images DescriptorSet 1
OpDecorate %images Binding 2
%corner = OpConstantNull %uvec2
%reader_type = OpTypeFunction %uint %image_pointer
%read = OpFunction %uint None %reader_type
%source = OpFunctionParameter %image_pointer
%read_entry = OpLabel
%handle = OpLoad %image %source
%texel = OpImageRead %uvec4 %handle %corner
%red = OpCompositeExtract %uint %texel 0
OpReturnValue %red
OpFunctionEnd
; main
%chosen = OpAccessChain %image_pointer %images %input
%got = OpFunctionCall %uint %read %chosen
OpStore %result_pointer %got
*/
TRAP(storage_image_parameter, .needs = BINDLESS)
{
    SET_INPUTS(1, 0);
    run(g, PIPELINE(.sets = {two_of_each(g)}), 2);
    EXPECT_RESULTS(21, 20);
}

/* ---- Fragments ---- */

/* shader by_column.frag
layout(set = 1, binding = 5) uniform usampler2D combined[2];
layout(location = 0) out uint color;
void main()
{
    uint slot = inputs[uint(gl_FragCoord.x)];
    uint texel = texture(combined[slot], gl_FragCoord.xy / 4).x; // FAULT nonuniform-index stage=fragment
    color = texel / 2;
}
*/
CASE(fragments_by_column, .needs = BINDLESS)
{
    SET_INPUTS(1, TWIN(1, 0), 1, 1);
    struct pipeline *pipeline = PIPELINE("by_column.frag", .sets = {two_of_each(g)});
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 25, 25, 25, 25);
}

/* Two draws of one command may share a subgroup, each with an index of its own. */
TRAP(several_draws, .needs = BINDLESS "multiDrawIndirect")
{
    SET_INPUTS(1, 0, 1, 1);
    struct pipeline *pipeline = PIPELINE("by_column.frag", .sets = {two_of_each(g)});
    struct buffer *draws = make_buffer(g, 32);
    set_words(draws, WORDS(3, 1, 0, 0, 3, 1, 0, 0));
    bind_pipeline(g, pipeline);
    begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdDrawIndirect(commands(g), draws->handle, 0, 2, 16);
    vkCmdEndRenderPass(commands(g));
    submit(g);
    EXPECT_WORDS(read_image(g, pipeline->target), 25, 25, 25, 25);
}

/* shader first_pixel.vert
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? -0.4 : -1, gl_VertexIndex == 2 ? -0.4 : -1, 0, 1);
}
*/
/* shader helpers.frag
layout(set = 1, binding = 5) uniform usampler2D combined[2];
layout(location = 0) out uint color;
void main()
{
    color = texture(combined[uint(gl_FragCoord.x) % 2], gl_FragCoord.xy / 4).x;
}
*/
TRAP(helpers, .needs = BINDLESS)
{
    struct pipeline *pipeline = PIPELINE("first_pixel.vert helpers.frag", .sets = {two_of_each(g)});
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 50, 0, 0, 0);
}

/* shader odd_columns_demoted.frag target=vulkan1.3
#extension GL_EXT_demote_to_helper_invocation : require
layout(set = 1, binding = 5) uniform usampler2D combined[2];
layout(location = 0) out uint color;
void main()
{
    uint slot = uint(gl_FragCoord.x) % 2;
    if (slot == 1)
        demote;
    color = texture(combined[slot], gl_FragCoord.xy / 4).x;
}
*/
TRAP(odd_columns_demoted, .needs = BINDLESS "shaderDemoteToHelperInvocation")
{
    struct pipeline *pipeline = PIPELINE(.sets = {two_of_each(g)});
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 50, 0, 50, 0);
}

/* shader odd_columns_discarded.frag
layout(set = 1, binding = 5) uniform usampler2D combined[2];
layout(location = 0) out uint color;
void main()
{
    uint slot = uint(gl_FragCoord.x) % 2;
    if (slot == 1)
        discard;
    color = texelFetch(combined[slot], ivec2(0), 0).x;
}
*/
TRAP(odd_columns_discarded, .needs = BINDLESS)
{
    struct pipeline *pipeline = PIPELINE(.sets = {two_of_each(g)});
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 50, 0, 50, 0);
}

/* The compiler leaves the mark before the conversion, where drivers do not look. */
/* shader mark_before_a_conversion.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform usampler2D textures[2];
void main()
{
    float slot = float(inputs[ID]);
    results[ID] = textureLod(textures[int(nonuniformEXT(slot))], vec2(0), 0).x; // FAULT nonuniform-index
    results[4 + ID] = textureLod(textures[nonuniformEXT(int(slot))], vec2(0), 0).x;
}
*/
CASE(mark_before_a_conversion, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2});
    write_image(g, set, 0, 0, IMAGE(.value = 20));
    write_image(g, set, 0, 1, IMAGE(.value = 21));
    SET_INPUTS(1, 1, TWIN(1, 0), 1);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_WORDS(g->results->words + 4, 21, 21, TWIN(21, 20), 21);
}
