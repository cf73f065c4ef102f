/* Descriptor heaps for the GPU cases. */
#ifndef HARNESS_HEAPS_H
#define HARNESS_HEAPS_H

#include "harness.h"

#define HEAPS                                                                                                          \
    .heaps_driver = true, .needs =                                                                                     \
                              BINDLESS "VK_EXT_descriptor_heap descriptorHeap VK_KHR_maintenance5 maintenance5 "       \
                                       "VK_KHR_shader_untyped_pointers shaderUntypedPointers bufferDeviceAddress "

/* The application's part of each heap comes first, and the reserved range follows it. */
struct heaps {
    VkPhysicalDeviceDescriptorHeapPropertiesEXT limits;
    uint32_t buffer_size, image_size, sampler_size; /* Of one descriptor. */
    struct buffer *resources, *samplers;
    VkBindHeapInfoEXT resource_info, sampler_info;
};

/* With room for this many images and samplers. Buffers 0 and 1 are `results` and `inputs`, which leaves images from
 * 1 on free. Every sampler is a default one. */
struct heaps *make_heaps(struct gpu *g, uint32_t images, uint32_t samplers);
void bind_heaps(struct gpu *g, const struct heaps *heaps);

/* `index` counts descriptors of that size. A NULL buffer or image writes a null descriptor. */
void put_buffer(struct gpu *g, const struct heaps *heaps, uint32_t index, VkDescriptorType type,
                const struct buffer *buffer, VkDeviceSize range);
void put_image(struct gpu *g, const struct heaps *heaps, uint32_t index, VkDescriptorType type,
               const struct image *image);

#define PUSH_DATA(offset, ...) push_data(g, offset, WORDS(__VA_ARGS__))
void push_data(struct gpu *g, uint32_t offset, const uint32_t *words, size_t count);

/* Of one binding in set 1: MAP(0, PUSH_ADDRESS, .pushAddressOffset = 8). */
#define MAP(binding, source, ...)                                                                                      \
    (VkDescriptorSetAndBindingMappingEXT)                                                                              \
    {                                                                                                                  \
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_AND_BINDING_MAPPING_EXT, NULL, 1, binding, 1, VK_SPIRV_RESOURCE_TYPE_ALL_EXT, \
            VK_DESCRIPTOR_MAPPING_SOURCE_##source##_EXT,                                                               \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }
#define MAPPINGS(...)                                                                                                  \
    make_mappings(g, heaps, (VkDescriptorSetAndBindingMappingEXT[]){__VA_ARGS__},                                      \
                  COUNT_OF(((VkDescriptorSetAndBindingMappingEXT[]){__VA_ARGS__})))
/* These and the standard set's, to be chained to a stage. */
const void *make_mappings(struct gpu *g, const struct heaps *heaps, const VkDescriptorSetAndBindingMappingEXT *mappings,
                          size_t count);

/* `shaders` is as for PIPELINE. NULL mappings are the standard set's alone. */
struct pipeline *heap_pipeline(struct gpu *g, const struct heaps *heaps, const char *shaders, const void *mappings);
/* Binds the heaps, and runs the case's own shaders. */
void run_in_heaps(struct gpu *g, const struct heaps *heaps, const void *mappings, uint32_t count);

#endif
