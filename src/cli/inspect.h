/* The two forms of `spvsan inspect`'s output. */
#pragma once

#include "base/text.h"

#include <spvsan/inspect.h>

struct inspection {
    const spvsan_reflection *reflection;
    const spvsan_coverage *coverage;
    spvsan_kinds checks; /* One site may stand for several kinds, of which only these are on. */
    const char *refusal; /* Why the module cannot be checked, in which case the coverage is empty; otherwise NULL. */
};

void inspection_add_tables(struct text *text, const struct inspection *inspection);
void inspection_add_json(struct text *text, const struct inspection *inspection);
