#include "layer/state/resources/destruction.h"

#include "layer/core/backtraces.h"
#include "layer/state/resources/addresses.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/structures.h"

static void mark_gone(struct device *device, struct resource *resource, struct ending ending)
{
    if (resource->gone)
        return;
    resource->gone = true;
    resource->ending = ending;
    if (resource_has_address(resource))
        addresses_remove(device, &(spvsan_buffer){resource->buffer.address, resource->buffer.size, resource});

    if (resource->kind == RESOURCE_ACCELERATION_STRUCTURE)
        structure_mark_gone(device, resource);

    const struct rings *rings = &device->resources->rings;
    for (uint32_t id = resource_first_user(resource); id && id != resource->id; id = ring_link(rings, id)->next) {
        struct node *node = ring_node(rings, id);
        if (node->state & NODE_OF_RESOURCE)
            mark_gone(device, ring_owner(rings, id), ending);
        else
            descriptor_change(ring_owner(rings, id), node, node->state | NODE_GONE << id % NODE_LINKS);
    }
}

static void destroy(struct device *device, struct resource *resource)
{
    struct resources *state = device->resources;
    handle_remove(&state->handles[resource->kind], resource->handle);
    while (resource->kind == RESOURCE_SWAPCHAIN && resource_first_user(resource)) {
        struct resource *image = ring_owner(&state->rings, resource_first_user(resource));
        ring_leave(&state->rings, ring_link(&state->rings, resource_first_user(resource)));
        destroy(device, image);
    }
    mark_gone(device, resource,
              (struct ending){device->frames, device->takes_backtraces ? backtrace_take(device) : NULL});

    /* It stays for a while if a report may yet name it. */
    if (resource->kind != RESOURCE_MEMORY && (resource_first_user(resource) || resource_has_address(resource))) {
        struct resource **place = &state->destroyed[state->destroyed_count++ % RESOURCE_HISTORY];
        resource_release(&state->rings, *place);
        *place = resource;
    } else {
        resource_release(&state->rings, resource);
    }
}

void resource_destroy(struct device *device, enum resource_kind kind, uint64_t handle)
{
    resources_lock(device);
    struct resource *resource = resource_of(device, kind, handle);
    if (resource && --resource->creations == 0)
        destroy(device, resource);
    resources_unlock(device);
}
