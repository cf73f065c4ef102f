/* Random specialization expressions of every width, against direct evaluation. */
#include "../dice.h"
#include "analysis/constants.h"
#include "base/text.h"
#include "integer_ops.h"
#include "toolchain.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    VALUES = 8000, /* Each has its number as its id. */
    RECENT = 60,   /* Values that an operand is chosen from. */
};

struct value {
    uint32_t width; /* 1 for a boolean. */
    uint64_t bits;
    bool is_undefined;
    bool is_specialized;
};

struct table {
    struct dice dice;
    struct text notes;
    struct text code;
    struct value values[VALUES];
    spvsan_constant given[VALUES];
    uint32_t count;
    uint32_t given_count;
};

static const uint32_t widths[] = {8, 16, 32, 64};

static uint64_t any_bits(struct dice *dice, uint32_t width)
{
    uint64_t bits = (uint64_t)(int64_t)(int32_t)roll_edge(dice);
    return low_bits(one_in(dice, 4) ? bits + (UINT64_C(1) << (width - 1)) : bits, width);
}

static uint32_t add(struct table *t, struct value value)
{
    t->values[++t->count] = value;
    text_printf(&t->code, "\n%%%u = ", t->count);
    return t->count;
}

static uint32_t add_leaf(struct table *t, uint32_t width)
{
    uint32_t id = add(t, (struct value){width, any_bits(&t->dice, width), .is_specialized = one_in(&t->dice, 2)});
    struct value *value = &t->values[id];
    text_add(&t->code, value->is_specialized ? "OpSpecConstant" : "OpConstant");
    if (width == 1)
        text_printf(&t->code, "%s %%t1", value->bits ? "True" : "False");
    else
        text_printf(&t->code, " %%t%u %" PRIu64, width, value->bits);
    if (value->is_specialized)
        text_printf(&t->notes, "OpDecorate %%%u SpecId %u\n", id, id);
    if (value->is_specialized && one_in(&t->dice, 2)) {
        value->bits = any_bits(&t->dice, width);
        t->given[t->given_count++] = (spvsan_constant){id, value->bits};
    }
    return id;
}

static uint32_t operand(struct table *t, uint32_t width)
{
    for (int tries = 0; tries < 4; tries++) {
        uint32_t id = t->count - roll(&t->dice, MIN(t->count, RECENT));
        if (t->values[id].width == width && !t->values[id].is_undefined)
            return id;
    }
    return add_leaf(t, width);
}

static void add_operation(struct table *t, SpvOp op, struct value value, uint32_t left, uint32_t right)
{
    value.is_specialized = t->values[left].is_specialized || t->values[right].is_specialized;
    add(t, value);
    text_printf(&t->code, "OpSpecConstantOp %%t%u %s %%%u", value.width, ir_opcode_name(op) + 2, left);
    if (right)
        text_printf(&t->code, " %%%u", right);
}

static void add_unary(struct table *t, uint32_t width)
{
    uint32_t source = operand(t, width);
    __int128 number = as_signed(t->values[source].bits, width);
    uint32_t other = ROLL_FROM(&t->dice, widths);
    const struct {
        SpvOp op;
        uint32_t width;
        __int128 result;
    } forms[] = {{SpvOpSNegate, width, -number},
                 {SpvOpNot, width, -number - 1},
                 {SpvOpSConvert, other, number},
                 {SpvOpUConvert, other, t->values[source].bits}};
    uint32_t i = roll(&t->dice, COUNT_OF(forms));
    add_operation(t, forms[i].op, (struct value){forms[i].width, low_bits(forms[i].result, forms[i].width)}, source, 0);
}

static void add_binary(struct table *t, uint32_t width)
{
    bool compares = one_in(&t->dice, 3);
    SpvOp op = compares ? ROLL_FROM(&t->dice, comparison_ops) : ROLL_FROM(&t->dice, arithmetic_ops);
    uint32_t left = operand(t, width);
    uint32_t right = operand(t, width);
    struct value value = {compares ? 1 : width};
    value.is_undefined = !work_out(op, width, t->values[left].bits, t->values[right].bits, &value.bits);
    add_operation(t, op, value, left, right);
}

/* The operation on vectors of both orders, shuffled so that the first component is the same operation on scalars. */
static void add_through_vectors(struct table *t, uint32_t width)
{
    uint32_t left = operand(t, width);
    uint32_t right = operand(t, width);
    SpvOp op = ROLL_FROM(&t->dice, arithmetic_ops);
    uint32_t n = t->count;
    text_printf(&t->code, "\n%%a%u = OpSpecConstantComposite %%v%u %%%u %%%u", n, width, right, left);
    text_printf(&t->code, "\n%%b%u = OpSpecConstantOp %%v%u CompositeInsert %%%u %%a%u 1", n, width, right, n);
    text_printf(&t->code, "\n%%c%u = OpSpecConstantOp %%v%u %s %%a%u %%b%u", n, width, ir_opcode_name(op) + 2, n, n);
    text_printf(&t->code, "\n%%d%u = OpSpecConstantOp %%v%u VectorShuffle %%a%u %%c%u 3 0", n, width, n, n);
    struct value value = {width, .is_specialized = t->values[left].is_specialized || t->values[right].is_specialized};
    value.is_undefined = !work_out(op, width, t->values[left].bits, t->values[right].bits, &value.bits);
    add(t, value);
    text_printf(&t->code, "OpSpecConstantOp %%t%u CompositeExtract %%d%u 0", width, n);
}

static void add_select(struct table *t, uint32_t width)
{
    uint32_t condition = operand(t, 1);
    uint32_t if_true = operand(t, width);
    uint32_t if_false = operand(t, width);
    struct value value = t->values[t->values[condition].bits ? if_true : if_false];
    value.is_specialized |= t->values[condition].is_specialized;
    add(t, value);
    text_printf(&t->code, "OpSpecConstantOp %%t%u Select %%%u %%%u %%%u", width, condition, if_true, if_false);
}

static void compare_values(struct ir_module *module, void *data)
{
    const struct table *t = data;
    const struct constants *specialized = constants_fold(module, true, t->given, t->given_count);
    const struct constants *open = constants_fold(module, false, NULL, 0);
    for (uint32_t id = 1; id <= t->count; id++) {
        const struct value *value = &t->values[id];
        uint64_t bits = 0;
        assert_int_equal(constant_value(specialized, id, &bits), !value->is_undefined);
        assert_int_equal(bits, value->bits);
        assert_int_equal(constant_value(open, id, &bits), !value->is_undefined && !value->is_specialized);
        assert_int_equal(bits, value->bits);
    }
}

static void folding_agrees_with_evaluation(void **state)
{
    (void)state;
    static void (*const forms[])(struct table *, uint32_t) = {add_binary, add_binary, add_binary,
                                                              add_unary,  add_select, add_through_vectors};
    static struct table t = {{1}};
    text_add(&t.notes, "OpMemoryModel Logical GLSL450\n");
    text_add(&t.code, "%t1 = OpTypeBool\n");
    for (const uint32_t *width = widths; width < widths + COUNT_OF(widths); width++)
        text_printf(&t.code, "%%t%u = OpTypeInt %u 0\n%%v%u = OpTypeVector %%t%u 2\n", *width, *width, *width, *width);
    while (t.count < VALUES - 8) {
        uint32_t width = ROLL_FROM(&t.dice, widths);
        ROLL_FROM(&t.dice, forms)(&t, width);
    }
    text_add(&t.notes, text_string(&t.code));
    examine_assembly(text_string(&t.notes), compare_values, &t);
    text_free(&t.notes);
    text_free(&t.code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(folding_agrees_with_evaluation)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
