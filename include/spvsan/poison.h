/* Marks bytes of a buffer that no shader may touch, such as the free slices of an arena and the gaps between them. The
 * memory-poisoned check reports an access to them by work that is submitted later. This needs no linking, and does
 * nothing without the layer. Include it after <vulkan/vulkan.h>, or after a loader such as volk. */
#ifndef SPVSAN_POISON_H
#define SPVSAN_POISON_H

#include <vulkan/vulkan_core.h>

#define SPVSAN_POISON_COMMAND "vkPoisonBufferSPVSAN"
typedef void(VKAPI_PTR *spvsan_poison_function)(VkDevice device, VkBuffer buffer, VkDeviceSize offset,
                                                VkDeviceSize size, VkBool32 poisons);

static inline void spvsan_set_poison(PFN_vkGetDeviceProcAddr get, VkDevice device, VkBuffer buffer, VkDeviceSize offset,
                                     VkDeviceSize size, VkBool32 poisons)
{
    spvsan_poison_function function = (spvsan_poison_function)get(device, SPVSAN_POISON_COMMAND);
    if (function)
        function(device, buffer, offset, size, poisons);
}

/* `size` may be VK_WHOLE_SIZE. Both are thread-safe. */
#define SPVSAN_POISON_BUFFER(device, buffer, offset, size)                                                             \
    spvsan_set_poison(vkGetDeviceProcAddr, device, buffer, offset, size, VK_TRUE)
#define SPVSAN_UNPOISON_BUFFER(device, buffer, offset, size)                                                           \
    spvsan_set_poison(vkGetDeviceProcAddr, device, buffer, offset, size, VK_FALSE)

#endif
