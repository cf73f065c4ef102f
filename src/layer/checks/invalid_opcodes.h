#pragma once

#include "base/arena.h"
#include "layer/output/reporter.h"

#include <spvsan/report.h>

/* Reports the instructions that are illegal in the stage. If the user asked to have them replaced, `params` then has
 * the new module, in the arena. Only inside arena_try(). */
void invalid_opcodes_check(struct arena *arena, struct reporter *reporter, spvsan_instrument_params *params,
                           const spvsan_report_context *context);
