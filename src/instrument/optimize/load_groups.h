/* Loads that lie a fixed distance apart, such as the members of one struct. One test can clear them all. */
#pragma once

#include "instrument/core/pass.h"

/* In bytes, from a place that the group's members share. */
struct group_member {
    const struct access *access;
    uint32_t start;
    uint32_t end;
};

/* Its members use the same descriptor or address and the same variable indices, and any other index is in range. */
struct load_group {
    ARRAY(struct group_member) members;
    struct group_member nearest;   /* Starts first. */
    struct group_member last;      /* Starts last. */
    struct group_member farthest;  /* Ends last. */
    struct group_member strictest; /* If its address is as aligned as it promises, so are the others'. */

    bool is_indexed;
};

/* Groups whose addresses are all known before the first is loaded. Those through a device address are alone. */
struct load_batch {
    ARRAY(struct load_group *) groups;
    ARRAY(struct ir_inst *) loads; /* They follow each other, in this order. */
    uint32_t bytes;
};

typedef ARRAY(struct load_batch *) load_batch_list;

/* Moves the later loads of each batch up to its first. The batches are in the module's order, and `is_eligible` accepts all their loads. */
load_batch_list load_batches_gather(struct pass *pass,
                                    bool (*is_eligible)(struct pass *pass, const struct access *access));
