/* Memory, buffers, and what is made from a buffer. */
#include "layer/chain.h"
#include "layer/checks/indirect.h"
#include "layer/gpu_memory.h"
#include "layer/resources/addresses.h"
#include "layer/resources/resource_tracking.h"

VKAPI_ATTR VkResult VKAPI_CALL layer_AllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                                    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    struct device *device = device_of(handle);
    VkResult result = indirect_allocate_memory(device, info, allocator, memory);
    if (result == VK_SUCCESS)
        resource_track(device, &(struct resource){RESOURCE_MEMORY, HANDLE_KEY(*memory)}, RESOURCE_MEMORY, 0);
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_FreeMemory(VkDevice handle, VkDeviceMemory memory,
                                            const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_MEMORY, HANDLE_KEY(memory));
    device->next.FreeMemory(handle, memory, allocator);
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

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateBuffer(VkDevice handle, const VkBufferCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
    struct device *device = device_of(handle);
    VkResult result = indirect_create_buffer(device, info, allocator, buffer);
    if (result != VK_SUCCESS)
        return result;

    const struct resource contents = {RESOURCE_BUFFER, HANDLE_KEY(*buffer),
                                      .buffer = {.size = info->size, .addressable = is_addressable(info)}};
    resources_lock(device);
    struct resource *resource = resource_add(device, &contents, NULL);
    if (!resource && contents.buffer.addressable)
        addresses_give_up(device);
    if (info->flags & VK_BUFFER_CREATE_SPARSE_BINDING_BIT)
        publish_address(device, resource, *buffer);
    resources_unlock(device);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyBuffer(VkDevice handle, VkBuffer buffer, const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    device->next.DestroyBuffer(handle, buffer, allocator);
}

static void bind_buffer(struct device *device, VkBuffer buffer, VkDeviceMemory memory)
{
    resources_lock(device);
    struct resource *resource = resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    resource_set_base(device, resource, 0, resource_of(device, RESOURCE_MEMORY, HANDLE_KEY(memory)));
    publish_address(device, resource, buffer);
    resources_unlock(device);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_BindBufferMemory(VkDevice handle, VkBuffer buffer, VkDeviceMemory memory,
                                                      VkDeviceSize offset)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.BindBufferMemory(handle, buffer, memory, offset);
    if (result == VK_SUCCESS)
        bind_buffer(device, buffer, memory);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_BindBufferMemory2(VkDevice handle, uint32_t count,
                                                       const VkBindBufferMemoryInfo *binds)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.BindBufferMemory2(handle, count, binds);
    for (uint32_t index = 0; index < count; index++) {
        if (bind_succeeded(binds[index].pNext, result))
            bind_buffer(device, binds[index].buffer, binds[index].memory);
    }
    return result;
}

bool buffer_range_size(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize range,
                       VkDeviceSize *size)
{
    const struct resource *resource = resource_of(device, RESOURCE_BUFFER, HANDLE_KEY(buffer));
    if (resource)
        *size = MIN(range, resource->buffer.size - MIN(offset, resource->buffer.size));
    return resource;
}

/* ---- Buffer views ---- */

static spvsan_view describe_view(struct device *device, VkFormat format)
{
    VkFormatProperties properties;
    device->instance->next.GetPhysicalDeviceFormatProperties(device->physical, format, &properties);
    return (spvsan_view){
        .numeric = numeric_of(format),
        .no_atomics = !(properties.bufferFeatures & VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT),
    };
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateBufferView(VkDevice handle, const VkBufferViewCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkBufferView *view)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateBufferView(handle, info, allocator, view);
    if (result == VK_SUCCESS) {
        const struct resource contents = {RESOURCE_BUFFER_VIEW, HANDLE_KEY(*view),
                                          .view = describe_view(device, info->format)};
        resource_track(device, &contents, RESOURCE_BUFFER, HANDLE_KEY(info->buffer));
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyBufferView(VkDevice handle, VkBufferView view,
                                                   const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_BUFFER_VIEW, HANDLE_KEY(view));
    device->next.DestroyBufferView(handle, view, allocator);
}

/* ---- Acceleration structures ---- */

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateAccelerationStructureKHR(VkDevice handle,
                                                                    const VkAccelerationStructureCreateInfoKHR *info,
                                                                    const VkAllocationCallbacks *allocator,
                                                                    VkAccelerationStructureKHR *structure)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateAccelerationStructureKHR(handle, info, allocator, structure);
    if (result == VK_SUCCESS)
        resource_track(device, &(struct resource){RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(*structure)},
                       RESOURCE_BUFFER, HANDLE_KEY(info->buffer));
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyAccelerationStructureKHR(VkDevice handle, VkAccelerationStructureKHR structure,
                                                                 const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    resource_destroy(device, RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(structure));
    device->next.DestroyAccelerationStructureKHR(handle, structure, allocator);
}
