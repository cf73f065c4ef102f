/* Finds, while a loop runs, that the state of its exit slice has repeated. As in Brent's algorithm, each iteration is
 * compared with a snapshot that is taken whenever the count doubles. */
#pragma once

#include "analysis/exit_slice.h"
#include "instrument/core/pass.h"

/* At the latch. Returns whether the state equals the snapshot, and then replaces that if `takes_snapshot` holds. Until
 * one has been taken in this run of the loop, the answer means nothing. */
ir_id state_repeats(struct pass *pass, struct ir_builder *b, const struct exit_slice *slice, ir_id takes_snapshot);
