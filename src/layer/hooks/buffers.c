/* Memory, buffers, and what is made from a buffer. */
#include "layer/checks/indirect.h"
#include "layer/core/chain.h"
#include "layer/core/gpu_memory.h"
#include "layer/hooks/hooks.h"
#include "layer/state/resources/addresses.h"
#include "layer/state/resources/views.h"

HOOK(AllocateMemory)
{
    struct device *device = device_of(handle);
    VkResult result = indirect_allocate_memory(device, pAllocateInfo, pAllocator, pMemory);
    if (result == VK_SUCCESS)
        resource_track(device, &(struct resource){RESOURCE_MEMORY, HANDLE_KEY(*pMemory)}, RESOURCE_MEMORY, 0);
    return result;
}

HOOK(FreeMemory)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_MEMORY, HANDLE_KEY(memory));
    CALL_NEXT(device, FreeMemory);
}

/* ---- Buffers ---- */

static bool is_addressable(const VkBufferCreateInfo *info)
{
    const VkBufferUsageFlags2CreateInfo *wide =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO);
    return (wide ? wide->usage : info->usage) & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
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

    const struct resource contents = {
        RESOURCE_BUFFER, HANDLE_KEY(*pBuffer),
        .buffer = {.size = pCreateInfo->size, .addressable = is_addressable(pCreateInfo)}};
    resources_lock(device);
    struct resource *resource = resource_add(device, &contents, NULL);
    if (!resource && contents.buffer.addressable)
        addresses_give_up(device);
    if (pCreateInfo->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
        publish_address(device, resource, *pBuffer);
    resources_unlock(device);
    return VK_SUCCESS;
}

HOOK(GetDeviceBufferMemoryRequirements)
{
    struct device *device = device_of(handle);
    struct arena arena = {0};
    VkBufferCreateInfo info = *pInfo->pCreateInfo;
    VkDeviceBufferMemoryRequirements adjusted = {pInfo->sType, pInfo->pNext, &info};
    indirect_adjust_buffer(device, &arena, &info);
    device->next.GetDeviceBufferMemoryRequirements(handle, &adjusted, pMemoryRequirements);
    arena_free(&arena);
}

HOOK(DestroyBuffer)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    CALL_NEXT(device, DestroyBuffer);
}

static void bind_buffer(struct device *device, VkBuffer buffer, VkDeviceMemory memory)
{
    resources_lock(device);
    struct resource *resource = resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    resource_set_base(device, resource, 0, resource_of(device, RESOURCE_MEMORY, HANDLE_KEY(memory)));
    publish_address(device, resource, buffer);
    resources_unlock(device);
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

/* ---- Acceleration structures ---- */

HOOK(CreateAccelerationStructureKHR)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateAccelerationStructureKHR);
    if (result == VK_SUCCESS)
        resource_track(device, &(struct resource){RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(*pAccelerationStructure)},
                       RESOURCE_BUFFER, HANDLE_KEY(pCreateInfo->buffer));
    return result;
}

HOOK(DestroyAccelerationStructureKHR)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(accelerationStructure));
    CALL_NEXT(device, DestroyAccelerationStructureKHR);
}
