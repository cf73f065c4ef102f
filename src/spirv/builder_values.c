/* Arithmetic and logic, with the folding that lets a check be written without special cases. */
#include "spirv/builder.h"

enum {
    MAX_ZERO_PARTS = 4096
};

ir_id ir_component(struct ir_builder *b, ir_id vector, uint32_t index)
{
    const struct ir_inst *type = ir_type_of(b->module, vector);
    if (type->op != SpvOpTypeVector)
        return vector;
    return ir_emit(b, SpvOpCompositeExtract, type->operands[0], vector, index);
}

static ir_id zero_by_conversion(struct ir_builder *b, struct ir_inst *type)
{
    struct ir_module *module = b->module;
    bool is_float = ir_scalar_type(module, type)->op == SpvOpTypeFloat;
    ir_id wide = is_float ? ir_type_float(module) : ir_type_uint(module);
    ir_id zero = ir_null(module, ir_type_vector(module, wide, ir_component_count(module, type)));
    return ir_emit(b, is_float ? SpvOpFConvert : SpvOpSConvert, type->id, zero);
}

static ir_id zero_within(struct ir_builder *b, struct ir_inst *type, uint64_t *parts_left)
{
    struct ir_module *module = b->module;
    if (ir_is_storage_only(module, type) && (ir_is_scalar_type(type) || type->op == SpvOpTypeVector))
        return zero_by_conversion(b, type);
    if (!(module->ids.items[type->id].traits & IR_HOLDS_ADDRESS))
        return ir_null(module, type->id);
    if (ir_is_pointer_type(type))
        return ir_emit(b, SpvOpBitcast, type->id, ir_null(module, ir_type_uvec(module, 2)));

    uint64_t count = type->count;
    bool is_struct = type->op == SpvOpTypeStruct;
    if ((!is_struct && !ir_literal_value(module, ir_operand(module, type, 1), &count)) || count > *parts_left)
        ir_unsupported(module, type, "a value holds too many device addresses, or a specialized number of them");
    *parts_left -= count;
    ir_id *parts = arena_new(module->arena, ir_id, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = is_struct || i == 0 ? zero_within(b, ir_operand_def(module, type, i), parts_left) : parts[0];
    return ir_emit_words(b, SpvOpCompositeConstruct, type->id, parts, count);
}

bool ir_has_zero(const struct ir_module *module, ir_id type)
{
    return !(module->ids.items[ir_def(module, type)->id].traits & IR_HOLDS_OPAQUE);
}

ir_id ir_zero(struct ir_builder *b, ir_id type)
{
    uint64_t parts_left = MAX_ZERO_PARTS;
    if (!ir_has_zero(b->module, type))
        ir_unsupported(b->module, ir_def(b->module, type), "a check needs a zero of this type, which has none");
    return zero_within(b, ir_def(b->module, type), &parts_left);
}

static bool uint_value(struct ir_module *module, ir_id id, uint32_t *value)
{
    uint64_t wide;
    if (!ir_literal_value(module, id, &wide) || ir_type_of(module, id)->operands[0] != 32)
        return false;
    *value = (uint32_t)wide;
    return true;
}

static bool is_identity(SpvOp op, uint32_t value)
{
    if (op == SpvOpIMul || op == SpvOpUDiv)
        return value == 1;
    return value == 0 && (op == SpvOpIAdd || op == SpvOpISub || op == SpvOpBitwiseOr || op == SpvOpShiftLeftLogical);
}

ir_id ir_binary(struct ir_builder *b, SpvOp op, ir_id left, ir_id right)
{
    ir_id type = ir_type_of(b->module, left)->id;
    uint32_t x = 0;
    uint32_t y = 0;
    bool right_known = uint_value(b->module, right, &y);
    if (right_known && is_identity(op, y))
        return left;
    if (right_known && uint_value(b->module, left, &x)) {
        if (op == SpvOpIAdd || op == SpvOpISub)
            return ir_constant(b->module, type, op == SpvOpIAdd ? x + y : x - y);
        if (op == SpvOpIMul || op == SpvOpBitwiseAnd)
            return ir_constant(b->module, type, op == SpvOpIMul ? x * y : x & y);
    }
    return ir_emit(b, op, type, left, right);
}

ir_id ir_compare(struct ir_builder *b, SpvOp op, ir_id left, ir_id right)
{
    struct ir_module *module = b->module;
    uint32_t x;
    uint32_t y;
    if (uint_value(module, right, &y) && uint_value(module, left, &x)) {
        if (op == SpvOpIEqual || op == SpvOpINotEqual)
            return ir_bool(module, (x == y) == (op == SpvOpIEqual));
        if (op == SpvOpULessThan || op == SpvOpUGreaterThanEqual)
            return ir_bool(module, (x < y) == (op == SpvOpULessThan));
        if (op == SpvOpUGreaterThan || op == SpvOpULessThanEqual)
            return ir_bool(module, (x > y) == (op == SpvOpUGreaterThan));
    }
    uint32_t count = ir_component_count(module, ir_type_of(module, left));
    return ir_emit(b, op, ir_type_vector(module, ir_type_bool(module), count), left, right);
}

ir_id ir_glsl_binary(struct ir_builder *b, enum GLSLstd450 number, ir_id left, ir_id right)
{
    return ir_glsl(b, number, ir_type_of(b->module, left)->id, left, right);
}

ir_id ir_imm_like(struct ir_builder *b, ir_id like, uint64_t bits)
{
    ir_id type = ir_type_of(b->module, like)->id;
    return type == b->module->uint_type ? ir_imm(b, (uint32_t)bits) : ir_constant(b->module, type, bits);
}

ir_id ir_uvec_of(struct ir_builder *b, const ir_id *components, size_t count)
{
    return ir_emit_words(b, SpvOpCompositeConstruct, ir_type_uvec(b->module, (uint32_t)count), components, count);
}

ir_id ir_as_uvec(struct ir_builder *b, ir_id value, uint32_t count)
{
    return ir_emit(b, SpvOpBitcast, ir_type_uvec(b->module, count), value);
}

ir_id ir_bits_if(struct ir_builder *b, ir_id condition, uint32_t bits)
{
    ir_id set = ir_imm(b, bits);
    return ir_select(b, condition, set, ir_imm(b, 0));
}

ir_id ir_has_bits(struct ir_builder *b, ir_id value, uint32_t mask)
{
    if (mask == 0)
        return ir_bool(b->module, false);
    ir_id bits = ir_iand_imm(b, value, mask);
    return ir_ine_imm(b, bits, 0);
}

bool ir_is_true(const struct ir_module *module, ir_id condition)
{
    return ir_def(module, condition)->op == SpvOpConstantTrue;
}

bool ir_is_false(const struct ir_module *module, ir_id condition)
{
    return ir_def(module, condition)->op == SpvOpConstantFalse;
}

ir_id ir_not(struct ir_builder *b, ir_id condition)
{
    const struct ir_inst *def = ir_def(b->module, condition);
    if (def->op == SpvOpConstantTrue || def->op == SpvOpConstantFalse)
        return ir_bool(b->module, def->op == SpvOpConstantFalse);
    return def->op == SpvOpLogicalNot ? def->operands[0] : ir_emit(b, SpvOpLogicalNot, def->type, condition);
}

ir_id ir_and(struct ir_builder *b, ir_id left, ir_id right)
{
    if (ir_is_false(b->module, left) || ir_is_true(b->module, right))
        return left;
    if (ir_is_false(b->module, right) || ir_is_true(b->module, left))
        return right;
    return ir_binary(b, SpvOpLogicalAnd, left, right);
}

ir_id ir_or(struct ir_builder *b, ir_id left, ir_id right)
{
    if (ir_is_true(b->module, left) || ir_is_false(b->module, right))
        return left;
    if (ir_is_true(b->module, right) || ir_is_false(b->module, left))
        return right;
    return ir_binary(b, SpvOpLogicalOr, left, right);
}

ir_id ir_and_not(struct ir_builder *b, ir_id left, ir_id right)
{
    return ir_and(b, left, ir_not(b, right));
}

ir_id ir_any(struct ir_builder *b, ir_id conditions)
{
    if (ir_type_of(b->module, conditions)->op != SpvOpTypeVector)
        return conditions;
    return ir_emit(b, SpvOpAny, ir_type_bool(b->module), conditions);
}

ir_id ir_select(struct ir_builder *b, ir_id condition, ir_id if_true, ir_id if_false)
{
    struct ir_module *module = b->module;
    if (ir_is_true(module, condition) || if_true == if_false)
        return if_true;
    if (ir_is_false(module, condition))
        return if_false;

    const struct ir_inst *type = ir_type_of(module, if_true);
    uint32_t count = ir_component_count(module, type);
    /* Before 1.4, each component needs its own condition. */
    if (count > 1 && module->version < IR_VERSION(1, 4) && ir_type_of(module, condition)->op == SpvOpTypeBool) {
        ir_id *copies = arena_new(module->arena, ir_id, count);
        for (uint32_t i = 0; i < count; i++)
            copies[i] = condition;
        condition = ir_emit_words(b, SpvOpCompositeConstruct, ir_type_vector(module, ir_type_bool(module), count),
                                  copies, count);
    }
    return ir_emit(b, SpvOpSelect, type->id, condition, if_true, if_false);
}

ir_id ir_to_index(struct ir_builder *b, ir_id value)
{
    struct ir_module *module = b->module;
    const struct ir_inst *type = ir_type_of(module, value);
    if (type->op != SpvOpTypeInt)
        ir_malformed(module, ir_def(module, value), "%%%u is used as an integer", value);
    ir_id uint = ir_type_uint(module);
    uint32_t width = type->operands[0];
    uint64_t literal;
    if (type->id == uint)
        return value;
    if (width >= 32 && ir_literal_value(module, value, &literal))
        return ir_uint(module, (uint32_t)MIN(literal, UINT32_MAX));
    if (width == 32)
        return ir_emit(b, SpvOpBitcast, uint, value);
    if (width < 32)
        return ir_emit(b, type->operands[1] ? SpvOpSConvert : SpvOpUConvert, uint, value);

    ir_id words = ir_emit(b, SpvOpBitcast, ir_type_uvec(module, 2), value);
    ir_id fits = ir_ieq_imm(b, ir_component(b, words, 1), 0);
    return ir_select(b, fits, ir_component(b, words, 0), ir_uint(module, UINT32_MAX));
}
