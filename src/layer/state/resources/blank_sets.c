#include "layer/state/resources/blank_sets.h"
#include "layer/core/gpu_memory.h"
#include "layer/state/resources/descriptor_set.h"

enum {
    BATCH = 16
};

void blank_buffers_write(struct device *device, const struct set_layout *layout, VkDescriptorSet set)
{
    VkDescriptorBufferInfo buffer = {.range = sizeof(uint32_t)};
    buffer.buffer = gpu_buffer(&device->context, &(VkDeviceSize){0});
    VkWriteDescriptorSet writes[BATCH];
    uint32_t count = 0;
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++) {
        const spvsan_binding *shape = &layout->shape.bindings[entry];
        if (shape->flags & (SPVSAN_BINDING_ROBUST_UNIFORM | SPVSAN_BINDING_ROBUST_STORAGE))
            writes[count++] = (VkWriteDescriptorSet){VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                                     NULL,
                                                     set,
                                                     shape->binding,
                                                     0,
                                                     1,
                                                     layout->bindings[entry].type,
                                                     .pBufferInfo = &buffer};
        if (count == BATCH || (count && entry + 1 == layout->shape.binding_count)) {
            device->next.UpdateDescriptorSets(device->handle, count, writes, 0, NULL);
            count = 0;
        }
    }
}

static bool create_pool(const struct set_layout *layout, VkDescriptorPool *pool)
{
    VkDescriptorPoolSize *sizes = calloc(layout->shape.binding_count, sizeof *sizes);
    VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO};
    VkDescriptorPoolCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .pPoolSizes = sizes};
    for (uint32_t entry = 0; sizes && entry < layout->shape.binding_count; entry++) {
        const struct set_binding *binding = &layout->bindings[entry];
        uint32_t count = MAX(binding->bytes, layout->shape.bindings[entry].count);
        if (count)
            sizes[info.poolSizeCount++] = (VkDescriptorPoolSize){binding->type, count};
        blocks.maxInlineUniformBlockBindings += binding->bytes != 0;
    }
    info.pNext = blocks.maxInlineUniformBlockBindings ? &blocks : NULL;
    if (layout->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT)
        info.flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT;
    bool done =
        sizes && layout->device->next.CreateDescriptorPool(layout->device->handle, &info, NULL, pool) == VK_SUCCESS;
    free(sizes);
    return done;
}

const struct blank_set *blank_set_of(struct set_layout *layout)
{
    if (layout->blank)
        return layout->blank;
    uint32_t dynamic_count = 0;
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++) {
        VkDescriptorType type = layout->bindings[entry].type;
        if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
            dynamic_count += layout->shape.bindings[entry].count;
    }
    struct blank_set *blank = calloc(1, sizeof *blank + dynamic_count * sizeof(uint32_t));
    if (!blank || !create_pool(layout, &blank->pool)) {
        free(blank);
        return NULL;
    }

    struct device *device = layout->device;
    const VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, blank->pool, 1,
                                              &layout->handle};
    blank->dynamic_count = dynamic_count;
    if (device->next.AllocateDescriptorSets(device->handle, &info, &blank->set) == VK_SUCCESS) {
        blank_buffers_write(device, layout, blank->set);
        if (atomic_compare_exchange_strong(&layout->blank, &(struct blank_set *){NULL}, blank))
            return blank;
    }
    device->next.DestroyDescriptorPool(device->handle, blank->pool, NULL);
    free(blank);
    return layout->blank;
}
