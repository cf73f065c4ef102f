#include "base/macros.h"

#include <spvsan/tables.h>
#include <stdatomic.h>
#include <string.h>

/* A table is measured in descriptors. */
#define ENTRY_LENGTH (sizeof(spvsan_binding_entry) / sizeof(spvsan_descriptor))

static uint32_t count_of(const spvsan_set_layout *layout, uint32_t entry, uint32_t variable_count)
{
    uint32_t count = layout->bindings[entry].count;
    return entry + 1 == layout->binding_count ? MIN(count, variable_count) : count;
}

size_t spvsan_set_table_size(const spvsan_set_layout *layout, uint32_t variable_count)
{
    uint64_t length = (uint64_t)layout->binding_count * ENTRY_LENGTH;
    for (uint32_t entry = 0; entry < layout->binding_count && length <= UINT32_MAX; entry++)
        length += (uint64_t)count_of(layout, entry, variable_count) + 2;
    return length <= UINT32_MAX ? ALIGN_UP(MAX(length, 1) * sizeof(spvsan_descriptor), 16) : 0;
}

void spvsan_set_table_init(void *table, const spvsan_set_layout *layout, uint32_t variable_count)
{
    const spvsan_descriptor unwritten = spvsan_descriptor_unwritten();
    const spvsan_descriptor past_end = {.state = SPVSAN_STATE_PAST_END | SPVSAN_STATE_NOT_ANYTHING};
    spvsan_binding_entry *entries = table;
    spvsan_descriptor *descriptors = table;

    uint32_t next = layout->binding_count * ENTRY_LENGTH;
    for (uint32_t entry = 0; entry < layout->binding_count; entry++) {
        uint32_t count = count_of(layout, entry, variable_count);
        descriptors[next++] = (spvsan_descriptor){0};
        entries[entry] = (spvsan_binding_entry){count ? unwritten : past_end, next, count};
        for (uint32_t element = 0; element < count; element++)
            descriptors[next++] = unwritten;
        descriptors[next++] = past_end;
    }
}

void spvsan_set_table_places(const spvsan_set_layout *layout, spvsan_table_place *places)
{
    uint32_t next = layout->binding_count * ENTRY_LENGTH;
    for (uint32_t entry = 0; entry < layout->binding_count; entry++) {
        places[entry] = (spvsan_table_place){entry, next + 1};
        next += layout->bindings[entry].count + 2;
    }
}

static void publish(spvsan_descriptor *target, spvsan_descriptor descriptor)
{
    uint64_t bits;
    memcpy(&bits, &descriptor, sizeof(bits));
    atomic_store_explicit((_Atomic uint64_t *)target, bits, memory_order_release);
}

void spvsan_set_table_store(void *table, spvsan_table_place place, uint32_t element, spvsan_descriptor descriptor)
{
    publish((spvsan_descriptor *)table + place.start + element, descriptor);
    if (descriptor.state & SPVSAN_STATE_WRITTEN)
        publish((spvsan_descriptor *)table + place.start - 1, (spvsan_descriptor){.size = element});
    if (element == 0)
        publish(&((spvsan_binding_entry *)table)[place.entry].first, descriptor);
}

size_t spvsan_uniform_table_size(uint32_t binding_count)
{
    return MAX(binding_count, 1) * sizeof(spvsan_binding_entry);
}

void spvsan_uniform_table_init(void *table, uint32_t binding_count, spvsan_descriptor descriptor)
{
    /* With a count of zero, every index is redirected to the end of the array, which here is the first entry's copy. */
    spvsan_binding_entry *entries = table;
    for (uint32_t entry = 0; entry < MAX(binding_count, 1); entry++)
        entries[entry] = (spvsan_binding_entry){.first = descriptor};
}
