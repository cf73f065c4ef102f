/* What the specification promises a program, and a layer has to keep. */
#include "copying.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GARBAGE(type) ((type)(uintptr_t)8) /* NOLINT(performance-no-int-to-ptr) */

static void expect_copy(struct gpu *g, const struct pipeline *pipeline)
{
    SET_COPY_INPUTS();
    run(g, pipeline, 1);
    EXPECT_COPIED();
}

/* ---- Members that are to be ignored ---- */

/* shader garbage_in_descriptor_writes.comp
layout(set = 1, binding = 0) buffer Data { uint data[]; };
layout(set = 1, binding = 1) uniform usampler2D picture;
layout(set = 1, binding = 2) uniform utexture2D plain;
layout(set = 1, binding = 3) uniform sampler lone;
void main()
{
    results[0] = textureLod(picture, vec2(0), 0).x + textureLod(usampler2D(plain, lone), vec2(0), 0).x;
    results[1] = data[inputs[0]]; // FAULT buffer-bounds
}
*/
CASE(garbage_in_descriptor_writes, .no_validation = true)
{
    VkSampler sampler = make_sampler(g, NULL);
    struct set *set = SET({0, STORAGE_BUFFER, .immutable_samplers = GARBAGE(VkSampler *)},
                          {1, COMBINED_IMAGE, .immutable_samplers = &sampler}, {2, SAMPLED_IMAGE}, {3, SAMPLER});
    VkDescriptorImageInfo image = {GARBAGE(VkSampler), IMAGE(.value = 4)->view, VK_IMAGE_LAYOUT_GENERAL};
    VkDescriptorBufferInfo buffer = {make_counting_buffer(g, 16, 10)->handle, 0, VK_WHOLE_SIZE};
    VkDescriptorImageInfo lone = {sampler, GARBAGE(VkImageView)};
    VkWriteDescriptorSet writes[4];
    for (uint32_t i = 0; i < COUNT_OF(writes); i++) {
        writes[i] = describe_write(set, i, 0);
        writes[i].pBufferInfo = i == 0 ? &buffer : GARBAGE(void *);
        writes[i].pImageInfo = i == 0 ? GARBAGE(void *) : i == 3 ? &lone : &image;
        writes[i].pTexelBufferView = GARBAGE(void *);
    }
    vkUpdateDescriptorSets(g->device, COUNT_OF(writes), writes, 0, NULL);
    SET_INPUTS(TWIN(3, 4));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(8, TWIN(13, 0));
}

/* shader garbage_in_discarded_state.vert
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds
}
*/
CASE(garbage_in_discarded_state, .needs = STAGE_STORES, .no_validation = true)
{
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){0});
    VkGraphicsPipelineCreateInfo *info = &pipeline->graphics;
    VkPipelineRasterizationStateCreateInfo discard = *info->pRasterizationState;
    discard.rasterizerDiscardEnable = VK_TRUE;
    info->pRasterizationState = &discard;
    info->pViewportState = GARBAGE(void *);
    info->pMultisampleState = GARBAGE(void *);
    info->pDepthStencilState = GARBAGE(void *);
    info->pColorBlendState = GARBAGE(void *);
    info->pTessellationState = GARBAGE(void *);
    create_pipeline(g, pipeline);
    SET_COPY_INPUTS();
    run(g, pipeline, 3);
    EXPECT_COPIED();
}

/* shader garbage_in_vertex_input.mesh
#extension GL_EXT_mesh_shader : require
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds
    SetMeshOutputsEXT(0, 0);
}
*/
CASE(garbage_in_vertex_input, .needs = MESH_SHADERS, .no_validation = true)
{
    expect_copy(g, PIPELINE(.vertex_input = GARBAGE(void *)));
}

/* ---- Chains and allocators ---- */

/* The layer must change the code, and cannot copy what comes before it. */
CASE(unknown_structure_before_inline_code, .needs = "VK_KHR_maintenance5 maintenance5", .no_validation = true)
{
    VkShaderModuleCreateInfo code = load_shader(g, "copy.comp");
    const VkBaseInStructure unknown = {VK_STRUCTURE_TYPE_MAX_ENUM - 1, (const void *)&code};
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &unknown,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"};
    expect_copy(g, PIPELINE(.stages = &stage, 1));
}

static void *allocate_counted(void *live, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    (void)scope;
    ++*(int *)live;
    return aligned_alloc(alignment, ALIGN_UP(size, alignment));
}

static void *reallocate_counted(void *live, void *memory, size_t size, size_t alignment, VkSystemAllocationScope scope)
{
    return memory ? realloc(memory, size) : allocate_counted(live, size, alignment, scope);
}

static void free_counted(void *live, void *memory)
{
    *(int *)live -= memory != NULL;
    free(memory);
}

CASE(allocation_callbacks_are_passed_on, .lavapipe_only = true)
{
    int live = 0;
    const VkAllocationCallbacks callbacks = {&live, allocate_counted, reallocate_counted, free_counted};
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"copy.comp"});
    VkShaderModuleCreateInfo code = load_shader(g, "copy.comp");
    CHECK(vkCreateShaderModule(g->device, &code, &callbacks, &pipeline->compute.stage.module));
    CHECK(vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 1, &pipeline->compute, &callbacks, &pipeline->handle));
    EXPECT(live > 0);
    expect_copy(g, pipeline);
    vkDestroyPipeline(g->device, pipeline->handle, &callbacks);
    vkDestroyShaderModule(g->device, pipeline->compute.stage.module, &callbacks);
    EXPECT(live == 0);
}

/* ---- What the layer enables for itself ---- */

CASE(commands_of_an_added_extension_stay_hidden, .api_version = VK_API_VERSION_1_1)
{
    EXPECT(!vkGetDeviceProcAddr(g->device, "vkGetBufferDeviceAddressKHR"));
    EXPECT(!vkGetDeviceProcAddr(g->device, "vkGetBufferOpaqueCaptureAddressKHR"));
    EXPECT(!vkGetDeviceProcAddr(g->device, "vkGetDeviceMemoryOpaqueCaptureAddressKHR"));
    expect_copy(g, PIPELINE("copy.comp"));
}

/* Only with the feature must such a buffer's memory be made for addresses. */
CASE(address_usage_without_the_feature, .needs = "VK_KHR_maintenance5 maintenance5")
{
    const VkBufferUsageFlags usage = buffer_usage(g) | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    const VkBufferUsageFlags2CreateInfo wide = {VK_STRUCTURE_TYPE_BUFFER_USAGE_FLAGS_2_CREATE_INFO, NULL, usage};
    const VkBufferCreateInfo infos[] = {
        {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, g->inputs->size, usage},
        {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, &wide, 0, g->inputs->size},
    };
    for (size_t i = 0; i < COUNT_OF(infos); i++) {
        struct buffer alias = *g->inputs;
        CHECK(vkCreateBuffer(g->device, &infos[i], NULL, &alias.handle));
        OWN(vkDestroyBuffer, alias.handle);
        CHECK(vkBindBufferMemory(g->device, alias.handle, alias.memory, 0));
        write_buffer(g, g->standard_set, 1, 0, &alias);
    }
    expect_copy(g, PIPELINE("copy.comp"));
}

/* ---- Messengers ---- */

static pthread_t main_thread;
static atomic_uint messages;
static atomic_bool in_vulkan;

static VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                      VkDebugUtilsMessageTypeFlagsEXT types,
                                      const VkDebugUtilsMessengerCallbackDataEXT *message, void *data)
{
    (void)severity, (void)types, (void)message, (void)data;
    EXPECT(in_vulkan && pthread_equal(pthread_self(), main_thread));
    messages++;
    return VK_FALSE;
}

/* Runs the shader and sees it finish, with no call that waits. */
static void listen_and_poll(struct gpu *g)
{
    main_thread = pthread_self();
    VkDebugUtilsMessengerCreateInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                               .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                               VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, on_message};
    PFN_vkVoidFunction create = vkGetInstanceProcAddr(g->instance, "vkCreateDebugUtilsMessengerEXT");
    static VkDebugUtilsMessengerEXT messenger;
    CHECK(((PFN_vkCreateDebugUtilsMessengerEXT)create)(g->instance, &info, NULL, &messenger));

    struct pipeline *pipeline = PIPELINE("copy.comp");
    SET_COPY_INPUTS();
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    vkCmdFillBuffer(commands(g), g->results->handle, 4, 4, 1);
    VkCommandBuffer buffer = end_commands(g);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &buffer},
                        VK_NULL_HANDLE));
    while (*(volatile uint32_t *)&g->results->words[1] != 1)
        usleep(1000);
    EXPECT_COPIED();
}

CASE(messenger_runs_inside_a_call_of_the_program, .no_validation = true)
{
    listen_and_poll(g);
    for (struct stat file; g->faulty && stat("reports.jsonl", &file) == 0 && file.st_size == 0;)
        usleep(1000);
    usleep(20000);
    in_vulkan = true;
    CHECK(vkQueueWaitIdle(g->queue));
    EXPECT(messages == TWIN(0, 1));
    exit(0);
}

/* What a messenger uses may be gone by then. */
CASE(messenger_is_left_alone_at_exit, .no_validation = true)
{
    listen_and_poll(g);
    exit(0);
}

/* ---- Lifetimes ---- */

static size_t count_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    EXPECT(tasks && closedir(tasks) == 0);
    return count;
}

/* A thread that was joined may linger for a moment. */
static void expect_threads(size_t count)
{
    for (int waited = 0; count_threads() > count; waited++) {
        EXPECT(waited < 5000);
        usleep(1000);
    }
}

/* The loader closes the layer's library with each last instance. */
CASE(unloading_leaves_no_thread, .no_device = true, .lavapipe_only = true)
{
    const struct gpu *test = g;
    size_t threads = 0;
    for (int round = 0; round < 3; round++) {
        g = open_gpu(test->test, test->faulty);
        expect_copy(g, PIPELINE("copy.comp"));
        close_gpu(g);
        threads = round ? threads : count_threads();
        expect_threads(threads);
    }
}

/* Against the rules, but programs do it, and the driver may take the log's memory with it. */
CASE(instance_destroyed_before_its_device, .no_validation = true, .lavapipe_only = true,
     .environment = "ASAN_OPTIONS=exitcode=99:detect_leaks=0")
{
    listen_and_poll(g);
    in_vulkan = true;
    vkDestroyInstance(g->instance, NULL);
    EXPECT(messages == TWIN(0, 1));
    usleep(250000);
    exit(0);
}

/* ---- A shader that the layer refuses ---- */

CASE(unchecked_fails_the_run_when_asked, .options = "--fail-on-unchecked",
     .needs = "VK_EXT_device_generated_commands VK_KHR_maintenance5 maintenance5 deviceGeneratedCommands")
{
    SET_INPUTS(7);
    run(g, PIPELINE("first_input.comp"), 1);
    g->results->words[0] = UNTOUCHED;
    run(g, PIPELINE("first_input.comp", .push_size = TWIN(8, g->properties.limits.maxPushConstantsSize)), 1);
    EXPECT_RESULTS(7);
    if (g->faulty) {
        expect_report("unchecked severity=warning stage=compute \"device-generated\"");
        expect_stderr("not checked 1 shader");
        expect_status(1);
    }
}

/* shader first_input.comp
void main()
{
    results[0] = inputs[0];
}
*/
