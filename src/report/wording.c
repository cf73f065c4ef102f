#include "report/wording.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *severity_name(spvsan_severity severity)
{
    if (severity == SPVSAN_SEVERITY_ERROR)
        return "error";
    return severity == SPVSAN_SEVERITY_WARNING ? "warning" : "info";
}

void add_count(struct text *text, uint64_t count, const char *noun)
{
    text_printf(text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void add_invocation_count(struct text *text, uint64_t count)
{
    add_count(text, count, count >= SPVSAN_LOG_COUNT_LIMIT ? "or more invocation" : "invocation");
}

void add_float(struct text *text, uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    char digits[48];
    snprintf(digits, sizeof digits, "%.7g", value);
    size_t whole = isfinite(value) ? strspn(digits, "0123456789e+-") : strlen(digits);
    text_add_bytes(text, digits, whole);
    if (digits[whole])
        text_printf(text, ".%s", digits + whole + strcspn(digits + whole, "0123456789"));
}

void add_sentence(struct text *text, const char *sentence)
{
    text_printf(text, "%s%s", text->length ? " " : "", sentence);
}

struct invocation_form invocation_form(spvsan_stage stage)
{
    switch (stage) {
    case SPVSAN_STAGE_VERTEX:
        return (struct invocation_form){"vertex #, instance #", 2, 0};
    case SPVSAN_STAGE_TESS_CONTROL:
    case SPVSAN_STAGE_GEOMETRY:
        return (struct invocation_form){"primitive #, invocation #", 2, 0};
    case SPVSAN_STAGE_TESS_EVALUATION:
        return (struct invocation_form){"primitive # at (#, #)", 3, 2 | 4};
    case SPVSAN_STAGE_FRAGMENT:
        return (struct invocation_form){"the fragment at (#, #)", 2, 1 | 2};
    case SPVSAN_STAGE_COMPUTE:
    case SPVSAN_STAGE_TASK:
    case SPVSAN_STAGE_MESH:
        return (struct invocation_form){"global id (#, #, #)", 3, 0};
    default:
        return (struct invocation_form){"launch id (#, #, #)", 3, 0};
    }
}
