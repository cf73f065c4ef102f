/* Push descriptors have no set, so each change gives the next command a table of its own. Destroying what they hold
 * invalidates the command buffer, so they join no ring. The bytes are:
 *
 *   a `struct pushed_source` for each descriptor, any targets, a `struct pushed_header`, the table */
#include "layer/state/resources/descriptors.h"

#include "layer/core/gpu_memory.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/resources.h"

#include <string.h>

/* What a report needs to name a descriptor's resource. */
struct pushed_source {
    uint32_t binding;
    uint32_t resource_id;
};

struct pushed_header {
    uint64_t seal; /* The complement of the table's address, which tells it from a set's. */
    uint32_t descriptor_count;
    uint32_t target_bytes;
};

static size_t table_offset(const struct push_descriptors *push)
{
    return ALIGN_UP(push->descriptor_count, 2) * sizeof(struct pushed_source) + push->target_bytes +
           sizeof(struct pushed_header);
}

static void lose(struct push_descriptors *push)
{
    push->lost = true;
    push->size = 0;
}

static void start(struct device *device, struct push_descriptors *push, const struct set_layout *layout)
{
    push->layout_hash = layout->hash;
    push->binding_count = layout->shape.binding_count;
    push->descriptor_count = layout->descriptor_count;
    size_t table_size = spvsan_set_table_size(&layout->shape, SPVSAN_FIXED_COUNT);
    push->target_bytes = device->tracking ? (uint32_t)table_size : 0;
    push->size = table_offset(push) + table_size;
    push->lost = false;
    if (push->size > push->capacity && !array_grow(&push->bytes, &push->capacity, push->size, 1)) {
        lose(push);
        descriptors_out_of_memory(device);
        return;
    }
    char *table = push->bytes + table_offset(push);
    memset(push->bytes, 0, push->size);
    spvsan_set_table_init(table, &layout->shape, SPVSAN_FIXED_COUNT);
    for (struct set_cursor at = {0}; set_cursor_settle(layout, push->descriptor_count, &at); at.element++) {
        const struct set_binding *binding = &layout->bindings[at.entry];
        ((struct pushed_source *)push->bytes)[binding->first + at.element].binding =
            layout->shape.bindings[at.entry].binding;
        if (set_binding_is_preset(binding))
            set_binding_show(binding, table, at.element, set_binding_initial(binding, at.element, SPVSAN_FIXED_COUNT));
    }
}

/* False if there is nothing to write to. */
static bool prepare(struct device *device, struct push_descriptors *push, const struct set_layout *layout)
{
    /* An unknown layout may be the one that later pushes go on from, so nothing is known until the next reset. */
    bool unknown = !layout || (push->lost && !push->layout_hash);
    if (unknown || layout->shape.untracked) {
        push->layout_hash = unknown ? 0 : layout->hash;
        lose(push);
    } else if (push->layout_hash != layout->hash) {
        start(device, push, layout);
    }
    return !push->lost;
}

static void apply(struct device *device, struct push_descriptors *push, const struct set_layout *layout,
                  struct descriptor_write write)
{
    struct pushed_source *sources = (struct pushed_source *)push->bytes;
    struct set_cursor at = set_cursor_at(layout, write.binding, write.element);
    for (uint32_t index = 0; index < write.count && set_cursor_settle(layout, push->descriptor_count, &at);
         index++, at.element++) {
        const struct set_binding *binding = &layout->bindings[at.entry];
        struct descriptor_value value = descriptor_value_of(device, &write, index, binding, at.element);
        const struct resource *held = value.held[LINK_RESOURCE];
        if (held && held->kind == RESOURCE_ACCELERATION_STRUCTURE &&
            held->structure.type != VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR)
            value.descriptor.state &=
                ~(uint32_t)(SPVSAN_STATE_NOT_BUILT | SPVSAN_STATE_NOT_TOP_LEVEL); /* It may yet be. */
        set_binding_show(binding, push->bytes + table_offset(push), at.element, value.descriptor);
        if (device->tracking)
            *target_in(push->bytes + table_offset(push), binding, at.element) = value.target;
        const struct resource *named = value.held[value.held[LINK_RESOURCE] ? LINK_RESOURCE : LINK_SAMPLER];
        sources[binding->first + at.element].resource_id = named ? named->id : 0;
    }
}

void push_descriptors_write(struct device *device, struct push_descriptors *push, const struct set_layout *layout,
                            uint32_t count, const VkWriteDescriptorSet *writes)
{
    if (!prepare(device, push, layout))
        return;
    for (uint32_t index = 0; index < count; index++)
        apply(device, push, layout, descriptor_write_of(&writes[index]));
}

void push_descriptors_write_template(struct device *device, struct push_descriptors *push,
                                     const struct set_layout *layout, VkDescriptorUpdateTemplate handle,
                                     const void *data)
{
    if (!prepare(device, push, layout))
        return;
    const struct update_template *update = update_template_of(device, handle);
    if (!update)
        lose(push);
    for (uint32_t index = 0; update && index < update->entry_count; index++)
        apply(device, push, layout, update_template_write(update, index, data));
}

struct set_table push_descriptors_copy(struct device *device, const struct push_descriptors *push, void *mapped,
                                       uint64_t address)
{
    if (!push->size)
        return push->lost ? set_table_unknown(device) : set_table_of(device, VK_NULL_HANDLE);
    uint64_t table = address + table_offset(push);
    memcpy(mapped, push->bytes, push->size);
    struct pushed_header *header = (struct pushed_header *)((char *)mapped + table_offset(push)) - 1;
    *header = (struct pushed_header){~table, push->descriptor_count, push->target_bytes};
    return (struct set_table){table, push->binding_count};
}

uint32_t pushed_resource_id(struct device *device, uint64_t table, uint32_t binding, uint32_t element)
{
    struct pushed_header header;
    uint64_t address = table - sizeof(header);
    if (!gpu_read(device, address, &header, sizeof(header)) || header.seal != ~table)
        return 0;
    address -= header.target_bytes + ALIGN_UP(header.descriptor_count, 2) * sizeof(struct pushed_source);
    for (uint64_t left = header.descriptor_count; left; left--, address += sizeof(struct pushed_source)) {
        struct pushed_source source;
        if (!gpu_read(device, address, &source, sizeof(source)))
            break;
        /* The memory may have been reused, and only a page's first id is safe to follow. */
        if (source.binding == binding && element-- == 0)
            return source.resource_id % PAGE_LINKS ? 0 : source.resource_id;
    }
    return 0;
}

void push_descriptors_free(struct push_descriptors *push)
{
    free(push->bytes);
    *push = (struct push_descriptors){0};
}
