/* Where to work out a value that several checks can share. A place is one of the application's instructions, which the
 * code goes before. */
#pragma once

#include "instrument/core/pass.h"

/* For what follows from `input` alone, which may be 0: `user`, or else a place above the loops that keep the input. */
struct ir_inst *place_above_loops(const struct pass *pass, struct ir_inst *user, ir_id input);

/* Whether what was worked out at `place` holds at `user`. Never, when optimisation is off. */
bool place_serves(const struct pass *pass, const struct ir_inst *place, const struct ir_inst *user);

/* Whether it is inside a branch that spvsan added, and so serves nothing. */
bool place_is_guarded(const struct pass *pass, const struct ir_inst *place);
