/* Memory, buffers and texel views. */
#include "internal.h"

VkDeviceMemory make_memory(struct gpu *g, VkMemoryRequirements requirements, VkMemoryPropertyFlags properties)
{
    VkPhysicalDeviceMemoryProperties offered;
    vkGetPhysicalDeviceMemoryProperties(g->physical_device, &offered);
    uint32_t type = 0;
    while (!(requirements.memoryTypeBits >> type & 1) || (~offered.memoryTypes[type].propertyFlags & properties))
        if (++type == offered.memoryTypeCount)
            unsupported("no memory type fits");

    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 is_needed(g, "bufferDeviceAddress") ? &flags : NULL, requirements.size, type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(g->device, &info, NULL, &memory));
    OWN(vkFreeMemory, memory);
    return memory;
}

VkBufferUsageFlags buffer_usage(const struct gpu *g)
{
    VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                               VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                               VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                               VK_BUFFER_USAGE_INDEX_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT;
    if (!g->test->no_indirect_usage)
        usage |= VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
    if (is_needed(g, "bufferDeviceAddress"))
        usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    if (is_needed(g, "accelerationStructure"))
        usage |= VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR |
                 VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR;
    if (is_needed(g, "rayTracingPipeline"))
        usage |= VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR;
    return usage;
}

struct buffer *make_buffer_for(struct gpu *g, VkDeviceSize size, VkBufferUsageFlags usage)
{
    struct buffer *buffer = KEEP(struct buffer, .size = size);
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    CHECK(vkCreateBuffer(g->device, &info, NULL, &buffer->handle));
    OWN(vkDestroyBuffer, buffer->handle);
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(g->device, buffer->handle, &requirements);
    buffer->memory =
        make_memory(g, requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(g->device, buffer->handle, buffer->memory, 0));
    CHECK(vkMapMemory(g->device, buffer->memory, 0, VK_WHOLE_SIZE, 0, (void **)&buffer->words));
    memset(buffer->words, 0, size);

    if (usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) {
        VkBufferDeviceAddressInfo query = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer->handle};
        buffer->address = is_needed(g, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME)
                              ? CALL(vkGetBufferDeviceAddressKHR, g->device, &query)
                              : vkGetBufferDeviceAddress(g->device, &query);
    }
    return buffer;
}

struct buffer *make_buffer(struct gpu *g, VkDeviceSize size)
{
    return make_buffer_for(g, size, buffer_usage(g));
}

struct buffer *make_counting_buffer(struct gpu *g, VkDeviceSize size, uint32_t first_value)
{
    struct buffer *buffer = make_buffer(g, size);
    for (size_t i = 0; i < size / sizeof(uint32_t); i++)
        buffer->words[i] = first_value + i;
    return buffer;
}

void set_words(struct buffer *buffer, const uint32_t *words, size_t count)
{
    if (count * sizeof(*words) > buffer->size)
        fail("%zu words do not fit the buffer", count);
    memcpy(buffer->words, words, count * sizeof(*words));
}

void destroy_buffer(struct gpu *g, struct buffer *buffer)
{
    DESTROY(buffer->handle);
    DESTROY(buffer->memory);
}

VkBufferView make_texel_view(struct gpu *g, const struct buffer *buffer, VkFormat format, VkDeviceSize offset,
                             VkDeviceSize range)
{
    VkBufferViewCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, NULL, 0, buffer->handle, format, offset, range};
    VkBufferView view;
    CHECK(vkCreateBufferView(g->device, &info, NULL, &view));
    OWN(vkDestroyBufferView, view);
    return view;
}

struct buffer *make_aligned_buffer(struct gpu *g, VkDeviceSize size)
{
    const VkDeviceSize alignment = 256; /* The most that Vulkan lets a device ask of tables and scratch memory. */
    struct buffer *buffer = make_buffer(g, size + alignment);
    VkDeviceSize padding = ALIGN_UP(buffer->address, alignment) - buffer->address;
    buffer->address += padding;
    buffer->words += padding / sizeof(uint32_t);
    return buffer;
}

VkDeviceAddress upload(struct gpu *g, const void *data, size_t size)
{
    struct buffer *buffer = make_aligned_buffer(g, size);
    memcpy(buffer->words, data, size);
    return buffer->address;
}
