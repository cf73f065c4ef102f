#include "analysis/leaves.h"
#include "spirv/types.h"

uint32_t leaf_part_count(const struct leaves *leaves, const struct ir_inst *type)
{
    uint64_t length = TOO_MANY_LEAVES;
    if (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix)
        length = type->operands[1];
    else if (type->op == SpvOpTypeArray)
        constant_value(leaves->constants, ir_operand(leaves->module, type, 1), &length);
    else if (type->op != SpvOpTypeRuntimeArray)
        return type->op == SpvOpTypeStruct ? type->count : 0;
    return (uint32_t)MIN(length, TOO_MANY_LEAVES);
}

/* For a struct, the leaves before each member and then all of them. */
static const uint32_t *sums_of(struct leaves *leaves, const struct ir_inst *type)
{
    uint32_t *sums = map_get(&leaves->counts, type->id);
    if (sums)
        return sums;
    bool is_struct = type->op == SpvOpTypeStruct;
    uint32_t members = is_struct ? type->count : 1;
    sums = arena_new(leaves->counts.arena, uint32_t, members + 1);
    for (uint32_t i = 0; i < members; i++) {
        uint64_t part = leaf_count(leaves, ir_operand_def(leaves->module, type, i));
        sums[i + 1] = (uint32_t)MIN(sums[i] + part * (is_struct ? 1 : leaf_part_count(leaves, type)), TOO_MANY_LEAVES);
    }
    map_put(&leaves->counts, type->id, sums);
    return sums;
}

uint32_t leaf_count(struct leaves *leaves, const struct ir_inst *type)
{
    return leaf_part_count(leaves, type) ? sums_of(leaves, type)[type->op == SpvOpTypeStruct ? type->count : 1] : 1;
}

uint32_t leaf_enter(struct leaves *leaves, struct ir_inst **type, uint32_t part)
{
    const struct ir_inst *whole = *type;
    if (!leaf_part_count(leaves, whole))
        return 0;
    bool is_struct = whole->op == SpvOpTypeStruct;
    *type = ir_operand_def(leaves->module, whole, is_struct ? part : 0);
    return is_struct ? sums_of(leaves, whole)[part]
                     : (uint32_t)MIN((uint64_t)part * leaf_count(leaves, *type), TOO_MANY_LEAVES);
}

uint32_t leaf_descend(struct leaves *leaves, struct ir_inst **type, uint32_t *leaf)
{
    uint32_t part = 0;
    if ((*type)->op != SpvOpTypeStruct)
        part = *leaf / leaf_count(leaves, ir_operand_def(leaves->module, *type, 0));
    while ((*type)->op == SpvOpTypeStruct && part + 1U < (*type)->count && sums_of(leaves, *type)[part + 1] <= *leaf)
        part++;
    *leaf -= leaf_enter(leaves, type, part);
    return part;
}

uint32_t leaf_of_literals(struct leaves *leaves, const struct ir_inst *inst, uint32_t operand)
{
    struct ir_inst *type = ir_type_of(leaves->module, ir_operand(leaves->module, inst, operand - 1));
    uint32_t first = 0;
    for (; operand < inst->count; operand++)
        first += leaf_enter(leaves, &type, inst->operands[operand]);
    return MIN(first, TOO_MANY_LEAVES);
}

uint32_t leaf_of_pointer(struct leaves *leaves, ir_id pointer)
{
    uint32_t first = 0;
    const struct ir_inst *chain = ir_def(leaves->module, pointer);
    for (int depth = 0; depth < IR_MAX_NESTING && ir_is_plain_chain(chain->op); depth++) {
        struct ir_inst *type = ir_pointee_type(leaves->module, ir_operand(leaves->module, chain, 0));
        for (uint32_t i = 1; type && i < chain->count; i++) {
            uint64_t index = 0;
            constant_value(leaves->constants, chain->operands[i], &index);
            first += leaf_enter(leaves, &type, (uint32_t)index);
        }
        chain = ir_operand_def(leaves->module, chain, 0);
    }
    return first;
}

uint32_t leaf_offset(struct leaves *leaves, struct placed_type *place, uint32_t leaf)
{
    uint32_t offset = 0;
    while (leaf_part_count(leaves, place->type)) {
        struct ir_inst *type = place->type;
        uint32_t part = leaf_descend(leaves, &type, &leaf);
        offset += place->type->op == SpvOpTypeStruct ? layout_enter_member(leaves->module, place, part)
                                                     : part * layout_enter_element(leaves->module, place);
    }
    return offset;
}
