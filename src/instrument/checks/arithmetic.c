/* arithmetic: an integer division must not be by zero or overflow, and OpUnreachable must not be reached. */
#include "instrument/checks/checks.h"

#include "analysis/operations.h"
#include "instrument/emit/numbers.h"

/* The later divisions of a block share its tests, and still report for themselves. */
struct tested_divisor {
    ir_id has_zero;
    ir_id nonzero; /* With 1 in place of each 0. */
};

struct divisors {
    struct map tested; /* By block and divisor. */
};
PASS_STATE(divisors, {pass->arena})

static void report(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, ir_id when, const char *message)
{
    report_fault(pass, b, &(struct fault){inst, {.kind = SPVSAN_KIND_ARITHMETIC, .message = message}, when});
}

static bool part_may_equal(const struct pass *pass, const struct ir_inst *inst, ir_id value, uint64_t bits)
{
    for (uint32_t i = 0; i < ir_component_count(pass->module, ir_type_of(pass->module, value)); i++) {
        uint64_t known;
        if (number_constant(pass, value, i, &known)) {
            if (known == bits)
                return true;
            continue;
        }
        struct range range = pass_range(pass, value, inst);
        if (bits > UINT32_MAX || (range.min <= bits && bits <= range.max))
            return true;
    }
    return false;
}

/* Whether any component may have these bits where `inst` runs. */
static bool may_equal(const struct pass *pass, const struct ir_inst *inst, ir_id value, uint64_t bits)
{
    const struct ir_inst *def = ir_def(pass->module, range_original(pass->ranges, value));
    if (def->op != SpvOpCompositeConstruct)
        return part_may_equal(pass, inst, value, bits);
    for (uint32_t i = 0; i < def->count; i++) {
        if (part_may_equal(pass, inst, def->operands[i], bits))
            return true;
    }
    return false;
}

static ir_id equals(struct ir_builder *b, ir_id value, uint64_t bits)
{
    return ir_ieq(b, value, ir_constant(b->module, ir_type_of(b->module, value)->id, bits));
}

/* A compiler may take the division as proof that the test is false, so the divisor has to change. */
static ir_id one_where(struct ir_builder *b, ir_id is_bad, ir_id divisor)
{
    return ir_select(b, is_bad, ir_constant(b->module, ir_type_of(b->module, divisor)->id, 1), divisor);
}

static ir_id check_zero(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, ir_id divisor)
{
    uint64_t key = (uint64_t)inst->block->index << 32 | range_original(pass->ranges, divisor);
    struct tested_divisor *tested = map_get(&divisors_of(pass)->tested, key);
    if (!tested) {
        tested = arena_new(pass->arena, struct tested_divisor, 1);
        ir_id is_zero = equals(b, divisor, 0);
        tested->has_zero = ir_any(b, is_zero);
        tested->nonzero = one_where(b, is_zero, divisor);
        map_put(&divisors_of(pass)->tested, key, tested);
    }
    bool is_division = inst->op == SpvOpUDiv || inst->op == SpvOpSDiv;
    report(pass, b, inst, tested->has_zero, is_division ? "integer division by zero" : "integer remainder by zero");
    return tested->nonzero;
}

static void check_division(struct pass *pass, struct ir_builder *b, struct ir_inst *inst, bool is_signed)
{
    if (!number_has_components(pass, inst))
        return;
    ir_id dividend = inst->operands[0];
    ir_id divisor = inst->operands[1];
    if (may_equal(pass, inst, divisor, 0))
        inst->operands[1] = check_zero(pass, b, inst, divisor);

    uint64_t lowest = (uint64_t)1 << (number_width(pass, divisor) - 1);
    uint64_t minus_one = lowest | (lowest - 1);
    if (!is_signed || !may_equal(pass, inst, divisor, minus_one) || !may_equal(pass, inst, dividend, lowest))
        return;
    ir_id is_lowest = equals(b, dividend, lowest);
    ir_id overflows = ir_and(b, is_lowest, equals(b, divisor, minus_one));
    report(pass, b, inst, ir_any(b, overflows), "signed division overflows: the lowest integer is divided by -1");
    inst->operands[1] = one_where(b, overflows, inst->operands[1]);
}

/* The merge block of `while (true)` has only ways in that are never taken. */
static bool may_be_entered(const struct pass *pass, const struct ir_block *block)
{
    const block_list *predecessors = &flow_of(pass->flow, block)->predecessors;
    array_foreach(from, predecessors) {
        if (!never_branches_to(pass->constants, (*from)->terminator, block))
            return true;
    }
    return predecessors->count == 0;
}

/* A return is allowed wherever OpUnreachable is, and adds no edge to the function's structure. */
static void check_unreachable(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    if (!may_be_entered(pass, inst->block))
        return;
    struct ir_module *module = pass->module;
    report(pass, b, inst, ir_true(b), "code that is marked as unreachable was reached");
    const struct ir_inst *type = ir_def(module, inst->block->function->begin->type);
    inst->op = type->op == SpvOpTypeVoid ? SpvOpReturn : SpvOpReturnValue;
    if (type->op == SpvOpTypeVoid)
        return;
    bool is_logical_pointer = ir_is_pointer_type(type) && type->operands[0] != SpvStorageClassPhysicalStorageBuffer;
    ir_id result = is_logical_pointer || ir_is_handle_type(type) ? ir_emit_words(b, SpvOpUndef, type->id, NULL, 0)
                                                                 : ir_zero(b, type->id);
    ir_append_operands(module, inst, &result, 1);
}

static void check_gather(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    uint64_t component = 0;
    if (!constant_value(pass->constants, ir_operand(pass->module, inst, 2), &component) || component <= 3)
        return;
    report(pass, b, inst, ir_true(b), "a gather's component is above 3");
    inst->operands[2] = ir_imm(b, 0);
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    if (inst->op == SpvOpUDiv || inst->op == SpvOpUMod)
        check_division(pass, b, inst, false);
    else if (inst->op == SpvOpSDiv || inst->op == SpvOpSRem || inst->op == SpvOpSMod)
        check_division(pass, b, inst, true);
    else if (inst->op == SpvOpImageGather || inst->op == SpvOpImageSparseGather)
        check_gather(pass, b, inst);
    else if (inst->op == SpvOpUnreachable)
        check_unreachable(pass, b, inst);
}

void check_arithmetic(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_ARITHMETIC))
        pass_each_instruction(pass, check_instruction);
}
