/* The harness of the GPU cases; ../README.md shows how to write one. A helper that fails ends the case, and whatever
 * a helper returns lives until the case ends. Zero is the default for every member of a params struct. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <vulkan/vulkan.h>

#include "base/macros.h"

/* ---- Cases ---- */

struct gpu;

struct test_case {
    const char *name;
    void (*run)(struct gpu *g);
    bool trap;

    const char *needs;               /* Features and device extensions, by name, with spaces between. */
    const char *instance_extensions; /* Besides VK_EXT_debug_utils, which is always on. */
    void *device_next;               /* Chained to VkDeviceCreateInfo. */
    const void *instance_next;       /* Chained to VkInstanceCreateInfo. */
    uint32_t api_version;            /* 1.3 by default. */
    bool no_indirect_usage;          /* Ordinary buffers cannot hold indirect arguments. */
    bool no_device;                  /* The case calls open_gpu itself, or makes its own instance. */

    const char *builds;      /* Any of "plain debug optimized stripped"; "plain" by default. */
    const char *options;     /* For `spvsan run`. */
    const char *environment; /* NAME=VALUE, with spaces between. */
    const char *breaks;      /* Parts of the VUIDs that the case itself breaks, which validation may then report. */
    bool no_validation;      /* Runs without the validation layer. */
    bool invalid_spirv;      /* spirv-val would reject the case's own shaders. */
    bool lavapipe_only;      /* Could hang a real GPU, or relies on what only lavapipe does. */
    bool real_gpu_only;      /* Needs what no lavapipe has. */
    bool heaps_driver;       /* Needs the newer lavapipe. */
};

#define ALL_BUILDS .builds = "plain debug optimized"

/* Lists to start a `needs` with. */
#define BINDLESS                                                                                                       \
    "runtimeDescriptorArray descriptorBindingPartiallyBound descriptorBindingVariableDescriptorCount "                 \
    "shaderSampledImageArrayDynamicIndexing shaderSampledImageArrayNonUniformIndexing "                                \
    "shaderStorageImageArrayDynamicIndexing shaderStorageImageArrayNonUniformIndexing "                                \
    "shaderUniformBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "                              \
    "shaderStorageBufferArrayDynamicIndexing shaderStorageBufferArrayNonUniformIndexing "                              \
    "shaderUniformTexelBufferArrayDynamicIndexing shaderUniformTexelBufferArrayNonUniformIndexing "                    \
    "shaderStorageTexelBufferArrayDynamicIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
#define STAGE_STORES "vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
#define MESH_SHADERS "VK_EXT_mesh_shader meshShader taskShader "
#define ACCELERATION_STRUCTURES                                                                                        \
    "VK_KHR_acceleration_structure VK_KHR_deferred_host_operations accelerationStructure bufferDeviceAddress "
#define RAY_PIPELINES ACCELERATION_STRUCTURES "VK_KHR_ray_tracing_pipeline rayTracingPipeline "
#define RAY_QUERIES ACCELERATION_STRUCTURES "VK_KHR_ray_query rayQuery "

/* A CASE runs twice, as the clean and as the faulty twin. A TRAP is a legal program, and runs once. The arguments
 * after the name are members of struct test_case; the body sees `g`. */
#define CASE(...) DEFINE_CASE(false, __VA_ARGS__, )
#define TRAP(...) DEFINE_CASE(true, __VA_ARGS__, )
#define DEFINE_CASE(is_trap, case_name, ...)                                                                           \
    static void case_##case_name(struct gpu *g);                                                                       \
    static const struct test_case test_##case_name = {.name = #case_name, case_##case_name, is_trap, __VA_ARGS__};     \
    __attribute__((constructor)) static void register_##case_name(void)                                                \
    {                                                                                                                  \
        register_case(&test_##case_name);                                                                              \
    }                                                                                                                  \
    static void case_##case_name(struct gpu *g)
void register_case(const struct test_case *test);

/* The value for the twin that is running. */
#define TWIN(clean, faulty_value) (g->faulty ? (faulty_value) : (clean))

/* ---- Verdicts ---- */

_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void unsupported(const char *format, ...) PRINTF_LIKE(1, 2);

#define CHECK(call) check_result(call, #call, __FILE__, __LINE__)
#define EXPECT(condition) expect_true(condition, #condition, __FILE__, __LINE__)
#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))
#define EXPECT_WORDS(memory, ...) expect_words(memory, WORDS(__VA_ARGS__), __FILE__, __LINE__)
#define EXPECT_RESULTS(...) EXPECT_WORDS(g->results->words, __VA_ARGS__)
void check_result(VkResult result, const char *call, const char *file, int line);
void expect_true(bool holds, const char *condition, const char *file, int line);
void expect_words(const void *memory, const uint32_t *wanted, size_t count, const char *file, int line);

/* These are for the runner, and hold for whichever twin calls them. */
void expect_report(const char *format, ...) PRINTF_LIKE(1, 2); /* In the notation of a FAULT mark. */
void faults_are(const char *format, ...) PRINTF_LIKE(1, 2);    /* The start of every FAULT mark. */
void expect_stderr(const char *format, ...) PRINTF_LIKE(1, 2); /* A part of what spvsan prints. */
void expect_status(int status); /* Of `spvsan run`; by default 1 if there is an error report, else 0. */

/* ---- The device ---- */

enum {
    MAX_SETS = 32,
    STANDARD_WORDS = 1024, /* In `results` and in `inputs`. */
    UNTOUCHED = 0x7E57DA7A,
};

struct gpu {
    const struct test_case *test;
    bool faulty;

    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    uint32_t queue_family;
    VkQueue queue;
    VkCommandPool command_pool;

    /* The standard set, which is set 0 unless a pipeline says otherwise. */
    struct set *standard_set;
    struct buffer *results; /* Binding 0; every word starts as UNTOUCHED. */
    struct buffer *inputs;  /* Binding 1; zero until SET_INPUTS. */

    VkCommandBuffer recording; /* Use commands(). A case may set it, to make the helpers record into its own. */
    struct owned *owned;
};

#define SET_INPUTS(...) set_words(g->inputs, WORDS(__VA_ARGS__))

/* A further instance and device; the one that a case starts with is closed for it. */
struct gpu *open_gpu(const struct test_case *test, bool faulty);
void close_gpu(struct gpu *g);
/* The two halves of open_gpu. One that was started only in part can be closed. */
struct gpu *new_gpu(const struct test_case *test, bool faulty);
void start_gpu(struct gpu *g);
bool is_needed(const struct gpu *g, const char *feature_or_extension);

/* For functions that the loader does not export: CALL(vkCmdDrawMeshTasksEXT, commands(g), 1, 1, 1). */
#define CALL(function, ...) ((PFN_##function)device_function(g, #function))(__VA_ARGS__)
#define INSTANCE_CALL(function, ...)                                                                                   \
    ((PFN_##function)vkGetInstanceProcAddr(g->instance, #function))(g->instance, __VA_ARGS__)
PFN_vkVoidFunction device_function(struct gpu *g, const char *name);

/* Destroys a handle when the device closes, or earlier with DESTROY: OWN(vkDestroyFence, fence). */
#define OWN(destroy_function, handle) own(g, #destroy_function, (uint64_t)(handle))
#define DESTROY(handle) destroy(g, (uint64_t)(handle))
void own(struct gpu *g, const char *destroy_function, uint64_t handle);
void destroy(struct gpu *g, uint64_t handle);
void destroy_owned(struct gpu *g);          /* All of them, and the memory below. */
void *allocate(struct gpu *g, size_t size); /* Zeroed. */

#define SET_NAME(type, handle, name) set_name(g, VK_OBJECT_TYPE_##type, (uint64_t)(handle), name)
void set_name(struct gpu *g, VkObjectType type, uint64_t handle, const char *name);

/* ---- Commands ---- */

VkCommandBuffer commands(struct gpu *g); /* The one being recorded, begun on first use. */
VkCommandBuffer make_commands(struct gpu *g, VkCommandBufferLevel level); /* Allocated, and not begun. */
void barrier(VkCommandBuffer buffer);                                     /* Orders everything, the host's reads too. */
VkCommandBuffer end_commands(struct gpu *g);                              /* After a barrier. */
void submit_commands(struct gpu *g, VkCommandBuffer buffer);              /* Waits on a fence. */
void submit(struct gpu *g);                                               /* The two above. */

/* Submits what is recorded behind a semaphore, so it stays pending until it is released. Needs timelineSemaphore. */
VkSemaphore submit_held(struct gpu *g);
void release_held(struct gpu *g, VkSemaphore gate); /* And waits for the queue. */

/* ---- Buffers and images ---- */

struct buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceSize size;
    VkDeviceAddress address; /* With the bufferDeviceAddress feature. */
    uint32_t *words;         /* Mapped and coherent. */
};

/* An address as two inputs, which a shader reads as a uvec2. */
#define ADDRESS(address) (uint32_t)(address), (uint32_t)((uint64_t)(address) >> 32)

VkDeviceMemory make_memory(struct gpu *g, VkMemoryRequirements requirements, VkMemoryPropertyFlags properties);
VkBufferUsageFlags buffer_usage(const struct gpu *g);         /* Every ordinary use that the device's features allow. */
struct buffer *make_buffer(struct gpu *g, VkDeviceSize size); /* Zeroed. */
struct buffer *make_buffer_for(struct gpu *g, VkDeviceSize size, VkBufferUsageFlags usage);  /* Zeroed. */
struct buffer *make_counting_buffer(struct gpu *g, VkDeviceSize size, uint32_t first_value); /* Word N: first + N. */
struct buffer *make_aligned_buffer(struct gpu *g, VkDeviceSize size); /* `address` and `words` start at 256 bytes. */
VkDeviceAddress upload(struct gpu *g, const void *data, size_t size); /* Into such a buffer. */
void set_words(struct buffer *buffer, const uint32_t *words, size_t count);
void destroy_buffer(struct gpu *g, struct buffer *buffer); /* With its memory. */
VkBufferView make_texel_view(struct gpu *g, const struct buffer *buffer, VkFormat format, VkDeviceSize offset,
                             VkDeviceSize range);

enum shape {
    SHAPE_2D,
    SHAPE_1D,
    SHAPE_3D,
    SHAPE_CUBE,
    SHAPE_1D_ARRAY,
    SHAPE_2D_ARRAY,
    SHAPE_CUBE_ARRAY
};

struct image_params {
    enum shape shape;
    VkFormat format; /* R32_UINT by default. */
    uint32_t size;   /* Of every side; 4 by default. */
    uint32_t levels;
    uint32_t layers; /* 1 by default, and 6 for a cube. */
    VkSampleCountFlagBits samples;
    double value;             /* Of every component; level N holds value + N. */
    VkImageCreateFlags flags; /* A sparse image is resident everywhere. */
};

/* Has every use that its format allows, and stays in the general layout. */
struct image {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view; /* Of all of it. */
    struct image_params params;
};

#define IMAGE(...) make_image(g, (struct image_params){__VA_ARGS__})
struct image *make_image(struct gpu *g, struct image_params params);
void transition(struct gpu *g, const struct image *image, uint32_t level, VkImageLayout from, VkImageLayout to);
/* A count of 0 takes the remaining levels or layers, and an aspect of 0 the format's own. */
VkImageView make_view(struct gpu *g, const struct image *image, enum shape shape, VkImageSubresourceRange range);
const uint32_t *read_image(struct gpu *g, const struct image *image);   /* Level 0, packed. Submitted work only. */
VkSampler make_sampler(struct gpu *g, const VkSamplerCreateInfo *info); /* NULL: nearest, clamped, every level. */

/* One instance of one triangle, or one box, which a ray from the origin along +z meets at t = 1. Not opaque. */
VkAccelerationStructureKHR make_scene(struct gpu *g, VkGeometryTypeKHR geometry);

/* ---- Descriptor sets ---- */

struct binding {
    uint32_t binding;
    VkDescriptorType type;
    uint32_t count; /* 1 by default. */
    VkDescriptorBindingFlags flags;
    uint32_t variable_count;   /* If not 0, the binding has a variable count, and `count` is its limit. */
    VkShaderStageFlags stages; /* All by default. */
    const VkSampler *immutable_samplers;
};

#define SAMPLER VK_DESCRIPTOR_TYPE_SAMPLER
#define COMBINED_IMAGE VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER
#define SAMPLED_IMAGE VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE
#define STORAGE_IMAGE VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
#define UNIFORM_TEXELS VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER
#define STORAGE_TEXELS VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER
#define UNIFORM_BUFFER VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
#define STORAGE_BUFFER VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
#define PARTIALLY_BOUND VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT
#define UPDATE_AFTER_BIND VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT

struct set {
    VkDescriptorSetLayout layout;
    VkDescriptorPool pool;
    VkDescriptorSet handle; /* Null in a layout for push descriptors or descriptor buffers. */
    struct binding *bindings;
    size_t binding_count;
};

/* SET({0, COMBINED_IMAGE, 4, PARTIALLY_BOUND}, {1, STORAGE_BUFFER}) */
#define SET(...) make_set(g, BINDINGS(__VA_ARGS__), 0, NULL)
#define BINDINGS(...) (struct binding[]){__VA_ARGS__}, COUNT_OF(((struct binding[]){__VA_ARGS__}))
struct set *make_set(struct gpu *g, const struct binding *bindings, size_t count,
                     VkDescriptorSetLayoutCreateFlags flags, const void *layout_next);

/* A write of one descriptor, of its binding's type, that still lacks the resource. */
VkWriteDescriptorSet describe_write(const struct set *set, uint32_t binding, uint32_t index);
/* A NULL buffer or image writes a null descriptor. */
void write_buffer(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct buffer *buffer);
void write_range(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct buffer *buffer,
                 VkDeviceSize offset, VkDeviceSize range);
/* With a default sampler, where the type has one. */
void write_image(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct image *image);
void write_view(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, VkImageView view,
                VkSampler sampler);
void write_texels(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, VkBufferView view);
void write_scene(struct gpu *g, const struct set *set, uint32_t binding, VkAccelerationStructureKHR scene);

/* ---- Shaders and pipelines ---- */

/* Names carry the stage as glslang spells it, such as "blur.comp"; ".comp" is short for "CASE.comp". */
VkShaderModuleCreateInfo load_shader(struct gpu *g, const char *name);
VkPipelineShaderStageCreateInfo make_stage(struct gpu *g, const char *name); /* With a new module, and "main". */

struct pipeline_params {
    /* With spaces between; their stages decide the kind of pipeline. By default, every "CASE.STAGE" there is.
     * A fragment shader alone gets fullscreen.vert. The hit shaders of a ray pipeline form one group. */
    const char *shaders;
    const VkPipelineShaderStageCreateInfo *stages; /* In place of `shaders`. */
    uint32_t stage_count;

    struct set *sets[MAX_SETS]; /* From set 1, or from set 0 with `no_standard_set`. */
    bool no_standard_set;
    uint32_t push_size;      /* One range, for all stages. */
    VkPipelineLayout layout; /* In place of the one made from the three members above. */

    const uint32_t *constants; /* Specialization constants 0, 1, ... of 32 bits: `.constants = WORDS(4, 7)`. */
    size_t constant_count;
    const VkSpecializationInfo *specialization; /* In place of `constants`. */

    VkPipelineCreateFlags flags;
    const void *next;
    VkPipelineCache cache;

    struct image *target; /* A new 4 x 4 R32_UINT image of zeros by default. */
    struct image *depth;  /* Tested with "less", and written. */
    struct image *input_attachment;
    bool points; /* In place of triangles; tessellation takes patches of 3. */
    const VkPipelineVertexInputStateCreateInfo *vertex_input;
};

struct pipeline {
    VkPipeline handle;
    VkPipelineLayout layout;
    VkPipelineBindPoint bind_point;
    struct set *sets[MAX_SETS + 1]; /* From set 0. */
    VkPipelineShaderStageCreateInfo *stages;
    uint32_t stage_count;
    VkShaderStageFlags stage_flags;
    struct pipeline_params params;

    /* The member for `bind_point` is filled in. */
    VkComputePipelineCreateInfo compute;
    VkGraphicsPipelineCreateInfo graphics;
    VkRayTracingPipelineCreateInfoKHR rays;

    struct image *target;
    VkRenderPass render_pass;
    VkFramebuffer framebuffer;
};

#define PIPELINE(...) make_pipeline(g, (struct pipeline_params){__VA_ARGS__})
struct pipeline *make_pipeline(struct gpu *g, struct pipeline_params params);
/* The two halves of make_pipeline, for a case that changes the create info between them. */
struct pipeline *describe_pipeline(struct gpu *g, struct pipeline_params params);
void create_pipeline(struct gpu *g, struct pipeline *pipeline);

/* With one entry, for the push descriptors of one of the pipeline's sets. */
VkDescriptorUpdateTemplate make_push_template(struct gpu *g, const struct pipeline *pipeline, uint32_t set,
                                              VkDescriptorUpdateTemplateEntry entry);

void bind_sets(struct gpu *g, const struct pipeline *pipeline);
void bind_pipeline(struct gpu *g, const struct pipeline *pipeline); /* With its sets. */
#define PUSH(pipeline, ...) push_words(g, pipeline, WORDS(__VA_ARGS__))
void push_words(struct gpu *g, const struct pipeline *pipeline, const uint32_t *words, size_t count);
void begin_render_pass(struct gpu *g, const struct pipeline *pipeline, VkSubpassContents contents);

struct ray_tables {
    VkStridedDeviceAddressRegionKHR generation, miss, hit, callable;
};
struct ray_tables make_ray_tables(struct gpu *g, const struct pipeline *pipeline);

/* Records the pipeline's kind of work and a barrier: `count` workgroups, vertices, mesh workgroups or rays. */
void launch(struct gpu *g, const struct pipeline *pipeline, uint32_t count);
void run(struct gpu *g, const struct pipeline *pipeline, uint32_t count); /* Binds, launches and submits. */

#endif
