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
    ARRAY(struct group_member) members; /* Their instructions follow each other, in this order. */
    struct group_member nearest;        /* Starts first. */
    struct group_member last;           /* Starts last. */
    struct group_member farthest;       /* Ends last. */
    struct group_member strictest;      /* If its address is as aligned as it promises, so are the others'. */
    uint32_t bytes;                     /* That are loaded. */
    bool is_indexed;
};

typedef ARRAY(struct load_group *) load_group_list;

/* Moves the later loads of each group up to its first. The groups are in the module's order, and have at least two
 * members, all of which `is_eligible` accepts. */
load_group_list load_groups_gather(struct pass *pass,
                                   bool (*is_eligible)(struct pass *pass, const struct access *access));
