#include "layer/reporting/fault_context.h"

#include "layer/commands/command_buffers.h"
#include "layer/commands/submissions.h"
#include "layer/reporting/names.h"
#include "layer/reporting/reporter.h"
#include "layer/resources/addresses.h"

#include <string.h>

enum {
    MAX_IN_FLIGHT = 1 << 16
};

/* Owns the strings of a report's context. */
struct strings {
    struct text command_buffer, pipeline, shader, resource;
    struct label_stack label_bytes;
    ARRAY(const char *) labels;
};

static void strings_free(struct strings *strings)
{
    text_free(&strings->command_buffer);
    text_free(&strings->pipeline);
    text_free(&strings->shader);
    text_free(&strings->resource);
    array_free(&strings->label_bytes.bytes);
    array_free(&strings->labels);
}

/* Under the records' lock. */
static spvsan_report_context describe_command(const struct command_buffer *commands, const struct note *note,
                                              struct strings *strings)
{
    label_stack_append(&strings->label_bytes, &commands->outer_labels);
    label_history_apply(&commands->labels, note->label, &strings->label_bytes);
    const char *bytes = strings->label_bytes.bytes.items;
    size_t offset = 0;
    while (offset < strings->label_bytes.bytes.count && array_push(&strings->labels, bytes + offset))
        offset += strlen(bytes + offset) + 1;

    struct device *device = commands->device;
    return (spvsan_report_context){
        .command = note->command,
        .command_number = note->number,
        .command_buffer = name_get(device, NAMED_COMMAND_BUFFER, (uintptr_t)commands->handle, &strings->command_buffer),
        .labels = strings->labels.items,
        .label_count = (uint32_t)strings->labels.count,
        .pipeline = name_get(device, NAMED_PIPELINE, note->pipeline, &strings->pipeline),
        .shader_object = !note->pipeline,
    };
}

static uint64_t table_in_record(const struct chunk *chunk, const struct note *note, uint32_t set)
{
    uint64_t table = 0;
    const char *record = (const char *)chunk->memory.mapped + note->offset;
    if (set < note->table_count)
        memcpy(&table, record + sizeof(spvsan_command_record) + set * sizeof table, sizeof table);
    return table;
}

void report_log_entry(struct device *device, spvsan_log_entry *entry)
{
    const spvsan_shader *shader = shader_at_fault(device, entry->shader_id);
    spvsan_fault fault = {0};
    if (shader && !spvsan_fault_read(shader, &entry->record, &fault))
        fault.has = 0;

    struct strings strings = {0};
    spvsan_report_context context = {0};
    uint64_t table = 0;
    mutex_lock(&device->records->lock);
    const struct chunk *chunk = records_find(device, entry->record.command);
    if (chunk) {
        const struct note *note = &chunk->notes[entry->record.command - chunk->first_id];
        context = describe_command(chunk->owner, note, &strings);
        table = table_in_record(chunk, note, fault.set);
    }
    mutex_unlock(&device->records->lock);

    if (fault.has & SPVSAN_HAS_ADDRESS) {
        spvsan_buffer buffer = addresses_nearest(device, fault.address, &strings.resource);
        context.buffer_address = buffer.address;
        context.buffer_size = buffer.size;
    } else if (table && fault.has & SPVSAN_HAS_BINDING && fault.has & SPVSAN_HAS_ELEMENT) {
        descriptor_name(device, table, fault.binding, fault.element, &strings.resource);
    }
    context.resource = strings.resource.length ? text_string(&strings.resource) : NULL;
    context.shader_name = name_get(device, NAMED_SHADER, entry->shader_id, &strings.shader);
    reporter_fault(device_reporter(device), shader, entry, &context);
    strings_free(&strings);
}

void report_finding(struct device *device, const spvsan_finding *finding, uint32_t command, uint32_t shader)
{
    struct strings strings = {0};
    spvsan_report_context context = {0};
    mutex_lock(&device->records->lock);
    const struct chunk *chunk = records_find(device, command);
    if (chunk)
        context = describe_command(chunk->owner, &chunk->notes[command - chunk->first_id], &strings);
    mutex_unlock(&device->records->lock);
    context.shader_name = name_get(device, NAMED_SHADER, shader, &strings.shader);
    reporter_finding(device_reporter(device), finding, &context);
    strings_free(&strings);
}

/* Orders chunks as their commands were submitted. */
static int compare_chunks(const void *left, const void *right)
{
    const struct chunk *a = *(const struct chunk *const *)left;
    const struct chunk *b = *(const struct chunk *const *)right;
    if (a->owner->serial != b->owner->serial)
        return a->owner->serial < b->owner->serial ? -1 : 1;
    if (a->owner != b->owner)
        return a->owner->records.first->first_id < b->owner->records.first->first_id ? -1 : 1;
    return (a->notes[0].number > b->notes[0].number) - (a->notes[0].number < b->notes[0].number);
}

void report_commands_in_flight(struct device *device)
{
    ARRAY(const struct chunk *) chunks = {0};
    size_t total = 0;
    mutex_lock(&device->records->lock);
    array_foreach(each, &device->records->chunks) {
        const struct chunk *chunk = *each;
        if (chunk->owner && submission_in_flight(device, chunk->owner->serial) && array_push(&chunks, chunk))
            total += chunk->note_count;
    }
    if (chunks.count)
        qsort((void *)chunks.items, chunks.count, sizeof(const struct chunk *), compare_chunks);

    total = MIN(total, MAX_IN_FLIGHT);
    struct strings *strings = calloc(total + 1, sizeof *strings);
    spvsan_report_context *contexts = calloc(total + 1, sizeof *contexts);
    size_t count = 0;
    array_foreach(chunk, &chunks) {
        for (uint32_t i = 0; strings && contexts && count < total && i < (*chunk)->note_count; i++, count++)
            contexts[count] = describe_command((*chunk)->owner, &(*chunk)->notes[i], &strings[count]);
    }
    mutex_unlock(&device->records->lock);

    reporter_device_lost(device_reporter(device), contexts, count);
    for (size_t i = 0; i < count; i++)
        strings_free(&strings[i]);
    free(strings);
    free(contexts);
    free((void *)chunks.items);
}
