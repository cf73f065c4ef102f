/* An overrun that Vulkan defines is no fault. With --strict it is a warning, and the results are the same. */
#include "harness.h"

#define ROBUST_BUFFERS "robustBufferAccess VK_EXT_robustness2 robustBufferAccess2 "
#define PER_PIPELINE "VK_EXT_pipeline_robustness pipelineRobustness "

enum {
    UNIFORM = 1 << 0,
    STORAGE = 1 << 1,
    IMAGES = 1 << 2,
    DEFINED_STORE = 1 << 3,
};

/* shader overruns.comp
layout(set = 1, binding = 0) uniform Uniforms { uvec4 vectors[256]; };
layout(set = 1, binding = 1) buffer Storage { uint words[]; };
layout(set = 1, binding = 2) uniform utextureBuffer fetched;
layout(set = 1, binding = 3, r32ui) uniform uimageBuffer stored;
layout(set = 1, binding = 4, r32ui) uniform uimage2D image;
void main()
{
    int far = int(inputs[0]);
    switch (ID) {
    case 0: results[0] = vectors[far].x; break; // @uniform
    case 1: results[1] = words[far]; break; // @storage
    case 2: results[2] = texelFetch(fetched, far).x; break; // @fetched
    case 3: results[3] = imageLoad(stored, far).x; break; // @stored
    case 4: results[4] = imageLoad(image, ivec2(far)).x; break; // @image
    case 5: imageStore(image, ivec2(far), uvec4(7)); // @image_store
    }
}
*/
/* `reported` says which of the overruns are expected, with `severity`. */
static void overrun(struct gpu *g, const void *robustness, const void *stage_robustness, uint32_t reported,
                    const char *severity)
{
    static const struct {
        uint32_t group;
        const char *report;
    } overruns[] = {
        {UNIFORM, "buffer-bounds @uniform"}, {UNIFORM, "texel-bounds @fetched"},
        {STORAGE, "buffer-bounds @storage"}, {STORAGE, "texel-bounds @stored"},
        {IMAGES, "texel-bounds @image"},     {DEFINED_STORE, "texel-bounds @image_store"},
    };
    for (size_t i = 0; i < COUNT_OF(overruns); i++)
        if (reported & overruns[i].group)
            expect_report("%s severity=%s", overruns[i].report, severity);

    struct buffer *buffer = make_counting_buffer(g, 4096, 100);
    VkBufferView texels = make_texel_view(g, buffer, VK_FORMAT_R32_UINT, 0, 256);
    struct set *set =
        SET({0, UNIFORM_BUFFER}, {1, STORAGE_BUFFER}, {2, UNIFORM_TEXELS}, {3, STORAGE_TEXELS}, {4, STORAGE_IMAGE});
    write_range(g, set, 0, 0, buffer, 0, 256);
    write_range(g, set, 1, 0, buffer, 0, 256);
    write_texels(g, set, 2, 0, texels);
    write_texels(g, set, 3, 0, texels);
    write_image(g, set, 4, 0, IMAGE(.value = 10));

    struct pipeline *pipeline =
        describe_pipeline(g, (struct pipeline_params){"overruns.comp", .sets = {set}, .next = robustness});
    pipeline->compute.stage.pNext = stage_robustness;
    create_pipeline(g, pipeline);
    SET_INPUTS(200);
    run(g, pipeline, 6);
    EXPECT_RESULTS(0, 0, 0, 0, 0);
}

#define BUFFERS(behavior) VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_##behavior##_EXT
#define ROBUSTNESS(uniform, storage, image)                                                                            \
    &(VkPipelineRobustnessCreateInfoEXT)                                                                               \
    {                                                                                                                  \
        VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,                                                         \
            .uniformBuffers = BUFFERS(uniform), .storageBuffers = BUFFERS(storage),                                    \
            .images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_##image##_EXT                                              \
    }

/* Here the faulty twin differs in what it asks of the device or the pipeline, so each side is a case of its own. */
TRAP(device_is_robust, .needs = ROBUST_BUFFERS "robustImageAccess2")
{
    overrun(g, NULL, NULL, 0, NULL);
}

TRAP(only_buffers_are_robust, .needs = ROBUST_BUFFERS)
{
    overrun(g, NULL, NULL, IMAGES, "error");
}

TRAP(only_images_are_robust, .needs = "robustImageAccess")
{
    overrun(g, NULL, NULL, UNIFORM | STORAGE, "error");
}

TRAP(strict_warns, .needs = ROBUST_BUFFERS "robustImageAccess2", .options = "--strict")
{
    overrun(g, NULL, NULL, UNIFORM | STORAGE | IMAGES | DEFINED_STORE, "warning");
}

CASE(pipeline_turns_it_off, .needs = PER_PIPELINE ROBUST_BUFFERS "robustImageAccess2")
{
    overrun(g,
            TWIN(ROBUSTNESS(DEVICE_DEFAULT, DEVICE_DEFAULT, DEVICE_DEFAULT), ROBUSTNESS(DISABLED, DISABLED, DISABLED)),
            NULL, TWIN(0, UNIFORM | STORAGE | IMAGES), "error");
}

CASE(pipeline_turns_it_on, .needs = PER_PIPELINE)
{
    overrun(g,
            TWIN(ROBUSTNESS(ROBUST_BUFFER_ACCESS_2, ROBUST_BUFFER_ACCESS_2, ROBUST_IMAGE_ACCESS_2),
                 ROBUSTNESS(ROBUST_BUFFER_ACCESS_2, DEVICE_DEFAULT, ROBUST_IMAGE_ACCESS_2)),
            NULL, TWIN(0, STORAGE), "error");
}

CASE(stage_overrides_pipeline, .needs = PER_PIPELINE)
{
    const void *robust = ROBUSTNESS(ROBUST_BUFFER_ACCESS_2, ROBUST_BUFFER_ACCESS_2, ROBUST_IMAGE_ACCESS_2);
    const void *partly = ROBUSTNESS(DISABLED, ROBUST_BUFFER_ACCESS_2, ROBUST_IMAGE_ACCESS_2);
    overrun(g, TWIN(partly, robust), TWIN(robust, partly), TWIN(0, UNIFORM), "error");
}

/* shader descriptors_are_not_covered.comp
layout(set = 1, binding = 0) buffer Storage { uint words[]; } storage[2];
uint table[2] = uint[](1, 2);
void main()
{
    results[0] = storage[inputs[0]].words[0]; // FAULT descriptor-index severity=error
    results[1] = storage[inputs[0] / 2].words[0]; // FAULT descriptor-unwritten severity=error
    results[2] = table[inputs[0]]; // FAULT array-bounds severity=error
}
*/
CASE(descriptors_are_not_covered, .needs = BINDLESS ROBUST_BUFFERS, .options = "--strict")
{
    struct set *set = SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 16, 100));
    SET_INPUTS(TWIN(0, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(100, 0), TWIN(100, 0), TWIN(1, 0));
}

/* Vulkan defines what each of these reads gives, and zeroing the whole of it would be wrong. */
/* shader strict_keeps_results.comp
struct Halves { uint inside; uint padding[127]; uint outside; };
layout(set = 1, binding = 0) buffer Storage { Halves halves; };
layout(set = 1, binding = 1) uniform utexture2D image;
void main()
{
    Halves copy = halves; // @copy
    results[0] = copy.inside;
    results[1] = texelFetch(image, ivec2(inputs[0]), 0).a; // @fetch
}
*/
TRAP(strict_keeps_results, .needs = ROBUST_BUFFERS "robustImageAccess2", .options = "--strict", .lavapipe_only = true)
{
    struct set *set = SET({0, STORAGE_BUFFER}, {1, SAMPLED_IMAGE});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 256, 100));
    write_image(g, set, 1, 0, IMAGE(.value = 10));
    SET_INPUTS(9);
    expect_report("buffer-bounds @copy severity=warning");
    expect_report("texel-bounds @fetch severity=warning");
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(100, 1);
}

/* shader robust_matrices.comp target=vulkan1.3
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 8) in;
void main()
{
    coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> matrix;
    coopMatLoad(matrix, inputs, 1016, 8, gl_CooperativeMatrixLayoutRowMajor);
    coopMatStore(matrix, results, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}
*/
TRAP(robust_matrices, .lavapipe_only = true,
     .needs = ROBUST_BUFFERS "VK_KHR_cooperative_matrix cooperativeMatrix cooperativeMatrixRobustBufferAccess "
                             "vulkanMemoryModel")
{
    g->inputs->words[1023] = 5;
    run(g, PIPELINE(0), 1);
    EXPECT_WORDS(g->results->words + 7, 5, 0);
}

/* shader disabled_kind.comp
uint table[2] = uint[](1, 2);
void main()
{
    results[0] = inputs[inputs[0]];
    results[1] = table[inputs[1]]; // FAULT array-bounds
}
*/
CASE(disabled_kind, .options = "--disable buffer-bounds")
{
    write_range(g, g->standard_set, 1, 0, g->inputs, 0, 16);
    SET_INPUTS(TWIN(0, 4), TWIN(1, 2));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0, TWIN(2, 0));
}

/* Robustness covers the bound range, and not the length that the shader declares. */
/* shader declared_length.comp
layout(set = 1, binding = 0) uniform Bones { uvec4 bones[4]; };
void main()
{
    results[0] = bones[inputs[0]].x == 22 ? 1 : 2; // FAULT array-bounds index=4 limit=4
}
*/
static void read_bone(struct gpu *g)
{
    struct set *set = SET({0, UNIFORM_BUFFER});
    write_buffer(g, set, 0, 0, make_counting_buffer(g, 64, 10));
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE("declared_length.comp", .sets = {set}), 1);
    EXPECT(g->faulty ? g->results->words[0] != UNTOUCHED : g->results->words[0] == 1);
}

CASE(length_past_the_range, .needs = "robustBufferAccess")
{
    read_bone(g);
    expect_stderr("--strict reports them");
}

CASE(length_past_the_range_in_strict_mode, .needs = "robustBufferAccess", .options = "--strict")
{
    read_bone(g);
}

/* shader inline_block.comp
layout(set = 1, binding = 0) uniform Lights { uvec4 lights[8]; };
void main()
{
    results[0] = lights[inputs[0]].x; // FAULT buffer-bounds index=64 limit=64
}
*/
CASE(inline_block, .needs = "robustBufferAccess inlineUniformBlock", .breaks = "-07991")
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 64});
    VkWriteDescriptorSetInlineUniformBlock data = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK, NULL,
                                                   64, make_counting_buffer(g, 64, 10)->words};
    VkWriteDescriptorSet write = describe_write(set, 0, 0);
    write.pNext = &data;
    write.descriptorCount = 64;
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(22, 0));
}
