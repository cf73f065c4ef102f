#include "layer/pipelines/modules.h"

#include "layer/reporting/names.h"

#include <stdlib.h>
#include <string.h>

static void free_leftover(void *data, void *module)
{
    (void)data;
    free(module);
}

void modules_destroy(struct device *device)
{
    handle_table_visit(&device->modules, free_leftover, NULL);
    handle_table_free(&device->modules);
}

const struct module *module_of(struct device *device, VkShaderModule handle)
{
    return handle_get(&device->modules, HANDLE_KEY(handle));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateShaderModule(VkDevice handle, const VkShaderModuleCreateInfo *info,
                                                        const VkAllocationCallbacks *allocator, VkShaderModule *out)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.CreateShaderModule(handle, info, allocator, out);
    struct module *module = result == VK_SUCCESS ? malloc(sizeof *module + info->codeSize) : NULL;
    if (module) {
        module->word_count = info->codeSize / sizeof(uint32_t);
        memcpy(module->words, info->pCode, info->codeSize);
        if (handle_add(&device->modules, HANDLE_KEY(*out), module) != module)
            free(module);
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                     const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    free(handle_remove(&device->modules, HANDLE_KEY(module)));
    name_set(device, BLOCK_MODULE_NAME, HANDLE_KEY(module), NULL);
    device->next.DestroyShaderModule(handle, module, allocator);
}
