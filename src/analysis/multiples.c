#include "analysis/multiples.h"
#include "base/compiler.h"

enum {
    MAX_STEPS = 128
};

/* What is being proven of a phi further up, and so may be assumed of its earlier values. */
struct assumption {
    ir_id phi;
    int bits;
    const struct assumption *outer;
};

struct query {
    const struct ir_module *module;
    const struct constants *constants;
    const struct ranges *ranges;
    uint32_t steps;
    const struct assumption *assumptions;
};

static int zero_bits(uint64_t value)
{
    return value ? lowest_bit(value) : 64;
}

static bool is_constant(const struct query *query, ir_id id, uint64_t *value)
{
    return constant_value(query->constants, range_source(query->ranges, id), value);
}

static bool ends_in_zeros(struct query *query, ir_id value, int bits);

static bool phi_ends_in_zeros(struct query *query, const struct ir_inst *phi, int bits)
{
    for (const struct assumption *assumed = query->assumptions; assumed; assumed = assumed->outer) {
        if (assumed->phi == phi->id)
            return assumed->bits >= bits;
    }
    struct assumption assumption = {phi->id, bits, query->assumptions};
    query->assumptions = &assumption;
    bool holds = phi->count > 1;
    for (uint32_t i = 0; holds && i + 1 < phi->count; i += 2)
        holds = ends_in_zeros(query, phi->operands[i], bits);
    query->assumptions = assumption.outer;
    return holds;
}

static bool ends_in_zeros(struct query *query, ir_id value, int bits)
{
    const int most_bits = 8; /* Which integers of every width have. */
    uint64_t left = 1, right = 1;
    if (bits <= 0 || is_constant(query, value, &left))
        return bits <= zero_bits(left);
    const struct ir_inst *inst = ir_find(query->module, range_source(query->ranges, value));
    if (!inst || !inst->count || bits > most_bits || ++query->steps > MAX_STEPS)
        return false;
    if (inst->op == SpvOpPhi)
        return phi_ends_in_zeros(query, inst, bits);
    if (inst->count < 2)
        return inst->op == SpvOpBitcast && ends_in_zeros(query, inst->operands[0], bits);

    ir_id first = inst->operands[0], second = inst->operands[1];
    switch (inst->op) {
    case SpvOpIAdd:
    case SpvOpISub:
        return ends_in_zeros(query, first, bits) && ends_in_zeros(query, second, bits);
    case SpvOpIMul:
        is_constant(query, first, &left);
        is_constant(query, second, &right);
        return ends_in_zeros(query, first, bits - zero_bits(right)) ||
               ends_in_zeros(query, second, bits - zero_bits(left));
    case SpvOpShiftLeftLogical:
        return is_constant(query, second, &right) && right < (uint64_t)most_bits &&
               ends_in_zeros(query, first, bits - (int)right);
    case SpvOpShiftRightLogical:
        return is_constant(query, second, &right) && right < (uint64_t)most_bits &&
               ends_in_zeros(query, first, bits + (int)right);
    case SpvOpUDiv:
    case SpvOpSDiv:
        return is_constant(query, second, &right) && count_bits(right) == 1 &&
               ends_in_zeros(query, first, bits + zero_bits(right));
    default:
        return false;
    }
}

bool is_surely_multiple(const struct ir_module *module, const struct constants *constants, const struct ranges *ranges,
                        ir_id value, uint32_t factor, int bits)
{
    return ends_in_zeros(&(struct query){module, constants, ranges}, value, bits - zero_bits(factor));
}
