#include "analysis/uniformity.h"

#include "analysis/operations.h"

struct fact {
    enum uniformity uniformity;
    /* The innermost loop whose counter it follows. Invocations may leave that at different times. */
    const struct ir_block *loop;
};

struct uniformities {
    const struct ir_module *module;
    const struct flow *flow;
    const struct ranges *ranges;
    const struct pointers *pointers;
    size_t bound;
    struct fact *facts; /* By id. */
};

static struct fact fact_at(const struct uniformities *all, ir_id value, const struct ir_block *block)
{
    struct fact fact = value < all->bound ? all->facts[value] : (struct fact){0};
    if (!fact.loop)
        return fact;
    const struct ir_block *merge = ir_block_of(all->module, fact.loop->merge->operands[0]);
    return flow_dominates(all->flow, merge, block) ? (struct fact){0} : fact;
}

enum uniformity uniformity_at(const struct uniformities *uniformities, ir_id value, const struct ir_block *block)
{
    return fact_at(uniformities, value, block).uniformity;
}

static struct fact combine(struct fact a, struct fact b)
{
    bool is_b_inner = !a.loop || (b.loop && b.loop->index > a.loop->index);
    return (struct fact){MIN(a.uniformity, b.uniformity), is_b_inner ? b.loop : a.loop};
}

static enum uniformity of_memory(const struct ir_module *module, const struct pointer *pointer)
{
    if (!pointer || pointer->origin != ORIGIN_VARIABLE)
        return UNIFORM_NOWHERE;
    if (is_constant_memory(module, pointer))
        return UNIFORM_IN_WORKGROUP;
    switch (ir_decoration_value(module, pointer->root->id, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax)) {
    case SpvBuiltInWorkgroupId:
    case SpvBuiltInNumWorkgroups:
    case SpvBuiltInNumSubgroups:
    case SpvBuiltInDrawIndex:
    case SpvBuiltInBaseInstance:
    case SpvBuiltInBaseVertex:
        return UNIFORM_IN_WORKGROUP;
    case SpvBuiltInSubgroupId:
    case SpvBuiltInSubgroupSize:
        return UNIFORM_IN_SUBGROUP;
    default:
        return UNIFORM_NOWHERE;
    }
}

/* A loop's counter: it starts uniform, and each iteration adds a constant. */
static struct fact of_phi(const struct uniformities *all, const struct ir_inst *phi)
{
    for (uint32_t back = 0; back <= 2 && phi->count == 4 && flow_of(all->flow, phi->block)->loop == phi->block;
         back += 2) {
        const struct ir_inst *next = ir_operand_def(all->module, phi, back);
        if ((next->op == SpvOpIAdd || next->op == SpvOpISub) && next->operands[0] == phi->id)
            return combine(
                combine(fact_at(all, phi->operands[2 - back], phi->block), fact_at(all, next->operands[1], phi->block)),
                (struct fact){UNIFORM_IN_WORKGROUP, phi->block});
    }
    return (struct fact){0};
}

static struct fact of_instruction(const struct uniformities *all, const struct ir_inst *inst)
{
    ir_id original = range_original(all->ranges, inst->id);
    if (original != inst->id)
        return fact_at(all, original, inst->block);
    switch (inst->op) {
    case SpvOpPhi:
        return of_phi(all, inst);
    case SpvOpLoad:
        return combine(fact_at(all, inst->operands[0], inst->block),
                       (struct fact){of_memory(all->module, pointer_of(all->pointers, inst->operands[0]))});
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpSubgroupFirstInvocationKHR:
        return (struct fact){UNIFORM_IN_SUBGROUP, flow_of(all->flow, inst->block)->loop};
    default:
        break;
    }
    struct operand_span inputs = pure_inputs(all->module, inst);
    struct fact fact = {inputs.end ? UNIFORM_IN_WORKGROUP : UNIFORM_NOWHERE};
    for (uint32_t i = inputs.first; i < inputs.end && fact.uniformity; i++)
        fact = combine(fact, fact_at(all, inst->operands[i], inst->block));
    return fact;
}

struct uniformities *uniformities_find(struct ir_module *module, const struct flow *flow, const struct ranges *ranges,
                                       const struct pointers *pointers)
{
    struct uniformities *all = arena_new(module->arena, struct uniformities, 1);
    *all = (struct uniformities){module, flow, ranges, pointers, module->ids.count};
    all->facts = arena_new(module->arena, struct fact, all->bound);
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (inst->id)
            all->facts[inst->id].uniformity = UNIFORM_IN_WORKGROUP;
    }
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->type && inst->block)
            all->facts[inst->id] = of_instruction(all, inst);
    }
    return all;
}
