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

const char *kind_description(spvsan_kind kind)
{
    static const char *const descriptions[SPVSAN_KIND_COUNT] = {
        [SPVSAN_KIND_DESCRIPTOR_INDEX] = "An index lies outside an array of descriptors",
        [SPVSAN_KIND_DESCRIPTOR_UNWRITTEN] = "A descriptor is used that was never written",
        [SPVSAN_KIND_DESCRIPTOR_DESTROYED] = "A descriptor is used after its resource was destroyed",
        [SPVSAN_KIND_DESCRIPTOR_MISMATCH] = "A descriptor is not of the type that the shader declares",
        [SPVSAN_KIND_BUFFER_BOUNDS] = "An access leaves a buffer's bound range",
        [SPVSAN_KIND_TEXEL_BOUNDS] = "A texel lies outside its image or buffer view",
        [SPVSAN_KIND_ADDRESS_BOUNDS] = "A pointer leads outside every buffer",
        [SPVSAN_KIND_ADDRESS_FREED] = "A pointer leads into a destroyed buffer",
        [SPVSAN_KIND_ADDRESS_ALIGNMENT] = "A pointer lacks the alignment that the shader declares",
        [SPVSAN_KIND_ARRAY_BOUNDS] = "An index lies outside an array, vector or matrix",
        [SPVSAN_KIND_INVALID_OPCODE] = "An instruction is not allowed in its stage",
        [SPVSAN_KIND_SHARED_RACE] = "Invocations race on workgroup memory",
        [SPVSAN_KIND_SHARED_UNINITIALIZED] = "Workgroup memory is read before it is written",
        [SPVSAN_KIND_NONUNIFORM_INDEX] = "A descriptor index diverges without the NonUniform decoration",
        [SPVSAN_KIND_ARITHMETIC] = "An integer division is undefined, or unreachable code is reached",
        [SPVSAN_KIND_UNDEFINED_VALUE] = "An operation has no defined result for its operands",
        [SPVSAN_KIND_NON_FINITE] = "A position or colour output is NaN or infinite",
        [SPVSAN_KIND_ENDLESS_LOOP] = "A loop does not end",
        [SPVSAN_KIND_RAY_PARAMETER] = "A ray has illegal operands",
        [SPVSAN_KIND_MESH_OUTPUT] = "A mesh shader outputs more than it declares",
        [SPVSAN_KIND_INDIRECT_ARGUMENT] = "An indirect command's arguments are illegal",
        [SPVSAN_KIND_VERTEX_FETCH] = "A vertex attribute lies outside its buffer",
        [SPVSAN_KIND_PRINTF] = "A shader printed a line",
        [SPVSAN_KIND_UNCHECKED] = "A shader or command ran without checks",
    };
    return descriptions[kind];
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

void add_kinds(struct text *text, spvsan_kinds kinds, const char *separator)
{
    for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++) {
        if (kinds & SPVSAN_KIND_BIT(kind))
            text_printf(text, "%s%s", kinds & (SPVSAN_KIND_BIT(kind) - 1) ? separator : "", spvsan_kind_name(kind));
    }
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
