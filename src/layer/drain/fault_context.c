#include "layer/drain/fault_context.h"

#include "layer/core/backtraces.h"
#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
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
    struct text command_buffer, pipeline, shader, detail, pushed, stack, positions;
    struct resource_facts resource;
    struct label_list labels;
    spvsan_place related;
    spvsan_report *other;
};

static void strings_free(struct strings *strings)
{
    text_free(&strings->command_buffer);
    text_free(&strings->pipeline);
    text_free(&strings->shader);
    text_free(&strings->resource.name);
    text_free(&strings->pushed);
    text_free(&strings->stack);
    text_free(&strings->positions);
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
        .has_submit = true,
        .frame = commands->frame,
        .submit = commands->submit,
        .command_buffer_handle = (uintptr_t)commands->handle,
        .pipeline_handle = note->pipeline,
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

static const char *describe_pushed(const struct chunk *chunk, const struct note *note, struct text *text)
{
    size_t start =
        note->offset + ALIGN_UP(sizeof(spvsan_command_record) + note->table_count * sizeof(uint64_t), RECORD_ALIGNMENT);
    const uint32_t *words = (const void *)((const char *)chunk->memory.mapped + start);
    for (size_t i = 0; i < note->push_size / sizeof *words; i++)
        text_printf(text, "%s0x%" PRIx32, i ? " " : "", words[i]);
    return text->length ? text_string(text) : NULL;
}

static const spvsan_place *describe_ending(struct strings *strings)
{
    text_printf(&strings->detail, "in frame %" PRIu64 "%s", strings->resource.ending.frame,
                strings->resource.ending.stack ? ", by " : "");
    backtrace_describe(strings->resource.ending.stack, &strings->detail, " < ");
    if (strings->resource.ending.stack && !strings->detail.failed)
        strings->detail.bytes[strings->detail.length -= strlen(" < ")] = '\0';
    strings->related = (spvsan_place){"destroyed", .detail = text_string(&strings->detail)};
    return &strings->related;
}

bool positions_create(struct device *device)
{
    if (!reporter_writes_page(device_reporter(device)) ||
        !gpu_allocate(device, GPU_READ_BACK, sizeof(spvsan_positions), &device->positions))
        return true;
    memset(device->positions.mapped, 0, sizeof(spvsan_positions));
    context_of(device)->positions = device->positions.address;
    return true;
}

static const char *list_positions(const struct device *device, const spvsan_shader *shader,
                                  const spvsan_log_record *record, struct text *text)
{
    const spvsan_positions *all = device->positions.mapped;
    const uint32_t *size = shader->info.workgroup_size;
    bool has_pixels = record->stage == SPVSAN_STAGE_FRAGMENT,
         has_groups = record->stage == SPVSAN_STAGE_COMPUTE && size[0] && size[1];
    for (uint32_t i = 0; all && i < MIN(all->count, SPVSAN_POSITION_COUNT); i++) {
        float pixel[2];
        memcpy(pixel, all->rows[i].invocation, sizeof pixel);
        if (all->rows[i].bucket == record->bucket + 1 && has_pixels)
            text_printf(text, "%d,%d ", (int)pixel[0], (int)pixel[1]);
        else if (all->rows[i].bucket == record->bucket + 1 && has_groups)
            text_printf(text, "%" PRIu32 ",%" PRIu32 " ", all->rows[i].invocation[0] / size[0],
                        all->rows[i].invocation[1] / size[1]);
    }
    return text_string(text);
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
    const struct backtrace *stack = NULL;
    mutex_lock(&device->records->lock);
    const struct chunk *chunk = records_find(device, entry->record.command);
    if (chunk) {
        const struct note *note = &chunk->notes[entry->record.command - chunk->first_id];
        context = describe_command(chunk->owner, note, &strings);
        table = table_in_record(chunk, note, fault.set);
        context.push_constants = describe_pushed(chunk, note, &strings.pushed);
        stack = note->stack;
    }
    mutex_unlock(&device->records->lock);

    if (fault.has & SPVSAN_HAS_ADDRESS) {
        spvsan_buffer buffer = addresses_nearest(device, fault.address, &strings.resource);
        context.buffer_address = buffer.address;
        context.buffer_size = buffer.size;
    } else if (table && fault.has & SPVSAN_HAS_BINDING && fault.has & SPVSAN_HAS_ELEMENT) {
        descriptor_name(device, table, fault.binding, fault.element, &strings.resource);
    }
    context.resource = strings.resource.name.length ? text_string(&strings.resource.name) : NULL;
    context.resource_type = strings.resource.type;
    context.resource_handle = strings.resource.handle;
    backtrace_describe(stack, &strings.stack, "\n");
    context.host_stack = text_string(&strings.stack);
    context.positions = shader ? list_positions(device, shader, &entry->record, &strings.positions) : NULL;
    context.shader_name = name_get(device, BLOCK_SHADER_NAME, entry->shader_id, &strings.shader);
    bool is_use_after_free = fault.kind == SPVSAN_KIND_DESCRIPTOR_DESTROYED || fault.kind == SPVSAN_KIND_ADDRESS_FREED;
    context.related = is_use_after_free && strings.resource.is_gone
                          ? describe_ending(&strings)
                          : find_other_access(device, shader, &entry->record, &strings);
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
