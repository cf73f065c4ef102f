/* The vertex and index buffers that are bound, and dynamic vertex input. */
#pragma once

#include "layer/state/commands/command_buffer.h"

static inline void vertex_state_bind(struct vertex_state *state, const struct vertex_input *input)
{
    state->input = input;
    state->locations = 0;
}

/* For when the buffers that are bound become unknown. */
void vertex_state_forget_buffers(struct vertex_state *state);
void vertex_state_reset(struct vertex_state *state);

void vertex_state_set_input(struct vertex_state *state, uint32_t binding_count,
                            const VkVertexInputBindingDescription2EXT *bindings, uint32_t attribute_count,
                            const VkVertexInputAttributeDescription2EXT *attributes);

/* `sizes` and `strides` may be NULL. */
void bind_vertex_buffers(struct command_buffer *commands, uint32_t first, uint32_t count, const VkBuffer *buffers,
                         const VkDeviceSize *offsets, const VkDeviceSize *sizes, const VkDeviceSize *strides);

void bind_index_buffer(struct command_buffer *commands, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                       VkIndexType type);

/* Whether some attribute has a divisor other than 1. */
bool vertex_state_has_divisor(const struct vertex_state *state);
