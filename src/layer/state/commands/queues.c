#include "layer/state/commands/queues.h"

#include "layer/output/reporter.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/saved_commands.h"
#include "layer/state/resources/addresses.h"
#include "layer/state/resources/resources.h"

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
    handle_table_destroy(&device->queues, free_labels, NULL);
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
        secondary->frame = commands->frame;
        secondary->submit = commands->submit;
        secondary->outer_labels.bytes.count = 0;
        label_stack_append(&secondary->outer_labels, &commands->outer_labels);
        label_history_apply(&commands->labels, execution->label, &secondary->outer_labels);
        note_submission(secondary, queue_slot, depth + 1);
    }
}

static void publish_tables(struct device *device)
{
    if (!device->resources->has_deferred)
        return;
    resources_lock(device);
    resources_flush_stores(device);
    addresses_publish(device);
    device->resources->has_deferred = false;
    resources_unlock(device);
}

void submit_add(struct submit *submit, VkCommandBuffer handle)
{
    struct device *device = submit->device;
    struct command_buffer *commands = command_buffer_of(handle);
    submit->checked_count += commands->checked_count;
    submit->unchecked_count += commands->unchecked_count;
    if (!commands->uses_tables && !commands->labels.current)
        return;
    if (commands->uses_tables && !submit->ticket.serial) {
        submit->ticket = submission_begin(device, submit->queue, &submit->fence);
        publish_tables(device);
    }

    mutex_lock(&device->records->lock);
    commands->serial = submit->ticket.serial;
    commands->frame = device->frames;
    commands->submit = submit->number;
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

VkResult submit_end(const struct submit *submit, VkResult result)
{
    if (submit->ticket.serial)
        submission_end(submit->device, submit->ticket, submit->checked_count, result);
    if (submit->ticket.serial && result == VK_SUCCESS)
        submissions_catch_up(submit->device, submit->queue);
    return result;
}

void submit_count(const struct submit *submit)
{
    reporter_count_commands(device_reporter(submit->device), submit->checked_count, submit->unchecked_count);
    if (submit->ticket.serial)
        reporter_count_unfinished(device_reporter(submit->device), (int64_t)submit->checked_count);
}

void queue_change_label(struct device *device, VkQueue queue, const VkDebugUtilsLabelEXT *label)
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
