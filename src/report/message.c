#include "report/message.h"

#include "report/wording.h"
#include "sites/kinds.h"

#include <inttypes.h>
#include <spvsan/printf.h>
#include <stdlib.h>
#include <string.h>

void add_subject(struct text *text, const struct evidence *evidence, bool with_element)
{
    const spvsan_fault *fault = &evidence->report->fault;
    const char *variable = evidence->report->variable;
    bool arrayed = with_element && evidence->hit->site.flags & SITE_ARRAYED;
    bool numbered = arrayed && fault->has & SPVSAN_HAS_ELEMENT;
    if (variable && numbered) {
        text_printf(text, "'%s[%" PRIu32 "]'", variable, fault->element);
    } else {
        if (numbered)
            text_printf(text, "element %" PRIu32 " of ", fault->element);
        else if (arrayed)
            text_add(text, "an element of ");
        if (variable)
            text_printf(text, "'%s'", variable);
    }
    if (fault->has & SPVSAN_HAS_BINDING)
        text_printf(text, "%sset %" PRIu32 ", binding %" PRIu32 "%s", variable ? " (" : "", fault->set, fault->binding,
                    variable ? ")" : "");
    else if (!variable)
        text_add(text, "a variable");
}

/* Such as "read of 16 bytes". */
static void add_access(struct text *text, const struct evidence *evidence)
{
    static const char *const verbs[] = {
        [0] = "access",
        [SITE_READS] = "read",
        [SITE_WRITES] = "write",
        [SITE_READS | SITE_WRITES] = "atomic access",
    };
    text_add(text, verbs[evidence->hit->site.flags & (SITE_READS | SITE_WRITES)]);
    if (evidence->report->fault.has & SPVSAN_HAS_SIZE) {
        text_add(text, " of ");
        add_count(text, evidence->report->fault.size, "byte");
    }
}

static void explain_descriptor(const struct evidence *evidence, struct explanation *explanation)
{
    const spvsan_fault *fault = &evidence->report->fault;
    struct text *text = &explanation->message;
    if (fault->kind == SPVSAN_KIND_DESCRIPTOR_MISMATCH) {
        explain_mismatch(evidence, explanation);
    } else if (fault->kind != SPVSAN_KIND_DESCRIPTOR_INDEX) {
        add_subject(text, evidence, true);
        text_add(text, fault->kind == SPVSAN_KIND_DESCRIPTOR_UNWRITTEN
                           ? " is used, but its descriptor was never written"
                           : " is used after its resource was destroyed");
    } else {
        if (fault->has & SPVSAN_HAS_INDEX)
            text_printf(text, "index %" PRId64, fault->index);
        else
            text_add(text, "an index");
        text_add(text, " is out of bounds for ");
        add_subject(text, evidence, false);
        if (fault->has & SPVSAN_HAS_LIMIT) {
            text_add(text, ", which has ");
            add_count(text, (uint64_t)fault->limit, "descriptor");
        }
    }
}

static const char *buffer_vuid(const struct evidence *evidence)
{
    bool uniform = evidence->hit->site.need & SPVSAN_STATE_NOT_UNIFORM_BUFFER;
    if (evidence->report->context.shader_object)
        return uniform ? "VUID-*-None-08612" : "VUID-*-None-08613";
    return uniform ? "VUID-*-uniformBuffers-06935" : "VUID-*-storageBuffers-06936";
}

static void explain_buffer(const struct evidence *evidence, struct text *text)
{
    const spvsan_fault *fault = &evidence->report->fault;
    add_access(text, evidence);
    if (fault->has & SPVSAN_HAS_INDEX && hit_offset_overflowed(evidence->hit))
        text_add(text, " at an offset that is negative or 4 GiB or more");
    else if (fault->has & SPVSAN_HAS_INDEX)
        text_printf(text, " at offset %" PRId64, fault->index);
    if (fault->has & SPVSAN_HAS_INDEX && evidence->hit->site.scale > 1)
        text_printf(text, " (index %" PRId32 ", stride %" PRIu32 ")", (int32_t)evidence->hit->operands[OPERAND_INDEX],
                    evidence->hit->site.scale);
    text_add(text, " is out of bounds for ");
    add_subject(text, evidence, true);
    if (fault->has & SPVSAN_HAS_LIMIT) {
        text_add(text, ", whose bound range is ");
        add_count(text, (uint64_t)fault->limit, "byte");
    }
}

static void add_buffer(struct text *text, const spvsan_report_context *context)
{
    text_add(text, "buffer ");
    if (context->resource)
        text_printf(text, "'%s' ", context->resource);
    text_add(text, "(");
    add_count(text, context->buffer_size, "byte");
    text_printf(text, " at 0x%" PRIx64 ")", context->buffer_address);
}

static void add_distance_to_buffer(struct text *text, const spvsan_fault *fault, const spvsan_report_context *context)
{
    uint64_t offset = fault->address - context->buffer_address;
    if (fault->address < context->buffer_address) {
        text_add(text, "starts ");
        add_count(text, context->buffer_address - fault->address, "byte");
        text_add(text, " before ");
    } else if (offset == context->buffer_size) {
        text_add(text, "starts just past the end of ");
    } else if (offset > context->buffer_size) {
        text_add(text, "starts ");
        add_count(text, offset - context->buffer_size, "byte");
        text_add(text, " past the end of ");
    } else if (fault->size > context->buffer_size - offset) {
        text_add(text, "runs ");
        add_count(text, fault->size - (context->buffer_size - offset), "byte");
        text_add(text, " past the end of ");
    } else {
        text_add(text, "was made before the creation of ");
    }
    add_buffer(text, context);
}

static void explain_address(const struct evidence *evidence, struct text *text)
{
    const spvsan_fault *fault = &evidence->report->fault;
    const spvsan_report_context *context = &evidence->report->context;
    bool has_address = fault->has & SPVSAN_HAS_ADDRESS;
    bool has_buffer = has_address && context->buffer_size > 0;
    add_access(text, evidence);
    if (has_address)
        text_printf(text, " at address 0x%" PRIx64, fault->address);
    else
        text_add(text, " through a pointer");

    if (fault->kind == SPVSAN_KIND_ADDRESS_ALIGNMENT) {
        text_add(text, " is not aligned to ");
        add_count(text, evidence->hit->site.scale, "byte");
        text_add(text, ", as the shader declares");
    } else if (fault->kind == SPVSAN_KIND_ADDRESS_FREED && has_buffer) {
        text_add(text, " is inside the destroyed ");
        add_buffer(text, context);
    } else if (fault->kind == SPVSAN_KIND_ADDRESS_FREED) {
        text_add(text, " is inside a destroyed buffer");
    } else if (evidence->is_null) {
        text_add(text, " goes through a null pointer");
    } else if (has_buffer) {
        text_add(text, " ");
        add_distance_to_buffer(text, fault, context);
    } else {
        text_add(text, " is outside every buffer");
    }
}

static void explain_texel(const struct evidence *evidence, struct text *text)
{
    static const struct {
        const char *index, *limit;
    } axes[] = {
        [AXIS_X] = {"x =", "width"},
        [AXIS_Y] = {"y =", "height"},
        [AXIS_Z] = {"z =", "depth"},
        [AXIS_LAYER] = {"layer", "layer count"},
        [AXIS_LEVEL] = {"level", "level count"},
        [AXIS_SAMPLE] = {"sample", "sample count"},
    };
    const spvsan_fault *fault = &evidence->report->fault;
    uint32_t axis = evidence->hit->operands[OPERAND_DETAIL];
    bool has_axis = hit_knows(evidence->hit, OPERAND_DETAIL) && axis < COUNT_OF(axes);
    text_add(text, "texel ");
    add_access(text, evidence);
    if (fault->has & SPVSAN_HAS_INDEX)
        text_printf(text, " at %s %" PRId64, has_axis ? axes[axis].index : "index", fault->index);
    text_add(text, " is out of bounds for ");
    add_subject(text, evidence, true);
    if (fault->has & SPVSAN_HAS_LIMIT)
        text_printf(text, ", whose %s is %" PRId64, has_axis ? axes[axis].limit : "size", fault->limit);
}

static void explain_assertion(const struct evidence *evidence, struct text *text)
{
    const struct site_hit *hit = evidence->hit;
    spvsan_printf_line line = {.arguments = {1 | SPVSAN_PRINTF_STRING, hit->site.bias}};
    uint32_t count = 2, operand = 0;
    for (uint32_t tags = hit->site.need; tags; tags >>= 8) {
        uint32_t components = tags & (ASSERT_WIDE - 1), words = components << !!(tags & ASSERT_WIDE);
        if (operand + words > SPVSAN_RECORD_OPERANDS || (words && !hit_knows(hit, operand)))
            break;
        line.arguments[count++] = components | (tags & ASSERT_WIDE ? SPVSAN_PRINTF_WIDE : 0);
        while (words--)
            line.arguments[count++] = hit->operands[operand++];
    }
    line.word_count = offsetof(spvsan_printf_line, arguments) / sizeof(uint32_t) + count;
    char *formatted = spvsan_printf_format(evidence->shader, &line);
    const char *rest = formatted ? formatted : "";
    rest += strncmp(rest, ASSERT_PREFIX, strlen(ASSERT_PREFIX)) == 0 ? strlen(ASSERT_PREFIX) : 0;
    rest += strspn(rest, " ");
    text_printf(text, "assertion failed%s%s", *rest ? ": " : "", rest);
    text->failed |= !formatted;
    free(formatted);
}

/* Whether using less of the value could have kept the access in range. */
static bool may_be_partly_in_range(const struct evidence *evidence)
{
    const spvsan_fault *fault = &evidence->report->fault;
    const spvsan_report_context *context = &evidence->report->context;
    if (evidence->hit->site.rule == RULE_BUFFER)
        return !(fault->has & SPVSAN_HAS_INDEX) || !(fault->has & SPVSAN_HAS_LIMIT) ||
               (!hit_offset_overflowed(evidence->hit) && fault->index < fault->limit);
    if (!(fault->has & SPVSAN_HAS_ADDRESS))
        return true;
    return context->buffer_size && fault->address + fault->size > context->buffer_address &&
           fault->address < context->buffer_address + context->buffer_size;
}

static void add_notes(const struct evidence *evidence, struct text *note)
{
    const struct site *site = &evidence->hit->site;
    bool is_range =
        site->rule == RULE_BUFFER || (site->rule == RULE_ADDRESS && site->kind == SPVSAN_KIND_ADDRESS_BOUNDS);
    if (site->flags & SITE_WARNING)
        add_sentence(note, "Vulkan defines this access, so only strict mode reports it.");
    if (site->flags & SITE_COMPOSITE && is_range && may_be_partly_in_range(evidence))
        add_sentence(note, "The compiled shader accesses the whole vector, struct or array here, even if the source "
                           "uses only one member, so all of it must be in range.");
    uint32_t shown = site->rule == RULE_DESCRIPTOR ? 1U << OPERAND_ELEMENT : UINT32_MAX;
    if (site->logged_operands & shown & ~evidence->hit->known_operands)
        add_sentence(note, "The values are unknown because the same invocation had other faults; fix those first.");
}

void explain(const struct evidence *evidence, struct explanation *explanation)
{
    const struct site *site = &evidence->hit->site;
    const char *vuid = vuid_of_kind(site->kind);
    switch (site->rule) {
    case RULE_DESCRIPTOR:
        explain_descriptor(evidence, explanation);
        break;
    case RULE_BUFFER:
        explain_buffer(evidence, &explanation->message);
        vuid = buffer_vuid(evidence);
        break;
    case RULE_ADDRESS:
        explain_address(evidence, &explanation->message);
        break;
    case RULE_RACE:
        explain_race(evidence, explanation);
        break;
    case RULE_ASSERT:
        explain_assertion(evidence, &explanation->message);
        break;
    case RULE_TEXEL:
        explain_texel(evidence, &explanation->message);
        break;
    default:
        explain_template(evidence, &explanation->message);
    }
    add_notes(evidence, &explanation->note);
    if (!(site->flags & SITE_WARNING) && explanation->vuid.length == 0)
        add_vuid(&explanation->vuid, site->vuid ? site->vuid : vuid, evidence->report->context.command);
}
