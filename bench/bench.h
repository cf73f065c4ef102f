/* What the workloads share. Any failure ends the program, and nothing is freed before that. */
#ifndef BENCH_H
#define BENCH_H

#include "base/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <vulkan/vulkan.h>

struct gpu {
    const char *folder; /* Of the shaders. */
    uint32_t argument;  /* The workload's own. */
    uint32_t scale;     /* How much more work a real GPU gets than a CPU. */

    bool has_meshes;
    bool has_indirect_buffers;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    VkCommandBuffer commands;
    VkFence fence;
    VkSampler sampler;
};

/* ---- The program ---- */

#define MUST(call) must(call, #call)
void must(VkResult result, const char *call);
void *must_allocate(size_t count, size_t size);

double now_ms(void);
double resident_bytes(void);
uint32_t scramble(uint32_t value);

/* One line of the output. */
void put_result(const char *name, double value);

/* The workloads. Those that are compared between tools put "milliseconds" and "checksum". */
void run_stream(struct gpu *gpu);
void run_matmul(struct gpu *gpu);
void run_bindless(struct gpu *gpu);
void run_pointers(struct gpu *gpu);
void run_lights(struct gpu *gpu);
void run_uber(struct gpu *gpu);
void run_compile(struct gpu *gpu);
void run_small(struct gpu *gpu);
void run_skinning(struct gpu *gpu);
void run_culling(struct gpu *gpu);
void run_sort(struct gpu *gpu);
void run_paths(struct gpu *gpu);
void run_deferred(struct gpu *gpu);
void run_meshlets(struct gpu *gpu);
void run_overdraw(struct gpu *gpu);
void run_passes(struct gpu *gpu);
void run_draws(struct gpu *gpu);
void run_faults(struct gpu *gpu);
void run_writes(struct gpu *gpu);
void run_frames(struct gpu *gpu);

/* ---- The device and its commands ---- */

void open_gpu(struct gpu *gpu);
void close_gpu(struct gpu *gpu);

void begin_commands(struct gpu *gpu);
void barrier(struct gpu *gpu);
void end_commands(struct gpu *gpu);
void submit_and_wait(struct gpu *gpu);

/* The least time, in milliseconds, that `work` takes in several tries after one to warm up. */
double best_time(struct gpu *gpu, void (*work)(struct gpu *gpu, const void *data), const void *data);
/* Of submitting what has been recorded. */
double best_submit_time(struct gpu *gpu);

/* ---- Resources, all in the device's own memory ---- */

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceSize size;
};

struct image {
    VkImage handle;
    VkImageView view;
    uint32_t side;
};

VkDeviceMemory make_memory(struct gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags properties);
struct buffer make_buffer(struct gpu *gpu, VkDeviceSize size);
/* Another buffer in the memory of `host`; `offset` is a multiple of 256. */
struct buffer make_buffer_in(struct gpu *gpu, struct buffer host, VkDeviceSize offset, VkDeviceSize size);
VkDeviceAddress address_of(struct gpu *gpu, struct buffer buffer);

/* These four record and submit commands of their own. */
void upload(struct gpu *gpu, struct buffer buffer, const void *bytes);
/* Seeded words below `limit`, as integers or as floats. */
struct buffer make_random_buffer(struct gpu *gpu, size_t count, uint32_t limit, bool floats);
/* RGBA8 in the general layout, all of one color. */
struct image make_image(struct gpu *gpu, uint32_t side, uint32_t color);
/* Its passes must clear it. */
struct image make_depth(struct gpu *gpu, uint32_t side);
void put_checksum(struct gpu *gpu, struct buffer buffer);
void put_image_checksum(struct gpu *gpu, struct image image);
/* Clears the target, and `depth` unless that is NULL. */
void begin_pass(struct gpu *gpu, struct image target, const struct image *depth);

/* ---- Descriptors and pipelines ---- */

struct layout {
    VkDescriptorSetLayout set;
    VkPipelineLayout pipeline;
    VkDescriptorPool pool;
};

/* One set whose bindings, from 0, are `bindings`, and 16 bytes of push constants. Its pool has room for `set_count`. */
struct layout make_layout(struct gpu *gpu, const VkDescriptorPoolSize *bindings, uint32_t binding_count,
                          uint32_t set_count);
VkDescriptorSet make_set(struct gpu *gpu, struct layout layout);
void write_buffer(struct gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element, VkDescriptorType type,
                  struct buffer buffer);
void write_texture(struct gpu *gpu, VkDescriptorSet set, uint32_t binding, uint32_t element, struct image image);
void bind_set(struct gpu *gpu, VkPipelineBindPoint point, struct layout layout, VkDescriptorSet set);
void push(struct gpu *gpu, struct layout layout, uint32_t first, uint32_t second);

/* `variant` is specialization constant 0. */
VkPipeline make_compute_pipeline(struct gpu *gpu, struct layout layout, const char *name, uint32_t variant);
/* Draws triangle strips into a square RGBA8 target. `first` is a vertex or a mesh shader. */
VkPipeline make_graphics_pipeline(struct gpu *gpu, struct layout layout, uint32_t side, const char *first,
                                  const char *fragment, bool has_depth);

#endif
