/* Shader modules. Layouts and specialization constants arrive with the pipeline, so the code is kept until then. */
#pragma once

#include "layer/core/device.h"

struct module {
    size_t word_count;
    uint32_t words[];
};

/* NULL for VK_NULL_HANDLE, or if there was no memory for the copy. */
static inline const struct module *module_of(struct device *device, VkShaderModule handle)
{
    return handle_get(&device->modules, HANDLE_KEY(handle));
}
