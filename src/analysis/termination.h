/* Whether a loop ends, judged by the tests that every iteration must pass. Counters may be phis or variables. */
#pragma once

#include "analysis/loops.h"

/* In rising order of how much is known. */
enum ending {
    ENDING_UNKNOWN,
    /* An iteration comes nearer the end if its step is not 0 and cannot carry the counter round. */
    ENDING_BY_STEP,
    /* The test is the only way out, and neither the step nor the bound changes. The counter keeps the bits below the
     * step's lowest, and takes every value that has them: the loop ends if and only if one of those fails the test. */
    ENDING_BY_RESIDUE,
    /* The same, with a constant step that is a power of two and a known start, so that the first test can tell. */
    ENDING_BY_BOUND,
    ENDING_CERTAIN,
};

/* The loop goes on while `tested` is below `bound`, or equal unless `strict`, once both are exclusive-ored with
 * `flip` and read as unsigned. That one form covers signed tests and counting down. */
struct termination {
    enum ending ending;
    struct ir_inst *branch;
    ir_id tested;
    ir_id bound;
    uint64_t flip;
    bool strict;
    bool descends;
    bool is_signed;
    bool is_inequality; /* It goes on while the two differ, instead. */

    /* Each iteration adds `step` to the flipped value. If `step_value` is not 0, it adds that instead, or subtracts it
     * if `step_is_negated`. */
    uint64_t step;
    ir_id step_value;
    bool step_is_negated;

    /* For ENDING_BY_BOUND: the first value that is tested, give or take whole steps, is `start` + `offset`. */
    ir_id start;
    uint64_t offset;
};

struct termination termination_of(const struct loops *loops, const struct loop *loop);

/* About how often the loop can run, by whichever test of a counter with a constant step ends it first; UINT64_MAX if
 * none does. It may be off by a constant that a test adds, so it is no proof. */
uint64_t loop_estimate_iterations(const struct loops *loops, const struct loop *loop);
