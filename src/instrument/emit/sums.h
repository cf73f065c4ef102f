/* Sums and products of 32-bit values that stop at UINT32_MAX and never wrap, so a wild or negative index cannot come
 * back into range. */
#pragma once

#include "spirv/builder.h"

/* A running sum, with what is known of it. */
struct sum {
    uint64_t constant;
    ir_id value; /* 0 until a term is not constant. It then includes the constant, as it was at that time. */
    uint64_t max;
    ir_id overflowed;
};

struct sum sum_start(struct ir_builder *b, uint64_t constant);
/* Adds `count` * `stride`. A `max_count` that is known spares tests for overflow. */
void sum_add(struct ir_builder *b, struct sum *sum, ir_id count, uint32_t max_count, uint32_t stride);
ir_id sum_finish(struct ir_builder *b, const struct sum *sum);
ir_id saturating_scale(struct ir_builder *b, ir_id value, uint32_t factor);
ir_id saturating_multiply(struct ir_builder *b, ir_id left, ir_id right);
/* `base` + `count` * `stride`. */
ir_id byte_advance(struct ir_builder *b, ir_id base, ir_id count, ir_id stride);
