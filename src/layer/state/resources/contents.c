#include "layer/state/resources/contents.h"

#include "layer/core/chain.h"
#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/resources.h"
#include "layer/state/resources/views.h"
#include "sites/contents.h"

#include <string.h>

enum {
    MOST_WORDS = 64 /* No descriptor may be longer. */
};

struct row {
    uint64_t hash;
    spvsan_descriptor descriptor;
};

struct contents {
    uint32_t sizes[SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE +
                   1]; /* In descriptor buffers, by type; 0 where it is not one piece. */
    uint64_t lengths;  /* Bit N: some shader may hash the first N + 1 words of a descriptor. */

    struct mutex lock;
    struct gpu_allocation table;
    struct row *rows; /* A copy, since the table is slow to read. NULL once it is full. */
};

static void add_length(struct contents *state, uint32_t size)
{
    if (size >= sizeof(uint32_t) && size <= MOST_WORDS * sizeof(uint32_t))
        state->lengths |= (uint64_t)1 << (size / sizeof(uint32_t) - 1);
}

static void read_sizes(struct device *device, struct contents *state)
{
    VkPhysicalDeviceDescriptorBufferPropertiesEXT of = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_PROPERTIES_EXT};
    device->instance->next.GetPhysicalDeviceProperties2(
        device->physical, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &of});
    bool robust = device->features.robust_buffers;
    const size_t sizes[COUNT_OF(state->sizes)] = {
        [SPVSAN_DESCRIPTOR_SAMPLER] = of.samplerDescriptorSize,
        [SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER] =
            of.combinedImageSamplerDescriptorSingleArray ? of.combinedImageSamplerDescriptorSize : 0,
        [SPVSAN_DESCRIPTOR_SAMPLED_IMAGE] = of.sampledImageDescriptorSize,
        [SPVSAN_DESCRIPTOR_STORAGE_IMAGE] = of.storageImageDescriptorSize,
        [SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER] =
            robust ? of.robustUniformTexelBufferDescriptorSize : of.uniformTexelBufferDescriptorSize,
        [SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER] =
            robust ? of.robustStorageTexelBufferDescriptorSize : of.storageTexelBufferDescriptorSize,
        [SPVSAN_DESCRIPTOR_UNIFORM_BUFFER] =
            robust ? of.robustUniformBufferDescriptorSize : of.uniformBufferDescriptorSize,
        [SPVSAN_DESCRIPTOR_STORAGE_BUFFER] =
            robust ? of.robustStorageBufferDescriptorSize : of.storageBufferDescriptorSize,
        [SPVSAN_DESCRIPTOR_INPUT_ATTACHMENT] = of.inputAttachmentDescriptorSize,
        [SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE] = of.accelerationStructureDescriptorSize,
    };
    for (size_t type = 0; type < COUNT_OF(sizes); type++) {
        state->sizes[type] = sizes[type] % sizeof(uint32_t) ? 0 : (uint32_t)sizes[type];
        add_length(state, state->sizes[type]);
    }
}

bool contents_create(struct device *device)
{
    if (!(reporter_settings(device_reporter(device))->checks & SPVSAN_KIND_BIT(SPVSAN_KIND_DESCRIPTOR_CONTENTS)) ||
        !(device->features.descriptor_buffers || device->features.descriptor_heaps))
        return true;
    struct contents *state = device->contents = calloc(1, sizeof *state);
    if (!state || !(state->rows = calloc(CONTENTS_ROWS, sizeof(struct row))) ||
        !gpu_allocate(device, GPU_UPLOAD, CONTENTS_ROWS * sizeof(struct row), &state->table))
        return false;
    memset(state->table.mapped, 0, CONTENTS_ROWS * sizeof(struct row));
    context_of(device)->descriptors = state->table.address;
    if (device->features.descriptor_buffers)
        read_sizes(device, state);
    for (size_t i = 0; i < SPVSAN_CLASS_COUNT; i++)
        add_length(state, device->descriptor_shapes[i].size);
    return true;
}

void contents_destroy(struct device *device)
{
    if (device->contents)
        free(device->contents->rows);
    free(device->contents);
    device->contents = NULL;
}

/* It has the stride of its largest type, and only the bytes that all types have are known. */
static void place_mutable(const struct contents *state, const VkMutableDescriptorTypeListEXT *list,
                          spvsan_binding *binding)
{
    binding->known_size = list && list->descriptorTypeCount ? UINT32_MAX : 0;
    for (uint32_t i = 0; list && i < list->descriptorTypeCount; i++) {
        uint32_t size = state->sizes[descriptor_type_from(list->pDescriptorTypes[i])];
        binding->stride = MAX(binding->stride, size);
        binding->known_size = MIN(binding->known_size, size);
    }
}

void contents_place_binding(struct device *device, VkDescriptorSetLayout layout,
                            const VkDescriptorSetLayoutCreateInfo *info, uint32_t index, spvsan_binding *binding)
{
    const VkDescriptorSetLayoutBinding *source = &info->pBindings[index];
    const VkMutableDescriptorTypeCreateInfoEXT *lists =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
    spvsan_descriptor_type type = descriptor_type_from(source->descriptorType);
    bool has_samplers = type == SPVSAN_DESCRIPTOR_SAMPLER || type == SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER;
    if (!source->descriptorCount || (has_samplers && source->pImmutableSamplers))
        return;
    VkDeviceSize offset;
    device->next.GetDescriptorSetLayoutBindingOffsetEXT(device->handle, layout, source->binding, &offset);
    binding->offset = (uint32_t)offset;
    binding->known_size = binding->stride = device->contents->sizes[type];
    if (source->descriptorType == VK_DESCRIPTOR_TYPE_MUTABLE_EXT)
        place_mutable(
            device->contents,
            lists && index < lists->mutableDescriptorTypeListCount ? &lists->pMutableDescriptorTypeLists[index] : NULL,
            binding);
}

/* Descriptors with the same bytes have the uses of both. */
static bool add_row(struct contents *state, uint32_t low, uint32_t high, spvsan_descriptor descriptor)
{
    uint64_t hash = (uint64_t)(high | 1) << 32 | low;
    for (uint32_t probe = 0; probe < CONTENTS_PROBES; probe++) {
        struct row *row = &state->rows[(low + probe) % CONTENTS_ROWS];
        if (row->hash && row->hash != hash)
            continue;
        if (row->hash)
            descriptor = (spvsan_descriptor){descriptor.state & row->descriptor.state,
                                             MAX(descriptor.size, row->descriptor.size)};
        if (row->hash && descriptor.state == row->descriptor.state && descriptor.size == row->descriptor.size)
            return true;
        *row = (struct row){hash, descriptor};
        _Atomic uint64_t *shown = (_Atomic uint64_t *)((struct row *)state->table.mapped + (row - state->rows));
        atomic_store_explicit(&shown[1], (uint64_t)descriptor.size << 32 | descriptor.state, memory_order_release);
        atomic_store_explicit(&shown[0], hash, memory_order_release);
        return true;
    }
    return false;
}

/* Under each length that a shader may take it for, so that one of another type is told from none at all. */
static void add(struct device *device, const spvsan_descriptor_info *info, const void *bytes, size_t size)
{
    struct contents *state = device->contents;
    spvsan_descriptor descriptor = spvsan_descriptor_written(info);
    uint32_t words[MOST_WORDS];
    size = MIN(size, sizeof words);
    memcpy(words, bytes, size);
    bool fits = true;
    mutex_lock(&state->lock);
    for (uint64_t lengths = state->rows ? state->lengths : 0; fits && lengths; lengths &= lengths - 1) {
        uint32_t count = (uint32_t)lowest_bit(lengths) + 1, low = count, high = 0;
        if (count > size / sizeof *words)
            break;
        for (uint32_t i = 0; i < count; i++)
            CONTENTS_MIX(low, high, words[i]);
        fits = add_row(state, low, high, descriptor);
    }
    if (!fits) {
        atomic_store_explicit((_Atomic uint64_t *)&context_of(device)->descriptors, 0, memory_order_release);
        free(state->rows);
        state->rows = NULL;
    }
    mutex_unlock(&state->lock);
    if (!fits)
        reporter_unchecked(device_reporter(device), NULL,
                           "what descriptor buffers and heaps hold, and their buffers' ranges, are no longer checked: "
                           "there are too many distinct descriptors");
}

static uint32_t sampler_of(struct device *device, VkSampler handle)
{
    const struct resource *sampler = resource_of(device, RESOURCE_SAMPLER, HANDLE_KEY(handle));
    return sampler ? sampler->sampler : 0;
}

void contents_add_for_buffer(struct device *device, const VkDescriptorGetInfoEXT *info, const void *bytes, size_t size)
{
    spvsan_descriptor_info described = {descriptor_type_from(info->type)};
    const VkDescriptorImageInfo *image = info->data.pSampledImage;
    const VkDescriptorAddressInfoEXT *range = info->data.pStorageBuffer;
    switch (described.type) {
    case SPVSAN_DESCRIPTOR_UNKNOWN:
    case SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE:
        break;
    case SPVSAN_DESCRIPTOR_SAMPLER:
        described.sampler = sampler_of(device, *info->data.pSampler);
        break;
    case SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER:
    case SPVSAN_DESCRIPTOR_UNIFORM_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_BUFFER:
        described.null = !range || !range->address;
        described.size = described.null ? 0 : range->range;
        if (!described.null && described.type <= SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER)
            described.view = describe_buffer_view(device, range->format);
        break;
    default: {
        const struct resource *view =
            image ? resource_of(device, RESOURCE_IMAGE_VIEW, HANDLE_KEY(image->imageView)) : NULL;
        described.null = !view;
        described.view = view ? view->view : described.view;
        if (image && described.type == SPVSAN_DESCRIPTOR_COMBINED_IMAGE_SAMPLER)
            described.sampler = sampler_of(device, image->sampler);
    }
    }
    add(device, &described, bytes, size);
}

void contents_add_resource(struct device *device, const VkResourceDescriptorInfoEXT *info,
                           const VkHostAddressRangeEXT *bytes)
{
    spvsan_descriptor_info described = {descriptor_type_from(info->type), .null = !info->data.pImage};
    switch (described.null ? SPVSAN_DESCRIPTOR_UNKNOWN : described.type) {
    case SPVSAN_DESCRIPTOR_UNKNOWN:
        break;
    case SPVSAN_DESCRIPTOR_UNIFORM_TEXEL_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_TEXEL_BUFFER:
        described.view = describe_buffer_view(device, info->data.pTexelBuffer->format);
        break;
    case SPVSAN_DESCRIPTOR_UNIFORM_BUFFER:
    case SPVSAN_DESCRIPTOR_STORAGE_BUFFER:
    case SPVSAN_DESCRIPTOR_ACCELERATION_STRUCTURE:
        described.null = !info->data.pAddressRange->address;
        described.size = info->data.pAddressRange->size;
        break;
    default:
        described.view = describe_image_view(device, info->data.pImage->pView);
    }
    add(device, &described, bytes->address, bytes->size);
}

void contents_add_sampler(struct device *device, const VkSamplerCreateInfo *info, const VkHostAddressRangeEXT *bytes)
{
    add(device, &(spvsan_descriptor_info){SPVSAN_DESCRIPTOR_SAMPLER, .sampler = describe_sampler(info)}, bytes->address,
        bytes->size);
}
