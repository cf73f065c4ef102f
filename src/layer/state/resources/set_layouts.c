#include "layer/state/resources/descriptors.h"

#include "base/hash.h"
#include "layer/core/chain.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/blank_sets.h"
#include "layer/state/resources/contents.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/resources.h"

/* ---- Making one ---- */

static int compare_bindings(const void *left, const void *right)
{
    uint32_t a = (*(const VkDescriptorSetLayoutBinding *const *)left)->binding;
    uint32_t b = (*(const VkDescriptorSetLayoutBinding *const *)right)->binding;
    return (a > b) - (a < b);
}

static bool read_samplers(struct device *device, const VkDescriptorSetLayoutBinding *source,
                          struct set_binding *binding)
{
    bool has_samplers =
        binding->type == VK_DESCRIPTOR_TYPE_SAMPLER || binding->type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    if (!has_samplers || !source->descriptorCount || !source->pImmutableSamplers)
        return true;
    binding->samplers = malloc(source->descriptorCount);
    for (uint32_t element = 0; binding->samplers && element < source->descriptorCount; element++) {
        const struct resource *sampler =
            resource_of(device, RESOURCE_SAMPLER, HANDLE_KEY(source->pImmutableSamplers[element]));
        binding->samplers[element] = sampler ? sampler->sampler : 0;
    }
    return binding->samplers != NULL;
}

static bool read_bindings(struct device *device, struct set_layout *layout, spvsan_binding *shapes,
                          const VkDescriptorSetLayoutBinding *const *sorted, uint32_t count)
{
    for (uint32_t index = 0; index < count; index++) {
        const VkDescriptorSetLayoutBinding *source = sorted[index];
        bool is_inline = source->descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
        spvsan_binding shape = {source->binding, is_inline ? MIN(source->descriptorCount, 1) : source->descriptorCount,
                                is_inline ? SPVSAN_BINDING_INLINE : 0};
        uint32_t entry = layout->shape.binding_count;
        /* With VK_NV_per_stage_descriptor_set, one number can mean several bindings. */
        if (entry && shapes[entry - 1].binding == shape.binding) {
            shapes[entry - 1].count = MAX(shapes[entry - 1].count, shape.count);
            layout->shape.untracked = true;
            continue;
        }
        shapes[entry] = shape;
        layout->bindings[entry] =
            (struct set_binding){.type = source->descriptorType, .bytes = is_inline ? source->descriptorCount : 0};
        layout->shape.binding_count++;
        if (!layout->shape.untracked && !read_samplers(device, source, &layout->bindings[entry]))
            return false;
    }
    return true;
}

static bool place_bindings(struct set_layout *layout)
{
    spvsan_table_place *places = calloc(layout->shape.binding_count + 1, sizeof(*places));
    if (!places)
        return false;
    spvsan_set_table_places(&layout->shape, places);
    uint64_t descriptor_count = 0, hash = layout->shape.untracked;
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++) {
        const spvsan_binding *shape = &layout->shape.bindings[entry];
        struct set_binding *binding = &layout->bindings[entry];
        binding->place = places[entry];
        binding->first = (uint32_t)descriptor_count;
        descriptor_count += shape->count;

        const uint32_t definition[] = {shape->binding, shape->count, binding->type, binding->bytes};
        hash = hash_bytes(definition, sizeof(definition), hash);
        if (binding->samplers && !layout->shape.untracked)
            hash = hash_bytes(binding->samplers, shape->count, hash);
    }
    free(places);
    layout->descriptor_count = (uint32_t)MIN(descriptor_count, UINT32_MAX);
    layout->hash = hash | 1;
    return true;
}

static VkDescriptorBindingFlags flags_of(const VkDescriptorSetLayoutCreateInfo *info,
                                         const VkDescriptorSetLayoutBinding *binding)
{
    const VkDescriptorSetLayoutBindingFlagsCreateInfo *flags =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    return flags && flags->bindingCount ? flags->pBindingFlags[binding - info->pBindings] : 0;
}

/* A pushed or variable binding may have no descriptor at all. */
static void mark_robust_bindings(struct set_layout *layout, spvsan_binding *shapes)
{
    for (uint32_t entry = 0; entry + layout->variable < layout->shape.binding_count; entry++) {
        VkDescriptorType type = layout->bindings[entry].type;
        if (shapes[entry].count != 1 || layout->push || layout->shape.untracked)
            continue;
        if (type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER || type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC)
            shapes[entry].flags |= SPVSAN_BINDING_ROBUST_UNIFORM;
        if (type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
            shapes[entry].flags |= SPVSAN_BINDING_ROBUST_STORAGE;
    }
}

static struct set_layout *make_layout(struct device *device, const VkDescriptorSetLayoutCreateInfo *info,
                                      VkDescriptorSetLayout handle)
{
    uint32_t count = info->bindingCount;
    struct set_layout *layout =
        calloc(1, sizeof(*layout) + count * (sizeof(struct set_binding) + sizeof(spvsan_binding)));
    const VkDescriptorSetLayoutBinding **sorted = calloc((size_t)count + 1, sizeof(*sorted));
    if (!layout || !sorted) {
        free(layout);
        free(sorted);
        return NULL;
    }
    for (uint32_t index = 0; index < count; index++)
        sorted[index] = &info->pBindings[index];
    qsort(sorted, count, sizeof(*sorted), compare_bindings);

    layout->bindings = (struct set_binding *)(layout + 1);
    spvsan_binding *shapes = (spvsan_binding *)(layout->bindings + count);
    layout->shape.bindings = shapes;
    layout->shape.untracked =
        (info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT) || count > MAX_TRACKED_BINDINGS;
    layout->push = info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT;
    layout->variable = count && flags_of(info, sorted[count - 1]) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    layout->device = device;
    layout->flags = info->flags;
    atomic_init(&layout->references, 1);

    bool done = read_bindings(device, layout, shapes, sorted, count) && place_bindings(layout);
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++)
        layout->bindings[entry].is_live = flags_of(info, sorted[entry]) != 0;
    bool has_bytes = device->contents && info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT &&
                     !layout->push && layout->shape.binding_count == count;
    for (uint32_t entry = 0; has_bytes && entry < count; entry++)
        contents_place_binding(device, handle, info, (uint32_t)(sorted[entry] - info->pBindings), &shapes[entry]);
    free(sorted);
    if (device->can_be_robust)
        mark_robust_bindings(layout, shapes);
    if (done)
        return layout;
    set_layout_release(layout);
    return NULL;
}

void set_layout_add(struct device *device, const VkDescriptorSetLayoutCreateInfo *info, VkDescriptorSetLayout handle)
{
    struct set_layout *layout = make_layout(device, info, handle);
    const struct set_layout *kept =
        layout ? handle_add(&device->set_registry->layouts, HANDLE_KEY(handle), layout) : NULL;
    if (kept)
        layout->handle = handle;
    if (kept != layout)
        set_layout_release(layout);
    if (!kept) {
        descriptors_out_of_memory(device);
    } else if (kept->shape.untracked && !(info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT)) {
        reporter_unchecked(device->instance->reporter, NULL,
                           "in a set with over %d bindings, or with bindings for each stage, only indices and "
                           "storage-buffer ranges are checked",
                           MAX_TRACKED_BINDINGS);
    }
}

void set_layout_remove(struct device *device, VkDescriptorSetLayout handle)
{
    if (set_layout_of(device, handle))
        set_layout_release(handle_remove(&device->set_registry->layouts, HANDLE_KEY(handle)));
    else
        device->next.DestroyDescriptorSetLayout(device->handle, handle, NULL);
}

/* ---- Using one ---- */

struct set_layout *set_layout_of(struct device *device, VkDescriptorSetLayout handle)
{
    return handle_get(&device->set_registry->layouts, HANDLE_KEY(handle));
}

struct set_layout *set_layout_retain(struct set_layout *layout)
{
    if (layout)
        atomic_fetch_add_explicit(&layout->references, 1, memory_order_relaxed);
    return layout;
}

void set_layout_release(struct set_layout *layout)
{
    if (!layout || atomic_fetch_sub(&layout->references, 1) != 1)
        return;
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++)
        free(layout->bindings[entry].samplers);
    if (layout->blank)
        layout->device->next.DestroyDescriptorPool(layout->device->handle, layout->blank->pool, NULL);
    if (layout->handle)
        layout->device->next.DestroyDescriptorSetLayout(layout->device->handle, layout->handle, NULL);
    free(layout->blank);
    free(layout);
}

struct set_cursor set_cursor_at(const struct set_layout *layout, uint32_t binding, uint32_t element)
{
    uint32_t low = 0, high = layout->shape.binding_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (layout->shape.bindings[middle].binding < binding)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct set_cursor){low, element};
}

bool set_cursor_settle(const struct set_layout *layout, uint32_t descriptor_count, struct set_cursor *cursor)
{
    for (; cursor->entry < layout->shape.binding_count; cursor->entry++) {
        uint32_t count = layout->shape.bindings[cursor->entry].count;
        if (cursor->element < count)
            return cursor->element < descriptor_count - layout->bindings[cursor->entry].first;
        cursor->element -= count;
    }
    return false;
}

spvsan_descriptor set_binding_initial(const struct set_binding *binding, uint32_t element, uint32_t variable_count)
{
    /* An inline uniform block may be read unwritten. */
    if (binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
        return spvsan_descriptor_written(&(spvsan_descriptor_info){.type = SPVSAN_DESCRIPTOR_UNIFORM_BUFFER,
                                                                   .size = MIN(binding->bytes, variable_count)});
    if (binding->type == VK_DESCRIPTOR_TYPE_SAMPLER && binding->samplers)
        return spvsan_descriptor_written(
            &(spvsan_descriptor_info){.type = SPVSAN_DESCRIPTOR_SAMPLER, .sampler = binding->samplers[element]});
    return (spvsan_descriptor){0};
}

spvsan_descriptor set_binding_shown(const struct set_binding *binding, uint32_t element, spvsan_descriptor descriptor)
{
    if (!descriptor.state)
        descriptor = spvsan_descriptor_unwritten();
    else if (descriptor.state & NODE_ANY_GONE)
        descriptor = spvsan_descriptor_destroyed();
    if (binding->samplers)
        descriptor = spvsan_descriptor_with_sampler(descriptor, binding->samplers[element]);
    return descriptor;
}

void set_binding_show(const struct set_binding *binding, void *table, uint32_t element, spvsan_descriptor descriptor)
{
    spvsan_set_table_store(table, binding->place, element, set_binding_shown(binding, element, descriptor));
}
