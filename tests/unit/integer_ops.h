/* SPIR-V's integer instructions, worked out directly, for tests that compare an analysis with them. */
#ifndef TESTS_INTEGER_OPS_H
#define TESTS_INTEGER_OPS_H

#include "spirv/grammar.h"

enum {
    ARITHMETIC_OP_COUNT = 14,
    COMPARISON_OP_COUNT = 10,
};

/* Each takes two integers. */
extern const SpvOp arithmetic_ops[ARITHMETIC_OP_COUNT];
extern const SpvOp comparison_ops[COMPARISON_OP_COUNT];

__int128 as_signed(uint64_t bits, uint32_t width);
uint64_t low_bits(__int128 value, uint32_t width);

/* For one of the opcodes above. False where the result is undefined. */
bool work_out(SpvOp op, uint32_t width, uint64_t left, uint64_t right, uint64_t *result);

#endif
