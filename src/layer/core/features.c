#include "layer/core/features.h"

#include "layer/core/chain.h"
#include "layer/core/loader.h"

#include <spvsan/instrument.h>
#include <string.h>

struct place {
    VkStructureType type;
    size_t offset;
};

/* A feature has its own structure, and may also be in that of the version that took it in. */
struct feature {
    const char *name;
    struct place own;
    struct place core;
};

#define PLACE(tag, structure, member)                                                                                  \
    {                                                                                                                  \
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##tag, offsetof(VkPhysicalDevice##structure, member)                         \
    }
#define FEATURE(member, tag, structure) ((struct feature){#member, PLACE(tag, structure, member)})
#define PROMOTED(member, tag, structure, minor)                                                                        \
    ((struct feature){#member, PLACE(tag, structure, member),                                                          \
                      PLACE(VULKAN_1_##minor##_FEATURES, Vulkan1##minor##Features, member)})

#define BUFFER_ADDRESSES PROMOTED(bufferDeviceAddress, BUFFER_DEVICE_ADDRESS_FEATURES, BufferDeviceAddressFeatures, 2)

static bool is_set_at(const VkDeviceCreateInfo *info, struct place place)
{
    const char *structure = place.offset ? chain_find(info->pNext, place.type) : NULL;
    return structure && *(const VkBool32 *)(structure + place.offset);
}

static bool is_enabled(const VkDeviceCreateInfo *info, struct feature feature)
{
    return is_set_at(info, feature.own) || is_set_at(info, feature.core);
}

static char *new_structure(struct arena *arena, VkStructureType type)
{
    char *structure = arena_alloc(arena, 1, structure_size(type));
    memcpy(structure, &type, sizeof type);
    return structure;
}

static bool is_supported(struct arena *arena, const struct device *device, struct feature feature)
{
    char *supported = new_structure(arena, feature.own.type);
    VkPhysicalDeviceFeatures2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, supported};
    device->instance->next.GetPhysicalDeviceFeatures2(device->physical, &query);
    return *(VkBool32 *)(supported + feature.own.offset);
}

/* False if the device lacks the feature. Its extension or version must be there. */
static bool enable(struct arena *arena, const struct device *device, VkDeviceCreateInfo *info, struct feature feature)
{
    if (is_enabled(info, feature))
        return true;
    if (!is_supported(arena, device, feature))
        return false;

    struct place place = chain_find(info->pNext, feature.core.type) ? feature.core : feature.own;
    char *structure = chain_edit(arena, info, place.type);
    if (!structure) {
        structure = new_structure(arena, place.type);
        chain_insert(info, structure);
    }
    *(VkBool32 *)(structure + place.offset) = VK_TRUE;
    return true;
}

static bool lists_extension(const VkDeviceCreateInfo *info, const char *name)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    }
    return false;
}

static bool has_extension(struct arena *arena, const struct device *device, const char *name)
{
    PFN_vkEnumerateDeviceExtensionProperties enumerate = device->instance->next.EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    if (enumerate(device->physical, NULL, &count, NULL) != VK_SUCCESS)
        return false;
    VkExtensionProperties *extensions = arena_new(arena, VkExtensionProperties, count);
    if (enumerate(device->physical, NULL, &count, extensions) < VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(extensions[i].extensionName, name) == 0)
            return true;
    }
    return false;
}

static bool enable_extension(struct arena *arena, struct device *device, VkDeviceCreateInfo *info, const char *name)
{
    if (lists_extension(info, name))
        return true;
    if (!has_extension(arena, device, name))
        return false;
    const char **names = arena_new(arena, const char *, info->enabledExtensionCount + 1);
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        names[i] = info->ppEnabledExtensionNames[i];
    names[info->enabledExtensionCount++] = name;
    info->ppEnabledExtensionNames = names;
    loader_hide_extension(device, name);
    return true;
}

static VkPhysicalDeviceFeatures core_features(const VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceFeatures2 *chained = chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    if (chained)
        return chained->features;
    return info->pEnabledFeatures ? *info->pEnabledFeatures : (VkPhysicalDeviceFeatures){0};
}

static void read_features(const VkDeviceCreateInfo *info, struct device_features *features)
{
    features->robust_buffers = core_features(info).robustBufferAccess;
    features->robust_images =
        is_enabled(info, PROMOTED(robustImageAccess, IMAGE_ROBUSTNESS_FEATURES, ImageRobustnessFeatures, 3)) ||
        is_enabled(info, FEATURE(robustImageAccess2, ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT));
    features->robust_cooperative_matrices =
        is_enabled(info, FEATURE(cooperativeMatrixRobustBufferAccess, COOPERATIVE_MATRIX_FEATURES_KHR,
                                 CooperativeMatrixFeaturesKHR)) ||
        is_enabled(info, FEATURE(cooperativeMatrixRobustBufferAccess, COOPERATIVE_MATRIX_FEATURES_NV,
                                 CooperativeMatrixFeaturesNV));
    features->null_descriptors =
        is_enabled(info, FEATURE(nullDescriptor, ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT));
    features->descriptor_heaps =
        is_enabled(info, FEATURE(descriptorHeap, DESCRIPTOR_HEAP_FEATURES_EXT, DescriptorHeapFeaturesEXT));
    features->descriptor_buffers =
        is_enabled(info, FEATURE(descriptorBuffer, DESCRIPTOR_BUFFER_FEATURES_EXT, DescriptorBufferFeaturesEXT));
    features->robust_indices =
        is_enabled(info, FEATURE(robustBufferAccess2, ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT));
    features->indirect_first_instance = core_features(info).drawIndirectFirstInstance;
    features->pipeline_libraries =
        is_enabled(info, FEATURE(graphicsPipelineLibrary, GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
                                 GraphicsPipelineLibraryFeaturesEXT));
    features->performance_queries = is_enabled(
        info, FEATURE(performanceCounterQueryPools, PERFORMANCE_QUERY_FEATURES_KHR, PerformanceQueryFeaturesKHR));
    features->signed_remainders =
        is_enabled(info, FEATURE(maintenance8, MAINTENANCE_8_FEATURES_KHR, Maintenance8FeaturesKHR));
    features->acceleration_structures = lists_extension(info, VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME);
    features->unlisted_structures =
        is_enabled(info, FEATURE(accelerationStructureHostCommands, ACCELERATION_STRUCTURE_FEATURES_KHR,
                                 AccelerationStructureFeaturesKHR)) ||
        lists_extension(info, VK_NV_CLUSTER_ACCELERATION_STRUCTURE_EXTENSION_NAME) ||
        lists_extension(info, "VK_KHR_device_address_commands");
    features->unrestricted_depth = lists_extension(info, VK_EXT_DEPTH_RANGE_UNRESTRICTED_EXTENSION_NAME);
    features->buffer_addresses = is_enabled(info, BUFFER_ADDRESSES);
    features->generated_commands =
        is_enabled(info, FEATURE(deviceGeneratedCommands, DEVICE_GENERATED_COMMANDS_FEATURES_EXT,
                                 DeviceGeneratedCommandsFeaturesEXT));
}

static void read_limits(struct device *device, const VkDeviceCreateInfo *info)
{
    VkPhysicalDeviceMeshShaderPropertiesEXT mesh = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT};
    VkPhysicalDeviceMeshShaderPropertiesNV nvidia_mesh = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_NV};
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR rays = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR};
    VkPhysicalDeviceRayTracingInvocationReorderPropertiesEXT reorder = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_INVOCATION_REORDER_PROPERTIES_EXT};
    VkPhysicalDeviceVertexAttributeDivisorProperties divisors = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_PROPERTIES, .supportsNonZeroFirstInstance = VK_TRUE};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    if (device->api_version >= VK_API_VERSION_1_4 ||
        lists_extension(info, VK_KHR_VERTEX_ATTRIBUTE_DIVISOR_EXTENSION_NAME))
        chain_insert(&all, &divisors);
    if (lists_extension(info, VK_EXT_MESH_SHADER_EXTENSION_NAME))
        chain_insert(&all, &mesh);
    if (lists_extension(info, VK_NV_MESH_SHADER_EXTENSION_NAME))
        chain_insert(&all, &nvidia_mesh);
    if (lists_extension(info, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME))
        chain_insert(&all, &rays);
    if (lists_extension(info, VK_EXT_RAY_TRACING_INVOCATION_REORDER_EXTENSION_NAME))
        chain_insert(&all, &reorder);
    device->instance->next.GetPhysicalDeviceProperties2(device->physical, &all);

    struct device_limits *limits = &device->limits;
    memcpy(limits->shaders.mesh_group_counts, mesh.maxMeshWorkGroupCount, sizeof mesh.maxMeshWorkGroupCount);
    memcpy(limits->task_group_counts, mesh.maxTaskWorkGroupCount, sizeof mesh.maxTaskWorkGroupCount);
    limits->shaders.mesh_group_total = mesh.maxMeshWorkGroupTotalCount;
    limits->shaders.record_index = reorder.maxShaderBindingTableRecordIndex;
    limits->shaders.shared_bytes = device->properties.limits.maxComputeSharedMemorySize;
    limits->task_group_total = mesh.maxTaskWorkGroupTotalCount;
    limits->nvidia_task_count = nvidia_mesh.maxDrawMeshTasksCount;
    limits->ray_total = rays.maxRayDispatchInvocationCount;
    limits->tables[0] = MAX(rays.shaderGroupBaseAlignment, 1);
    limits->tables[1] = MAX(rays.shaderGroupHandleAlignment, 1);
    limits->tables[2] = rays.maxShaderGroupStride;
    device->features.divisors_start_at_zero = !divisors.supportsNonZeroFirstInstance;
}

/* With each of these, a shader could run without the layer having given it a command record that it can read. */
static void refuse_what_hides_commands(struct arena *arena, const VkDeviceCreateInfo *info)
{
    const struct feature features[] = {
        FEATURE(commandBufferInheritance, COMMAND_BUFFER_INHERITANCE_FEATURES_NV, CommandBufferInheritanceFeaturesNV),
        FEATURE(deviceGeneratedCommands, DEVICE_GENERATED_COMMANDS_FEATURES_NV, DeviceGeneratedCommandsFeaturesNV),
        FEATURE(dynamicPipelineLayout, PER_STAGE_DESCRIPTOR_SET_FEATURES_NV, PerStageDescriptorSetFeaturesNV),
        FEATURE(perStageDescriptorSet, PER_STAGE_DESCRIPTOR_SET_FEATURES_NV, PerStageDescriptorSetFeaturesNV),
        FEATURE(pushConstantBank, PUSH_CONSTANT_BANK_FEATURES_NV, PushConstantBankFeaturesNV),
    };
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (is_enabled(info, features[i]))
            arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "spvsan does not support NVIDIA's %s feature",
                       features[i].name);
    }
    if (is_enabled(info, FEATURE(shaderEnqueue, SHADER_ENQUEUE_FEATURES_AMDX, ShaderEnqueueFeaturesAMDX)))
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "spvsan does not support AMD's shaderEnqueue feature");
    if (is_enabled(info, FEATURE(dataGraph, DATA_GRAPH_FEATURES_ARM, DataGraphFeaturesARM)))
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "the layouts of its data graphs may have no push constants");
    const VkDeviceGroupDeviceCreateInfo *group =
        chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group && group->physicalDeviceCount > 1)
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "it is a group of several physical devices");
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        if (info->pQueueCreateInfos[i].flags & VK_DEVICE_QUEUE_CREATE_PROTECTED_BIT)
            arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "it has a protected queue, whose shaders cannot write a log");
    }
}

static void enable_buffer_addresses(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    if (device->features.buffer_addresses)
        return;
    if (lists_extension(info, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME))
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "%s rules out %s, which the checks need",
                   VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME);
    bool known = device->api_version >= VK_API_VERSION_1_2 ||
                 enable_extension(arena, device, info, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME) ||
                 device->properties.apiVersion >= VK_API_VERSION_1_2;
    if (!known || !enable(arena, device, info, BUFFER_ADDRESSES))
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "it lacks the bufferDeviceAddress feature");
}

static void enable_core_features(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    VkPhysicalDeviceFeatures supported;
    device->instance->next.GetPhysicalDeviceFeatures(device->physical, &supported);
    const VkPhysicalDeviceFeatures asked = core_features(info);
    VkPhysicalDeviceFeatures wanted = asked;
    wanted.vertexPipelineStoresAndAtomics |= supported.vertexPipelineStoresAndAtomics;
    wanted.fragmentStoresAndAtomics |= supported.fragmentStoresAndAtomics;
    /* Redirecting a bad access away turns a constant descriptor index into a computed one. */
    wanted.shaderUniformBufferArrayDynamicIndexing |= supported.shaderUniformBufferArrayDynamicIndexing;
    wanted.shaderStorageBufferArrayDynamicIndexing |= supported.shaderStorageBufferArrayDynamicIndexing;
    wanted.shaderSampledImageArrayDynamicIndexing |= supported.shaderSampledImageArrayDynamicIndexing;
    wanted.shaderStorageImageArrayDynamicIndexing |= supported.shaderStorageImageArrayDynamicIndexing;

    wanted.robustBufferAccess |= (device->quirks & SPVSAN_QUIRK_NEEDS_ROBUST_DEVICE) != 0;
    wanted.shaderInt64 |= supported.shaderInt64 && device->memory_kinds;
    device->memory_kinds = wanted.shaderInt64 ? device->memory_kinds : 0;
    wanted.shaderInt16 |= supported.shaderInt16;
    device->lacking |= wanted.shaderInt16 ? 0 : SPVSAN_LACKS_INT16;

    device->storing_stages = VK_SHADER_STAGE_ALL & ~VK_SHADER_STAGE_ALL_GRAPHICS;
    if (wanted.vertexPipelineStoresAndAtomics)
        device->storing_stages |= VK_SHADER_STAGE_ALL_GRAPHICS & ~VK_SHADER_STAGE_FRAGMENT_BIT;
    if (wanted.fragmentStoresAndAtomics)
        device->storing_stages |= VK_SHADER_STAGE_FRAGMENT_BIT;

    if (memcmp(&asked, &wanted, sizeof wanted) == 0)
        return;
    VkPhysicalDeviceFeatures2 *chained = chain_edit(arena, info, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
    if (chained)
        chained->features = wanted;
    else
        info->pEnabledFeatures = arena_copy(arena, &wanted, 1, sizeof wanted);
}

static void enable_companions(struct arena *arena, const struct device *device, VkDeviceCreateInfo *info)
{
    const struct {
        struct feature with, needed;
    } pairs[] = {
        /* The log's atomics have device scope. */
        {PROMOTED(vulkanMemoryModel, VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, 2),
         PROMOTED(vulkanMemoryModelDeviceScope, VULKAN_MEMORY_MODEL_FEATURES, VulkanMemoryModelFeatures, 2)},
        /* Push constants that are moved to the command record are read from a buffer. */
        {PROMOTED(storagePushConstant16, 16BIT_STORAGE_FEATURES, 16BitStorageFeatures, 1),
         PROMOTED(storageBuffer16BitAccess, 16BIT_STORAGE_FEATURES, 16BitStorageFeatures, 1)},
        {PROMOTED(storagePushConstant8, 8BIT_STORAGE_FEATURES, 8BitStorageFeatures, 2),
         PROMOTED(storageBuffer8BitAccess, 8BIT_STORAGE_FEATURES, 8BitStorageFeatures, 2)},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (is_enabled(info, pairs[i].with) && !enable(arena, device, info, pairs[i].needed))
            arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "it uses %s but lacks %s", pairs[i].with.name,
                       pairs[i].needed.name);
    }
}

static void read_driver(struct device *device)
{
    VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                               device->properties.apiVersion >= VK_API_VERSION_1_3 ? &sizes : NULL};
    VkPhysicalDeviceSubgroupProperties subgroups = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                                    device->properties.apiVersion >= VK_API_VERSION_1_2 ? &driver
                                                                                                        : NULL};
    VkPhysicalDeviceProperties2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroups};
    device->instance->next.GetPhysicalDeviceProperties2(device->physical, &query);
    const VkSubgroupFeatureFlags wanted = VK_SUBGROUP_FEATURE_VOTE_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT;
    device->voting_stages = (subgroups.supportedOperations & wanted) == wanted ? subgroups.supportedStages : 0;
    device->subgroup_sizes =
        (struct subgroup_sizes){sizes.minSubgroupSize, sizes.maxSubgroupSize, sizes.maxComputeWorkgroupSubgroups,
                                sizes.requiredSubgroupSizeStages, device->subgroup_sizes.forced};
    device->quirks = spvsan_driver_quirks(driver.driverID);
}

static void enable_small_types(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    bool known = device->api_version >= VK_API_VERSION_1_2 ||
                 enable_extension(arena, device, info, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME);
    if (!known ||
        !enable(arena, device, info, PROMOTED(shaderInt8, SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, 2)))
        device->lacking |= SPVSAN_LACKS_INT8;
    if (!known || !enable(arena, device, info,
                          PROMOTED(shaderFloat16, SHADER_FLOAT16_INT8_FEATURES, ShaderFloat16Int8Features, 2)))
        device->lacking |= SPVSAN_LACKS_FLOAT16;
}

/* Robustness is turned on for single stages. For the whole device it would change the sizes of descriptors. */
static void enable_robust_stages(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    VkPhysicalDeviceDescriptorIndexingProperties indexing = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES};
    VkPhysicalDeviceProperties2 query = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &indexing};
    if (device->properties.apiVersion < VK_API_VERSION_1_2)
        return;
    device->instance->next.GetPhysicalDeviceProperties2(device->physical, &query);
    device->can_be_robust =
        indexing.robustBufferAccessUpdateAfterBind &&
        has_extension(arena, device, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME) &&
        is_supported(arena, device, FEATURE(robustBufferAccess2, ROBUSTNESS_2_FEATURES_EXT, Robustness2FeaturesEXT)) &&
        (device->api_version >= VK_API_VERSION_1_4 ||
         enable_extension(arena, device, info, VK_EXT_PIPELINE_ROBUSTNESS_EXTENSION_NAME)) &&
        enable(arena, device, info,
               PROMOTED(pipelineRobustness, PIPELINE_ROBUSTNESS_FEATURES, PipelineRobustnessFeatures, 4));
}

static void enable_subgroup_sizes(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    bool known = device->api_version >= VK_API_VERSION_1_3 ||
                 enable_extension(arena, device, info, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
    if (!known ||
        !enable(arena, device, info,
                PROMOTED(subgroupSizeControl, SUBGROUP_SIZE_CONTROL_FEATURES, SubgroupSizeControlFeatures, 3)))
        device->subgroup_sizes.stages = 0;
}

static bool take_spare_queue(struct arena *arena, struct device *device, VkDeviceCreateInfo *info, uint32_t family,
                             uint32_t available)
{
    VkDeviceQueueCreateInfo *all = arena_new(arena, VkDeviceQueueCreateInfo, info->queueCreateInfoCount + 1);
    uint32_t place = info->queueCreateInfoCount;
    all[place] = (VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family};
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        all[i] = info->pQueueCreateInfos[i];
        place = all[i].queueFamilyIndex == family ? i : place;
    }
    if (all[place].queueCount >= available || all[place].flags)
        return false;
    float *priorities = arena_new(arena, float, all[place].queueCount + 1);
    for (uint32_t i = 0; i < all[place].queueCount; i++)
        priorities[i] = all[place].pQueuePriorities[i];
    all[place].pQueuePriorities = priorities;
    device->spare_queue.family = family;
    device->spare_queue.index = all[place].queueCount++;
    info->queueCreateInfoCount += place == info->queueCreateInfoCount;
    info->pQueueCreateInfos = all;
    return true;
}

static void enable_memory_tracking(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    bool known = device->api_version >= VK_API_VERSION_1_2 ||
                 enable_extension(arena, device, info, VK_KHR_SHADER_ATOMIC_INT64_EXTENSION_NAME);
    if (!known ||
        !enable(arena, device, info,
                PROMOTED(shaderBufferInt64Atomics, SHADER_ATOMIC_INT64_FEATURES, ShaderAtomicInt64Features, 2)))
        device->memory_kinds = 0;
    uint32_t count = 0;
    device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, NULL);
    VkQueueFamilyProperties *families = arena_new(arena, VkQueueFamilyProperties, count);
    device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    for (uint32_t i = 0; i < count && !device->spare_queue.exists; i++)
        device->spare_queue.exists = families[i].queueFlags & VK_QUEUE_COMPUTE_BIT &&
                                     take_spare_queue(arena, device, info, i, families[i].queueCount);
}

void device_features_choose(struct arena *arena, struct device *device, VkDeviceCreateInfo *info)
{
    if (device->api_version < VK_API_VERSION_1_1)
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "its driver is older than Vulkan 1.1");
    read_features(info, &device->features);
    read_limits(device, info);
    read_driver(device);
    refuse_what_hides_commands(arena, info);
    enable_buffer_addresses(arena, device, info);
    enable_core_features(arena, device, info);
    enable_companions(arena, device, info);
    if (device->quirks & SPVSAN_QUIRK_QUERIES_NEED_NONUNIFORM && device->api_version < VK_API_VERSION_1_2)
        enable_extension(arena, device, info, VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
    device->can_skip_draws =
        enable_extension(arena, device, info, VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME) &&
        enable(arena, device, info,
               FEATURE(conditionalRendering, CONDITIONAL_RENDERING_FEATURES_EXT, ConditionalRenderingFeaturesEXT));
    enable_small_types(arena, device, info);
    enable_robust_stages(arena, device, info);
    if (device->memory_kinds)
        enable_memory_tracking(arena, device, info);
    if (device->subgroup_sizes.forced)
        enable_subgroup_sizes(arena, device, info);
    device->can_import =
        device->can_import && enable_extension(arena, device, info, VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
}
