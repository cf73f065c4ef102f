#include "report/format.h"

#include "report/wording.h"

#include <stdio.h>
#include <string.h>

enum {
    FORMAT_VERSION = 1,
    FLOAT_EXPONENT_MASK = 0x7F800000,
};

static void write_nonzero(struct json *json, const char *key, uint64_t value)
{
    if (value)
        json_uint(json, key, value);
}

/* As a string, since many readers of JSON keep only 53 bits of a number. */
static void write_address(struct json *json, const char *key, uint64_t address)
{
    char digits[24];
    snprintf(digits, sizeof digits, "0x%" PRIx64, address);
    json_string(json, key, digits);
}

static void write_invocation(struct json *json, const spvsan_fault *fault)
{
    struct invocation_form form = invocation_form(fault->stage);
    json_begin_array(json, "invocation");
    for (uint32_t i = 0; i < form.count; i++) {
        uint32_t value = fault->invocation[i];
        if (!(form.floats >> i & 1)) {
            json_uint(json, NULL, value);
        } else if ((value & FLOAT_EXPONENT_MASK) == FLOAT_EXPONENT_MASK) {
            json_raw(json, NULL, "null");
        } else {
            json_raw(json, NULL, "");
            add_float(json->text, value);
        }
    }
    json_end_array(json);
}

static void write_place(struct json *json, const spvsan_report *report)
{
    json_optional_string(json, "stage", spvsan_stage_name(report->fault.stage));
    json_optional_string(json, "file", report->file);
    write_nonzero(json, "line", report->line);
    write_nonzero(json, "column", report->column);
    json_optional_string(json, "source", report->source_line);
    json_optional_string(json, "function", report->function);
    json_optional_string(json, "variable", report->variable);
    if (report->shader_hash) {
        char hash[HASH_TEXT_SIZE];
        snprintf(hash, sizeof hash, HASH_FORMAT, report->shader_hash);
        json_string(json, "shader", hash);
    }
    write_nonzero(json, "word", report->fault.word_offset);
    json_optional_string(json, "instruction", report->instruction);
}

static void write_places(struct json *json, const char *key, const spvsan_place *places, uint32_t count)
{
    if (!count)
        return;
    json_begin_array(json, key);
    for (const spvsan_place *place = places; place < places + count; place++) {
        json_begin_object(json, NULL);
        json_optional_string(json, "role", place->role);
        json_optional_string(json, "function", place->function);
        json_optional_string(json, "file", place->file);
        write_nonzero(json, "line", place->line);
        write_nonzero(json, "column", place->column);
        json_optional_string(json, "source", place->source_line);
        json_optional_string(json, "command", place->command);
        json_optional_string(json, "detail", place->detail);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_operands(struct json *json, const spvsan_fault *fault)
{
    if (fault->has & SPVSAN_HAS_BINDING) {
        json_uint(json, "set", fault->set);
        json_uint(json, "binding", fault->binding);
    }
    if (fault->has & SPVSAN_HAS_ELEMENT)
        json_uint(json, "element", fault->element);
    if (fault->has & SPVSAN_HAS_INDEX)
        json_int(json, "index", fault->index);
    if (fault->has & SPVSAN_HAS_LIMIT)
        json_int(json, "limit", fault->limit);
    if (fault->has & SPVSAN_HAS_ADDRESS)
        write_address(json, "address", fault->address);
    if (fault->has & SPVSAN_HAS_SIZE)
        json_uint(json, "size", fault->size);
    if (fault->has & SPVSAN_HAS_INVOCATION)
        write_invocation(json, fault);
}

static void write_list(struct json *json, const char *key, const char *items, const char *separator)
{
    if (!items)
        return;
    struct text item = {0};
    json_begin_array(json, key);
    for (size_t length; *items; items += length + (items[length] != '\0')) {
        text_clear(&item);
        text_add_bytes(&item, items, length = strcspn(items, separator));
        json_string(json, NULL, text_string(&item));
    }
    json_end_array(json);
    json->text->failed |= item.failed;
    text_free(&item);
}

static void write_context(struct json *json, const spvsan_report_context *context)
{
    json_optional_string(json, "program", context->program);
    write_nonzero(json, "pid", context->process_id);
    write_list(json, "arguments", context->arguments, "\n");
    if (context->has_submit) {
        json_uint(json, "frame", context->frame);
        json_uint(json, "submit", context->submit);
    }
    write_list(json, "push_constants", context->push_constants, " ");
    write_list(json, "host_stack", context->host_stack, "\n");
    json_optional_string(json, "command", context->command);
    write_nonzero(json, "command_number", context->command_number);
    json_optional_string(json, "command_buffer", context->command_buffer);
    if (context->command || context->label_count) {
        json_begin_array(json, "labels");
        for (uint32_t i = 0; i < context->label_count; i++)
            json_string(json, NULL, context->labels[i]);
        json_end_array(json);
    }
    json_optional_string(json, "pipeline", context->pipeline);
    json_optional_string(json, "shader_name", context->shader_name);
    json_optional_string(json, "resource", context->resource);
    if (context->buffer_size) {
        write_address(json, "buffer_address", context->buffer_address);
        json_uint(json, "buffer_size", context->buffer_size);
    }
}

void format_json_object(struct json *json, const char *key, const spvsan_report *report)
{
    json_begin_object(json, key);
    json_string(json, "kind", spvsan_kind_name(report->fault.kind));
    json_string(json, "severity", severity_name(report->fault.severity));
    json_string(json, "message", report->message);
    json_optional_string(json, "note", report->note);
    write_place(json, report);
    write_places(json, "stack", report->stack, report->stack_count);
    write_places(json, "related", report->related, report->related_count);
    write_operands(json, &report->fault);
    json_uint(json, "count", report->count);
    if (report->varies)
        json_bool(json, "varies", true);
    write_context(json, &report->context);
    json_optional_string(json, "vuid", report->vuid);
    json_uint(json, "version", FORMAT_VERSION);
    json_end_object(json);
}

void format_json_line(struct text *text, const spvsan_report *report)
{
    format_json_object(&(struct json){text}, NULL, report);
    text_add(text, "\n");
}
