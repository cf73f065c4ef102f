/* An Unroll hint was written for a loop without checks. A CPU driver obeys it at any cost, and then takes seconds to
 * compile every copy of them, for code that runs little faster. */
#pragma once

#include "instrument/core/pass.h"

/* Leaves the choice to the driver, or forbids unrolling. */
void drop_unroll_hint(const struct ir_module *module, const struct ir_block *header, bool forbids);

void unrolling_note_check(struct pass *pass, const struct ir_inst *inst);
/* After the last check. Changes only the hints of loops that hold one, and only for such a driver or a heavy check. */
void limit_unrolling(struct pass *pass);
