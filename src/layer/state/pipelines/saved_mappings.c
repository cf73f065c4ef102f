#include "layer/state/pipelines/saved_mappings.h"

#include "layer/core/chain.h"
#include "layer/state/pipelines/heap_stages.h"

/* NULL for a source that has none. */
static const VkSamplerCreateInfo **embedded_sampler_of(VkDescriptorSetAndBindingMappingEXT *mapping)
{
    switch (mapping->source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
        return &mapping->sourceData.constantOffset.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT:
        return &mapping->sourceData.pushIndex.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
        return &mapping->sourceData.indirectIndex.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
        return &mapping->sourceData.indirectIndexArray.pEmbeddedSampler;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
        return &mapping->sourceData.shaderRecordIndex.pEmbeddedSampler;
    default:
        return NULL;
    }
}

static bool save_sampler(struct saved_mapping *saved, const VkSamplerCreateInfo *sampler)
{
    saved->sampler = *sampler;
    for (const VkBaseInStructure *next = sampler->pNext; next; next = next->pNext) {
        if (next->sType == VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO)
            saved->reduction = *(const VkSamplerReductionModeCreateInfo *)next;
        else if (next->sType == VK_STRUCTURE_TYPE_SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT)
            saved->border = *(const VkSamplerBorderColorComponentMappingCreateInfoEXT *)next;
        else if (next->sType != VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT)
            return false;
    }
    saved->sampler.pNext = saved->reduction.pNext = saved->border.pNext = NULL;
    return true;
}

struct saved_mapping *mappings_save(struct arena *arena, const void *chain, uint32_t *count)
{
    const VkShaderDescriptorSetAndBindingMappingInfoEXT *info = heap_mappings_in(chain);
    struct saved_mapping *saved = arena_new(arena, struct saved_mapping, info->mappingCount);
    *count = info->mappingCount;
    for (uint32_t i = 0; i < info->mappingCount; i++) {
        saved[i].mapping = info->pMappings[i];
        saved[i].mapping.pNext = NULL;
        const VkSamplerCreateInfo **sampler = embedded_sampler_of(&saved[i].mapping);
        if (!sampler || !*sampler)
            continue;
        if (!save_sampler(&saved[i], *sampler))
            return NULL;
        *sampler = NULL;
    }
    return saved;
}

static VkDescriptorSetAndBindingMappingEXT restore(struct saved_mapping *saved)
{
    const VkSamplerCreateInfo **sampler = embedded_sampler_of(&saved->mapping);
    saved->mapping.pNext = saved->sampler.pNext = NULL;
    if (sampler)
        *sampler = saved->sampler.sType ? &saved->sampler : NULL;
    if (saved->reduction.sType)
        chain_insert(&saved->sampler, &saved->reduction);
    if (saved->border.sType)
        chain_insert(&saved->sampler, &saved->border);
    return saved->mapping;
}

void mappings_restore(struct arena *arena, struct saved_mapping *saved, uint32_t count, VkShaderCreateInfoEXT *info)
{
    VkShaderDescriptorSetAndBindingMappingInfoEXT restored = {
        VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, .mappingCount = count};
    chain_remove(arena, info, restored.sType);
    if (count == 0)
        return;
    VkDescriptorSetAndBindingMappingEXT *mappings = arena_new(arena, VkDescriptorSetAndBindingMappingEXT, count);
    for (uint32_t i = 0; i < count; i++)
        mappings[i] = restore(&saved[i]);
    restored.pMappings = mappings;
    chain_insert(info, arena_copy(arena, &restored, 1, sizeof restored));
}
