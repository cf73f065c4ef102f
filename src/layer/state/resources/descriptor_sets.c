/* The lives of descriptor sets and their pools. */
#include "layer/state/resources/descriptors.h"

#include "layer/core/chain.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/blank_sets.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/resources.h"
#include <string.h>

/* The application lets only one thread at a time use a pool. */
struct descriptor_pool {
    struct descriptor_set *sets;
};

void descriptors_out_of_memory(struct device *device)
{
    reporter_unchecked(device->instance->reporter, NULL, "out of memory: some descriptors are not checked");
}

/* ---- Sets ---- */

static size_t page_count(uint32_t descriptor_count)
{
    return ((size_t)descriptor_count + PAGE_NODES - 1) / PAGE_NODES;
}

static void free_set(struct device *device, struct descriptor_set *set)
{
    struct rings *rings = &device->resources->rings;
    resources_lock(device);
    resources_flush_stores(device);
    for (uint32_t index = 0; index < set->descriptor_count; index++) {
        for (uint32_t link = 0; link < NODE_LINKS; link++)
            ring_leave(rings, &set->nodes[index].links[link]);
    }
    for (size_t page = 0; page < page_count(set->descriptor_count) && set_page_ids(set)[page]; page++)
        rings_remove_page(rings, set_page_ids(set)[page]);
    resources_unlock(device);

    gpu_free(device, &set->memory);
    set_layout_release(set->layout);
    free(set);
}

static bool add_pages(struct device *device, struct descriptor_set *set)
{
    bool done = true;
    resources_lock(device);
    for (size_t page = 0; done && page < page_count(set->descriptor_count); page++) {
        set->nodes[page * PAGE_NODES].state = 0; /* Touched now, so that no write takes a page fault. */
        set_page_ids(set)[page] = rings_add_page(&device->resources->rings, &set->nodes[page * PAGE_NODES], set);
        done = set_page_ids(set)[page] != 0;
    }
    resources_unlock(device);
    return done;
}

static void preset_descriptors(struct descriptor_set *set, uint32_t variable_count)
{
    const struct set_layout *layout = set->layout;
    for (uint32_t entry = 0; entry < layout->shape.binding_count; entry++) {
        const struct set_binding *binding = &layout->bindings[entry];
        uint32_t limit = entry + 1 == layout->shape.binding_count ? variable_count : SPVSAN_FIXED_COUNT;
        uint32_t count = set_binding_is_preset(binding) ? MIN(layout->shape.bindings[entry].count, limit) : 0;
        for (uint32_t element = 0; element < count; element++) {
            spvsan_descriptor descriptor = set_binding_initial(binding, element, limit);
            set->nodes[binding->first + element].state = descriptor.state;
            set_binding_show(binding, set->table.mapped, element, descriptor);
        }
    }
}

static struct descriptor_set *make_set(struct device *device, struct set_layout *layout, uint32_t variable_count)
{
    size_t table_size = spvsan_set_table_size(&layout->shape, variable_count);
    uint32_t count = 0;
    if (layout->shape.binding_count) {
        uint32_t last = layout->shape.binding_count - 1;
        count = layout->bindings[last].first + MIN(layout->shape.bindings[last].count, variable_count);
    }
    size_t size = sizeof(struct descriptor_set) + count * sizeof(struct node) + page_count(count) * sizeof(uint32_t);
    struct descriptor_set *set = table_size ? calloc(1, size) : NULL;
    if (!set)
        return NULL;
    set->layout = set_layout_retain(layout);
    set->descriptor_count = count;
    size_t below = targets_size(device, table_size);
    if (!gpu_allocate(device, GPU_UPLOAD, below + table_size, &set->memory) || !add_pages(device, set)) {
        free_set(device, set);
        return NULL;
    }
    memset(set->memory.mapped, 0, below);
    set->table = (struct gpu_allocation){(char *)set->memory.mapped + below, set->memory.address + below};
    spvsan_set_table_init(set->table.mapped, &layout->shape, variable_count);
    preset_descriptors(set, variable_count);
    return set;
}

static bool add_set(struct device *device, struct descriptor_pool *pool, VkDescriptorSet handle,
                    struct set_layout *layout, uint32_t requested_count)
{
    struct descriptor_set *set = make_set(device, layout, layout->variable ? requested_count : SPVSAN_FIXED_COUNT);
    if (!set)
        return false;
    set->handle = handle;
    if (!handle_put(&device->set_registry->sets, HANDLE_KEY(handle), set)) {
        free_set(device, set);
        return false;
    }
    set->next = pool->sets;
    if (set->next)
        set->next->previous = set;
    pool->sets = set;
    return true;
}

static void remove_set(struct device *device, struct descriptor_pool *pool, struct descriptor_set *set)
{
    handle_remove(&device->set_registry->sets, HANDLE_KEY(set->handle));
    *(set->previous ? &set->previous->next : &pool->sets) = set->next;
    if (set->next)
        set->next->previous = set->previous;
    free_set(device, set);
}

static struct descriptor_pool *pool_of(struct device *device, VkDescriptorPool handle)
{
    return handle_get(&device->set_registry->pools, HANDLE_KEY(handle));
}

void descriptor_sets_add(struct device *device, const VkDescriptorSetAllocateInfo *info, const VkDescriptorSet *sets)
{
    const VkDescriptorSetVariableDescriptorCountAllocateInfo *counts =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
    struct descriptor_pool *pool = pool_of(device, info->descriptorPool);
    for (uint32_t index = 0; index < info->descriptorSetCount; index++) {
        struct set_layout *layout = set_layout_of(device, info->pSetLayouts[index]);
        if (layout && layout->shape.untracked)
            continue;
        if (layout)
            blank_buffers_write(device, layout, sets[index]);
        uint32_t count = counts && counts->descriptorSetCount ? counts->pDescriptorCounts[index] : 0;
        if (!pool || !layout || !add_set(device, pool, sets[index], layout, count))
            descriptors_out_of_memory(device);
    }
}

void descriptor_set_remove(struct device *device, VkDescriptorPool pool, VkDescriptorSet handle)
{
    struct descriptor_set *set = descriptor_set_of(device, handle);
    if (set)
        remove_set(device, pool_of(device, pool), set);
}

/* ---- Pools ---- */

/* NULL is allowed. */
static void empty_pool(struct device *device, struct descriptor_pool *pool)
{
    for (struct descriptor_set *set = pool ? pool->sets : NULL, *next; set; set = next) {
        next = set->next;
        remove_set(device, pool, set);
    }
}

static void free_pool(void *device, void *pool)
{
    empty_pool(device, pool);
    free(pool);
}

void descriptor_pool_add(struct device *device, VkDescriptorPool handle)
{
    struct descriptor_pool *pool = calloc(1, sizeof(*pool));
    if (pool && !handle_put(&device->set_registry->pools, HANDLE_KEY(handle), pool))
        free(pool);
}

void descriptor_pool_reset(struct device *device, VkDescriptorPool handle, bool destroys)
{
    empty_pool(device, pool_of(device, handle));
    if (destroys)
        free(handle_remove(&device->set_registry->pools, HANDLE_KEY(handle)));
}

/* ---- For commands and reports ---- */

struct set_table set_table_unknown(struct device *device)
{
    return (struct set_table){device->set_registry->unknown_table.address, MAX_TRACKED_BINDINGS};
}

struct set_table set_table_of(struct device *device, VkDescriptorSet handle)
{
    if (!handle)
        return (struct set_table){device->set_registry->unbound_table.address, MAX_TRACKED_BINDINGS};
    const struct descriptor_set *set = descriptor_set_of(device, handle);
    return set ? (struct set_table){set->table.address, set->layout->shape.binding_count} : set_table_unknown(device);
}

struct set_search {
    uint64_t table;
    struct descriptor_set *found;
};

static void match_table(void *data, void *object)
{
    struct set_search *search = data;
    struct descriptor_set *set = object;
    if (set->table.address == search->table)
        search->found = set;
}

/* The link to what a report should name, or 0. */
static uint32_t link_to_name(struct descriptor_set *set, uint32_t binding, uint32_t element)
{
    const struct set_layout *layout = set->layout;
    struct set_cursor cursor = set_cursor_at(layout, binding, element);
    if (!set_cursor_settle(layout, set->descriptor_count, &cursor) ||
        layout->shape.bindings[cursor.entry].binding != binding)
        return 0;
    uint32_t index = layout->bindings[cursor.entry].first + element;
    const struct node *node = &set->nodes[index];
    bool sampler = (node->state & NODE_ANY_GONE) == NODE_GONE << LINK_SAMPLER || !node->links[LINK_RESOURCE].next;
    return set_link_id(set, index, sampler ? LINK_SAMPLER : LINK_RESOURCE);
}

void descriptor_name(struct device *device, uint64_t table, uint32_t binding, uint32_t element,
                     struct resource_facts *facts)
{
    /* The lock also keeps the set from being freed. */
    resources_lock(device);
    struct set_search search = {.table = table};
    handle_table_visit(&device->set_registry->sets, match_table, &search);
    uint32_t id = search.found ? link_to_name(search.found, binding, element)
                               : pushed_resource_id(device, table, binding, element);
    resource_describe(device, resource_around(device, id), facts);
    resources_unlock(device);
}

/* ---- The device ---- */

static bool make_uniform_table(struct device *device, spvsan_descriptor descriptor, struct gpu_allocation *table)
{
    if (!gpu_allocate(device, GPU_UPLOAD, spvsan_uniform_table_size(MAX_TRACKED_BINDINGS), table))
        return false;
    spvsan_uniform_table_init(table->mapped, MAX_TRACKED_BINDINGS, descriptor);
    return true;
}

bool descriptors_create(struct device *device)
{
    struct set_registry *state = device->set_registry = calloc(1, sizeof(*state));
    return state && make_uniform_table(device, spvsan_descriptor_unwritten(), &state->unbound_table) &&
           make_uniform_table(device, spvsan_descriptor_written(&(spvsan_descriptor_info){0}), &state->unknown_table);
}

static void release_layout(void *unused, void *layout)
{
    (void)unused;
    set_layout_release(layout);
}

void descriptors_destroy(struct device *device)
{
    struct set_registry *state = device->set_registry;
    if (!state)
        return;
    handle_table_destroy(&state->pools, free_pool, device);
    handle_table_destroy(&state->layouts, release_layout, NULL);
    handle_table_destroy(&state->templates, NULL, NULL);
    handle_table_free(&state->sets);
    gpu_free(device, &state->unbound_table);
    gpu_free(device, &state->unknown_table);
    free(state);
    device->set_registry = NULL;
}
