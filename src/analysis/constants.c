#include "analysis/constants.h"

#include "spirv/types.h"

enum {
    MAX_PARTS = 16 /* Larger composites are tables of data, which no index is proven by. */
};

struct folded {
    uint64_t bits;
    uint32_t width; /* 0 for a composite. */
    uint32_t part_count;
    const struct folded **parts; /* NULL where a part is unknown. */
};

struct constants {
    struct ir_module *module;
    size_t bound;
    const struct folded **by_id;
    ir_id workgroup_size;
};

static const struct folded *folded_id(const struct constants *constants, ir_id id)
{
    return id < constants->bound ? constants->by_id[id] : NULL;
}

static const struct folded *part_of(const struct folded *whole, uint32_t index)
{
    return whole && index < whole->part_count ? whole->parts[index] : NULL;
}

static const struct folded *scalar(struct ir_module *module, const struct ir_inst *type, uint64_t bits)
{
    uint32_t width = type->op == SpvOpTypeBool ? 1 : ir_is_scalar_type(type) ? type->operands[0] : 0;
    if (width == 0 || width > 64)
        return NULL;
    struct folded value = {bits & UINT64_MAX >> (64 - width), width};
    return arena_copy(module->arena, &value, 1, sizeof value);
}

static struct folded *composite(struct ir_module *module, uint32_t part_count)
{
    struct folded *value = arena_new(module->arena, struct folded, 1);
    value->part_count = MIN(part_count, MAX_PARTS);
    value->parts = arena_new(module->arena, const struct folded *, value->part_count);
    return value;
}

static int64_t signed_bits(const struct folded *value)
{
    return (int64_t)(value->bits << (64 - value->width)) >> (64 - value->width);
}

static bool fold_signed_division(uint32_t op, int64_t x, int64_t y, uint64_t *result)
{
    if (y == 0 || (y == -1 && x == INT64_MIN))
        return false;
    int64_t remainder = x % y;
    if (op == SpvOpSMod && remainder != 0 && (remainder < 0) != (y < 0))
        remainder += y;
    *result = (uint64_t)(op == SpvOpSDiv ? x / y : remainder);
    return true;
}

/* False where the result is undefined, or not an integer's. A unary operation has `right` equal to `left`. */
static bool fold_scalars(uint32_t op, const struct folded *left, const struct folded *right, uint64_t *result)
{
    uint64_t x = left->bits;
    uint64_t y = right->bits;
    int64_t sx = signed_bits(left);
    int64_t sy = signed_bits(right);
    bool defined = true;
    // clang-format off
    switch (op) {
    case SpvOpUConvert:                                  *result = x; break;
    case SpvOpSConvert:                                  *result = (uint64_t)sx; break;
    case SpvOpSNegate:                                   *result = -x; break;
    case SpvOpNot: case SpvOpLogicalNot:                 *result = ~x; break;
    case SpvOpIAdd:                                      *result = x + y; break;
    case SpvOpISub:                                      *result = x - y; break;
    case SpvOpIMul:                                      *result = x * y; break;
    case SpvOpBitwiseOr: case SpvOpLogicalOr:            *result = x | y; break;
    case SpvOpBitwiseAnd: case SpvOpLogicalAnd:          *result = x & y; break;
    case SpvOpBitwiseXor:                                *result = x ^ y; break;
    case SpvOpIEqual: case SpvOpLogicalEqual:            *result = x == y; break;
    case SpvOpINotEqual: case SpvOpLogicalNotEqual:      *result = x != y; break;
    case SpvOpULessThan:                                 *result = x < y; break;
    case SpvOpULessThanEqual:                            *result = x <= y; break;
    case SpvOpUGreaterThan:                              *result = x > y; break;
    case SpvOpUGreaterThanEqual:                         *result = x >= y; break;
    case SpvOpSLessThan:                                 *result = sx < sy; break;
    case SpvOpSLessThanEqual:                            *result = sx <= sy; break;
    case SpvOpSGreaterThan:                              *result = sx > sy; break;
    case SpvOpSGreaterThanEqual:                         *result = sx >= sy; break;
    case SpvOpUDiv:                 defined = y != 0;    *result = defined ? x / y : 0; break;
    case SpvOpUMod:                 defined = y != 0;    *result = defined ? x % y : 0; break;
    case SpvOpShiftLeftLogical:     defined = y < left->width; *result = x << (y & 63); break;
    case SpvOpShiftRightLogical:    defined = y < left->width; *result = x >> (y & 63); break;
    case SpvOpShiftRightArithmetic: defined = y < left->width; *result = (uint64_t)(sx >> (y & 63)); break;
    case SpvOpSDiv: case SpvOpSRem: case SpvOpSMod:      return fold_signed_division(op, sx, sy, result);
    default:                                             return false;
    }
    // clang-format on
    return defined;
}

static const struct folded *fold_operation(struct ir_module *module, uint32_t op, const struct ir_inst *type,
                                           const struct folded *const arguments[3])
{
    if (op == SpvOpSelect && arguments[0] && arguments[0]->width)
        return arguments[arguments[0]->bits ? 1 : 2];
    if (type->op == SpvOpTypeVector) {
        struct folded *result = composite(module, ir_component_count(module, type));
        for (uint32_t i = 0; i < result->part_count; i++) {
            const struct folded *parts[] = {part_of(arguments[0], i), part_of(arguments[1], i),
                                            part_of(arguments[2], i)};
            const struct ir_inst *component = ir_operand_def(module, type, 0);
            result->parts[i] = ir_is_scalar_type(component) ? fold_operation(module, op, component, parts) : NULL;
        }
        return result;
    }
    uint64_t bits;
    bool known = arguments[0] && arguments[0]->width && arguments[1] && arguments[1]->width;
    return known && fold_scalars(op, arguments[0], arguments[1], &bits) ? scalar(module, type, bits) : NULL;
}

static const struct folded *fold_shuffle(struct ir_module *module, const struct ir_inst *inst,
                                         const struct folded *const sources[3])
{
    uint32_t first_count = ir_component_count(module, ir_type_of(module, inst->operands[1]));
    struct folded *result = composite(module, inst->count - 3U);
    for (uint32_t i = 0; i < result->part_count; i++) {
        uint32_t index = inst->operands[3 + i];
        result->parts[i] = index < first_count ? part_of(sources[0], index) : part_of(sources[1], index - first_count);
    }
    return result;
}

static const struct folded *fold_spec_op(const struct constants *constants, const struct ir_inst *inst)
{
    struct ir_module *module = constants->module;
    const struct folded *arguments[3];
    for (uint32_t i = 0; i < 3; i++)
        arguments[i] = folded_id(constants, inst->operands[MIN(i + 1, inst->count - 1U)]);

    switch (inst->operands[0]) {
    case SpvOpCompositeExtract:
        for (uint32_t i = 2; i < inst->count; i++)
            arguments[0] = part_of(arguments[0], inst->operands[i]);
        return arguments[0];
    case SpvOpCompositeInsert: {
        if (inst->count != 4 || !arguments[1])
            return NULL;
        struct folded *result = composite(module, arguments[1]->part_count);
        for (uint32_t i = 0; i < result->part_count; i++)
            result->parts[i] = i == inst->operands[3] ? arguments[0] : arguments[1]->parts[i];
        return result;
    }
    case SpvOpVectorShuffle:
        return fold_shuffle(module, inst, arguments);
    default:
        return fold_operation(module, inst->operands[0], ir_def(module, inst->type), arguments);
    }
}

static const struct folded *fold_literal(const struct constants *constants, const struct ir_inst *inst)
{
    struct ir_module *module = constants->module;
    const struct ir_inst *type = ir_def(module, inst->type);
    if (type->op == SpvOpTypeVector) {
        struct folded *zeros = composite(module, ir_component_count(module, type));
        for (uint32_t i = 0; i < zeros->part_count; i++)
            zeros->parts[i] = scalar(module, ir_operand_def(module, type, 0), 0);
        return zeros;
    }
    uint64_t bits = inst->op == SpvOpConstantTrue || inst->op == SpvOpSpecConstantTrue;
    for (uint32_t i = 0; i < MIN(inst->count, 2); i++)
        bits |= (uint64_t)inst->operands[i] << 32 * i;
    return scalar(module, type, bits);
}

static const struct folded *fold(const struct constants *constants, const struct ir_inst *inst,
                                 const struct map *values)
{
    struct ir_module *module = constants->module;
    switch (inst->op) {
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstantNull:
        return fold_literal(constants, inst);
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: {
        const struct ir_decoration *id = ir_decoration(module, inst->id, IR_WHOLE, SpvDecorationSpecId);
        if (id && !values)
            return NULL;
        const spvsan_constant *given = id ? map_get(values, id->values[0]) : NULL;
        if (!given)
            return fold_literal(constants, inst);
        uint64_t bits = inst->op == SpvOpSpecConstant ? given->value : given->value != 0;
        return scalar(module, ir_def(module, inst->type), bits);
    }
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: {
        struct folded *result = composite(module, inst->count);
        for (uint32_t i = 0; i < result->part_count; i++)
            result->parts[i] = folded_id(constants, inst->operands[i]);
        return result;
    }
    case SpvOpSpecConstantOp:
        return fold_spec_op(constants, inst);
    default:
        return NULL;
    }
}

struct constants *constants_fold(struct ir_module *module, bool specialized, const spvsan_constant *values,
                                 uint32_t value_count)
{
    struct constants *constants = arena_new(module->arena, struct constants, 1);
    *constants = (struct constants){module, module->ids.count};
    constants->by_id = arena_new(module->arena, const struct folded *, constants->bound);
    struct map by_spec_id = {.arena = module->arena};
    for (uint32_t i = 0; i < value_count; i++)
        map_put(&by_spec_id, values[i].id, (void *)&values[i]);

    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (!inst->type || grammar_opcode(inst->op)->group != CLASS_CONSTANT_CREATION)
            continue;
        constants->by_id[inst->id] = fold(constants, inst, specialized ? &by_spec_id : NULL);
        if (ir_decoration_value(module, inst->id, IR_WHOLE, SpvDecorationBuiltIn, 0) == SpvBuiltInWorkgroupSize)
            constants->workgroup_size = inst->id;
    }
    return constants;
}

static bool scalar_bits(const struct folded *folded, uint64_t *value)
{
    if (folded && folded->width)
        *value = folded->bits;
    return folded && folded->width;
}

bool constant_value(const struct constants *constants, ir_id id, uint64_t *value)
{
    if (id >= constants->bound)
        return ir_literal_value(constants->module, id, value);
    return scalar_bits(constants->by_id[id], value);
}

bool constant_component(const struct constants *constants, ir_id vector, uint32_t index, uint64_t *value)
{
    return scalar_bits(part_of(folded_id(constants, vector), index), value);
}

bool constant_workgroup_size(const struct constants *constants, const struct ir_entry_point *entry, uint32_t axis,
                             uint32_t *size)
{
    const struct ir_module *module = constants->module;
    const struct ir_inst *literals = ir_execution_mode(module, entry, SpvExecutionModeLocalSize);
    const struct ir_inst *ids = ir_execution_mode(module, entry, SpvExecutionModeLocalSizeId);
    bool has_workgroups =
        entry->stage == SPVSAN_STAGE_COMPUTE || entry->stage == SPVSAN_STAGE_TASK || entry->stage == SPVSAN_STAGE_MESH;
    uint64_t value = 0;
    if (has_workgroups && constants->workgroup_size) /* The built-in overrides both modes. */
        constant_component(constants, constants->workgroup_size, axis, &value);
    else if (ids)
        constant_value(constants, ir_operand(module, ids, 2 + axis), &value);
    else if (literals)
        value = ir_operand(module, literals, 2 + axis);
    *size = (uint32_t)value;
    return *size != 0;
}
