/* The tags of an instruction's result, from those of its operands. */
#include "instrument/shadow/tag_state.h"
#include "spirv/grammar.h"
#include <string.h>

static bool moves_between_lanes(uint32_t op)
{
    return op == SpvOpGroupNonUniformBroadcast || op == SpvOpGroupNonUniformBroadcastFirst ||
           (op >= SpvOpGroupNonUniformShuffle && op <= SpvOpGroupNonUniformShuffleDown) ||
           op == SpvOpGroupNonUniformQuadBroadcast || op == SpvOpGroupNonUniformQuadSwap ||
           op == SpvOpGroupNonUniformRotateKHR;
}

static bool combines_lanes(const struct ir_inst *inst)
{
    return inst->op >= SpvOpGroupNonUniformIAdd && inst->op <= SpvOpGroupNonUniformLogicalXor;
}

struct operand_span tag_inputs(const struct ir_module *module, const struct ir_inst *inst)
{
    if (inst->op == SpvOpPhi || inst->op == SpvOpConstantComposite)
        return (struct operand_span){0, inst->count};
    if (moves_between_lanes(inst->op) || combines_lanes(inst))
        return (struct operand_span){1 + combines_lanes(inst), MIN(2 + combines_lanes(inst), inst->count)};
    const struct ir_inst *type = ir_find(module, inst->type);
    if (type && ir_is_pointer_type(type)) { /* A chain's indices are sinks, and only an address is a value. */
        bool has_source =
            inst->count && inst->op != SpvOpLoad && inst->op != SpvOpFunctionCall && inst->op != SpvOpVariable;
        if (type->operands[0] != SpvStorageClassPhysicalStorageBuffer || !has_source ||
            strstr(ir_opcode_name(inst->op), "Untyped"))
            return (struct operand_span){0};
        if (strstr(ir_opcode_name(inst->op), "AccessChain"))
            return (struct operand_span){0, 1};
    }
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (info && info->group == CLASS_DERIVATIVE)
        return (struct operand_span){0, 1};
    bool takes_pointer = ir_is_extended(module, inst, "GLSL.std.450") &&
                         (inst->operands[1] == GLSLstd450Modf || inst->operands[1] == GLSLstd450Frexp);
    if (ir_is_extended(module, inst, "GLSL.std.450"))
        return (struct operand_span){2, takes_pointer || inst->operands[1] < GLSLstd450InterpolateAtCentroid ||
                                                inst->operands[1] >= GLSLstd450NMin
                                            ? MIN(inst->count, takes_pointer ? 3 : 5)
                                            : 0};
    if (inst->op >= SpvOpSDot && inst->op <= SpvOpSUDotAccSat)
        return (struct operand_span){0, MIN(inst->op >= SpvOpSDotAccSat ? 3 : 2, inst->count)};
    return inst->op != SpvOpArrayLength ? pure_inputs(module, inst) : (struct operand_span){0};
}

/* Of `count` leaves from `first` on, `stride` apart. */
static ir_id merge_run(struct tagging *all, struct ir_builder *b, ir_id value, uint32_t first, uint32_t count,
                       uint32_t stride)
{
    ir_id tag = ir_imm(b, 0);
    for (uint32_t i = 0; i < count; i++)
        tag = tag_merge(b, tag, tag_of(all, value, first + i * stride));
    return tag;
}

/* ---- Composites ---- */

static ir_id of_construct(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf)
{
    for (uint32_t i = 0; i < inst->count; i++) {
        uint32_t count = tag_leaf_count(all, inst->operands[i]);
        if (leaf < count)
            return tag_of(all, inst->operands[i], leaf);
        leaf -= count;
    }
    return ir_imm(b, 0);
}

static ir_id of_shuffle(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf)
{
    uint32_t chosen = ir_operand(b->module, inst, 2 + leaf), first_count = tag_leaf_count(all, inst->operands[0]);
    if (chosen == UINT32_MAX)
        return ir_imm(b, pass_checks(all->pass, SPVSAN_KIND_LOCAL_UNINITIALIZED) ? TAG_UNWRITTEN : 0);
    return chosen < first_count ? tag_of(all, inst->operands[0], chosen)
                                : tag_of(all, inst->operands[1], chosen - first_count);
}

static ir_id of_dynamic_extract(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst)
{
    ir_id index = pass_index(all->pass, b, inst->operands[1]), tag = ir_imm(b, 0);
    for (uint32_t i = 0; i < tag_leaf_count(all, inst->operands[0]); i++)
        tag = ir_select(b, ir_ieq_imm(b, index, i), tag_of(all, inst->operands[0], i), tag);
    return tag;
}

/* ---- Operations in which one operand can hide the other ---- */

/* Tags say nothing of single bits. A mask of low bits is taken to use its operand, and any other to clear a field that is about to be set. */
static ir_id hides_other(struct ir_builder *b, uint32_t op, ir_id value)
{
    switch (op) {
    case SpvOpLogicalAnd:
        return ir_not(b, value);
    case SpvOpLogicalOr:
        return value;
    case SpvOpBitwiseOr:
        return ir_ieq_imm(b, ir_emit(b, SpvOpNot, ir_type_of(b->module, value)->id, value), 0);
    case SpvOpBitwiseAnd:
        return ir_or(b, ir_ieq_imm(b, value, 0), ir_ine_imm(b, ir_iand(b, value, ir_iadd_imm(b, value, 1)), 0));
    default:
        return ir_ieq_imm(b, value, 0);
    }
}

static ir_id of_masking(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf)
{
    ir_id zero = ir_imm(b, 0), tags[2], result = zero;
    for (uint32_t side = 0; side < 2; side++) {
        /* `word << 8 | byte` fills a word that started with anything. */
        bool is_shifted_out = inst->op == SpvOpBitwiseOr &&
                              ir_operand_def(b->module, inst, side)->op == SpvOpShiftLeftLogical &&
                              ir_operand_def(b->module, ir_operand_def(b->module, inst, side), 1)->op == SpvOpConstant;
        tags[side] = is_shifted_out ? zero : tag_of(all, inst->operands[side], leaf);
    }
    for (uint32_t side = 0; side < 2; side++) {
        if (tags[side] == zero)
            continue;
        ir_id hides = hides_other(b, inst->op, ir_component(b, inst->operands[!side], leaf));
        result = tag_merge(
            b, result,
            ir_select(b, ir_and(b, hides, ir_ult_imm(b, tags[!side], TAG_FIRST_UNDEFINED)), zero, tags[side]));
    }
    return result;
}

/* ---- Everything else ---- */

static ir_id of_lanes(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf)
{
    uint32_t operands[4], count = MIN(inst->count, COUNT_OF(operands)), value = 1 + combines_lanes(inst);
    memcpy(operands, inst->operands, count * sizeof *operands);
    operands[value] = tag_of(all, inst->operands[value], leaf);
    if (operands[value] == ir_imm(b, 0))
        return operands[value];
    return ir_emit_words(b, combines_lanes(inst) ? SpvOpGroupNonUniformUMax : inst->op, ir_type_uint(b->module),
                         operands, count);
}

static ir_id of_operation(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf,
                          uint32_t count)
{
    struct operand_span inputs = tag_inputs(b->module, inst);
    ir_id tag = ir_imm(b, 0);
    for (uint32_t i = inputs.first + (inst->op == SpvOpBitFieldInsert); i < inputs.end; i++) {
        ir_id operand = inst->operands[i];
        uint32_t own = tag_is_followed(all, operand) ? tag_leaf_count(all, operand) : 0;
        if (own && inst->op == SpvOpBitcast)
            tag = merge_run(all, b, operand, leaf * own / count, MAX(own / count, 1), 1);
        else if (own)
            tag = tag_merge(b, tag,
                            count % own || mixes_components(b->module, inst) ? merge_run(all, b, operand, 0, own, 1)
                                                                             : tag_of(all, operand, leaf % own));
    }
    return tag;
}

/* A vector counts as one column on the right, and as one row on the left. */
static ir_id of_product(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf)
{
    const struct ir_inst *left = ir_type_of(b->module, inst->operands[0]);
    uint32_t left_leaves = tag_leaf_count(all, inst->operands[0]);
    uint32_t inner = inst->op == SpvOpOuterProduct ? 1 : MAX(leaf_part_count(&all->pass->leaves, left), 1);
    uint32_t rows = MAX(left_leaves / inner, 1);
    if (inst->op == SpvOpTranspose)
        return tag_of(all, inst->operands[0], leaf % inner * rows + leaf / inner);
    ir_id row = merge_run(all, b, inst->operands[0], leaf % rows, inner, rows);
    return tag_merge(b, row, merge_run(all, b, inst->operands[1], leaf / rows * inner, inner, 1));
}

static ir_id of_leaf(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, uint32_t leaf,
                     uint32_t count)
{
    const uint32_t *operands = inst->operands;
    switch (inst->op) {
    case SpvOpUndef:
        return ir_imm(b, TAG_UNWRITTEN);
    case SpvOpCompositeExtract:
        return tag_of(all, operands[0], leaf_of_literals(&all->pass->leaves, inst, 1) + leaf);
    case SpvOpCompositeInsert: {
        uint32_t inside = leaf - leaf_of_literals(&all->pass->leaves, inst, 2);
        return inside < tag_leaf_count(all, operands[0]) ? tag_of(all, operands[0], inside)
                                                         : tag_of(all, operands[1], leaf);
    }
    case SpvOpCompositeConstruct:
    case SpvOpConstantComposite:
        return of_construct(all, b, inst, leaf);
    case SpvOpVectorShuffle:
        return of_shuffle(all, b, inst, leaf);
    case SpvOpVectorExtractDynamic:
        return of_dynamic_extract(all, b, inst);
    case SpvOpVectorInsertDynamic:
        return ir_select(b, ir_ieq_imm(b, pass_index(all->pass, b, operands[2]), leaf), tag_of(all, operands[1], 0),
                         tag_of(all, operands[0], leaf));
    case SpvOpSelect: {
        uint32_t own = tag_leaf_count(all, operands[0]) > 1 ? leaf : 0;
        ir_id chosen = ir_select(b, ir_component(b, operands[0], own), tag_of(all, operands[1], leaf),
                                 tag_of(all, operands[2], leaf));
        return tag_merge(b, chosen, tag_of(all, operands[0], own));
    }
    case SpvOpLogicalAnd:
    case SpvOpLogicalOr:
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpIMul:
        if (ir_def(b->module, inst->type)->op == SpvOpTypeVector || ir_is_scalar_type(ir_def(b->module, inst->type)))
            return of_masking(all, b, inst, leaf);
        return of_operation(all, b, inst, leaf, count);
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct:
    case SpvOpTranspose:
        return of_product(all, b, inst, leaf);
    default:
        return moves_between_lanes(inst->op) || combines_lanes(inst) ? of_lanes(all, b, inst, leaf)
                                                                     : of_operation(all, b, inst, leaf, count);
    }
}

void tags_propagate(struct tagging *all, struct ir_builder *b, const struct ir_inst *inst, ir_id *tags, uint32_t count)
{
    for (uint32_t leaf = 0; leaf < count; leaf++)
        tags[leaf] = of_leaf(all, b, inst, leaf, count);
}
