/* The one access analysis: which instructions touch memory or a descriptor, and what of it. */
#pragma once

#include "analysis/flow.h"
#include "analysis/pointer.h"

enum access_kind {
    ACCESS_VALUE,      /* One value in memory, whose type is `place`. */
    ACCESS_BYTES,      /* OpCopyMemorySized. */
    ACCESS_MATRIX,     /* A cooperative matrix, whose type is `place`. */
    ACCESS_UNMEASURED, /* Memory of a size that the instruction does not show, such as a tensor. */
    ACCESS_TEXEL,      /* An image at integer coordinates: a fetch, read, write or atomic. */
    ACCESS_SAMPLE,     /* An image through a sampler, which is the descriptor's own unless `sampler` is set. */
    ACCESS_SAMPLER,    /* The separate sampler of the ACCESS_SAMPLE before it. */
    ACCESS_QUERY,      /* An image's size, levels or samples. */
    ACCESS_DESCRIPTOR, /* Only the descriptor: a runtime array's length, a ray's scene. */
};

struct access {
    struct ir_inst *inst;
    enum access_kind kind;
    const struct pointer *pointer;
    ir_id target; /* The operand that `pointer` describes. */
    /* For images, the OpTypeImage. */
    struct placed_type place;
    bool reads;
    bool writes;
    bool atomic;
    uint32_t alignment;  /* What the instruction promises of a device address; 0 if nothing. */
    uint32_t image_mask; /* The operand where an image instruction's optional ones begin. */
};

/* In the module's order, so those of one instruction are together. */
typedef ARRAY(struct access) access_list;

/* Of the blocks that an entry point can reach. */
access_list accesses_collect(struct ir_module *module, const struct call_graph *calls, const struct flow *flow,
                             const struct pointers *pointers);

/* The value of one of an image instruction's optional operands; 0 if it is absent. */
ir_id access_image_operand(const struct ir_module *module, const struct access *access, SpvImageOperandsMask bit);
bool access_has_image_operand(const struct access *access, uint32_t bits);
