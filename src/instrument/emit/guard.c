#include "instrument/emit/guard.h"

#include "instrument/quirks/guard_padding.h"

static bool is_scalar_or_vector(const struct ir_inst *type)
{
    return ir_is_scalar_type(type) || type->op == SpvOpTypeVector;
}

bool guard_can_discard(const struct pass *pass, const struct ir_inst *inst)
{
    struct ir_inst *type = ir_find(pass->module, inst->type);
    return type && is_scalar_or_vector(type) && !ir_is_storage_only(pass->module, type);
}

/* Between a storage-only type and its 32-bit counterpart, which can pass through a phi. */
static ir_id convert(struct ir_builder *b, ir_id value, ir_id type)
{
    bool is_float = ir_scalar_type(b->module, ir_def(b->module, type))->op == SpvOpTypeFloat;
    return ir_emit(b, is_float ? SpvOpFConvert : SpvOpSConvert, type, value);
}

static ir_id widened_type(struct ir_module *module, struct ir_inst *type)
{
    bool is_float = ir_scalar_type(module, type)->op == SpvOpTypeFloat;
    return ir_type_vector(module, is_float ? ir_type_float(module) : ir_type_uint(module),
                          ir_component_count(module, type));
}

/* A query that was never begun cannot be continued, so a skipped one looks into an empty scene instead. */
static void begin_empty_query(struct ir_builder *b, const struct ir_inst *inst)
{
    struct ir_module *module = b->module;
    ir_id zero = ir_imm(b, 0);
    ir_id scene = ir_emit(b, SpvOpConvertUToAccelerationStructureKHR, ir_type_of(module, inst->operands[1])->id,
                          ir_null(module, ir_type_uvec(module, 2)));
    ir_id origin = ir_null(module, ir_type_of(module, inst->operands[4])->id);
    ir_id start = ir_null(module, ir_type_float(module));
    ir_id direction = ir_constant(module, ir_type_of(module, origin)->id, 0x3F800000); /* 1.0 */
    ir_emit(b, SpvOpRayQueryInitializeKHR, 0, inst->operands[0], scene, zero, zero, origin, start, direction, start);
}

static void skip_without_result(struct ir_builder *b, struct ir_inst *inst, ir_id skip)
{
    struct ir_if runs = ir_push_unless(b, skip);
    b->cursor = inst->next;
    if (inst->op == SpvOpRayQueryInitializeKHR) {
        ir_push_else(b, &runs);
        begin_empty_query(b, inst);
    }
    ir_pop_if(b, &runs);
}

/* Returns the value that stands for the result below the guard. */
static ir_id skip_with_result(struct pass *pass, struct ir_builder *b, struct ir_inst *inst, ir_id skip)
{
    struct ir_module *module = b->module;
    struct ir_inst *type = ir_def(module, inst->type);
    bool is_narrow = ir_is_storage_only(module, type);
    ir_id merged_type = is_narrow ? widened_type(module, type) : type->id;
    ir_id zero = ir_zero(b, merged_type);
    struct ir_if runs = ir_push_unless(b, skip);
    b->cursor = inst->next;
    padding_add(pass, b, inst);
    ir_id value = is_narrow ? convert(b, inst->id, merged_type) : inst->id;
    ir_pop_if(b, &runs);
    value = ir_if_phi(b, &runs, value, zero);
    return is_narrow ? convert(b, value, type->id) : value;
}

void guard_instruction(struct pass *pass, struct ir_inst *inst, ir_id skip, ir_id discard)
{
    struct ir_module *module = pass->module;
    struct ir_builder b = ir_before(module, inst);
    bool may_skip = !ir_is_false(module, skip);
    if (!may_skip && ir_is_false(module, discard))
        return;
    struct ir_inst *type = ir_find(module, inst->type);
    if (!type || type->op == SpvOpTypeVoid) {
        skip_without_result(&b, inst, skip);
        return;
    }
    if (!ir_has_zero(module, type->id)) {
        pass_note_gap(pass, inst, "a fault here is reported but not stopped, since its result has no zero");
        return;
    }
    if (ir_is_storage_only(module, type) && !is_scalar_or_vector(type)) {
        pass_note_gap(pass, inst, "a faulty read of a 16-bit matrix is reported but not stopped");
        return;
    }

    ir_id result = ir_rename(module, inst);
    ir_id value = inst->id;
    if (may_skip)
        value = skip_with_result(pass, &b, inst, skip);
    else
        b.cursor = inst->next;
    if (!ir_is_false(module, discard))
        value = ir_select(&b, discard, ir_null(module, type->id), value);
    ir_define(&b, result, value);
}

void guard_index(struct pass *pass, struct ir_builder *b, const struct index_step *step, ir_id is_bad, ir_id target)
{
    struct ir_module *module = pass->module;
    if (ir_is_false(module, is_bad))
        return;
    ir_id type = ir_type_of(module, step->index)->id;
    if (target && type != ir_type_uint(module))
        target = ir_emit(b, SpvOpBitcast, type, target);
    ir_id index = ir_select(b, is_bad, target ? target : ir_constant(module, type, 0), step->index);
    if (ir_def(module, index)->op == SpvOpSelect &&
        ir_decoration(module, step->index, IR_WHOLE, SpvDecorationNonUniform))
        ir_decorate(module, index, SpvDecorationNonUniform);
    step->chain->operands[step->operand] = index;
}
