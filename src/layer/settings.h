/* The layer's settings, from the three places that Khronos layers read. */
#ifndef LAYER_SETTINGS_H
#define LAYER_SETTINGS_H

#include "report/settings.h"

#include <vulkan/vulkan_core.h>

#endif
