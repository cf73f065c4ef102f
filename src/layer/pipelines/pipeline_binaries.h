/* VK_KHR_pipeline_binary. A pipeline has one binary, which is the layer's own and never reaches the driver. */
#ifndef LAYER_PIPELINE_BINARIES_H
#define LAYER_PIPELINE_BINARIES_H

#include "layer/pipelines/saved_shaders.h"

/* As saved_shaders_read(). */
const struct saved_stage *pipeline_binary_read(struct arena *arena, VkPipelineBinaryKHR handle, uint32_t *count);

#endif
