/* The program that the tests of `spvsan run` run. They compile its shaders, each of which copies
 * numbers[inputs[ID]] to results[ID] in workgroups of four; the faulty twin overruns in invocations 2 and 3. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *variable_or(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static void begin_label(struct gpu *g, const char *name)
{
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g), &label);
}

/* The second of two dispatches is the one that can fault. */
static VkCommandBuffer record(struct gpu *g, const char *shader)
{
    struct buffer *numbers = make_counting_buffer(g, 16, 10);
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, numbers);
    struct pipeline *pipeline = PIPELINE(.shaders = shader, .sets = {set});
    SET_NAME(BUFFER, numbers->handle, "number table");
    SET_NAME(PIPELINE, pipeline->handle, "lookup pipeline");
    SET_NAME(COMMAND_BUFFER, commands(g), "frame");
    SET_INPUTS(0, 1, TWIN(2, 4), TWIN(3, 4));

    bind_pipeline(g, pipeline);
    begin_label(g, "Lighting");
    launch(g, pipeline, 0);
    begin_label(g, variable_or("LABEL", "Probes"));
    launch(g, pipeline, 1);
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
    return end_commands(g);
}

static void look_up(struct gpu *g, const char *shader)
{
    VkCommandBuffer buffer = record(g, shader);
    for (long i = strtol(variable_or("SUBMITS", "1"), NULL, 10); i > 0; i--)
        submit_commands(g, buffer);
    EXPECT_RESULTS(10, 11);
}

CASE(lookup)
{
    look_up(g, variable_or("SHADER", "lookup.comp"));
}

CASE(two_shaders)
{
    look_up(g, "lookup.comp");
    puts("between the shaders");
    look_up(g, "other.comp");
}

CASE(two_instances)
{
    struct gpu *second = open_gpu(g->test, g->faulty);
    look_up(second, "other.comp");
    close_gpu(second);
    look_up(g, "lookup.comp");
}

CASE(no_shader)
{
    (void)g;
}

CASE(no_cleanup)
{
    look_up(g, "lookup.comp");
    exit(0);
}

CASE(sudden_exit)
{
    look_up(g, "lookup.comp");
    _exit(0);
}

/* Learns that the work is done from its results alone, and ends as ENDING says. */
CASE(polls_memory)
{
    VkCommandBuffer buffer = record(g, variable_or("SHADER", "lookup.comp"));
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    CHECK(vkQueueSubmit(g->queue, 1, &submit, VK_NULL_HANDLE));
    const volatile uint32_t *results = g->results->words;
    while (results[0] == UNTOUCHED || results[3] == UNTOUCHED)
        continue;
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL); /* A shader logs its faults after its last store. */
    const char *ending = variable_or("ENDING", "_exit");
    if (!strcmp(ending, "abort"))
        abort();
    if (!strcmp(ending, "terminate"))
        raise(SIGTERM);
    if (!strcmp(ending, "crash"))
        *(volatile int *)(uintptr_t)strtol("0", NULL, 10) = 1;
    if (!strcmp(ending, "exit"))
        exit(0);
    if (!strcmp(ending, "exec"))
        execlp("true", "true", NULL);
    _exit(0);
}

CASE(then_wait)
{
    look_up(g, "lookup.comp");
    puts("finished");
    getchar();
}

#ifndef _WIN32
CASE(killed)
{
    look_up(g, "lookup.comp");
    raise(SIGKILL);
}

CASE(forks)
{
    look_up(g, "lookup.comp");
    if (fork() == 0)
        exit(0);
}
#endif

CASE(lost_device)
{
    VkCommandBuffer buffer = record(g, "lookup.comp");
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    CHECK(vkQueueSubmit(g->queue, 1, &submit, VK_NULL_HANDLE));
    EXPECT(vkQueueWaitIdle(g->queue) == VK_ERROR_DEVICE_LOST);
    EXPECT(vkDeviceWaitIdle(g->device) == VK_ERROR_DEVICE_LOST);
    _exit(0);
}

static VkBool32 print_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *name)
{
    (void)severity;
    (void)type;
    const char *label = data->cmdBufLabelCount ? data->pCmdBufLabels[data->cmdBufLabelCount - 1].pLabelName : "";
    printf("%s: %s: %s: %s\n", (const char *)name, data->pMessageIdName, label, data->pMessage);
    for (uint32_t i = 0; i < data->objectCount; i++) {
        const VkDebugUtilsObjectNameInfoEXT *object = &data->pObjects[i];
        printf("object of type %d: %s\n", object->objectType, object->pObjectName ? object->pObjectName : "");
    }
    return VK_FALSE;
}

static VkDebugUtilsMessengerEXT listen_to(struct gpu *g, VkDebugUtilsMessageSeverityFlagsEXT severity, char *name)
{
    VkDebugUtilsMessengerCreateInfoEXT info = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = severity,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = print_message,
        .pUserData = name,
    };
    VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
    CHECK(INSTANCE_CALL(vkCreateDebugUtilsMessengerEXT, &info, NULL, &messenger));
    return messenger;
}

CASE(messengers)
{
    VkDebugUtilsMessengerEXT errors = listen_to(g, VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT, "errors");
    VkDebugUtilsMessengerEXT warnings = listen_to(g, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT, "warnings");
    look_up(g, "lookup.comp");
    puts("between the shaders");
    INSTANCE_CALL(vkDestroyDebugUtilsMessengerEXT, errors, NULL);
    look_up(g, "other.comp");
    INSTANCE_CALL(vkDestroyDebugUtilsMessengerEXT, warnings, NULL);
}

#define SETTING(layer, name, type, ...)                                                                                \
    {                                                                                                                  \
        layer, name, VK_LAYER_SETTING_TYPE_##type##_EXT, COUNT_OF((__VA_ARGS__)), __VA_ARGS__                          \
    }
#define OURS "VK_LAYER_SPVSAN_sanitizer"

static const VkLayerSettingEXT settings[] = {
    SETTING("VK_LAYER_of_another", "report", STRING, (const char *const[]){"another.jsonl"}),
    SETTING(OURS, "report", STRING, (const char *const[]){"from-program.jsonl"}),
    SETTING(OURS, "report", STRING, (const char *const[]){"second-mention.jsonl"}),
    SETTING(OURS, "enable", STRING, (const char *const[]){"shared-race", "non-finite"}),
    SETTING(OURS, "strict", BOOL32, (const VkBool32[]){VK_TRUE}),
    SETTING(OURS, "loop_limit", UINT32, (const uint32_t[]){500}),
};
static const VkLayerSettingsCreateInfoEXT setting_list = {VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, NULL,
                                                          COUNT_OF(settings), settings};

CASE(own_settings, .instance_extensions = VK_EXT_LAYER_SETTINGS_EXTENSION_NAME, .instance_next = &setting_list)
{
    look_up(g, "lookup.comp");
}
