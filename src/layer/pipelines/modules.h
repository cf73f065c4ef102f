/* Shader modules. Layouts and specialization constants arrive with the pipeline, so the code is kept until then. */
#ifndef LAYER_MODULES_H
#define LAYER_MODULES_H

#include "layer/device.h"

struct module {
    size_t word_count;
    uint32_t words[];
};

void modules_destroy(struct device *device);

/* NULL for VK_NULL_HANDLE, or if there was no memory for the copy. */
const struct module *module_of(struct device *device, VkShaderModule handle);

#endif
