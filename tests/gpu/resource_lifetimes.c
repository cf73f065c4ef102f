/* What a descriptor knows of its resource: that it is gone, its name, and what its format allows. */
#include "harness.h"

#include <pthread.h>

static void sample_expecting(struct gpu *g, struct set *set, uint32_t value, const char *report)
{
    run(g, PIPELINE(.shaders = "sample_textures.comp", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(value, 0));
    if (g->faulty)
        expect_report("%s @access", report);
}

/* ---- Destruction ---- */

enum victim {
    THE_VIEW,
    THE_IMAGE,
    THE_MEMORY,
    THE_SAMPLER
};

/* Slot 0 loses its resource; slot 1 has one of its own. */
static void lose_part_of_a_texture(struct gpu *g, enum victim victim, const char *report)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    struct image *image = IMAGE(.value = 1);
    VkSampler sampler = make_sampler(g, NULL);
    SET_NAME(IMAGE, image->handle, "bricks");
    SET_NAME(SAMPLER, sampler, "nearest");
    write_view(g, set, 0, 0, image->view, sampler);
    write_image(g, set, 0, 1, IMAGE(.value = 2));
    const uint64_t handles[] = {(uint64_t)image->view, (uint64_t)image->handle, (uint64_t)image->memory,
                                (uint64_t)sampler};
    destroy(g, handles[victim]);
    SET_INPUTS(TWIN(1, 0));
    sample_expecting(g, set, 2, report);
}

CASE(view_destroyed, .needs = BINDLESS)
{
    lose_part_of_a_texture(g, THE_VIEW, "descriptor-destroyed resource=bricks");
}

CASE(image_destroyed, .needs = BINDLESS)
{
    lose_part_of_a_texture(g, THE_IMAGE, "descriptor-destroyed resource=bricks");
}

CASE(image_memory_freed, .needs = BINDLESS)
{
    lose_part_of_a_texture(g, THE_MEMORY, "descriptor-destroyed resource=bricks");
}

CASE(sampler_destroyed, .needs = BINDLESS)
{
    lose_part_of_a_texture(g, THE_SAMPLER, "descriptor-destroyed resource=nearest");
}

/* shader buffer_memory_freed.comp
layout(set = 1, binding = 0) buffer Source { uint word; } sources[2];
layout(set = 1, binding = 3) uniform usamplerBuffer texels[2];
void main()
{
    results[0] = sources[inputs[0]].word;            // FAULT descriptor-destroyed binding=0 resource=mesh
    results[1] = texelFetch(texels[inputs[0]], 1).x; // FAULT descriptor-destroyed binding=3 resource=mesh
}
*/
CASE(buffer_memory_freed, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_BUFFER, 2, PARTIALLY_BOUND}, {3, UNIFORM_TEXELS, 2, PARTIALLY_BOUND});
    struct buffer *buffers[] = {make_counting_buffer(g, 16, 10), make_counting_buffer(g, 16, 20)};
    for (uint32_t index = 0; index < COUNT_OF(buffers); index++) {
        write_buffer(g, set, 0, index, buffers[index]);
        write_texels(g, set, 3, index, make_texel_view(g, buffers[index], VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE));
    }
    SET_NAME(BUFFER, buffers[1]->handle, "mesh");
    DESTROY(buffers[1]->memory);
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(10, 0), TWIN(11, 0));
}

/* The driver is likely to give the new view the old one's handle. */
CASE(handle_given_out_again, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 3, PARTIALLY_BOUND});
    struct image *image = IMAGE(.value = 5);
    write_image(g, set, 0, 0, image);
    write_image(g, set, 0, 1, image);
    SET_NAME(IMAGE_VIEW, image->view, "old");
    DESTROY(image->view);
    image->view = make_view(g, image, SHAPE_2D, (VkImageSubresourceRange){0});
    SET_NAME(IMAGE_VIEW, image->view, "new");
    write_image(g, set, 0, 1, image);
    SET_INPUTS(TWIN(1, 0));
    sample_expecting(g, set, 5, "descriptor-destroyed resource=old");
}

CASE(copy_follows_the_resource_and_not_its_source, .needs = BINDLESS)
{
    struct set *source = SET({0, COMBINED_IMAGE, 2}), *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    struct image *doomed = IMAGE(.value = 1), *later = IMAGE(.value = 3);
    write_image(g, source, 0, 0, doomed);
    write_image(g, source, 0, 1, IMAGE(.value = 2));
    VkCopyDescriptorSet copy = {VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, .srcSet = source->handle, .dstSet = set->handle,
                                .descriptorCount = 2};
    vkUpdateDescriptorSets(g->device, 0, NULL, 1, &copy);
    write_image(g, source, 0, 1, later);
    DESTROY(later->view);
    DESTROY(source->pool);
    DESTROY(doomed->view);
    SET_INPUTS(TWIN(1, 0));
    sample_expecting(g, set, 2, "descriptor-destroyed");
}

/* Only so many destroyed resources keep their names, but their descriptors stay destroyed. */
CASE(destroyed_long_ago, .needs = BINDLESS, .no_validation = true)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    struct image *image = IMAGE(.value = 8);
    VkSampler sampler = make_sampler(g, NULL);
    for (uint32_t round = 0; round < 10000; round++) {
        VkImageView view = make_view(g, image, SHAPE_2D, (VkImageSubresourceRange){0});
        write_view(g, set, 0, round != 0, view, sampler);
        DESTROY(view);
    }
    write_view(g, set, 0, 1, image->view, sampler);
    SET_INPUTS(TWIN(1, 0));
    sample_expecting(g, set, 8, "descriptor-destroyed");
}

/* shader acceleration_structure_destroyed.comp
#extension GL_EXT_ray_query : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
void main()
{
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(0, 0, 1), 9); // FAULT descriptor-destroyed
    results[0] = uint(rayQueryProceedEXT(query));
}
*/
CASE(acceleration_structure_destroyed, .needs = RAY_QUERIES BINDLESS)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, PARTIALLY_BOUND});
    VkAccelerationStructureKHR scene = make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR);
    write_scene(g, set, 0, scene);
    if (g->faulty)
        DESTROY(scene);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0));
}

struct writer {
    struct gpu *g;
    struct set *set;
    struct image *image;
    VkSampler sampler;
    pthread_t thread;
};

static void *write_and_destroy(void *data)
{
    struct writer *writer = data;
    struct gpu *g = writer->g;
    for (uint32_t round = 0; round < 2000; round++) {
        VkImageView view = make_view(g, writer->image, SHAPE_2D, (VkImageSubresourceRange){0});
        write_view(g, writer->set, 0, round % 2, view, writer->sampler);
        write_view(g, writer->set, 0, 1, writer->image->view, writer->sampler);
        DESTROY(view);
    }
    return NULL;
}

CASE(threads_share_a_resource, .needs = BINDLESS, .no_validation = true)
{
    struct writer writers[4] = {{g, NULL, IMAGE(.value = 3), make_sampler(g, NULL)}};
    for (size_t index = 0; index < COUNT_OF(writers); index++) {
        writers[index] = writers[0];
        writers[index].set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    }
    for (size_t index = 0; index < COUNT_OF(writers); index++)
        EXPECT(pthread_create(&writers[index].thread, NULL, write_and_destroy, &writers[index]) == 0);
    for (size_t index = 0; index < COUNT_OF(writers); index++)
        pthread_join(writers[index].thread, NULL);
    if (g->faulty)
        DESTROY(writers[0].sampler);
    SET_INPUTS(1);
    sample_expecting(g, writers[2].set, 3, "descriptor-destroyed");
}

/* ---- Formats ---- */

CASE(stencil_is_unsigned_and_depth_is_not, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    struct image *image = IMAGE(.format = VK_FORMAT_D32_SFLOAT_S8_UINT, .value = 1);
    const VkImageAspectFlags aspects[] = {VK_IMAGE_ASPECT_STENCIL_BIT, VK_IMAGE_ASPECT_DEPTH_BIT};
    for (uint32_t index = 0; index < COUNT_OF(aspects); index++)
        write_view(g, set, 0, index, make_view(g, image, SHAPE_2D, (VkImageSubresourceRange){aspects[index]}),
                   make_sampler(g, NULL));
    SET_INPUTS(TWIN(0, 1));
    sample_expecting(g, set, 1, "descriptor-mismatch index=1");
}

/* shader comparison_needs_depth.comp
layout(set = 1, binding = 0) uniform sampler2DShadow maps[2];
void main()
{
    results[0] = uint(textureLod(maps[inputs[0]], vec3(0.5, 0.5, 0.25), 0)); // FAULT descriptor-mismatch vuid~06479
}
*/
CASE(comparison_needs_depth, .needs = BINDLESS, .lavapipe_only = true)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    VkSampler sampler = make_sampler(g, &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                                               .compareEnable = true, .compareOp = VK_COMPARE_OP_LESS});
    write_view(g, set, 0, 0, IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 0.5)->view, sampler);
    write_view(g, set, 0, 1, IMAGE(.format = VK_FORMAT_R8G8B8A8_UNORM, .value = 0.5)->view, sampler);
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(1, 0));
}

/* shader atomics_need_a_format.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D images[2];
layout(set = 1, binding = 1, r32ui) uniform uimageBuffer texels[2];
void main()
{
    results[0] = imageAtomicAdd(images[inputs[0]], ivec2(0), 1); // FAULT descriptor-mismatch vuid~02691
    results[1] = imageAtomicAdd(texels[inputs[0]], 0, 1);        // FAULT descriptor-mismatch vuid~07888
}
*/
CASE(atomics_need_a_format, .needs = BINDLESS)
{
    struct set *set = SET({0, STORAGE_IMAGE, 2, PARTIALLY_BOUND}, {1, STORAGE_TEXELS, 2, PARTIALLY_BOUND});
    const VkFormat formats[] = {VK_FORMAT_R32_UINT, VK_FORMAT_R8G8B8A8_UINT};
    for (uint32_t index = 0; index < COUNT_OF(formats); index++) {
        write_image(g, set, 0, index, IMAGE(.format = formats[index], .value = 7));
        write_texels(g, set, 1, index, make_texel_view(g, make_counting_buffer(g, 16, 9), formats[index], 0, 16));
    }
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(7, 0), TWIN(9, 0));
}

/* shader ending_is_told.comp
layout(set = 1, binding = 0) uniform usampler2D texture_;
layout(push_constant) uniform Push { uint added, unused; };
void main()
{
    results[0] = texelFetch(texture_, ivec2(0), 0).x + added; // FAULT descriptor-destroyed related.0.role=destroyed "related.0.detail~in frame 0, by " related.0.detail~main push_constants.1=0x2a submit=1
}
*/
CASE(ending_is_told, .options = "--backtrace", .needs = "descriptorBindingPartiallyBound")
{
    struct set *set = SET({0, COMBINED_IMAGE, 1, PARTIALLY_BOUND});
    struct image *image = IMAGE(.value = 5);
    write_image(g, set, 0, 0, image);
    struct pipeline *pipeline = PIPELINE(.sets = {set}, .push_size = 8);
    if (g->faulty)
        DESTROY(image->view);
    PUSH(pipeline, 1, 42);
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(6, 1));
}
