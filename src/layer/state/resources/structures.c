#include "layer/state/resources/structures.h"

#include "base/shared_words.h"
#include "layer/core/gpu_memory.h"
#include "layer/state/resources/descriptor_set.h"
#include "layer/state/resources/structure_table.h"

#include <string.h>

/* The host's copy of a slot, since the table is slow to read. */
struct slot {
    uint64_t address;
    uint32_t flags;
    uint32_t holders; /* Structures may alias. */
};

/* Guarded by the resources' lock. */
struct structures {
    struct gpu_allocation table; /* Made on first use. */
    struct slot *slots;
    bool is_incomplete;
};

bool structures_create(struct device *device)
{
    device->structures = calloc(1, sizeof *device->structures);
    return device->structures != NULL;
}

void structures_destroy(struct device *device)
{
    if (device->structures)
        free(device->structures->slots);
    free(device->structures);
    device->structures = NULL;
}

static struct resource *structure_of(struct device *device, VkAccelerationStructureKHR handle)
{
    return resource_of(device, RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(handle));
}

void structure_add(struct device *device, const VkAccelerationStructureCreateInfoKHR *info,
                   VkAccelerationStructureKHR handle)
{
    const struct resource contents = {RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(handle),
                                      .structure = {info->type, SPVSAN_STATE_NOT_BUILT | SPVSAN_STATE_NOT_TOP_LEVEL}};
    resource_track(device, &contents, RESOURCE_BUFFER, HANDLE_KEY(info->buffer));
}

static uint32_t *words_of(const struct structures *state, uint32_t slot)
{
    return (uint32_t *)state->table.mapped + (size_t)slot * STRUCTURE_WORDS;
}

static void set_flags(struct structures *state, uint32_t slot, uint32_t flags)
{
    state->slots[slot].flags = flags;
    shared_store(words_of(state, slot) + STRUCTURE_HOST_FLAGS, flags);
}

static bool make_table(struct device *device)
{
    struct structures *state = device->structures;
    const size_t size = (size_t)STRUCTURE_SLOTS * STRUCTURE_WORDS * sizeof(uint32_t);
    if (!state->table.mapped && gpu_allocate(device, GPU_UPLOAD, size, &state->table))
        memset(state->table.mapped, 0, size);
    if (!state->slots)
        state->slots = calloc(STRUCTURE_SLOTS, sizeof *state->slots);
    return state->table.mapped && state->slots;
}

/* The slot that has the address, or else the first that is free; plus one. */
static uint32_t find_slot(const struct structures *state, uint64_t address)
{
    uint32_t home = STRUCTURE_HOME((uint32_t)address, (uint32_t)(address >> 32)), found = 0;
    for (uint32_t probe = 0; probe < STRUCTURE_PROBES; probe++) {
        uint32_t slot = (home + probe) % STRUCTURE_SLOTS;
        if (state->slots[slot].address == address)
            return slot + 1;
        found = found || state->slots[slot].holders ? found : slot + 1;
        if (!state->slots[slot].address)
            break;
    }
    return found;
}

static void list_structure(struct device *device, struct resource *structure)
{
    struct structures *state = device->structures;
    if (state->is_incomplete || (structure && (structure->structure.slot || structure->gone)))
        return;
    VkAccelerationStructureDeviceAddressInfoKHR query = {
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, NULL,
        structure ? (VkAccelerationStructureKHR)structure->handle : VK_NULL_HANDLE};
    uint64_t address = structure ? device->next.GetAccelerationStructureDeviceAddressKHR(device->handle, &query) : 0;
    uint32_t found = address && make_table(device) ? find_slot(state, address) : 0;
    if (!found) {
        state->is_incomplete = true;
        device->resources->problem =
            "instances' references are no longer checked: there is no room for more acceleration structures";
        return;
    }
    structure->structure.slot = found--;
    if (state->slots[found].holders++)
        return;
    state->slots[found].address = address;
    shared_store(words_of(state, found) + STRUCTURE_FLAGS, 0);
    set_flags(state, found, 0);
    atomic_store_explicit((_Atomic uint64_t *)(words_of(state, found) + STRUCTURE_ADDRESS), address,
                          memory_order_release);
}

uint64_t structure_slot(struct device *device, VkAccelerationStructureKHR handle)
{
    struct resource *structure = structure_of(device, handle);
    resources_lock(device);
    list_structure(device, structure);
    uint32_t slot = structure ? structure->structure.slot : 0;
    uint64_t table = device->structures->table.address;
    resources_unlock(device);
    return slot ? table + (slot - 1) * STRUCTURE_WORDS * sizeof(uint32_t) : 0;
}

static void tell_descriptors(struct device *device, const struct resource *structure, uint32_t cleared)
{
    const struct rings *rings = &device->resources->rings;
    for (uint32_t id = resource_first_user(structure); id && id != structure->id; id = ring_link(rings, id)->next)
        descriptor_change(ring_owner(rings, id), ring_node(rings, id), ring_node(rings, id)->state & ~cleared);
}

/* Commands need not execute in the order in which they are recorded, so descriptors only ever gain uses. */
void structure_note_filled(struct device *device, VkAccelerationStructureKHR handle,
                           VkAccelerationStructureTypeKHR type, bool is_checked)
{
    struct resource *structure = structure_of(device, handle);
    if (!structure)
        return;
    type = type == VK_ACCELERATION_STRUCTURE_TYPE_GENERIC_KHR ? structure->structure.type : type;
    uint32_t cleared = SPVSAN_STATE_NOT_BUILT |
                       (type == VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR ? 0 : SPVSAN_STATE_NOT_TOP_LEVEL);
    resources_lock(device);
    if (structure->structure.lacks & cleared)
        tell_descriptors(device, structure, cleared);
    structure->structure.lacks &= ~cleared;
    if (!is_checked && !device->features.unlisted_structures)
        list_structure(device, structure);
    if (!is_checked && structure->structure.slot && !structure->gone)
        set_flags(
            device->structures, structure->structure.slot - 1,
            STRUCTURE_BUILT |
                (structure->structure.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR ? STRUCTURE_TOP_LEVEL : 0));
    resources_unlock(device);
}

void structure_mark_gone(struct device *device, const struct resource *structure)
{
    uint32_t slot = structure->structure.slot;
    if (slot && --device->structures->slots[slot - 1].holders == 0)
        set_flags(device->structures, slot - 1, STRUCTURE_DESTROYED);
}

uint64_t structures_table(struct device *device)
{
    if (!device->features.acceleration_structures || device->features.unlisted_structures)
        return 0;
    resources_lock(device);
    uint64_t table = !device->structures->is_incomplete && make_table(device) ? device->structures->table.address : 0;
    resources_unlock(device);
    return table;
}
