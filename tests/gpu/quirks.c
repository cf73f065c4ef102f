/* Drivers that do what Vulkan allows and lavapipe does not, and programs that run for a long time. */
#include "copying.h"
#include "sabotaging.h"

/* shader first_input.comp
layout(constant_id = 0) const uint INDEX = 0;
void main()
{
    results[0] = inputs[INDEX];
}
*/

/* ---- Handles that are not unique ---- */

static VkDescriptorUpdateTemplate make_template(struct gpu *g, const struct set *set)
{
    VkDescriptorUpdateTemplateCreateInfo info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, .descriptorUpdateEntryCount = 1,
        &(VkDescriptorUpdateTemplateEntry){0, 0, 2, STORAGE_BUFFER, 0, sizeof(VkDescriptorBufferInfo)},
        .descriptorSetLayout = set->layout};
    VkDescriptorUpdateTemplate update;
    CHECK(vkCreateDescriptorUpdateTemplate(g->device, &info, NULL, &update));
    OWN(vkDestroyDescriptorUpdateTemplate, update);
    return update;
}

/* Makes an object again, for the same handle, and destroys one of the two. */
#define REPEAT(handle, again)                                                                                          \
    do {                                                                                                               \
        plan.repeats_handles = true;                                                                                   \
        EXPECT((again) == (handle));                                                                                   \
        plan.repeats_handles = false;                                                                                  \
        DESTROY(handle);                                                                                               \
    } while (0)

CASE(equal_objects_share_a_handle, SABOTAGED)
{
    plan.shares_handles = true;
    struct gpu *idle = open_sabotaged(g);
    commands(idle); /* The table of command buffers belongs to the process. */
    const size_t live = plan.live_allocations;
    g = open_sabotaged(g);
    struct set *set = g->standard_set;
    REPEAT(set->layout, SET({0, STORAGE_BUFFER}, {1, STORAGE_BUFFER})->layout);
    VkDescriptorUpdateTemplate update = make_template(g, set);
    REPEAT(update, make_template(g, set));
    VkDescriptorBufferInfo buffers[] = {{g->results->handle, 0, VK_WHOLE_SIZE}, {g->inputs->handle, 0, VK_WHOLE_SIZE}};
    vkUpdateDescriptorSetWithTemplate(g->device, set->handle, update, buffers);

    VkPipelineShaderStageCreateInfo stage = make_stage(g, "copy.comp");
    REPEAT(stage.module, make_stage(g, "copy.comp").module);
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){.stages = &stage, 1});
    struct pipeline twin = *pipeline;
    REPEAT(pipeline->layout, describe_pipeline(g, pipeline->params)->layout);
    create_pipeline(g, pipeline);
    REPEAT(pipeline->handle, (create_pipeline(g, &twin), twin.handle));

    SET_COPY_INPUTS();
    run(g, pipeline, 1);
    EXPECT_COPIED();
    close_gpu(g);
    EXPECT(plan.live_allocations == live);
    close_gpu(idle);
}

/* ---- The layer's own handles ---- */

/* lavapipe would take the binary for one of its own objects. */
TRAP(pipeline_binary_keeps_private_data, SABOTAGED, .needs = "VK_KHR_maintenance5 maintenance5 privateData")
{
    g = open_sabotaged(g);
    VkPipelineCreateFlags2CreateInfo capture = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    VkPipelineBinaryCreateInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                          .pipeline = PIPELINE("first_input.comp", .next = &capture)->handle};
    VkPipelineBinaryKHR binary;
    VkPipelineBinaryHandlesInfoKHR handles = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, NULL, 1, &binary};
    CHECK(CALL(vkCreatePipelineBinariesKHR, g->device, &info, NULL, &handles));
    OWN(vkDestroyPipelineBinaryKHR, binary);
    VkPrivateDataSlot slot;
    CHECK(vkCreatePrivateDataSlot(
        g->device, &(VkPrivateDataSlotCreateInfo){VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO}, NULL, &slot));
    OWN(vkDestroyPrivateDataSlot, slot);

    const VkObjectType types[] = {VK_OBJECT_TYPE_PIPELINE_BINARY_KHR, VK_OBJECT_TYPE_PIPELINE};
    const uint64_t objects[] = {(uint64_t)binary, (uint64_t)info.pipeline};
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        uint64_t data = 1;
        vkGetPrivateData(g->device, types[i], objects[i], slot, &data);
        EXPECT(data == 0);
        CHECK(CALL(vkSetDebugUtilsObjectTagEXT, g->device,
                   &(VkDebugUtilsObjectTagInfoEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_TAG_INFO_EXT, NULL, types[i],
                                                   objects[i], 1, 4, "tag"}));
        CHECK(vkSetPrivateData(g->device, types[i], objects[i], slot, 41));
        CHECK(vkSetPrivateData(g->device, types[i], objects[i], slot, 42));
        vkGetPrivateData(g->device, types[i], objects[i], slot, &data);
        EXPECT(data == 42);
    }
    close_gpu(g);
}

/* ---- Batches ---- */

TRAP(early_return_leaves_no_later_pipeline, SABOTAGED, .needs = "pipelineCreationCacheControl")
{
    plan.compiles_nothing = true;
    skip_shader_dumps();
    const struct gpu *test = g;
    struct gpu *idle = open_sabotaged(test);
    bool failed = true;
    for (size_t number = 1; failed; number++) {
        g = open_sabotaged(test);
        VkComputePipelineCreateInfo info = describe_pipeline(g, (struct pipeline_params){"nothing.comp"})->compute;
        info.flags = VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT;
        VkPipeline handles[2];
        plan.allocations = 0;
        plan.failing_allocation = number;
        VkResult result = vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 2,
                                                   (VkComputePipelineCreateInfo[]){info, info}, NULL, handles);
        failed = plan.allocations >= number;
        plan.failing_allocation = 0;
        EXPECT((result == VK_SUCCESS) == (handles[1] != VK_NULL_HANDLE) && (handles[0] || !handles[1]));
        close_gpu(g);
    }
    close_gpu(idle);
    expect_report("unchecked reports=0..4");
}

/* shader nothing.comp
void main()
{
}
*/

/* ---- What a program leaves behind ---- */

TRAP(device_destroyed_with_its_objects, SABOTAGED, .environment = "ASAN_OPTIONS=exitcode=99:detect_leaks=0")
{
    struct gpu *idle = open_sabotaged(g);
    commands(idle);
    const size_t bytes = plan.live_bytes;
    g = open_sabotaged(g);
    make_template(g, g->standard_set);
    struct pipeline *pipeline = PIPELINE("copy.comp");
    SET_NAME(PIPELINE, pipeline->handle, "left behind");
    run(g, pipeline, 1);
    DESTROY(g->results->memory);
    DESTROY(g->inputs->memory);
    vkDestroyDevice(g->device, NULL);
    vkDestroyInstance(g->instance, NULL);
    EXPECT(plan.live_bytes == bytes);
    close_gpu(idle);
}

/* ---- Layouts that lack a binding ---- */

/* The shader is never run, and the driver never sees it. */
TRAP(gap_in_a_checked_shader, SABOTAGED)
{
    plan.compiles_nothing = true;
    g = open_sabotaged(g);
    EXPECT(PIPELINE("unbound.comp")->handle);
    close_gpu(g);
    expect_report("unchecked @first \"and 1 more are not fully checked\" \"no binding\"");
}

/* shader unbound.comp
layout(set = 0, binding = 7) buffer Data { uint data[]; };
void main()
{
    uint word = data[inputs[0]]; // @first
    data[inputs[1]] = word;
}
*/

/* ---- Memory stays flat ---- */

/* As a compositor does. The layer can then no longer ask the fence about its submission. */
TRAP(every_fence_is_exported, SABOTAGED)
{
    g = open_sabotaged(g);
    struct pipeline *pipeline = PIPELINE("first_input.comp");
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &(VkCommandBuffer){end_commands(g)}};
    VkFenceGetFdInfoKHR export = {VK_STRUCTURE_TYPE_FENCE_GET_FD_INFO_KHR};
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &export.fence));
    OWN(vkDestroyFence, export.fence);

    size_t settled = 0;
    for (int frame = 0; frame < 600; frame++) {
        CHECK(vkQueueSubmit(g->queue, 1, &submit, export.fence));
        plan.fences_look_busy = true;
        CHECK(CALL(vkGetFenceFdKHR, g->device, &export, &(int){0}));
        plan.fences_look_busy = false;
        CHECK(vkWaitForFences(g->device, 1, &export.fence, VK_TRUE, UINT64_MAX));
        CHECK(vkResetFences(g->device, 1, &export.fence));
        settled = frame == 150 ? plan.live_bytes : settled;
    }
    EXPECT(plan.live_bytes <= settled);
    close_gpu(g);
}

/* No two of its pipelines have the same shader. */
static void make_and_destroy(const struct gpu *device, const VkPipelineShaderStageCreateInfo *stage, uint32_t round)
{
    struct gpu copy = *device, *g = &copy;
    g->owned = NULL;
    struct set *set = SET({0, STORAGE_BUFFER, 1 + round % 50});
    struct buffer *buffer = make_buffer(g, 16 + round % 7 * 1000);
    write_buffer(g, set, 0, 0, buffer);
    SET_NAME(BUFFER, buffer->handle, "buffer");
    PIPELINE(.stages = stage, 1, .sets = {set}, .constants = WORDS(round));
    destroy_owned(g);
}

TRAP(pipelines_and_sets_come_and_go, SABOTAGED, .needs = "bufferDeviceAddress")
{
    const uint32_t settling = 4500; /* The layer remembers the last 4,096 buffers. */
    const uint32_t rounds = getenv("TEST_THOROUGH") ? 100000 : 1500;
    plan.compiles_nothing = true;
    skip_shader_dumps();
    g = open_sabotaged(g);
    VkPipelineShaderStageCreateInfo stage = make_stage(g, "first_input.comp");
    size_t settled = 0;
    for (uint32_t round = 0; round < settling + rounds; round++) {
        settled = round == settling ? plan.live_bytes : settled;
        make_and_destroy(g, &stage, round);
    }
    fprintf(stderr, "%zu bytes before %u rounds, and %zu after\n", settled, rounds, (size_t)plan.live_bytes);
    EXPECT(plan.live_bytes < settled + 4096);
    close_gpu(g);
}
