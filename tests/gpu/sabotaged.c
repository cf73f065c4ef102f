/* What lavapipe never does: lack features, refuse shaders, run out of memory, or have pipeline binaries. These cases
 * load a variant of the layer, from tests/layer, whose driver and allocator do as they are told. */
#include "copying.h"
#include "sabotaging.h"

static void expect_copy_and_close(struct gpu *g, const struct pipeline *pipeline)
{
    SET_COPY_INPUTS();
    run(g, pipeline, 1);
    EXPECT_COPIED();
    close_gpu(g);
}

/* ---- What cannot be checked runs as written ---- */

TRAP(device_without_addresses, SABOTAGED)
{
    plan.no_buffer_addresses = true;
    g = open_sabotaged(g);
    SET_NAME(BUFFER, g->results->handle, "results");
    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g),
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, "open"});
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
    expect_copy_and_close(g, PIPELINE("copy.comp"));
    expect_report("unchecked \"bufferDeviceAddress\"");
}

TRAP(stage_without_stores, SABOTAGED)
{
    plan.no_fragment_stores = true;
    g = open_sabotaged(g);
    struct pipeline *pipeline = PIPELINE("copy.vert copy.frag");
    SET_COPY_INPUTS();
    run(g, pipeline, 3);
    EXPECT_DRAWN(pipeline->target);
    close_gpu(g);
    expect_report("unchecked stage=fragment \"cannot store\"");
}

/* shader constant.frag
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main() { color = value + 100; }
*/
CASE(stage_without_stores_has_nothing_to_check, SABOTAGED)
{
    plan.no_fragment_stores = true;
    g = open_sabotaged(g);
    struct pipeline *pipeline = PIPELINE("copy.vert constant.frag");
    SET_COPY_INPUTS();
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(107, 100));
    close_gpu(g);
}

/* shader too_much_code.comp
layout(set = 1, binding = 0, r32ui) uniform writeonly uimage2D canvas;
layout(set = 1, binding = 1) readonly buffer Table { uint next[]; };
uint walk4(uint x) { return next[next[next[next[x]]]]; }
uint walk16(uint x) { return walk4(walk4(walk4(walk4(x)))); }
uint walk64(uint x) { return walk16(walk16(walk16(walk16(x)))); }
void main()
{
    if (ID * 0 == 1) // The driver drops this, so that the test is quick.
        results[1] = walk64(walk64(walk64(walk64(walk64(walk64(walk64(walk64(ID))))))));
    imageStore(canvas, ivec2(0), uvec4(4));
    results[0] = next[inputs[0]]; // FAULT buffer-bounds
}
*/
/* shader too_much_code.reader.comp
layout(set = 1, binding = 0, r32ui) uniform readonly uimage2D canvas;
void main() { results[1] = imageLoad(canvas, ivec2(0)).x; }
*/
CASE(too_much_code, SABOTAGED, .options = "--enable memory-uninitialized,memory-race")
{
    plan.limits_code_size = true;
    g = open_sabotaged(g);
    struct set *set = SET({0, STORAGE_IMAGE}, {1, STORAGE_BUFFER});
    struct image *image = IMAGE(0);
    write_image(g, set, 0, 0, image);
    write_buffer(g, set, 1, 0, make_counting_buffer(g, 8, 10));
    transition(g, image, 0, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    SET_INPUTS(TWIN(1, 2));
    run(g, PIPELINE("too_much_code.comp", .sets = {set}), 1);
    /* The store went unseen, which must not make the image count as unwritten. */
    run(g, PIPELINE("too_much_code.reader.comp", .sets = {set}), 1);
    EXPECT_RESULTS(TWIN(11, 0), 4);
    close_gpu(g);
    expect_report("unchecked \"this shader is not fully checked: with memory-uninitialized,\"");
    expect_report("unchecked \"this shader is not fully checked: with memory-race,\"");
}

TRAP(command_from_the_future, SABOTAGED)
{
    g = open_sabotaged(g);
    EXPECT(vkGetDeviceProcAddr(g->device, FUTURE_COMMAND));
    expect_copy_and_close(g, PIPELINE("copy.comp"));
    EXPECT(plan.pushes == 0);
    expect_report("unchecked \"" FUTURE_COMMAND "\"");
}

/* shader nothing.comp
void main()
{
}
*/
TRAP(driver_refuses_the_checks, SABOTAGED, .needs = "VK_KHR_maintenance5 maintenance5")
{
    plan.refuses_checked_pipelines = true;
    g = open_sabotaged(g);
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"nothing.comp"});
    VkShaderModuleCreateInfo code = load_shader(g, "copy.comp");
    VkComputePipelineCreateInfo infos[] = {pipeline->compute, pipeline->compute};
    infos[1].stage.module = VK_NULL_HANDLE;
    infos[1].stage.pNext = &code;
    VkPipeline handles[2];
    CHECK(vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 2, infos, NULL, handles));
    OWN(vkDestroyPipeline, handles[0]);
    OWN(vkDestroyPipeline, pipeline->handle = handles[1]);
    expect_copy_and_close(g, pipeline);
    expect_report("unchecked \"the driver refused\"");
}

/* ---- Pipelines without code ---- */

TRAP(module_identifier_asks_for_the_compile, SABOTAGED)
{
    g = open_sabotaged(g);
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"copy.comp"});
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT identifier = {
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, NULL, sizeof(CACHED_IDENTIFIER),
        (const uint8_t *)CACHED_IDENTIFIER};
    VkComputePipelineCreateInfo infos[] = {pipeline->compute, pipeline->compute};
    infos[0].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    infos[0].stage.module = VK_NULL_HANDLE;
    infos[0].stage.pNext = &identifier;
    VkPipeline handles[2];
    EXPECT(vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 2, infos, NULL, handles) ==
           VK_PIPELINE_COMPILE_REQUIRED);
    EXPECT(!handles[0] && handles[1]);
    OWN(vkDestroyPipeline, pipeline->handle = handles[1]);
    expect_copy_and_close(g, pipeline);
}

static VkResult make_binary(struct gpu *g, VkPipelineBinaryCreateInfoKHR info, VkPipelineBinaryKHR *binary)
{
    info.sType = VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR;
    VkPipelineBinaryHandlesInfoKHR handles = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR};
    CHECK(CALL(vkCreatePipelineBinariesKHR, g->device, &info, NULL, &handles));
    EXPECT(handles.pipelineBinaryCount == 1);
    handles.pPipelineBinaries = binary;
    VkResult result = CALL(vkCreatePipelineBinariesKHR, g->device, &info, NULL, &handles);
    OWN(vkDestroyPipelineBinaryKHR, *binary);
    return result;
}

CASE(pipeline_binary_is_checked_when_loaded, SABOTAGED, .needs = "VK_KHR_maintenance5 maintenance5")
{
    g = open_sabotaged(g);
    VkPipelineCreateFlags2CreateInfo capture = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    struct pipeline *pipeline = PIPELINE("copy.comp", .next = &capture);
    VkPipelineBinaryDataInfoKHR saved = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_DATA_INFO_KHR};
    CHECK(make_binary(g, (VkPipelineBinaryCreateInfoKHR){.pipeline = pipeline->handle}, &saved.pipelineBinary));
    VkPipelineBinaryKeyKHR key = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_KEY_KHR};
    VkPipelineBinaryDataKHR data = {0};
    CHECK(CALL(vkGetPipelineBinaryDataKHR, g->device, &saved, &key, &data.dataSize, NULL));
    data.pData = allocate(g, data.dataSize);
    CHECK(CALL(vkGetPipelineBinaryDataKHR, g->device, &saved, &key, &data.dataSize, data.pData));
    DESTROY(pipeline->handle);
    DESTROY(pipeline->stages[0].module);

    VkPipelineBinaryCreateInfoKHR load = {.pKeysAndDataInfo = &(VkPipelineBinaryKeysAndDataKHR){1, &key, &data}};
    VkPipelineBinaryKHR loaded, foreign;
    CHECK(make_binary(g, load, &loaded));
    pipeline->compute.pNext = &(VkPipelineBinaryInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1, &loaded};
    pipeline->compute.stage.module = VK_NULL_HANDLE;
    create_pipeline(g, pipeline);

    /* The driver's own key is all zeros, so an application keeps the two kinds of binary apart. */
    CHECK(CALL(vkGetPipelineKeyKHR, g->device, NULL, &key));
    EXPECT(key.key[0] != 0);
    memset(data.pData, 1, data.dataSize);
    EXPECT(make_binary(g, load, &foreign) == VK_ERROR_INITIALIZATION_FAILED && !foreign);
    expect_copy_and_close(g, pipeline);
}

/* ---- What a command costs ---- */

static void record_dispatches(struct gpu *g, const struct pipeline *pipeline, uint32_t count)
{
    CHECK(vkBeginCommandBuffer(g->recording, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    plan.allocations = plan.pushes = plan.host_barriers = 0;
    for (uint32_t i = 0; i < count; i++) {
        bind_pipeline(g, pipeline);
        vkCmdDispatch(g->recording, 1, 1, 1);
    }
    CHECK(vkEndCommandBuffer(g->recording));
}

TRAP(recording_again_allocates_nothing, SABOTAGED)
{
    g = open_sabotaged(g);
    struct pipeline *checked = PIPELINE("copy.comp"), *empty = PIPELINE("nothing.comp");
    g->recording = make_commands(g, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    record_dispatches(g, checked, 2000);
    EXPECT(plan.allocations > 0);
    record_dispatches(g, checked, 2000);
    EXPECT(plan.allocations == 0 && plan.pushes == 2000 && plan.host_barriers == 1);
    record_dispatches(g, empty, 2000);
    EXPECT(plan.allocations == 0 && plan.pushes == 0 && plan.host_barriers == 0);
    close_gpu(g);
}

TRAP(frames_leave_nothing_behind, SABOTAGED)
{
    g = open_sabotaged(g);
    size_t settled = 0;
    for (uint32_t frame = 0; frame < 60; frame++) {
        struct pipeline *pipeline = PIPELINE("copy.comp");
        SET_NAME(PIPELINE, pipeline->handle, "for one frame");
        bind_pipeline(g, pipeline);
        launch(g, pipeline, 1);
        VkCommandBuffer buffer = end_commands(g);
        CHECK(vkQueueSubmit(g->queue, 1,
                            &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &buffer},
                            VK_NULL_HANDLE));
        CHECK(vkQueueWaitIdle(g->queue));
        vkFreeCommandBuffers(g->device, g->command_pool, 1, &buffer);
        DESTROY(pipeline->handle);
        DESTROY(pipeline->layout);
        DESTROY(pipeline->stages[0].module);
        settled = frame == 1 ? plan.live_allocations : settled;
    }
    EXPECT(plan.live_allocations == settled);
    close_gpu(g);
}

TRAP(churn_behind_a_waiting_submit, SABOTAGED, .needs = "timelineSemaphore")
{
    g = open_sabotaged(g);
    struct pipeline *pipeline = PIPELINE("copy.comp");
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    VkSemaphore gate = submit_held(g);
    size_t settled = 0;
    for (uint32_t round = 0; round < 300; round++) {
        struct set *set = SET({0, STORAGE_BUFFER, 1000});
        write_buffer(g, set, 0, 0, g->inputs);
        DESTROY(set->pool);
        DESTROY(set->layout);
        settled = round == 20 ? plan.live_bytes : settled;
    }
    EXPECT(plan.live_bytes <= settled + (64 << 10));
    release_held(g, gate);
    close_gpu(g);
}

/* ---- Running out of memory ---- */

/* The overrun stays inside the buffer, so it is harmless where the shader runs unchecked. */
/* shader short_range.comp
#version 450
layout(set = 0, binding = 0) buffer Data { uint result, index, words[]; };
layout(push_constant) uniform Push { uint added; };
void main()
{
    result = added + words[index];
}
*/

struct objects {
    VkInstance instance;
    VkDevice device;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint32_t *words;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkShaderModule module;
    VkPipeline pipeline;
    VkCommandPool command_pool;
};

#define INFO(Name, NAME, ...)                                                                                          \
    &(Vk##Name##Info)                                                                                                  \
    {                                                                                                                  \
        VK_STRUCTURE_TYPE_##NAME##_INFO, __VA_ARGS__                                                                   \
    }
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        VkResult result = call;                                                                                        \
        if (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY)                          \
            return false;                                                                                              \
        check_result(result, #call, __FILE__, __LINE__);                                                               \
    } while (0)

static bool make_device(struct objects *o)
{
    TRY(vkCreateInstance(INFO(InstanceCreate, INSTANCE_CREATE, NULL), NULL, &o->instance));
    VkPhysicalDevice physical;
    EXPECT(vkEnumeratePhysicalDevices(o->instance, &(uint32_t){1}, &physical) >= VK_SUCCESS);
    VkDevice device;
    TRY(vkCreateDevice(physical,
                       INFO(DeviceCreate, DEVICE_CREATE, .queueCreateInfoCount = 1,
                            INFO(DeviceQueueCreate, DEVICE_QUEUE_CREATE, .queueCount = 1, &(float){1})),
                       NULL, &device));
    o->device = device;
    return true;
}

static bool make_data(struct objects *o)
{
    TRY(vkCreateBuffer(o->device, INFO(BufferCreate, BUFFER_CREATE, .size = 256, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                       NULL, &o->buffer));
    TRY(vkAllocateMemory(o->device, INFO(MemoryAllocate, MEMORY_ALLOCATE, .allocationSize = 256), NULL, &o->memory));
    TRY(vkBindBufferMemory(o->device, o->buffer, o->memory, 0));
    TRY(vkMapMemory(o->device, o->memory, 0, VK_WHOLE_SIZE, 0, (void **)&o->words));
    memset(o->words, 0, 256);
    o->words[1] = 8;

    VkDescriptorSetLayoutBinding binding = {0, STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    TRY(vkCreateDescriptorSetLayout(
        o->device, INFO(DescriptorSetLayoutCreate, DESCRIPTOR_SET_LAYOUT_CREATE, .bindingCount = 1, &binding), NULL,
        &o->set_layout));
    TRY(vkCreateDescriptorPool(
        o->device,
        INFO(DescriptorPoolCreate, DESCRIPTOR_POOL_CREATE, .maxSets = 1, 1, &(VkDescriptorPoolSize){STORAGE_BUFFER, 1}),
        NULL, &o->set_pool));
    TRY(vkAllocateDescriptorSets(
        o->device, INFO(DescriptorSetAllocate, DESCRIPTOR_SET_ALLOCATE, NULL, o->set_pool, 1, &o->set_layout),
        &o->set));
    VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  NULL,
                                  o->set,
                                  0,
                                  0,
                                  1,
                                  STORAGE_BUFFER,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){o->buffer, 0, 16}};
    vkUpdateDescriptorSets(o->device, 1, &write, 0, NULL);
    return true;
}

static bool make_program(struct objects *o, const VkShaderModuleCreateInfo *code)
{
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, 4};
    TRY(vkCreatePipelineLayout(
        o->device, INFO(PipelineLayoutCreate, PIPELINE_LAYOUT_CREATE, NULL, 0, 1, &o->set_layout, 1, &range), NULL,
        &o->layout));
    TRY(vkCreateShaderModule(o->device, code, NULL, &o->module));
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT, o->module, "main"};
    TRY(vkCreateComputePipelines(o->device, VK_NULL_HANDLE, 1,
                                 INFO(ComputePipelineCreate, COMPUTE_PIPELINE_CREATE, NULL, 0, stage, o->layout), NULL,
                                 &o->pipeline));
    return true;
}

static bool dispatch(struct objects *o)
{
    VkCommandBuffer buffer;
    TRY(vkCreateCommandPool(o->device, INFO(CommandPoolCreate, COMMAND_POOL_CREATE, NULL), NULL, &o->command_pool));
    TRY(vkAllocateCommandBuffers(
        o->device, INFO(CommandBufferAllocate, COMMAND_BUFFER_ALLOCATE, NULL, o->command_pool, 0, 1), &buffer));
    TRY(vkBeginCommandBuffer(buffer, INFO(CommandBufferBegin, COMMAND_BUFFER_BEGIN, NULL)));
    vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, o->pipeline);
    vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, o->layout, 0, 1, &o->set, 0, NULL);
    vkCmdPushConstants(buffer, o->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, 4, &(uint32_t){42});
    vkCmdDispatch(buffer, 1, 1, 1);
    TRY(vkEndCommandBuffer(buffer));
    VkQueue queue;
    vkGetDeviceQueue(o->device, 0, 0, &queue);
    TRY(vkQueueSubmit(queue, 1, INFO(Submit, SUBMIT, .commandBufferCount = 1, &buffer), VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
    EXPECT_WORDS(o->words, 42);
    return true;
}

/* False if the program got an error, which can only have been that there is no memory. */
static bool run_whole_program(const VkShaderModuleCreateInfo *code)
{
    struct objects o = {0};
    plan.allocations = 0;
    bool finished = make_device(&o) && make_data(&o) && make_program(&o, code) && dispatch(&o);
    if (o.device) {
        vkDestroyCommandPool(o.device, o.command_pool, NULL);
        vkDestroyPipeline(o.device, o.pipeline, NULL);
        vkDestroyShaderModule(o.device, o.module, NULL);
        vkDestroyPipelineLayout(o.device, o.layout, NULL);
        vkDestroyDescriptorPool(o.device, o.set_pool, NULL);
        vkDestroyDescriptorSetLayout(o.device, o.set_layout, NULL);
        vkDestroyBuffer(o.device, o.buffer, NULL);
        vkFreeMemory(o.device, o.memory, NULL);
    }
    vkDestroyDevice(o.device, NULL);
    vkDestroyInstance(o.instance, NULL);
    return finished;
}

static void fail_each_allocation(struct gpu *g)
{
    g = open_sabotaged(g); /* Keeps the driver loaded, which saves most of the time. */
    VkShaderModuleCreateInfo code = load_shader(g, "short_range.comp");
    EXPECT(run_whole_program(&code));
    const size_t total = plan.allocations, live = plan.live_allocations;
    /* A sanitizer makes each of the driver's devices many times slower to open. */
    const char *sanitizer = getenv("TEST_SANITIZER");
    const size_t stride = sanitizer && *sanitizer ? 11 : 1;
    size_t tried = 0, survived = 0;
    for (plan.failing_allocation = 1; plan.failing_allocation <= total; plan.failing_allocation += stride, tried++) {
        survived += run_whole_program(&code);
        if (plan.live_allocations != live)
            fail("when allocation %zu fails, %zu blocks are left, not %zu", plan.failing_allocation,
                 plan.live_allocations, live);
    }
    fprintf(stderr, "the program went on after %zu of %zu failures\n", survived, tried);
    EXPECT(survived > tried / 3);
    plan.failing_allocation = 0;
    close_gpu(g);
    expect_report("buffer-bounds reports=1..%zu", total);
    expect_report("unchecked reports=0..%zu", total);
}

TRAP(each_allocation_fails_once, SABOTAGED)
{
    fail_each_allocation(g);
}

TRAP(memory_runs_out_for_good, SABOTAGED)
{
    plan.fails_from_then_on = true;
    fail_each_allocation(g);
}
