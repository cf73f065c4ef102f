#include "instrument/emit/placement.h"

enum {
    MAX_LOOPS = 8 /* That one value leaves. */
};

struct ir_inst *place_above_loops(const struct pass *pass, struct ir_inst *user, ir_id input)
{
    const struct ir_block *source = input ? ir_def(pass->module, input)->block : NULL;
    struct ir_inst *place = user;
    for (int i = 0; i < MAX_LOOPS && !pass->params.unoptimized; i++) {
        const struct ir_block *header = flow_of(pass->flow, place->block)->loop;
        const struct ir_block *above = header ? flow_of(pass->flow, header)->dominator : NULL;
        if (!above || flow_of(pass->flow, above)->skippable ||
            (source && (source->function != above->function || !flow_dominates(pass->flow, source, above))))
            break;
        place = ir_at_end(pass->module, above).cursor;
    }
    return place;
}

bool place_serves(const struct pass *pass, const struct ir_inst *place, const struct ir_inst *user)
{
    if (pass->params.unoptimized || place->block->function != user->block->function)
        return false;
    if (place->block == user->block)
        return place->offset <= user->offset;
    /* A loop that is left as endless goes round its skippable blocks. */
    return !flow_of(pass->flow, place->block)->skippable && flow_dominates(pass->flow, place->block, user->block);
}

bool place_is_guarded(const struct pass *pass, const struct ir_inst *place)
{
    return ir_first_label(pass->module, place) != place->block->label->id;
}
