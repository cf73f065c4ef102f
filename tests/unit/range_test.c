/* Ranges in random functions, against the values that an interpreter meets there. */
#include "../dice.h"
#include "analysis/range.h"
#include "base/text.h"
#include "integer_ops.h"
#include "toolchain.h"

#include <setjmp.h>
#include <spirv/unified1/GLSL.std.450.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    FUNCTIONS = 400,
    RUNS = 40,
    MAX_STEPS = 60, /* Blocks in one run. */
    MAX_SCOPE = 256,
};

/* ---- Writing functions. Ids are numbers, from `next`. ---- */

struct scope {
    uint32_t values[MAX_SCOPE];
    uint32_t count;
};

struct author {
    struct dice dice;
    struct text globals;
    struct text code;
    uint32_t next;
    uint32_t label;
    uint32_t variable; /* The function's own. */
    struct scope scope;
};

static uint32_t constant(struct author *a)
{
    text_printf(&a->globals, "%%%u = OpConstant %%uint %u\n", a->next, roll_edge(&a->dice));
    return a->next++;
}

static uint32_t recent(struct author *a)
{
    return a->scope.values[a->scope.count - 1 - roll(&a->dice, MIN(a->scope.count, 4))];
}

static uint32_t operand(struct author *a)
{
    return one_in(&a->dice, 3) ? recent(a) : constant(a);
}

/* Returns the result, which the format leaves out. */
PRINTF_LIKE(2, 3) static uint32_t define(struct author *a, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_printf(&a->code, "%%%u = ", a->next);
    text_vprintf(&a->code, format, arguments);
    text_add(&a->code, "\n");
    va_end(arguments);
    return a->next++;
}

static void offer(struct author *a, uint32_t value)
{
    a->scope.values[a->scope.count++] = value;
}

static void begin_block(struct author *a, uint32_t label)
{
    text_printf(&a->code, "%%%u = OpLabel\n", a->label = label);
}

static uint32_t write_condition(struct author *a)
{
    if (one_in(&a->dice, 8))
        return define(a, "OpLogicalNot %%bool %%%u", write_condition(a));
    bool is_logical = one_in(&a->dice, 4);
    uint32_t sides[] = {is_logical ? write_condition(a) : recent(a), 0};
    sides[1] = is_logical ? write_condition(a) : operand(a);
    SpvOp op = is_logical ? SpvOpLogicalOr + roll(&a->dice, 2) : ROLL_FROM(&a->dice, comparison_ops);
    uint32_t first = roll(&a->dice, 2);
    return define(a, "%s %%bool %%%u %%%u", ir_opcode_name(op), sides[first], sides[!first]);
}

static uint32_t write_value(struct author *a)
{
    static const char *const extremes[] = {"UMin", "UMax", "SMin", "SMax"};
    uint32_t x = recent(a);
    uint32_t y = operand(a);
    uint32_t z = operand(a);
    switch (roll(&a->dice, 12)) {
    case 0:
    case 1:
        return define(a, "OpExtInst %%uint %%glsl %s %%%u %%%u", ROLL_FROM(&a->dice, extremes), x, y);
    case 2:
        return define(a, "OpExtInst %%uint %%glsl %cClamp %%%u %%%u %%%u", "US"[roll(&a->dice, 2)], x, y, z);
    case 3:
        return define(a, "OpSelect %%uint %%%u %%%u %%%u", write_condition(a), x, y);
    case 4:
        return define(a, "%s %%uint %%%u", one_in(&a->dice, 2) ? "OpCopyObject" : "OpBitcast", x);
    case 5:
        if (one_in(&a->dice, 2))
            text_printf(&a->code, "OpStore %%%u %%%u\n", a->variable, x);
        return define(a, "OpLoad %%uint %%%u", a->variable);
    case 6:
        return define(a, "%s %%uint %%%u %%%u", ir_opcode_name(ROLL_FROM(&a->dice, arithmetic_ops)), y, x);
    default:
        return define(a, "%s %%uint %%%u %%%u", ir_opcode_name(ROLL_FROM(&a->dice, arithmetic_ops)), x, y);
    }
}

static void write_statements(struct author *a, int depth);

static void write_branch(struct author *a, int depth)
{
    uint32_t condition = write_condition(a);
    uint32_t merge = a->next;
    a->next += 3;
    text_printf(&a->code, "OpSelectionMerge %%%u None\nOpBranchConditional %%%u %%%u %%%u\n", merge, condition,
                merge + 1, merge + 2);
    uint32_t incoming[2][2];
    for (uint32_t side = 0, outer = a->scope.count; side < 2; side++, a->scope.count = outer) {
        begin_block(a, merge + 1 + side);
        write_statements(a, depth - 1);
        incoming[side][0] = recent(a);
        incoming[side][1] = a->label;
        text_printf(&a->code, "OpBranch %%%u\n", merge);
    }
    begin_block(a, merge);
    offer(a, define(a, "OpPhi %%uint %%%u %%%u %%%u %%%u", incoming[0][0], incoming[0][1], incoming[1][0],
                    incoming[1][1]));
}

static void write_loop(struct author *a, int depth)
{
    uint32_t header = a->next, body = header + 1, latch = header + 2, merge = header + 3, stepped = header + 4;
    a->next += 5;
    uint32_t before = a->label;
    uint32_t start = operand(a);
    text_printf(&a->code, "OpBranch %%%u\n", header);
    begin_block(a, header);
    uint32_t counter = define(a, "OpPhi %%uint %%%u %%%u %%%u %%%u", start, before, stepped, latch);
    offer(a, counter);
    uint32_t outer = a->scope.count;
    uint32_t condition = write_condition(a);
    text_printf(&a->code, "OpLoopMerge %%%u %%%u None\nOpBranchConditional %%%u %%%u %%%u\n", merge, latch, condition,
                body, merge);
    begin_block(a, body);
    write_statements(a, depth - 1);
    text_printf(&a->code, "OpBranch %%%u\n", latch);
    begin_block(a, latch);
    SpvOp op = one_in(&a->dice, 2) ? SpvOpIAdd : ROLL_FROM(&a->dice, arithmetic_ops);
    text_printf(&a->code, "%%%u = %s %%uint %%%u %%%u\nOpBranch %%%u\n", stepped, ir_opcode_name(op), counter,
                operand(a), header);
    a->scope.count = outer;
    begin_block(a, merge);
}

static void write_statements(struct author *a, int depth)
{
    for (uint32_t count = 1 + roll(&a->dice, 4); count; count--) {
        if (depth && one_in(&a->dice, 2))
            (one_in(&a->dice, 2) ? write_loop : write_branch)(a, depth);
        else
            offer(a, write_value(a));
    }
}

static void write_function(struct author *a)
{
    define(a, "OpFunction %%void None %%procedure");
    a->scope.count = 0;
    offer(a, define(a, "OpFunctionParameter %%uint"));
    offer(a, define(a, "OpFunctionParameter %%uint"));
    begin_block(a, a->next++);
    a->variable = define(a, "OpVariable %%pointer Function");
    write_statements(a, 3);
    text_add(&a->code, "OpReturn\nOpFunctionEnd\n");
}

/* ---- Running them ---- */

struct machine {
    struct ir_module *module;
    const struct flow *flow;
    const struct ranges *ranges;
    struct dice dice;
    uint32_t *values; /* By id; a variable's is what it holds. */
    size_t bounded;   /* Queries whose answer said something. */
    bool skips_blocks;
};

static uint32_t extreme(uint32_t x, uint32_t y, bool is_signed, bool wants_greater)
{
    return (is_signed ? (int32_t)x > (int32_t)y : x > y) == wants_greater ? x : y;
}

/* An undefined result is any number. */
static uint32_t execute(struct machine *m, const struct ir_inst *inst)
{
    bool is_extended = inst->op == SpvOpExtInst;
    uint32_t in[3] = {0};
    for (uint32_t i = is_extended ? 2 : 0, k = 0; i < inst->count; i++)
        in[k++] = m->values[inst->operands[i]];
    uint32_t number = is_extended ? inst->operands[1] : 0;
    bool is_signed = number == GLSLstd450SMin || number == GLSLstd450SMax || number == GLSLstd450SClamp;
    uint64_t result = roll_edge(&m->dice);
    switch (inst->op) {
    case SpvOpExtInst:
        if (number < GLSLstd450FClamp)
            return extreme(in[0], in[1], is_signed, number > GLSLstd450FMax);
        if (extreme(in[1], in[2], is_signed, true) != in[2])
            return (uint32_t)result;
        return extreme(extreme(in[0], in[1], is_signed, true), in[2], is_signed, false);
    case SpvOpSelect:
        return in[0] ? in[1] : in[2];
    case SpvOpLogicalNot:
        return !in[0];
    case SpvOpLogicalAnd:
        return in[0] && in[1];
    case SpvOpLogicalOr:
        return in[0] || in[1];
    case SpvOpCopyObject:
    case SpvOpBitcast:
    case SpvOpLoad:
        return in[0];
    default:
        work_out(inst->op, 32, in[0], in[1], &result);
        return (uint32_t)result;
    }
}

/* Every value that the block can see. */
static void check_ranges(struct machine *m, const struct ir_block *block)
{
    for (const struct ir_block *above = block; above; above = flow_of(m->flow, above)->dominator) {
        const struct ir_inst *first = flow_of(m->flow, above)->dominator ? above->label : above->function->begin->next;
        for (const struct ir_inst *inst = first; inst != above->terminator; inst = inst->next) {
            struct range range = inst->type ? range_at(m->ranges, inst->id, block) : RANGE_ANY;
            m->bounded += range.max < UINT32_MAX;
            if (m->values[inst->id] < range.min || m->values[inst->id] > range.max)
                fail_msg("%%%u is %u in block %%%u, but its range is %u to %u", inst->id, m->values[inst->id],
                         block->label->id, range.min, range.max);
        }
    }
}

/* Returns the next block. Sometimes that is the way out which spvsan gives an endless loop. */
static const struct ir_block *run_block(struct machine *m, const struct ir_block *block, const struct ir_block *from)
{
    ir_foreach_in_block(inst, block) {
        if (inst->op == SpvOpPhi)
            m->values[inst->id] = m->values[inst->operands[inst->operands[1] == from->label->id ? 0 : 2]];
        else if (inst->op == SpvOpStore)
            m->values[inst->operands[0]] = m->values[inst->operands[1]];
        else if (inst->id)
            m->values[inst->id] = inst->op == SpvOpVariable ? roll_edge(&m->dice) : execute(m, inst);
    }
    if (!m->skips_blocks || one_in(&m->dice, 2))
        check_ranges(m, block);
    const uint32_t *branch = block->terminator->operands;
    if (block->terminator->op == SpvOpBranchConditional)
        return ir_block_of(m->module, branch[m->values[branch[0]] ? 1 : 2]);
    const struct ir_block *next = block->terminator->op == SpvOpBranch ? ir_block_of(m->module, branch[0]) : NULL;
    bool leaves_loop = next && next->index < block->index && one_in(&m->dice, 8);
    return leaves_loop ? ir_block_of(m->module, next->merge->operands[0]) : next;
}

static void run_functions(struct ir_module *module, void *data)
{
    (void)data;
    struct machine m = {module, flow_build(module), .values = arena_new(module->arena, uint32_t, module->ids.count)};
    m.ranges = ranges_build(module, constants_fold(module, true, NULL, 0), m.flow, 0);
    ir_foreach_in_section(inst, module, IR_GLOBALS)
        m.values[inst->id] = inst->op == SpvOpConstant ? inst->operands[0] : 0;
    array_foreach(function, &module->functions) {
        for (int run = 0; run < 1 + RUNS; run++) {
            /* Answers are remembered, so an extra run asks for some values first inside a branch. */
            m.skips_blocks = run == 0;
            for (struct ir_inst *parameter = (*function)->begin->next; !parameter->block; parameter = parameter->next)
                m.values[parameter->id] = roll_edge(&m.dice);
            const struct ir_block *block = (*function)->blocks.items[0];
            const struct ir_block *from = block;
            for (int step = 0; block && step < MAX_STEPS; step++) {
                const struct ir_block *next = run_block(&m, block, from);
                from = block;
                block = next;
            }
        }
    }
    assert_true(m.bounded > FUNCTIONS * RUNS);
}

static void values_stay_in_their_ranges(void **state)
{
    (void)state;
    struct author author = {{1}, .next = 1};
    text_add(&author.globals,
             "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n"
             "%void = OpTypeVoid\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0\n"
             "%pointer = OpTypePointer Function %uint\n%procedure = OpTypeFunction %void %uint %uint\n");
    for (int i = 0; i < FUNCTIONS; i++)
        write_function(&author);
    text_add(&author.globals, text_string(&author.code));
    examine_assembly(text_string(&author.globals), run_functions, NULL);
    text_free(&author.globals);
    text_free(&author.code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_stay_in_their_ranges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
