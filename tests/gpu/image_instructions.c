/* Every image instruction, through a descriptor that is past its array, unwritten or destroyed. Only element 1 of each
 * array is usable, so steering a bad access to element 0 would crash. Each instruction has an invocation of its own,
 * and so keeps its operands. */
#include "harness.h"

#define SPARSE "shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyImage2D "

enum flaw {
    PAST_END,
    UNWRITTEN,
    DESTROYED,
};

enum {
    FLOATS,
    DEPTHS,
    STORAGE,
    MULTISAMPLED,
    FETCHED_TEXELS,
    STORED_TEXELS,
    BINDING_COUNT,
};

struct resources {
    struct set *set;
    struct image *storage;
    struct buffer *texels;
};

/* Returns what element `index` now refers to, in `views`. */
static void write_element(struct gpu *g, struct resources *resources, uint32_t index, uint64_t views[BINDING_COUNT])
{
    VkSamplerCreateInfo less = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .compareEnable = VK_TRUE,
                                .compareOp = VK_COMPARE_OP_LESS};
    /* lavapipe's sparse instructions crash on ordinary images. */
    VkImageCreateFlags flags = is_needed(g, "sparseResidencyImage2D")
                                   ? VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT
                                   : 0;
    const struct image *images[] = {
        [FLOATS] = IMAGE(.format = VK_FORMAT_R32_SFLOAT, .value = 7, .levels = 2, .flags = flags),
        [DEPTHS] = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 0.5, .flags = flags),
        [STORAGE] = resources->storage = IMAGE(.value = 8, .flags = flags),
        [MULTISAMPLED] = IMAGE(.samples = 4, .value = 9),
    };
    resources->texels = make_counting_buffer(g, 64, 20);
    for (uint32_t binding = 0; binding < BINDING_COUNT; binding++) {
        if (binding < COUNT_OF(images)) {
            views[binding] = (uint64_t)images[binding]->view;
            write_view(g, resources->set, binding, index, images[binding]->view,
                       make_sampler(g, binding == DEPTHS ? &less : NULL));
        } else {
            VkBufferView view = make_texel_view(g, resources->texels, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE);
            views[binding] = (uint64_t)view;
            write_texels(g, resources->set, binding, index, view);
        }
    }
}

static struct resources make_resources(struct gpu *g, enum flaw flaw)
{
    static const char *const faults[] = {
        [PAST_END] = "descriptor-index index=3 limit=3",
        [UNWRITTEN] = "descriptor-unwritten index=2",
        [DESTROYED] = "descriptor-destroyed index=2",
    };
    struct resources resources = {
        SET({FLOATS, COMBINED_IMAGE, 3, PARTIALLY_BOUND}, {DEPTHS, COMBINED_IMAGE, 3, PARTIALLY_BOUND},
            {STORAGE, STORAGE_IMAGE, 3, PARTIALLY_BOUND}, {MULTISAMPLED, COMBINED_IMAGE, 3, PARTIALLY_BOUND},
            {FETCHED_TEXELS, UNIFORM_TEXELS, 3, PARTIALLY_BOUND}, {STORED_TEXELS, STORAGE_TEXELS, 3, PARTIALLY_BOUND})};
    uint64_t views[BINDING_COUNT];
    if (flaw == DESTROYED) {
        write_element(g, &resources, 2, views);
        for (size_t i = 0; i < BINDING_COUNT; i++)
            DESTROY(views[i]);
    }
    write_element(g, &resources, 1, views);
    SET_INPUTS(TWIN(1, flaw == PAST_END ? 3 : 2));
    faults_are("%s set=1", faults[flaw]);
    return resources;
}

#define EXPECT_OR_ZEROS(memory, ...) expect_or_zeros(g, memory, WORDS(__VA_ARGS__), __LINE__)
static void expect_or_zeros(struct gpu *g, const uint32_t *memory, const uint32_t *clean, size_t count, int line)
{
    expect_words(memory, TWIN(clean, allocate(g, count * sizeof(*clean))), count, __FILE__, line);
}

/* shader sample.comp
layout(set = 1, binding = 0) uniform sampler2D floats[];
layout(set = 1, binding = 1) uniform sampler2DShadow depths[];
layout(set = 1, binding = 3) uniform usampler2DMS multisampled[];
const ivec2 offsets[4] = ivec2[](ivec2(0), ivec2(1), ivec2(0, 1), ivec2(1, 0));
float sample_one(uint i)
{
    const vec2 uv = vec2(0.4), none = vec2(0);
    switch (ID) {
    case 0: return textureLod(floats[i], uv, 1).x; // FAULT binding=0 instruction~OpImageSampleExplicitLod
    case 1: return textureGrad(floats[i], uv, none, none).x; // FAULT
    case 2: return textureLodOffset(floats[i], uv, 0, ivec2(1)).x; // FAULT
    case 3: return textureProjLod(floats[i], vec3(uv, 1), 0).x; // FAULT instruction~OpImageSampleProjExplicitLod
    case 4: return textureLod(depths[i], vec3(uv, 0.25), 0); // FAULT binding=1 instruction~DrefExplicitLod
    case 5: return textureProjLod(depths[i], vec4(uv, 0.25, 1), 0); // FAULT instruction~ProjDrefExplicitLod
    case 6: return textureGather(floats[i], uv).w; // FAULT instruction~OpImageGather
    case 7: return textureGatherOffsets(floats[i], uv, offsets).y; // FAULT
    case 8: return textureGather(depths[i], uv, 0.25).z; // FAULT instruction~OpImageDrefGather
    case 9: return texelFetch(floats[i], ivec2(1), 1).x; // FAULT instruction~OpImageFetch
    case 10: return texelFetch(multisampled[i], ivec2(1), 3).x; // FAULT binding=3
    case 11: return textureSize(floats[i], 1).y; // FAULT instruction~OpImageQuerySizeLod
    case 12: return textureSize(multisampled[i]).x; // FAULT instruction~OpImageQuerySize
    case 13: return textureQueryLevels(floats[i]); // FAULT instruction~OpImageQueryLevels
    case 14: return textureSamples(multisampled[i]); // FAULT instruction~OpImageQuerySamples
    default: return textureLod(floats[i], vec2(-40, 1e9), 0).a; // FAULT
    }
}
void main() { results[ID] = uint(sample_one(inputs[0])); }
*/
static void sample(struct gpu *g, enum flaw flaw)
{
    run(g, PIPELINE("sample.comp", .sets = {make_resources(g, flaw).set}), 16);
    EXPECT_OR_ZEROS(g->results->words, 8, 7, 7, 7, 1, 1, 7, 7, 1, 8, 9, 2, 4, 2, 4, 1);
}

/* shader store.comp
layout(set = 1, binding = 2, r32ui) uniform uimage2D images[];
layout(set = 1, binding = 4) uniform usamplerBuffer fetched[];
layout(set = 1, binding = 5, r32ui) uniform uimageBuffer stored[];
uint access_one(uint i)
{
    ivec2 at = ivec2(ID % 4, ID / 4);
    switch (ID) {
    case 0: imageStore(images[i], at, uvec4(30)); return 0; // FAULT binding=2 instruction~OpImageWrite
    case 1: return imageAtomicAdd(images[i], at, 1u); // FAULT instruction~OpAtomicIAdd
    case 2: return imageAtomicCompSwap(images[i], at, 8u, 31u); // FAULT instruction~OpAtomicCompareExchange
    case 3: return imageAtomicExchange(images[i], at, 32u); // FAULT
    case 4: return imageLoad(images[i], at).x; // FAULT instruction~OpImageRead
    case 5: return imageSize(images[i]).x; // FAULT
    case 6: imageStore(stored[i], 0, uvec4(33)); return 0; // FAULT binding=5
    case 7: return imageAtomicMax(stored[i], 1, 34u); // FAULT
    case 8: return imageLoad(stored[i], 2).x; // FAULT
    case 9: return imageSize(stored[i]); // FAULT
    case 10: return texelFetch(fetched[i], 3).x; // FAULT binding=4
    default: return textureSize(fetched[i]); // FAULT
    }
}
void main() { results[ID] = access_one(inputs[0]); }
*/
static void store(struct gpu *g, enum flaw flaw)
{
    struct resources resources = make_resources(g, flaw);
    run(g, PIPELINE("store.comp", .sets = {resources.set}), 12);
    EXPECT_OR_ZEROS(g->results->words, 0, 8, 8, 8, 8, 4, 0, 21, 22, 16, 23, 16);
    EXPECT_WORDS(read_image(g, resources.storage), TWIN(30, 8), TWIN(9, 8), TWIN(31, 8), TWIN(32, 8));
    EXPECT_WORDS(resources.texels->words, TWIN(33, 20), TWIN(34, 21));
}

/* Whole quads take each branch, so the derivatives are defined. */
/* shader implicit.frag
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
layout(set = 1, binding = 0) uniform sampler2D floats[];
layout(set = 1, binding = 1) uniform sampler2DShadow depths[];
layout(location = 0) out uint color;
float sample_one(uint i, uint which)
{
    vec2 uv = gl_FragCoord.xy / 4;
    vec4 texel;
    switch (which) {
    case 0: return texture(floats[i], uv).x; // FAULT instruction~OpImageSampleImplicitLod
    case 1: return texture(floats[i], uv, 1).x; // FAULT
    case 2: return textureProj(floats[i], vec3(uv, 1)).x; // FAULT instruction~OpImageSampleProjImplicitLod
    case 3: return texture(depths[i], vec3(uv, 0.25)); // FAULT instruction~OpImageSampleDrefImplicitLod
    case 4: return textureProj(depths[i], vec4(uv, 0.25, 1)); // FAULT instruction~OpImageSampleProjDrefImplicitLod
    case 5: return round(textureQueryLod(floats[i], uv * 2).y); // FAULT instruction~OpImageQueryLod
    case 6: return textureClampARB(floats[i], uv, 1).x; // FAULT
    case 7: sparseTextureARB(floats[i], uv, texel); return texel.x; // FAULT instruction~OpImageSparseSampleImplicitLod
    default: sparseTextureARB(depths[i], vec3(uv, 0.25), texel.x); return texel.x; // FAULT instruction~SparseSampleDref
    }
}
layout(push_constant) uniform Draw { uint which; };
void main() { color = results[which] = uint(sample_one(inputs[0], which)); }
*/
static void implicit(struct gpu *g, enum flaw flaw)
{
    struct pipeline *pipeline = PIPELINE("implicit.frag", .sets = {make_resources(g, flaw).set}, .push_size = 4);
    bind_pipeline(g, pipeline);
    for (uint32_t which = 0; which < 9; which++) {
        PUSH(pipeline, which);
        launch(g, pipeline, 3);
    }
    submit(g);
    EXPECT_OR_ZEROS(g->results->words, 7, 8, 7, 1, 1, 1, 8, 7, 1);
}

/* shader sparse.comp
#extension GL_ARB_sparse_texture2 : require
layout(set = 1, binding = 0) uniform sampler2D floats[];
layout(set = 1, binding = 1) uniform sampler2DShadow depths[];
layout(set = 1, binding = 2, r32ui) uniform uimage2D images[];
void main()
{
    const vec2 uv = vec2(0.4);
    uint i = inputs[0];
    vec4 texel;
    uvec4 bits;
    int code;
    switch (ID) {
    case 0: code = sparseTextureLodARB(floats[i], uv, 0, texel); break; // FAULT instruction~SparseSampleExplicitLod
    case 1: code = sparseTextureLodARB(depths[i], vec3(uv, 0.25), 0, texel.x); break; // FAULT
    case 2: code = sparseTexelFetchARB(floats[i], ivec2(0), 1, texel); break; // FAULT instruction~OpImageSparseFetch
    case 3: code = sparseTextureGatherARB(floats[i], uv, texel); break; // FAULT instruction~OpImageSparseGather
    case 4: code = sparseTextureGatherARB(depths[i], uv, 0.25, texel); break; // FAULT instruction~SparseDrefGather
    default: code = sparseImageLoadARB(images[i], ivec2(0), bits); texel = bits; // FAULT instruction~OpImageSparseRead
    }
    results[ID] = uint(texel.x);
    results[8 + ID] = uint(sparseTexelsResidentARB(code));
}
*/
static void sparse(struct gpu *g, enum flaw flaw)
{
    run(g, PIPELINE("sparse.comp", .sets = {make_resources(g, flaw).set}), 6);
    EXPECT_OR_ZEROS(g->results->words, 7, 1, 8, 7, 1, 8);
    if (!g->faulty)
        EXPECT_WORDS(g->results->words + 8, 1);
}

#define WITH_EVERY_FLAW(family, features)                                                                              \
    CASE(family##_past_end, .needs = BINDLESS features, ALL_BUILDS)                                                    \
    {                                                                                                                  \
        family(g, PAST_END);                                                                                           \
    }                                                                                                                  \
    CASE(family##_unwritten, .needs = BINDLESS features)                                                               \
    {                                                                                                                  \
        family(g, UNWRITTEN);                                                                                          \
    }                                                                                                                  \
    CASE(family##_destroyed, .needs = BINDLESS features)                                                               \
    {                                                                                                                  \
        family(g, DESTROYED);                                                                                          \
    }

WITH_EVERY_FLAW(sample, "shaderImageGatherExtended")
WITH_EVERY_FLAW(store, "")
WITH_EVERY_FLAW(implicit, SPARSE STAGE_STORES)
WITH_EVERY_FLAW(sparse, SPARSE)
