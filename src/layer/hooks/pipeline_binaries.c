#include "base/hash.h"
#include "layer/state/pipelines/saved_shaders.h"

#include <string.h>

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

HOOK(CreatePipelineBinariesKHR)
{
    (void)pAllocator;
    if (pCreateInfo->pKeysAndDataInfo)
        return create_binaries(pCreateInfo->pKeysAndDataInfo->pPipelineBinaryData,
                               pCreateInfo->pKeysAndDataInfo->binaryCount, pBinaries);

    const struct stage_set *stage_set = handle_get(&device_of(handle)->pipelines, HANDLE_KEY(pCreateInfo->pipeline));
    if (stage_set && stage_set->binary.count)
        return create_binaries(&(VkPipelineBinaryDataKHR){stage_set->binary.count, stage_set->binary.items}, 1,
                               pBinaries);

    for (uint32_t i = 0; pBinaries->pPipelineBinaries && i < pBinaries->pipelineBinaryCount; i++)
        pBinaries->pPipelineBinaries[i] = VK_NULL_HANDLE;
    pBinaries->pipelineBinaryCount = 0;
    return pCreateInfo->pipeline ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_PIPELINE_BINARY_MISSING_KHR;
}

HOOK(DestroyPipelineBinaryKHR)
{
    (void)handle, (void)pAllocator;
    if (pipelineBinary)
        map_free(&binary_of(pipelineBinary)->private_data);
    free(binary_of(pipelineBinary));
}

HOOK(GetPipelineBinaryDataKHR)
{
    (void)handle;
    const struct pipeline_binary *binary = binary_of(pInfo->pipelineBinary);
    const uint64_t hashes[] = {hash_bytes(binary->bytes, binary->size, 0), hash_bytes(binary->bytes, binary->size, 1)};
    memset(pPipelineBinaryKey->key, 0, sizeof pPipelineBinaryKey->key);
    memcpy(pPipelineBinaryKey->key, hashes, sizeof hashes);
    pPipelineBinaryKey->keySize = sizeof hashes;

    bool too_small = pPipelineBinaryData && *pPipelineBinaryDataSize < binary->size;
    if (pPipelineBinaryData && !too_small)
        memcpy(pPipelineBinaryData, binary->bytes, binary->size);
    *pPipelineBinaryDataSize = binary->size;
    return too_small ? VK_ERROR_NOT_ENOUGH_SPACE_KHR : VK_SUCCESS;
}

HOOK(GetPipelineKeyKHR)
{
    VkResult result = CALL_NEXT(device_of(handle), GetPipelineKeyKHR);
    if (result == VK_SUCCESS)
        saved_shaders_mark(pPipelineKey->key, pPipelineKey->keySize);
    return result;
}

HOOK(ReleaseCapturedPipelineDataKHR)
{
    struct device *device = device_of(handle);
    struct stage_set *stage_set = handle_get(&device->pipelines, HANDLE_KEY(pInfo->pipeline));
    if (stage_set)
        array_free(&stage_set->binary);
    return CALL_NEXT(device, ReleaseCapturedPipelineDataKHR);
}

/* ---- Calls that take an object of any type ---- */

/* NOLINTBEGIN(performance-no-int-to-ptr) */
HOOK(SetPrivateData)
{
    if (objectType != VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        return CALL_NEXT(device_of(handle), SetPrivateData);
    struct map *slots = &binary_of((VkPipelineBinaryKHR)objectHandle)->private_data;
    map_remove(slots, HANDLE_KEY(privateDataSlot));
    return !data || map_put(slots, HANDLE_KEY(privateDataSlot), (void *)data) ? VK_SUCCESS
                                                                              : VK_ERROR_OUT_OF_HOST_MEMORY;
}

HOOK(GetPrivateData)
{
    if (objectType == VK_OBJECT_TYPE_PIPELINE_BINARY_KHR)
        *pData =
            (uint64_t)map_get(&binary_of((VkPipelineBinaryKHR)objectHandle)->private_data, HANDLE_KEY(privateDataSlot));
    else
        CALL_NEXT(device_of(handle), GetPrivateData);
}
/* NOLINTEND(performance-no-int-to-ptr) */
