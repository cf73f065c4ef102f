/* Containing a fault. */
#pragma once

#include "instrument/core/pass.h"

/* Skips `inst` where `skip` holds. Its result is zero there, and also where `discard` holds, which may be true only
 * for a result that can be selected. Both are booleans from above the instruction; the constant false costs nothing.
 * An instruction may be guarded again, and code that goes before it is then inside the earlier guard. */
void guard_instruction(struct pass *pass, struct ir_inst *inst, ir_id skip, ir_id discard);

/* Whether `inst` has a result that a select can replace. */
bool guard_can_discard(const struct pass *pass, const struct ir_inst *inst);

/* Before the step's access chain: has it take `target`, or index 0 if that is 0, where `is_bad` holds. */
void guard_index(struct pass *pass, struct ir_builder *b, const struct index_step *step, ir_id is_bad, ir_id target);
