/* Reads what the application writes to descriptors, in a VkWriteDescriptorSet or through a template. */
#include "layer/state/resources/descriptor_set.h"

#include "layer/core/chain.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/resources/resources.h"

#include <string.h>

spvsan_descriptor_type descriptor_type_from(VkDescriptorType type)
{
    static const spvsan_descriptor_type core[] = {
        [VK_DESCRIPTOR_TYPE_SAMPLER] = SPVSAN_DESCRIPTOR_SAMPLER,
        [VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER] = SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER,
        [VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE] = SPVSAN_DESCRIPTOR_SAMPLED_IMAGE,
        [VK_DESCRIPTOR_TYPE_STORAGE_IMAGE] = SPVSAN_DESCRIPTOR_STORAGE_IMAGE,
        [VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER] = SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER,
        [VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER] = SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER,
        [VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER] = SPVSAN_DESCRIPTOR_UNIFORM_BUFFER,
        [VK_DESCRIPTOR_TYPE_STORAGE_BUFFER] = SPVSAN_DESCRIPTOR_STORAGE_BUFFER,
        [VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC] = SPVSAN_DESCRIPTOR_UNIFORM_BUFFER,
        [VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC] = SPVSAN_DESCRIPTOR_STORAGE_BUFFER,
        [VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT] = SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT,
    };
    if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR)
        return SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE;
    return (size_t)type < COUNT_OF(core) ? core[type] : SPVSAN_DESCRIPTOR_UNKNOWN;
}

static struct descriptor_write with_data(const VkWriteDescriptorSet *write, const void *data, size_t stride)
{
    return (struct descriptor_write){
        write->descriptorType, write->dstBinding, write->dstArrayElement, write->descriptorCount, data, stride};
}

struct descriptor_write descriptor_write_of(const VkWriteDescriptorSet *write)
{
    switch (descriptor_type_from(write->descriptorType)) {
    case SPVSAN_DESCRIPTOR_UNKNOWN:
        return with_data(write, NULL, 0);
    case SPVSAN_DESCRIPTOR_UNIFORM_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_BUFFER:
        return with_data(write, write->pBufferInfo, sizeof(VkDescriptorBufferInfo));
    case SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER:
        return with_data(write, write->pTexelBufferView, sizeof(VkBufferView));
    case SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE: {
        const VkWriteDescriptorSetAccelerationStructureKHR *structures =
            chain_find(write->pNext, VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR);
        return with_data(write, structures ? structures->pAccelerationStructures : NULL,
                         sizeof(VkAccelerationStructureKHR));
    }
    default:
        return with_data(write, write->pImageInfo, sizeof(VkDescriptorImageInfo));
    }
}

/* ---- One descriptor ---- */

/* A handle or a size. A template's data need not be aligned. */
static uint64_t member_at(const char *data, size_t offset)
{
    uint64_t value;
    memcpy(&value, data + offset, sizeof(value));
    return value;
}

/* Says in `info` if it is null, and lets one that is not tracked pass every check. */
static const struct resource *find(struct device *device, enum resource_kind kind, uint64_t handle,
                                   spvsan_descriptor_info *info)
{
    const struct resource *resource = resource_of(device, kind, handle);
    info->null = !handle;
    if (handle && !resource)
        info->type = SPVSAN_DESCRIPTOR_UNKNOWN;
    return resource;
}

static const struct resource *read_view(struct device *device, enum resource_kind kind, uint64_t handle,
                                        spvsan_descriptor_info *info)
{
    const struct resource *view = find(device, kind, handle, info);
    if (view)
        info->view = view->view;
    return view;
}

static const struct resource *read_range(struct device *device, const char *data, spvsan_descriptor_info *info)
{
    const struct resource *buffer =
        find(device, RESOURCE_BUFFER, member_at(data, offsetof(VkDescriptorBufferInfo, buffer)), info);
    if (buffer) {
        /* This resolves VK_WHOLE_SIZE, and also holds a range that is too long to its buffer. */
        uint64_t offset = MIN(member_at(data, offsetof(VkDescriptorBufferInfo, offset)), buffer->buffer.size);
        info->size = MIN(member_at(data, offsetof(VkDescriptorBufferInfo, range)), buffer->buffer.size - offset);
    }
    return buffer;
}

static const struct resource *read_resource(struct device *device, const char *data, spvsan_descriptor_info *info)
{
    switch (info->type) {
    case SPVSAN_DESCRIPTOR_UNKNOWN:
    case SPVSAN_DESCRIPTOR_SAMPLER:
        return NULL;
    case SPVSAN_DESCRIPTOR_UNIFORM_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_BUFFER:
        return read_range(device, data, info);
    case SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER:
        return read_view(device, RESOURCE_BUFFER_VIEW, member_at(data, 0), info);
    case SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE:
        return find(device, RESOURCE_ACCELERATION_STRUCTURE, member_at(data, 0), info);
    default:
        return read_view(device, RESOURCE_IMAGE_VIEW, member_at(data, offsetof(VkDescriptorImageInfo, imageView)),
                         info);
    }
}

/* A dynamic offset is not in the set, so such a descriptor has none. */
static uint64_t read_target(struct device *device, VkDescriptorType type, const char *data)
{
    VkDescriptorBufferInfo buffer;
    VkDescriptorImageInfo image;
    if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER) {
        memcpy(&buffer, data, sizeof buffer);
        return tracked_span(device, buffer.buffer, buffer.offset, 0).start;
    }
    if (type != VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER && type != VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE &&
        type != VK_DESCRIPTOR_TYPE_STORAGE_IMAGE)
        return 0;
    memcpy(&image, data, offsetof(VkDescriptorImageInfo, imageLayout) + sizeof image.imageLayout);
    return tracked_view_target(device, image.imageView, image.imageLayout);
}

struct descriptor_value descriptor_value_of(struct device *device, const struct descriptor_write *write, uint32_t index,
                                            const struct set_binding *binding, uint32_t element)
{
    spvsan_descriptor_info info = {.type = descriptor_type_from(write->type)};
    struct descriptor_value value = {0};
    if (binding->samplers)
        info.sampler = binding->samplers[element];

    /* A pushed immutable sampler comes with no data at all. */
    if (write->data && !(binding->samplers && info.type == SPVSAN_DESCRIPTOR_SAMPLER)) {
        const char *data = write->data + index * write->stride;
        bool sampled = info.type == SPVSAN_DESCRIPTOR_SAMPLER || info.type == SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER;
        if (sampled && !binding->samplers) {
            uint64_t sampler = member_at(data, offsetof(VkDescriptorImageInfo, sampler));
            value.held[LINK_SAMPLER] = resource_of(device, RESOURCE_SAMPLER, sampler);
            info.sampler = value.held[LINK_SAMPLER] ? value.held[LINK_SAMPLER]->sampler : 0;
        }
        value.held[LINK_RESOURCE] = read_resource(device, data, &info);
        value.target = device->tracking ? read_target(device, write->type, data) : 0;
    } else if (info.type != SPVSAN_DESCRIPTOR_SAMPLER) {
        info.type = SPVSAN_DESCRIPTOR_UNKNOWN;
    }

    value.descriptor = spvsan_descriptor_written(&info);
    if (info.type == SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE && value.held[LINK_RESOURCE])
        value.descriptor.state |= value.held[LINK_RESOURCE]->structure.lacks;
    if (value.held[LINK_RESOURCE] && value.held[LINK_RESOURCE]->gone)
        value.descriptor.state |= NODE_GONE << LINK_RESOURCE;
    return value;
}

/* ---- Templates ---- */

const struct update_template *update_template_of(struct device *device, VkDescriptorUpdateTemplate handle)
{
    return handle_get(&device->set_registry->templates, HANDLE_KEY(handle));
}

struct descriptor_write update_template_write(const struct update_template *update, uint32_t index, const void *data)
{
    const VkDescriptorUpdateTemplateEntry *entry = &update->entries[index];
    return (struct descriptor_write){entry->descriptorType,
                                     entry->dstBinding,
                                     entry->dstArrayElement,
                                     entry->descriptorCount,
                                     data ? (const char *)data + entry->offset : NULL,
                                     entry->stride};
}

bool update_template_bind_point(struct device *device, VkDescriptorUpdateTemplate handle, VkPipelineBindPoint *point)
{
    const struct update_template *update = update_template_of(device, handle);
    if (update)
        *point = update->bind_point;
    return update != NULL;
}

void update_template_add(struct device *device, const VkDescriptorUpdateTemplateCreateInfo *info,
                         VkDescriptorUpdateTemplate handle)
{
    size_t size = info->descriptorUpdateEntryCount * sizeof(VkDescriptorUpdateTemplateEntry);
    struct update_template *update = malloc(sizeof(*update) + size);
    if (update) {
        *update = (struct update_template){info->pipelineBindPoint, info->descriptorUpdateEntryCount};
        if (size)
            memcpy(update->entries, info->pDescriptorUpdateEntries, size);
    }
    const void *kept = update ? handle_add(&device->set_registry->templates, HANDLE_KEY(handle), update) : NULL;
    if (kept != update)
        free(update);
    if (!kept)
        descriptors_out_of_memory(device);
}

void update_template_remove(struct device *device, VkDescriptorUpdateTemplate handle)
{
    free(handle_remove(&device->set_registry->templates, HANDLE_KEY(handle)));
}
