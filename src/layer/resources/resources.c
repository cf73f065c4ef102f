#include "layer/chain.h"
#include "layer/reporting/faults.h"
#include "layer/reporting/reporter.h"
#include "layer/resources/addresses.h"
#include "layer/resources/descriptor_set.h"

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

struct resource *resource_of(struct device *device, enum resource_kind kind, uint64_t handle)
{
    return handle ? handle_get(&device->resources->handles[kind], handle) : NULL;
}

/* ---- Coming ---- */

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

spvsan_numeric numeric_of(VkFormat format)
{
    static const spvsan_numeric classes[] = {[FORMAT_FLOAT] = SPVSAN_NUMERIC_FLOAT,
                                             [FORMAT_SIGNED] = SPVSAN_NUMERIC_SIGNED,
                                             [FORMAT_UNSIGNED] = SPVSAN_NUMERIC_UNSIGNED};
    struct format_info info = format_info(format);
    return info.block_size ? classes[info.numeric] : SPVSAN_NUMERIC_ANY;
}

/* ---- Going ---- */

static uint32_t first_user(const struct resource *resource)
{
    return resource->nodes[0].links[0].next;
}

static bool has_address(const struct resource *resource)
{
    return resource->kind == RESOURCE_BUFFER && resource->buffer.address;
}

static void mark_gone(struct device *device, struct resource *resource)
{
    if (resource->gone)
        return;
    resource->gone = true;
    if (has_address(resource))
        addresses_remove(device, &(spvsan_buffer){resource->buffer.address, resource->buffer.size, resource});

    const struct rings *rings = &device->resources->rings;
    for (uint32_t id = first_user(resource); id && id != resource->id; id = ring_link(rings, id)->next) {
        struct node *node = ring_node(rings, id);
        if (node->state & NODE_OF_RESOURCE)
            mark_gone(device, ring_owner(rings, id));
        else
            descriptor_mark_gone(ring_owner(rings, id), node, id % NODE_LINKS);
    }
}

/* NULL is allowed. */
static void release(struct rings *rings, struct resource *resource)
{
    if (!resource)
        return;
    while (first_user(resource))
        ring_leave(rings, ring_link(rings, first_user(resource)));
    for (uint32_t slot = 0; slot < MAX_BASES; slot++)
        ring_leave(rings, ring_link(rings, resource->id + 1 + slot));
    rings_remove_page(rings, resource->id);
    free(resource->name);
    free(resource);
}

static void destroy(struct device *device, struct resource *resource)
{
    struct resources *state = device->resources;
    handle_remove(&state->handles[resource->kind], resource->handle);
    while (resource->kind == RESOURCE_SWAPCHAIN && first_user(resource)) {
        struct resource *image = ring_owner(&state->rings, first_user(resource));
        ring_leave(&state->rings, ring_link(&state->rings, first_user(resource)));
        destroy(device, image);
    }
    mark_gone(device, resource);

    /* It stays for a while if a report may yet name it. */
    if (resource->kind != RESOURCE_MEMORY && (first_user(resource) || has_address(resource))) {
        struct resource **place = &state->destroyed[state->destroyed_count++ % RESOURCE_HISTORY];
        release(&state->rings, *place);
        *place = resource;
    } else {
        release(&state->rings, resource);
    }
}

void resource_destroy(struct device *device, enum resource_kind kind, uint64_t handle)
{
    faults_drain(device);
    resources_lock(device);
    struct resource *resource = resource_of(device, kind, handle);
    if (resource && --resource->creations == 0)
        destroy(device, resource);
    resources_unlock(device);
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
            return resource->gone && has_address(resource) && resource->buffer.address == buffer->address ? resource
                                                                                                          : NULL;
        }
    }
    return NULL;
}

void resource_add_name(struct device *device, const struct resource *resource, struct text *name)
{
    if (resource && !resource->name &&
        (resource->kind == RESOURCE_IMAGE_VIEW || resource->kind == RESOURCE_BUFFER_VIEW))
        resource = resource_around(device, resource->id + 1);
    if (resource && resource->name)
        text_add(name, resource->name);
}

/* ---- The device ---- */

bool resources_create(struct device *device)
{
    device->resources = calloc(1, sizeof(*device->resources));
    return device->resources != NULL;
}

static void release_leaked(void *rings, void *resource)
{
    release(rings, resource);
}

void resources_destroy(struct device *device)
{
    struct resources *state = device->resources;
    if (!state)
        return;
    for (size_t kind = 0; kind < RESOURCE_KIND_COUNT; kind++) {
        handle_table_visit(&state->handles[kind], release_leaked, &state->rings);
        handle_table_free(&state->handles[kind]);
    }
    for (size_t index = 0; index < RESOURCE_HISTORY; index++)
        release(&state->rings, state->destroyed[index]);
    rings_free(&state->rings);
    free(state);
    device->resources = NULL;
}
