/* Gives indirect buffers, and those that layer/state/memory follows, their device addresses. Any memory may come to hold one. */
#include "layer/checks/indirect.h"

#include "layer/checks/indirect_device.h"
#include "layer/core/chain.h"
#include "layer/output/reporter.h"
#include "layer/state/memory/tracking.h"

#define WIDE_USAGE VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO
#define MEMORY_FLAGS VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO

/* Without the address of one buffer, the check can trust none. */
static void edit_or_give_up(struct device *device, struct arena *arena, void (*edit)(struct arena *arena, void *info),
                            void *info)
{
    spvsan_error error;
    if (arena_try(arena, edit, info, &error) == SPVSAN_OK)
        return;
    device->indirect->enabled = false;
    reporter_unchecked(device_reporter(device), NULL, "indirect arguments are no longer checked: %s", error.message);
}

struct added_usage {
    VkBufferCreateInfo *info;
    VkBufferUsageFlags usage;
};

static void add_wide_usage(struct arena *arena, void *data)
{
    const struct added_usage *added = data;
    VkBufferUsageFlags2CreateInfo *wide = chain_edit(arena, added->info, WIDE_USAGE);
    wide->usage |= added->usage;
}

bool indirect_adjust_buffer(struct device *device, struct arena *arena, VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags2CreateInfo *wide = chain_find(info->pNext, WIDE_USAGE);
    bool is_indirect =
        device->indirect->enabled && (wide ? wide->usage : info->usage) & VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
    VkBufferUsageFlags added =
        (is_indirect ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0) | tracking_usage(device, info);
    if (!wide)
        info->usage |= added;
    else if (added & ~wide->usage)
        edit_or_give_up(device, arena, add_wide_usage, &(struct added_usage){info, added});
    return is_indirect;
}

VkResult indirect_create_buffer(struct device *device, const VkBufferCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
    struct arena arena = {0};
    VkBufferCreateInfo adjusted = *info;
    if (indirect_adjust_buffer(device, &arena, &adjusted))
        device->indirect->has_buffers = true;
    VkResult result = device->next.CreateBuffer(device->handle, &adjusted, allocator, buffer);
    arena_free(&arena);
    return result;
}

static void add_memory_flag(struct arena *arena, void *info)
{
    VkMemoryAllocateFlagsInfo *flags = chain_edit(arena, info, MEMORY_FLAGS);
    flags->flags |= VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
}

VkResult indirect_allocate_memory(struct device *device, const VkMemoryAllocateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    const VkMemoryAllocateFlagsInfo *given = chain_find(info->pNext, MEMORY_FLAGS);
    const VkMemoryDedicatedAllocateInfo *dedicated =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
    /* Buffers from before the check gave up still need the flag. So does any buffer with the usage, which needed none
     * until the layer turned the feature on. */
    bool is_wanted = device->indirect->enabled || device->indirect->has_buffers || !device->features.buffer_addresses ||
                     device->tracking;
    is_wanted &= !(dedicated && dedicated->image);

    struct arena arena = {0};
    VkMemoryAllocateInfo adjusted = *info;
    VkMemoryAllocateFlagsInfo flags = {MEMORY_FLAGS, NULL, VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    if (is_wanted && !given)
        chain_insert(&adjusted, &flags);
    else if (is_wanted && !(given->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT))
        edit_or_give_up(device, &arena, add_memory_flag, &adjusted);
    VkResult result = device->next.AllocateMemory(device->handle, &adjusted, allocator, memory);
    arena_free(&arena);
    return result;
}
