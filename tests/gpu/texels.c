/* Texel buffers, and the coordinates, layers, levels and samples of images. */
#include "harness.h"

static void run_on_image(struct gpu *g, VkDescriptorType type, VkImageView view, uint32_t count)
{
    struct set *set = SET({0, type});
    write_view(g, set, 0, 0, view, VK_NULL_HANDLE);
    faults_are("texel-bounds set=1 binding=0");
    run(g, PIPELINE(.sets = {set}), count);
}

/* The view is 8 texels of 4 bytes, or 2 of 16, in the middle of its buffer. */
/* shader texel_buffers.comp
layout(set = 1, binding = 0) uniform utextureBuffer vectors;
layout(set = 1, binding = 1, r32ui) uniform uimageBuffer words;
void main()
{
    int i = int(inputs[ID]);
    switch (ID) {
    case 0: results[0] = texelFetch(vectors, i).w; break; // FAULT binding=0 index=2 limit=2
    case 1: results[1] = imageLoad(words, i).x; break; // FAULT binding=1 index=-1 limit=8
    case 2: results[2] = imageAtomicAdd(words, i, 1u); break; // FAULT index=8 limit=8
    case 3: imageStore(words, i, uvec4(7)); // FAULT index=9 limit=8
    }
}
*/
CASE(texel_buffers, ALL_BUILDS)
{
    struct buffer *buffer = make_counting_buffer(g, 512, 36);
    struct set *set = SET({0, UNIFORM_TEXELS}, {1, STORAGE_TEXELS});
    write_texels(g, set, 0, 0, make_texel_view(g, buffer, VK_FORMAT_R32G32B32A32_UINT, 256, 32));
    write_texels(g, set, 1, 0, make_texel_view(g, buffer, VK_FORMAT_R32_UINT, 256, 32));
    SET_INPUTS(TWIN(1, 2), TWIN(0, -1), TWIN(5, 8), TWIN(6, 9));
    faults_are("texel-bounds");
    run(g, PIPELINE(.sets = {set}), 4);
    EXPECT_RESULTS(TWIN(107, 0), TWIN(100, 0), TWIN(105, 0));
    EXPECT_WORDS(buffer->words + 69, TWIN(106, 105), TWIN(7, 106), 107, 108, 109);
}

/* The view starts at level 1 and layer 1 of its image: it is 8 x 8, with 2 levels and 2 layers. */
/* shader each_axis.comp
layout(set = 1, binding = 0) uniform utexture2DArray image;
uint fetch_one(int bad)
{
    switch (ID) {
    case 0: return texelFetch(image, ivec3(7 + bad, 7, 1), 0).x; // FAULT index=8 limit=8
    case 1: return texelFetch(image, ivec3(0, -bad, 0), 0).x; // FAULT index=-1 limit=8
    case 2: return texelFetch(image, ivec3(0, 0, 1 + bad), 1).x; // FAULT index=2 limit=2 layer
    case 3: return texelFetch(image, ivec3(0), 1 + bad).x; // FAULT index=2 limit=2 level
    case 4: return texelFetch(image, ivec3(0), -bad).x; // FAULT index=-1 level
    case 5: return texelFetch(image, ivec3(0, 3 + bad, 0), 1).x; // FAULT index=4 limit=4
    case 6: return texelFetchOffset(image, ivec3(5 + bad, 0, 1), 0, ivec2(2, 0)).x; // FAULT index=8 limit=8
    case 7: return texelFetchOffset(image, ivec3(8, 1 - bad, 0), 0, ivec2(-1)).x; // FAULT index=-1
    default: return texelFetch(image, ivec3(0), 0).a * 0 + texelFetch(image, ivec3(8 * bad), 0).a; // FAULT
    }
}
void main() { results[ID] = fetch_one(int(inputs[0])); }
*/
CASE(each_axis, ALL_BUILDS)
{
    static const uint32_t clean[] = {11, 11, 12, 12, 11, 12, 11, 11, 1};
    struct image *image = IMAGE(SHAPE_2D_ARRAY, .size = 16, .levels = 4, .layers = 4, .value = 10);
    SET_INPUTS(TWIN(0, 1));
    run_on_image(g, SAMPLED_IMAGE, make_view(g, image, SHAPE_2D_ARRAY, (VkImageSubresourceRange){0, 1, 2, 1, 2}), 9);
    for (size_t i = 0; i < COUNT_OF(clean); i++)
        EXPECT_WORDS(g->results->words + i, TWIN(clean[i], 0));
}

/* shader each_shape.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D plane;
layout(set = 1, binding = 1, r32ui) uniform uimage1D line;
layout(set = 1, binding = 2, r32ui) uniform uimage3D volume;
layout(set = 1, binding = 3, r32ui) uniform uimageCube cube;
layout(set = 1, binding = 4, r32ui) uniform uimage1DArray lines;
layout(set = 1, binding = 5, r32ui) uniform uimage2DArray planes;
layout(set = 1, binding = 6, r32ui) uniform uimageCubeArray cubes;
uint read_one(int bad)
{
    switch (ID) {
    case 0: return imageAtomicAdd(plane, ivec2(3, 3 + bad), 1u); // FAULT index=4 limit=4
    case 1: return imageLoad(line, 3 + bad).x; // FAULT index=4 limit=4
    case 2: return imageLoad(volume, ivec3(3, 3, 3 + bad)).x; // FAULT index=4 limit=4
    case 3: return imageLoad(cube, ivec3(3, 3, 5 + bad)).x; // FAULT index=6 limit=6
    case 4: return imageLoad(lines, ivec2(3, 11 + bad)).x; // FAULT index=12 limit=12
    case 5: return imageAtomicMax(planes, ivec3(3, 3, 11 + bad), 1u); // FAULT index=12 limit=12
    default: return imageLoad(cubes, ivec3(3, 3, 11 + bad)).x; // FAULT index=12 limit=12
    }
}
void main() { results[ID] = read_one(int(inputs[0])); }
*/
CASE(each_shape, .needs = "imageCubeArray")
{
    struct binding bindings[SHAPE_CUBE_ARRAY + 1];
    for (uint32_t shape = 0; shape < COUNT_OF(bindings); shape++)
        bindings[shape] = (struct binding){shape, STORAGE_IMAGE};
    struct set *set = make_set(g, bindings, COUNT_OF(bindings), 0, NULL);
    for (uint32_t shape = 0; shape < COUNT_OF(bindings); shape++)
        write_image(g, set, shape, 0, IMAGE(shape, .layers = shape >= SHAPE_1D_ARRAY ? 12 : 0, .value = 10 + shape));
    SET_INPUTS(TWIN(0, 1));
    faults_are("texel-bounds");
    run(g, PIPELINE(.sets = {set}), COUNT_OF(bindings));
    for (uint32_t shape = 0; shape < COUNT_OF(bindings); shape++)
        EXPECT_WORDS(g->results->words + shape, TWIN(10 + shape, 0));
}

/* shader fetched_sample.comp
layout(set = 1, binding = 0) uniform utexture2DMS image;
void main() { results[0] = texelFetch(image, ivec2(3), int(inputs[0])).x; } // FAULT index=4 limit=4 sample
*/
CASE(fetched_sample)
{
    SET_INPUTS(TWIN(3, 4));
    run_on_image(g, SAMPLED_IMAGE, IMAGE(.size = 8, .samples = 4, .value = 10)->view, 1);
    EXPECT_RESULTS(TWIN(10, 0));
}

/* shader stored_sample.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2DMS image;
void main()
{
    results[0] = imageLoad(image, ivec2(3), int(inputs[0])).x; // FAULT index=4 limit=4 sample
    results[1] = imageAtomicAdd(image, ivec2(3), int(inputs[0]), 1u); // FAULT index=4 limit=4 sample
}
*/
CASE(stored_sample, .needs = "shaderStorageImageMultisample")
{
    SET_INPUTS(TWIN(3, 4));
    run_on_image(g, STORAGE_IMAGE, IMAGE(.size = 8, .samples = 4, .value = 10)->view, 1);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(10, 0));
}

/* shader unsigned_coordinates.comp
%Image = OpTypeImage %uint 2D 0 0 0 1 Unknown
%Image_pointer = OpTypePointer UniformConstant %Image
%image = OpVariable %Image_pointer UniformConstant
OpDecorate %image DescriptorSet 1
OpDecorate %image Binding 0
%far = OpConstant %uint 1000
; main
%handle = OpLoad %Image %image
%longer_than_needed = OpCompositeConstruct %uvec3 %u3 %input %far
%texel = OpImageFetch %uvec4 %handle %longer_than_needed ; FAULT index=4 limit=4
%red = OpCompositeExtract %uint %texel 0
OpStore %result_pointer %red
*/
CASE(unsigned_coordinates)
{
    SET_INPUTS(TWIN(3, 4));
    run_on_image(g, SAMPLED_IMAGE, IMAGE(.value = 10)->view, 1);
    EXPECT_RESULTS(TWIN(10, 0));
}

/* shader each_element_has_its_size.comp
layout(local_size_x = 4) in;
layout(set = 1, binding = 0) uniform utexture2D images[];
void main()
{
    results[ID] = texelFetch(images[nonuniformEXT(ID % 2)], ivec2(inputs[ID]), 0).x; // FAULT texel-bounds limit=2 count=1
}
*/
CASE(each_element_has_its_size, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, SAMPLED_IMAGE, 2});
    write_image(g, set, 0, 0, IMAGE(.size = 8, .value = 10));
    write_image(g, set, 0, 1, IMAGE(.size = 2, .value = 11));
    SET_INPUTS(7, 1, 2, TWIN(0, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(10, 11, 10, TWIN(11, 0));
}

/* shader store_outside_the_view.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D image;
void main() { imageStore(image, ivec2(inputs[ID], 0), uvec4(7)); }
*/
TRAP(store_outside_the_view)
{
    struct image *image = IMAGE(.value = 10);
    SET_INPUTS(3, 4, -1);
    run_on_image(g, STORAGE_IMAGE, image->view, 3);
    EXPECT_WORDS(read_image(g, image), 10, 10, 10, 7, 10);
}

/* shader sampling_has_no_bounds.comp
layout(set = 1, binding = 0) uniform usampler2DArray image;
void main()
{
    float far = float(inputs[0]);
    results[0] = textureLod(image, vec3(far, -far, far), far).x + textureGather(image, vec3(far)).x;
}
*/
TRAP(sampling_has_no_bounds)
{
    struct set *set = SET({0, COMBINED_IMAGE});
    write_image(g, set, 0, 0, IMAGE(SHAPE_2D_ARRAY, .levels = 2, .value = 10));
    SET_INPUTS(50);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(21);
}
