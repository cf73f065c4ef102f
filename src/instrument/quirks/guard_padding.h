/* Idle arithmetic on a zero that no compiler can see through. */
#pragma once

#include "instrument/core/pass.h"

/* Before any check. */
void padding_init(struct pass *pass);

/* Inside the guard of `inst`, for SPVSAN_QUIRK_RUNS_SKIPPED_LOADS: makes it long enough to be jumped over. */
void padding_add(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst);

/* Above the guard of an access whose descriptor is chosen at run time, for SPVSAN_QUIRK_SINKS_CODE. lavapipe makes such
 * an access a loop, which stops LLVM sinking code; but a guard opens a way round it. So every few guards get an idle
 * loop that runs once. */
void padding_stop_sinking(struct pass *pass, struct ir_inst *inst);

/* At entry, with the command record's address, whose lowest bit is the zero. */
void padding_clear(struct pass *pass, struct ir_builder *b, ir_id record);
/* Something must depend on this, or the padding is dead code. */
ir_id padding_value(struct pass *pass, struct ir_builder *b);
