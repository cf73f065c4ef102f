#include "instrument/resolve/byte_range.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/tensor.h"

/* ---- Offsets ---- */

/* OpPtrAccessChain may go back as well as forward. */
static ir_id move(struct ir_builder *b, ir_id offset, ir_id distance, uint32_t stride)
{
    ir_id huge = ir_imm(b, UINT32_MAX);
    ir_id goes_back = ir_has_bits(b, distance, 1U << 31);
    ir_id magnitude = ir_select(b, goes_back, ir_isub(b, ir_imm(b, 0), distance), distance);
    ir_id bytes = saturating_scale(b, magnitude, stride);
    ir_id room = ir_select(b, goes_back, offset, ir_isub(b, huge, offset));
    ir_id is_lost = ir_ugt(b, bytes, room);
    is_lost = ir_or(b, is_lost, ir_ieq(b, offset, huge));
    ir_id forward = ir_iadd(b, offset, bytes);
    return ir_select(b, is_lost, huge, ir_select(b, goes_back, ir_isub(b, offset, bytes), forward));
}

static ir_id distance_of(struct pass *pass, struct ir_builder *b, const struct index_step *step)
{
    if (ir_widest_scalar(pass->module, ir_type_of(pass->module, step->index)) == sizeof(uint64_t))
        return ir_emit(b, SpvOpSConvert, ir_type_uint(pass->module), step->index);
    return pass_index(pass, b, step->index);
}

static ir_id move_all(struct pass *pass, struct ir_builder *b, ir_id offset, const struct index_step *step)
{
    if (!step)
        return offset;
    offset = move_all(pass, b, offset, step->outer);
    return step->moves ? move(b, offset, distance_of(pass, b, step), step->stride) : offset;
}

static bool is_constant(const struct pass *pass, const struct index_step *step)
{
    uint64_t value;
    return !step->stride_id && constant_value(pass->constants, step->index, &value);
}

static struct sum sum_constants(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct sum sum = sum_start(b, pointer->offset);
    for (const struct index_step *step = pointer->steps; step; step = step->outer) {
        if (!step->moves && is_constant(pass, step))
            sum_add(b, &sum, pass_index(pass, b, step->index), UINT32_MAX, step->stride);
    }
    return sum;
}

ir_id byte_total_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct sum sum = sum_constants(pass, b, pointer);
    for (const struct index_step *step = pointer->steps; step; step = step->outer) {
        if (step->moves || is_constant(pass, step))
            continue;
        ir_id index = pass_index(pass, b, step->index);
        if (step->stride_id)
            sum_add(b, &sum, saturating_multiply(b, index, pass_index(pass, b, step->stride_id)), UINT32_MAX, 1);
        else
            sum_add(b, &sum, index, pass_range(pass, step->index, step->chain).max, step->stride);
    }
    if (pointer->origin == ORIGIN_JOIN)
        sum_add(b, &sum, carried(pass, pointer, ir_type_uint(pass->module), byte_total_of), UINT32_MAX, 1);
    return move_all(pass, b, sum_finish(b, &sum), pointer->steps);
}

struct byte_offset byte_offset_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    const struct index_step *only = NULL;
    bool is_simple = pointer->origin != ORIGIN_JOIN;
    for (const struct index_step *step = pointer->steps; step; step = step->outer) {
        if (is_constant(pass, step) && !step->moves)
            continue;
        is_simple &= !only && !step->moves && step->stride;
        only = step;
    }
    if (!is_simple || !only)
        return (struct byte_offset){byte_total_of(pass, b, pointer), 1};
    uint32_t bias = (uint32_t)sum_constants(pass, b, pointer).constant;
    return (struct byte_offset){pass_index(pass, b, only->index), only->stride, bias,
                                pass_is_signed(pass, only->index)};
}

/* ---- Sizes ---- */

static ir_id minus_one(struct ir_builder *b, ir_id value)
{
    return ir_isub_imm(b, value, 1);
}

static ir_id value_size(struct pass *pass, struct ir_builder *b, struct placed_type place)
{
    struct extent extent = layout_extent(&pass->layouts, place);
    struct sum sum = sum_start(b, MAX(extent.bytes, 1));
    array_foreach(array, &extent.open_arrays)
        sum_add(b, &sum, minus_one(b, pass_index(pass, b, array->length)), UINT32_MAX, array->stride);
    return sum_finish(b, &sum);
}

bool matrix_lines_of(struct pass *pass, struct ir_builder *b, const struct access *access, struct matrix_lines *lines)
{
    struct ir_module *module = pass->module;
    const struct ir_inst *inst = access->inst;
    struct ir_inst *matrix = access->place.type;
    bool is_nv = matrix->op == SpvOpTypeCooperativeMatrixNV;
    uint32_t first = access->writes ? 2 : 1;
    ir_id layout = ir_operand(module, inst, first + is_nv);
    uint64_t known_layout = 0;
    constant_value(pass->constants, layout, &known_layout);
    if (first + 1 >= inst->count || known_layout > SpvCooperativeMatrixLayoutColumnMajorKHR)
        return false;

    ir_id rows = pass_index(pass, b, ir_operand(module, matrix, 2));
    ir_id columns = pass_index(pass, b, ir_operand(module, matrix, 3));
    ir_id by_column = is_nv ? layout : ir_has_bits(b, pass_index(pass, b, layout), 1);
    lines->count = ir_select(b, by_column, columns, rows);
    lines->length = ir_select(b, by_column, rows, columns);
    struct ir_inst *pointee = ir_pointee_type(module, access->target);
    bool is_typed = ir_type_of(module, access->target)->op == SpvOpTypePointer;
    lines->unit = is_typed ? (uint32_t)layout_extent(&pass->layouts, (struct placed_type){pointee}).bytes : 1;
    lines->stride = pass_index(pass, b, inst->operands[first + !is_nv]);
    lines->component_size = ir_widest_scalar(module, matrix);
    return true;
}

static ir_id matrix_size(struct pass *pass, struct ir_builder *b, const struct access *access)
{
    struct matrix_lines lines;
    if (!matrix_lines_of(pass, b, access, &lines)) {
        pass_note_blind_spot(pass, access->inst,
                             "only the start of a cooperative matrix in a vendor's layout is checked");
        return ir_imm(b, 1);
    }
    struct sum sum = sum_start(b, 0);
    sum_add(b, &sum, lines.length, UINT32_MAX, lines.component_size);
    sum_add(b, &sum, saturating_multiply(b, minus_one(b, lines.count), lines.stride), UINT32_MAX, lines.unit);
    return sum_finish(b, &sum);
}

/* It lies an offset in bytes from its pointer. */
static ir_id vector_size(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    struct ir_module *module = pass->module;
    struct ir_inst *vector = ir_type_of(module, inst->id ? inst->id : ir_operand(module, inst, 2));
    ir_id offset = pass_index(pass, b, ir_operand(module, inst, 1));
    return byte_advance(b, offset, value_size(pass, b, (struct placed_type){vector}), ir_imm(b, 1));
}

static ir_id unmeasured_size(struct pass *pass, struct ir_builder *b, const struct access *access)
{
    ir_id one = ir_imm(b, 1);
    if (access->inst->op == SpvOpCooperativeVectorLoadNV || access->inst->op == SpvOpCooperativeVectorStoreNV)
        return vector_size(pass, b, access->inst);
    if (!is_tensor_access(access)) {
        pass_note_blind_spot(pass, access->inst, "only the start of the memory that it names is checked");
        return one;
    }
    struct tensor_reach reach = tensor_reach_of(pass, b, access);
    return ir_select(b, reach.touches, byte_advance(b, reach.last, ir_imm(b, reach.element_size), one), one);
}

ir_id byte_size_of(struct pass *pass, struct ir_builder *b, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_VALUE:
        return value_size(pass, b, access->place);
    case ACCESS_MATRIX:
        return matrix_size(pass, b, access);
    case ACCESS_BYTES:
        return pass_index(pass, b, access->inst->operands[2]);
    default:
        return unmeasured_size(pass, b, access);
    }
}
