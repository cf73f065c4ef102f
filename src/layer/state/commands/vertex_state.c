#include "layer/state/commands/vertex_state.h"

#include "layer/state/resources/resources.h"
#include <string.h>

void vertex_state_forget_buffers(struct vertex_state *state)
{
    state->sized = state->locations = 0;
    state->index_count = UINT32_MAX;
}

void vertex_state_reset(struct vertex_state *state)
{
    vertex_state_forget_buffers(state);
    state->input = NULL;
    state->has_divisors = false;
    memset(state->strides, 0, sizeof state->strides);
    state->dynamic_count = state->first_instance = 0;
}

void vertex_state_set_input(struct vertex_state *state, uint32_t binding_count,
                            const VkVertexInputBindingDescription2EXT *bindings, uint32_t attribute_count,
                            const VkVertexInputAttributeDescription2EXT *attributes)
{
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
}

void bind_vertex_buffers(struct command_buffer *commands, uint32_t first, uint32_t count, const VkBuffer *buffers,
                         const VkDeviceSize *offsets, const VkDeviceSize *sizes, const VkDeviceSize *strides)
{
    struct vertex_state *state = commands->vertices;
    state->locations = 0;
    for (uint32_t i = 0, binding = first; i < count && binding < MAX_VERTEX_BINDINGS; i++, binding++) {
        bool is_sized = buffer_range_size(commands->device, buffers[i], offsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE,
                                          &state->sizes[binding]);
        state->sized = (state->sized & ~((uint64_t)1 << binding)) | (uint64_t)is_sized << binding;
        if (strides)
            state->strides[binding] = (uint32_t)strides[i];
    }
}

void bind_index_buffer(struct command_buffer *commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                       VkIndexType type)
{
    uint32_t shift = type == VK_INDEX_TYPE_UINT32 ? 2 : type == VK_INDEX_TYPE_UINT16;
    bool is_sized = buffer_range_size(commands->device, buffer, offset, size, &size);
    commands->vertices->index_count = is_sized ? (uint32_t)MIN(size >> shift, UINT32_MAX) : UINT32_MAX;
}

bool vertex_state_has_divisor(const struct vertex_state *state)
{
    const struct vertex_input *input = state->input;
    for (uint32_t i = 0; input && i < (input->dynamic ? state->dynamic_count : input->count); i++) {
        const struct attribute *attribute = input->dynamic ? &state->dynamic[i] : &input->attributes[i];
        if (attribute->rate == SPVSAN_RATE_INSTANCE && attribute->divisor != 1)
            return true;
    }
    return false;
}
