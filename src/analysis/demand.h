/* Which leaves of each value can matter. Compilers load and copy a whole vector or struct for the sake of a part. */
#pragma once

#include "analysis/leaves.h"

/* By id: a bit for each leaf that can reach anything but arithmetic, composites, local variables and calls. */
const uint64_t *leaves_demanded(struct leaves *leaves);
