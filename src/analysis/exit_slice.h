/* A backward slice from a loop's exits: all that decides whether an iteration leaves. If the slice's state is the same
 * after two iterations, and it reads no memory that can change, the loop will never end. */
#pragma once

#include "analysis/loops.h"

enum {
    SLICE_MAX_WORDS = 32 /* Of state, counting a narrower scalar as one. */
};

struct exit_slice {
    /* False if the exits depend on anything else, such as an atomic or another invocation, or if the state is too
     * large to compare. */
    bool is_closed;
    ir_ids values;    /* The state at the latch: these values, */
    ir_ids variables; /* and what these pointers lead to. */
};

struct exit_slice exit_slice_of(const struct loops *loops, const struct loop *loop);

/* Like loop_keeps(), but slower, and it sees through branches, temporaries and calls. `test` is the branch that leads to
 * the loop's only exit. */
bool slice_is_invariant(const struct loops *loops, const struct loop *loop, ir_id value, const struct ir_inst *test);
