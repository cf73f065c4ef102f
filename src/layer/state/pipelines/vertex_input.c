#include "layer/state/pipelines/vertex_input.h"

#include "layer/core/chain.h"
#include "layer/state/pipelines/stage_sets.h"

#include <string.h>

const struct vertex_input dynamic_vertex_input = {.dynamic = true};

bool describe_attribute(uint32_t location, uint32_t binding, VkFormat format, uint32_t offset,
                        struct attribute *attribute)
{
    uint32_t size = format_info(format).block_size;
    if (location >= SPVSAN_MAX_VERTEX_INPUTS || binding >= MAX_VERTEX_BINDINGS || !size)
        return false;
    *attribute = (struct attribute){(uint8_t)location, (uint8_t)binding, .end = offset + size, .divisor = 1};
    return true;
}

static void add_binding(const VkPipelineVertexInputStateCreateInfo *state, struct attribute *attribute)
{
    for (uint32_t i = 0; i < state->vertexBindingDescriptionCount; i++) {
        const VkVertexInputBindingDescription *binding = &state->pVertexBindingDescriptions[i];
        if (binding->binding == attribute->binding) {
            attribute->stride = binding->stride;
            attribute->rate = binding->inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
        }
    }
    const VkPipelineVertexInputDivisorStateCreateInfo *divisors =
        chain_find(state->pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO);
    for (uint32_t i = 0; divisors && i < divisors->vertexBindingDivisorCount; i++) {
        if (divisors->pVertexBindingDivisors[i].binding == attribute->binding)
            attribute->divisor = divisors->pVertexBindingDivisors[i].divisor;
    }
}

static size_t input_size(uint32_t count)
{
    return sizeof(struct vertex_input) + count * sizeof(struct attribute);
}

static struct vertex_input *read_input(const struct pipeline_info *info)
{
    const VkPipelineVertexInputStateCreateInfo *state = info->dynamic_vertex_input ? NULL : info->vertex_input;
    uint32_t count = state ? state->vertexAttributeDescriptionCount : 0;
    struct vertex_input *input = malloc(input_size(count));
    if (!input)
        return NULL;
    *input = (struct vertex_input){info->dynamic_vertex_input, info->dynamic_strides};
    for (uint32_t i = 0; i < count; i++) {
        const VkVertexInputAttributeDescription *given = &state->pVertexAttributeDescriptions[i];
        if (describe_attribute(given->location, given->binding, given->format, given->offset,
                               &input->attributes[input->count]))
            add_binding(state, &input->attributes[input->count++]);
    }
    return input;
}

/* A vertex shader knows the robustness of its own create info, and not that of another part of its pipeline. */
static bool is_robust_elsewhere(const struct pipeline_info *info)
{
    for (uint32_t i = 0; i < info->stage_count; i++) {
        if (info->stages[i].stage == VK_SHADER_STAGE_VERTEX_BIT)
            return false;
    }
    const VkPipelineRobustnessCreateInfo *choice =
        chain_find(info->chain, VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO);
    return choice && choice->vertexInputs > VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
}

bool vertex_input_keep(struct stage_set *stage_set, const struct pipeline_info *info, const struct vertex_input *linked)
{
    free(stage_set->vertex_input);
    stage_set->vertex_input = NULL;
    bool has_input = linked || info->vertex_input || info->dynamic_vertex_input;
    if (!has_input || stage_set->needs.stages & VK_SHADER_STAGE_MESH_BIT_EXT || is_robust_elsewhere(info))
        return true;
    stage_set->vertex_input = linked ? malloc(input_size(linked->count)) : read_input(info);
    if (stage_set->vertex_input && linked)
        memcpy(stage_set->vertex_input, linked, input_size(linked->count));
    return stage_set->vertex_input;
}
