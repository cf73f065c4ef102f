/* Which invocation is running. */
#pragma once

#include "instrument/core/pass.h"

/* A uvec4: the `invocation` and `stage` of a spvsan_log_record. */
ir_id invocation_identity(struct pass *pass, struct ir_builder *b);
/* In a fragment shader. */
ir_id invocation_is_helper(struct pass *pass, struct ir_builder *b);

/* In a loop, a driver with SPVSAN_QUIRK_RUNS_SKIPPED_LOADS reads a uniform address even when no lane is active, and takes
 * it from lane 0, which may never have computed it. This adds to a 32-bit value a zero that the driver takes to differ
 * between lanes, so that only active lanes read. */
ir_id invocation_vary(struct pass *pass, struct ir_builder *b, ir_id value);

/* Does that to every load through a device address where helpers skip the shader, since lane 0 may be one. */
void invocation_vary_addresses(struct pass *pass);
