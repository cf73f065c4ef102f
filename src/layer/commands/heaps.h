/* VK_EXT_descriptor_heap: what a command buffer has bound and pushed. */
#ifndef LAYER_HEAPS_H
#define LAYER_HEAPS_H

#include "layer/pipelines/heap_stages.h"

#include <spvsan/layout.h>

struct command_buffer;

struct bound_heaps {
    spvsan_heap_range ranges[2]; /* As they follow a command record. */
    uint8_t *push_data;          /* As the application sees it. NULL on a device without heaps. */
    VkBindHeapInfoEXT binds[2];  /* Those of this command buffer. */
    bool inherited;
    bool in_use; /* It has bound or pushed something. */
    /* The layer's own push constants, for a shader that needs no sets, make the driver forget all this. */
    bool disturbed;
    bool is_whole;        /* The driver has every byte, as a shader whose block reaches to the root must find. */
    uint64_t overwritten; /* The slots where the driver has a root instead. */
};

/* Fills in the device's limits. */
bool heaps_create(struct device *device);

/* False if there is no memory. */
bool bound_heaps_init(struct bound_heaps *heaps, const struct device *device);
void bound_heaps_begin(struct command_buffer *commands, const VkCommandBufferBeginInfo *info);
void bound_heaps_free(struct bound_heaps *heaps);

/* Before a command whose shaders use heaps: gives the application back its push data, and pushes the root to the
 * slots where they look for it. */
void heaps_push_root(struct command_buffer *commands, uint64_t slots, uint64_t root);

/* After work of the layer's own that pushed constants. */
void heaps_after_own_dispatch(struct command_buffer *commands);

#endif
