/* For the cases that put buffers at addresses of their own choice. */
#ifndef PLACING_H
#define PLACING_H

#include "harness.h"

#define ADDRESSES "bufferDeviceAddress "

enum {
    USAGE = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
    STRIDE = 256 /* No driver aligns a storage buffer to more. */
};

/* Memory whose word N holds N + 1, with no buffer in it, and the address that one at its start would have. */
static inline struct buffer *make_heap(struct gpu *g, VkDeviceSize size)
{
    struct buffer *heap = make_counting_buffer(g, size, 1);
    DESTROY(heap->handle);
    return heap;
}

static inline VkBuffer place_unowned(struct gpu *g, const struct buffer *heap, VkDeviceSize offset, VkDeviceSize size)
{
    VkBuffer buffer;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = USAGE};
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer));
    CHECK(vkBindBufferMemory(g->device, buffer, heap->memory, offset));
    return buffer;
}

/* Its address is never asked for. */
static inline VkBuffer place(struct gpu *g, const struct buffer *heap, VkDeviceSize offset, VkDeviceSize size)
{
    VkBuffer buffer = place_unowned(g, heap, offset, size);
    OWN(vkDestroyBuffer, buffer);
    return buffer;
}

#endif
