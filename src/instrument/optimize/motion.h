/* Which of a block's values are equal, and which of its instructions can move up. Unoptimised code loads its variables
 * and works out its indices again for each access, so ids alone tell little. */
#pragma once

#include "instrument/core/pass.h"

/* Of a walk through the blocks, in the module's order. */
struct motion {
    struct pass *pass;
    uint32_t fence;    /* The offset of the latest instruction that no load may cross. */
    struct map stores; /* By variable: the latest. */
    struct map lifted; /* By id: the instruction that it was moved above. */
};

struct motion motion_start(struct pass *pass);

/* Steps over one of the application's instructions, or one that was added among them. False if it is a fence. */
bool motion_step(struct motion *motion, struct ir_inst *inst);

/* For values that the walk has passed. A false answer proves nothing. */
bool motion_is_same(const struct motion *motion, ir_id first, ir_id second);

/* Moves what `value` needs above `target`, which is past the latest fence. False, with nothing moved, if it cannot. */
bool motion_lift(struct motion *motion, ir_id value, struct ir_inst *target);
