/* What a set costs, for the number of descriptors that the argument gives. */
#include "bench.h"

enum {
    WRITES = 1000,
    WINDOW = 1000,
    SUBMITS = 20
};

struct textures {
    VkDescriptorSet set;
    struct image images[64];
    uint32_t reach; /* How many different descriptors are written. */
};

static void write_at_random(struct gpu *gpu, const void *data)
{
    const struct textures *textures = data;
    static uint32_t seed;
    uint32_t spacing = gpu->argument / textures->reach;
    for (uint32_t write = 0; write < WRITES; write++)
        write_texture(gpu, textures->set, 0, scramble(seed++) % textures->reach * spacing,
                      textures->images[write % COUNT_OF(textures->images)]);
}

static void submit_many(struct gpu *gpu, const void *unused)
{
    (void)unused;
    for (int submit = 0; submit < SUBMITS; submit++)
        submit_and_wait(gpu);
}

void run_writes(struct gpu *gpu)
{
    struct textures textures;
    for (uint32_t index = 0; index < COUNT_OF(textures.images); index++)
        textures.images[index] = make_image(gpu, 4, index);

    double before = resident_bytes();
    const VkDescriptorPoolSize bindings[] = {{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, gpu->argument},
                                             {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    struct layout layout = make_layout(gpu, bindings, COUNT_OF(bindings), 1);
    textures.set = make_set(gpu, layout);
    for (uint32_t index = 0; index < gpu->argument; index++)
        write_texture(gpu, textures.set, 0, index, textures.images[index % COUNT_OF(textures.images)]);
    put_result("bytes", resident_bytes() - before);

    /* The same number of descriptors, spread over the set, shows the cost of its size. All of them add cache misses. */
    textures.reach = MIN(WINDOW, gpu->argument);
    put_result("write_ns", best_time(gpu, write_at_random, &textures) * 1e6 / WRITES);
    textures.reach = gpu->argument;
    put_result("cold_write_ns", best_time(gpu, write_at_random, &textures) * 1e6 / WRITES);

    write_buffer(gpu, textures.set, 1, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, make_buffer(gpu, sizeof(float[4])));
    VkPipeline pipeline = make_compute_pipeline(gpu, layout, "one_texel.comp", 0);
    begin_commands(gpu);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    bind_set(gpu, VK_PIPELINE_BIND_POINT_COMPUTE, layout, textures.set);
    push(gpu, layout, gpu->argument - 1, 0);
    vkCmdDispatch(gpu->commands, 1, 1, 1);
    end_commands(gpu);
    put_result("submit_us", best_time(gpu, submit_many, NULL) * 1e3 / SUBMITS);
}
