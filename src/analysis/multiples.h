/* Proves that an integer is a multiple of a power of two. */
#pragma once

#include "analysis/constants.h"
#include "analysis/range.h"

/* Whether `value` * `factor` always ends in `bits` zero bits. A query takes constant time. */
bool is_surely_multiple(const struct ir_module *module, const struct constants *constants, const struct ranges *ranges,
                        ir_id value, uint32_t factor, int bits);
