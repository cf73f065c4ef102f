#include "layer/state/resources/addresses.h"

#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/core/submissions.h"
#include "layer/state/resources/resources.h"
#include "tables/address_table.h"

#include <stdio.h>

struct retired_table {
    struct gpu_allocation memory;
    uint64_t mark; /* The latest submission that may read it. */
};

/* Guarded by the resources' lock. */
struct addresses {
    spvsan_address_table *table;
    struct gpu_allocation memory;

    ARRAY(struct retired_table) retired;
    uint64_t finished; /* A mark that is known to have finished, */
    uint64_t awaited;  /* and the next one to ask about. */
    char problem[320];
};

static void give_up(struct device *device, const char *reason)
{
    struct addresses *state = device->addresses;
    if (state->problem[0])
        return;
    spvsan_address_table_give_up(state->table);
    snprintf(state->problem, sizeof(state->problem), "device addresses are no longer checked for bounds: %s", reason);
    device->resources->problem = state->problem;
}

void addresses_give_up(struct device *device)
{
    give_up(device, "out of memory");
}

static bool move_table(struct device *device, size_t size)
{
    struct addresses *state = device->addresses;
    struct gpu_allocation old = state->memory, memory;
    if (!array_reserve(&state->retired, state->retired.count + 1) || !gpu_allocate(device, GPU_UPLOAD, size, &memory))
        return false;
    spvsan_address_table_move(state->table, memory.mapped, size);
    state->memory = memory;
    /* A stronger order would be an exchange, which device memory need not support. */
    atomic_store_explicit((_Atomic uint64_t *)&context_of(device)->addresses, memory.address, memory_order_release);
    if (old.mapped)
        state->retired.items[state->retired.count++] = (struct retired_table){old, submissions_mark(device)};
    return true;
}

/* Asking about one mark until it has finished, and not about the latest, makes progress while the GPU is never idle. */
static void recycle(struct device *device)
{
    struct addresses *state = device->addresses;
    uint64_t submitted = submissions_mark(device);
    if (submissions_finished(device, state->awaited)) {
        state->finished = state->awaited;
        state->awaited = submitted;
    }
    spvsan_address_table_recycle(state->table, submitted, state->finished);

    while (state->retired.count && state->retired.items[0].mark <= state->finished) {
        gpu_free(device, &state->retired.items[0].memory);
        state->retired.count--;
        for (size_t index = 0; index < state->retired.count; index++)
            state->retired.items[index] = state->retired.items[index + 1];
    }
}

static void end_change(struct device *device, spvsan_status status, const spvsan_error *error)
{
    if (status != SPVSAN_OK)
        give_up(device, error->message);
    size_t size = spvsan_address_table_wanted_size(device->addresses->table);
    if (size && !move_table(device, size))
        addresses_give_up(device);
    recycle(device);
}

void addresses_publish(struct device *device)
{
    spvsan_error error;
    end_change(device, address_table_defer(device->addresses->table, false, &error), &error);
}

static void begin_change(struct device *device)
{
    if (resources_defer(device))
        address_table_defer(device->addresses->table, true, NULL);
    else
        addresses_publish(device);
}

void addresses_add(struct device *device, const spvsan_buffer *buffer)
{
    spvsan_error error;
    begin_change(device);
    end_change(device, spvsan_address_table_add(device->addresses->table, buffer, &error), &error);
}

void addresses_remove(struct device *device, const spvsan_buffer *buffer)
{
    spvsan_error error;
    begin_change(device);
    end_change(device, spvsan_address_table_remove(device->addresses->table, buffer, &error), &error);
}

spvsan_buffer addresses_nearest(struct device *device, uint64_t address, struct resource_facts *facts)
{
    spvsan_nearest_buffer nearest = {0};
    resources_lock(device);
    if (spvsan_address_table_nearest(device->addresses->table, address, &nearest)) {
        /* A destroyed buffer's tag may dangle. */
        const spvsan_buffer *buffer = &nearest.buffer;
        resource_describe(device, nearest.destroyed ? resource_gone_at(device, buffer) : buffer->tag, facts);
    }
    resources_unlock(device);
    return nearest.buffer;
}

bool addresses_create(struct device *device)
{
    struct addresses *state = device->addresses = calloc(1, sizeof(*state));
    if (!state)
        return false;
    state->table = spvsan_address_table_create(RESOURCE_HISTORY);
    return state->table && move_table(device, spvsan_address_table_wanted_size(state->table));
}

void addresses_destroy(struct device *device)
{
    struct addresses *state = device->addresses;
    if (!state)
        return;
    array_foreach(retired, &state->retired)
        gpu_free(device, &retired->memory);
    array_free(&state->retired);
    gpu_free(device, &state->memory);
    spvsan_address_table_destroy(state->table);
    free(state);
    device->addresses = NULL;
}
