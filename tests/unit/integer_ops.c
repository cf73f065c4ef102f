#include "integer_ops.h"

const SpvOp arithmetic_ops[] = {
    SpvOpIAdd,
    SpvOpISub,
    SpvOpIMul,
    SpvOpUDiv,
    SpvOpSDiv,
    SpvOpUMod,
    SpvOpSMod,
    SpvOpSRem,
    SpvOpBitwiseAnd,
    SpvOpBitwiseOr,
    SpvOpBitwiseXor,
    SpvOpShiftLeftLogical,
    SpvOpShiftRightLogical,
    SpvOpShiftRightArithmetic,
};
const SpvOp comparison_ops[] = {
    SpvOpIEqual,       SpvOpINotEqual,         SpvOpULessThan, SpvOpULessThanEqual,
    SpvOpUGreaterThan, SpvOpUGreaterThanEqual, SpvOpSLessThan, SpvOpSLessThanEqual,
    SpvOpSGreaterThan, SpvOpSGreaterThanEqual,
};

__int128 as_signed(uint64_t bits, uint32_t width)
{
    return bits >> (width - 1) ? bits - ((__int128)1 << width) : bits;
}

uint64_t low_bits(__int128 value, uint32_t width)
{
    return (uint64_t)((unsigned __int128)value % ((unsigned __int128)1 << width));
}

static bool is_defined(SpvOp op, uint32_t width, uint64_t left, uint64_t right)
{
    if (op == SpvOpSDiv || op == SpvOpSMod || op == SpvOpSRem)
        return right && !(left == UINT64_C(1) << (width - 1) && as_signed(right, width) == -1);
    if (op == SpvOpShiftLeftLogical || op == SpvOpShiftRightLogical || op == SpvOpShiftRightArithmetic)
        return right < width;
    return right || (op != SpvOpUDiv && op != SpvOpUMod);
}

static __int128 exact_result(SpvOp op, uint64_t x, uint64_t y, __int128 sx, __int128 sy)
{
    // clang-format off
    switch (op) {
    case SpvOpIAdd:                 return sx + sy;
    case SpvOpISub:                 return sx - sy;
    case SpvOpIMul:                 return sx * sy;
    case SpvOpUDiv:                 return x / y;
    case SpvOpSDiv:                 return sx / sy;
    case SpvOpUMod:                 return x % y;
    case SpvOpSRem:                 return sx % sy;
    case SpvOpSMod:                 return (sx % sy + sy) % sy;
    case SpvOpBitwiseAnd:           return x & y;
    case SpvOpBitwiseOr:            return x | y;
    case SpvOpBitwiseXor:           return x ^ y;
    case SpvOpShiftLeftLogical:     return x << y;
    case SpvOpShiftRightLogical:    return x >> y;
    case SpvOpShiftRightArithmetic: return sx >> y;
    case SpvOpIEqual:               return x == y;
    case SpvOpINotEqual:            return x != y;
    case SpvOpULessThan:            return x < y;
    case SpvOpULessThanEqual:       return x <= y;
    case SpvOpUGreaterThan:         return x > y;
    case SpvOpUGreaterThanEqual:    return x >= y;
    case SpvOpSLessThan:            return sx < sy;
    case SpvOpSLessThanEqual:       return sx <= sy;
    case SpvOpSGreaterThan:         return sx > sy;
    default:                        return sx >= sy;
    }
    // clang-format on
}

bool work_out(SpvOp op, uint32_t width, uint64_t left, uint64_t right, uint64_t *result)
{
    if (!is_defined(op, width, left, right))
        return false;
    *result = low_bits(exact_result(op, left, right, as_signed(left, width), as_signed(right, width)), width);
    return true;
}
