/* The workloads that time a whole frame on the GPU. */
#include "bench.h"

enum {
    MATERIAL_TEXTURES = 16,
    OBJECTS = 1024,
    OBJECT_VERTICES = 64,
    VERTEX_FLOATS = 8,
    OBJECT_FLOATS = 24,
    FRAME_FLOATS = 304,
    LIGHTS = 32,
    PASSES = 100,
};

/* As in frame.glsl. */
struct world {
    struct layout layout;
    VkDescriptorSet set;
    struct image targets[3], depth;
};

static struct world make_world(struct gpu *gpu, uint32_t side)
{
    const VkDescriptorPoolSize bindings[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
                                             {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
                                             {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
                                             {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, MATERIAL_TEXTURES + 2}};
    const uint32_t floats[] = {FRAME_FLOATS, OBJECT_VERTICES * VERTEX_FLOATS * gpu->scale, OBJECTS * OBJECT_FLOATS};
    struct world world = {make_layout(gpu, bindings, COUNT_OF(bindings), 1), .depth = make_depth(gpu, side)};
    world.set = make_set(gpu, world.layout);
    for (uint32_t index = 0; index < COUNT_OF(floats); index++)
        write_buffer(gpu, world.set, index, 0, bindings[index].type,
                     make_random_buffer(gpu, floats[index], MATERIAL_TEXTURES, true));
    for (size_t index = 0; index < COUNT_OF(world.targets); index++)
        world.targets[index] = make_image(gpu, side, 0);
    for (uint32_t index = 0; index < bindings[3].descriptorCount; index++)
        write_texture(gpu, world.set, 3, index,
                      index < MATERIAL_TEXTURES ? make_image(gpu, 64, scramble(index))
                                                : world.targets[index - MATERIAL_TEXTURES]);
    return world;
}

static struct world begin_frame(struct gpu *gpu, uint32_t side)
{
    struct world world = make_world(gpu, side);
    begin_commands(gpu);
    bind_set(gpu, VK_PIPELINE_BIND_POINT_GRAPHICS, world.layout, world.set);
    return world;
}

static void use_shaders(struct gpu *gpu, const struct world *world, const char *first, const char *fragment,
                        bool has_depth)
{
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                      make_graphics_pipeline(gpu, world->layout, world->depth.side, first, fragment, has_depth));
}

static void time_frame(struct gpu *gpu, struct image shown)
{
    end_commands(gpu);
    put_result("milliseconds", best_submit_time(gpu));
    put_image_checksum(gpu, shown);
}

static uint32_t screen_side(const struct gpu *gpu)
{
    return gpu->scale > 1 ? 2048 : 256;
}

/* A shadow map, a G-buffer, and a pass that lights it. */
void run_deferred(struct gpu *gpu)
{
    struct world world = begin_frame(gpu, screen_side(gpu));
    use_shaders(gpu, &world, "object.vert", "object.frag", true);
    for (uint32_t pass = 0; pass < 2; pass++) {
        begin_pass(gpu, world.targets[pass], &world.depth);
        for (uint32_t object = 0; object < OBJECTS; object++) {
            push(gpu, world.layout, object, pass);
            vkCmdDraw(gpu->commands, OBJECT_VERTICES, 1, object % gpu->scale * OBJECT_VERTICES, 0);
        }
        vkCmdEndRendering(gpu->commands);
        barrier(gpu);
    }
    use_shaders(gpu, &world, "screen.vert", "lighting.frag", false);
    begin_pass(gpu, world.targets[2], NULL);
    push(gpu, world.layout, LIGHTS, 2);
    vkCmdDraw(gpu->commands, 3, 1, 0, 0);
    vkCmdEndRendering(gpu->commands);
    time_frame(gpu, world.targets[2]);
}

void run_meshlets(struct gpu *gpu)
{
    struct world world = begin_frame(gpu, screen_side(gpu) / 4);
    use_shaders(gpu, &world, "object.mesh", "object.frag", true);
    begin_pass(gpu, world.targets[2], &world.depth);
    push(gpu, world.layout, 0, 1);
    PFN_vkCmdDrawMeshTasksEXT draw =
        (PFN_vkCmdDrawMeshTasksEXT)vkGetDeviceProcAddr(gpu->device, "vkCmdDrawMeshTasksEXT");
    draw(gpu->commands, OBJECTS * MAX(gpu->scale / 4, 1), 1, 1);
    vkCmdEndRendering(gpu->commands);
    time_frame(gpu, world.targets[2]);
}

/* 32 layers from front to back, of which the depth test spares nearly all. */
void run_overdraw(struct gpu *gpu)
{
    struct world world = begin_frame(gpu, screen_side(gpu));
    use_shaders(gpu, &world, "screen.vert", "foliage.frag", true);
    begin_pass(gpu, world.targets[2], &world.depth);
    push(gpu, world.layout, 0, 1);
    vkCmdDraw(gpu->commands, 3, 32, 0, 0);
    vkCmdEndRendering(gpu->commands);
    time_frame(gpu, world.targets[2]);
}

/* Small passes of ten indirect draws each. */
void run_passes(struct gpu *gpu)
{
    gpu->has_indirect_buffers = true;
    struct buffer arguments = make_buffer(gpu, sizeof(VkDrawIndirectCommand));
    upload(gpu, arguments, &(VkDrawIndirectCommand){OBJECT_VERTICES, 1});
    struct image targets[PASSES];
    for (size_t pass = 0; pass < PASSES; pass++)
        targets[pass] = make_image(gpu, 256, 0);
    struct world world = begin_frame(gpu, 256);
    use_shaders(gpu, &world, "object.vert", "object.frag", false);
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        begin_pass(gpu, targets[pass], NULL);
        for (uint32_t draw = 0; draw < 10; draw++) {
            push(gpu, world.layout, pass * 10 + draw, 1);
            vkCmdDrawIndirect(gpu->commands, arguments.handle, 0, 1, 0);
        }
        vkCmdEndRendering(gpu->commands);
    }
    time_frame(gpu, targets[PASSES - 1]);
}
