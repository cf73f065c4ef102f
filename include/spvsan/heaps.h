/* What the instrumenter must know of a shader that gets its resources from descriptor heaps. */
#ifndef SPVSAN_HEAPS_H
#define SPVSAN_HEAPS_H

#include <stdbool.h>
#include <stdint.h>

/* Numbered as VkDescriptorMappingSourceEXT. */
typedef enum spvsan_source {
    SPVSAN_SOURCE_CONSTANT_OFFSET,
    SPVSAN_SOURCE_PUSH_INDEX,
    SPVSAN_SOURCE_INDIRECT_INDEX,
    SPVSAN_SOURCE_INDIRECT_INDEX_ARRAY,
    SPVSAN_SOURCE_HEAP_DATA,
    SPVSAN_SOURCE_PUSH_DATA,
    SPVSAN_SOURCE_PUSH_ADDRESS,
    SPVSAN_SOURCE_INDIRECT_ADDRESS,
    SPVSAN_SOURCE_RECORD_INDEX,
    SPVSAN_SOURCE_RECORD_DATA,
    SPVSAN_SOURCE_RECORD_ADDRESS,
    SPVSAN_SOURCE_COUNT
} spvsan_source;

/* The bits of VkSpirvResourceTypeFlagsEXT. */
enum {
    SPVSAN_MAPS_SAMPLER = 1 << 0,
    SPVSAN_MAPS_SAMPLED_IMAGE = 1 << 1,
    SPVSAN_MAPS_READ_ONLY_IMAGE = 1 << 2,
    SPVSAN_MAPS_READ_WRITE_IMAGE = 1 << 3,
    SPVSAN_MAPS_COMBINED_IMAGE = 1 << 4,
    SPVSAN_MAPS_UNIFORM_BUFFER = 1 << 5,
    SPVSAN_MAPS_READ_ONLY_BUFFER = 1 << 6,
    SPVSAN_MAPS_READ_WRITE_BUFFER = 1 << 7,
    SPVSAN_MAPS_ACCELERATION_STRUCTURE = 1 << 8,
};

enum {
    SPVSAN_MAPPING_EMBEDDED_SAMPLER = 1 << 0,
    SPVSAN_MAPPING_COMBINED_INDEX = 1 << 1, /* useCombinedImageSamplerIndex */
};

/* The numbers of a source, in bytes. Those that it lacks are 0. */
typedef struct spvsan_route {
    uint32_t heap_offset;
    uint32_t data_offset; /* In push data, or in the shader record. */
    uint32_t address_offset;
    uint32_t index_stride;
    uint32_t array_stride;
} spvsan_route;

/* A VkDescriptorSetAndBindingMappingEXT. */
typedef struct spvsan_mapping {
    uint32_t set;
    uint32_t first_binding;
    uint32_t binding_count;
    uint32_t resources; /* SPVSAN_MAPS_* bits. */
    uint32_t source;    /* A spvsan_source. */
    uint32_t flags;     /* SPVSAN_MAPPING_* bits. */
    spvsan_route route;
    spvsan_route sampler_route; /* For the sampler of a combined image. */
} spvsan_mapping;

/* Zero is the default for both: only a descriptor's first byte is checked, and it may be anywhere. */
typedef struct spvsan_descriptor_shape {
    uint32_t size;      /* The least that a descriptor of its class takes. */
    uint32_t alignment; /* A power of two. */
} spvsan_descriptor_shape;

typedef enum spvsan_descriptor_class {
    SPVSAN_CLASS_SAMPLER,
    SPVSAN_CLASS_IMAGE,  /* With texel buffers. */
    SPVSAN_CLASS_BUFFER, /* With acceleration structures. */
    SPVSAN_CLASS_COUNT
} spvsan_descriptor_class;

typedef struct spvsan_heap_params {
    /* No index or address that these read may lie in the root's 8 bytes. A block of push data may: it is moved. */
    const spvsan_mapping *mappings;
    uint32_t mapping_count;
    spvsan_descriptor_shape shapes[SPVSAN_CLASS_COUNT];
    uint32_t uniform_alignment, storage_alignment; /* Of a buffer that is mapped to an address; 0 to check nothing. */
    bool knows_contents;                           /* For the layer alone. */
} spvsan_heap_params;

#endif
