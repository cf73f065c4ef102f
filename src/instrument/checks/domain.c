/* undefined-value: operands for which the SPIR-V or GLSL.std.450 specification leaves the result undefined. */
#include "instrument/checks/checks.h"

#include "instrument/emit/numbers.h"
#include "instrument/shadow/tags.h"
#include <string.h>

static struct birth test_shift(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t component)
{
    const struct ir_inst *inst = origin->inst;
    uint32_t width = number_width(pass, inst->operands[0]);
    if (pass_range(pass, inst->operands[1], inst).max < width)
        return (struct birth){ir_false(b)};
    ir_id amount = pass_index(pass, b, number_component(pass, b, inst->operands[1], component));
    ir_id limit = ir_imm(b, width);
    return (struct birth){ir_uge(b, amount, limit), {amount, limit}};
}

/* In the type of `like`, which has 32 or 64 bits. */
static ir_id power_of_two(struct pass *pass, ir_id like, uint32_t exponent, bool is_negative)
{
    uint32_t width = number_width(pass, like);
    uint64_t bits = width == 64 ? (uint64_t)(1023 + exponent) << 52 : (uint64_t)(127 + exponent) << 23;
    return ir_constant(pass->module, ir_type_of(pass->module, like)->id, bits | (uint64_t)is_negative << (width - 1));
}

static struct birth test_conversion(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                    uint32_t component)
{
    const struct ir_inst *inst = origin->inst;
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
    return (struct birth){ir_or(b, is_outside, float_is_nan(b, bits)), {bits, ir_imm(b, width)}};
}

static struct birth test_bit_field(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                   uint32_t component)
{
    (void)component;
    const struct ir_inst *inst = origin->inst;
    ir_id offset = ir_operand(b->module, inst, inst->count - 2U), count = ir_operand(b->module, inst, inst->count - 1U);
    uint32_t width = number_width(pass, inst->id);
    if ((uint64_t)pass_range(pass, offset, inst).max + pass_range(pass, count, inst).max <= width)
        return (struct birth){ir_false(b)};
    offset = pass_index(pass, b, offset);
    count = pass_index(pass, b, count);
    ir_id is_outside = ir_or(b, ir_ugt_imm(b, offset, width), ir_ugt(b, count, ir_isub(b, ir_imm(b, width), offset)));
    return (struct birth){is_outside, {offset, count}};
}

static struct birth test_integer_clamp(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                       uint32_t component)
{
    const struct ir_inst *inst = origin->inst;
    ir_id low = number_component(pass, b, ir_operand(b->module, inst, 3), component);
    ir_id high = number_component(pass, b, ir_operand(b->module, inst, 4), component);
    ir_id is_reversed = inst->operands[1] == GLSLstd450SClamp ? ir_not(b, ir_sle(b, low, high)) : ir_ugt(b, low, high);
    return (struct birth){is_reversed, {pass_index(pass, b, low), pass_index(pass, b, high)}};
}

static struct birth test_negative_remainder(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                            uint32_t component)
{
    struct birth birth = {ir_false(b)};
    for (size_t i = 0; i < 2 && !(pass->params.pipeline & SPVSAN_PIPELINE_SIGNED_REMAINDERS); i++) {
        ir_id operand = ir_operand(b->module, origin->inst, (uint32_t)i),
              value = number_component(pass, b, operand, component);
        if (pass_range(pass, operand, origin->inst).max > INT32_MAX)
            birth.when = ir_or(b, birth.when, ir_not(b, ir_sle(b, ir_imm_like(b, value, 0), value)));
        birth.shown[i] = pass_index(pass, b, value);
    }
    return birth;
}

static struct birth test_exponent(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                  uint32_t component)
{
    const struct ir_inst *inst = origin->inst;
    ir_id exponent = pass_index(pass, b, number_component(pass, b, ir_operand(b->module, inst, 3), component));
    uint32_t width = number_width(pass, inst->id);
    return (struct birth){ir_not(b, ir_sle_imm(b, exponent, width == 64 ? 1024 : width == 32 ? 128 : 16)), {exponent}};
}

static struct birth test_matrix_inverse(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                        uint32_t leaf)
{
    (void)pass, (void)leaf;
    ir_id matrix = ir_operand(b->module, origin->inst, 2);
    ir_id determinant =
        ir_glsl(b, GLSLstd450Determinant, ir_scalar_type(b->module, ir_type_of(b->module, matrix))->id, matrix);
    return (struct birth){ir_feq_imm(b, determinant, 0)};
}

static ir_id float_one(struct ir_builder *b, ir_id like)
{
    uint32_t bytes = ir_widest_scalar(b->module, ir_type_of(b->module, like));
    return ir_imm_like(b, like, bytes == 8 ? 0x3FF0000000000000 : bytes == 4 ? FLOAT_ONE_BITS : 0x3C00);
}

/* Of the instructions of GLSL.std.450 on floats, and of remainders. */
static ir_id is_outside_domain(struct pass *pass, struct ir_builder *b, uint32_t number, const ir_id x[3])
{
    ir_id has_nan = ir_false(b);
    switch (number) {
    case GLSLstd450Sqrt:
        return ir_flt_imm(b, x[0], 0);
    case GLSLstd450InverseSqrt:
    case GLSLstd450Log:
    case GLSLstd450Log2:
        return ir_fle_imm(b, x[0], 0);
    case GLSLstd450Asin:
    case GLSLstd450Acos:
    case GLSLstd450Atanh: {
        ir_id magnitude = ir_glsl(b, GLSLstd450FAbs, ir_type_of(b->module, x[0])->id, x[0]);
        return (number == GLSLstd450Atanh ? ir_fle : ir_flt)(b, float_one(b, x[0]), magnitude);
    }
    case GLSLstd450Acosh:
        return ir_flt(b, x[0], float_one(b, x[0]));
    case GLSLstd450Pow:
        return ir_or(b, ir_flt_imm(b, x[0], 0), ir_and(b, ir_feq_imm(b, x[0], 0), ir_fle_imm(b, x[1], 0)));
    case GLSLstd450Atan2:
        return ir_and(b, ir_feq_imm(b, x[0], 0), ir_feq_imm(b, x[1], 0));
    case GLSLstd450SmoothStep:
        return ir_fge(b, x[0], x[1]);
    case GLSLstd450FrexpStruct:
    case GLSLstd450Frexp:
        return ir_and_not(b, float_is_not_finite(b, float_bits(pass, b, x[0], 0)),
                          number_width(pass, x[0]) == 64 ? ir_true(b) : ir_false(b));
    case GLSLstd450FMin:
    case GLSLstd450FMax:
    case GLSLstd450FClamp:
        for (size_t i = 0; i < 3 && x[i]; i++)
            has_nan = ir_or(b, has_nan, float_is_nan(b, float_bits(pass, b, x[i], 0)));
        return has_nan;
    default:
        return ir_feq_imm(b, x[1], 0);
    }
}

static struct birth test_floats(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    const struct ir_inst *inst = origin->inst;
    uint32_t first = inst->op == SpvOpExtInst ? 2 : 0, number = first ? inst->operands[1] : 0;
    bool has_one = number == GLSLstd450Frexp || number == GLSLstd450FrexpStruct;
    ir_id x[3] = {0};
    for (uint32_t i = 0; i < 3 && first + i < inst->count && !(i && has_one); i++) {
        ir_id operand = inst->operands[first + i];
        x[i] = number_component(pass, b, operand, leaf % ir_component_count(b->module, ir_type_of(b->module, operand)));
        number_width(pass, operand);
    }
    if (!x[0] || (!x[1] && strstr(origin->site.message, "{3")))
        ir_malformed(b->module, inst, "an operand is missing");
    struct birth birth = {is_outside_domain(pass, b, number, x)};
    for (size_t i = 0; i < 2 && strstr(origin->site.message, i ? "{3" : "{2"); i++)
        birth.shown[i] = float_bits(pass, b, x[i], 0);
    return birth;
}

static struct birth test_float_clamp(struct pass *pass, struct ir_builder *b, const struct origin *origin,
                                     uint32_t component)
{
    ir_id low = number_component(pass, b, ir_operand(b->module, origin->inst, 3), component);
    ir_id high = number_component(pass, b, ir_operand(b->module, origin->inst, 4), component);
    return (struct birth){ir_flt(b, high, low), {float_bits(pass, b, low, 0), float_bits(pass, b, high, 0)}};
}

static const struct rule {
    SpvOp op;
    uint32_t glsl; /* With OpExtInst. */
    struct birth (*test)(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf);
    const char *message;
} rules[] = {
#define SHIFT_MESSAGE "shift by {2:i} is undefined for a {3}-bit integer"
#define FIELD_MESSAGE "a field of {3:i} bits at bit {2:i} does not fit its integer"
#define GLSL(name) SpvOpExtInst, GLSLstd450##name
    {SpvOpShiftLeftLogical, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpShiftRightLogical, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpShiftRightArithmetic, 0, test_shift, SHIFT_MESSAGE},
    {SpvOpBitFieldInsert, 0, test_bit_field, FIELD_MESSAGE},
    {SpvOpBitFieldSExtract, 0, test_bit_field, FIELD_MESSAGE},
    {SpvOpBitFieldUExtract, 0, test_bit_field, FIELD_MESSAGE},
    {SpvOpConvertFToS, 0, test_conversion, "{2:f} does not fit a signed {3}-bit integer"},
    {SpvOpConvertFToU, 0, test_conversion, "{2:f} does not fit an unsigned {3}-bit integer"},
    {SpvOpFMod, 0, test_floats, "mod({2:f}, {3:f}) is undefined"},
    {SpvOpFRem, 0, test_floats, "fmod({2:f}, {3:f}) is undefined"},
    {SpvOpSMod, 0, test_negative_remainder,
     "the remainder of {2:i} by {3:i} is undefined without the maintenance8 feature, since one is negative"},
    {SpvOpSRem, 0, test_negative_remainder,
     "the remainder of {2:i} by {3:i} is undefined without the maintenance8 feature, since one is negative"},
    {GLSL(Sqrt), test_floats, "sqrt({2:f}) is undefined"},
    {GLSL(InverseSqrt), test_floats, "inversesqrt({2:f}) is undefined"},
    {GLSL(Log), test_floats, "log({2:f}) is undefined"},
    {GLSL(Log2), test_floats, "log2({2:f}) is undefined"},
    {GLSL(Asin), test_floats, "asin({2:f}) is undefined"},
    {GLSL(Acos), test_floats, "acos({2:f}) is undefined"},
    {GLSL(Acosh), test_floats, "acosh({2:f}) is undefined"},
    {GLSL(Atanh), test_floats, "atanh({2:f}) is undefined"},
    {GLSL(Pow), test_floats, "pow({2:f}, {3:f}) is undefined"},
    {GLSL(Atan2), test_floats, "atan2(0, 0) is undefined"},
    {GLSL(SmoothStep), test_floats, "smoothstep is undefined from {2:f} to {3:f}: its edges must rise"},
    {GLSL(Frexp), test_floats, "frexp({2:f}) is undefined"},
    {GLSL(FrexpStruct), test_floats, "frexp({2:f}) is undefined"},
    {GLSL(Ldexp), test_exponent, "ldexp is undefined for an exponent of {2:i}"},
    {GLSL(MatrixInverse), test_matrix_inverse, "the inverse of a singular matrix is undefined"},
    {GLSL(FMin), test_floats, "min of a NaN is undefined"},
    {GLSL(FMax), test_floats, "max of a NaN is undefined"},
    {GLSL(FClamp), test_floats, "clamp of a NaN is undefined"},
    {GLSL(FClamp), test_float_clamp, "clamp is undefined from {2:f} to {3:f}: its minimum is above its maximum"},
    {GLSL(NClamp), test_float_clamp, "clamp is undefined from {2:f} to {3:f}: its minimum is above its maximum"},
    {GLSL(UClamp), test_integer_clamp, "clamp is undefined from {2} to {3}: its minimum is above its maximum"},
    {GLSL(SClamp), test_integer_clamp, "clamp is undefined from {2:i} to {3:i}: its minimum is above its maximum"},
};

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    uint32_t glsl = ir_is_extended(b->module, inst, "GLSL.std.450") ? inst->operands[1] : 0;
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->op == inst->op && rule->glsl == glsl && (glsl || number_has_components(pass, inst)))
            origin_add(pass, (struct origin){
                                 inst, {.kind = SPVSAN_KIND_UNDEFINED_VALUE, .message = rule->message}, rule->test});
    }
}

void check_domains(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_UNDEFINED_VALUE))
        pass_each_instruction(pass, check_instruction);
}
