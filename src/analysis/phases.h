/* Which accesses to workgroup memory can meet. A phase is the code that is connected with no workgroup barrier in the way,
 * so accesses of different phases are always ordered. */
#pragma once

#include "analysis/access.h"
#include "analysis/barriers.h"

/* Each member has a bit for each variable that is used so. Variables may share a bit. */
struct phase_uses {
    uint64_t reads, writes, atomic_reads, atomic_writes;
};

/* Takes what each access does, and replaces that with what all do that can meet it, itself included. `walk` is a new one. */
void phases_spread(struct barrier_walk walk, const struct call_graph *calls, const access_list *accesses,
                   struct phase_uses *uses);
