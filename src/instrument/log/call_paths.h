/* Numbers the ways in which each function can be reached, so that a site has a bit for each and two bugs behind one helper are two reports. A caller stores the number before the call, which a driver folds away when it inlines. */
#pragma once

#include "instrument/core/pass.h"
#include "sites/site.h"

struct call_paths {
    uint32_t count; /* At least 1. */
    uint32_t first; /* The `path` of a site that is reached by the first; 0 if nothing is known of its callers. */
    ir_id variable; /* With the current one's number, if there are several. */
};

/* Once every check has run. `site_counts` is by function. */
void call_paths_number(struct pass *pass, const uint32_t *site_counts);
struct call_paths call_paths_of(const struct pass *pass, const struct ir_function *function);
/* The entries that a site's `path` counts in, from 1. */
const struct site *call_paths_table(const struct pass *pass, size_t *count);
