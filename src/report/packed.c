#include "report/packed.h"

#include "base/macros.h"

#include <stdlib.h>
#include <string.h>

static const size_t string_offsets[] = {
    offsetof(spvsan_report, message),
    offsetof(spvsan_report, note),
    offsetof(spvsan_report, vuid),
    offsetof(spvsan_report, instruction),
    offsetof(spvsan_report, file),
    offsetof(spvsan_report, source_line),
    offsetof(spvsan_report, function),
    offsetof(spvsan_report, variable),
    offsetof(spvsan_report, context.program),
    offsetof(spvsan_report, context.command),
    offsetof(spvsan_report, context.command_buffer),
    offsetof(spvsan_report, context.pipeline),
    offsetof(spvsan_report, context.shader_name),
    offsetof(spvsan_report, context.resource),
};

static size_t string_count(const spvsan_report *report)
{
    return COUNT_OF(string_offsets) + report->context.label_count;
}

/* The labels are numbered after the other strings. */
static const char **string_slot(const spvsan_report *report, size_t number)
{
    if (number < COUNT_OF(string_offsets))
        return (const char **)((const char *)report + string_offsets[number]);
    return (const char **)&report->context.labels[number - COUNT_OF(string_offsets)];
}

static const char *string_or_empty(const spvsan_report *report, size_t number)
{
    const char *string = *string_slot(report, number);
    return string ? string : "";
}

static char *first_string(spvsan_report *report)
{
    return (char *)(report + 1) + report->context.label_count * sizeof(const char *);
}

/* Aims the block's pointers at its own strings, which are all there, in order. */
static bool link_strings(spvsan_report *report, size_t size)
{
    report->context.labels = (const char *const *)(report + 1);
    const char *end = (const char *)report + size;
    const char *string = first_string(report);
    for (size_t i = 0; i < string_count(report); i++) {
        const char *terminator = memchr(string, '\0', (size_t)(end - string));
        if (!terminator)
            return false;
        *string_slot(report, i) = *string || i == 0 || i >= COUNT_OF(string_offsets) ? string : NULL;
        string = terminator + 1;
    }
    return true;
}

spvsan_report *report_pack(const spvsan_report *draft, size_t *size)
{
    size_t total = sizeof *draft + draft->context.label_count * sizeof(const char *);
    for (size_t i = 0; i < string_count(draft); i++)
        total += strlen(string_or_empty(draft, i)) + 1;
    spvsan_report *report = malloc(total);
    if (!report)
        return NULL;
    *report = *draft;
    char *next = first_string(report);
    for (size_t i = 0; i < string_count(draft); i++)
        next = stpcpy(next, string_or_empty(draft, i)) + 1;
    link_strings(report, total);
    if (size)
        *size = total;
    return report;
}

spvsan_report *report_unpack(const void *block, size_t size)
{
    spvsan_report *report = size >= sizeof *report ? malloc(size) : NULL;
    if (!report)
        return NULL;
    memcpy(report, block, size);
    if (report->context.label_count <= (size - sizeof *report) / sizeof(const char *) && link_strings(report, size) &&
        spvsan_kind_name(report->fault.kind) && (unsigned)report->fault.severity <= SPVSAN_SEVERITY_INFO)
        return report;
    free(report);
    return NULL;
}

void spvsan_report_destroy(spvsan_report *report)
{
    free(report);
}
