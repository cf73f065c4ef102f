/* Descriptor sets, each with a layout and a pool of its own. */
#include "internal.h"

static void allocate_set(struct gpu *g, struct set *set, bool update_after_bind)
{
    VkDescriptorPoolSize *sizes = allocate(g, set->binding_count * sizeof(*sizes));
    VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO};
    uint32_t variable_count = 0;
    for (size_t i = 0; i < set->binding_count; i++) {
        sizes[i] = (VkDescriptorPoolSize){set->bindings[i].type, set->bindings[i].count};
        blocks.maxInlineUniformBlockBindings += sizes[i].type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
        variable_count += set->bindings[i].variable_count;
    }
    VkDescriptorPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .pNext = blocks.maxInlineUniformBlockBindings ? &blocks : NULL,
        .flags = VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT |
                 (update_after_bind ? VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT : 0),
        .maxSets = 1,
        .poolSizeCount = set->binding_count,
        .pPoolSizes = sizes,
    };
    CHECK(vkCreateDescriptorPool(g->device, &pool, NULL, &set->pool));
    OWN(vkDestroyDescriptorPool, set->pool);

    VkDescriptorSetVariableDescriptorCountAllocateInfo variable = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, NULL, 1, &variable_count};
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        variable_count ? &variable : NULL, set->pool, 1, &set->layout};
    CHECK(vkAllocateDescriptorSets(g->device, &info, &set->handle));
}

struct set *make_set(struct gpu *g, const struct binding *bindings, size_t count,
                     VkDescriptorSetLayoutCreateFlags flags, const void *layout_next)
{
    struct set *set = KEEP(struct set, .bindings = allocate(g, count * sizeof(*bindings)), .binding_count = count);
    VkDescriptorSetLayoutBinding *entries = allocate(g, count * sizeof(*entries));
    VkDescriptorBindingFlags *entry_flags = allocate(g, count * sizeof(*entry_flags)), all_flags = 0;
    for (size_t i = 0; i < count; i++) {
        struct binding each = bindings[i];
        each.count = MAX(each.count, 1);
        set->bindings[i] = each;
        entries[i] =
            (VkDescriptorSetLayoutBinding){each.binding, each.type, each.count,
                                           each.stages ? each.stages : VK_SHADER_STAGE_ALL, each.immutable_samplers};
        entry_flags[i] = each.flags | (each.variable_count ? VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT : 0);
        all_flags |= entry_flags[i];
    }
    if (all_flags & UPDATE_AFTER_BIND)
        flags |= VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT;

    VkDescriptorSetLayoutBindingFlagsCreateInfo flag_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, layout_next, count, entry_flags};
    VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                            all_flags ? &flag_info : layout_next, flags, count, entries};
    CHECK(vkCreateDescriptorSetLayout(g->device, &info, NULL, &set->layout));
    OWN(vkDestroyDescriptorSetLayout, set->layout);
    if (!(flags & (VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR |
                   VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)))
        allocate_set(g, set, all_flags & UPDATE_AFTER_BIND);
    return set;
}

VkWriteDescriptorSet describe_write(const struct set *set, uint32_t binding, uint32_t index)
{
    for (size_t i = 0; i < set->binding_count; i++)
        if (set->bindings[i].binding == binding)
            return (VkWriteDescriptorSet){
                VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set->handle, binding, index, 1, set->bindings[i].type};
    fail("the set has no binding %u", binding);
}

void write_range(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct buffer *buffer,
                 VkDeviceSize offset, VkDeviceSize range)
{
    VkWriteDescriptorSet write = describe_write(set, binding, index);
    write.pBufferInfo = &(VkDescriptorBufferInfo){buffer ? buffer->handle : VK_NULL_HANDLE, offset, range};
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
}

void write_buffer(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct buffer *buffer)
{
    write_range(g, set, binding, index, buffer, 0, VK_WHOLE_SIZE);
}

void write_view(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, VkImageView view,
                VkSampler sampler)
{
    VkWriteDescriptorSet write = describe_write(set, binding, index);
    write.pImageInfo = &(VkDescriptorImageInfo){sampler, view, VK_IMAGE_LAYOUT_GENERAL};
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
}

void write_image(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, const struct image *image)
{
    bool combined = describe_write(set, binding, index).descriptorType == COMBINED_IMAGE;
    write_view(g, set, binding, index, image ? image->view : VK_NULL_HANDLE,
               combined ? make_sampler(g, NULL) : VK_NULL_HANDLE);
}

void write_texels(struct gpu *g, const struct set *set, uint32_t binding, uint32_t index, VkBufferView view)
{
    VkWriteDescriptorSet write = describe_write(set, binding, index);
    write.pTexelBufferView = &view;
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
}

void write_scene(struct gpu *g, const struct set *set, uint32_t binding, VkAccelerationStructureKHR scene)
{
    VkWriteDescriptorSet write = describe_write(set, binding, 0);
    write.pNext = &(VkWriteDescriptorSetAccelerationStructureKHR){
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, NULL, 1, &scene};
    vkUpdateDescriptorSets(g->device, 1, &write, 0, NULL);
}

VkDescriptorUpdateTemplate make_push_template(struct gpu *g, const struct pipeline *pipeline, uint32_t set,
                                              VkDescriptorUpdateTemplateEntry entry)
{
    VkDescriptorUpdateTemplateCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
        .descriptorUpdateEntryCount = 1,
        .pDescriptorUpdateEntries = &entry,
        .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS,
        .pipelineBindPoint = pipeline->bind_point,
        .pipelineLayout = pipeline->layout,
        .set = set,
    };
    VkDescriptorUpdateTemplate update;
    CHECK(vkCreateDescriptorUpdateTemplate(g->device, &info, NULL, &update));
    OWN(vkDestroyDescriptorUpdateTemplate, update);
    return update;
}
