/* Says how a descriptor differs from what the shader declares, from the NOT bits that both have. */
#include "report/message.h"

#include <string.h>

struct trait {
    uint32_t bit; /* Set in the state of a descriptor that lacks the trait. */
    const char *name;
};

/* A descriptor has one trait of each family. */
struct family {
    const char *vuid;
    struct trait traits[8]; /* Ends with zeros. */
};

static const struct family families[] = {
    {"VUID-*-None-08114",
     {{SPVSAN_STATE_NOT_UNIFORM_BUFFER, "a uniform buffer"},
      {SPVSAN_STATE_NOT_STORAGE_BUFFER, "a storage buffer"},
      {SPVSAN_STATE_NOT_SAMPLED, "a sampled image or uniform texel buffer"},
      {SPVSAN_STATE_NOT_STORAGE, "a storage image or storage texel buffer"},
      {SPVSAN_STATE_NOT_INPUT_ATTACHMENT, "an input attachment"},
      {SPVSAN_STATE_NOT_SAMPLER, "a sampler"},
      {SPVSAN_STATE_NOT_ACCELERATION_STRUCTURE, "an acceleration structure"}}},
    {"VUID-*-viewType-07752",
     {{SPVSAN_STATE_NOT_1D, "a 1D view"},
      {SPVSAN_STATE_NOT_2D, "a 2D view"},
      {SPVSAN_STATE_NOT_3D, "a 3D view"},
      {SPVSAN_STATE_NOT_CUBE, "a cube view"},
      {SPVSAN_STATE_NOT_TEXEL_BUFFER, "a texel buffer"}}},
    {"VUID-*-viewType-07752",
     {{SPVSAN_STATE_NOT_ARRAYED, "an array view"}, {SPVSAN_STATE_NOT_UNARRAYED, "a view that is no array"}}},
    {NULL,
     {{SPVSAN_STATE_NOT_MULTISAMPLED, "a multisampled image"},
      {SPVSAN_STATE_NOT_SINGLE_SAMPLED, "a single-sampled image"}}},
    {"VUID-*-format-07753",
     {{SPVSAN_STATE_NOT_FLOAT, "a float or normalized format"},
      {SPVSAN_STATE_NOT_SIGNED, "a signed integer format"},
      {SPVSAN_STATE_NOT_UNSIGNED, "an unsigned integer format"}}},
    {"VUID-*-None-06479", {{SPVSAN_STATE_NOT_COMPARABLE, "a format with depth comparison"}}},
    {"VUID-*-None-02691", {{SPVSAN_STATE_NOT_ATOMIC, "a format with atomics"}}},
    {NULL, {{SPVSAN_STATE_NOT_NORMALIZED, "a sampler with normalized coordinates"}}},
};

static const struct trait *first_trait(const struct family *family, uint32_t bits)
{
    for (const struct trait *trait = family->traits; trait->bit; trait++) {
        if (trait->bit & bits)
            return trait;
    }
    return NULL;
}

static const char *vuid_of(const struct family *family, const struct trait *wanted, uint32_t need)
{
    if (wanted->bit == SPVSAN_STATE_NOT_SINGLE_SAMPLED)
        return "VUID-RuntimeSpirv-samples-08725";
    if (wanted->bit == SPVSAN_STATE_NOT_MULTISAMPLED)
        return "VUID-RuntimeSpirv-samples-08726";
    if (wanted->bit == SPVSAN_STATE_NOT_ATOMIC && need & SPVSAN_STATE_NOT_TEXEL_BUFFER)
        return "VUID-*-None-07888";
    return family->vuid;
}

/* An unnormalized sampler has a rule each for the instruction, for its offsets, and for the view. */
static const char *unnormalized_vuid(const struct evidence *evidence)
{
    const struct ir_inst *inst =
        evidence->source ? source_instruction_at(evidence->source, evidence->report->fault.word_offset) : NULL;
    if (!inst)
        return NULL;
    if (inst->op != SpvOpImageSampleExplicitLod && inst->op != SpvOpImageSparseSampleExplicitLod)
        return strstr(ir_opcode_name(inst->op), "Sample") ? "VUID-*-None-08610" : "VUID-*-None-08609";
    const uint32_t offsets = SpvImageOperandsBiasMask | SpvImageOperandsOffsetMask | SpvImageOperandsConstOffsetMask;
    return inst->count > 2 && inst->operands[2] & offsets ? "VUID-*-None-08611" : "VUID-*-None-08609";
}

static const char *format_name(uint32_t format)
{
    const struct grammar_enumerant *known = grammar_enumerant(KIND_IMAGE_FORMAT, format);
    return known ? known->name : "no format that SPIR-V has";
}

/* Those with which the access still runs. Most have no VUID: the specification leaves their texels undefined. */
static void explain_misuse(const struct evidence *evidence, uint32_t bits, struct explanation *explanation)
{
    struct text *text = &explanation->message;
    uint32_t format = evidence->hit->site.scale;
    if (bits & SPVSAN_STATE_NOT_COMPARING) {
        text_add(text, " has a sampler without compareEnable, but the instruction compares depths");
    } else if (bits & SPVSAN_STATE_NOT_PLAIN) {
        text_add(text, " has a sampler with compareEnable, but the instruction does not compare depths");
    } else if (bits & SPVSAN_STATE_NOT_FILTERABLE) {
        text_add(text, " has a format without linear filtering, but its sampler has a linear filter or mipmap mode");
        add_vuid(&explanation->vuid, "VUID-*-magFilter-04553", evidence->report->context.command);
    } else if (format && evidence->hit->has_descriptor) {
        text_printf(text, " has a view that matches %s, but the shader declares %s",
                    format_name(evidence->record->descriptor.size), format_name(format));
    } else {
        text_add(text, " holds a descriptor that does not match the shader's type");
    }
}

void explain_mismatch(const struct evidence *evidence, struct explanation *explanation)
{
    uint32_t need = evidence->hit->site.need;
    const struct site_hit *hit = evidence->hit;
    bool is_by_bytes = hit_knows(hit, OPERAND_DETAIL) && !(hit->site.flags & SITE_LOCATION_IN_DETAIL);
    uint32_t state = hit->has_descriptor ? evidence->record->descriptor.state
                     : is_by_bytes       ? hit->operands[OPERAND_DETAIL]
                                         : 0;
    struct text *text = &explanation->message;
    add_subject(text, evidence, true);
    for (const struct family *family = families; family < families + COUNT_OF(families); family++) {
        const struct trait *wanted = first_trait(family, need & state);
        if (!wanted)
            continue;
        const struct trait *held = first_trait(family, ~state);
        if (held)
            text_printf(text, " has %s, but the shader needs %s", held->name, wanted->name);
        else
            text_printf(text, " does not have %s, which the shader needs", wanted->name);
        const char *vuid =
            wanted->bit == SPVSAN_STATE_NOT_NORMALIZED ? unnormalized_vuid(evidence) : vuid_of(family, wanted, need);
        add_vuid(&explanation->vuid, family == families && hit->site.vuid ? hit->site.vuid : vuid,
                 evidence->report->context.command);
        return;
    }
    explain_misuse(evidence, need & state, explanation);
}
