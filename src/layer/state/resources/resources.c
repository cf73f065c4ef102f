#include "layer/state/resources/resources.h"

#include "layer/core/chain.h"
#include "layer/core/submissions.h"
#include "layer/output/reporter.h"

#include <string.h>

static const VkObjectType object_types[RESOURCE_KIND_COUNT] = {
    [RESOURCE_MEMORY] = VK_OBJECT_TYPE_DEVICE_MEMORY,
    [RESOURCE_BUFFER] = VK_OBJECT_TYPE_BUFFER,
    [RESOURCE_BUFFER_VIEW] = VK_OBJECT_TYPE_BUFFER_VIEW,
    [RESOURCE_ACCELERATION_STRUCTURE] = VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR,
    [RESOURCE_SWAPCHAIN] = VK_OBJECT_TYPE_SWAPCHAIN_KHR,
    [RESOURCE_IMAGE] = VK_OBJECT_TYPE_IMAGE,
    [RESOURCE_IMAGE_VIEW] = VK_OBJECT_TYPE_IMAGE_VIEW,
    [RESOURCE_SAMPLER] = VK_OBJECT_TYPE_SAMPLER,
};

void resources_lock(struct device *device)
{
    mutex_lock(&device->resources->lock);
}

void resources_unlock(struct device *device)
{
    const char *problem = device->resources->problem;
    device->resources->problem = NULL;
    mutex_unlock(&device->resources->lock);
    if (problem)
        reporter_unchecked(device->instance->reporter, NULL, "%s", problem);
}

bool resources_defer(struct device *device)
{
    if (!device->resources->has_deferred)
        device->resources->has_deferred = true;
    return submissions_are_over(device);
}

void resources_flush_stores(struct device *device)
{
    struct resources *state = device->resources;
    for (const struct deferred_store *store = state->stores; store < state->stores + state->store_count; store++)
        spvsan_set_table_store(store->table, store->place, store->element, store->descriptor);
    state->store_count = 0;
}

struct resource *resource_of(struct device *device, enum resource_kind kind, uint64_t handle)
{
    return handle ? handle_get(&device->resources->handles[kind], handle) : NULL;
}

/* ---- Creating ---- */

struct resource *resource_add(struct device *device, const struct resource *contents, struct resource *base)
{
    struct resources *state = device->resources;
    struct resource *resource = resource_of(device, contents->kind, contents->handle);
    if (resource) {
        resource->creations++;
        return resource;
    }
    resource = malloc(sizeof(*resource));
    if (resource) {
        *resource = *contents;
        resource->creations = 1;
        for (size_t index = 0; index < COUNT_OF(resource->nodes); index++)
            resource->nodes[index].state = NODE_OF_RESOURCE;
        resource->id = rings_add_page(&state->rings, resource->nodes, resource);
        if (resource->id && handle_put(&state->handles[resource->kind], resource->handle, resource)) {
            resource_set_base(device, resource, 0, base);
            return resource;
        }
        if (resource->id)
            rings_remove_page(&state->rings, resource->id);
    }
    free(resource);
    state->problem = "out of memory: descriptors of some resources are not checked";
    return NULL;
}

void resource_track(struct device *device, const struct resource *contents, enum resource_kind base_kind,
                    uint64_t base_handle)
{
    resources_lock(device);
    resource_add(device, contents, resource_of(device, base_kind, base_handle));
    resources_unlock(device);
}

void resource_set_base(struct device *device, struct resource *resource, uint32_t slot, struct resource *base)
{
    if (!resource || !base)
        return;
    struct rings *rings = &device->resources->rings;
    ring_leave(rings, ring_link(rings, resource->id + 1 + slot));
    ring_join(rings, resource->id + 1 + slot, base->id);
    resource->gone |= base->gone;
}

bool bind_succeeded(const void *chain, VkResult result)
{
    const VkBindMemoryStatus *status = chain_find(chain, VK_STRUCTURE_TYPE_BIND_MEMORY_STATUS);
    return result == VK_SUCCESS || (status && *status->pResult == VK_SUCCESS);
}

/* ---- Releasing ---- */

void resource_release(struct rings *rings, struct resource *resource)
{
    if (!resource)
        return;
    while (resource_first_user(resource))
        ring_leave(rings, ring_link(rings, resource_first_user(resource)));
    for (uint32_t slot = 0; slot < MAX_BASES; slot++)
        ring_leave(rings, ring_link(rings, resource->id + 1 + slot));
    rings_remove_page(rings, resource->id);
    free(resource->name);
    free(resource);
}

/* ---- Names ---- */

bool resource_set_name(struct device *device, VkObjectType type, uint64_t handle, const char *name)
{
    enum resource_kind kind = 0;
    while (kind < RESOURCE_KIND_COUNT && object_types[kind] != type)
        kind++;
    if (kind == RESOURCE_KIND_COUNT)
        return false;

    resources_lock(device);
    struct resource *resource = resource_of(device, kind, handle);
    if (resource) {
        free(resource->name);
        resource->name = name && *name ? strdup(name) : NULL;
    }
    resources_unlock(device);
    return true;
}

const struct resource *resource_around(struct device *device, uint32_t id)
{
    const struct rings *rings = &device->resources->rings;
    if (!id || id / PAGE_LINKS >= rings->pages.count || !rings->pages.items[id / PAGE_LINKS].nodes)
        return NULL;
    for (; id; id = ring_link(rings, id)->next) {
        if (id % PAGE_LINKS == 0 && (ring_node(rings, id)->state & NODE_OF_RESOURCE))
            return ring_owner(rings, id);
    }
    return NULL;
}

const struct resource *resource_gone_at(struct device *device, const spvsan_buffer *buffer)
{
    const struct rings *rings = &device->resources->rings;
    for (size_t index = 1; index < rings->pages.count; index++) {
        const struct ring_page *page = &rings->pages.items[index];
        if (page->nodes && page->owner == buffer->tag && (page->nodes->state & NODE_OF_RESOURCE)) {
            const struct resource *resource = page->owner;
            return resource->gone && resource_has_address(resource) && resource->buffer.address == buffer->address
                       ? resource
                       : NULL;
        }
    }
    return NULL;
}

void resource_describe(struct device *device, const struct resource *resource, struct resource_facts *facts)
{
    if (resource)
        *facts = (struct resource_facts){facts->name, object_types[resource->kind], resource->handle, resource->gone,
                                         resource->ending};
    if (resource && !resource->name &&
        (resource->kind == RESOURCE_IMAGE_VIEW || resource->kind == RESOURCE_BUFFER_VIEW))
        resource = resource_around(device, resource->id + 1);
    if (resource && resource->name)
        text_add(&facts->name, resource->name);
}

/* ---- The device ---- */

bool resources_create(struct device *device)
{
    device->resources = calloc(1, sizeof(*device->resources));
    return device->resources != NULL;
}

static void release_leaked(void *rings, void *resource)
{
    resource_release(rings, resource);
}

void resources_destroy(struct device *device)
{
    struct resources *state = device->resources;
    if (!state)
        return;
    for (size_t kind = 0; kind < RESOURCE_KIND_COUNT; kind++)
        handle_table_destroy(&state->handles[kind], release_leaked, &state->rings);
    for (size_t index = 0; index < RESOURCE_HISTORY; index++)
        resource_release(&state->rings, state->destroyed[index]);
    rings_free(&state->rings);
    free(state);
    device->resources = NULL;
}

bool buffer_range_size(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range,
                       VkDeviceSize *size)
{
    const struct resource *resource = resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    if (resource)
        *size = MIN(range, resource->buffer.size - MIN(offset, resource->buffer.size));
    return resource;
}
