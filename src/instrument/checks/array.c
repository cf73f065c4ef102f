/* array-bounds: an index must be below the declared length of its array, matrix or vector. */
#include "instrument/checks/checks.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/guard.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/resolve/tensor.h"
#include "instrument/resolve/tensor_state.h"

/* The first index of a pointer that is out of range; else its last, which pointer arithmetic may still move. */
struct indexing {
    ir_id is_bad;
    ir_id earlier_is_bad;
    ir_id index;
    ir_id limit;
    const struct index_step *last; /* Of those that are tested. */
    bool is_signed;
};

static bool is_in_buffer(const struct pointer *pointer)
{
    return storage_has_descriptors(pointer->storage) || pointer->storage == SpvStorageClassPhysicalStorageBuffer;
}

static bool has_length(const struct index_step *step)
{
    return step->length || step->fixed_length || step->matrix;
}

static ir_id length_of(struct pass *pass, struct ir_builder *b, const struct index_step *step)
{
    if (step->matrix) {
        bool is_nv = step->matrix->op == SpvOpTypeCooperativeMatrixNV;
        return ir_emit(b, is_nv ? SpvOpCooperativeMatrixLengthNV : SpvOpCooperativeMatrixLengthKHR,
                       ir_type_uint(pass->module), step->matrix->id);
    }
    return step->length ? pass_index(pass, b, step->length) : ir_imm(b, step->fixed_length);
}

static bool is_proven(struct pass *pass, const struct index_step *step)
{
    uint64_t length = MAX(step->fixed_length, 1);
    uint64_t index;
    if (step->length && !constant_value(pass->constants, step->length, &length))
        length = 1;
    if (constant_value(pass->constants, step->index, &index))
        return index < length;
    return pass_range(pass, step->index, step->chain).max < length;
}

static void test_index(struct ir_builder *b, struct indexing *indexing, ir_id index, ir_id limit)
{
    indexing->earlier_is_bad = indexing->is_bad;
    indexing->index = ir_select(b, indexing->is_bad, indexing->index, index);
    indexing->limit = ir_select(b, indexing->is_bad, indexing->limit, limit);
    indexing->is_bad = ir_or(b, indexing->is_bad, ir_uge(b, index, limit));
}

static void move_index(struct ir_builder *b, struct indexing *indexing, ir_id distance)
{
    ir_id moved = ir_iadd(b, indexing->index, distance);
    indexing->index = ir_select(b, indexing->earlier_is_bad, indexing->index, moved);
    indexing->is_bad = ir_uge(b, indexing->index, indexing->limit);
}

/* `may_move`: the step's index may be added to, so it counts even where it is in range. */
static void test_steps(struct pass *pass, struct ir_builder *b, struct indexing *indexing,
                       const struct pointer *pointer, const struct index_step *step, bool may_move)
{
    if (!step)
        return;
    /* In a buffer, pointer arithmetic answers only to the bound range. */
    bool moves = step->moves && !is_in_buffer(pointer);
    test_steps(pass, b, indexing, pointer, step->outer, moves);
    if (moves) {
        move_index(b, indexing, pass_index(pass, b, step->index));
    } else if (has_length(step) && (may_move || !is_proven(pass, step))) {
        ir_id index = pass_index(pass, b, step->index);
        test_index(b, indexing, index, length_of(pass, b, step));
    } else {
        return;
    }
    indexing->last = step;
    indexing->is_signed |= pass_is_signed(pass, step->index);
}

static ir_id indexing_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);

static struct indexing test_pointer(struct pass *pass, struct ir_builder *b, const struct pointer *pointer,
                                    bool may_move)
{
    struct ir_module *module = pass->module;
    ir_id no = ir_false(b);
    struct indexing indexing = {no, no, ir_imm(b, 0), ir_imm(b, 1)};
    if (pointer->origin == ORIGIN_JOIN && pointer->join->indexed) {
        ir_id earlier = carried(pass, pointer, ir_type_uvec(module, 2), indexing_fact);
        ir_id index = ir_component(b, earlier, 0);
        test_index(b, &indexing, index, ir_component(b, earlier, 1));
    }
    test_steps(pass, b, &indexing, pointer, pointer->steps, may_move);
    return indexing;
}

static ir_id indexing_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct indexing indexing = test_pointer(pass, b, pointer, true);
    return ir_uvec(b, indexing.index, indexing.limit);
}

/* A cooperative matrix goes on from its pointer, through the rest of the variable's array. */
static void test_matrix_end(struct access_check *check, struct indexing *indexing)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct pointer *pointer = check->access->pointer;
    const struct index_step *step = pointer->steps;
    uint64_t unit = pointer->place.type ? layout_extent(&pass->layouts, pointer->place).bytes : 0;
    if (!step || step->outer || !step->length || !unit) {
        pass_note_blind_spot(pass, check->access->inst,
                             "only the start of a cooperative matrix in a nested array is checked");
        return;
    }
    ir_id size = byte_size_of(pass, b, check->access);
    uint64_t bytes, length;
    if (ir_literal_value(pass->module, size, &bytes) && constant_value(pass->constants, step->length, &length) &&
        pass_range(pass, step->index, step->chain).max + (bytes - 1) / unit < length)
        return;
    ir_id last_byte = ir_isub_imm(b, size, 1);
    ir_id further = ir_udiv_imm(b, last_byte, (uint32_t)unit);
    further = ir_umin_imm(b, further, INT32_MAX);
    ir_id last = ir_iadd(b, pass_index(pass, b, step->index), further);
    test_index(b, indexing, last, length_of(pass, b, step));
}

/* A tensor layout or view has no zero to give. */
static bool reads_tensor_state(const struct access_check *check)
{
    const struct ir_inst *type = ir_find(check->pass->module, check->access->inst->type);
    while (type && ir_is_array_type(type))
        type = ir_operand_def(check->pass->module, type, 0);
    return tensor_is_state_type(type);
}

/* Element 0 of the shader's own memory can always be read, so a bad read needs no branch. */
static bool redirect_read(struct access_check *check)
{
    struct pass *pass = check->pass;
    const struct access *access = check->access;
    if (access->inst->op != SpvOpLoad || access->pointer->origin != ORIGIN_VARIABLE ||
        (!guard_can_discard(pass, access->inst) && !reads_tensor_state(check)))
        return false;
    for (const struct index_step *step = access->pointer->steps; step; step = step->outer) {
        if (step->moves || !has_length(step) || !step->chain->block)
            return false;
    }
    for (const struct index_step *step = access->pointer->steps; step; step = step->outer) {
        uint32_t *operand = &step->chain->operands[step->operand];
        if (*operand != step->index || is_proven(pass, step))
            continue;
        struct ir_builder b = ir_before(pass->module, step->chain);
        ir_id index = pass_index(pass, &b, step->index);
        ir_id is_bad = ir_uge(&b, index, length_of(pass, &b, step));
        *operand = ir_select(&b, is_bad, ir_uint(pass->module, 0), index);
    }
    return true;
}

static bool is_mesh_output(const struct access_check *check, const struct indexing *indexing)
{
    return check->access->pointer->storage == SpvStorageClassOutput && indexing->last && !indexing->last->outer &&
           pass_stages(check->pass, check->access->inst) == STAGE_BIT(SPVSAN_STAGE_MESH);
}

static void describe(struct fault *fault, ir_id index, ir_id limit, bool is_signed)
{
    fault->site.flags |= SITE_HAS_INDEX | (is_signed ? SITE_SIGNED_INDEX : 0);
    fault->operands[OPERAND_INDEX] = index;
    fault->operands[OPERAND_LIMIT] = limit;
}

void check_array(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct pointer *pointer = check->access->pointer;
    const struct ir_inst *variable = pointer_variable(pointer);
    if ((!pass_checks(pass, SPVSAN_KIND_ARRAY_BOUNDS) && pointer->storage != SpvStorageClassOutput) ||
        (!variable && pointer->origin != ORIGIN_ADDRESS))
        return;
    if (pointer->storage == SpvStorageClassShaderRecordBufferKHR && pointer->steps && !has_length(pointer->steps))
        pass_note_blind_spot(pass, check->access->inst, "the length of a runtime array in a shader record is unknown");

    struct indexing indexing = test_pointer(pass, b, pointer, false);
    if ((check->access->kind == ACCESS_MATRIX || is_tensor_access(check->access)) && !is_in_buffer(pointer))
        test_matrix_end(check, &indexing);
    spvsan_kind kind = is_mesh_output(check, &indexing) ? SPVSAN_KIND_MESH_OUTPUT : SPVSAN_KIND_ARRAY_BOUNDS;
    if (ir_is_false(pass->module, indexing.is_bad) || !pass_checks(pass, kind))
        return;

    struct fault fault = access_fault(check, kind, RULE_MESSAGE, indexing.is_bad);
    if (check->descriptor)
        descriptor_describe(pass, b, check->descriptor, false, &fault);
    else if (variable && (pointer->origin == ORIGIN_VARIABLE || !pointer->join->several))
        fault.site.variable = variable->id;
    describe(&fault, indexing.index, indexing.limit, indexing.is_signed);
    fault.site.message = indexing.is_signed ? "index {2:i} into {name} is out of range for a length of {3}"
                                            : "index {2} into {name} is out of range for a length of {3}";
    if (is_in_buffer(pointer)) {
        access_report(check, &fault);
        if (pass->params.strict)
            check->verdict.faulted = ir_or(b, check->verdict.faulted, indexing.is_bad);
    } else if (reads_tensor_state(check)) {
        redirect_read(check);
        access_report(check, &fault);
    } else if (redirect_read(check)) {
        access_report(check, &fault);
        check->verdict.discard = indexing.is_bad;
    } else {
        access_stop(check, &fault);
    }
}

/* ---- Vectors that are values ---- */

static bool indexes_vector(uint32_t op)
{
    return op == SpvOpVectorExtractDynamic || op == SpvOpVectorInsertDynamic;
}

static void check_vector_index(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    struct ir_module *module = pass->module;
    if (!indexes_vector(inst->op))
        return;
    ir_id vector = inst->operands[0];
    const struct ir_inst *type = ir_type_of(module, vector);
    ir_id *operand = &inst->operands[inst->op == SpvOpVectorExtractDynamic ? 1 : 2];
    uint32_t count = ir_component_count(module, type);
    if (type->op != SpvOpTypeVector || pass_range(pass, *operand, inst).max < count)
        return;

    ir_id index = pass_index(pass, b, *operand);
    ir_id limit = ir_imm(b, count);
    struct fault fault = {
        .inst = inst,
        .site = {.kind = SPVSAN_KIND_ARRAY_BOUNDS,
                 .flags = inst->op == SpvOpVectorExtractDynamic ? SITE_READS : SITE_WRITES},
        .when = ir_uge(b, index, limit),
    };
    describe(&fault, index, limit, pass_is_signed(pass, *operand));
    fault.site.message = pass_is_signed(pass, *operand) ? "index {2:i} is out of range for a vector of {3} components"
                                                        : "index {2} is out of range for a vector of {3} components";
    report_fault(pass, b, &fault);
    *operand = ir_select(b, fault.when, ir_imm(b, 0), index);

    ir_id result = ir_rename(module, inst);
    b->cursor = inst->next;
    ir_id on_fault = inst->op == SpvOpVectorExtractDynamic ? ir_null(module, inst->type) : vector;
    ir_define(b, result, ir_select(b, fault.when, on_fault, inst->id));
}

void check_vector_indices(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_ARRAY_BOUNDS) && ir_has_opcode(pass->module, indexes_vector))
        pass_each_instruction(pass, check_vector_index);
}
