#include "instrument/resolve/tensor.h"

#include "instrument/emit/sums.h"
#include "instrument/resolve/tensor_state.h"
#include "spirv/operands.h"

#include <string.h>

enum {
    OBJECT_OPERAND = 1,
    LAYOUT_OPERAND = 2,
    MEMORY_OPERAND = 3,
};

bool is_tensor_access(const struct access *access)
{
    return access->inst->op == SpvOpCooperativeMatrixLoadTensorNV ||
           access->inst->op == SpvOpCooperativeMatrixStoreTensorNV;
}

static ir_id tensor_operand(const struct ir_module *module, const struct ir_inst *inst, uint32_t bit)
{
    uint32_t mask = ir_mask_end(inst, MEMORY_OPERAND, KIND_MEMORY_ACCESS);
    uint32_t operand = ir_mask_parameter(module, inst, mask, KIND_TENSOR_ADDRESSING_OPERANDS, bit);
    return operand ? inst->operands[operand] : 0;
}

const struct ir_inst *tensor_block_parameter(const struct ir_function *function)
{
    return ir_next_parameter(function->begin);
}

/* A decode function's blocks lie at least this far apart. */
static uint32_t block_size(struct pass *pass, ir_id decoder)
{
    const struct ir_inst *block = tensor_block_parameter(ir_function_of(pass->module, decoder));
    struct ir_inst *type = block ? ir_pointee_type(pass->module, block->id) : NULL;
    return type ? (uint32_t)layout_extent(&pass->layouts, (struct placed_type){type}).bytes : 0;
}

static const struct tensor_state *state_of_type(struct pass *pass, const struct ir_inst *inst, ir_id value, SpvOp type)
{
    const struct tensor_state *state = tensor_state_of(pass, value);
    if (state && state->type->op != type)
        ir_malformed(pass->module, inst, "%%%u is no %s", value, ir_opcode_name(type));
    return state;
}

/* NULL, with a blind spot noted, if it cannot be followed. */
static const struct tensor_state *tensor_layout_of(struct pass *pass, const struct access *access)
{
    const struct ir_inst *inst = access->inst;
    const struct tensor_state *layout =
        state_of_type(pass, inst, ir_operand(pass->module, inst, LAYOUT_OPERAND), SpvOpTypeTensorLayoutNV);
    if (!layout)
        pass_note_blind_spot(pass, inst, "tensor layouts that are kept in arrays or structs are not followed");
    return layout;
}

static ir_id product(struct ir_builder *b, ir_id left, ir_id right)
{
    return byte_advance(b, ir_imm(b, 0), left, right);
}

/* ---- How many places of the slice, from its first, the matrix fills ---- */

static ir_id clipped(struct ir_builder *b, ir_id length, ir_id offset, ir_id span)
{
    ir_id rest = ir_isub(b, length, tensor_min(b, offset, length));
    /* A driver may let the end of the clip wrap, and then nothing is touched. */
    ir_id wraps = ir_ult(b, ir_iadd(b, span, offset), span);
    return ir_select(b, wraps, ir_imm(b, 0), tensor_min(b, span, rest));
}

/* Where the clip is wider than the columns that are left, only the first row has no holes before it. */
static ir_id count_in_clip(struct ir_builder *b, const struct tensor_state *view, ir_id all_rows, ir_id all_columns)
{
    const ir_id *clip = view->clip;
    ir_id rows = clipped(b, all_rows, clip[CLIP_ROW_OFFSET], clip[CLIP_ROW_SPAN]);
    ir_id columns = clipped(b, all_columns, clip[CLIP_COLUMN_OFFSET], clip[CLIP_COLUMN_SPAN]);
    ir_id has_holes = ir_ult(b, columns, tensor_min(b, all_columns, clip[CLIP_COLUMN_SPAN]));
    return product(b, ir_select(b, has_holes, tensor_min(b, rows, ir_imm(b, 1)), rows), columns);
}

/* A view that is packed, and filled, fills that many places however it is permuted. Of any other, only the first
 * is sure. */
static ir_id count_in_own_dimensions(struct ir_builder *b, const struct tensor_state *view, ir_id count)
{
    ir_id volume = ir_imm(b, 1);
    ir_id is_packed = ir_true(b);
    for (uint32_t axis = view->rank; axis-- > 0;) {
        is_packed = ir_and(b, is_packed, ir_ieq(b, view->fields[TENSOR_STRIDE][axis], volume));
        volume = product(b, volume, view->fields[TENSOR_SIZE][axis]);
    }
    ir_id is_filled = ir_and(b, is_packed, ir_uge(b, count, volume));
    return ir_select(b, is_filled, volume, tensor_min(b, count, ir_imm(b, 1)));
}

/* Also says in which order the axes of the slice are filled. */
static ir_id count_in_view(struct pass *pass, struct ir_builder *b, const struct access *access,
                           const struct tensor_state *view, ir_id count, uint32_t rank, uint32_t order[TENSOR_MAX_RANK])
{
    uint64_t has_dimensions;
    bool is_known = constant_value(pass->constants, ir_operand(pass->module, view->type, 1), &has_dimensions);
    if (is_known && has_dimensions) {
        pass_note_blind_spot(pass, access->inst,
                             "a tensor view with its own dimensions is checked only where it is packed and filled");
        return count_in_own_dimensions(b, view, count);
    }
    uint32_t permuted[TENSOR_MAX_RANK];
    uint32_t seen = 0;
    for (uint32_t i = 0; is_known && view->rank == rank && i < rank; i++) {
        uint64_t axis = rank;
        constant_value(pass->constants, ir_operand(pass->module, view->type, 2 + i), &axis);
        permuted[i] = (uint32_t)MIN(axis, rank);
        seen |= 1U << permuted[i];
    }
    if (seen == (1U << rank) - 1) {
        memcpy(order, permuted, rank * sizeof *order);
        return count;
    }
    pass_note_blind_spot(pass, access->inst, "of a tensor view of unknown shape, only the first element is checked");
    return tensor_min(b, count, ir_imm(b, 1));
}

/* ---- From places to bytes ---- */

/* The highest coordinate that `count` places along an axis come to. */
static ir_id last_coordinate(struct ir_builder *b, const struct tensor_state *layout, uint32_t axis, ir_id count,
                             ir_id mode, ir_id *touches)
{
    ir_id size = layout->fields[TENSOR_SIZE][axis];
    ir_id first = layout->fields[TENSOR_OFFSET][axis];
    ir_id last = ir_iadd(b, first, ir_isub_imm(b, count, 1));
    ir_id starts_before = ir_has_bits(b, first, 1U << 31);
    ir_id unclamped = ir_select(b, starts_before, ir_imm(b, UINT32_MAX), last);
    ir_id is_unclamped = ir_ieq_imm(b, mode, SpvTensorClampModeUndefined);
    if (ir_is_true(b->module, is_unclamped))
        return unclamped;

    ir_id ends_before = ir_and(b, starts_before, ir_has_bits(b, last, 1U << 31));
    ir_id starts_after = ir_and(b, ir_not(b, starts_before), ir_uge(b, first, size));
    ir_id is_apart = ir_or(b, ends_before, starts_after);
    ir_id is_dropped = ir_and(b, is_apart, ir_ieq_imm(b, mode, SpvTensorClampModeConstant));
    is_dropped = ir_or(b, is_dropped, ir_ieq_imm(b, size, 0));
    *touches = ir_and(b, *touches, ir_or(b, is_unclamped, ir_not(b, is_dropped)));
    ir_id repeats = ir_uge_imm(b, mode, SpvTensorClampModeRepeat);
    ir_id may_be_first = ir_or(b, ends_before, ir_and(b, starts_after, repeats));
    ir_id clamped = tensor_min(b, last, ir_isub_imm(b, size, 1));
    return ir_select(b, is_unclamped, unclamped, ir_select(b, may_be_first, ir_imm(b, 0), clamped));
}

/* Every mode but Undefined drops a store that is outside. */
static ir_id clamp_mode(struct pass *pass, struct ir_builder *b, const struct access *access,
                        const struct tensor_state *layout)
{
    uint64_t known = 0;
    ir_id mode = pass_index(pass, b, ir_operand(pass->module, layout->type, 1));
    if (access->writes)
        return tensor_min(b, mode, ir_imm(b, SpvTensorClampModeConstant));
    if (ir_literal_value(pass->module, mode, &known) && known >= SpvTensorClampModeRepeat)
        pass_note_blind_spot(pass, access->inst, "the coordinates that a tensor layout wraps are not checked");
    return mode;
}

struct tensor_reach tensor_reach_of(struct pass *pass, struct ir_builder *b, const struct access *access)
{
    struct ir_module *module = pass->module;
    struct ir_inst *matrix = ir_type_of(module, ir_operand(module, access->inst, OBJECT_OPERAND));
    ir_id decoder = tensor_operand(module, access->inst, SpvTensorAddressingOperandsDecodeFuncMask);
    struct tensor_reach reach = {ir_false(b), ir_imm(b, 0), decoder ? 1 : ir_widest_scalar(module, matrix)};
    const struct tensor_state *layout = tensor_layout_of(pass, access);
    if (!layout)
        return reach;

    ir_id rows = pass_index(pass, b, ir_operand(module, matrix, 2));
    ir_id columns = pass_index(pass, b, ir_operand(module, matrix, 3));
    ir_id view_id = tensor_operand(module, access->inst, SpvTensorAddressingOperandsTensorViewMask);
    const struct tensor_state *view =
        view_id ? state_of_type(pass, access->inst, view_id, SpvOpTypeTensorViewNV) : NULL;
    uint32_t order[TENSOR_MAX_RANK] = {0, 1, 2, 3, 4};
    ir_id left = view ? count_in_view(pass, b, access, view, count_in_clip(b, view, rows, columns), layout->rank, order)
                      : product(b, rows, columns);
    reach.touches = ir_ine_imm(b, left, 0);

    ir_id mode = clamp_mode(pass, b, access, layout);
    ir_id index = ir_imm(b, 0);
    for (uint32_t i = layout->rank; i-- > 0;) {
        uint32_t axis = order[i];
        ir_id span = layout->fields[TENSOR_SPAN][axis];
        reach.touches = ir_and(b, reach.touches, ir_ine_imm(b, span, 0));
        ir_id count = ir_select(b, ir_ieq_imm(b, left, 0), ir_imm(b, 1), tensor_min(b, left, span));
        ir_id last = last_coordinate(b, layout, axis, count, mode, &reach.touches);
        ir_id block = tensor_divide(b, last, layout->fields[TENSOR_BLOCK][axis]);
        index = byte_advance(b, index, block, layout->fields[TENSOR_STRIDE][axis]);
        left = tensor_divide(b, left, span);
    }
    reach.last = product(b, index, ir_imm(b, decoder ? block_size(pass, decoder) : reach.element_size));
    return reach;
}
