/* Shader modules and pipeline layouts. */
#include "layer/core/names.h"
#include "layer/state/pipelines/modules.h"
#include "layer/state/pipelines/pipeline_layouts.h"

#include <string.h>

HOOK(CreateShaderModule)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateShaderModule);
    struct module *module = result == VK_SUCCESS ? malloc(sizeof *module + pCreateInfo->codeSize) : NULL;
    if (module) {
        module->word_count = pCreateInfo->codeSize / sizeof(uint32_t);
        memcpy(module->words, pCreateInfo->pCode, pCreateInfo->codeSize);
        if (handle_add(&device->modules, HANDLE_KEY(*pShaderModule), module) != module)
            free(module);
    }
    return result;
}

HOOK(DestroyShaderModule)
{
    struct device *device = device_of(handle);
    free(handle_remove(&device->modules, HANDLE_KEY(shaderModule)));
    name_set(device, BLOCK_MODULE_NAME, HANDLE_KEY(shaderModule), NULL);
    CALL_NEXT(device, DestroyShaderModule);
}

HOOK(CreatePipelineLayout)
{
    struct device *device = device_of(handle);
    struct pipeline_layout *layout = pipeline_layout_new(device, pCreateInfo);
    if (!layout)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    VkPipelineLayoutCreateInfo widened = *pCreateInfo;
    widened.pushConstantRangeCount = 1;
    widened.pPushConstantRanges = &device->push_range;
    (void)pAllocator; /* The layout may outlive it. */
    VkResult result = device->next.CreatePipelineLayout(handle, &widened, NULL, pPipelineLayout);
    layout->handle = result == VK_SUCCESS ? *pPipelineLayout : VK_NULL_HANDLE;
    struct pipeline_layout *kept =
        result == VK_SUCCESS ? handle_add(&device->pipeline_layouts, HANDLE_KEY(*pPipelineLayout), layout) : NULL;
    if (result == VK_SUCCESS && !kept) {

        *pPipelineLayout = VK_NULL_HANDLE;
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    for (unsigned stage = 0; kept && kept != layout && stage < STAGE_BITS; stage++)
        pipeline_layout_cover(device, kept, stage,
                              layout->spans[stage]); /* To the driver, their ranges are the same. */
    if (kept != layout)
        pipeline_layout_release(layout);
    return result;
}

HOOK(DestroyPipelineLayout)
{
    (void)pAllocator;
    pipeline_layout_release(handle_remove(&device_of(handle)->pipeline_layouts, HANDLE_KEY(pipelineLayout)));
}
