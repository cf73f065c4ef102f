/* Values that are provably the same in all the invocations that compute them together. */
#pragma once

#include "analysis/pointer.h"
#include "analysis/range.h"

enum uniformity {
    UNIFORM_NOWHERE,
    UNIFORM_IN_SUBGROUP,
    UNIFORM_IN_WORKGROUP, /* Or, in a stage that has none, in the draw. */
};

struct uniformities;

struct uniformities *uniformities_find(struct ir_module *module, const struct flow *flow, const struct ranges *ranges,
                                       const struct pointers *pointers);

/* Where `block` uses the value. */
enum uniformity uniformity_at(const struct uniformities *uniformities, ir_id value, const struct ir_block *block);
