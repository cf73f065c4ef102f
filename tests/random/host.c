/* Runs a batch of random programs with the resources that places.py describes. Standard input has, for each program,
 * its shader's name, two specialization constants and a number of trials; then for each trial its name, the push
 * constants and the inputs. Each trial prints a line of results. */
#include "harness.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SIDE = 3,
    INVOCATIONS = SIDE * SIDE,
    INPUT_WORDS = 4 * INVOCATIONS,
    PUSH_WORDS = 8, /* An address, then what the trial gives. */
    SUM_WORDS = 8,
    FIRST_VALUE = 0x3F800000,
    MARGIN = 4096,
};

enum {
    UNIFORMS,
    STORAGE,
    BUFFERS,
    TEXTURES,
    IMAGES,
    ONE_SAMPLER,
    ONE_STORAGE_IMAGE,
    TEXELS,
    SUM_TEXELS,
    SUMS,
};

struct scene {
    struct set *set;
    struct buffer *sums;
    struct image *target;
    VkDeviceAddress address;
};

/* No other buffer is within MARGIN bytes, so every overrun of this one is a fault. */
static VkDeviceAddress make_lone_buffer(struct gpu *g, uint32_t word_count)
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = word_count * sizeof(uint32_t),
                               .usage = buffer_usage(g)};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer));
    OWN(vkDestroyBuffer, buffer);
    struct buffer *around = make_counting_buffer(g, 3 * MARGIN, FIRST_VALUE - MARGIN / sizeof(uint32_t));
    DESTROY(around->handle);
    CHECK(vkBindBufferMemory(g->device, buffer, around->memory, MARGIN));
    return vkGetBufferDeviceAddress(
        g->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer});
}

static struct scene make_scene_of_resources(struct gpu *g)
{
    struct set *set =
        SET({UNIFORMS, UNIFORM_BUFFER}, {STORAGE, STORAGE_BUFFER}, {BUFFERS, STORAGE_BUFFER, 4, PARTIALLY_BOUND},
            {TEXTURES, COMBINED_IMAGE, 4, PARTIALLY_BOUND}, {IMAGES, SAMPLED_IMAGE, 3, PARTIALLY_BOUND},
            {ONE_SAMPLER, SAMPLER}, {ONE_STORAGE_IMAGE, STORAGE_IMAGE}, {TEXELS, UNIFORM_TEXELS},
            {SUM_TEXELS, STORAGE_TEXELS}, {SUMS, STORAGE_BUFFER});
    struct scene scene = {set, make_buffer(g, SUM_WORDS * sizeof(uint32_t)), IMAGE(.size = SIDE),
                          make_lone_buffer(g, 12)};
    struct buffer *counting = make_counting_buffer(g, 2048, FIRST_VALUE);
    struct buffer *doomed = make_buffer(g, 64);
    write_range(g, set, UNIFORMS, 0, counting, 0, 1000);
    write_range(g, set, STORAGE, 0, counting, 0, 1000);
    write_range(g, set, BUFFERS, 0, counting, 0, 24);
    write_range(g, set, BUFFERS, 1, counting, 256, 40);
    write_buffer(g, set, BUFFERS, 2, doomed);
    destroy_buffer(g, doomed);
    for (uint32_t i = 0; i < 3; i++) {
        write_image(g, set, TEXTURES, i, IMAGE(.value = 10 * (i + 1), .levels = 2));
        write_image(g, set, IMAGES, i, IMAGE(.value = 50 + i, .shape = i == 2 ? SHAPE_3D : SHAPE_2D));
    }
    write_view(g, set, ONE_SAMPLER, 0, VK_NULL_HANDLE, make_sampler(g, NULL));
    write_image(g, set, ONE_STORAGE_IMAGE, 0, IMAGE(.value = 70, .size = 5));
    write_texels(g, set, TEXELS, 0, make_texel_view(g, counting, VK_FORMAT_R32_UINT, 0, 7 * sizeof(uint32_t)));
    write_texels(g, set, SUM_TEXELS, 0, make_texel_view(g, scene.sums, VK_FORMAT_R32_UINT, 0, VK_WHOLE_SIZE));
    write_buffer(g, set, SUMS, 0, scene.sums);
    return scene;
}

static void read_words(uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        EXPECT(scanf("%" SCNu32, &words[i]) == 1);
}

static void print_words(const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf(" %" PRIu32, words[i]);
}

static void run_trial(struct gpu *g, const struct scene *scene, const struct pipeline *pipeline, const char *shader)
{
    char name[64];
    uint32_t push[PUSH_WORDS] = {ADDRESS(scene->address)};
    EXPECT(scanf("%63s", name) == 1);
    read_words(push + 2, PUSH_WORDS - 2);
    read_words(g->inputs->words, INPUT_WORDS);
    memset(g->results->words, 0, INVOCATIONS * sizeof(uint32_t));
    memset(scene->sums->words, 0, scene->sums->size);

    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g),
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name});
    bind_pipeline(g, pipeline);
    push_words(g, pipeline, push, PUSH_WORDS);
    launch(g, pipeline, pipeline->params.points ? INVOCATIONS : strstr(shader, ".frag") ? 3 : 1);
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
    submit(g);

    printf("result %s %s", shader, name);
    print_words(g->results->words, INVOCATIONS);
    print_words(scene->sums->words, SUM_WORDS);
    printf("\n");
}

TRAP(batch, .needs = BINDLESS STAGE_STORES "bufferDeviceAddress scalarBlockLayout uniformBufferStandardLayout")
{
    struct scene scene = make_scene_of_resources(g);
    for (char shader[64]; scanf("%63s", shader) == 1;) {
        uint32_t constants[2], trials;
        read_words(constants, COUNT_OF(constants));
        read_words(&trials, 1);
        struct pipeline *pipeline =
            PIPELINE(.shaders = shader, .sets = {scene.set}, .push_size = PUSH_WORDS * sizeof(uint32_t),
                     .constants = constants, COUNT_OF(constants), .target = scene.target,
                     .points = strstr(shader, ".vert"));
        while (trials--)
            run_trial(g, &scene, pipeline, shader);
        DESTROY(pipeline->handle);
    }
}
