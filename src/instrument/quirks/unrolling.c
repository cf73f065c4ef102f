#include "instrument/quirks/unrolling.h"

#include "instrument/quirks/quirks.h"

enum {
    ASKS_FOR_COPIES = SpvLoopControlPeelCountMask | SpvLoopControlPartialCountMask /* DontUnroll may not join them. */
};

enum holding {
    HOLDS_NO_CHECK,
    HOLDS_CHECK,
    HOLDS_CHECKED_LOOP,
};

struct checked_loops {
    uint8_t *holdings; /* By header. */
    block_list headers;
};
PASS_STATE(checked_loops, arena_new(pass->arena, uint8_t, pass->module->block_count))

void drop_unroll_hint(const struct ir_module *module, const struct ir_block *header, bool forbids)
{
    uint32_t control = ir_operand(module, header->merge, 2) & ~(uint32_t)SpvLoopControlUnrollMask;
    header->merge->operands[2] = control | (forbids && !(control & ASKS_FOR_COPIES) ? SpvLoopControlDontUnrollMask : 0);
}

void unrolling_note_check(struct pass *pass, const struct ir_inst *inst)
{
    /* These add so much code that its copies take any driver minutes to compile, and run no faster. */
    spvsan_kinds of_values = SPVSAN_KINDS_UNDEFINED | SPVSAN_KIND_BIT(SPVSAN_KIND_NON_FINITE);
    bool is_heavy = pass->params.checks & (of_values | SPVSAN_KINDS_MEMORY);
    if (!(is_heavy || has_quirk(pass, SPVSAN_QUIRK_OBEYS_UNROLL)) || !inst->offset || !inst->block)
        return;
    struct checked_loops *loops = checked_loops_of(pass);
    struct ir_block *header = flow_of(pass->flow, inst->block)->loop;
    for (enum holding holding = HOLDS_CHECK; header && loops->holdings[header->index] < holding;
         holding = HOLDS_CHECKED_LOOP) {
        if (loops->holdings[header->index] == HOLDS_NO_CHECK)
            arena_push(pass->arena, &loops->headers, header);
        loops->holdings[header->index] = holding;
        header = flow_outer_loop(pass->flow, header);
    }
}

void limit_unrolling(struct pass *pass)
{
    const struct checked_loops *loops = checked_loops_of(pass);
    /* The driver weighs an innermost loop well by itself. Around that, its copies multiply. */
    array_foreach(header, &loops->headers) {
        if (ir_operand(pass->module, (*header)->merge, 2) & SpvLoopControlUnrollMask)
            drop_unroll_hint(pass->module, *header, loops->holdings[(*header)->index] == HOLDS_CHECKED_LOOP);
    }
}
