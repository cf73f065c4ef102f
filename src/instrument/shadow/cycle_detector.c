#include "instrument/shadow/cycle_detector.h"

#include "instrument/emit/counter.h"

/* A scalar or an address as one or two words. Floats are compared by their bits, so that a NaN equals itself. */
static ir_id bits_of(struct ir_builder *b, ir_id value)
{
    struct ir_module *module = b->module;
    const struct ir_inst *type = ir_type_of(module, value);
    if (type->op == SpvOpTypeBool)
        return ir_bits_if(b, value, 1);
    if (type->op == SpvOpTypePointer || type->operands[0] > 32)
        return ir_as_uvec(b, value, 2);
    if (type->op == SpvOpTypeInt)
        return ir_to_index(b, value);
    if (type->operands[0] < 32)
        value = ir_emit(b, SpvOpFConvert, ir_type_float(module), value);
    return ir_as_uvec(b, value, 1);
}

static ir_id differs(struct pass *pass, struct ir_builder *b, ir_id value, ir_id takes_snapshot)
{
    struct ir_module *module = b->module;
    const struct ir_inst *type = ir_type_of(module, value);
    if (ir_is_scalar_type(type) || type->op == SpvOpTypePointer) {
        ir_id bits = bits_of(b, value);
        ir_id snapshot = counter_add(pass, ir_type_of(module, bits)->id);
        ir_id earlier = ir_load(b, snapshot);
        ir_store(b, snapshot, ir_select(b, takes_snapshot, bits, earlier));
        return ir_any(b, ir_ine(b, bits, earlier));
    }

    bool is_struct = type->op == SpvOpTypeStruct;
    uint64_t count = is_struct ? type->count : type->operands[1];
    if (type->op == SpvOpTypeArray)
        constant_value(pass->constants, type->operands[1], &count);
    ir_id any = ir_false(b);
    for (uint32_t i = 0; i < count; i++) {
        ir_id part = ir_emit(b, SpvOpCompositeExtract, type->operands[is_struct ? i : 0], value, i);
        any = ir_or(b, any, differs(pass, b, part, takes_snapshot));
    }
    return any;
}

ir_id state_repeats(struct pass *pass, struct ir_builder *b, const struct exit_slice *slice, ir_id takes_snapshot)
{
    ir_id any = ir_false(b);
    array_foreach(value, &slice->values)
        any = ir_or(b, any, differs(pass, b, *value, takes_snapshot));
    array_foreach(variable, &slice->variables)
        any = ir_or(b, any, differs(pass, b, ir_load(b, *variable), takes_snapshot));
    return ir_not(b, any);
}
