/* What a loop writes, in its callees too, and so which values and memory stay the same throughout it. */
#pragma once

#include "analysis/loops.h"

/* `site` is the access's instruction, or the call in the loop that leads to it. */
struct loop_access {
    const struct access *access;
    struct ir_inst *site;
};

struct loop_effects {
    ARRAY(struct loop_access) writes;
    inst_list calls;
    inst_list exits; /* Branches out of the loop, returns, and what may end the invocation. */
    bool has_fence;  /* A barrier or an atomic, after which a load may see what another invocation wrote. */
    /* Steps left for questions on this loop. Once it is negative, the lists may be
     * incomplete, and any memory may change. */
    int budget;
};

/* Ask before the loop is rewritten. */
const struct loop_effects *loop_effects_of(const struct loops *loops, const struct loop *loop);
/* For a read of anything but the invocation's own variables: whether a later iteration could find other bytes there. */
bool loop_read_may_change(const struct loops *loops, const struct loop *loop, const struct access *read);
/* Whether a value is the same in every iteration. */
bool loop_keeps(const struct loops *loops, const struct loop *loop, ir_id value);

/* Every instruction that `inst` runs by calling a function. Each takes a step of the budget, and the list ends with it. */
inst_list instructions_called(struct ir_module *module, const struct ir_inst *inst, int *budget);
