#include "compute.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) require((call) >= VK_SUCCESS, #call)
#define INFO(type) .sType = VK_STRUCTURE_TYPE_##type

enum {
    BUFFER_SIZE = 1 << 20,
    BLOCK_ALIGNMENT = 256,
    PUSH_OFFSET = 120,
};

static void require(int succeeded, const char *what)
{
    if (!succeeded) {
        fprintf(stderr, "embed: failed: %s\n", what);
        exit(2);
    }
}

static void create_device(struct gpu *gpu, VkPhysicalDevice physical)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = sizeof families / sizeof *families;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (gpu->queue_family < count && !(families[gpu->queue_family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        gpu->queue_family++;
    require(gpu->queue_family < count, "finding a compute queue");

    VkDeviceQueueCreateInfo queue = {INFO(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = gpu->queue_family,
                                     .queueCount = 1, .pQueuePriorities = &(float){1}};
    /* The one feature that a checked compute shader needs. */
    VkPhysicalDeviceVulkan12Features features = {INFO(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES),
                                                 .bufferDeviceAddress = VK_TRUE};
    VkDeviceCreateInfo info = {INFO(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(physical, &info, NULL, &gpu->device));
}

static uint32_t find_coherent_memory(VkPhysicalDevice physical, uint32_t allowed)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    uint32_t type = 0;
    while (type < memory.memoryTypeCount &&
           !(allowed >> type & 1 && memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
        type++;
    require(type < memory.memoryTypeCount, "finding host-coherent memory");
    return type;
}

static void create_buffer(struct gpu *gpu, VkPhysicalDevice physical)
{
    VkBufferCreateInfo info = {INFO(BUFFER_CREATE_INFO), .size = BUFFER_SIZE,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
    CHECK(vkCreateBuffer(gpu->device, &info, NULL, &gpu->buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, gpu->buffer, &needs);
    VkMemoryAllocateFlagsInfo flags = {INFO(MEMORY_ALLOCATE_FLAGS_INFO),
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {INFO(MEMORY_ALLOCATE_INFO), .pNext = &flags, .allocationSize = needs.size,
                                       .memoryTypeIndex = find_coherent_memory(physical, needs.memoryTypeBits)};
    CHECK(vkAllocateMemory(gpu->device, &allocation, NULL, &gpu->memory));
    CHECK(vkBindBufferMemory(gpu->device, gpu->buffer, gpu->memory, 0));
    CHECK(vkMapMemory(gpu->device, gpu->memory, 0, VK_WHOLE_SIZE, 0, (void **)&gpu->mapped));
    VkBufferDeviceAddressInfo address = {INFO(BUFFER_DEVICE_ADDRESS_INFO), .buffer = gpu->buffer};
    gpu->address = vkGetBufferDeviceAddress(gpu->device, &address);
}

struct gpu gpu_open(void)
{
    struct gpu gpu = {0};
    VkApplicationInfo application = {INFO(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo info = {INFO(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&info, NULL, &gpu.instance));
    VkPhysicalDevice physical;
    uint32_t count = 1;
    CHECK(vkEnumeratePhysicalDevices(gpu.instance, &count, &physical));
    require(count == 1, "finding a Vulkan device");
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(physical, &properties);
    gpu.is_cpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    create_device(&gpu, physical);
    create_buffer(&gpu, physical);
    return gpu;
}

void gpu_close(struct gpu *gpu)
{
    vkDestroyBuffer(gpu->device, gpu->buffer, NULL);
    vkFreeMemory(gpu->device, gpu->memory, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

struct block gpu_allocate(struct gpu *gpu, size_t size)
{
    size_t start = (gpu->used + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
    require(size <= BUFFER_SIZE - start, "finding room in the buffer");
    gpu->used = start + size;
    return (struct block){memset(gpu->mapped + start, 0, size), gpu->address + start, size};
}

/* What lives for one dispatch. */
struct job {
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool descriptor_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
    VkCommandPool command_pool;
};

static void create_set(const struct gpu *gpu, const struct dispatch *dispatch, struct job *job)
{
    VkDescriptorSetLayoutBinding bindings[] = {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                               {1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    VkDescriptorSetLayoutCreateInfo layout = {INFO(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 2,
                                              .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu->device, &layout, NULL, &job->set_layout));
    VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, 1}};
    VkDescriptorPoolCreateInfo pool = {INFO(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1, .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &job->descriptor_pool));
    VkDescriptorSetAllocateInfo allocation = {INFO(DESCRIPTOR_SET_ALLOCATE_INFO),
                                              .descriptorPool = job->descriptor_pool, .descriptorSetCount = 1,
                                              .pSetLayouts = &job->set_layout};
    CHECK(vkAllocateDescriptorSets(gpu->device, &allocation, &job->set));

    const struct block blocks[] = {dispatch->storage, dispatch->uniform};
    for (uint32_t i = 0; i < 2; i++) {
        VkDescriptorBufferInfo range = {gpu->buffer, blocks[i].address - gpu->address, blocks[i].size};
        VkWriteDescriptorSet write = {INFO(WRITE_DESCRIPTOR_SET),
                                      .dstSet = job->set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = bindings[i].descriptorType,
                                      .pBufferInfo = &range};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
}

static void create_pipeline(const struct gpu *gpu, const struct dispatch *dispatch, struct job *job)
{
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, PUSH_OFFSET, sizeof dispatch->push_constant};
    VkPipelineLayoutCreateInfo layout = {INFO(PIPELINE_LAYOUT_CREATE_INFO), .setLayoutCount = 1,
                                         .pSetLayouts = &job->set_layout, .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    CHECK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &job->layout));
    VkShaderModuleCreateInfo code = {INFO(SHADER_MODULE_CREATE_INFO),
                                     .codeSize = dispatch->word_count * sizeof *dispatch->words,
                                     .pCode = dispatch->words};
    VkComputePipelineCreateInfo info = {
        INFO(COMPUTE_PIPELINE_CREATE_INFO),
        .stage = {INFO(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"},
        .layout = job->layout,
    };
    CHECK(vkCreateShaderModule(gpu->device, &code, NULL, &info.stage.module));
    CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &job->pipeline));
    vkDestroyShaderModule(gpu->device, info.stage.module, NULL);
}

static VkCommandBuffer record(const struct gpu *gpu, const struct dispatch *dispatch, struct job *job)
{
    VkCommandPoolCreateInfo pool = {INFO(COMMAND_POOL_CREATE_INFO), .queueFamilyIndex = gpu->queue_family};
    CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &job->command_pool));
    VkCommandBufferAllocateInfo allocation = {INFO(COMMAND_BUFFER_ALLOCATE_INFO), .commandPool = job->command_pool,
                                              .commandBufferCount = 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(gpu->device, &allocation, &commands));
    CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){INFO(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, job->layout, 0, 1, &job->set, 0, NULL);
    vkCmdPushConstants(commands, job->layout, VK_SHADER_STAGE_COMPUTE_BIT, PUSH_OFFSET, sizeof dispatch->push_constant,
                       &dispatch->push_constant);
    vkCmdDispatch(commands, dispatch->groups, 1, 1);
    /* Waiting alone would not make the shader's writes, the log among them, visible to the host. */
    VkMemoryBarrier barrier = {INFO(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                         NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

void gpu_run(const struct gpu *gpu, const struct dispatch *dispatch)
{
    struct job job;
    create_set(gpu, dispatch, &job);
    create_pipeline(gpu, dispatch, &job);
    VkCommandBuffer commands = record(gpu, dispatch, &job);
    VkQueue queue;
    vkGetDeviceQueue(gpu->device, gpu->queue_family, 0, &queue);
    VkSubmitInfo submit = {INFO(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));

    vkDestroyCommandPool(gpu->device, job.command_pool, NULL);
    vkDestroyPipeline(gpu->device, job.pipeline, NULL);
    vkDestroyPipelineLayout(gpu->device, job.layout, NULL);
    vkDestroyDescriptorPool(gpu->device, job.descriptor_pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, job.set_layout, NULL);
}
