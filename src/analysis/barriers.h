/* Which invocations a control barrier orders in workgroup memory. Waiting for each other does not do that alone. */
#pragma once

#include "analysis/constants.h"
#include "analysis/flow.h"

/* Visit every instruction of the functions, in order, with one of these, which starts with its first three members. */
struct barrier_walk {
    const struct ir_module *module;
    const struct constants *constants;
    const struct flow *flow;
    bool has_surveyed;
    bool module_has_fence; /* An OpMemoryBarrier on workgroup memory. */
    bool may_follow_fence; /* One may have run since the last control barrier. */
};

/* Workgroup or Subgroup for a barrier that orders workgroup memory; else SpvScopeInvocation. A barrier without those
 * semantics of its own is taken to do so if a memory barrier that has them may come just before it. */
SpvScope shared_memory_order(struct barrier_walk *walk, const struct ir_inst *inst);
