#include "instrument/emit/numbers.h"

#define SIGN_BIT 0x80000000U
#define INFINITY_BITS 0x7F800000U

uint32_t number_width(const struct pass *pass, ir_id value)
{
    const struct ir_inst *type = ir_scalar_type(pass->module, ir_type_of(pass->module, value));
    if ((type->op != SpvOpTypeInt && type->op != SpvOpTypeFloat) || type->operands[0] - 1 >= 64)
        ir_malformed(pass->module, ir_def(pass->module, value), "%%%u is used as a number", value);
    return type->operands[0];
}

bool number_has_components(struct pass *pass, const struct ir_inst *inst)
{
    const struct ir_inst *type = ir_def(pass->module, inst->type);
    if (ir_is_scalar_type(type) || type->op == SpvOpTypeVector)
        return true;
    pass_note_blind_spot(pass, inst, "arithmetic on cooperative matrices and long vectors is not checked");
    return false;
}

bool number_constant(const struct pass *pass, ir_id value, uint32_t component, uint64_t *bits)
{
    value = range_original(pass->ranges, value);
    return constant_value(pass->constants, value, bits) || constant_component(pass->constants, value, component, bits);
}

ir_id number_component(const struct pass *pass, struct ir_builder *b, ir_id value, uint32_t component)
{
    uint64_t bits;
    if (!number_constant(pass, value, component, &bits))
        return ir_component(b, value, component);
    return ir_constant(b->module, ir_scalar_type(b->module, ir_type_of(b->module, value))->id, bits);
}

ir_id float_to_single(struct ir_builder *b, ir_id value)
{
    struct ir_module *module = b->module;
    struct ir_inst *type = ir_type_of(module, value);
    if (ir_widest_scalar(module, type) == sizeof(float))
        return value;
    return ir_emit(b, SpvOpFConvert, ir_type_vector(module, ir_type_float(module), ir_component_count(module, type)),
                   value);
}

ir_id float_bits(const struct pass *pass, struct ir_builder *b, ir_id value, uint32_t component)
{
    uint64_t bits;
    if (number_width(pass, value) == 32 && number_constant(pass, value, component, &bits))
        return ir_imm(b, (uint32_t)bits);
    return ir_as_uvec(b, ir_component(b, float_to_single(b, value), component), 1);
}

ir_id float_magnitude(struct ir_builder *b, ir_id bits)
{
    return ir_iand_imm(b, bits, ~SIGN_BIT);
}

ir_id float_is_nan(struct ir_builder *b, ir_id bits)
{
    return ir_ugt_imm(b, float_magnitude(b, bits), INFINITY_BITS);
}

ir_id float_is_not_finite(struct ir_builder *b, ir_id bits)
{
    return ir_uge_imm(b, float_magnitude(b, bits), INFINITY_BITS);
}

ir_id float_is_negative(struct ir_builder *b, ir_id bits)
{
    return ir_ugt_imm(b, bits, SIGN_BIT);
}

/* x * y * z > limit exactly where x > limit / y / z, which cannot overflow. */
ir_id product_exceeds(struct ir_builder *b, const ir_id factors[3], ir_id limit)
{
    ir_id has_zero = ir_false(b);
    for (size_t i = 1; i < 3; i++) {
        ir_id is_zero = ir_ieq_imm(b, factors[i], 0);
        has_zero = ir_or(b, has_zero, is_zero);
        limit = ir_udiv(b, limit, ir_select(b, is_zero, ir_imm(b, 1), factors[i]));
    }
    ir_id is_above = ir_ugt(b, factors[0], limit);
    return ir_and_not(b, is_above, has_zero);
}
