/* non-finite: no NaN or infinity may be written to a position or a color, and no NaN that the shader made to a buffer
 * or an image. Nothing is changed. */
#include "analysis/interface.h"
#include "instrument/checks/checks.h"
#include "instrument/emit/numbers.h"
#include "instrument/shadow/tags.h"
#include "spirv/grammar.h"

static bool is_float(struct pass *pass, ir_id value)
{
    struct ir_inst *type = value ? ir_find(pass->module, ir_def(pass->module, value)->type) : NULL;
    if (!type || (type->op != SpvOpTypeFloat && type->op != SpvOpTypeVector && type->op != SpvOpTypeMatrix))
        return false;
    type = ir_scalar_type(pass->module, type);
    return type->op == SpvOpTypeFloat && type->count == 1;
}

/* ---- Births ---- */

static bool may_make_nan(const struct ir_module *module, const struct ir_inst *inst)
{
    if (!ir_is_extended(module, inst, "GLSL.std.450")) {
        uint32_t group = grammar_opcode(inst->op)->group;
        return (group == CLASS_ARITHMETIC && inst->op != SpvOpFNegate) || group == CLASS_DERIVATIVE ||
               inst->op == SpvOpGroupNonUniformFAdd || inst->op == SpvOpGroupNonUniformFMul;
    }
    uint32_t number = inst->operands[1];
    return number == GLSLstd450Fract ||
           (number >= GLSLstd450Sin && number <= GLSLstd450MatrixInverse && number != GLSLstd450Exp &&
            number != GLSLstd450Exp2) ||
           number == GLSLstd450FMix || number == GLSLstd450SmoothStep || number == GLSLstd450Fma ||
           (number >= GLSLstd450Distance && number <= GLSLstd450Refract);
}

static ir_id is_nan(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf)
{
    uint64_t constant;
    if (ir_type_of(b->module, value)->op != SpvOpTypeMatrix && number_width(pass, value) == 32 &&
        number_constant(pass, value, leaf, &constant))
        return float_is_nan(b, ir_imm(b, (uint32_t)constant));
    return ir_emit(b, SpvOpIsNan, ir_type_bool(b->module), leaf_value(pass, b, value, leaf));
}

/* An operand of another shape than the result counts with all its leaves. */
static struct birth test_result(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    const struct ir_inst *inst = origin->inst;
    uint32_t count = leaf_count(&pass->leaves, ir_def(b->module, inst->type));
    bool is_lanewise = grammar_opcode(inst->op)->group != CLASS_NON_UNIFORM;
    bool mixes = (inst->op >= SpvOpVectorTimesMatrix && inst->op <= SpvOpOuterProduct) ||
                 (inst->op == SpvOpExtInst &&
                  (inst->operands[1] == GLSLstd450MatrixInverse || inst->operands[1] >= GLSLstd450Cross));
    /* The operands of a sum or product can only be infinities and zeros, and in a loop keeping them doubles the cost. */
    bool shows =
        inst->op == SpvOpFDiv || inst->op == SpvOpFMod || inst->op == SpvOpFRem ||
        (inst->op == SpvOpExtInst && inst->operands[1] != GLSLstd450Fma && inst->operands[1] != GLSLstd450FMix) ||
        !flow_of(pass->flow, inst->block)->loop;
    struct birth birth = {0};
    ir_id had_nan = ir_false(b);
    for (uint32_t i = inst->op == SpvOpExtInst || !is_lanewise ? 2 : 0, shown = 0; i < inst->count; i++) {
        if (!ir_find(b->module, inst->operands[i]) || !is_float(pass, inst->operands[i]))
            continue;
        uint32_t own = leaf_count(&pass->leaves, ir_type_of(b->module, inst->operands[i]));
        bool is_matched = own == count && !mixes;
        for (uint32_t each = is_matched ? leaf : 0; each < (is_matched ? leaf + 1 : own); each++) {
            had_nan = ir_or(b, had_nan, is_nan(pass, b, inst->operands[i], each));
            if (shows && shown < 2 && (is_matched || own == 1))
                birth.shown[shown++] = float_bits(pass, b, leaf_value(pass, b, inst->operands[i], each), 0);
        }
    }
    if (!is_lanewise && inst->count > 2) {
        const uint32_t operands[] = {inst->operands[0], inst->operands[1], had_nan, inst->operands[inst->count - 1]};
        had_nan =
            ir_emit_words(b, SpvOpGroupNonUniformLogicalOr, ir_type_bool(b->module), operands, MIN(inst->count, 4));
    }
    birth.when = ir_and_not(b, is_nan(pass, b, inst->id, leaf), had_nan);
    return birth;
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    if (is_float(pass, inst->id) && may_make_nan(b->module, inst))
        origin_add(pass, (struct origin){inst, .test = test_result, .makes_nan = true});
}

/* ---- Stores ---- */

static void check_stored(struct pass *pass, struct ir_builder *b, const struct sink *sink, const ir_id *tags)
{
    const struct site *site = sink->data;
    bool is_output =
        sink->inst->op == SpvOpStore && ir_storage_class(b->module, sink->inst->operands[0]) == SpvStorageClassOutput;
    struct fault fault = {sink->inst, *site, ir_false(b)};
    ir_id zero = ir_imm(b, 0), birth = zero, shown = zero;
    uint32_t count = MIN(leaf_count(&pass->leaves, ir_type_of(b->module, sink->value)), MAX_VALUE_LEAVES);
    for (uint32_t leaf = count; leaf-- > 0;) {
        ir_id value =
            sink->leaves >> leaf & 1 && (is_output || tags[leaf] != zero) ? leaf_value(pass, b, sink->value, leaf) : 0;
        if (!is_float(pass, value))
            continue;
        ir_id bits = float_bits(pass, b, value, 0);
        ir_id was_made = ir_and(b, float_is_nan(b, bits), ir_uge_imm(b, tags[leaf], TAG_FIRST_NAN));
        ir_id is_bad = ir_and(b, is_output ? float_is_not_finite(b, bits) : was_made,
                              ir_ult_imm(b, tags[leaf], TAG_FIRST_UNDEFINED));
        birth = ir_select(b, is_bad, ir_select(b, was_made, tags[leaf], zero), birth);
        shown = ir_select(b, is_bad, bits, shown);
        fault.when = ir_or(b, fault.when, is_bad);
    }
    fault.site.flags = SITE_WRITES | SITE_DETAIL_IS_BIRTH;
    fault.operands[OPERAND_INDEX] = is_output ? shown : 0;
    if (birth != zero) {
        ir_id operands[2];
        tag_nan_operands(pass, b, birth, operands);
        fault.operands[OPERAND_DETAIL] = birth;
        fault.operands[OPERAND_ELEMENT] = operands[0];
        fault.operands[OPERAND_LIMIT] = operands[1];
    }
    report_fault(pass, b, &fault);
}

static void check_store(struct pass *pass, const struct access *access)
{
    const struct ir_inst *variable = pointer_variable(access->pointer);
    struct site site = {.kind = SPVSAN_KIND_NON_FINITE, .variable = variable ? variable->id : 0};
    struct sink sink = {access->inst, .wants = CARRIES_NAN | CARRIES_UNDEFINED | CARRIES_UNWRITTEN, check_stored};
    if (stores_outside(access, &sink.value, &sink.leaves)) {
        site.message = variable ? "a NaN that this invocation made is written to {name}"
                                : "a NaN that this invocation made is written through a pointer";
    } else if (access->inst->op == SpvOpStore && variable && access->pointer->storage == SpvStorageClassOutput) {
        uint32_t stages = pass_stages(pass, access->inst), first = leaf_of_pointer(&pass->leaves, access->target);
        bool is_color = stages == STAGE_BIT(SPVSAN_STAGE_FRAGMENT) &&
                        ir_decoration(pass->module, variable->id, IR_WHOLE, SpvDecorationLocation);
        for (uint32_t leaf = 0; leaf < MIN(leaf_count(&pass->leaves, access->place.type), MAX_VALUE_LEAVES); leaf++) {
            struct interface_slot slot =
                interface_slot_of(&pass->leaves, variable, (spvsan_stage)lowest_bit(stages), first + leaf);
            sink.leaves |= (uint64_t)(is_color || slot.built_in == SpvBuiltInPosition) << leaf;
        }
        sink.value = access->inst->operands[1];
        site.variable = is_color ? variable->id : 0;
        site.message = is_color ? "{2:f} is written to {name}, a color output" : "{2:f} is written to the position";
    }
    sink.data = arena_copy(pass->arena, &site, 1, sizeof site);
    sink_add(pass, sink);
}

void check_non_finite_values(struct pass *pass)
{
    if (!pass_checks(pass, SPVSAN_KIND_NON_FINITE))
        return;
    pass_each_instruction(pass, check_instruction);
    array_foreach(access, &pass->accesses) {
        if (access->writes)
            check_store(pass, access);
    }
}
