/* The workloads that draw. */
#include "bench.h"

enum {
    TEXTURES = 16,
    COLORS = 256
};

struct scene {
    struct layout layout;
    VkPipeline pipeline;
    struct image target, texture;
    struct buffer camera, palette;
    const VkDescriptorSet *sets;
    uint32_t set_count;
    uint32_t draws;
    uint32_t first_texture; /* From TEXTURES on, every fragment faults. */
};

/* A sprite's side is `sprite_size` of the target's. */
static struct scene make_scene(struct gpu *gpu, uint32_t side, float sprite_size, uint32_t set_count)
{
    const VkDescriptorPoolSize bindings[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
                                             {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
                                             {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, TEXTURES}};
    struct scene scene = {.layout = make_layout(gpu, bindings, COUNT_OF(bindings), set_count),
                          .target = make_image(gpu, side, 0),
                          .texture = make_image(gpu, 64, 0xFFC08040),
                          .camera = make_buffer(gpu, sizeof(float[4])),
                          .palette = make_random_buffer(gpu, COLORS, UINT32_MAX, false),
                          .set_count = set_count};
    scene.pipeline = make_graphics_pipeline(gpu, scene.layout, side, "sprite.vert", "sprite.frag", false);
    upload(gpu, scene.camera, (float[4]){sprite_size, 1 - sprite_size});
    return scene;
}

static VkDescriptorSet make_material(struct gpu *gpu, const struct scene *scene)
{
    VkDescriptorSet set = make_set(gpu, scene->layout);
    write_buffer(gpu, set, 0, 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, scene->camera);
    write_buffer(gpu, set, 1, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, scene->palette);
    write_texture(gpu, set, 2, 0, scene->texture);
    return set;
}

/* Records a frame anew, with a set and push constants for each draw, and waits for it. */
static void draw_frame(struct gpu *gpu, const void *data)
{
    const struct scene *scene = data;
    begin_commands(gpu);
    begin_pass(gpu, scene->target, NULL);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->pipeline);
    for (uint32_t draw = 0; draw < scene->draws; draw++) {
        bind_set(gpu, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->layout, scene->sets[draw % scene->set_count]);
        push(gpu, scene->layout, scramble(draw), scene->first_texture);
        vkCmdDraw(gpu->commands, 4, 1, 0, 0);
    }
    vkCmdEndRendering(gpu->commands);
    end_commands(gpu);
    submit_and_wait(gpu);
}

static void time_frame(struct gpu *gpu, struct scene scene, VkDescriptorSet *sets)
{
    for (uint32_t index = 0; index < scene.set_count; index++)
        sets[index] = make_material(gpu, &scene);
    scene.sets = sets;
    put_result("milliseconds", best_time(gpu, draw_frame, &scene));
    put_image_checksum(gpu, scene.target);
}

void run_draws(struct gpu *gpu)
{
    VkDescriptorSet sets[250];
    struct scene scene = make_scene(gpu, 512, 1.0F / 128, COUNT_OF(sets));
    scene.draws = 5000;
    time_frame(gpu, scene, sets);
}

/* Sprites that fill the target. With an argument of 1, every fragment faults, so that is only for spvsan. */
void run_faults(struct gpu *gpu)
{
    VkDescriptorSet set;
    struct scene scene = make_scene(gpu, gpu->scale > 1 ? 4096 : 512, 1, 1);
    scene.draws = 8;
    scene.first_texture = gpu->argument ? TEXTURES : 0;
    time_frame(gpu, scene, &set);
}

/* Each of as many frames as the argument says makes ten sets and a buffer, draws with them, and destroys them. */
void run_frames(struct gpu *gpu)
{
    VkDescriptorSet sets[10];
    struct scene scene = make_scene(gpu, 16, 0.25F, COUNT_OF(sets));
    scene.sets = sets;
    scene.draws = COUNT_OF(sets);
    const VkDeviceSize palette_size = scene.palette.size;
    const struct buffer heap = make_random_buffer(gpu, COLORS * 64, UINT32_MAX, false);
    vkDestroyBuffer(gpu->device, heap.handle, NULL);

    double settled = 0;
    for (uint32_t frame = 0; frame < gpu->argument; frame++) {
        if (frame == gpu->argument / 10)
            settled = resident_bytes();
        scene.palette = make_buffer_in(gpu, heap, frame % 64 * palette_size, palette_size);
        for (size_t index = 0; index < COUNT_OF(sets); index++)
            sets[index] = make_material(gpu, &scene);
        draw_frame(gpu, &scene);
        MUST(vkResetDescriptorPool(gpu->device, scene.layout.pool, 0));
        vkDestroyBuffer(gpu->device, scene.palette.handle, NULL);
    }
    put_result("bytes", resident_bytes());
    put_result("growth", resident_bytes() - settled);
}
