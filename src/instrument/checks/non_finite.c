/* non-finite: a NaN or an infinity is written to a position or to a color output. Nothing is changed. */
#include "instrument/checks/checks.h"

#include "instrument/emit/numbers.h"

enum {
    MAX_PARTS = 4096 /* Of one stored value. */
};

struct search {
    struct pass *pass;
    struct ir_builder *b;
    struct fault fault;
    uint32_t parts_left;
};

static bool is_position(const struct ir_module *module, ir_id id, uint32_t member)
{
    return ir_decoration_value(module, id, member, SpvDecorationBuiltIn, SpvBuiltInMax) == SpvBuiltInPosition;
}

/* Whether an access chain enters a block's Position member. */
static bool enters_position(const struct pass *pass, const struct ir_inst *chain)
{
    const struct ir_module *module = pass->module;
    const struct ir_inst *type = ir_pointee_type(module, chain->operands[0]);
    for (uint32_t i = 1; type && i < chain->count; i++) {
        uint64_t member = 0;
        if (type->op == SpvOpTypeStruct && constant_value(pass->constants, chain->operands[i], &member) &&
            is_position(module, type->id, (uint32_t)member))
            return true;
        type = ir_operand_def(module, type, (uint32_t)member);
    }
    return false;
}

static bool points_into_position(const struct pass *pass, const struct ir_inst *pointer)
{
    while (pointer->op == SpvOpAccessChain || pointer->op == SpvOpInBoundsAccessChain ||
           pointer->op == SpvOpCopyObject) {
        const struct ir_inst *base = ir_operand_def(pass->module, pointer, 0);
        if (enters_position(pass, pointer))
            return true;
        if (base->offset >= pointer->offset)
            return false;
        pointer = base;
    }
    return is_position(pass->module, pointer->id, IR_WHOLE);
}

static void search_floats(struct search *search, ir_id value, uint32_t count)
{
    struct ir_builder *b = search->b;
    ir_id *kept = &search->fault.operands[OPERAND_INDEX];
    for (uint32_t i = 0; i < count; i++) {
        ir_id bits = float_bits(search->pass, b, value, i);
        *kept = ir_select(b, search->fault.when, *kept, bits);
        search->fault.when = ir_or(b, search->fault.when, float_is_not_finite(b, bits));
    }
}

/* Unless `is_watched`, only the Position members inside the value count. */
static void search_value(struct search *search, ir_id value, bool is_watched)
{
    struct ir_module *module = search->pass->module;
    struct ir_inst *type = ir_type_of(module, value);
    bool is_struct = type->op == SpvOpTypeStruct;
    uint64_t count = type->count;
    if (!is_struct && type->op != SpvOpTypeArray) {
        if (is_watched && type->op != SpvOpTypeMatrix && ir_scalar_type(module, type)->op == SpvOpTypeFloat)
            search_floats(search, value, ir_component_count(module, type));
        return;
    }
    if (ir_is_storage_only(module, type) || (!is_struct && !ir_literal_value(module, type->operands[1], &count)) ||
        count > search->parts_left) {
        pass_note_blind_spot(search->pass, search->fault.inst,
                             "an output array of 16-bit floats or of specialized length is not checked when it is "
                             "written whole");
        return;
    }
    search->parts_left -= (uint32_t)count;
    for (uint32_t i = 0; i < count; i++) {
        ir_id part = ir_emit(search->b, SpvOpCompositeExtract, type->operands[is_struct ? i : 0], value, i);
        search_value(search, part, is_watched || (is_struct && is_position(module, type->id, i)));
    }
}

static void check_store(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    struct ir_module *module = pass->module;
    const struct pointer *pointer = inst->op == SpvOpStore ? pointer_of(pass->pointers, inst->operands[0]) : NULL;
    const struct ir_inst *variable = pointer ? pointer_variable(pointer) : NULL;
    if (!variable || pointer->storage != SpvStorageClassOutput)
        return;
    bool is_color = pass_stages(pass, inst) == STAGE_BIT(SPVSAN_STAGE_FRAGMENT) &&
                    ir_decoration(module, variable->id, IR_WHOLE, SpvDecorationLocation);
    struct site site = {
        .kind = SPVSAN_KIND_NON_FINITE,
        .variable = is_color ? variable->id : 0,
        .flags = SITE_WRITES,
        .message = is_color ? "{2:f} is written to {name}, a color output" : "{2:f} is written to the position",
    };
    struct search search = {pass, b, {inst, site, ir_false(b)}, MAX_PARTS};
    search_value(&search, inst->operands[1], is_color || points_into_position(pass, ir_operand_def(module, inst, 0)));
    report_fault(pass, b, &search.fault);
}

void check_non_finite_outputs(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_NON_FINITE))
        pass_each_instruction(pass, check_store);
}
