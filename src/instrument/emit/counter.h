/* State that an invocation keeps from one check to the next. */
#pragma once

#include "instrument/core/pass.h"

/* Like pass_add_private(), but it starts as a constant, or as zero. */
ir_id counter_add_from(struct pass *pass, ir_id constant);
ir_id counter_add(struct pass *pass, ir_id type);

/* Returns the new value. */
ir_id counter_advance(struct ir_builder *b, ir_id counter, ir_id amount);
