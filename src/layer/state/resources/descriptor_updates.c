/* Applies writes and copies to a set, each descriptor in constant time. The driver's update comes first, so work that
 * is running never finds a descriptor shown as written before it is. */
#include "layer/state/resources/descriptors.h"

#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/resources.h"

enum {
    LARGE_SET = 1 << 14
};

static spvsan_descriptor stored_in(const struct node *node)
{
    if (node->state & SPVSAN_STATE_NULL)
        return (spvsan_descriptor){node->state, UINT32_MAX};
    return (spvsan_descriptor){node->state, node->links[LINK_SAMPLER].next ? 0 : node->links[LINK_SAMPLER].previous};
}

/* Only a binding with the flags for it can be written while work that has its set is pending. */
static void show(struct device *device, const struct descriptor_set *set, const struct set_binding *binding,
                 uint32_t element, spvsan_descriptor descriptor)
{
    struct resources *state = device->resources;
    bool is_idle = resources_defer(device);
    state->stores[state->store_count++] = (struct deferred_store){set->table.mapped, binding->place, element,
                                                                  set_binding_shown(binding, element, descriptor)};
    if (state->store_count == MAX_DEFERRED_STORES ||
        (!is_idle && (binding->is_live || descriptor.state & NODE_ANY_GONE)))
        resources_flush_stores(device);
}

/* `neighbours` has, for each link, a member of the ring to join, or 0. */
static void store(struct device *device, struct descriptor_set *set, struct set_cursor at, spvsan_descriptor descriptor,
                  const uint32_t neighbours[NODE_LINKS])
{
    struct rings *rings = &device->resources->rings;
    const struct set_binding *binding = &set->layout->bindings[at.entry];
    uint32_t index = binding->first + at.element;
    struct node *node = &set->nodes[index];

    /* Most writes put a resource in place of one of the same sort and size. */
    if (descriptor.state != node->state || descriptor.size != stored_in(node).size)
        show(device, set, binding, at.element, descriptor);
    for (uint32_t link = 0; link < NODE_LINKS; link++)
        ring_leave(rings, &node->links[link]);
    for (uint32_t link = 0; link < NODE_LINKS; link++) {
        if (neighbours[link])
            ring_join(rings, set_link_id(set, index, link), neighbours[link]);
    }
    if (!neighbours[LINK_SAMPLER])
        node->links[LINK_SAMPLER].previous = descriptor.size;
    node->state = descriptor.state;
}

void descriptor_change(struct descriptor_set *set, struct node *node, uint32_t state)
{
    const struct set_binding *bindings = set->layout->bindings;
    uint32_t index = (uint32_t)(node - set->nodes), low = 0, high = set->layout->shape.binding_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(bindings[middle].first <= index ? &low : &high) = middle;
    }
    node->state = state;
    show(set->layout->device, set, &bindings[low], index - bindings[low].first, stored_in(node));
}

/* An inline uniform block's updates count bytes, and change nothing that is checked. */
static bool settle(const struct descriptor_set *set, struct set_cursor *at)
{
    const struct set_layout *layout = set->layout;
    return at->entry < layout->shape.binding_count &&
           layout->bindings[at->entry].type != VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK &&
           set_cursor_settle(layout, set->descriptor_count, at);
}

static void apply_write(struct device *device, struct descriptor_set *set, const struct descriptor_write *write)
{
    struct set_cursor at = set_cursor_at(set->layout, write->binding, write->element);
    for (uint32_t index = 0; index < write->count && settle(set, &at); index++, at.element++) {
        struct descriptor_value value =
            descriptor_value_of(device, write, index, &set->layout->bindings[at.entry], at.element);
        uint32_t neighbours[NODE_LINKS];
        for (uint32_t link = 0; link < NODE_LINKS; link++)
            neighbours[link] = value.held[link] ? value.held[link]->id : 0;
        if (device->tracking)
            *target_in(set->table.mapped, &set->layout->bindings[at.entry], at.element) = value.target;
        store(device, set, at, value.descriptor, neighbours);
    }
}

/* For updates whose contents are not known: the descriptors then pass every check. */
static void apply_unknown(struct device *device, struct descriptor_set *set, uint32_t binding, uint32_t element,
                          uint32_t count)
{
    apply_write(device, set, &(struct descriptor_write){VK_DESCRIPTOR_TYPE_MAX_ENUM, binding, element, count});
}

static void copy_descriptor(struct device *device, struct descriptor_set *set, struct set_cursor at,
                            struct descriptor_set *source, struct set_cursor from)
{
    uint32_t index = source->layout->bindings[from.entry].first + from.element;
    const struct node *node = &source->nodes[index];
    const struct set_binding *binding = &set->layout->bindings[at.entry];
    if (node == &set->nodes[binding->first + at.element])
        return;

    spvsan_descriptor descriptor = stored_in(node);
    uint32_t neighbours[NODE_LINKS];
    for (uint32_t link = 0; link < NODE_LINKS; link++)
        neighbours[link] = node->links[link].next ? set_link_id(source, index, link) : 0;
    if (binding->samplers) {
        neighbours[LINK_SAMPLER] = 0;
        descriptor.state &= ~(uint32_t)(NODE_GONE << LINK_SAMPLER);
        if (descriptor.state)
            descriptor = spvsan_descriptor_with_sampler(descriptor, binding->samplers[at.element]);
    }
    if (device->tracking)
        *target_in(set->table.mapped, binding, at.element) =
            *target_in(source->table.mapped, &source->layout->bindings[from.entry], from.element);
    store(device, set, at, descriptor, neighbours);
}

static void apply_copy(struct device *device, struct descriptor_set *set, const VkCopyDescriptorSet *copy)
{
    struct descriptor_set *source = descriptor_set_of(device, copy->srcSet);
    if (!source) {
        apply_unknown(device, set, copy->dstBinding, copy->dstArrayElement, copy->descriptorCount);
        return;
    }
    struct set_cursor at = set_cursor_at(set->layout, copy->dstBinding, copy->dstArrayElement);
    struct set_cursor from = set_cursor_at(source->layout, copy->srcBinding, copy->srcArrayElement);
    for (uint32_t left = copy->descriptorCount; left && settle(set, &at) && settle(source, &from); left--) {
        copy_descriptor(device, set, at, source, from);
        at.element++;
        from.element++;
    }
}

void descriptors_prefetch(struct device *device, const VkWriteDescriptorSet *write)
{
    const struct descriptor_set *set = descriptor_set_of(device, write->dstSet);
    if (!set || set->descriptor_count < LARGE_SET)
        return;
    struct set_cursor at = set_cursor_at(set->layout, write->dstBinding, write->dstArrayElement);
    if (settle(set, &at)) {
        const struct set_binding *binding = &set->layout->bindings[at.entry];
        PREFETCH(&set->nodes[binding->first + at.element].links[LINK_RESOURCE]);
        PREFETCH(&set->nodes[binding->first + at.element].state);
    }
}

void descriptors_update(struct device *device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                        uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
    resources_lock(device);
    for (uint32_t index = 0; index < write_count; index++) {
        struct descriptor_set *set = descriptor_set_of(device, writes[index].dstSet);
        struct descriptor_write write = descriptor_write_of(&writes[index]);
        if (set)
            apply_write(device, set, &write);
    }
    for (uint32_t index = 0; index < copy_count; index++) {
        struct descriptor_set *set = descriptor_set_of(device, copies[index].dstSet);
        if (set)
            apply_copy(device, set, &copies[index]);
    }
    resources_unlock(device);
}

void descriptors_update_by_template(struct device *device, VkDescriptorSet handle,
                                    VkDescriptorUpdateTemplate update_handle, const void *data)
{
    struct descriptor_set *set = descriptor_set_of(device, handle);
    if (!set)
        return;

    const struct update_template *update = update_template_of(device, update_handle);
    resources_lock(device);
    for (uint32_t index = 0; update && index < update->entry_count; index++) {
        struct descriptor_write write = update_template_write(update, index, data);
        apply_write(device, set, &write);
    }
    for (uint32_t entry = 0; !update && entry < set->layout->shape.binding_count; entry++) {
        const spvsan_binding *binding = &set->layout->shape.bindings[entry];
        apply_unknown(device, set, binding->binding, 0, binding->count);
    }
    resources_unlock(device);
}
