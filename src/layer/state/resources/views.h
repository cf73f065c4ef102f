/* What a shader may do with a view, as far as its format and its image decide. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/tables.h>

spvsan_view describe_buffer_view(struct device *device, VkFormat format);
spvsan_view describe_image_view(struct device *device, const VkImageViewCreateInfo *info);

/* SPVSAN_SAMPLER bits. */
uint8_t describe_sampler(const VkSamplerCreateInfo *info);
