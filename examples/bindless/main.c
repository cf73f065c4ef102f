/* Draws a tiled floor with one instanced draw and a bindless array of materials, and writes it as a PPM image.
 * The level was saved when there was a fifth material, and one tile still asks for it.
 *
 * usage: bindless [--fixed] [IMAGE.ppm] */
#include "pipeline.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    MATERIAL_COUNT = 4,
    TEXTURE_SIDE = 8,
    LEVEL_SIDE = 4,
    TILE_COUNT = LEVEL_SIDE * LEVEL_SIDE,
};

static const struct material {
    const char *name;
    uint32_t checks[2]; /* 0xAABBGGRR */
} materials[MATERIAL_COUNT] = {
    {"grass", {0xFF3C9A4C, 0xFF348842}},
    {"sand", {0xFF8CCCE0, 0xFF7CBCD4}},
    {"stone", {0xFF909090, 0xFF787878}},
    {"water", {0xFFD08830, 0xFFC07828}},
};

static const uint32_t level[LEVEL_SIDE][LEVEL_SIDE] = {
    {0, 0, 1, 3},
    {0, 2, 1, 3},
    {0, 4, 1, 3},
    {2, 2, 1, 1},
};

/* As in floor.vert. */
struct tile {
    float corner[2];
    float side;
    uint32_t material;
};

struct scene {
    struct buffer tiles;
    struct buffer staging;
    struct image textures[MATERIAL_COUNT];
    VkSampler sampler;
};

static void load_tiles(const struct gpu *gpu, struct scene *scene, bool fixed)
{
    scene->tiles = create_buffer(gpu, "tiles", TILE_COUNT * sizeof(struct tile), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
    struct tile *tile = scene->tiles.bytes;
    const float side = 2.0f / LEVEL_SIDE;
    for (int y = 0; y < LEVEL_SIDE; y++) {
        for (int x = 0; x < LEVEL_SIDE; x++) {
            uint32_t material = fixed && level[y][x] >= MATERIAL_COUNT ? 0 : level[y][x];
            *tile++ = (struct tile){{x * side - 1, y * side - 1}, side, material};
        }
    }
}

static VkBufferImageCopy whole_image_at(VkDeviceSize offset, uint32_t side)
{
    return (VkBufferImageCopy){offset, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1},
                               .imageExtent = {side, side, 1}};
}

static void load_materials(const struct gpu *gpu, struct scene *scene)
{
    typedef uint32_t pixels[TEXTURE_SIDE][TEXTURE_SIDE];
    scene->staging = create_buffer(gpu, "staging", MATERIAL_COUNT * sizeof(pixels), VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
    pixels *staged = scene->staging.bytes;
    for (int i = 0; i < MATERIAL_COUNT; i++) {
        for (int y = 0; y < TEXTURE_SIDE; y++)
            for (int x = 0; x < TEXTURE_SIDE; x++)
                staged[i][y][x] = materials[i].checks[(x + y) % 2];

        struct image texture = create_image(gpu, materials[i].name, TEXTURE_SIDE,
                                            VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
        VkBufferImageCopy region = whole_image_at(i * sizeof(pixels), TEXTURE_SIDE);
        transition(gpu, texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
        vkCmdCopyBufferToImage(gpu->commands, scene->staging.handle, texture.handle,
                               VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
        transition(gpu, texture, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
        scene->textures[i] = texture;
    }
    VkSamplerCreateInfo nearest = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
    CHECK(vkCreateSampler(gpu->device, &nearest, NULL, &scene->sampler));
}

static void unload(const struct gpu *gpu, const struct scene *scene)
{
    vkDestroySampler(gpu->device, scene->sampler, NULL);
    for (int i = 0; i < MATERIAL_COUNT; i++)
        destroy_image(gpu, scene->textures[i]);
    destroy_buffer(gpu, scene->staging);
    destroy_buffer(gpu, scene->tiles);
}

static void write_descriptors(const struct gpu *gpu, const struct scene *scene, VkDescriptorSet set)
{
    VkDescriptorBufferInfo tiles = {scene->tiles.handle, 0, VK_WHOLE_SIZE};
    VkDescriptorImageInfo textures[MATERIAL_COUNT];
    for (int i = 0; i < MATERIAL_COUNT; i++)
        textures[i] =
            (VkDescriptorImageInfo){scene->sampler, scene->textures[i].view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    VkWriteDescriptorSet writes[] = {
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = TILES_BINDING, .descriptorCount = 1,
         .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, .pBufferInfo = &tiles},
        {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = MATERIALS_BINDING,
         .descriptorCount = MATERIAL_COUNT, .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
         .pImageInfo = textures},
    };
    vkUpdateDescriptorSets(gpu->device, 2, writes, 0, NULL);
}

static void draw_floor(const struct gpu *gpu, const struct pipeline *pipeline, struct image frame)
{
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = frame.view,
                                       .imageLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea.extent = {FRAME_SIDE, FRAME_SIDE},
                                 .layerCount = 1, .colorAttachmentCount = 1, .pColorAttachments = &color};
    begin_label(gpu, "floor");
    transition(gpu, frame, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
    vkCmdBeginRendering(gpu->commands, &rendering);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->handle);
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline->layout, 0, 1, &pipeline->set, 0,
                            NULL);
    vkCmdDraw(gpu->commands, 4, TILE_COUNT, 0, 0);
    vkCmdEndRendering(gpu->commands);
    end_label(gpu);
}

/* Returns the frame's pixels, once the GPU has finished. */
static struct buffer render(const struct gpu *gpu, const struct pipeline *pipeline)
{
    struct image frame =
        create_image(gpu, "frame", FRAME_SIDE, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
    struct buffer pixels =
        create_buffer(gpu, "readback", FRAME_SIDE * FRAME_SIDE * 4, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
    VkBufferImageCopy region = whole_image_at(0, FRAME_SIDE);
    begin_label(gpu, "main pass");
    draw_floor(gpu, pipeline, frame);
    transition(gpu, frame, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
    vkCmdCopyImageToBuffer(gpu->commands, frame.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, pixels.handle, 1,
                           &region);
    end_label(gpu);
    gpu_finish(gpu);
    destroy_image(gpu, frame);
    return pixels;
}

static bool write_ppm(const char *path, const uint8_t *rgba)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P6 %d %d 255\n", FRAME_SIDE, FRAME_SIDE);
    for (int i = 0; i < FRAME_SIDE * FRAME_SIDE; i++)
        fwrite(rgba + 4 * i, 3, 1, file);
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    bool fixed = argc > 1 && strcmp(argv[1], "--fixed") == 0;
    const char *path = argv[1 + fixed];

    struct gpu gpu = gpu_open();
    struct scene scene;
    load_tiles(&gpu, &scene, fixed);
    load_materials(&gpu, &scene);
    struct pipeline pipeline = create_pipeline(&gpu, MATERIAL_COUNT);
    write_descriptors(&gpu, &scene, pipeline.set);
    struct buffer pixels = render(&gpu, &pipeline);
    printf("Drew %d tiles with %d materials.\n", TILE_COUNT, MATERIAL_COUNT);

    bool saved = !path || write_ppm(path, pixels.bytes);
    if (!saved)
        perror(path);
    destroy_buffer(&gpu, pixels);
    destroy_pipeline(&gpu, pipeline);
    unload(&gpu, &scene);
    gpu_close(&gpu);
    return saved ? 0 : 3;
}
