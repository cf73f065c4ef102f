#include "heaps.h"

#include "internal.h"

enum {
    LEAST_RESERVED = 256
};

static struct buffer *make_heap(struct gpu *g, VkDeviceSize size, VkDeviceSize reserved, VkBindHeapInfoEXT *info)
{
    reserved = MAX(reserved, LEAST_RESERVED);
    struct buffer *heap =
        make_buffer_for(g, size + reserved, buffer_usage(g) | VK_BUFFER_USAGE_DESCRIPTOR_HEAP_BIT_EXT);
    *info =
        (VkBindHeapInfoEXT){VK_STRUCTURE_TYPE_BIND_HEAP_INFO_EXT, NULL, {heap->address, heap->size}, size, reserved};
    return heap;
}

static VkHostAddressRangeEXT slot_in(const struct buffer *heap, uint32_t index, uint32_t size)
{
    return (VkHostAddressRangeEXT){(char *)heap->words + (size_t)index * size, size};
}

struct heaps *make_heaps(struct gpu *g, uint32_t images, uint32_t samplers)
{
    struct heaps *heaps = KEEP(struct heaps, {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT});
    const VkPhysicalDeviceDescriptorHeapPropertiesEXT *limits = &heaps->limits;
    vkGetPhysicalDeviceProperties2(
        g->physical_device,
        &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &heaps->limits});
    heaps->buffer_size = limits->bufferDescriptorSize;
    heaps->image_size = limits->imageDescriptorSize;
    heaps->sampler_size = limits->samplerDescriptorSize;
    if (heaps->image_size < 2 * heaps->buffer_size)
        unsupported("two buffer descriptors do not fit in the place of an image's");
    heaps->resources =
        make_heap(g, images * limits->imageDescriptorSize, limits->minResourceHeapReservedRange, &heaps->resource_info);
    heaps->samplers = make_heap(g, samplers * limits->samplerDescriptorSize,
                                limits->minSamplerHeapReservedRangeWithEmbedded, &heaps->sampler_info);

    put_buffer(g, heaps, 0, STORAGE_BUFFER, g->results, g->results->size);
    put_buffer(g, heaps, 1, STORAGE_BUFFER, g->inputs, g->inputs->size);
    for (uint32_t i = 0; i < samplers; i++) {
        VkHostAddressRangeEXT slot = slot_in(heaps->samplers, i, heaps->sampler_size);
        CHECK(CALL(vkWriteSamplerDescriptorsEXT, g->device, 1,
                   &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}, &slot));
    }
    return heaps;
}

void bind_heaps(struct gpu *g, const struct heaps *heaps)
{
    CALL(vkCmdBindResourceHeapEXT, commands(g), &heaps->resource_info);
    CALL(vkCmdBindSamplerHeapEXT, commands(g), &heaps->sampler_info);
}

static void put(struct gpu *g, VkHostAddressRangeEXT slot, VkDescriptorType type, VkResourceDescriptorDataEXT data)
{
    VkResourceDescriptorInfoEXT info = {VK_STRUCTURE_TYPE_RESOURCE_DESCRIPTOR_INFO_EXT, NULL, type, data};
    CHECK(CALL(vkWriteResourceDescriptorsEXT, g->device, 1, &info, &slot));
}

void put_buffer(struct gpu *g, const struct heaps *heaps, uint32_t index, VkDescriptorType type,
                const struct buffer *buffer, VkDeviceSize range)
{
    VkDeviceAddressRangeEXT bytes = {buffer ? buffer->address : 0, range};
    put(g, slot_in(heaps->resources, index, heaps->buffer_size), type,
        (VkResourceDescriptorDataEXT){.pAddressRange = buffer ? &bytes : NULL});
}

void put_image(struct gpu *g, const struct heaps *heaps, uint32_t index, VkDescriptorType type,
               const struct image *image)
{
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image ? image->handle : NULL,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = VK_FORMAT_R32_UINT,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    VkImageDescriptorInfoEXT info = {VK_STRUCTURE_TYPE_IMAGE_DESCRIPTOR_INFO_EXT, NULL, &view, VK_IMAGE_LAYOUT_GENERAL};
    put(g, slot_in(heaps->resources, index, heaps->image_size), type,
        (VkResourceDescriptorDataEXT){.pImage = image ? &info : NULL});
}

void push_data(struct gpu *g, uint32_t offset, const uint32_t *words, size_t count)
{
    VkPushDataInfoEXT info = {VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, NULL, offset, {words, count * sizeof(*words)}};
    CALL(vkCmdPushDataEXT, commands(g), &info);
}

const void *make_mappings(struct gpu *g, const struct heaps *heaps, const VkDescriptorSetAndBindingMappingEXT *mappings,
                          size_t count)
{
    VkDescriptorSetAndBindingMappingEXT *all = allocate(g, (count + 1) * sizeof(*all));
    for (size_t i = 0; i < count; i++)
        all[i] = mappings[i];
    all[count] = MAP(0, HEAP_WITH_CONSTANT_OFFSET, .constantOffset.heapArrayStride = heaps->buffer_size);
    all[count].descriptorSet = 0;
    all[count].bindingCount = 2;
    return KEEP(VkShaderDescriptorSetAndBindingMappingInfoEXT,
                VK_STRUCTURE_TYPE_SHADER_DESCRIPTOR_SET_AND_BINDING_MAPPING_INFO_EXT, NULL, count + 1, all);
}

struct pipeline *heap_pipeline(struct gpu *g, const struct heaps *heaps, const char *shaders, const void *mappings)
{
    const VkPipelineCreateFlags2CreateInfo *flags =
        KEEP(VkPipelineCreateFlags2CreateInfo, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
             VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT);
    struct pipeline *pipeline =
        describe_pipeline(g, (struct pipeline_params){.shaders = shaders, .no_standard_set = true, .next = flags});
    for (uint32_t i = 0; i < pipeline->stage_count; i++)
        pipeline->stages[i].pNext = mappings ? mappings : make_mappings(g, heaps, NULL, 0);
    pipeline->compute.stage = pipeline->stages[0];
    pipeline->compute.layout = pipeline->graphics.layout = pipeline->rays.layout = VK_NULL_HANDLE;
    create_pipeline(g, pipeline);
    return pipeline;
}

void run_in_heaps(struct gpu *g, const struct heaps *heaps, const void *mappings, uint32_t count)
{
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, NULL, mappings), count);
}
