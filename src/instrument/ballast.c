#include "instrument/ballast.h"

#include "analysis/variance.h"
#include "instrument/memory.h"

enum {
    BALLAST_INSTRUCTIONS = 6, /* With the load and its result, as many as lavapipe jumps over. */
    GUARDS_PER_PIN = 4,
};

struct ballast {
    struct variance *variance;
    ir_id variable;
    uint32_t pinnable_guards;
};

void ballast_init(struct pass *pass)
{
    pass->ballast = arena_new(pass->arena, struct ballast, 1);
    if (pass->params.runs_skipped_loads)
        pass->ballast->variance = variance_find(pass->module, pass->constants, pass->ranges);
}

static ir_id load_zero(struct pass *pass, struct ir_builder *b)
{
    if (!pass->ballast->variable)
        pass->ballast->variable = pass_add_private(pass, ir_type_uint(pass->module));
    return ir_load(b, pass->ballast->variable);
}

void ballast_add(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    struct ballast *ballast = pass->ballast;
    if (!ballast->variance || (inst->op != SpvOpLoad && inst->op != SpvOpAtomicLoad) ||
        variance_is_plain(ballast->variance, inst->operands[0]))
        return;
    ir_id zero = load_zero(pass, b);
    ir_id value = zero;
    for (int i = 0; i < BALLAST_INSTRUCTIONS; i++)
        value = ir_binary(b, i % 2 ? SpvOpBitwiseXor : SpvOpIAdd, value, zero);
    ir_store(b, ballast->variable, value);
}

void ballast_pin(struct pass *pass, struct ir_inst *inst)
{
    if (!pass_tunes_for_cpu(pass) || flow_of(pass->flow, inst->block)->loop ||
        ++pass->ballast->pinnable_guards % GUARDS_PER_PIN)
        return;
    struct ir_builder b = ir_before(pass->module, inst);
    struct ir_loop loop = ir_push_loop(&b);
    ir_id zero = load_zero(pass, &b);
    zero = ir_iadd(&b, zero, zero);
    ir_store(&b, pass->ballast->variable, zero);
    ir_break_if(&b, &loop, ir_ieq_imm(&b, zero, 0));
    ir_pop_loop(&b, &loop);
}

void ballast_clear(struct pass *pass, struct ir_builder *b)
{
    if (!pass->ballast->variable)
        return;
    ir_id aligned_address = ir_component(b, memory_command_record(pass, b), 0);
    ir_store(b, pass->ballast->variable, ir_iand_imm(b, aligned_address, 1));
}

ir_id ballast_value(struct pass *pass, struct ir_builder *b)
{
    return pass->ballast->variable ? ir_load(b, pass->ballast->variable) : ir_imm(b, 0);
}
