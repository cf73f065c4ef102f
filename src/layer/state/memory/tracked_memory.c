/* New memory is filled with a pattern. Every sort of write replaces it and copies carry it along, so none has to be followed. */
#include "layer/core/chain.h"
#include "layer/output/reporter.h"
#include "layer/state/memory/tracking_state.h"
#include <string.h>

enum {
    MOST_HELD = 64,
    MOST_HELD_BYTES = 256 << 20,
    HELD_SECONDS = 10,
};

/* Anything else in the chain may bring contents with it. */
static bool is_fresh(const VkMemoryAllocateInfo *info)
{
    for (const VkBaseInStructure *each = info->pNext; each; each = each->pNext) {
        bool is_zeroed = each->sType == VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO &&
                         ((const VkMemoryAllocateFlagsInfo *)each)->flags & VK_MEMORY_ALLOCATE_ZERO_INITIALIZE_BIT_EXT;
        if (is_zeroed || (each->sType != VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO &&
                          each->sType != VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO &&
                          each->sType != VK_STRUCTURE_TYPE_MEMORY_PRIORITY_ALLOCATE_INFO_EXT))
            return false;
    }
    return true;
}

static bool poison_mapped(struct device *device, VkDeviceMemory memory, VkDeviceSize size)
{
    void *mapped;
    if (device->next.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)
        return false;
    for (VkDeviceSize i = 0; i < size / sizeof(uint32_t); i++)
        ((uint32_t *)mapped)[i] = POISON_WORD;
    VkResult result = device->next.FlushMappedMemoryRanges(
        device->handle, 1,
        &(VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, memory, 0, VK_WHOLE_SIZE});
    device->next.UnmapMemory(device->handle, memory);
    return result == VK_SUCCESS;
}

/* Memory that can hold no buffer needs none. */
static bool poison_through_buffer(struct device *device, const VkMemoryAllocateInfo *info, VkDeviceMemory memory)
{
    VkBufferCreateInfo whole = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = info->allocationSize,
                                .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (device->next.CreateBuffer(device->handle, &whole, NULL, &buffer) != VK_SUCCESS)
        return false;
    VkMemoryRequirements needs;
    device->next.GetBufferMemoryRequirements(device->handle, buffer, &needs);
    bool is_done = !(needs.memoryTypeBits >> info->memoryTypeIndex & 1) ||
                   (needs.size <= info->allocationSize &&
                    device->next.BindBufferMemory(device->handle, buffer, memory, 0) == VK_SUCCESS &&
                    filler_fill(device, buffer, 0, VK_WHOLE_SIZE, POISON_WORD));
    device->next.DestroyBuffer(device->handle, buffer, NULL);
    return is_done;
}

void report_unpoisoned(struct device *device)
{
    reporter_unchecked(
        device_reporter(device), NULL,
        "unwritten bytes are not found in some memory: the host cannot map it, and the device could not fill it");
}

void tracking_add_memory(struct device *device, const VkMemoryAllocateInfo *info, VkDeviceMemory memory)
{
    const VkMemoryDedicatedAllocateInfo *dedicated =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
    struct tracked_memory *tracked = dedicated && dedicated->image ? NULL : calloc(1, sizeof *tracked);
    if (!tracked || !handle_put(&device->tracking->memories, HANDLE_KEY(memory), tracked)) {
        free(tracked);
        return;
    }
    *tracked = (struct tracked_memory){info->allocationSize, .is_own = is_fresh(info)};
    if (!tracked->is_own || !tracks(device, SPVSAN_KIND_MEMORY_UNINITIALIZED))
        return;
    bool is_done = true;
    if (device->memory_properties.memoryTypes[info->memoryTypeIndex].propertyFlags &
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) {
        is_done = poison_mapped(device, memory, info->allocationSize);
    } else if (dedicated && dedicated->buffer) {
        tracked->awaits_poison = true;
    } else {
        tracking_lock(device);
        is_done = poison_through_buffer(device, info, memory);
        tracking_unlock(device);
    }
    if (!is_done)
        report_unpoisoned(device);
}

/* Keeps the newest, up to a number of them. */
static void release_oldest(struct device *device, size_t most)
{
    struct tracking *state = device->tracking;
    size_t first = state->held.count;
    uint64_t now = platform_time_ns();
    for (VkDeviceSize bytes = 0; first && state->held.count - first < most; first--) {
        const struct held_memory *held = &state->held.items[first - 1];
        if ((bytes += held->size) > MOST_HELD_BYTES || now - held->since_ns > HELD_SECONDS * 1000000000ULL)
            break;
    }
    for (size_t i = 0; i < first; i++)
        device->next.FreeMemory(device->handle, state->held.items[i].memory, NULL);
    if (first)
        memmove(state->held.items, state->held.items + first,
                (state->held.count -= first) * sizeof(struct held_memory));
}

bool tracking_remove_memory(struct device *device, VkDeviceMemory memory, bool may_hold)
{
    struct tracking *state = device->tracking;
    struct tracked_memory *tracked = handle_remove(&state->memories, HANDLE_KEY(memory));
    if (!tracked)
        return false;
    tracking_lock(device);
    if (tracked->buffer_count)
        tracking_unbind_buffers(device, tracked);
    bool is_held = may_hold && tracked->is_own && tracked->had_pointers &&
                   tracks(device, SPVSAN_KIND_ADDRESS_NEIGHBOR) &&
                   array_push(&state->held, (struct held_memory){memory, tracked->size, platform_time_ns()});
    release_oldest(device, MOST_HELD);
    tracking_unlock(device);
    free(tracked);
    return is_held;
}

bool tracking_release_held(struct device *device)
{
    tracking_lock(device);
    bool had_any = device->tracking->held.count;
    release_oldest(device, 0);
    tracking_unlock(device);
    return had_any;
}
