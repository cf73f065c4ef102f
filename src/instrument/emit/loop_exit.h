/* A new way out of a loop, from the end of an iteration. */
#pragma once

#include "analysis/loops.h"
#include "instrument/core/pass.h"

bool loop_can_be_left(const struct pass *pass, const struct loop *loop);

/* `leave` is a boolean in the latch, and `after` is in the merge block, below the code that reports it. If the loop
 * had no way to that block, its function returns there. */
void loop_leave_if(struct pass *pass, const struct loop *loop, ir_id leave, struct ir_builder *after);

/* Once no more code is added to the application's functions: a value that only a loop's own ways out define, and that
 * is used after the loop, is zero on the new one. */
void loop_exits_finish(struct pass *pass);
