/* Bounds on 32-bit integers, from constants, built-ins, arithmetic, loop counters and the branches taken. */
#pragma once

#include "analysis/constants.h"
#include "analysis/flow.h"

/* Inclusive, with the bits read as unsigned. */
struct range {
    uint32_t min;
    uint32_t max;
};

#define RANGE_ANY ((struct range){0, UINT32_MAX})

struct ranges;

/* `subgroup_size` is 0 if it is unknown. */
struct ranges *ranges_build(struct ir_module *module, const struct constants *constants, const struct flow *flow,
                            uint32_t subgroup_size);

/* What `value` can be while `block` runs; RANGE_ANY for any other type. A query takes constant time. */
struct range range_at(const struct ranges *ranges, ir_id value, const struct ir_block *block);

/* The value that `value` is a copy of, through OpCopyObject and through variables that are stored only once. */
ir_id range_original(const struct ranges *ranges, ir_id value);

/* The same, also through other variables. The result may not be used in code. */
ir_id range_source(const struct ranges *ranges, ir_id value);
