/* Buffers that pointers reach come and go, overlap and are many. */
#include "placing.h"

/* shader read_pointers.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4, scalar) buffer Pair { uvec2 words; };
void main()
{
    uvec2 words = Pair(uvec2(inputs[2 * ID], inputs[2 * ID + 1])).words; // @access
    results[ID] = min(words.x, words.y);
}
*/
static void record_reads(struct gpu *g, uint32_t count)
{
    struct pipeline *pipeline = PIPELINE(.shaders = "read_pointers.comp");
    bind_pipeline(g, pipeline);
    launch(g, pipeline, count);
}

static void read_expecting(struct gpu *g, VkDeviceAddress address, uint32_t value, const char *report)
{
    SET_INPUTS(ADDRESS(address));
    record_reads(g, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(value, 0));
    if (g->faulty)
        expect_report("%s @access", report);
}

/* ---- Coming and going ---- */

CASE(created_after_recording, .needs = ADDRESSES)
{
    struct buffer *heap = make_heap(g, 2 * STRIDE);
    record_reads(g, 1);
    VkCommandBuffer recorded = end_commands(g);
    SET_NAME(BUFFER, place(g, heap, 0, 16), "late");
    SET_INPUTS(ADDRESS(heap->address + TWIN(8, 12)));
    submit_commands(g, recorded);
    EXPECT_RESULTS(TWIN(3, 0));
    if (g->faulty)
        expect_report("address-bounds @access resource=late");
}

/* So many come and go meanwhile that the table has to move. */
CASE(created_after_the_submit, .needs = ADDRESSES "timelineSemaphore", .no_validation = true)
{
    struct buffer *heap = make_heap(g, 16 * STRIDE);
    place(g, heap, 0, 16);
    record_reads(g, 2);
    VkSemaphore gate = submit_held(g);
    for (uint32_t round = 0; round < 10000; round++)
        vkDestroyBuffer(g->device, place_unowned(g, heap, (2 + round % 14) * STRIDE, 8 + round % 31 * 4), NULL);
    VkBuffer late = place(g, heap, STRIDE, 16);
    if (g->faulty)
        DESTROY(late);
    SET_INPUTS(ADDRESS(heap->address), ADDRESS(heap->address + STRIDE));
    release_held(g, gate);
    EXPECT_RESULTS(1, TWIN(65, 0));
    if (g->faulty)
        expect_report("address-freed @access");
}

/* shader others_change_while_it_runs.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(local_size_x = 64) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
void main()
{
    uint sum = 0;
    for (uint i = 0; i < 256; i++)
        sum += Word(uvec2(inputs[0] + (ID + i) % 8 * 512, inputs[1])).word;
    if (sum != inputs[2] || ID == 0)
        results[uint(ID != 0)] = sum;
}
*/
TRAP(others_change_while_it_runs, .needs = ADDRESSES "timelineSemaphore", .no_validation = true)
{
    struct buffer *heap = make_heap(g, 16 * STRIDE);
    uint32_t sum = 0;
    for (uint32_t index = 0; index < 16; index += 2) {
        place(g, heap, index * STRIDE, 16);
        sum += 256 / 8 * heap->words[index * STRIDE / 4];
    }
    SET_INPUTS(ADDRESS(heap->address), sum);
    struct pipeline *pipeline = PIPELINE();
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 256);
    VkFence fence;
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    OWN(vkDestroyFence, fence);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &(VkCommandBuffer){end_commands(g)}};
    CHECK(vkQueueSubmit(g->queue, 1, &info, fence));
    for (uint32_t round = 0; round < 100000 && vkGetFenceStatus(g->device, fence) == VK_NOT_READY; round++)
        vkDestroyBuffer(g->device, place_unowned(g, heap, round % 13 * STRIDE, 4 + round % 97 * 8), NULL);
    CHECK(vkWaitForFences(g->device, 1, &fence, VK_TRUE, UINT64_MAX));
    EXPECT_RESULTS(sum, UNTOUCHED);
}

CASE(destroyed_buffer_is_named, .needs = ADDRESSES)
{
    struct buffer *heap = make_heap(g, 2 * STRIDE);
    place(g, heap, 0, 16);
    VkBuffer doomed = place(g, heap, STRIDE, 16);
    SET_NAME(BUFFER, doomed, "particles");
    DESTROY(doomed);
    read_expecting(g, heap->address + TWIN(0, STRIDE), 1, "address-freed resource=particles");
}

CASE(memory_freed_under_a_buffer, .needs = ADDRESSES)
{
    struct buffer *buffer = make_counting_buffer(g, 16, 4);
    SET_NAME(BUFFER, buffer->handle, "particles");
    if (g->faulty)
        DESTROY(buffer->memory);
    read_expecting(g, buffer->address, 4, "address-freed resource=particles");
}

/* ---- Overlaps ---- */

CASE(one_buffer_must_hold_the_access, .needs = ADDRESSES)
{
    struct buffer *heap = make_heap(g, 4 * STRIDE);
    place(g, heap, 0, STRIDE + 4);
    place(g, heap, STRIDE, STRIDE);
    place(g, heap, 2 * STRIDE, STRIDE);
    SET_INPUTS(ADDRESS(heap->address + STRIDE - 4), ADDRESS(heap->address + STRIDE),
               ADDRESS(heap->address + 2 * STRIDE - TWIN(8, 4)));
    record_reads(g, 3);
    submit(g);
    EXPECT_RESULTS(64, 65, TWIN(127, 0));
    if (g->faulty)
        expect_report("address-bounds @access count=1");
}

CASE(inner_buffer_outlives_the_outer, .needs = ADDRESSES)
{
    struct buffer *heap = make_counting_buffer(g, 4 * STRIDE, 1);
    VkBuffer twin = place(g, heap, STRIDE, 16);
    place(g, heap, STRIDE, 16);
    DESTROY(twin);
    DESTROY(heap->handle);
    read_expecting(g, heap->address + STRIDE + TWIN(8, 16), 67, "address-freed");
}

/* ---- Scale ---- */

/* Where a buffer lies in its page says little about which it is, so the search's first try is often wrong. */
CASE(unevenly_packed_buffers, .needs = ADDRESSES)
{
    enum {
        SLOTS = 250
    };
    struct buffer *heap = make_heap(g, (VkDeviceSize)SLOTS * STRIDE);
    uint32_t wanted[2 * SLOTS], count = 0, seed = 1;
    for (uint32_t slot = 0; slot < SLOTS; slot++) {
        seed = seed * 1664525 + 1013904223;
        uint32_t size = seed >> 30 < slot / 16 % 4 ? 0 : 8 + (seed >> 20) % 32 * 4;
        if (size)
            place(g, heap, (VkDeviceSize)slot * STRIDE, size);
        for (uint32_t offset = size ? size - 8 : 0, last = offset + 4; offset <= last; offset += 4) {
            bool is_inside = offset + 8 <= size;
            if (!is_inside && !g->faulty)
                continue;
            VkDeviceAddress address = heap->address + (VkDeviceSize)slot * STRIDE + offset;
            memcpy(g->inputs->words + (size_t)2 * count, &address, sizeof address);
            wanted[count++] = is_inside ? (slot * STRIDE + offset) / 4 + 1 : 0;
        }
    }
    record_reads(g, count);
    submit(g);
    expect_words(g->results->words, wanted, count, __FILE__, __LINE__);
    if (g->faulty)
        expect_report("address-bounds @access");
}

CASE(a_hundred_thousand_buffers, .needs = ADDRESSES, .no_validation = true)
{
    const uint32_t count = 100000;
    struct buffer *heap = make_heap(g, (VkDeviceSize)count * STRIDE);
    for (uint32_t index = 0; index < count; index++) {
        VkBuffer buffer = place(g, heap, (VkDeviceSize)index * STRIDE, 64);
        if (index == 77777)
            SET_NAME(BUFFER, buffer, "needle");
    }
    read_expecting(g, heap->address + 77777 * STRIDE + TWIN(56, 72), 77777 * 64 + 15, "address-bounds resource=needle");
}

CASE(sparse_buffer, .needs = ADDRESSES "sparseBinding sparseResidencyBuffer")
{
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 64 << 20, .usage = USAGE,
                               .flags = VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT};
    VkBuffer buffer;
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer));
    OWN(vkDestroyBuffer, buffer);
    VkDeviceAddress address = vkGetBufferDeviceAddress(
        g->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer});
    SET_INPUTS(ADDRESS(address + info.size - TWIN(8, 4)));
    record_reads(g, 1);
    submit(g);
    EXPECT(g->results->words[0] != UNTOUCHED); /* What a page without memory reads as is up to the device. */
    if (g->faulty)
        expect_report("address-bounds @access");
}
