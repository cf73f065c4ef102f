#include "layer/pipelines/pipeline_binaries.h"

#include "base/hash.h"

#include <string.h>

/* Its address is its handle. */
struct pipeline_binary {
    struct map private_data; /* By slot. */
    size_t size;
    uint8_t bytes[];
};

static struct pipeline_binary *binary_of(VkPipelineBinaryKHR handle)
{
    return (struct pipeline_binary *)handle;
}

const struct saved_stage *pipeline_binary_read(struct arena *arena, VkPipelineBinaryKHR handle, uint32_t *count)
{
    return saved_shaders_read(arena, binary_of(handle)->bytes, binary_of(handle)->size, count);
}

static VkResult binary_new(const void *bytes, size_t size, VkPipelineBinaryKHR *out)
{
    if (!saved_shaders_recognize(bytes, size))
        return VK_ERROR_INITIALIZATION_FAILED;
    struct pipeline_binary *binary = malloc(sizeof *binary + size);
    if (!binary)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    *binary = (struct pipeline_binary){.size = size};
    memcpy(binary->bytes, bytes, size);
    *out = (VkPipelineBinaryKHR)binary;
    return VK_SUCCESS;
}

static VkResult create_binaries(const VkPipelineBinaryDataKHR *data, uint32_t count,
                                VkPipelineBinaryHandlesInfoKHR *out)
{
    if (!out->pPipelineBinaries) {
        out->pipelineBinaryCount = count;
        return VK_SUCCESS;
    }
    VkResult result = out->pipelineBinaryCount < count ? VK_INCOMPLETE : VK_SUCCESS;
    out->pipelineBinaryCount = MIN(out->pipelineBinaryCount, count);
    for (uint32_t i = 0; i < out->pipelineBinaryCount; i++) {
        out->pPipelineBinaries[i] = VK_NULL_HANDLE;
        VkResult own = binary_new(data[i].pData, data[i].dataSize, &out->pPipelineBinaries[i]);
        result = own == VK_SUCCESS ? result : own;
    }
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreatePipelineBinariesKHR(VkDevice handle,
                                                               const VkPipelineBinaryCreateInfoKHR *info,
                                                               const VkAllocationCallbacks *allocator,
                                                               VkPipelineBinaryHandlesInfoKHR *out)
{
    (void)allocator;
    if (info->pKeysAndDataInfo)
        return create_binaries(info->pKeysAndDataInfo->pPipelineBinaryData, info->pKeysAndDataInfo->binaryCount, out);

    const struct program *program = handle_get(&device_of(handle)->pipelines, HANDLE_KEY(info->pipeline));
    if (program && program->binary.count)
        return create_binaries(&(VkPipelineBinaryDataKHR){program->binary.count, program->binary.items}, 1, out);

    for (uint32_t i = 0; out->pPipelineBinaries && i < out->pipelineBinaryCount; i++)
        out->pPipelineBinaries[i] = VK_NULL_HANDLE;
    out->pipelineBinaryCount = 0;
    return info->pipeline ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_PIPELINE_BINARY_MISSING_KHR;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyPipelineBinaryKHR(VkDevice device, VkPipelineBinaryKHR handle,
                                                          const VkAllocationCallbacks *allocator)
{
    (void)device, (void)allocator;
    if (handle)
        map_free(&binary_of(handle)->private_data);
    free(binary_of(handle));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetPipelineBinaryDataKHR(VkDevice device, const VkPipelineBinaryDataInfoKHR *info,
                                                              VkPipelineBinaryKeyKHR *key, size_t *size, void *data)
{
    (void)device;
    const struct pipeline_binary *binary = binary_of(info->pipelineBinary);
    const uint64_t hashes[] = {hash_bytes(binary->bytes, binary->size, 0), hash_bytes(binary->bytes, binary->size, 1)};
    memset(key->key, 0, sizeof key->key);
    memcpy(key->key, hashes, sizeof hashes);
    key->keySize = sizeof hashes;

    bool too_small = data && *size < binary->size;
    if (data && !too_small)
        memcpy(data, binary->bytes, binary->size);
    *size = binary->size;
    return too_small ? VK_ERROR_NOT_ENOUGH_SPACE_KHR : VK_SUCCESS;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_GetPipelineKeyKHR(VkDevice handle, const VkPipelineCreateInfoKHR *info,
                                                       VkPipelineBinaryKeyKHR *key)
{
    VkResult result = device_of(handle)->next.GetPipelineKeyKHR(handle, info, key);
    if (result == VK_SUCCESS)
        saved_shaders_mark(key->key, key->keySize);
    return result;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_ReleaseCapturedPipelineDataKHR(VkDevice handle,
                                                                    const VkReleaseCapturedPipelineDataInfoKHR *info,
                                                                    const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    struct program *program = handle_get(&device->pipelines, HANDLE_KEY(info->pipeline));
    if (program)
        array_free(&program->binary);
    return device->next.ReleaseCapturedPipelineDataKHR(handle, info, allocator);
}

/* ---- Calls that take an object of any type ---- */

/* NOLINTBEGIN(performance-no-int-to-ptr) */
VKAPI_ATTR VkResult VKAPI_CALL layer_SetPrivateData(VkDevice handle, VkObjectType type, uint64_t object,
                                                    VkPrivateDataSlot slot, uint64_t data)
{
    if (type != VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        return device_of(handle)->next.SetPrivateData(handle, type, object, slot, data);
    struct map *slots = &binary_of((VkPipelineBinaryKHR)object)->private_data;
    map_remove(slots, HANDLE_KEY(slot));
    return !data || map_put(slots, HANDLE_KEY(slot), (void *)data) ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
}

VKAPI_ATTR void VKAPI_CALL layer_GetPrivateData(VkDevice handle, VkObjectType type, uint64_t object,
                                                VkPrivateDataSlot slot, uint64_t *data)
{
    if (type == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        *data = (uint64_t)map_get(&binary_of((VkPipelineBinaryKHR)object)->private_data, HANDLE_KEY(slot));
    else
        device_of(handle)->next.GetPrivateData(handle, type, object, slot, data);
}
/* NOLINTEND(performance-no-int-to-ptr) */

VKAPI_ATTR VkResult VKAPI_CALL layer_SetDebugUtilsObjectTagEXT(VkDevice handle,
                                                               const VkDebugUtilsObjectTagInfoEXT *info)
{
    const struct device *device = device_of(handle);
    bool is_ours = device->checked && info->objectType == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR;
    return is_ours || !device->next.SetDebugUtilsObjectTagEXT ? VK_SUCCESS
                                                              : device->next.SetDebugUtilsObjectTagEXT(handle, info);
}
