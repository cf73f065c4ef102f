/* Dominators and loops, of the blocks as they were read. Inserting control flow leaves them true, except that a
 * loop that does not end is left from its latch: `guarded` and `skippable` allow for that. */
#pragma once

#include "spirv/ir.h"

typedef ARRAY(struct ir_block *) block_list;

struct flow_node {
    block_list successors;
    block_list predecessors;    /* The reachable ones, latest in `order` first. */
    struct ir_block *dominator; /* The immediate one; NULL for a function's first block. */
    struct ir_block *loop;      /* The header of the innermost loop that holds the block, itself included. */
    /* The nearest dominator, itself included, that is entered only by one way of a conditional branch, and
     * is not in a loop that has ended since. */
    struct ir_block *guarded;
    uint32_t order; /* In reverse postorder, from 1; 0 if the block is unreachable. */
    bool ends_loop; /* It is a loop's merge block. */
    bool skippable; /* It is on every way out of a loop, but not in every iteration. */

    /* Its place in the tree of dominators. */
    struct ir_block *leap;
    uint32_t depth;
    uint32_t tree_first;
    uint32_t tree_size;
};

struct flow {
    struct flow_node *nodes; /* By block index. */
};

struct flow *flow_build(struct ir_module *module);

static inline const struct flow_node *flow_of(const struct flow *flow, const struct ir_block *block)
{
    return &flow->nodes[block->index];
}

/* The header of the loop around the one that `header` heads; NULL if there is none. */
static inline struct ir_block *flow_outer_loop(const struct flow *flow, const struct ir_block *header)
{
    const struct ir_block *before = flow_of(flow, header)->dominator;
    return before ? flow_of(flow, before)->loop : NULL;
}

/* For blocks of one function. A block dominates itself. */
bool flow_dominates(const struct flow *flow, const struct ir_block *dominator, const struct ir_block *block);
