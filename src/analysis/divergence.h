/* Which blocks every invocation of a workgroup provably runs equally often, in a shader with no data race. */
#pragma once

#include "analysis/flow.h"
#include "analysis/pointer.h"

/* By block index: whether only some invocations may run it. */
const bool *divergent_blocks(struct ir_module *module, const struct flow *flow, const struct pointers *pointers);
