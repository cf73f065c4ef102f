/* Recording and submitting. */
#include "internal.h"

VkCommandBuffer make_commands(struct gpu *g, VkCommandBufferLevel level)
{
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, g->command_pool, level,
                                        1};
    VkCommandBuffer buffer;
    CHECK(vkAllocateCommandBuffers(g->device, &info, &buffer));
    return buffer;
}

VkCommandBuffer begin_setup(struct gpu *g)
{
    VkCommandBuffer buffer = make_commands(g, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    CHECK(vkBeginCommandBuffer(buffer, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    return buffer;
}

void finish_setup(struct gpu *g, VkCommandBuffer buffer)
{
    barrier(buffer);
    CHECK(vkEndCommandBuffer(buffer));
    submit_commands(g, buffer);
    vkFreeCommandBuffers(g->device, g->command_pool, 1, &buffer);
}

VkCommandBuffer commands(struct gpu *g)
{
    if (!g->recording)
        g->recording = begin_setup(g);
    return g->recording;
}

void barrier(VkCommandBuffer buffer)
{
    VkMemoryBarrier all = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(buffer, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL, 0, NULL);
}

VkCommandBuffer end_commands(struct gpu *g)
{
    VkCommandBuffer buffer = commands(g);
    barrier(buffer);
    CHECK(vkEndCommandBuffer(buffer));
    g->recording = VK_NULL_HANDLE;
    return buffer;
}

void submit_commands(struct gpu *g, VkCommandBuffer buffer)
{
    VkFence fence;
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    CHECK(vkQueueSubmit(g->queue, 1, &info, fence));
    CHECK(vkWaitForFences(g->device, 1, &fence, VK_TRUE, UINT64_MAX));
    vkDestroyFence(g->device, fence, NULL);
}

void submit(struct gpu *g)
{
    submit_commands(g, end_commands(g));
}

VkSemaphore submit_held(struct gpu *g)
{
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore gate;
    CHECK(vkCreateSemaphore(g->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, NULL,
                            &gate));
    OWN(vkDestroySemaphore, gate);
    VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, 1, &(uint64_t){1}};
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkCommandBuffer buffer = end_commands(g);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &gate, &stage, 1, &buffer};
    CHECK(vkQueueSubmit(g->queue, 1, &info, VK_NULL_HANDLE));
    return gate;
}

void release_held(struct gpu *g, VkSemaphore gate)
{
    CHECK(
        vkSignalSemaphore(g->device, &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1}));
    CHECK(vkQueueWaitIdle(g->queue));
}

void bind_sets(struct gpu *g, const struct pipeline *pipeline)
{
    for (uint32_t i = 0; i < COUNT_OF(pipeline->sets) && pipeline->sets[i]; i++)
        if (pipeline->sets[i]->handle)
            vkCmdBindDescriptorSets(commands(g), pipeline->bind_point, pipeline->layout, i, 1,
                                    &pipeline->sets[i]->handle, 0, NULL);
}

void bind_pipeline(struct gpu *g, const struct pipeline *pipeline)
{
    vkCmdBindPipeline(commands(g), pipeline->bind_point, pipeline->handle);
    bind_sets(g, pipeline);
}

void push_words(struct gpu *g, const struct pipeline *pipeline, const uint32_t *words, size_t count)
{
    vkCmdPushConstants(commands(g), pipeline->layout, VK_SHADER_STAGE_ALL, 0, count * sizeof(*words), words);
}

void begin_render_pass(struct gpu *g, const struct pipeline *pipeline, VkSubpassContents contents)
{
    uint32_t size = pipeline->target->params.size;
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = pipeline->render_pass,
                                  .framebuffer = pipeline->framebuffer, .renderArea.extent = {size, size}};
    vkCmdBeginRenderPass(commands(g), &info, contents);
}

void launch(struct gpu *g, const struct pipeline *pipeline, uint32_t count)
{
    if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_COMPUTE) {
        vkCmdDispatch(commands(g), count, 1, 1);
    } else if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS) {
        begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
        if (pipeline->stage_flags & VK_SHADER_STAGE_MESH_BIT_EXT)
            CALL(vkCmdDrawMeshTasksEXT, commands(g), count, 1, 1);
        else
            vkCmdDraw(commands(g), count, 1, 0, 0);
        vkCmdEndRenderPass(commands(g));
    } else {
        struct ray_tables tables = make_ray_tables(g, pipeline);
        CALL(vkCmdTraceRaysKHR, commands(g), &tables.generation, &tables.miss, &tables.hit, &tables.callable, count, 1,
             1);
    }
    barrier(commands(g));
}

void run(struct gpu *g, const struct pipeline *pipeline, uint32_t count)
{
    bind_pipeline(g, pipeline);
    launch(g, pipeline, count);
    submit(g);
}
