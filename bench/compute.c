/* The workloads that time compute shaders, or their compilation. Each shader says what it stands for. */
#include "bench.h"

#include <stdlib.h>

enum {
    GROUP_SIZE = 64,
    MAX_BUFFERS = 6
};

/* A set of storage buffers, the first of which is the output, and then perhaps an array of textures. */
struct job {
    struct layout layout;
    VkDescriptorSet set;
    struct buffer output;
};

static struct job make_job(struct gpu *gpu, const struct buffer *buffers, uint32_t count, uint32_t textures)
{
    VkDescriptorPoolSize bindings[MAX_BUFFERS + 1];
    for (uint32_t index = 0; index < count; index++)
        bindings[index] = (VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    bindings[count] = (VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, textures};
    struct job job = {.layout = make_layout(gpu, bindings, count + (textures != 0), 1), .output = buffers[0]};
    job.set = make_set(gpu, job.layout);
    for (uint32_t index = 0; index < count; index++)
        write_buffer(gpu, job.set, index, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffers[index]);
    return job;
}

static void record_job(struct gpu *gpu, const struct job *job, VkPipeline pipeline, uint32_t groups, uint32_t passes,
                       uint32_t size)
{
    begin_commands(gpu);
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    bind_set(gpu, VK_PIPELINE_BIND_POINT_COMPUTE, job->layout, job->set);
    for (uint32_t pass = 0; pass < passes; pass++) {
        push(gpu, job->layout, size, pass);
        vkCmdDispatch(gpu->commands, groups, 1, 1);
        barrier(gpu);
    }
    end_commands(gpu);
}

/* The shader's push constants are `size` and the number of the pass. */
static void time_job(struct gpu *gpu, const struct job *job, const char *shader, uint32_t groups, uint32_t passes,
                     uint32_t size)
{
    record_job(gpu, job, make_compute_pipeline(gpu, job->layout, shader, 0), groups, passes, size);
    put_result("milliseconds", best_submit_time(gpu));
    put_checksum(gpu, job->output);
}

void run_stream(struct gpu *gpu)
{
    const uint32_t groups = 1000 * gpu->scale, count = groups * GROUP_SIZE * 8;
    const struct buffer buffers[] = {make_buffer(gpu, count * sizeof(float)), make_random_buffer(gpu, count, 999, true),
                                     make_random_buffer(gpu, count, 999, true)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "stream.comp", groups, 16, count);
}

void run_matmul(struct gpu *gpu)
{
    const uint32_t side = gpu->scale > 1 ? 2032 : 256, count = side * side;
    const struct buffer buffers[] = {make_buffer(gpu, count * sizeof(float)), make_random_buffer(gpu, count, 16, true),
                                     make_random_buffer(gpu, count, 16, true)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "matmul.comp", count / GROUP_SIZE, 1, side);
}

void run_bindless(struct gpu *gpu)
{
    const uint32_t textures = 4096, materials = 2048, pixels = 1000 * GROUP_SIZE * gpu->scale;
    const struct buffer buffers[] = {make_buffer(gpu, pixels * sizeof(uint32_t)),
                                     make_random_buffer(gpu, pixels / 16, materials, false),
                                     make_random_buffer(gpu, materials * 4, textures, false)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), textures);
    struct image images[256];
    for (uint32_t index = 0; index < textures; index++) {
        if (index < COUNT_OF(images))
            images[index] = make_image(gpu, 64, scramble(index));
        write_texture(gpu, job.set, COUNT_OF(buffers), index, images[index % COUNT_OF(images)]);
    }
    time_job(gpu, &job, "bindless.comp", pixels / GROUP_SIZE, gpu->scale > 1 ? 8 : 1, 0);
}

void run_pointers(struct gpu *gpu)
{
    enum {
        BUFFERS = 2048,
        NODES = 60, /* In each buffer, which leaves a gap before the next. */
        SLOTS = 64
    };
    struct node {
        VkDeviceAddress next;
        uint32_t weight, padding;
    } *nodes = must_allocate((size_t)BUFFERS * SLOTS, sizeof(*nodes));
    VkDeviceAddress *heads = must_allocate(BUFFERS, sizeof(*heads));

    struct buffer heap = make_buffer(gpu, sizeof(*nodes) * BUFFERS * SLOTS);
    for (uint32_t index = 0; index < BUFFERS; index++)
        heads[index] =
            address_of(gpu, make_buffer_in(gpu, heap, sizeof(*nodes) * SLOTS * index, sizeof(*nodes) * NODES));
    for (uint32_t index = 0; index < BUFFERS * SLOTS; index++) {
        uint32_t random = scramble(index);
        nodes[index] = (struct node){heads[random % BUFFERS] + random / BUFFERS % NODES * sizeof(*nodes), random};
    }
    upload(gpu, heap, nodes);
    vkDestroyBuffer(gpu->device, heap.handle, NULL); /* It would hold every pointer by itself. */

    const uint32_t groups = 256 * gpu->scale;
    const struct buffer buffers[] = {make_buffer(gpu, sizeof(uint32_t) * groups * GROUP_SIZE),
                                     make_buffer(gpu, BUFFERS * sizeof(*heads))};
    upload(gpu, buffers[1], heads);
    free(nodes);
    free(heads);
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "pointers.comp", groups, 1, BUFFERS);
}

void run_lights(struct gpu *gpu)
{
    const uint32_t groups = 256 * gpu->scale, lights = 256;
    const struct buffer buffers[] = {make_buffer(gpu, sizeof(float[4]) * groups * GROUP_SIZE),
                                     make_random_buffer(gpu, lights * 8, 16, true)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "lights.comp", groups, gpu->scale > 1 ? 8 : 1, lights);
}

enum {
    UBER_RECORDS = 1024
};

static struct job make_uber_job(struct gpu *gpu, uint32_t groups)
{
    const struct buffer buffers[] = {make_buffer(gpu, sizeof(float[4]) * groups * GROUP_SIZE),
                                     make_random_buffer(gpu, UBER_RECORDS * 4, UBER_RECORDS, false),
                                     make_random_buffer(gpu, UBER_RECORDS * 12, 16, true),
                                     make_random_buffer(gpu, UBER_RECORDS * 16, 4, true)};
    return make_job(gpu, buffers, COUNT_OF(buffers), 0);
}

void run_uber(struct gpu *gpu)
{
    const uint32_t groups = 256 * gpu->scale;
    struct job job = make_uber_job(gpu, groups);
    time_job(gpu, &job, "uber.comp", groups, gpu->scale > 1 ? 4 : 1, UBER_RECORDS);
}

/* The argument changes the order of the pipelines. Each runs once, since some drivers compile only then. */
void run_compile(struct gpu *gpu)
{
    const uint32_t variants = 4;
    struct job job = make_uber_job(gpu, 1);
    double start = now_ms();
    VkPipeline first = VK_NULL_HANDLE;
    for (uint32_t index = 0; index < variants; index++) {
        uint32_t variant = (index ^ gpu->argument) % variants;
        VkPipeline pipeline = make_compute_pipeline(gpu, job.layout, "uber.comp", variant);
        first = variant ? first : pipeline;
        record_job(gpu, &job, pipeline, 1, 1, UBER_RECORDS);
        submit_and_wait(gpu);
    }
    put_result("milliseconds", now_ms() - start);
    record_job(gpu, &job, first, 1, 1, UBER_RECORDS);
    submit_and_wait(gpu);
    put_checksum(gpu, job.output);
}

void run_small(struct gpu *gpu)
{
    const uint32_t variants = 40;
    const struct buffer buffers[] = {make_buffer(gpu, GROUP_SIZE * sizeof(uint32_t)),
                                     make_random_buffer(gpu, GROUP_SIZE + variants, 999, false),
                                     make_random_buffer(gpu, GROUP_SIZE, 999, false)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    double start = now_ms();
    for (uint32_t variant = 0; variant < variants; variant++) {
        record_job(gpu, &job, make_compute_pipeline(gpu, job.layout, "small.comp", variant), 1, 1, 0);
        submit_and_wait(gpu);
    }
    put_result("milliseconds", now_ms() - start);
    put_checksum(gpu, job.output);
}

void run_skinning(struct gpu *gpu)
{
    const uint32_t groups = 256 * gpu->scale, count = groups * GROUP_SIZE;
    const struct buffer buffers[] = {
        make_buffer(gpu, sizeof(float[8]) * count), make_random_buffer(gpu, count * 16, 16, true),
        make_random_buffer(gpu, 256 * 16, 8, true), make_random_buffer(gpu, count * 8, 4, true)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "skinning.comp", groups, 8, count);
}

void run_culling(struct gpu *gpu)
{
    const uint32_t groups = 256 * gpu->scale, count = groups * GROUP_SIZE;
    const struct buffer buffers[] = {make_random_buffer(gpu, count * 5, 1, false),
                                     make_random_buffer(gpu, count * 8, 16, true),
                                     make_random_buffer(gpu, 16 * 16, 16, true),
                                     make_random_buffer(gpu, 7 * 4, 16, true), make_random_buffer(gpu, 1024, 1, false)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "culling.comp", groups, 8, count);
}

void run_sort(struct gpu *gpu)
{
    const uint32_t groups = 64 * gpu->scale, count = groups * 512;
    const struct buffer buffers[] = {make_buffer(gpu, sizeof(uint32_t[2]) * count),
                                     make_random_buffer(gpu, count, UINT32_MAX, false)};
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "sort.comp", groups, gpu->scale > 1 ? 8 : 1, count);
}

/* The leaves are boxes of random sizes in the cells of a cube, in Morton order. */
void run_paths(struct gpu *gpu)
{
    enum {
        LEAVES = 1 << 12,
        NODES = 2 * LEAVES - 1,
        MATERIALS = 64
    };
    struct node {
        float low[3];
        uint32_t child;
        float high[3];
        uint32_t material;
    } *nodes = must_allocate(NODES, sizeof(*nodes));
    for (uint32_t index = NODES; index-- > 0;) {
        struct node *node = &nodes[index];
        node->child = index < LEAVES - 1 ? 2 * index + 1 : 0;
        node->material = scramble(index) % MATERIALS;
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t bits = (index + 1 - LEAVES) >> axis;
            float cell = (float)((bits & 1) | (bits >> 2 & 2) | (bits >> 4 & 4) | (bits >> 6 & 8));
            const struct node *children = &nodes[node->child];
            node->low[axis] = node->child ? MIN(children[0].low[axis], children[1].low[axis]) : cell;
            node->high[axis] = node->child ? MAX(children[0].high[axis], children[1].high[axis])
                                           : cell + (float)(scramble(index + axis) % 4 + 1) / 8;
        }
    }
    const uint32_t groups = 64 * gpu->scale;
    const struct buffer buffers[] = {make_buffer(gpu, sizeof(uint32_t) * groups * GROUP_SIZE),
                                     make_buffer(gpu, NODES * sizeof(*nodes)),
                                     make_random_buffer(gpu, MATERIALS * 4, 16, true)};
    upload(gpu, buffers[1], nodes);
    free(nodes);
    struct job job = make_job(gpu, buffers, COUNT_OF(buffers), 0);
    time_job(gpu, &job, "paths.comp", groups, 1, 0);
}
