/* Mismatches that many programs get away with. They are reported, and the access still runs. */
#include "harness.h"

/* shader storage_format.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D image;
void main()
{
    results[0] = imageLoad(image, ivec2(0)).x; // FAULT descriptor-mismatch "matches R8ui, but the shader declares R32ui"
}
*/
CASE(storage_format, ALL_BUILDS, .breaks = "StorageImage-FormatMismatch", .needs = "shaderStorageImageExtendedFormats")
{
    struct set *set = SET({0, STORAGE_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.format = TWIN(VK_FORMAT_R32_UINT, VK_FORMAT_R8_UINT), .value = 5));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT((g->results->words[0] & 0xFF) == 5);
}

/* shader no_declared_format.comp
layout(set = 1, binding = 0) writeonly uniform uimage2D image;
void main() { imageStore(image, ivec2(0), uvec4(6)); }
*/
TRAP(no_declared_format, .needs = "shaderStorageImageWriteWithoutFormat")
{
    struct set *set = SET({0, STORAGE_IMAGE});
    struct image *image = IMAGE(0);
    write_image(g, set, 0, 0, image);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_WORDS(read_image(g, image), 6);
}

static VkSampler make_filter(struct gpu *g, VkFilter filter, bool compares)
{
    return make_sampler(g, &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .magFilter = filter,
                                                  .compareEnable = compares, .compareOp = VK_COMPARE_OP_LESS});
}

/* shader linear_filter.comp
layout(set = 1, binding = 0) uniform usampler2D combined;
layout(set = 1, binding = 1) uniform utexture2D image;
layout(set = 1, binding = 2) uniform sampler filtering;
void main()
{
    results[0] = textureLod(combined, vec2(0.125), 0).x;                     // FAULT descriptor-mismatch vuid~04553
    results[1] = textureLod(usampler2D(image, filtering), vec2(0.125), 0).x; // FAULT descriptor-mismatch vuid~04553
    results[2] = texelFetch(combined, ivec2(0), 0).x;
}
*/
CASE(linear_filter, ALL_BUILDS, .breaks = "04553", .lavapipe_only = true)
{
    struct set *set = SET({0, COMBINED_IMAGE}, {1, SAMPLED_IMAGE}, {2, SAMPLER});
    VkSampler sampler = make_filter(g, TWIN(VK_FILTER_NEAREST, VK_FILTER_LINEAR), false);
    write_view(g, set, 0, 0, IMAGE(.value = 5)->view, sampler);
    write_image(g, set, 1, 0, IMAGE(.value = 6));
    write_view(g, set, 2, 0, VK_NULL_HANDLE, sampler);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT(g->results->words[0] && g->results->words[1]); /* What is filtered is undefined, but a skip would give 0. */
    EXPECT_WORDS(g->results->words + 2, 5);
}

/* shader comparison.comp
layout(set = 1, binding = 0) uniform sampler2DShadow shadow;
layout(set = 1, binding = 1) uniform texture2D depths;
layout(set = 1, binding = 2) uniform sampler plain;
void main()
{
    results[0] = uint(textureLod(shadow, vec3(0, 0, 0.25), 0));                // FAULT descriptor-mismatch "without compareEnable"
    results[1] = uint(textureLod(sampler2D(depths, plain), vec2(0), 0).x >= 0); // FAULT descriptor-mismatch "with compareEnable"
}
*/
CASE(comparison, ALL_BUILDS, .lavapipe_only = true)
{
    struct set *set = SET({0, COMBINED_IMAGE}, {1, SAMPLED_IMAGE}, {2, SAMPLER});
    struct image *image = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 1);
    write_view(g, set, 0, 0, image->view, make_filter(g, VK_FILTER_LINEAR, TWIN(true, false)));
    write_image(g, set, 1, 0, image);
    write_view(g, set, 2, 0, VK_NULL_HANDLE, make_filter(g, VK_FILTER_NEAREST, TWIN(false, true)));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(1, 1);
}
