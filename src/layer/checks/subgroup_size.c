#include "layer/checks/subgroup_size.h"
#include "layer/core/chain.h"
#include "layer/output/reporter.h"

#define REQUIRED_SIZE VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO

static bool is_offered(struct subgroup_sizes sizes)
{
    return sizes.stages && sizes.forced >= sizes.min && sizes.forced <= sizes.max &&
           !(sizes.forced & (sizes.forced - 1));
}

void subgroup_size_confirm(struct device *device)
{
    struct subgroup_sizes *sizes = &device->subgroup_sizes;
    if (!sizes->forced || is_offered(*sizes))
        return;
    reporter_unchecked(device_reporter(device), NULL,
                       "subgroups of %u invocations are not tried: %s offers powers of two from %u to %u",
                       sizes->forced, device->properties.deviceName, sizes->min, sizes->max);
    sizes->forced = 0;
}

void subgroup_size_announce(struct instance *instance, VkPhysicalDevice physical,
                            VkPhysicalDeviceProperties2 *properties)
{
    uint32_t forced = reporter_settings(instance->reporter)->subgroup_size;
    if (!forced || properties->properties.apiVersion < VK_API_VERSION_1_3)
        return;
    VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    instance->next.GetPhysicalDeviceProperties2(
        physical, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &sizes});
    if (!is_offered((struct subgroup_sizes){sizes.minSubgroupSize, sizes.maxSubgroupSize,
                                            .stages = sizes.requiredSubgroupSizeStages, forced}))
        return;
    VkPhysicalDeviceSubgroupProperties *own =
        (void *)chain_find(properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
    VkPhysicalDeviceVulkan11Properties *core =
        (void *)chain_find(properties->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES);
    if (own)
        own->subgroupSize = forced;
    if (core)
        core->subgroupSize = forced;
}

bool subgroup_size_force(struct arena *arena, struct device *device, void *head, VkShaderStageFlagBits stage,
                         bool needs_full_subgroups, const uint32_t workgroup_size[3])
{
    const struct subgroup_sizes *sizes = &device->subgroup_sizes;
    if (!sizes->forced || chain_find(head, REQUIRED_SIZE))
        return false;
    uint64_t invocations = (uint64_t)workgroup_size[0] * workgroup_size[1] * workgroup_size[2];
    bool has_workgroups =
        stage & (VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT);
    bool fits = invocations && invocations <= (uint64_t)sizes->forced * sizes->most_in_workgroup &&
                !(needs_full_subgroups && workgroup_size[0] % sizes->forced);
    if (!(sizes->stages & stage) || (has_workgroups && !fits)) {
        reporter_blind_spot(
            device_reporter(device),
            "a shader keeps the default subgroup size if its stage or its workgroup does not allow the chosen one");
        return false;
    }
    chain_insert(head,
                 arena_copy(arena, &(VkShaderRequiredSubgroupSizeCreateInfoEXT){REQUIRED_SIZE, NULL, sizes->forced}, 1,
                            sizeof(VkShaderRequiredSubgroupSizeCreateInfoEXT)));
    return true;
}
