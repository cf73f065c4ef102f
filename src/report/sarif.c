/* SARIF 2.1.0, which code-scanning services and editors read. Each kind is a rule. */
#include "report/results.h"

#include "base/platform.h"
#include "report/wording.h"
#include "sites/kinds.h"

#include <stdio.h>
#include <string.h>

static void write_text_object(struct json *json, const char *key, const char *text)
{
    json_begin_object(json, key);
    json_string(json, "text", text);
    json_end_object(json);
}

/* In a message, braces would be placeholders and brackets could form links. */
static void write_message(struct json *json, const char *message, const char *note)
{
    struct text raw = {0};
    struct text escaped = {0};
    text_printf(&raw, "%s%s%s", message, note ? ". " : "", note ? note : "");
    bool could_link = strstr(text_string(&raw), "](") != NULL;
    for (const char *next = text_string(&raw); *next; next++) {
        if (*next == '{' || *next == '}')
            text_add_bytes(&escaped, next, 1);
        else if (could_link && strchr("[]\\", *next))
            text_add(&escaped, "\\");
        text_add_bytes(&escaped, next, 1);
    }
    write_text_object(json, "message", text_string(&escaped));
    json->text->failed |= raw.failed || escaped.failed;
    text_free(&escaped);
    text_free(&raw);
}

/* Relative to the working folder where it can be, since services match it against a repository's files. */
static void write_uri(struct json *json, const char *file)
{
    static const char unreserved[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    const char *relative = platform_path_below_here(file);
    struct text uri = {0};
    bool has_drive = !relative && file[0] && file[1] == ':';
    if (!relative)
        text_printf(&uri, has_drive ? "file:///%.2s" : "file://", file);
    for (const char *next = relative ? relative : file + 2 * has_drive; *next; next++) {
        if (*next == '\\')
            text_add(&uri, uri.length ? "/" : "");
        else
            text_printf(&uri, strchr(unreserved, *next) ? "%c" : "%%%02X", (unsigned char)*next);
    }
    json_string(json, "uri", text_string(&uri));
    json->text->failed |= uri.failed;
    text_free(&uri);
}

/* GitHub refuses a whole file if one result has none. So a report with no source file is placed in its module, under
 * the name that --dump-shaders gives it, or else in the program. */
static void write_physical_location(struct json *json, const spvsan_report *report)
{
    char module[HASH_TEXT_SIZE + sizeof ".before.spv"];
    snprintf(module, sizeof module, HASH_FORMAT ".before.spv", report->shader_hash);
    const char *program = report->context.program ? report->context.program : "spvsan";
    json_begin_object(json, "physicalLocation");
    json_begin_object(json, "artifactLocation");
    write_uri(json, report->file ? report->file : report->shader_hash ? module : program);
    json_end_object(json);
    json_begin_object(json, "region");
    json_uint(json, "startLine", MAX(report->line, 1));
    if (report->line && report->column)
        json_uint(json, "startColumn", report->column);
    json_end_object(json);
    if (report->line && report->source_line) {
        json_begin_object(json, "contextRegion");
        json_uint(json, "startLine", report->line);
        write_text_object(json, "snippet", report->source_line);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_locations(struct json *json, const spvsan_report *report)
{
    char shader[HASH_TEXT_SIZE];
    snprintf(shader, sizeof shader, HASH_FORMAT, report->shader_hash);
    json_begin_array(json, "locations");
    json_begin_object(json, NULL);
    write_physical_location(json, report);
    json_begin_array(json, "logicalLocations");
    json_begin_object(json, NULL);
    json_string(json, "name", report->function ? report->function : shader);
    json_string(json, "kind", report->function ? "function" : "module");
    json_end_object(json);
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
}

static void write_place(struct json *json, const char *key, const spvsan_report *report, const spvsan_place *place)
{
    json_begin_object(json, key);
    write_physical_location(json, &(spvsan_report){.shader_hash = report->shader_hash,
                                                   .file = place->file,
                                                   .line = place->line,
                                                   .column = place->column,
                                                   .source_line = place->source_line});
    if (place->role || place->function)
        write_message(json, place->role ? place->role : place->function,
                      place->detail ? place->detail : place->command);
    json_end_object(json);
}

static void write_other_places(struct json *json, const spvsan_report *report)
{
    json_begin_array(json, "relatedLocations");
    for (uint32_t i = 0; i < report->related_count; i++)
        write_place(json, NULL, report, &report->related[i]);
    json_end_array(json);
    if (report->stack_count < 2)
        return;
    json_begin_array(json, "stacks");
    json_begin_object(json, NULL);
    json_begin_array(json, "frames");
    for (uint32_t i = 0; i < report->stack_count; i++) {
        json_begin_object(json, NULL);
        write_place(json, "location", report, &report->stack[i]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
}

static void write_result(struct json *json, const struct collected *item)
{
    const spvsan_report *report = item->report;
    spvsan_severity severity = report->fault.severity;
    json_begin_object(json, NULL);
    json_string(json, "ruleId", spvsan_kind_name(report->fault.kind));
    json_uint(json, "ruleIndex", report->fault.kind);
    json_string(json, "level", severity == SPVSAN_SEVERITY_INFO ? "note" : severity_name(severity));
    write_message(json, report->message, report->note);
    if (report->shader_hash)
        write_locations(json, report);
    write_other_places(json, report);
    json_uint(json, "occurrenceCount", MAX(report->count, 1));

    char key[HASH_TEXT_SIZE];
    snprintf(key, sizeof key, HASH_FORMAT, item->key);
    json_begin_object(json, "partialFingerprints");
    json_string(json, "shaderInstructionKind/v1", key);
    snprintf(key, sizeof key, HASH_FORMAT, report_fingerprint(report));
    json_string(json, "sourceStackKind/v1", key);
    json_end_object(json);
    format_json_object(json, "properties", report);
    json_end_object(json);
}

static void write_tool(struct json *json)
{
    json_begin_object(json, "tool");
    json_begin_object(json, "driver");
    json_string(json, "name", "spvsan");
    json_string(json, "semanticVersion", SPVSAN_VERSION);
    json_begin_array(json, "rules");
    for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++) {
        json_begin_object(json, NULL);
        json_string(json, "id", spvsan_kind_name(kind));
        write_text_object(json, "shortDescription", kind_description(kind));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
}

static void write_invocation(struct json *json, const struct results *results)
{
    static const char *const levels[] = {
        [REMARK_BLIND_SPOT] = "note", [REMARK_NOTICE] = "warning", [REMARK_PROBLEM] = "error"};
    bool successful = results->tally->instances > 0;
    json_begin_array(json, "invocations");
    json_begin_object(json, NULL);
    json_begin_array(json, "toolExecutionNotifications");
    array_foreach(remark, &results->remarks) {
        successful &= remark->type != REMARK_PROBLEM;
        json_begin_object(json, NULL);
        json_string(json, "level", levels[remark->type]);
        write_message(json, remark->text, NULL);
        json_end_object(json);
    }
    json_end_array(json);
    json_bool(json, "executionSuccessful", successful);
    json_end_object(json);
    json_end_array(json);
}

void format_sarif(struct text *text, const struct results *results)
{
    struct json json = {text, .indented = true};
    json_begin_object(&json, NULL);
    json_string(&json, "$schema",
                "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
    json_string(&json, "version", "2.1.0");
    json_begin_array(&json, "runs");
    json_begin_object(&json, NULL);
    write_tool(&json);
    write_invocation(&json, results);
    json_string(&json, "columnKind", "unicodeCodePoints");
    json_begin_array(&json, "results");
    const struct collection *reports = results->of_process ? results->of_process : &results->reports;
    array_foreach(item, &reports->items) {
        if (!(*item)->suppressed && !is_printed_line(&(*item)->report->fault))
            write_result(&json, *item);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_array(&json);
    json_end_object(&json);
    text_add(text, "\n");
}
