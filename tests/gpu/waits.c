/* A report is out by the time the application has seen its work finish, whichever way it looks. */
#include "copying.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PATIENCE_MS = 5000
};

static atomic_uint messages;
static bool exit_on_message;

static VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                      VkDebugUtilsMessageTypeFlagsEXT types,
                                      const VkDebugUtilsMessengerCallbackDataEXT *message, void *data)
{
    (void)severity, (void)types, (void)data;
    if (strstr(message->pMessage, "buffer-bounds")) {
        messages++;
        if (exit_on_message)
            exit(0);
    }
    return VK_FALSE;
}

static VkDebugUtilsMessengerEXT messenger;

/* Leaves the command buffer open. */
static void record_copy(struct gpu *g)
{
    VkDebugUtilsMessengerCreateInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                               .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                               VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, on_message};
    CHECK(INSTANCE_CALL(vkCreateDebugUtilsMessengerEXT, &info, NULL, &messenger));
    struct pipeline *pipeline = PIPELINE("copy.comp");
    SET_COPY_INPUTS();
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
}

static void submit_only(struct gpu *g, VkFence fence)
{
    VkCommandBuffer buffer = end_commands(g);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &buffer},
                        fence));
}

static void expect_reported(struct gpu *g)
{
    EXPECT(messages == TWIN(0, 1));
    CHECK(vkDeviceWaitIdle(g->device));
    EXPECT_COPIED();
    INSTANCE_CALL(vkDestroyDebugUtilsMessengerEXT, messenger, NULL);
}

#define POLL_UNTIL(condition)                                                                                          \
    for (int waited = 0; !(condition); waited++) {                                                                     \
        EXPECT(waited < PATIENCE_MS);                                                                                  \
        usleep(1000);                                                                                                  \
    }

static VkFence make_fence(struct gpu *g)
{
    VkFence fence;
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    OWN(vkDestroyFence, fence);
    return fence;
}

CASE(fence_wait)
{
    record_copy(g);
    submit(g);
    expect_reported(g);
}

CASE(fence_status_after_empty_submits)
{
    VkFence fence = make_fence(g);
    record_copy(g);
    submit_only(g, VK_NULL_HANDLE);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO}, VK_NULL_HANDLE));
    CHECK(vkQueueSubmit(g->queue, 0, NULL, fence));
    POLL_UNTIL(vkGetFenceStatus(g->device, fence) == VK_SUCCESS)
    expect_reported(g);
}

CASE(queue_idle)
{
    record_copy(g);
    submit_only(g, VK_NULL_HANDLE);
    CHECK(vkQueueWaitIdle(g->queue));
    expect_reported(g);
}

CASE(device_idle)
{
    record_copy(g);
    submit_only(g, VK_NULL_HANDLE);
    CHECK(vkDeviceWaitIdle(g->device));
    expect_reported(g);
}

/* The work waits for the value 1, which comes only after the submit has returned, and then signals 2. */
static VkSemaphore submit_before_its_signal(struct gpu *g)
{
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL, VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphore timeline;
    CHECK(vkCreateSemaphore(g->device, &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, NULL,
                            &timeline));
    OWN(vkDestroySemaphore, timeline);
    record_copy(g);
    VkSemaphoreSubmitInfo wait = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, timeline, 1,
                                  VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSemaphoreSubmitInfo signal = wait;
    signal.value = 2;
    VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, end_commands(g)};
    VkSubmitInfo2 info = {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait, 1, &buffer, 1, &signal};
    CHECK(vkQueueSubmit2(g->queue, 1, &info, VK_NULL_HANDLE));
    EXPECT_RESULTS(UNTOUCHED);
    CHECK(vkSignalSemaphore(g->device,
                            &(VkSemaphoreSignalInfo){VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, timeline, 1}));
    return timeline;
}

CASE(timeline_wait, .needs = "timelineSemaphore synchronization2")
{
    VkSemaphore timeline = submit_before_its_signal(g);
    VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &timeline, &(uint64_t){2}};
    CHECK(vkWaitSemaphores(g->device, &info, UINT64_MAX));
    expect_reported(g);
}

CASE(timeline_polling, .needs = "timelineSemaphore synchronization2")
{
    VkSemaphore timeline = submit_before_its_signal(g);
    uint64_t value;
    POLL_UNTIL(vkGetSemaphoreCounterValue(g->device, timeline, &value) == VK_SUCCESS && value == 2)
    expect_reported(g);
}

CASE(event)
{
    VkEvent event;
    CHECK(vkCreateEvent(g->device, &(VkEventCreateInfo){VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &event));
    OWN(vkDestroyEvent, event);
    record_copy(g);
    vkCmdSetEvent(commands(g), event, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    submit_only(g, VK_NULL_HANDLE);
    POLL_UNTIL(vkGetEventStatus(g->device, event) == VK_EVENT_SET)
    expect_reported(g);
}

CASE(query, .needs = "hostQueryReset")
{
    VkQueryPool pool;
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0, VK_QUERY_TYPE_TIMESTAMP, 1};
    CHECK(vkCreateQueryPool(g->device, &info, NULL, &pool));
    OWN(vkDestroyQueryPool, pool);
    vkResetQueryPool(g->device, pool, 0, 1);
    record_copy(g);
    vkCmdWriteTimestamp(commands(g), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    submit_only(g, VK_NULL_HANDLE);
    uint32_t time;
    POLL_UNTIL(vkGetQueryPoolResults(g->device, pool, 0, 1, sizeof(time), &time, sizeof(time), 0) == VK_SUCCESS)
    expect_reported(g);
}

/* ---- A program that never asks ---- */

static bool has_report_file(void)
{
    struct stat file;
    return stat("reports.jsonl", &file) == 0 && file.st_size > 0;
}

CASE(polls_memory_and_is_killed, .no_validation = true)
{
    record_copy(g);
    submit_only(g, VK_NULL_HANDLE);
    POLL_UNTIL(*(volatile uint32_t *)g->results->words != UNTOUCHED && has_report_file() == g->faulty)
    EXPECT_COPIED();
    expect_status(128 + SIGKILL);
    raise(SIGKILL);
}

CASE(exits_without_cleaning_up, .no_validation = true)
{
    record_copy(g);
    vkCmdFillBuffer(commands(g), g->results->handle, 4, 4, 1);
    submit_only(g, VK_NULL_HANDLE);
    POLL_UNTIL(*(volatile uint32_t *)&g->results->words[1] == 1)
    EXPECT_COPIED();
    exit(0);
}

CASE(exits_from_its_messenger, .no_validation = true)
{
    exit_on_message = true;
    record_copy(g);
    EXPECT_RESULTS(UNTOUCHED);
    submit(g);
    EXPECT(!g->faulty);
    expect_reported(g);
}

/* ---- Several devices ---- */

CASE(two_instances_at_once)
{
    struct gpu *first = g;
    struct pipeline *pipeline = PIPELINE("copy.comp");
    SET_INPUTS(1, 7);
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);

    g = open_gpu(first->test, first->faulty);
    SET_COPY_INPUTS();
    run(g, PIPELINE("copy.comp"), 1);
    EXPECT_COPIED();
    close_gpu(g);

    g = first;
    submit(g);
    EXPECT_RESULTS(7);
}
