#include "instrument/quirks/guard_padding.h"

#include "analysis/variance.h"
#include "instrument/quirks/quirks.h"

enum {
    PADDING_INSTRUCTIONS = 6, /* With the load and its result, as many as lavapipe jumps over. */
    GUARDS_PER_LOOP = 4,
};

struct padding {
    struct variance *variance;
    ir_id variable;
    uint32_t guard_count;
};
PASS_STATE(padding, 0)

void padding_init(struct pass *pass)
{
    if (has_quirk(pass, SPVSAN_QUIRK_RUNS_SKIPPED_LOADS))
        padding_of(pass)->variance = variance_find(pass->module, pass->constants, pass->ranges);
}

static ir_id load_zero(struct pass *pass, struct ir_builder *b)
{
    if (!padding_of(pass)->variable)
        padding_of(pass)->variable = pass_add_private(pass, ir_type_uint(pass->module));
    return ir_load(b, padding_of(pass)->variable);
}

void padding_add(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    struct padding *padding = padding_of(pass);
    if (!padding->variance || (inst->op != SpvOpLoad && inst->op != SpvOpAtomicLoad) ||
        variance_is_plain(padding->variance, inst->operands[0]))
        return;
    ir_id zero = load_zero(pass, b);
    ir_id value = zero;
    for (int i = 0; i < PADDING_INSTRUCTIONS; i++)
        value = ir_binary(b, i % 2 ? SpvOpBitwiseXor : SpvOpIAdd, value, zero);
    ir_store(b, padding->variable, value);
}

void padding_stop_sinking(struct pass *pass, struct ir_inst *inst)
{
    if (!has_quirk(pass, SPVSAN_QUIRK_SINKS_CODE) || flow_of(pass->flow, inst->block)->loop ||
        ++padding_of(pass)->guard_count % GUARDS_PER_LOOP)
        return;
    struct ir_builder b = ir_before(pass->module, inst);
    struct ir_loop loop = ir_push_loop(&b);
    ir_id zero = load_zero(pass, &b);
    zero = ir_iadd(&b, zero, zero);
    ir_store(&b, padding_of(pass)->variable, zero);
    ir_break_if(&b, &loop, ir_ieq_imm(&b, zero, 0));
    ir_pop_loop(&b, &loop);
}

void padding_clear(struct pass *pass, struct ir_builder *b, ir_id record)
{
    if (padding_of(pass)->variable)
        ir_store(b, padding_of(pass)->variable, ir_iand_imm(b, ir_component(b, record, 0), 1));
}

ir_id padding_value(struct pass *pass, struct ir_builder *b)
{
    return padding_of(pass)->variable ? ir_load(b, padding_of(pass)->variable) : ir_imm(b, 0);
}
