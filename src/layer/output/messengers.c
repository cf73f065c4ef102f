#include "layer/output/messengers.h"

#include "base/hash.h"
#include "report/format.h"
#include "report/packed.h"
#include "report/wording.h"

#include <string.h>

enum {
    MAX_HELD_LINES = 1 << 18
};

bool messengers_add(struct messengers *messengers, VkDebugUtilsMessengerEXT handle,
                    const VkDebugUtilsMessengerCreateInfoEXT *info)
{
    mutex_lock(&messengers->lock);
    bool added = array_push(&messengers->list, (struct messenger){handle, *info});
    mutex_unlock(&messengers->lock);
    return added;
}

void messengers_remove(struct messengers *messengers, VkDebugUtilsMessengerEXT handle)
{
    messengers_deliver(messengers);
    mutex_lock(&messengers->lock);
    size_t kept = 0;
    array_foreach(messenger, &messengers->list) {
        if (messenger->handle != handle)
            messengers->list.items[kept++] = *messenger;
    }
    messengers->list.count = kept;
    mutex_unlock(&messengers->lock);
}

static void free_message(const struct held_message *message)
{
    spvsan_report_destroy(message->report);
    free(message->remark);
}

void messengers_free(struct messengers *messengers)
{
    array_foreach(message, &messengers->held)
        free_message(message);
    array_free(&messengers->held);
    array_free(&messengers->list);
}

static bool is_listening(struct messengers *messengers)
{
    mutex_lock(&messengers->lock);
    bool listening = messengers->list.count > 0;
    mutex_unlock(&messengers->lock);
    return listening;
}

static void send(struct messengers *messengers, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                 VkDebugUtilsMessageTypeFlagsEXT type, VkDebugUtilsMessengerCallbackDataEXT *data)
{
    data->sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT;
    data->messageIdNumber = (int32_t)hash_bytes(data->pMessageIdName, strlen(data->pMessageIdName), 0);
    for (size_t i = 0;; i++) {
        mutex_lock(&messengers->lock);
        struct messenger messenger = i < messengers->list.count ? messengers->list.items[i] : (struct messenger){0};
        mutex_unlock(&messengers->lock);
        if (!messenger.info.pfnUserCallback)
            return;
        if (messenger.info.messageSeverity & severity && messenger.info.messageType & type)
            messenger.info.pfnUserCallback(severity, type, data, messenger.info.pUserData);
    }
}

static void send_report(struct messengers *messengers, const spvsan_report *report)
{
    static const VkDebugUtilsMessageSeverityFlagBitsEXT severities[] = {
        [SPVSAN_SEVERITY_ERROR] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        [SPVSAN_SEVERITY_WARNING] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        [SPVSAN_SEVERITY_INFO] = VK_DEBUG_UTILS_MESSAGE_SEVERITY_INFO_BIT_EXT,
    };
    struct text text = {0};
    format_text(&(struct page){&text}, report);
    if (text.length)
        text.bytes[--text.length] = '\0'; /* Callbacks add their own line end. */

    uint32_t label_count = report->context.label_count;
    VkDebugUtilsLabelEXT *labels = label_count ? calloc(label_count, sizeof *labels) : NULL;
    for (uint32_t i = 0; labels && i < label_count; i++)
        labels[i] = (VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, report->context.labels[i]};

    const spvsan_report_context *context = &report->context;
    VkDebugUtilsObjectNameInfoEXT objects[] = {
        {.objectType = VK_OBJECT_TYPE_COMMAND_BUFFER, context->command_buffer_handle, context->command_buffer},
        {.objectType = VK_OBJECT_TYPE_PIPELINE, context->pipeline_handle, context->pipeline},
        {.objectType = (VkObjectType)context->resource_type, context->resource_handle, context->resource},
    };
    uint32_t object_count = 0;
    for (size_t i = 0; i < COUNT_OF(objects); i++) {
        objects[i].sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT;
        if (objects[i].objectHandle)
            objects[object_count++] = objects[i];
    }

    VkDebugUtilsMessengerCallbackDataEXT data = {
        .pMessageIdName = report->vuid ? report->vuid : spvsan_kind_name(report->fault.kind),
        .pMessage = text.failed ? report->message : text_string(&text),
        .cmdBufLabelCount = labels ? label_count : 0,
        .pCmdBufLabels = labels,
        .objectCount = object_count,
        .pObjects = objects,
    };
    send(messengers, severities[report->fault.severity], VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT, &data);
    free(labels);
    text_free(&text);
}

static void send_remark(struct messengers *messengers, const char *text)
{
    VkDebugUtilsMessengerCallbackDataEXT data = {.pMessageIdName = "spvsan", .pMessage = text};
    send(messengers, VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT, VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
         &data);
}

/* Takes the message. A program that never waits must not fill the memory with its printf lines. */
static void hold(struct messengers *messengers, struct held_message message)
{
    mutex_lock(&messengers->lock);
    bool has_room =
        messengers->held.count < MAX_HELD_LINES || !message.report || !is_printed_line(&message.report->fault);
    if ((message.report || message.remark) && has_room && array_push(&messengers->held, message))
        messengers->has_held = true;
    else
        free_message(&message);
    mutex_unlock(&messengers->lock);
}

void messengers_deliver(struct messengers *messengers)
{
    if (!messengers->has_held)
        return;
    mutex_lock(&messengers->lock);
    __typeof__(messengers->held) held = messengers->held;
    messengers->held = (__typeof__(held)){0};
    messengers->has_held = false;
    mutex_unlock(&messengers->lock);

    array_foreach(message, &held) {
        if (message->report)
            send_report(messengers, message->report);
        else
            send_remark(messengers, message->remark);
        free_message(message);
    }
    array_free(&held);
}

void messengers_post_report(struct messengers *messengers, const spvsan_report *report)
{
    if (is_listening(messengers))
        hold(messengers, (struct held_message){.report = report_pack(report, NULL)});
}

void messengers_post_remark(struct messengers *messengers, const char *text)
{
    if (is_listening(messengers))
        hold(messengers, (struct held_message){.remark = strdup(text)});
}
