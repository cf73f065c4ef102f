/* Each loop's shape, and what runs inside it. */
#pragma once

#include "analysis/access.h"
#include "analysis/range.h"

typedef ARRAY(struct ir_inst *) inst_list;

/* What a loop or a function holds, in its callees too. */
enum body_trait {
    HOLDS_LOOP = 1 << 0,
    HOLDS_CALL = 1 << 1,
    HOLDS_BARRIER = 1 << 2, /* An instruction that the whole workgroup must reach together. */
    HOLDS_RETURN = 1 << 3,  /* Its own function's, or the end of the invocation. */
};

struct body {
    uint32_t traits;
    inst_list barriers; /* With the calls that lead to one. */
};

struct loop {
    struct ir_block *header;
    struct ir_block *latch; /* Branches back to the header; NULL if no reachable block does. */
    struct ir_block *merge;
    struct loop *outer;
    struct body body;
};

struct loops {
    struct ir_module *module;
    const struct constants *constants;
    const struct flow *flow;
    const struct ranges *ranges;
    const struct pointers *pointers;
    const access_list *accesses;
    ARRAY(struct loop *) list; /* Those that an entry point can reach, each before the loops inside it. */
    struct loop **by_header;   /* By block index. */
    struct body *functions;    /* By function index. */
    int64_t
        *steps_left; /* For the analyses that walk whole loops, so that deep nesting costs no more than linear time. */
    struct loop_effects **effects; /* By the header's index, once asked for. */
    struct map writes;             /* By loop and variable: the only write, or else the variable itself. */
};

struct loops *loops_find(const struct call_graph *calls, const struct constants *constants, const struct flow *flow,
                         const struct ranges *ranges, const struct pointers *pointers, const access_list *accesses);

/* The steps that such an analysis may take for one loop; negative once the module has had its share. */
int loop_budget(const struct loops *loops);

/* The innermost; NULL if the block is in none. */
struct loop *loop_around(const struct loops *loops, const struct ir_block *block);
bool loop_contains(const struct loops *loops, const struct loop *loop, const struct ir_block *block);
/* Whether a value is defined in every iteration, by the time that it ends. */
bool loop_latch_sees(const struct loops *loops, const struct loop *loop, ir_id value);
/* Of a Function or Private variable: by an instruction of the loop's own, or by passing it to a function. */
bool loop_writes_variable(const struct loops *loops, const struct loop *loop, ir_id variable);

/* The one instruction in the loop that changes a Function variable, if it is a store of all of it; else NULL. */
const struct ir_inst *loop_only_store(const struct loops *loops, const struct loop *loop, ir_id variable);

/* The accesses of one instruction, as a part of the module's list. */
access_list loop_accesses_of(const struct loops *loops, const struct ir_inst *inst);

/* A workgroup barrier that every iteration passes; NULL if there is none. */
struct ir_inst *loop_regular_barrier(const struct loops *loops, const struct loop *loop);
/* That barrier, if there is one; else every barrier that the loop can reach. */
inst_list loop_barriers(const struct loops *loops, const struct loop *loop);
