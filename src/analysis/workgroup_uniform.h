/* Proves that a value is the same in every invocation of a workgroup, from how it is computed. */
#pragma once

#include "analysis/range.h"

/* For a value that all invocations reach, in a shader with no data race. False if it cannot tell. A query takes
 * constant time, and must come before the value's instructions are rewritten. */
bool is_workgroup_uniform(const struct ir_module *module, const struct ranges *ranges, ir_id value);
