/* The values of local integer variables, as if they had been promoted to registers. Unoptimised code keeps every counter
 * and index in one. */
#pragma once

#include "analysis/flow.h"

/* By id: for a load, the value that was stored, or a phi that is in no block's list and serves only analyses. 0 for
 * other ids. `escapes` says by id which variables have other uses than loads and stores. */
ir_id *variables_promote(struct ir_module *module, const struct flow *flow, const bool *escapes);
