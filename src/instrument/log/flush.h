/* The routine that writes an invocation's faults to the log. */
#pragma once

#include "instrument/core/pass.h"

struct flush {
    ir_id function;
    ir_id
        invocation; /* A uvec4 variable that each entry point sets: a record's `invocation` and `stage`, or zeros in a helper. */
};

/* Adds the routine, and calls it before every instruction that ends an invocation or its stores. An entry point's
 * return is left to the caller. */
struct flush flush_add(struct pass *pass);

void flush_call(struct ir_builder *b, const struct flush *flush);
