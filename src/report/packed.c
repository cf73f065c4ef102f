#include "report/packed.h"

#include "base/macros.h"
#include "base/strings.h"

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
    offsetof(spvsan_report, context.arguments),
    offsetof(spvsan_report, context.push_constants),
    offsetof(spvsan_report, context.host_stack),
    offsetof(spvsan_report, context.positions),
    offsetof(spvsan_report, excerpt),

};

static const size_t place_offsets[] = {
    offsetof(spvsan_place, role),        offsetof(spvsan_place, function), offsetof(spvsan_place, file),
    offsetof(spvsan_place, source_line), offsetof(spvsan_place, command),  offsetof(spvsan_place, detail),
};

static size_t place_count(const spvsan_report *report)
{
    return (size_t)report->stack_count + report->related_count;
}

static size_t first_label(const spvsan_report *report)
{
    return COUNT_OF(string_offsets) + place_count(report) * COUNT_OF(place_offsets);
}

static size_t string_count(const spvsan_report *report)
{
    return first_label(report) + report->context.label_count;
}

/* The report's own come first, then those of its places, then the labels. */
static const char **string_slot(const spvsan_report *report, size_t number)
{
    if (number < COUNT_OF(string_offsets))
        return (const char **)((const char *)report + string_offsets[number]);
    if (number >= first_label(report))
        return (const char **)&report->context.labels[number - first_label(report)];
    number -= COUNT_OF(string_offsets);
    size_t index = number / COUNT_OF(place_offsets);
    const spvsan_place *place =
        index < report->stack_count ? &report->stack[index] : &report->related[index - report->stack_count];
    return (const char **)((const char *)place + place_offsets[number % COUNT_OF(place_offsets)]);
}

static size_t fixed_size(const spvsan_report *report)
{
    return sizeof *report + place_count(report) * sizeof(spvsan_place) +
           report->context.label_count * sizeof(const char *);
}

static const char *string_or_empty(const spvsan_report *report, size_t number)
{
    const char *string = *string_slot(report, number);
    return string ? string : "";
}

static char *first_string(spvsan_report *report)
{
    return (char *)report + fixed_size(report);
}

/* Aims the block's pointers at its own strings, which are all there, in order. */
static bool link_strings(spvsan_report *report, size_t size)
{
    report->stack = (const spvsan_place *)(report + 1);
    report->related = report->stack + report->stack_count;
    report->context.labels = (const char *const *)(report->related + report->related_count);
    const char *end = (const char *)report + size;
    const char *string = first_string(report);
    for (size_t i = 0; i < string_count(report); i++) {
        const char *terminator = memchr(string, '\0', (size_t)(end - string));
        if (!terminator)
            return false;
        *string_slot(report, i) = *string || i == 0 || i >= first_label(report) ? string : NULL;
        string = terminator + 1;
    }
    return true;
}

spvsan_report *report_pack(const spvsan_report *draft, size_t *size)
{
    size_t total = fixed_size(draft);
    for (size_t i = 0; i < string_count(draft); i++)
        total += strlen(string_or_empty(draft, i)) + 1;
    spvsan_report *report = malloc(total);
    if (!report)
        return NULL;
    *report = *draft;
    for (size_t i = 0; i < place_count(draft); i++)
        ((spvsan_place *)(report + 1))[i] =
            i < draft->stack_count ? draft->stack[i] : draft->related[i - draft->stack_count];
    char *next = first_string(report);
    for (size_t i = 0; i < string_count(draft); i++)
        next = copy_string(next, string_or_empty(draft, i)) + 1;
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
    if (fixed_size(report) <= size && link_strings(report, size) && spvsan_kind_name(report->fault.kind) &&
        (unsigned)report->fault.severity <= SPVSAN_SEVERITY_INFO)
        return report;
    free(report);
    return NULL;
}

void spvsan_report_destroy(spvsan_report *report)
{
    free(report);
}
