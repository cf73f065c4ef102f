/* What the files that keep descriptor sets share. */
#pragma once

#include "layer/state/resources/descriptors.h"
#include "layer/state/resources/rings.h"
#include "sites/tracking.h"

enum {
    MAX_TRACKED_BINDINGS = 4096 /* In one set: the size of the tables that stand in for any. */
};

struct set_registry {
    struct handle_table layouts, pools, sets, templates;
    struct gpu_allocation unbound_table, unknown_table;
};

/* ---- Layouts ---- */

struct set_binding {
    VkDescriptorType type;
    uint32_t bytes; /* Of an inline uniform block. */
    spvsan_table_place place;
    uint32_t first;    /* How many descriptors the bindings before it have. */
    bool is_live;      /* It may be updated while its set is in use. */
    uint8_t *samplers; /* The SPVSAN_SAMPLER bits of each immutable one; NULL if there are none. */
};

/* A descriptor of a layout. */
struct set_cursor {
    uint32_t entry;
    uint32_t element;
};

/* At a binding, or else at the next that there is. */
struct set_cursor set_cursor_at(const struct set_layout *layout, uint32_t binding, uint32_t element);

/* Carries an element past its binding's end on into the next bindings, as updates do. False past the set's end. */
bool set_cursor_settle(const struct set_layout *layout, uint32_t descriptor_count, struct set_cursor *cursor);

/* What a descriptor is before any write, given the set's variable count. A state of 0 means unwritten. */
spvsan_descriptor set_binding_initial(const struct set_binding *binding, uint32_t element, uint32_t variable_count);

/* What shaders see of a descriptor whose state may be 0 or have NODE_GONE bits; and the same, stored. */
spvsan_descriptor set_binding_shown(const struct set_binding *binding, uint32_t element, spvsan_descriptor descriptor);
void set_binding_show(const struct set_binding *binding, void *table, uint32_t element, spvsan_descriptor descriptor);

/* Whether any descriptor of the binding is of use without a write. */
static inline bool set_binding_is_preset(const struct set_binding *binding)
{
    return binding->samplers || binding->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
}

/* How much lies below a table: its targets, and the 16 bytes between, which push descriptors use. */
static inline size_t targets_size(const struct device *device, size_t table_size)
{
    return device->tracking ? table_size + TARGETS_BELOW_TABLE - sizeof(uint64_t) : 0;
}

static inline uint64_t *target_in(void *table, const struct set_binding *binding, uint32_t element)
{
    return (uint64_t *)((char *)table - TARGETS_BELOW_TABLE) - (binding->place.start + element);
}

/* ---- Writes ---- */

enum {
    LINK_RESOURCE, /* The buffer, view or acceleration structure. */
    LINK_SAMPLER,
};

/* A VkWriteDescriptorSet, or an entry of a template with its data. */
struct descriptor_write {
    VkDescriptorType type;
    uint32_t binding, element, count;
    const char *data; /* NULL for a type that the layer does not know. */
    size_t stride;
};

spvsan_descriptor_type descriptor_type_from(VkDescriptorType type);
struct descriptor_write descriptor_write_of(const VkWriteDescriptorSet *write);

struct descriptor_value {
    spvsan_descriptor descriptor; /* With NODE_GONE bits. */
    const struct resource *held[NODE_LINKS];
    uint64_t target; /* As sites/tracking.h describes it. */
};

/* One descriptor of a write, bound for an element of `binding`. Takes no lock. */
struct descriptor_value descriptor_value_of(struct device *device, const struct descriptor_write *write, uint32_t index,
                                            const struct set_binding *binding, uint32_t element);

struct update_template {
    VkPipelineBindPoint bind_point;
    uint32_t entry_count;
    VkDescriptorUpdateTemplateEntry entries[];
};

/* Takes no lock. NULL if there was no memory for it. */
const struct update_template *update_template_of(struct device *device, VkDescriptorUpdateTemplate handle);
struct descriptor_write update_template_write(const struct update_template *update, uint32_t index, const void *data);

/* ---- Sets ---- */

struct descriptor_set {
    VkDescriptorSet handle;
    struct set_layout *layout;
    struct gpu_allocation table; /* A part of `memory`, above the targets. */
    struct gpu_allocation memory;
    struct descriptor_set *previous, *next; /* In its pool. */
    uint32_t descriptor_count;
    /* One for each descriptor, and then the first id of each page of them. A node has the state that was written. A
     * buffer has no sampler, so that link holds its size. */
    struct node nodes[];
};

static inline uint32_t *set_page_ids(struct descriptor_set *set)
{
    return (uint32_t *)(set->nodes + set->descriptor_count);
}

static inline uint32_t set_link_id(struct descriptor_set *set, uint32_t index, uint32_t link)
{
    return set_page_ids(set)[index / PAGE_NODES] + index % PAGE_NODES * NODE_LINKS + link;
}

/* Takes no lock. NULL if the set is not tracked. */
static inline struct descriptor_set *descriptor_set_of(struct device *device, VkDescriptorSet handle)
{
    return handle_get(&device->set_registry->sets, HANDLE_KEY(handle));
}

/* Called with the resources locked, when one behind a set's node has changed or gone. */
void descriptor_change(struct descriptor_set *set, struct node *node, uint32_t state);

/* The id of the resource that a table of push descriptors names for a descriptor; 0 if there is none. */
uint32_t pushed_resource_id(struct device *device, uint64_t table, uint32_t binding, uint32_t element);

void descriptors_out_of_memory(struct device *device);
