#include "instrument/emit/sums.h"

#include "analysis/layout.h"

struct sum sum_start(struct ir_builder *b, uint64_t constant)
{
    constant = MIN(constant, UINT32_MAX);
    return (struct sum){constant, 0, constant, ir_false(b)};
}

void sum_add(struct ir_builder *b, struct sum *sum, ir_id count, uint32_t max_count, uint32_t stride)
{
    struct ir_module *module = b->module;
    uint64_t literal;
    if (ir_literal_value(module, count, &literal) && !sum->value) {
        sum->max = sum->constant = layout_advance(sum->constant, literal, stride);
        return;
    }
    if (stride == 0)
        return;
    ir_id before = sum->value ? sum->value : ir_imm(b, (uint32_t)sum->constant);
    sum->value = ir_iadd(b, ir_imul_imm(b, count, stride), before);
    uint64_t max = sum->max + (uint64_t)max_count * stride;
    if (max > UINT32_MAX) {
        /* With only a constant so far, one comparison finds both kinds of overflow. */
        bool is_first = ir_literal_value(module, before, &literal);
        uint32_t most = (UINT32_MAX - (is_first ? (uint32_t)literal : 0)) / stride;
        if (max_count > most)
            sum->overflowed = ir_or(b, sum->overflowed, ir_ugt_imm(b, count, most));
        if (!is_first)
            sum->overflowed = ir_or(b, sum->overflowed, ir_ult(b, sum->value, before));
    }
    sum->max = MIN(max, UINT32_MAX);
}

ir_id sum_finish(struct ir_builder *b, const struct sum *sum)
{
    if (!sum->value)
        return ir_imm(b, (uint32_t)sum->constant);
    return ir_select(b, sum->overflowed, ir_imm(b, UINT32_MAX), sum->value);
}

ir_id saturating_scale(struct ir_builder *b, ir_id value, uint32_t factor)
{
    struct sum sum = sum_start(b, 0);
    sum_add(b, &sum, value, UINT32_MAX, factor);
    return sum_finish(b, &sum);
}

ir_id saturating_multiply(struct ir_builder *b, ir_id left, ir_id right)
{
    struct ir_module *module = b->module;
    uint64_t literal;
    if (ir_literal_value(module, left, &literal))
        return saturating_scale(b, right, (uint32_t)literal);
    if (ir_literal_value(module, right, &literal))
        return saturating_scale(b, left, (uint32_t)literal);
    ir_id divisor = ir_umax_imm(b, right, 1);
    ir_id fits = ir_ule(b, left, ir_udiv(b, ir_imm(b, UINT32_MAX), divisor));
    return ir_select(b, fits, ir_imul(b, left, right), ir_imm(b, UINT32_MAX));
}

ir_id byte_advance(struct ir_builder *b, ir_id base, ir_id count, ir_id stride)
{
    uint64_t literal;
    struct sum sum = sum_start(b, 0);
    sum_add(b, &sum, base, UINT32_MAX, 1);
    if (ir_literal_value(b->module, stride, &literal))
        sum_add(b, &sum, count, UINT32_MAX, (uint32_t)literal);
    else
        sum_add(b, &sum, saturating_multiply(b, count, stride), UINT32_MAX, 1);
    return sum_finish(b, &sum);
}
