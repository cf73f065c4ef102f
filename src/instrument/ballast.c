#include "instrument/ballast.h"

#include "analysis/variance.h"
#include "instrument/memory.h"

enum {
    BALLAST_INSTRUCTIONS = 6 /* With the load and its result, as many as lavapipe jumps over. */
};

struct ballast {
    struct variance *variance;
    ir_id variable;
};

void ballast_init(struct pass *pass)
{
    pass->ballast = arena_new(pass->arena, struct ballast, 1);
    if (pass->params.runs_skipped_loads)
        pass->ballast->variance = variance_find(pass->module, pass->constants, pass->ranges);
}

void ballast_add(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst)
{
    struct ballast *ballast = pass->ballast;
    if (!ballast->variance || (inst->op != SpvOpLoad && inst->op != SpvOpAtomicLoad) ||
        variance_is_plain(ballast->variance, inst->operands[0]))
        return;
    if (!ballast->variable)
        ballast->variable = pass_add_private(pass, ir_type_uint(pass->module));
    ir_id zero = ir_load(b, ballast->variable);
    ir_id value = zero;
    for (int i = 0; i < BALLAST_INSTRUCTIONS; i++)
        value = ir_binary(b, i % 2 ? SpvOpBitwiseXor : SpvOpIAdd, value, zero);
    ir_store(b, ballast->variable, value);
}

void ballast_clear(struct pass *pass, struct ir_builder *b)
{
    if (!pass->ballast->variable)
        return;
    ir_id aligned_address = ir_component(b, memory_command_record(pass, b), 0);
    ir_store(b, pass->ballast->variable, ir_binary(b, SpvOpBitwiseAnd, aligned_address, ir_uint(pass->module, 1)));
}

ir_id ballast_value(struct pass *pass, struct ir_builder *b)
{
    return pass->ballast->variable ? ir_load(b, pass->ballast->variable) : ir_uint(pass->module, 0);
}
