/* For SPVSAN_QUIRK_SHARES_ARRAY_LENGTHS: the lanes of a subgroup run some code one at a time. */
#pragma once

#include "spirv/builder.h"

struct turn {
    struct ir_loop loop;
    struct ir_if branch;
    ir_id is_first;
};

struct turn turn_begin(struct ir_builder *b);
/* Takes a value from inside the turn to below it. */
ir_id turn_end(struct ir_builder *b, const struct turn *turn, ir_id value);
