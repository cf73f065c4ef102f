#include "layer/state/commands/heaps.h"

#include "layer/core/chain.h"
#include "layer/state/commands/push_constants.h"
#include "layer/state/pipelines/heap_stages.h"

#include <string.h>

/* Descriptors may be packed more tightly than the size of their class. */
static uint32_t least_size(const struct device *device, VkDeviceSize class_size, const VkDescriptorType *types,
                           size_t count)
{
    for (size_t i = 0; i < count; i++) {
        VkDeviceSize size = device->instance->next.GetPhysicalDeviceDescriptorSizeEXT(device->physical, types[i]);
        class_size = size ? MIN(class_size, size) : class_size;
    }
    return (uint32_t)class_size;
}

bool heaps_create(struct device *device)
{
    static const VkDescriptorType samplers[] = {VK_DESCRIPTOR_TYPE_SAMPLER};
    static const VkDescriptorType images[] = {
        VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
        VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT};
    static const VkDescriptorType buffers[] = {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                               VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR};
    if (!device->features.descriptor_heaps)
        return true;
    VkPhysicalDeviceDescriptorHeapPropertiesEXT limits = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_HEAP_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
    device->instance->next.GetPhysicalDeviceProperties2(device->physical, &query);
    device->push_data_size = (uint32_t)limits.maxPushDataSize;
    spvsan_descriptor_shape *shapes = device->descriptor_shapes;
    shapes[SPVSAN_CLASS_SAMPLER] =
        (spvsan_descriptor_shape){least_size(device, limits.samplerDescriptorSize, samplers, COUNT_OF(samplers)),
                                  (uint32_t)limits.samplerDescriptorAlignment};
    shapes[SPVSAN_CLASS_IMAGE] =
        (spvsan_descriptor_shape){least_size(device, limits.imageDescriptorSize, images, COUNT_OF(images)),
                                  (uint32_t)limits.imageDescriptorAlignment};
    shapes[SPVSAN_CLASS_BUFFER] =
        (spvsan_descriptor_shape){least_size(device, limits.bufferDescriptorSize, buffers, COUNT_OF(buffers)),
                                  (uint32_t)limits.bufferDescriptorAlignment};
    return true;
}

static spvsan_heap_range range_of(const VkBindHeapInfoEXT *info)
{
    if (!info)
        return (spvsan_heap_range){0};
    spvsan_heap_range range = {(uint32_t)MIN(info->heapRange.size, UINT32_MAX)};
    if (info->reservedRangeSize && info->reservedRangeOffset < UINT32_MAX) {
        range.reserved_start = (uint32_t)info->reservedRangeOffset;
        range.reserved_end = (uint32_t)MIN(info->reservedRangeOffset + info->reservedRangeSize, UINT32_MAX);
    }
    return range;
}

static void keep_range(struct bound_heaps *heaps, int heap, const VkBindHeapInfoEXT *info)
{
    heaps->ranges[heap] = range_of(info);
    heaps->addresses[heap] = info ? info->heapRange.address : 0;
}

void bound_heaps_begin(struct command_buffer *commands, const VkCommandBufferBeginInfo *info)
{
    struct bound_heaps *heaps = &commands->heaps;
    *heaps = (struct bound_heaps){.push_data = heaps->push_data};
    if (commands->primary || !info->pInheritanceInfo)
        return;
    const VkCommandBufferInheritanceDescriptorHeapInfoEXT *inherited = chain_find(
        info->pInheritanceInfo->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_DESCRIPTOR_HEAP_INFO_EXT);
    if (inherited) {
        keep_range(heaps, RESOURCE_HEAP, inherited->pResourceHeapBindInfo);
        keep_range(heaps, SAMPLER_HEAP, inherited->pSamplerHeapBindInfo);
        heaps->inherited = inherited->pResourceHeapBindInfo || inherited->pSamplerHeapBindInfo;
    }
}

/* Any heap command makes sets and push constants invalid, so the layer must not push the latter again. */
static void switch_to_heaps(struct command_buffer *commands)
{
    commands->heaps.in_use = true;
    push_constants_reset(&commands->push);
    for (size_t point = 0; point < POINT_COUNT; point++)
        commands->points[point].set_count = 0;
}

void bind_heap(struct command_buffer *commands, int heap, const VkBindHeapInfoEXT *info)
{
    const struct device_dispatch *next = &commands->device->next;
    (heap == SAMPLER_HEAP ? next->CmdBindSamplerHeapEXT : next->CmdBindResourceHeapEXT)(commands->handle, info);
    switch_to_heaps(commands);
    keep_range(&commands->heaps, heap, info);
    commands->heaps.binds[heap] = *info;
    commands->heaps.binds[heap].pNext = NULL;
}

void heaps_keep_push_data(struct command_buffer *commands, const VkPushDataInfoEXT *info)
{
    uint32_t limit = commands->device->push_data_size;
    if (info->offset < limit && info->data.size)
        memcpy(commands->heaps.push_data + info->offset, info->data.address,
               MIN(info->data.size, limit - info->offset));
    switch_to_heaps(commands);
}

static void push_data(const struct command_buffer *commands, uint32_t offset, const void *bytes, size_t size)
{
    VkPushDataInfoEXT info = {VK_STRUCTURE_TYPE_PUSH_DATA_INFO_EXT, NULL, offset, {bytes, size}};
    commands->device->next.CmdPushDataEXT(commands->handle, &info);
}

static void bind_again(struct command_buffer *commands)
{
    for (int heap = RESOURCE_HEAP; heap <= SAMPLER_HEAP; heap++) {
        VkBindHeapInfoEXT info = commands->heaps.binds[heap];
        if (info.heapRange.size)
            bind_heap(commands, heap, &info);
    }
}

void heaps_push_root(struct command_buffer *commands, uint64_t slots, uint64_t root)
{
    struct bound_heaps *heaps = &commands->heaps;
    if (!slots && !(heaps->in_use && (heaps->overwritten || heaps->disturbed)))
        return;
    if (heaps->disturbed)
        bind_again(commands);
    if (heaps->disturbed || !heaps->is_whole)
        push_data(commands, 0, heaps->push_data, commands->device->push_data_size);
    heaps->disturbed = false;
    heaps->is_whole = true;
    for (uint64_t left = heaps->overwritten | slots; left; left &= left - 1) {
        int slot = lowest_bit(left);
        uint32_t offset = heap_slot_offset(commands->device, slot);
        push_data(commands, offset, slots >> slot & 1 ? (const void *)&root : heaps->push_data + offset,
                  HEAP_SLOT_SIZE);
    }
    heaps->overwritten = slots;
}

/* The next command may be a secondary that inherits the heaps, in a render pass that allows nothing else. */
void heaps_after_own_dispatch(struct command_buffer *commands)
{
    bool has_sets = commands->push.group_count;
    for (size_t point = 0; point < POINT_COUNT; point++)
        has_sets |= commands->points[point].set_count;
    commands->heaps.disturbed = true;
    if (!has_sets)
        heaps_push_root(commands, 0, 0);
}
