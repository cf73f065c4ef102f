/* The layer's place in the loader's call chains. */
#pragma once

#include "layer/core/device.h"

#include <vulkan/vk_layer.h>

/* The loader's entries in a create info. Unlike the rest of a chain, they are a layer's to advance. NULL if absent. */
VkLayerInstanceCreateInfo *loader_instance_link(const VkInstanceCreateInfo *info);
VkLayerDeviceCreateInfo *loader_device_link(const VkDeviceCreateInfo *info);

/* Both fill in `next`, given `handle`. */
void loader_connect_instance(struct instance *instance, PFN_vkGetInstanceProcAddr get);
void loader_connect_device(struct device *device, PFN_vkGetDeviceProcAddr get);

/* Keeps from the application the commands of an extension that it did not enable. */
void loader_hide_extension(struct device *device, const char *extension);
