#include "layer/drain/fault_context.h"

#include "layer/core/names.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/command_buffer.h"
#include "layer/state/pipelines/shaders.h"
#include "layer/state/resources/addresses.h"
#include "sites/site.h"

#include <inttypes.h>
#include <string.h>

/* Owns the strings of a report's context. */
struct strings {
    struct text command_buffer, pipeline, shader, resource, detail;
    struct label_list labels;
    spvsan_place related;
    spvsan_report *other;
};

static void strings_free(struct strings *strings)
{
    text_free(&strings->command_buffer);
    text_free(&strings->pipeline);
    text_free(&strings->shader);
    text_free(&strings->resource);
    text_free(&strings->detail);
    spvsan_report_destroy(strings->other);
    label_list_free(&strings->labels);
}

/* Under the records' lock. */
static spvsan_report_context describe_command(const struct command_buffer *commands, const struct note *note,
                                              struct strings *strings)
{
    label_list_make(&strings->labels, &commands->outer_labels, &commands->labels, note->label);
    struct device *device = commands->device;
    return (spvsan_report_context){
        .command = note->command,
        .command_number = note->number,
        .command_buffer =
            name_get(device, BLOCK_COMMAND_BUFFER_NAME, (uintptr_t)commands->handle, &strings->command_buffer),
        .labels = strings->labels.names.items,
        .label_count = (uint32_t)strings->labels.names.count,
        .pipeline = name_get(device, BLOCK_PIPELINE_NAME, note->pipeline, &strings->pipeline),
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

/* The other access of a race may be another shader's, so its place comes from a report of its own. */
static spvsan_report *locate_access(struct device *device, const struct note *note, uint32_t cell)
{
    for (size_t i = 0; i < COMMAND_SHADERS && note->shaders[i]; i++) {
        const spvsan_shader *shader = shader_at_fault(device, note->shaders[i]);
        spvsan_finding finding = {{SPVSAN_KIND_MEMORY_RACE, .word_offset = shader ? race_access_in(shader, cell) : 0},
                                  ""};
        if (!finding.fault.word_offset)
            continue;
        finding.words = shader->original;
        finding.word_count = shader->original_word_count;
        spvsan_report *report;
        spvsan_report_from_finding(&finding, NULL, &report, NULL);
        return report;
    }
    return NULL;
}

static const spvsan_place *find_other_access(struct device *device, const spvsan_shader *shader,
                                             const spvsan_log_record *record, struct strings *strings)
{
    struct site_hit hit;
    struct note note;
    if (!device->tracking || !shader || !site_read_record(shader, record, &hit) || hit.site.rule != RULE_RACE ||
        !(hit.known_operands >> OPERAND_LIMIT & 1) ||
        !order_find_note(device, hit.operands[OPERAND_LIMIT] % CELL_SERIAL_LIMIT, &note))
        return NULL;
    strings->related = (spvsan_place){"other-access", .command = note.command};
    if (note.number)
        text_printf(&strings->detail, "command #%" PRIu32 " of its command buffer", note.number);
    strings->related.detail = note.number ? text_string(&strings->detail) : NULL;
    const spvsan_report *other = strings->other =
        hit.site.flags & SITE_LOCATION_IN_DETAIL ? NULL : locate_access(device, &note, hit.operands[OPERAND_DETAIL]);
    if (other)
        strings->related = (spvsan_place){"other-access", other->function,    other->file,  other->line,
                                          other->column,  other->source_line, note.command, strings->related.detail};
    return &strings->related;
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
    context.shader_name = name_get(device, BLOCK_SHADER_NAME, entry->shader_id, &strings.shader);
    context.related = find_other_access(device, shader, &entry->record, &strings);
    reporter_fault(device_reporter(device), shader, entry, &context);
    strings_free(&strings);
}

void report_printed_line(struct device *device, const spvsan_finding *finding, uint32_t command,
                         const spvsan_shader *shader)
{
    struct strings strings = {0};
    spvsan_report_context context = {0};
    mutex_lock(&device->records->lock);
    const struct chunk *chunk = records_find(device, command);
    if (chunk)
        context = describe_command(chunk->owner, &chunk->notes[command - chunk->first_id], &strings);
    mutex_unlock(&device->records->lock);
    context.shader_name = name_get(device, BLOCK_SHADER_NAME, spvsan_shader_get_info(shader)->id, &strings.shader);
    reporter_finding(device_reporter(device), finding, spvsan_shader_get_info(shader)->hash, &context);
    strings_free(&strings);
}
