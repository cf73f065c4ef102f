/* Values that plainly differ between neighbouring invocations, so that no compiler can take them for uniform. */
#pragma once

#include "analysis/range.h"

struct variance;

struct variance *variance_find(struct ir_module *module, const struct constants *constants,
                               const struct ranges *ranges);

/* False where it is not known. */
bool variance_is_plain(const struct variance *variance, ir_id value);
