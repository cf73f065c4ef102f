/* Descriptor sets, as the rest of the layer sees them. Each set has a table that shaders read and that follows its
 * updates, so binding and submitting have nothing to do but pass on its address. */
#pragma once

#include "base/text.h"
#include "layer/core/device.h"
#include "layer/state/resources/resources.h"

#include <spvsan/tables.h>

/* After gpu_memory_create() and resources_create(). */
bool descriptors_create(struct device *device);
void descriptors_destroy(struct device *device);

/* ---- What the application does. Objects are added and updated after the driver's call, and removed before it. ---- */

void descriptor_pool_add(struct device *device, VkDescriptorPool handle);
void descriptor_pool_reset(struct device *device, VkDescriptorPool handle, bool destroys);
void descriptor_sets_add(struct device *device, const VkDescriptorSetAllocateInfo *info, const VkDescriptorSet *sets);
void descriptor_set_remove(struct device *device, VkDescriptorPool pool, VkDescriptorSet handle);
void set_layout_add(struct device *device, const VkDescriptorSetLayoutCreateInfo *info, VkDescriptorSetLayout handle);
/* In place of the driver's call. */
void set_layout_remove(struct device *device, VkDescriptorSetLayout handle);
void update_template_add(struct device *device, const VkDescriptorUpdateTemplateCreateInfo *info,
                         VkDescriptorUpdateTemplate handle);
void update_template_remove(struct device *device, VkDescriptorUpdateTemplate handle);
void descriptors_update(struct device *device, uint32_t write_count, const VkWriteDescriptorSet *writes,
                        uint32_t copy_count, const VkCopyDescriptorSet *copies);
void descriptors_update_by_template(struct device *device, VkDescriptorSet handle,
                                    VkDescriptorUpdateTemplate update_handle, const void *data);

/* Immutable. */
struct set_layout {
    spvsan_set_layout shape;
    uint64_t hash; /* The same for layouts that are defined alike. */
    bool push;
    /* The driver's object is destroyed with the last reference, since a blank set may yet be made from it. */
    atomic_uint references;
    struct device *device;
    VkDescriptorSetLayout handle;
    VkDescriptorSetLayoutCreateFlags flags;
    struct blank_set *_Atomic blank;
    struct set_binding *bindings; /* In the order of `shape`. */
    uint32_t descriptor_count;
    bool variable; /* The last binding's count is chosen for each set. */
};

/* Takes no lock and no reference. NULL for VK_NULL_HANDLE, or if there was no memory for the layout. */
struct set_layout *set_layout_of(struct device *device, VkDescriptorSetLayout handle);

/* Both allow NULL. */
struct set_layout *set_layout_retain(struct set_layout *layout);
void set_layout_release(struct set_layout *layout);

/* A shader may be given a table only if its set's layout has at most this many bindings. */
struct set_table {
    uint64_t address;
    uint32_t binding_count;
};

/* Takes no lock and never fails. Dynamic offsets do not matter: a descriptor's range is the same at every offset.
 * VK_NULL_HANDLE gives a table that shows every descriptor of any layout as unwritten. */
struct set_table set_table_of(struct device *device, VkDescriptorSet handle);

/* A table that passes every check with any layout. */
struct set_table set_table_unknown(struct device *device);

/* Adds the application's name for what a descriptor holds or held, if it has one. `table` may be stale, or that of push
 * descriptors. Slow, so only for reports. */
void descriptor_name(struct device *device, uint64_t table, uint32_t binding, uint32_t element,
                     struct resource_facts *facts);

/* ---- Push descriptors ---- */

/* What one command buffer has pushed for one bind point. Starts as all zeros. No call on it takes a lock. */
struct push_descriptors {
    uint64_t layout_hash; /* 0 if nothing is pushed. */
    bool lost;            /* For lack of memory. */
    uint32_t binding_count;
    uint32_t descriptor_count;
    uint32_t target_bytes;
    char *bytes;
    size_t size; /* What push_descriptors_copy() writes. */
    size_t capacity;
};

/* `layout` is the pushed set's, and may be NULL. Pushing with another layout drops what was there. */
void push_descriptors_write(struct device *device, struct push_descriptors *push, const struct set_layout *layout,
                            uint32_t count, const VkWriteDescriptorSet *writes);
void push_descriptors_write_template(struct device *device, struct push_descriptors *push,
                                     const struct set_layout *layout, VkDescriptorUpdateTemplate handle,
                                     const void *data);

/* False if there was no memory for the template. */
bool update_template_bind_point(struct device *device, VkDescriptorUpdateTemplate handle, VkPipelineBindPoint *point);

/* Writes `push->size` bytes, which may be none, to memory from gpu_allocate() on a 16-byte boundary. The table serves
 * every command up to the next push. */
struct set_table push_descriptors_copy(struct device *device, const struct push_descriptors *push, void *mapped,
                                       uint64_t address);

void push_descriptors_free(struct push_descriptors *push);

/* In a set that outgrows the processor's caches, the wait for a descriptor can then overlap the driver's own. */
void descriptors_prefetch(struct device *device, const VkWriteDescriptorSet *write);
