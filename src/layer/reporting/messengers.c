#include "layer/reporting/messengers.h"

#include "base/hash.h"
#include "report/format.h"
#include "report/packed.h"

#include <string.h>

bool messengers_add(struct messengers *messengers, VkDebugUtilsMessengerEXT handle,
                    const VkDebugUtilsMessengerCreateInfoEXT *info)
{
    rwlock_write(&messengers->lock);
    bool added = array_push(&messengers->list, (struct messenger){handle, *info});
    rwlock_unlock(&messengers->lock);
    return added;
}

void messengers_remove(struct messengers *messengers, VkDebugUtilsMessengerEXT handle)
{
    messengers_deliver(messengers);
    rwlock_write(&messengers->lock);
    size_t kept = 0;
    array_foreach(messenger, &messengers->list) {
        if (messenger->handle != handle)
            messengers->list.items[kept++] = *messenger;
    }
    messengers->list.count = kept;
    rwlock_unlock(&messengers->lock);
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
    rwlock_read(&messengers->lock);
    bool listening = messengers->list.count > 0;
    rwlock_unlock(&messengers->lock);
    return listening;
}

static void send(struct messengers *messengers, VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                 VkDebugUtilsMessageTypeFlagsEXT type, VkDebugUtilsMessengerCallbackDataEXT *data)
{
    data->sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CALLBACK_DATA_EXT;
    data->messageIdNumber = (int32_t)hash_bytes(data->pMessageIdName, strlen(data->pMessageIdName), 0);
    rwlock_read(&messengers->lock);
    array_foreach(messenger, &messengers->list) {
        const VkDebugUtilsMessengerCreateInfoEXT *info = &messenger->info;
        if (info->messageSeverity & severity && info->messageType & type)
            info->pfnUserCallback(severity, type, data, info->pUserData);
    }
    rwlock_unlock(&messengers->lock);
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

    VkDebugUtilsMessengerCallbackDataEXT data = {
        .pMessageIdName = report->vuid ? report->vuid : spvsan_kind_name(report->fault.kind),
        .pMessage = text.failed ? report->message : text_string(&text),
        .cmdBufLabelCount = labels ? label_count : 0,
        .pCmdBufLabels = labels,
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

void messengers_set_outside_call(bool outside)
{
    thread_set_flag(outside);
}

/* Takes the message. With no memory, standard error and the files still have it. */
static void hold(struct messengers *messengers, struct held_message message)
{
    mutex_lock(&messengers->held_lock);
    if ((message.report || message.remark) && array_push(&messengers->held, message))
        messengers->has_held = true;
    else
        free_message(&message);
    mutex_unlock(&messengers->held_lock);
}

void messengers_deliver(struct messengers *messengers)
{
    if (!messengers->has_held || thread_flag())
        return;
    mutex_lock(&messengers->held_lock);
    __typeof__(messengers->held) held = messengers->held;
    messengers->held = (__typeof__(held)){0};
    messengers->has_held = false;
    mutex_unlock(&messengers->held_lock);

    array_foreach(message, &held) {
        if (message->report)
            send_report(messengers, message->report);
        else
            send_remark(messengers, message->remark);
        free_message(message);
    }
    array_free(&held);
}

void messengers_send_report(struct messengers *messengers, const spvsan_report *report)
{
    if (!is_listening(messengers))
        return;
    messengers_deliver(messengers);
    if (thread_flag())
        hold(messengers, (struct held_message){.report = report_pack(report, NULL)});
    else
        send_report(messengers, report);
}

void messengers_send_remark(struct messengers *messengers, const char *text)
{
    if (!is_listening(messengers))
        return;
    messengers_deliver(messengers);
    if (thread_flag())
        hold(messengers, (struct held_message){.remark = strdup(text)});
    else
        send_remark(messengers, text);
}
