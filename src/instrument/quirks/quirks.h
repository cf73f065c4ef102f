/* The quirks of <spvsan/quirks.h>, and the rules that follow from the small ones. */
#pragma once

#include "instrument/core/pass.h"

/* Sets pass->quirks, once it is known whether the module uses heaps. */
void quirks_choose(struct pass *pass);

static inline bool has_quirk(const struct pass *pass, uint32_t quirk)
{
    return pass->quirks & quirk;
}

/* Whether a size query of the access's image must be marked NonUniform. */
bool query_needs_mark(const struct pass *pass, const struct access *access);

/* Whether helper invocations are to skip the whole of an entry point. */
bool skips_helpers(const struct pass *pass, const struct ir_entry_point *entry);

/* For SPVSAN_QUIRK_TRIPS_ON_DEBUG_INFO. Reports take their lines from the original module. */
void drop_debug_info(struct pass *pass);
