/* VK_EXT_descriptor_heap: what a command buffer has bound and pushed. */
#pragma once

#include "layer/state/commands/command_buffer.h"

#include <spvsan/layout.h>

enum {
    RESOURCE_HEAP,
    SAMPLER_HEAP
};

/* Fills in the device's limits. */
bool heaps_create(struct device *device);

void bound_heaps_begin(struct command_buffer *commands, const VkCommandBufferBeginInfo *info);

/* Before a command whose shaders use heaps: gives the application back its push data, and pushes the root to the
 * slots where they look for it. */
void heaps_push_root(struct command_buffer *commands, uint64_t slots, uint64_t root);

/* After work of the layer's own that pushed constants. */
void heaps_after_own_dispatch(struct command_buffer *commands);

/* In place of the driver's call. */
void bind_heap(struct command_buffer *commands, int heap, const VkBindHeapInfoEXT *info);

void heaps_keep_push_data(struct command_buffer *commands, const VkPushDataInfoEXT *info);
