/* Memory, buffers, and what is made from a buffer. */
#include "layer/checks/indirect.h"
#include "layer/core/chain.h"
#include "layer/core/gpu_memory.h"
#include "layer/hooks/hooks.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/resources/addresses.h"
#include "layer/state/resources/views.h"

enum {
    BUFFER_GAP = 256
};

HOOK(AllocateMemory)
{
    struct device *device = device_of(handle);
    VkResult result = indirect_allocate_memory(device, pAllocateInfo, pAllocator, pMemory);
    if (result != VK_SUCCESS && device->tracking && tracking_release_held(device))
        result = indirect_allocate_memory(device, pAllocateInfo, pAllocator, pMemory);
    if (result == VK_SUCCESS && device->tracking)
        tracking_add_memory(device, pAllocateInfo, *pMemory);
    if (result == VK_SUCCESS)
        resource_track(device, &(struct resource){RESOURCE_MEMORY, HANDLE_KEY(*pMemory)}, RESOURCE_MEMORY, 0);
    return result;
}

HOOK(FreeMemory)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_MEMORY, HANDLE_KEY(memory));
    if (!device->tracking || !tracking_remove_memory(device, memory, !pAllocator))
        CALL_NEXT(device, FreeMemory);
}

/* ---- Buffers ---- */

static bool is_addressable(const VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags2CreateInfo *wide =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO);
    return (wide ? wide->usage : info->usage) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
}

/* Sparse and imported memory must have the very size. */
static bool wants_gap(const VkBufferCreateInfo *info)
{
    return is_addressable(info) && !(info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT) &&
           !chain_find(info->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
}

/* Programs need not ask for an address before they use it: a replay already knows it. */
static void publish_address(struct device *device, struct resource *resource, VkBuffer buffer)
{
    if (!resource || !resource->buffer.addressable || resource->buffer.address)
        return;
    resource->buffer.address = buffer_address(device, buffer);
    if (resource->buffer.address)
        addresses_add(device, &(spvsan_buffer){resource->buffer.address, resource->buffer.size, resource});
}

HOOK(CreateBuffer)
{
    struct device *device = device_of(handle);
    VkResult result = indirect_create_buffer(device, pCreateInfo, pAllocator, pBuffer);
    if (result != VK_SUCCESS)
        return result;

    if (device->tracking)
        tracking_add_buffer(device, pCreateInfo, *pBuffer);
    const struct resource contents = {
        RESOURCE_BUFFER, HANDLE_KEY(*pBuffer),
        .buffer = {.size = pCreateInfo->size, .addressable = is_addressable(pCreateInfo), wants_gap(pCreateInfo)}};
    resources_lock(device);
    struct resource *resource = resource_add(device, &contents, NULL);
    if (!resource && contents.buffer.addressable)
        addresses_give_up(device);
    if (pCreateInfo->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
        publish_address(device, resource, *pBuffer);
    resources_unlock(device);
    return VK_SUCCESS;
}

/* An allocator then leaves room after each buffer, where an overrun is outside them all. */
static void add_gap(const struct device *device, bool has_gap, VkMemoryRequirements *needs)
{
    if (has_gap && device->memory_kinds & SPVSAN_KIND_BIT(SPVSAN_KIND_ADDRESS_NEIGHBOR))
        needs->size += MAX(needs->alignment, BUFFER_GAP);
}

static bool has_gap(struct device *device, VkBuffer buffer)
{
    const struct resource *resource =
        device->tracking ? resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer)) : NULL;
    return resource && resource->buffer.wants_gap;
}

HOOK(GetBufferMemoryRequirements)
{
    struct device *device = device_of(handle);
    CALL_NEXT(device, GetBufferMemoryRequirements);
    add_gap(device, has_gap(device, buffer), pMemoryRequirements);
}

HOOK(GetBufferMemoryRequirements2)
{
    struct device *device = device_of(handle);
    CALL_NEXT(device, GetBufferMemoryRequirements2);
    add_gap(device, has_gap(device, pInfo->buffer), &pMemoryRequirements->memoryRequirements);
}

HOOK(GetDeviceBufferMemoryRequirements)
{
    struct device *device = device_of(handle);
    struct arena arena = {0};
    VkBufferCreateInfo info = *pInfo->pCreateInfo;
    VkDeviceBufferMemoryRequirements adjusted = {pInfo->sType, pInfo->pNext, &info};
    indirect_adjust_buffer(device, &arena, &info);
    device->next.GetDeviceBufferMemoryRequirements(handle, &adjusted, pMemoryRequirements);
    add_gap(device, wants_gap(pInfo->pCreateInfo), &pMemoryRequirements->memoryRequirements);
    arena_free(&arena);
}

HOOK(DestroyBuffer)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    if (device->tracking)
        tracking_remove_buffer(device, buffer);
    CALL_NEXT(device, DestroyBuffer);
}

static void bind_buffer(struct device *device, VkBuffer buffer, VkDeviceMemory memory)
{
    resources_lock(device);
    struct resource *resource = resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    resource_set_base(device, resource, 0, resource_of(device, RESOURCE_MEMORY, HANDLE_KEY(memory)));
    publish_address(device, resource, buffer);
    resources_unlock(device);
    if (device->tracking)
        tracking_bind_buffer(device, buffer, memory);
}

HOOK(BindBufferMemory)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, BindBufferMemory);
    if (result == VK_SUCCESS)
        bind_buffer(device, buffer, memory);
    return result;
}

HOOK(BindBufferMemory2)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, BindBufferMemory2);
    for (uint32_t index = 0; index < bindInfoCount; index++) {
        if (bind_succeeded(pBindInfos[index].pNext, result))
            bind_buffer(device, pBindInfos[index].buffer, pBindInfos[index].memory);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_poison_buffer(VkDevice handle, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size,
                                               VkBool32 poisons)
{
    struct device *device = device_of(handle);
    if (device->tracking)
        tracking_poison(device, buffer, offset, size, poisons);
}

/* ---- Buffer views ---- */

HOOK(CreateBufferView)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateBufferView);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_BUFFER_VIEW, HANDLE_KEY(*pView),
                                          .view = describe_buffer_view(device, pCreateInfo->format)};
        resource_track(device, &contents, RESOURCE_BUFFER, HANDLE_KEY(pCreateInfo->buffer));
    }
    return result;
}

HOOK(DestroyBufferView)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_BUFFER_VIEW, HANDLE_KEY(bufferView));
    CALL_NEXT(device, DestroyBufferView);
}
