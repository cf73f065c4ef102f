/* A shader object's binary stands for its descriptor mappings too, so the layer's own has to hold them. */
#pragma once

#include "base/arena.h"
#include "layer/core/registry.h"

/* A mapping with its embedded sampler, and no pointers. A structure that it lacks has an sType of 0. */
struct saved_mapping {
    VkDescriptorSetAndBindingMappingEXT mapping;
    VkSamplerCreateInfo sampler;
    VkSamplerReductionModeCreateInfo reduction;
    VkSamplerBorderColorComponentMappingCreateInfoEXT border;
};

/* Both only inside arena_try(). */

/* NULL if a sampler has a structure that cannot be saved, such as one that names a Y'CbCr conversion. */
struct saved_mapping *mappings_save(struct arena *arena, const void *chain, uint32_t *count);

/* Puts them in place of any that `info` has. They are changed, and stay in use. */
void mappings_restore(struct arena *arena, struct saved_mapping *saved, uint32_t count, VkShaderCreateInfoEXT *info);
