/* Descriptor sets, and their layouts, pools and templates. */
#include "layer/state/resources/descriptors.h"
#include "layer/drain/drain.h"

HOOK(CreateDescriptorSetLayout)
{
    pAllocator = NULL; /* The layout may outlive it. */
    VkResult result = CALL_NEXT(device_of(handle), CreateDescriptorSetLayout);
    if (result == VK_SUCCESS)
        set_layout_add(device_of(handle), pCreateInfo, *pSetLayout);
    return result;
}

HOOK(DestroyDescriptorSetLayout)
{
    (void)pAllocator;
    set_layout_remove(device_of(handle), descriptorSetLayout);
}

HOOK(CreateDescriptorUpdateTemplate)
{
    VkResult result = CALL_NEXT(device_of(handle), CreateDescriptorUpdateTemplate);
    if (result == VK_SUCCESS)
        update_template_add(device_of(handle), pCreateInfo, *pDescriptorUpdateTemplate);
    return result;
}

HOOK(DestroyDescriptorUpdateTemplate)
{
    struct device *device = device_of(handle);
    update_template_remove(device, descriptorUpdateTemplate);
    CALL_NEXT(device, DestroyDescriptorUpdateTemplate);
}

HOOK(CreateDescriptorPool)
{
    VkResult result = CALL_NEXT(device_of(handle), CreateDescriptorPool);
    if (result == VK_SUCCESS)
        descriptor_pool_add(device_of(handle), *pDescriptorPool);
    return result;
}

HOOK(ResetDescriptorPool)
{
    struct device *device = device_of(handle);
    drain_log(device);
    descriptor_pool_reset(device, descriptorPool, false);
    return CALL_NEXT(device, ResetDescriptorPool);
}

HOOK(DestroyDescriptorPool)
{
    struct device *device = device_of(handle);
    drain_log(device);
    descriptor_pool_reset(device, descriptorPool, true);
    CALL_NEXT(device, DestroyDescriptorPool);
}

HOOK(AllocateDescriptorSets)
{
    VkResult result = CALL_NEXT(device_of(handle), AllocateDescriptorSets);
    if (result == VK_SUCCESS)
        descriptor_sets_add(device_of(handle), pAllocateInfo, pDescriptorSets);
    return result;
}

HOOK(FreeDescriptorSets)
{
    struct device *device = device_of(handle);
    drain_log(device);
    for (uint32_t i = 0; i < descriptorSetCount; i++)
        descriptor_set_remove(device, descriptorPool, pDescriptorSets[i]);
    return CALL_NEXT(device, FreeDescriptorSets);
}

HOOK(UpdateDescriptorSets)
{
    struct device *device = device_of(handle);
    for (uint32_t i = 0; i < descriptorWriteCount; i++)
        descriptors_prefetch(device, &pDescriptorWrites[i]);
    CALL_NEXT(device, UpdateDescriptorSets);
    descriptors_update(device, descriptorWriteCount, pDescriptorWrites, descriptorCopyCount, pDescriptorCopies);
}

HOOK(UpdateDescriptorSetWithTemplate)
{
    struct device *device = device_of(handle);
    CALL_NEXT(device, UpdateDescriptorSetWithTemplate);
    descriptors_update_by_template(device, descriptorSet, descriptorUpdateTemplate, pData);
}
