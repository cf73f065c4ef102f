/* Tests on the application's numbers. Floats are classified by their bits, since a compiler may assume that no float
 * is a NaN or an infinity and drop a test that asks it. Constants fold, so a test of one leaves no code. */
#pragma once

#include "instrument/core/pass.h"

enum {
    FLOAT_ONE_BITS = 0x3F800000,
};

/* Of a scalar, or of each component. */
uint32_t number_width(const struct pass *pass, ir_id value);

/* False, with a blind spot noted, if `inst` works on a cooperative matrix or a vector of specialized length. */
bool number_has_components(struct pass *pass, const struct ir_inst *inst);

/* The bits of a scalar, or of one component, if they are known. */
bool number_constant(const struct pass *pass, ir_id value, uint32_t component, uint64_t *bits);

/* Like ir_component(), but a literal where the value is known. */
ir_id number_component(const struct pass *pass, struct ir_builder *b, ir_id value, uint32_t component);

/* A float or a vector of floats of any width, in 32 bits. */
ir_id float_to_single(struct ir_builder *b, ir_id value);

/* One component of a float of any width, as the bits of a 32-bit float. The tests below take these. */
ir_id float_bits(const struct pass *pass, struct ir_builder *b, ir_id value, uint32_t component);

/* The bits without the sign, which are ordered like the numbers. */
ir_id float_magnitude(struct ir_builder *b, ir_id bits);
ir_id float_is_nan(struct ir_builder *b, ir_id bits);
ir_id float_is_not_finite(struct ir_builder *b, ir_id bits);
/* Negative zero is not. */
ir_id float_is_negative(struct ir_builder *b, ir_id bits);

/* Whether the true product of three 32-bit unsigned values is above a fourth. */
ir_id product_exceeds(struct ir_builder *b, const ir_id factors[3], ir_id limit);
