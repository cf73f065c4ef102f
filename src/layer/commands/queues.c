/* Submitting. */
#include "layer/commands/queues.h"

#include "layer/commands/command_buffers.h"
#include "layer/commands/submissions.h"
#include "layer/reporting/faults.h"
#include "layer/reporting/reporter.h"
#include "layer/commands/saved_commands.h"

enum {
    CARRIED_LABEL_BYTES = 16 << 10, /* Past this, the application is not closing its labels. */
    MAX_NESTING = 64,
};

/* Made when first needed, and used under the records' lock. */
struct queue_labels {
    struct label_stack own;
    struct label_stack carried; /* Left open by earlier command buffers. */
};

static void free_labels(void *data, void *object)
{
    (void)data;
    struct queue_labels *labels = object;
    array_free(&labels->own.bytes);
    array_free(&labels->carried.bytes);
    free(labels);
}

void queues_destroy(struct device *device)
{
    handle_table_visit(&device->queues, free_labels, NULL);
    handle_table_free(&device->queues);
}

/* NULL if there is no memory. */
static struct queue_labels *labels_of(struct device *device, VkQueue queue)
{
    struct queue_labels *labels = handle_get(&device->queues, (uintptr_t)queue);
    if (labels)
        return labels;
    labels = calloc(1, sizeof *labels);
    if (labels && handle_put(&device->queues, (uintptr_t)queue, labels))
        return labels;
    free(labels);
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING. */
static void note_submission(struct command_buffer *commands, uint32_t queue_slot, unsigned depth)
{
    commands_save_submission(commands, queue_slot);
    array_foreach(execution, &commands->executions) {
        struct command_buffer *secondary = command_buffer_of(execution->secondary);
        if (!secondary || depth == MAX_NESTING)
            continue;
        secondary->serial = commands->serial;
        secondary->outer_labels.bytes.count = 0;
        label_stack_append(&secondary->outer_labels, &commands->outer_labels);
        label_history_apply(&commands->labels, execution->label, &secondary->outer_labels);
        note_submission(secondary, queue_slot, depth + 1);
    }
}

/* One call of the application's. */
struct submit {
    struct device *device;
    VkQueue queue;
    VkFence fence;
    struct ticket ticket; /* Its serial is 0 while it has no checked shader. */
    uint64_t checked_count, unchecked_count;
};

static void submit_add(struct submit *submit, VkCommandBuffer handle)
{
    struct device *device = submit->device;
    struct command_buffer *commands = command_buffer_of(handle);
    submit->checked_count += commands->checked_count;
    submit->unchecked_count += commands->unchecked_count;
    if (!commands->uses_tables && !commands->labels.current)
        return;
    if (commands->uses_tables && !submit->ticket.serial)
        submit->ticket = submission_begin(device, submit->queue, &submit->fence);

    mutex_lock(&device->records->lock);
    commands->serial = submit->ticket.serial;
    commands->outer_labels.bytes.count = 0;
    struct queue_labels *labels = labels_of(device, submit->queue);
    if (labels) {
        label_stack_append(&commands->outer_labels, &labels->own);
        label_stack_append(&commands->outer_labels, &labels->carried);
        label_history_apply(&commands->labels, commands->labels.current, &labels->carried);
        while (labels->carried.bytes.count > CARRIED_LABEL_BYTES)
            label_stack_pop(&labels->carried);
    }
    note_submission(commands, submit->ticket.queue_slot, 0);
    mutex_unlock(&device->records->lock);
}

static VkResult submit_end(const struct submit *submit, VkResult result)
{
    if (submit->ticket.serial)
        submission_end(submit->device, submit->ticket, submit->checked_count, result);
    if (submit->ticket.serial && result == VK_SUCCESS)
        submissions_catch_up(submit->device, submit->queue);
    if (result == VK_ERROR_DEVICE_LOST)
        faults_device_lost(submit->device);
    return result;
}

/* Counted first, since a fault may end the process before the driver's call returns. */
static void submit_count(const struct submit *submit)
{
    reporter_count_commands(device_reporter(submit->device), submit->checked_count, submit->unchecked_count);
    if (submit->ticket.serial)
        reporter_count_unfinished(device_reporter(submit->device), (int64_t)submit->checked_count);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                                 VkFence fence)
{
    struct submit submit = {device_of(queue), queue, fence};
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < infos[i].commandBufferCount; j++)
            submit_add(&submit, infos[i].pCommandBuffers[j]);
    }
    submit_count(&submit);
    return submit_end(&submit, submit.device->next.QueueSubmit(queue, count, infos, submit.fence));
}

VKAPI_ATTR VkResult VKAPI_CALL layer_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *infos,
                                                  VkFence fence)
{
    struct submit submit = {device_of(queue), queue, fence};
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < infos[i].commandBufferInfoCount; j++)
            submit_add(&submit, infos[i].pCommandBufferInfos[j].commandBuffer);
    }
    submit_count(&submit);
    return submit_end(&submit, submit.device->next.QueueSubmit2(queue, count, infos, submit.fence));
}

/* NULL closes a label. */
static void change_label(struct device *device, VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
    if (!device->checked)
        return;
    mutex_lock(&device->records->lock);
    struct queue_labels *labels = labels_of(device, queue);
    if (labels && !label)
        label_stack_pop(&labels->own);
    else if (labels && labels->own.bytes.count <= CARRIED_LABEL_BYTES)
        label_stack_push(&labels->own, label->pLabelName);
    mutex_unlock(&device->records->lock);
}

VKAPI_ATTR void VKAPI_CALL layer_QueueBeginDebugUtilsLabelEXT(VkQueue queue, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = device_of(queue);
    change_label(device, queue, label);
    if (device->next.QueueBeginDebugUtilsLabelEXT)
        device->next.QueueBeginDebugUtilsLabelEXT(queue, label);
}

VKAPI_ATTR void VKAPI_CALL layer_QueueEndDebugUtilsLabelEXT(VkQueue queue)
{
    struct device *device = device_of(queue);
    change_label(device, queue, NULL);
    if (device->next.QueueEndDebugUtilsLabelEXT)
        device->next.QueueEndDebugUtilsLabelEXT(queue);
}
