#include "layer/checks/vertex_input.h"

#include "layer/chain.h"
#include "layer/commands/command_buffers.h"
#include "layer/resources/resources.h"

#include <string.h>

const struct vertex_input dynamic_vertex_input = {.dynamic = true};

/* False for an attribute that cannot be checked. The binding's part is filled in later. */
static bool describe_attribute(uint32_t location, uint32_t binding, VkFormat format, uint32_t offset,
                               struct attribute *attribute)
{
    uint32_t size = format_info(format).block_size;
    if (location >= SPVSAN_MAX_VERTEX_INPUTS || binding >= MAX_VERTEX_BINDINGS || !size)
        return false;
    *attribute = (struct attribute){(uint8_t)location, (uint8_t)binding, .end = offset + size, .divisor = 1};
    return true;
}

/* ---- Pipelines ---- */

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

bool vertex_input_keep(struct program *program, const struct pipeline_info *info, const struct vertex_input *linked)
{
    free(program->vertex_input);
    program->vertex_input = NULL;
    bool has_input = linked || info->vertex_input || info->dynamic_vertex_input;
    if (!has_input || program->needs.stages & VK_SHADER_STAGE_MESH_BIT_EXT || is_robust_elsewhere(info))
        return true;
    program->vertex_input = linked ? malloc(input_size(linked->count)) : read_input(info);
    if (program->vertex_input && linked)
        memcpy(program->vertex_input, linked, input_size(linked->count));
    return program->vertex_input;
}

/* ---- Command buffers ---- */

void vertex_state_forget_buffers(struct vertex_state *state)
{
    state->sized = state->locations = 0;
    state->index_count = UINT32_MAX;
}

void vertex_state_reset(struct vertex_state *state)
{
    vertex_state_forget_buffers(state);
    state->input = NULL;
    state->dynamic_count = state->first_instance = 0;
}

VKAPI_ATTR void VKAPI_CALL layer_CmdSetVertexInputEXT(VkCommandBuffer handle, uint32_t binding_count,
                                                      const VkVertexInputBindingDescription2EXT *bindings,
                                                      uint32_t attribute_count,
                                                      const VkVertexInputAttributeDescription2EXT *attributes)
{
    struct command_buffer *commands = command_buffer_of(handle);
    struct vertex_state *state = &commands->vertices;
    state->locations = state->dynamic_count = 0;
    for (uint32_t i = 0; i < MIN(attribute_count, COUNT_OF(state->dynamic)); i++) {
        const VkVertexInputAttributeDescription2EXT *given = &attributes[i];
        struct attribute *attribute = &state->dynamic[state->dynamic_count];
        if (!describe_attribute(given->location, given->binding, given->format, given->offset, attribute))
            continue;
        state->dynamic_count++;
        for (uint32_t j = 0; j < binding_count; j++) {
            if (bindings[j].binding != given->binding)
                continue;
            state->strides[given->binding] = bindings[j].stride;
            attribute->rate = bindings[j].inputRate == VK_VERTEX_INPUT_RATE_INSTANCE;
            attribute->divisor = bindings[j].divisor;
        }
    }
    commands->device->next.CmdSetVertexInputEXT(handle, binding_count, bindings, attribute_count, attributes);
}

/* `sizes` and `strides` may be NULL. */
static void bind_vertex_buffers(struct command_buffer *commands, uint32_t first, uint32_t count,
                                const VkBuffer *buffers, const VkDeviceSize *offsets, const VkDeviceSize *sizes,
                                const VkDeviceSize *strides)
{
    struct vertex_state *state = &commands->vertices;
    state->locations = 0;
    for (uint32_t i = 0, binding = first; i < count && binding < MAX_VERTEX_BINDINGS; i++, binding++) {
        bool is_sized = buffer_range_size(commands->device, buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE,
                                          &state->sizes[binding]);
        state->sized = (state->sized & ~((uint64_t)1 << binding)) | (uint64_t)is_sized << binding;
        if (strides)
            state->strides[binding] = (uint32_t)strides[i];
    }
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBindVertexBuffers(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                                      const VkBuffer *buffers, const VkDeviceSize *offsets)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_vertex_buffers(commands, first, count, buffers, offsets, NULL, NULL);
    commands->device->next.CmdBindVertexBuffers(handle, first, count, buffers, offsets);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBindVertexBuffers2(VkCommandBuffer handle, uint32_t first, uint32_t count,
                                                       const VkBuffer *buffers, const VkDeviceSize *offsets,
                                                       const VkDeviceSize *sizes, const VkDeviceSize *strides)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_vertex_buffers(commands, first, count, buffers, offsets, sizes, strides);
    commands->device->next.CmdBindVertexBuffers2(handle, first, count, buffers, offsets, sizes, strides);
}

static void bind_index_buffer(struct command_buffer *commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                              VkIndexType type)
{
    uint32_t shift = type == VK_INDEX_TYPE_UINT32 ? 2 : type == VK_INDEX_TYPE_UINT16;
    bool is_sized = buffer_range_size(commands->device, buffer, offset, size, &size);
    commands->vertices.index_count = is_sized ? (uint32_t)MIN(size >> shift, UINT32_MAX) : UINT32_MAX;
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBindIndexBuffer(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                                                    VkIndexType type)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_index_buffer(commands, buffer, offset, VK_WHOLE_SIZE, type);
    commands->device->next.CmdBindIndexBuffer(handle, buffer, offset, type);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBindIndexBuffer2(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset,
                                                     VkDeviceSize size, VkIndexType type)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_index_buffer(commands, buffer, offset, size, type);
    commands->device->next.CmdBindIndexBuffer2(handle, buffer, offset, size, type);
}

/* ---- Draws ---- */

/* The lowest index that fetches the attribute from outside its buffer; more than UINT32_MAX if none does. With a
 * divisor this is highest for a first instance of 0, so that is a safe guess. */
static uint64_t first_bad_index(const struct vertex_state *state, const struct attribute *attribute, uint32_t stride)
{
    VkDeviceSize size = state->sizes[attribute->binding];
    if (size < attribute->end)
        return 0;
    uint64_t elements = stride ? (size - attribute->end) / stride + 1 : UINT64_MAX;
    uint32_t first = state->first_instance;
    if (attribute->rate == SPVSAN_RATE_VERTEX || elements <= first || elements > UINT32_MAX)
        return elements;
    return attribute->divisor ? first + (elements - first) * attribute->divisor : UINT64_MAX;
}

static void find_limits(struct vertex_state *state, const struct vertex_input *input, uint64_t locations)
{
    const struct attribute *attributes = input->dynamic ? state->dynamic : input->attributes;
    uint32_t count = input->dynamic ? state->dynamic_count : input->count;
    struct vertex_limits *limits = &state->limits;
    *limits = (struct vertex_limits){0};
    state->locations = locations;
    state->has_divisors = false;
    for (const struct attribute *attribute = attributes; attribute < attributes + count; attribute++) {
        if (!(locations >> attribute->location & state->sized >> attribute->binding & 1))
            continue;
        bool is_dynamic = input->dynamic || input->dynamic_strides;
        uint64_t bad =
            first_bad_index(state, attribute, is_dynamic ? state->strides[attribute->binding] : attribute->stride);
        state->has_divisors |= attribute->divisor != 1;
        if (bad <= UINT32_MAX && (!limits->locations[attribute->rate] || bad < limits->counts[attribute->rate])) {
            limits->locations[attribute->rate] = attribute->location + 1;
            limits->counts[attribute->rate] = (uint32_t)bad;
        }
    }
}

struct vertex_limits vertex_limits(struct vertex_state *state, uint64_t locations)
{
    static const struct vertex_limits none;
    if (!locations || !state->input)
        return none;
    if (state->locations != locations || state->has_divisors)
        find_limits(state, state->input, locations);
    return state->limits;
}
