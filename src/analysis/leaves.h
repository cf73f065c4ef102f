/* A value's leaves are its scalars in order. A cooperative matrix, a pointer or an opaque object is one leaf. */
#pragma once

#include "analysis/constants.h"
#include "analysis/layout.h"

enum {
    MAX_VALUE_LEAVES = 64,     /* Of a value that is followed leaf by leaf. */
    TOO_MANY_LEAVES = 1 << 16, /* Counts stop here. An array of unknown length has as many. */
};

struct leaves {
    const struct ir_module *module;
    const struct constants *constants;
    struct map counts; /* By type. */
};

uint32_t leaf_count(struct leaves *leaves, const struct ir_inst *type);
/* Members, elements, columns or components; 0 for a leaf. */
uint32_t leaf_part_count(const struct leaves *leaves, const struct ir_inst *type);
/* Steps into a part, and returns the leaves before it. A leaf stays as it is. */
uint32_t leaf_enter(struct leaves *leaves, struct ir_inst **type, uint32_t part);
/* Steps into the part that holds a leaf, which is then counted from there, and returns that part's number. */
uint32_t leaf_descend(struct leaves *leaves, struct ir_inst **type, uint32_t *leaf);
/* The first leaf of the part that the literal operands from `operand` on choose, in the composite before them. */
uint32_t leaf_of_literals(struct leaves *leaves, const struct ir_inst *inst, uint32_t operand);
/* The first leaf that a pointer leads to in what its access chains start from, with 0 for an index that is no constant. */
uint32_t leaf_of_pointer(struct leaves *leaves, ir_id pointer);

/* Steps into a leaf of a value in memory, and returns its offset in bytes. */
uint32_t leaf_offset(struct leaves *leaves, struct placed_type *place, uint32_t leaf);

static inline uint64_t first_leaves(uint32_t count)
{
    return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}
