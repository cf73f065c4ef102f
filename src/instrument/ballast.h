/* For a driver that runs a short branch with no invocation active, and reads a uniform address in it all the same:
 * see `runs_skipped_loads` in <spvsan/instrument.h>. Ballast is arithmetic on zero that makes a guard long enough to
 * be jumped over. */
#ifndef INSTRUMENT_BALLAST_H
#define INSTRUMENT_BALLAST_H

#include "instrument/pass.h"

void ballast_init(struct pass *pass);

/* Inside the guard of `inst`. Adds nothing unless the driver needs it there. */
void ballast_add(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst);

/* Above the guard of an access whose descriptor is chosen at run time. lavapipe makes such an access a loop, and LLVM
 * sinks no code past a loop. A guard opens a way round it, and sinking then takes time that grows with the square of
 * the shader. So every few guards get a loop of ballast, which runs once. */
void ballast_pin(struct pass *pass, struct ir_inst *inst);

/* At entry. */
void ballast_clear(struct pass *pass, struct ir_builder *b);

/* Zero, though no compiler can tell. Something must depend on it, or the ballast is dead code. */
ir_id ballast_value(struct pass *pass, struct ir_builder *b);

#endif
