/* The device, its commands, and resources. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GPU_SCALE = 64,
    MAX_TRIES = 15,
    ENOUGH_MS = 1500, /* Under a slow tool, fewer tries have to do. */
};

static void create_device(struct gpu *gpu)
{
    VkPhysicalDeviceMeshShaderFeaturesEXT meshes = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
                                                    .meshShader = true};
    VkPhysicalDeviceVulkan13Features features13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, gpu->has_meshes ? &meshes : NULL,
        .shaderDemoteToHelperInvocation = true, .dynamicRendering = true, .maintenance4 = true};
    VkPhysicalDeviceVulkan12Features features12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                   &features13,
                                                   .shaderSampledImageArrayNonUniformIndexing = true,
                                                   .descriptorBindingSampledImageUpdateAfterBind = true,
                                                   .descriptorBindingPartiallyBound = true,
                                                   .runtimeDescriptorArray = true,
                                                   .bufferDeviceAddress = true};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features12,
                                          .features.shaderSampledImageArrayDynamicIndexing = true};
    /* Drivers list their family for graphics first. */
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = gpu->has_meshes,
                               &(const char *){VK_EXT_MESH_SHADER_EXTENSION_NAME}};
    MUST(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, 0, 0, &gpu->queue);
}

/* The first that is not a CPU, or else the last. */
static void choose_device(struct gpu *gpu)
{
    VkPhysicalDevice devices[16];
    uint32_t count = COUNT_OF(devices);
    VkResult result = vkEnumeratePhysicalDevices(gpu->instance, &count, devices);
    must(result < VK_SUCCESS || !count ? VK_ERROR_INCOMPATIBLE_DRIVER : VK_SUCCESS, "vkEnumeratePhysicalDevices");
    VkPhysicalDeviceDriverProperties driver = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 about = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    for (uint32_t index = 0; index < count && gpu->scale != GPU_SCALE; index++) {
        gpu->physical = devices[index];
        vkGetPhysicalDeviceProperties2(gpu->physical, &about);
        gpu->scale = about.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 1 : GPU_SCALE;
    }
    printf("device %s, %s\n", about.properties.deviceName, driver.driverInfo);
}

void open_gpu(struct gpu *gpu)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    MUST(vkCreateInstance(&instance, NULL, &gpu->instance));
    choose_device(gpu);
    create_device(gpu);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandBufferAllocateInfo commands = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
    MUST(vkCreateCommandPool(gpu->device, &pool, NULL, &commands.commandPool));
    MUST(vkAllocateCommandBuffers(gpu->device, &commands, &gpu->commands));
    MUST(vkCreateFence(gpu->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &gpu->fence));
    MUST(vkCreateSampler(gpu->device, &(VkSamplerCreateInfo){VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO}, NULL,
                         &gpu->sampler));
}

/* This is when a driver finishes writing its shader cache. */
void close_gpu(struct gpu *gpu)
{
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

/* ---- Commands ---- */

void begin_commands(struct gpu *gpu)
{
    MUST(vkBeginCommandBuffer(gpu->commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
}

void barrier(struct gpu *gpu)
{
    const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(gpu->commands, stages, stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &memory, 0, NULL, 0, NULL);
}

void end_commands(struct gpu *gpu)
{
    barrier(gpu);
    MUST(vkEndCommandBuffer(gpu->commands));
}

void submit_and_wait(struct gpu *gpu)
{
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &gpu->commands};
    MUST(vkQueueSubmit(gpu->queue, 1, &submit, gpu->fence));
    MUST(vkWaitForFences(gpu->device, 1, &gpu->fence, true, UINT64_MAX));
    MUST(vkResetFences(gpu->device, 1, &gpu->fence));
}

double best_time(struct gpu *gpu, void (*work)(struct gpu *gpu, const void *data), const void *data)
{
    work(gpu, data);
    double best = 0, total = 0;
    for (int try = 0; try < MAX_TRIES && total < ENOUGH_MS; try++) {
        double start = now_ms();
        work(gpu, data);
        double time = now_ms() - start;
        best = try ? MIN(best, time) : time;
        total += time;
    }
    return best;
}

static void submit_recorded(struct gpu *gpu, const void *unused)
{
    (void)unused;
    submit_and_wait(gpu);
}

double best_submit_time(struct gpu *gpu)
{
    return best_time(gpu, submit_recorded, NULL);
}

/* ---- Resources ---- */

VkDeviceMemory make_memory(struct gpu *gpu, VkMemoryRequirements needs, VkMemoryPropertyFlags properties)
{
    VkPhysicalDeviceMemoryProperties offer;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &offer);
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, NULL,
                                       VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    for (uint32_t type = 0; type < offer.memoryTypeCount && !memory; type++) {
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
        if ((needs.memoryTypeBits >> type & 1) && (offer.memoryTypes[type].propertyFlags & properties) == properties)
            MUST(vkAllocateMemory(gpu->device, &info, NULL, &memory));
    }
    must(memory ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT, "finding a memory type");
    return memory;
}

static struct buffer make_unbound_buffer(struct gpu *gpu, VkDeviceSize size)
{
    struct buffer buffer = {.size = size};
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                        (gpu->has_indirect_buffers ? VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT : 0)};
    MUST(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));
    return buffer;
}

static struct buffer make_buffer_with(struct gpu *gpu, VkDeviceSize size, VkMemoryPropertyFlags properties)
{
    struct buffer buffer = make_unbound_buffer(gpu, size);
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    buffer.memory = make_memory(gpu, needs, properties);
    MUST(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    return buffer;
}

struct buffer make_buffer(struct gpu *gpu, VkDeviceSize size)
{
    return make_buffer_with(gpu, size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

struct buffer make_buffer_in(struct gpu *gpu, struct buffer host, VkDeviceSize offset, VkDeviceSize size)
{
    struct buffer buffer = make_unbound_buffer(gpu, size);
    MUST(vkBindBufferMemory(gpu->device, buffer.handle, host.memory, offset));
    return buffer;
}

VkDeviceAddress address_of(struct gpu *gpu, struct buffer buffer)
{
    return vkGetBufferDeviceAddress(
        gpu->device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer.handle});
}

/* Copies `input` to a buffer, or else the buffer to `output`. */
static void transfer(struct gpu *gpu, struct buffer buffer, const void *input, void *output)
{
    struct buffer staging =
        make_buffer_with(gpu, buffer.size, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    void *mapped;
    MUST(vkMapMemory(gpu->device, staging.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    if (input)
        memcpy(mapped, input, buffer.size);
    begin_commands(gpu);
    vkCmdCopyBuffer(gpu->commands, input ? staging.handle : buffer.handle, input ? buffer.handle : staging.handle, 1,
                    &(VkBufferCopy){.size = buffer.size});
    end_commands(gpu);
    submit_and_wait(gpu);
    if (output)
        memcpy(output, mapped, buffer.size);
    vkDestroyBuffer(gpu->device, staging.handle, NULL);
    vkFreeMemory(gpu->device, staging.memory, NULL);
}

void upload(struct gpu *gpu, struct buffer buffer, const void *bytes)
{
    transfer(gpu, buffer, bytes, NULL);
}

struct buffer make_random_buffer(struct gpu *gpu, size_t count, uint32_t limit, bool floats)
{
    static uint32_t seed;
    union {
        uint32_t integer;
        float real;
    } *words = must_allocate(count, sizeof(*words));
    for (size_t index = 0; index < count; index++) {
        words[index].integer = scramble(seed++) % limit;
        if (floats)
            words[index].real = (float)words[index].integer;
    }
    struct buffer buffer = make_buffer(gpu, count * sizeof(*words));
    upload(gpu, buffer, words);
    free(words);
    return buffer;
}

void put_checksum(struct gpu *gpu, struct buffer buffer)
{
    uint32_t *words = must_allocate(buffer.size, 1), sum = 0;
    transfer(gpu, buffer, NULL, words);
    for (size_t index = 0; index < buffer.size / sizeof(*words); index++)
        sum = scramble(sum + words[index]);
    free(words);
    put_result("checksum", sum);
}
