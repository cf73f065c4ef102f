/* memory-uninitialized, image-layout, address-neighbor and memory-poisoned. */
#include "values.h"

#include <spvsan/poison.h>

#define UNWRITTEN .options = "--enable memory-uninitialized"
#define LAYOUTS .options = "--enable image-layout,memory-uninitialized"

/* Unlike make_buffer(), it writes nothing. With `memory`, it lies in that at `offset`. */
static struct buffer *place_buffer(struct gpu *g, VkDeviceSize size, VkDeviceMemory memory, VkDeviceSize offset)
{
    struct buffer *buffer = allocate(g, sizeof *buffer);
    CHECK(vkCreateBuffer(
        g->device, &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = buffer_usage(g)},
        NULL, &buffer->handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(g->device, buffer->handle, &needs);
    needs.size += 4096;
    buffer->size = size;
    buffer->memory = memory ? memory : make_memory(g, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    OWN(vkDestroyBuffer, buffer->handle);
    CHECK(vkBindBufferMemory(g->device, buffer->handle, buffer->memory, offset));
    if (is_needed(g, "bufferDeviceAddress"))
        buffer->address = vkGetBufferDeviceAddress(
            g->device,
            &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = buffer->handle});
    return buffer;
}

/* shader short_fill.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(set = 1, binding = 0) buffer Words { uvec4 quads[]; };
layout(set = 1, binding = 0) buffer Halves { float16_t halves[]; };
layout(set = 1, binding = 0) buffer Bytes { uint8_t bytes[]; };
layout(set = 1, binding = 0) buffer Longs { uint64_t longs[]; };
void main()
{
    uvec4 quad = quads[1]; // FAULT memory-uninitialized
    results[0] = quad.x;
    results[1] = quad.y;
    results[2] = floatBitsToUint(halves[11]); // FAULT memory-uninitialized
    results[3] = bytes[22];                   // FAULT memory-uninitialized
    results[4] = uint(longs[1 + 2 * inputs[0]]); // FAULT memory-uninitialized
}
*/
CASE(short_fill, UNWRITTEN, .builds = "plain debug",
     .needs = "shaderInt8 shaderInt64 shaderFloat16 storageBuffer8BitAccess storageBuffer16BitAccess")
{
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *buffer = place_buffer(g, 4 << 20, VK_NULL_HANDLE, 0);
    write_buffer(g, set, 0, 0, buffer);
    vkCmdFillBuffer(commands(g), buffer->handle, 0, TWIN(24, 20), 3);
    barrier(commands(g));
    SET_INPUTS(g->faulty);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(3, TWIN(3, 0));
}

/* A large buffer's data may hold the pattern of new memory by chance. */
/* shader chance.comp
layout(set = 1, binding = 0) buffer Words { uint words[]; };
void main() { results[0] = words[9]; }
*/
TRAP(chance, UNWRITTEN)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *buffer = make_buffer(g, 4 << 20);
    buffer->words[9] = 0x81B302A5;
    write_buffer(g, set, 0, 0, buffer);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(0x81B302A5);
}

/* shader fetch.comp
layout(set = 1, binding = 0) uniform usampler2D levels;
void main()
{
    results[0] = textureLod(levels, vec2(0.5), 0).x;
    results[1] = texelFetch(levels, ivec2(0), int(inputs[0])).x; // FAULT
}
*/
static void fetch_after(struct gpu *g, VkImageLayout from, VkImageLayout to)
{
    struct set *set = SET({0, COMBINED_IMAGE});
    struct image *image = IMAGE(.levels = 2, .value = 5);
    write_image(g, set, 0, 0, image);
    SET_INPUTS(g->faulty);
    transition(g, image, 1, from, to);
    struct pipeline *pipeline = PIPELINE("fetch.comp", .sets = {set});
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    transition(g, image, 0, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL); /* Too late to matter. */
    submit(g);
    EXPECT_RESULTS(5);
}

CASE(level_in_another_layout, LAYOUTS, .breaks = "00344 09600")
{
    faults_are("image-layout \"TRANSFER_SRC_OPTIMAL, but its descriptor states the layout GENERAL\"");
    fetch_after(g, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
}

CASE(level_discarded, LAYOUTS)
{
    faults_are("memory-uninitialized \"level or layer\"");
    fetch_after(g, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
}

/* shader stored_by_shader.comp
layout(set = 1, binding = 0, r32ui) uniform uimage2D canvas;
void main()
{
    if (inputs[0] == 0) imageStore(canvas, ivec2(0), uvec4(4));
    results[0] = imageLoad(canvas, ivec2(0)).x; // FAULT memory-uninitialized
}
*/
CASE(stored_by_shader, LAYOUTS)
{
    struct set *set = SET({0, STORAGE_IMAGE});
    struct image *image = IMAGE(0);
    write_image(g, set, 0, 0, image);
    transition(g, image, 0, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    SET_INPUTS(g->faulty);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT(g->faulty || g->results->words[0] == 4);
}

/* shader through_pointer.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
void main()
{
    Words(uvec2(inputs[0], inputs[1])).at[inputs[2]] = 1; // FAULT
    results[0] = 2;
}
*/
CASE(into_the_next_buffer, .options = "--enable address-neighbor", .needs = "bufferDeviceAddress")
{
    faults_are("address-neighbor \"offset 1024\"");
    struct buffer *first = place_buffer(g, 256, VK_NULL_HANDLE, 0);
    place_buffer(g, 256, first->memory, 1024);
    SET_INPUTS(ADDRESS(first->address), TWIN(63, 256));
    run(g, PIPELINE("through_pointer.comp"), 1);
    EXPECT_RESULTS(2);
}

TRAP(gaps_and_held_addresses, .options = "--enable address-neighbor", .needs = "bufferDeviceAddress")
{
    struct buffer *first = make_buffer(g, 1 << 20);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(g->device, first->handle, &needs);
    EXPECT(needs.size >= first->size + 256);
    VkDeviceAddress address = first->address;
    destroy_buffer(g, first);
    EXPECT(make_buffer(g, 1 << 20)->address != address);
}

CASE(poisoned_slice, .options = "--enable memory-poisoned", .needs = "bufferDeviceAddress")
{
    faults_are("memory-poisoned");
    struct buffer *arena = make_buffer(g, 256);
    SPVSAN_POISON_BUFFER(g->device, arena->handle, 0, VK_WHOLE_SIZE);
    SPVSAN_UNPOISON_BUFFER(g->device, arena->handle, 16, 19);
    SET_INPUTS(ADDRESS(arena->address), TWIN(7, 8));
    run(g, PIPELINE("through_pointer.comp"), 1);
    EXPECT_WORDS(arena->words + TWIN(7, 8), 1);
}
