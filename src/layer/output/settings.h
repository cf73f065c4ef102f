/* The layer's settings, from the three places that Khronos layers read. */
#pragma once

#include "layer/core/registry.h"
#include "report/settings.h"

#include <vulkan/vulkan_core.h>

/* The environment overrides vk_layer_settings.txt, which overrides the application's VK_EXT_layer_settings. A bad
 * setting is skipped, and adds a line to `problems`. */
void settings_load_for_instance(struct settings *settings, const VkInstanceCreateInfo *info, struct text *problems);
