#include "layer/state/pipelines/heap_stages.h"

#include "layer/core/chain.h"

#include <string.h>

enum {
    MAX_SLOTS = 64
};

/* The members that the sources with an index have in common, under the same names. */
#define INDEXED(data, offset, sampler_offset)                                                                          \
    (spvsan_mapping)                                                                                                   \
    {                                                                                                                  \
        .flags = flags_of((data).pEmbeddedSampler, (data).useCombinedImageSamplerIndex),                               \
        .route = {(data).heapOffset, (data).offset, .index_stride = (data).heapIndexStride},                           \
        .sampler_route = {(data).samplerHeapOffset, (data).sampler_offset,                                             \
                          .index_stride = (data).samplerHeapIndexStride},                                              \
    }

static uint32_t flags_of(const VkSamplerCreateInfo *embedded, VkBool32 combined_index)
{
    return (embedded ? SPVSAN_MAPPING_EMBEDDED_SAMPLER : 0) | (combined_index ? SPVSAN_MAPPING_COMBINED_INDEX : 0);
}

static spvsan_mapping with_array_strides(spvsan_mapping mapping, uint32_t stride, uint32_t sampler_stride)
{
    mapping.route.array_stride = stride;
    mapping.sampler_route.array_stride = sampler_stride;
    return mapping;
}

static spvsan_mapping with_address_offsets(spvsan_mapping mapping, uint32_t offset, uint32_t sampler_offset)
{
    mapping.route.address_offset = offset;
    mapping.sampler_route.address_offset = sampler_offset;
    return mapping;
}

static spvsan_mapping routes_of(VkDescriptorMappingSourceEXT source, const VkDescriptorMappingSourceDataEXT *data)
{
    switch (source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
        return with_array_strides((spvsan_mapping){.flags = flags_of(data->constantOffset.pEmbeddedSampler, VK_FALSE),
                                                   .route = {data->constantOffset.heapOffset},
                                                   .sampler_route = {data->constantOffset.samplerHeapOffset}},
                                  data->constantOffset.heapArrayStride, data->constantOffset.samplerHeapArrayStride);
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT:
        return with_array_strides(INDEXED(data->pushIndex, pushOffset, samplerPushOffset),
                                  data->pushIndex.heapArrayStride, data->pushIndex.samplerHeapArrayStride);
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
        return with_address_offsets(with_array_strides(INDEXED(data->indirectIndex, pushOffset, samplerPushOffset),
                                                       data->indirectIndex.heapArrayStride,
                                                       data->indirectIndex.samplerHeapArrayStride),
                                    data->indirectIndex.addressOffset, data->indirectIndex.samplerAddressOffset);
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
        return with_address_offsets(INDEXED(data->indirectIndexArray, pushOffset, samplerPushOffset),
                                    data->indirectIndexArray.addressOffset,
                                    data->indirectIndexArray.samplerAddressOffset);
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
        return with_array_strides(INDEXED(data->shaderRecordIndex, shaderRecordOffset, samplerShaderRecordOffset),
                                  data->shaderRecordIndex.heapArrayStride,
                                  data->shaderRecordIndex.samplerHeapArrayStride);
    case VK_DESCRIPTOR_MAPPING_SOURCE_RESOURCE_HEAP_DATA_EXT:
        return (spvsan_mapping){.route = {data->heapData.heapOffset, data->heapData.pushOffset}};
    case VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT:
        return (spvsan_mapping){.route = {0, data->indirectAddress.pushOffset, data->indirectAddress.addressOffset}};
    default: /* The rest are one offset. */
        return (spvsan_mapping){.route.data_offset = data->pushDataOffset};
    }
}

static spvsan_mapping convert(const VkDescriptorSetAndBindingMappingEXT *given)
{
    spvsan_mapping mapping = routes_of(given->source, &given->sourceData);
    mapping.set = given->descriptorSet;
    mapping.first_binding = given->firstBinding;
    mapping.binding_count = given->bindingCount;
    mapping.resources = given->resourceMask;
    mapping.source = given->source;
    return mapping;
}

const VkShaderDescriptorSetAndBindingMappingInfoEXT *heap_mappings_in(const void *chain)
{
    static const VkShaderDescriptorSetAndBindingMappingInfoEXT none;
    const void *found = chain_find(chain, VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT);
    return found ? found : &none;
}

const spvsan_heap_params *heap_params_of(struct arena *arena, const struct device *device, const void *chain)
{
    const VkShaderDescriptorSetAndBindingMappingInfoEXT *info = heap_mappings_in(chain);
    spvsan_mapping *mappings = arena_new(arena, spvsan_mapping, info->mappingCount);
    for (uint32_t i = 0; i < info->mappingCount; i++)
        mappings[i] = convert(&info->pMappings[i]);
    spvsan_heap_params *params = arena_new(arena, spvsan_heap_params, 1);
    *params = (spvsan_heap_params){mappings, info->mappingCount};
    memcpy(params->shapes, device->descriptor_shapes, sizeof params->shapes);
    params->knows_contents = device->contents;
    params->uniform_alignment = (uint32_t)device->properties.limits.minUniformBufferOffsetAlignment;
    params->storage_alignment = (uint32_t)device->properties.limits.minStorageBufferOffsetAlignment;
    return params;
}

static bool reads_push_slot(spvsan_source source)
{
    return source != SPVSAN_SOURCE_CONSTANT_OFFSET && source != SPVSAN_SOURCE_PUSH_DATA &&
           source < SPVSAN_SOURCE_RECORD_INDEX;
}

static uint64_t slot_bit(const struct device *device, uint32_t offset)
{
    uint32_t slot = device->push_data_size / HEAP_SLOT_SIZE - 1 - offset / HEAP_SLOT_SIZE;
    return slot < MAX_SLOTS ? (uint64_t)1 << slot : 0;
}

uint64_t heap_slots_read(const struct device *device, const void *chain)
{
    const VkShaderDescriptorSetAndBindingMappingInfoEXT *info = heap_mappings_in(chain);
    uint64_t slots = 0;
    for (uint32_t i = 0; i < info->mappingCount; i++) {
        spvsan_mapping mapping = convert(&info->pMappings[i]);
        if (!reads_push_slot(mapping.source))
            continue;
        slots |= slot_bit(device, mapping.route.data_offset);
        if ((mapping.resources & SPVSAN_MAPS_COMBINED_IMAGE) && !mapping.flags)
            slots |= slot_bit(device, mapping.sampler_route.data_offset);
    }
    return slots;
}

int heap_root_slot(const struct device *device, uint64_t taken)
{
    /* An offset of 0 would ask the instrumenter for its default. */
    for (int slot = 0; slot < MAX_SLOTS && (uint32_t)slot + 1 < device->push_data_size / HEAP_SLOT_SIZE; slot++) {
        if (!(taken >> slot & 1))
            return slot;
    }
    return -1;
}
