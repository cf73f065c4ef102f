#include "instrument/loops/unrolling.h"

#include "instrument/faults.h"

enum {
    ASKS_FOR_COPIES = SpvLoopControlPeelCountMask | SpvLoopControlPartialCountMask /* DontUnroll may not join them. */
};

enum holding {
    HOLDS_NO_CHECK,
    HOLDS_CHECK,
    HOLDS_CHECKED_LOOP,
};

/* The driver weighs an innermost loop well by itself. Around that, its copies multiply. */
static void rewrite_hint(struct ir_module *module, const struct ir_block *header, enum holding holding)
{
    uint32_t control = ir_operand(module, header->merge, 2);
    if (!(control & SpvLoopControlUnrollMask))
        return;
    control &= ~(uint32_t)SpvLoopControlUnrollMask;
    if (holding == HOLDS_CHECKED_LOOP && !(control & ASKS_FOR_COPIES))
        control |= SpvLoopControlDontUnrollMask;
    header->merge->operands[2] = control;
}

void limit_unrolling(struct pass *pass)
{
    if (!pass->params.runs_skipped_loads || pass->params.unoptimized)
        return;
    uint8_t *holdings = arena_new(pass->arena, uint8_t, pass->module->block_count); /* By header. */
    block_list headers = {0};
    array_foreach(pending, &pass->faults->pending) {
        const struct ir_inst *inst = pending->fault.inst;
        struct ir_block *header = inst->offset && inst->block ? flow_of(pass->flow, inst->block)->loop : NULL;
        for (enum holding holding = HOLDS_CHECK; header && holdings[header->index] < holding;
             holding = HOLDS_CHECKED_LOOP) {
            if (holdings[header->index] == HOLDS_NO_CHECK)
                arena_push(pass->arena, &headers, header);
            holdings[header->index] = holding;
            header = flow_outer_loop(pass->flow, header);
        }
    }
    array_foreach(header, &headers)
        rewrite_hint(pass->module, *header, holdings[(*header)->index]);
}
