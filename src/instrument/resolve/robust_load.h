/* Contains a bad load without a branch, where the stage has robustBufferAccess2. That alone would leave some bytes of a
 * value that straddles the end, and would follow an offset that wraps or a destroyed buffer's descriptor. So a bad load
 * is sent to the last element below 4 GiB, which lies outside the range whatever the descriptor has. */
#pragma once

#include "instrument/resolve/buffer_range.h"
#include "instrument/resolve/descriptor.h"

/* False, with nothing changed, for an access that needs a guard instead. */
bool robust_load_redirect(const struct buffer_access *use, ir_id is_bad);

/* Before any check: turns `robust_loads` off where it would not pay. */
void robust_loads_choose(struct pass *pass);
