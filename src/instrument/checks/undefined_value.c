/* undefined-value: operands for which an instruction's result is undefined. Nothing is changed. */
#include "instrument/checks/checks.h"

#include "instrument/emit/numbers.h"

/* What one component of an instruction shows. */
struct outcome {
    ir_id is_undefined;
    ir_id shown[2]; /* The message's {2} and {3}. */
};

typedef struct outcome (*component_test)(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                                         uint32_t component);

static struct outcome test_shift(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                                 uint32_t component)
{
    uint32_t width = number_width(pass, inst->operands[0]);
    if (pass_range(pass, inst->operands[1], inst).max < width)
        return (struct outcome){ir_false(b)};
    ir_id amount = pass_index(pass, b, number_component(pass, b, inst->operands[1], component));
    ir_id limit = ir_imm(b, width);
    return (struct outcome){ir_uge(b, amount, limit), {amount, limit}};
}

/* In the type of `like`, which has 32 or 64 bits. */
static ir_id power_of_two(struct pass *pass, ir_id like, uint32_t exponent, bool is_negative)
{
    uint32_t width = number_width(pass, like);
    uint64_t bits = width == 64 ? (uint64_t)(1023 + exponent) << 52 : (uint64_t)(127 + exponent) << 23;
    return ir_constant(pass->module, ir_type_of(pass->module, like)->id, bits | (uint64_t)is_negative << (width - 1));
}

static struct outcome test_conversion(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                                      uint32_t component)
{
    ir_id value = ir_component(b, inst->operands[0], component);
    if (number_width(pass, value) < 32)
        value = float_to_single(b, value);
    ir_id type = ir_type_of(pass->module, value)->id;
    bool is_signed = inst->op == SpvOpConvertFToS;
    uint32_t width = number_width(pass, inst->id);
    ir_id lowest = is_signed ? power_of_two(pass, value, width - 1, true) : ir_null(pass->module, type);
    ir_id past_highest = power_of_two(pass, value, width - is_signed, false);

    ir_id whole = ir_glsl(b, GLSLstd450Trunc, type, value);
    ir_id is_below = ir_flt(b, whole, lowest);
    ir_id is_outside = ir_or(b, is_below, ir_fge(b, whole, past_highest));
    ir_id bits = float_bits(pass, b, value, 0);
    return (struct outcome){ir_or(b, is_outside, float_is_nan(b, bits)), {bits, ir_imm(b, width)}};
}

/* The two arguments of pow or atan2. */
static struct outcome test_domain(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                                  uint32_t component)
{
    bool is_power = inst->operands[1] == GLSLstd450Pow;
    ir_id first = ir_component(b, ir_operand(pass->module, inst, 2), component);
    ir_id second = ir_component(b, ir_operand(pass->module, inst, 3), component);
    struct outcome outcome = {ir_feq_imm(b, first, 0)};
    outcome.is_undefined = ir_and(b, outcome.is_undefined, (is_power ? ir_fle_imm : ir_feq_imm)(b, second, 0));
    if (!is_power)
        return outcome;
    outcome.is_undefined = ir_or(b, outcome.is_undefined, ir_flt_imm(b, first, 0));
    outcome.shown[0] = float_bits(pass, b, first, 0);
    outcome.shown[1] = float_bits(pass, b, second, 0);
    return outcome;
}

static struct outcome test_for_nan(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst,
                                   uint32_t component)
{
    ir_id has_nan = ir_false(b);
    for (uint32_t i = 2; i < inst->count; i++)
        has_nan = ir_or(b, has_nan, float_is_nan(b, float_bits(pass, b, inst->operands[i], component)));
    return (struct outcome){has_nan};
}

static const struct rule {
    SpvOp op;
    uint32_t glsl; /* With OpExtInst. */
    component_test test;
    const char *message;
} rules[] = {
#define SHIFT_MESSAGE "shift by {2:i} is undefined for a {3}-bit integer"
    {SpvOpShiftLeftLogical, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpShiftRightLogical, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpShiftRightArithmetic, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpConvertFToS, 0, test_conversion, "{2:f} does not fit a signed {3}-bit integer"},
    {SpvOpConvertFToU, 0, test_conversion, "{2:f} does not fit an unsigned {3}-bit integer"},
    {SpvOpExtInst, GLSLstd450Pow, test_domain, "pow({2:f}, {3:f}) is undefined"},
    {SpvOpExtInst, GLSLstd450Atan2, test_domain, "atan2(0, 0) is undefined"},
    {SpvOpExtInst, GLSLstd450FMin, test_for_nan, "min of a NaN is undefined"},
    {SpvOpExtInst, GLSLstd450FMax, test_for_nan, "max of a NaN is undefined"},
    {SpvOpExtInst, GLSLstd450FClamp, test_for_nan, "clamp of a NaN is undefined"},
};

/* The report shows the first component that is undefined. */
static void apply(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, const struct rule *rule)
{
    struct ir_module *module = pass->module;
    struct fault fault = {inst, {.kind = SPVSAN_KIND_UNDEFINED_VALUE, .message = rule->message}, ir_false(b)};
    for (uint32_t component = ir_component_count(module, ir_def(module, inst->type)); component-- > 0;) {
        struct outcome outcome = rule->test(pass, b, inst, component);
        fault.when = ir_or(b, fault.when, outcome.is_undefined);
        for (size_t i = 0; i < COUNT_OF(outcome.shown) && outcome.shown[i]; i++) {
            ir_id *kept = &fault.operands[OPERAND_INDEX + i];
            *kept = *kept ? ir_select(b, outcome.is_undefined, outcome.shown[i], *kept) : outcome.shown[i];
        }
    }
    report_fault(pass, b, &fault);
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    uint32_t glsl = ir_is_extended(pass->module, inst, "GLSL.std.450") ? inst->operands[1] : 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->op == inst->op && rule->glsl == glsl && number_has_components(pass, inst))
            apply(pass, b, inst, rule);
    }
}

void check_undefined_values(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_UNDEFINED_VALUE))
        pass_each_instruction(pass, check_instruction);
}
