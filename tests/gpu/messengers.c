/* A messenger's callback may wait for other threads of the program, which may be inside the layer. */
#include "copying.h"

#include <pthread.h>

static struct {
    struct gpu *gpu;
    struct pipeline *pipeline;
    struct buffer *buffer;
    int calls;
} doomed;

static void *destroy_things(void *unused)
{
    struct gpu *g = doomed.gpu;
    DESTROY(doomed.pipeline->handle);
    destroy_buffer(g, doomed.buffer);
    CHECK(vkResetCommandPool(g->device, g->command_pool, 0));
    return unused;
}

static VkBool32 wait_for_a_thread(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                                  const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
    (void)severity, (void)type, (void)data, (void)user;
    pthread_t thread;
    doomed.calls++;
    EXPECT(pthread_create(&thread, NULL, destroy_things, NULL) == 0 && pthread_join(thread, NULL) == 0);
    return VK_FALSE;
}

CASE(callback_waits_for_a_thread_that_destroys, .no_validation = true)
{
    VkDebugUtilsMessengerCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = wait_for_a_thread,
    };
    VkDebugUtilsMessengerEXT messenger;
    CHECK(INSTANCE_CALL(vkCreateDebugUtilsMessengerEXT, &info, NULL, &messenger));
    doomed.gpu = g;
    doomed.pipeline = PIPELINE("copy.comp");
    doomed.buffer = make_buffer(g, 64);
    SET_COPY_INPUTS();
    run(g, doomed.pipeline, 1);
    EXPECT_COPIED();
    EXPECT(doomed.calls == TWIN(0, 1));
    INSTANCE_CALL(vkDestroyDebugUtilsMessengerEXT, messenger, NULL);
}
