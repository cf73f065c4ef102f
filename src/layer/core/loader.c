#include "layer/core/loader.h"

#include "layer/core/chain.h"

#include <stdlib.h>
#include <string.h>

struct handle_table instances, devices;

VkLayerInstanceCreateInfo *loader_instance_link(const VkInstanceCreateInfo *info)
{
    const VkLayerInstanceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, link->sType);
    return (VkLayerInstanceCreateInfo *)link;
}

VkLayerDeviceCreateInfo *loader_device_link(const VkDeviceCreateInfo *info)
{
    const VkLayerDeviceCreateInfo *link = chain_find(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = chain_find(link->pNext, link->sType);
    return (VkLayerDeviceCreateInfo *)link;
}

static void fill_slot(void *dispatch, const struct dispatch_slot *slot, PFN_vkVoidFunction function)
{
    PFN_vkVoidFunction present;
    memcpy((void *)&present, (char *)dispatch + slot->offset, sizeof present);
    if (!present)
        memcpy((char *)dispatch + slot->offset, (void *)&function, sizeof function);
}

void loader_connect_instance(struct instance *instance, PFN_vkGetInstanceProcAddr get)
{
    instance->next.GetInstanceProcAddr = get;
    for (size_t i = 0; i < instance_slot_count; i++)
        fill_slot(&instance->next, &instance_slots[i], get(instance->handle, instance_slots[i].name));
}

void loader_connect_device(struct device *device, PFN_vkGetDeviceProcAddr get)
{
    device->next.GetDeviceProcAddr = get;
    for (size_t i = 0; i < device_slot_count; i++)
        fill_slot(&device->next, &device_slots[i], get(device->handle, device_slots[i].name));
}

void loader_hide_extension(struct device *device, const char *extension)
{
    for (size_t i = 0; i < device_slot_count && device->hidden_command_count < MAX_HIDDEN_COMMANDS; i++) {
        if (device_slots[i].extension && strcmp(device_slots[i].extension, extension) == 0)
            device->hidden_commands[device->hidden_command_count++] = device_slots[i].name;
    }
}
