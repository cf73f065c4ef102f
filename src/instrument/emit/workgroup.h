/* How the invocations of a workgroup tell each other something. A shader may already use all the workgroup memory
 * that the device has, so spvsan borrows one of its scalars between barriers, and puts the value back. */
#pragma once

#include "instrument/core/pass.h"

/* The first scalar of a workgroup variable. */
struct mailbox {
    ir_id variable; /* 0 if there is none. */
    ir_id type;
    uint32_t depth; /* Indices from the variable to the scalar, all 0. */
    uint32_t bits;  /* Of an unsigned number that it holds exactly. */
};

/* The roomiest among the variables that `root` and its callees use. */
struct mailbox mailbox_borrow(struct pass *pass, struct ir_function *root);
/* For the entry points that reach `user`, which use no workgroup memory. */
struct mailbox mailbox_add(struct pass *pass, const struct ir_function *user);

/* Every invocation of the workgroup must run these together. The first says whether `condition` holds in any. */
ir_id workgroup_any(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox, ir_id condition);
/* The `bits` low bits of the value of the one invocation in which `is_sender` holds. */
ir_id workgroup_broadcast(struct pass *pass, struct ir_builder *b, const struct mailbox *mailbox, ir_id is_sender,
                          ir_id value, uint32_t bits);
/* Orders workgroup memory too. */
void workgroup_barrier(struct pass *pass, struct ir_builder *b);

bool has_vulkan_model(const struct pass *pass);
