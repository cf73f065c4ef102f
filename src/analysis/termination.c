#include "analysis/termination.h"

#include "analysis/exit_slice.h"
#include "analysis/loop_effects.h"
#include "analysis/operations.h"
#include "spirv/types.h"

enum {
    MAX_DEPTH = 6,      /* Of the conditions and sums that are taken apart. */
    MAX_EXIT_BLOCKS = 4 /* In a straight line from a test to the way out. */
};

struct search {
    const struct loops *loops;
    const struct loop *loop;
    struct ir_module *module;
    struct ir_inst *branch;
    bool has_own_exit; /* No other branch leads into the blocks by which it leaves. */
    bool is_whole;     /* The condition in hand is all that it tests. */
    struct termination best;
    uint64_t *iterations; /* If not NULL, every test is tried, and this has the fewest that one allows. */
};

/* A counter plus a constant, plus or minus at most one other value. */
struct sum {
    const struct ir_inst *counter; /* A phi of the header, or a variable. */
    uint64_t constant;
    ir_id term;
    bool subtracts;
};

/* The definition behind copies and changes of signedness. */
static const struct ir_inst *source_of(const struct search *search, ir_id value)
{
    const struct ir_inst *def = ir_def(search->module, range_original(search->loops->ranges, value));
    for (int depth = 0; depth < MAX_DEPTH && def->op == SpvOpBitcast &&
                        ir_type_of(search->module, def->operands[0])->op == SpvOpTypeInt;
         depth++)
        def = ir_def(search->module, range_original(search->loops->ranges, def->operands[0]));
    return def;
}

static bool is_constant(const struct search *search, ir_id value, uint64_t *bits)
{
    return constant_value(search->loops->constants, source_of(search, value)->id, bits);
}

/* ---- Counters ---- */

/* The counter whose present value this is; else NULL. A variable must be stored exactly once in each iteration. */
static const struct ir_inst *counter_in(const struct search *search, ir_id value)
{
    const struct loops *loops = search->loops;
    const struct ir_inst *def = source_of(search, value);
    if (def->op == SpvOpPhi)
        return def->block == search->loop->header && def->count == 4 ? def : NULL;
    if (def->op != SpvOpLoad || !loop_contains(loops, search->loop, def->block))
        return NULL;
    const struct ir_inst *store = loop_only_store(loops, search->loop, def->operands[0]);
    bool is_regular = store && loop_around(loops, store->block) == search->loop &&
                      flow_dominates(loops->flow, store->block, search->loop->latch);
    return is_regular ? ir_def(search->module, def->operands[0]) : NULL;
}

static ir_id phi_input(const struct search *search, const struct ir_inst *phi, bool from_latch)
{
    return phi->operands[(phi->operands[1] == search->loop->latch->label->id) == from_latch ? 0 : 2];
}

static ir_id next_value(const struct search *search, const struct ir_inst *counter)
{
    if (counter->op == SpvOpPhi)
        return phi_input(search, counter, true);
    return loop_only_store(search->loops, search->loop, counter->id)->operands[1];
}

/* 0 if it is unknown. */
static ir_id first_value(const struct search *search, const struct ir_inst *counter)
{
    if (counter->op == SpvOpPhi)
        return phi_input(search, counter, false);
    const struct flow_node *header = flow_of(search->loops->flow, search->loop->header);
    if (header->predecessors.count != 2)
        return 0;
    for (const struct ir_inst *inst = header->dominator->terminator; inst != header->dominator->label;
         inst = inst->prev) {
        if (inst->op == SpvOpStore && inst->operands[0] == counter->id)
            return inst->operands[1];
        for (uint32_t i = 0; inst->offset && inst->op != SpvOpLoad && i < inst->count; i++) {
            if (inst->operands[i] == counter->id && !ir_is_debug_note(search->module, inst))
                return 0;
        }
    }
    return 0;
}

static bool add_term(const struct search *search, struct sum *sum, ir_id term, bool subtracts)
{
    uint64_t constant;
    if (is_constant(search, term, &constant)) {
        sum->constant += subtracts ? -constant : constant;
        return true;
    }
    if (sum->term)
        return false;
    sum->term = term;
    sum->subtracts = subtracts;
    return true;
}

/* With no counter if the value is no such sum. `wanted` may be NULL, for any counter. */
static struct sum sum_in(const struct search *search, ir_id value, const struct ir_inst *wanted, int depth)
{
    const struct ir_inst *counter = counter_in(search, value);
    if (counter)
        return (struct sum){!wanted || counter == wanted ? counter : NULL};
    const struct ir_inst *def = source_of(search, value);
    uint32_t sides = def->op == SpvOpIAdd ? 2 : def->op == SpvOpISub;
    for (uint32_t side = 0; side < sides && depth < MAX_DEPTH; side++) {
        struct sum sum = sum_in(search, def->operands[side], wanted, depth + 1);
        if (sum.counter && add_term(search, &sum, def->operands[1 - side], def->op == SpvOpISub))
            return sum;
    }
    return (struct sum){0};
}

/* ---- One comparison ---- */

/* A termination that is being worked out. */
struct test {
    struct termination result;
    uint64_t all_bits;
};

struct interval {
    uint64_t min;
    uint64_t max;
};

/* What `value` ^ `flip` can be where the test runs. */
static struct interval flipped(const struct search *search, const struct test *test, ir_id value, uint64_t flip)
{
    uint64_t constant;
    if (value && is_constant(search, value, &constant))
        return (struct interval){constant ^ flip, constant ^ flip};
    if (!value || test->all_bits != UINT32_MAX)
        return (struct interval){0, test->all_bits};
    struct range range = range_at(search->loops->ranges, value, search->branch->block);
    bool keeps_order = flip == 0 || flip == UINT32_MAX || (range.min ^ range.max) <= INT32_MAX;
    if (!keeps_order)
        return (struct interval){0, UINT32_MAX};
    return (struct interval){MIN(range.min ^ flip, range.max ^ flip), MAX(range.min ^ flip, range.max ^ flip)};
}

/* The test leads to some exit, so if there is one alone, nothing else does. */
static bool is_only_way_out(const struct search *search)
{
    const struct loop_effects *effects = loop_effects_of(search->loops, search->loop);
    return effects->budget >= 0 && effects->exits.count == 1 &&
           (effects->exits.items[0] == search->branch || search->has_own_exit);
}

static bool is_decided_by_residue(const struct search *search, const struct test *test, struct sum next)
{
    const struct loops *loops = search->loops;
    return search->is_whole && is_only_way_out(search) &&
           slice_is_invariant(loops, search->loop, test->result.bound, search->branch) &&
           (!next.term || (!next.constant && slice_is_invariant(loops, search->loop, next.term, search->branch) &&
                           loop_latch_sees(loops, search->loop, next.term)));
}

/* Steps of one meet the bound without wrapping round, if they start on the right side of it. */
static bool meets_bound(const struct search *search, const struct test *test, struct sum tested, struct sum next)
{
    uint64_t step = next.constant & test->all_bits;
    if (next.term || tested.term || (step != 1 && step != test->all_bits) ||
        !loop_keeps(search->loops, search->loop, test->result.bound))
        return false;
    uint64_t flip = step == 1 ? 0 : test->all_bits;
    struct interval start = flipped(search, test, first_value(search, tested.counter), flip);
    struct interval bound = flipped(search, test, test->result.bound, flip);
    bool is_tested_first =
        tested.counter->op == SpvOpPhi
            ? tested.constant == 0
            : tested.constant == 0 && source_of(search, test->result.tested)->offset <
                                          source_of(search, next_value(search, tested.counter))->offset;
    bool is_one_ahead = (tested.constant & test->all_bits) == step && tested.counter->op == SpvOpPhi;
    return (is_tested_first && start.max <= bound.min) || (is_one_ahead && start.max < bound.min);
}

static enum ending judge_inequality(const struct search *search, struct test *test, struct sum tested, struct sum next)
{
    if (meets_bound(search, test, tested, next))
        return ENDING_CERTAIN;
    test->result.step = next.constant & test->all_bits;
    test->result.step_value = next.term;
    return is_decided_by_residue(search, test, next) ? ENDING_BY_RESIDUE : ENDING_UNKNOWN;
}

static enum ending judge_steps(const struct search *search, struct test *test, struct sum tested, struct sum next)
{
    struct termination *result = &test->result;
    if (next.term && next.constant)
        return ENDING_UNKNOWN;
    result->step = (result->descends ? -next.constant : next.constant) & test->all_bits;
    result->step_value = next.term;
    result->step_is_negated = next.subtracts != result->descends;
    struct interval step = {result->step, result->step};
    if (next.term)
        step = flipped(search, test, result->step_is_negated ? 0 : next.term, 0);
    uint64_t room = test->all_bits - flipped(search, test, result->bound, result->flip).max;
    if (step.min && step.max - result->strict <= room)
        return ENDING_CERTAIN;
    bool is_decided = is_decided_by_residue(search, test, next);
    if (!next.term && (result->step == 0 || result->step > test->all_bits / 2))
        return ENDING_UNKNOWN;

    result->start = first_value(search, tested.counter);
    result->offset = tested.constant;
    if (is_decided && loop_effects_of(search->loops, search->loop)->exits.items[0] == search->branch && !next.term &&
        !tested.term && result->start && (result->step & (result->step - 1)) == 0)
        return ENDING_BY_BOUND;
    if (is_decided)
        return ENDING_BY_RESIDUE;
    bool is_at_hand = loop_latch_sees(search->loops, search->loop, result->bound) &&
                      (!next.term || loop_latch_sees(search->loops, search->loop, next.term));
    return is_at_hand ? ENDING_BY_STEP : ENDING_UNKNOWN;
}

/* By how much `update` multiplies or divides the counter; 0 if it does neither. */
static uint64_t factor_of(const struct search *search, const struct ir_inst *update, const struct ir_inst *counter)
{
    bool is_shift = update->op == SpvOpShiftLeftLogical || update->op == SpvOpShiftRightLogical ||
                    update->op == SpvOpShiftRightArithmetic;
    bool is_product = update->op == SpvOpIMul;
    if (!is_shift && !is_product && update->op != SpvOpUDiv && update->op != SpvOpSDiv)
        return 0;
    uint32_t side = is_product && counter_in(search, update->operands[1]) == counter;
    uint64_t operand;
    if (counter_in(search, update->operands[side]) != counter ||
        !is_constant(search, update->operands[1 - side], &operand))
        return 0;
    return !is_shift ? operand : operand < 32 ? (uint64_t)1 << operand : 0;
}

static bool clears_lowest_bit(const struct search *search, const struct test *test, const struct ir_inst *update,
                              const struct ir_inst *counter)
{
    for (uint32_t side = 0; update->op == SpvOpBitwiseAnd && side < 2; side++) {
        struct sum other = sum_in(search, update->operands[1 - side], counter, 0);
        if (counter_in(search, update->operands[side]) == counter && other.counter && !other.term &&
            (other.constant & test->all_bits) == test->all_bits)
            return true;
    }
    return false;
}

static bool fails_at(const struct search *search, const struct test *test, uint64_t value)
{
    const struct termination *result = &test->result;
    struct interval bound = flipped(search, test, result->bound, result->flip);
    if (test->result.is_inequality)
        return bound.min == value && bound.max == value;
    return result->strict ? (value ^ result->flip) >= bound.max : (value ^ result->flip) > bound.max;
}

/* Halving ends at 0, or at -1 if it keeps the sign. Doubling passes the bound if it cannot overflow before. */
static bool ends_by_scaling(const struct search *search, const struct test *test, const struct ir_inst *counter)
{
    const struct ir_inst *update = source_of(search, next_value(search, counter));
    if (clears_lowest_bit(search, test, update, counter))
        return fails_at(search, test, 0);
    uint64_t factor = factor_of(search, update, counter);
    if (factor < 2 || factor > test->all_bits / 2)
        return false;
    if (update->op != SpvOpIMul && update->op != SpvOpShiftLeftLogical)
        return fails_at(search, test, 0) &&
               (update->op != SpvOpShiftRightArithmetic || fails_at(search, test, test->all_bits));

    uint64_t most = (test->all_bits >> test->result.is_signed) / factor;
    struct interval start = flipped(search, test, first_value(search, counter), 0);
    return !test->result.is_inequality && !test->result.descends && start.min >= 1 && start.max <= most &&
           flipped(search, test, test->result.bound, 0).max <= most + test->result.strict;
}

static void count_iterations(const struct search *search, const struct test *test, struct sum next)
{
    const struct termination *result = &test->result;
    bool descends = result->is_inequality ? (next.constant & test->all_bits) > test->all_bits / 2 : result->descends;
    uint64_t flip = result->is_inequality && descends ? test->all_bits : result->flip;
    uint64_t step = (descends ? -next.constant : next.constant) & test->all_bits;
    uint64_t first = flipped(search, test, first_value(search, next.counter), flip).min;
    uint64_t last = flipped(search, test, result->bound, flip).max - (result->strict || result->is_inequality);
    if (!next.term && step && first <= last && last - first < UINT64_MAX)
        *search->iterations = MIN(*search->iterations, (last - first) / step + 1);
}

static enum ending judge(const struct search *search, struct test *test)
{
    const struct ir_inst *counter = counter_in(search, test->result.tested);
    const struct ir_inst *header = search->loop->header->label->next;
    for (const struct ir_inst *phi = header; !counter && phi != search->loop->header->terminator; phi = phi->next) {
        if (phi->op == SpvOpPhi && phi->count == 4 && phi_input(search, phi, true) == test->result.tested)
            counter = phi;
    }
    if (counter && ends_by_scaling(search, test, counter))
        return ENDING_CERTAIN;

    struct sum tested = sum_in(search, test->result.tested, NULL, 0);
    if (!tested.counter || (tested.term && !loop_keeps(search->loops, search->loop, tested.term)))
        return ENDING_UNKNOWN;
    struct sum next = sum_in(search, next_value(search, tested.counter), tested.counter, 0);
    if (!next.counter)
        return ENDING_UNKNOWN;
    if (search->iterations && !tested.term)
        count_iterations(search, test, next);

    return test->result.is_inequality ? judge_inequality(search, test, tested, next)
                                      : judge_steps(search, test, tested, next);
}

/* The loop goes on only while the comparison's result is `holds`. */
static void try_comparison(struct search *search, const struct ir_inst *inst, bool holds)
{
    const struct ir_inst *type = ir_type_of(search->module, inst->operands[0]);
    struct ordering comparison = {0};
    bool is_inequality = inst->op == (holds ? SpvOpINotEqual : SpvOpIEqual);
    if ((!is_inequality && !ordering_of(inst->op, &comparison)) || type->op != SpvOpTypeInt || type->operands[0] < 8 ||
        type->operands[0] > 64)
        return;
    for (uint32_t side = 0; side < 2; side++) {
        struct test test = {.all_bits = UINT64_MAX >> (64 - type->operands[0])};
        bool descends = !is_inequality && comparison.below == ((side == 0) != holds);
        test.result = (struct termination){
            .branch = search->branch,
            .tested = inst->operands[side],
            .bound = inst->operands[1 - side],
            .flip = (comparison.is_signed ? test.all_bits / 2 + 1 : 0) ^ (descends ? test.all_bits : 0),
            .strict = comparison.strict == holds,
            .descends = descends,
            .is_signed = comparison.is_signed,
            .is_inequality = is_inequality,
        };
        test.result.ending = judge(search, &test);
        if (test.result.ending > search->best.ending)
            search->best = test.result;
    }
}

/* ---- Conditions ---- */

static void try_condition(struct search *search, ir_id condition, bool holds, int depth);

/* `a && b` as a branch on `a` and a phi, which has the wanted value only by way of `b`. */
static void try_short_circuit(struct search *search, const struct ir_inst *phi, bool holds, int depth)
{
    for (uint32_t i = 0; i <= 2 && phi->count == 4; i += 2) {
        const struct ir_inst *branch = ir_block_of(search->module, phi->operands[i + 1])->terminator;
        if (branch->op != SpvOpBranchConditional ||
            branch->block != flow_of(search->loops->flow, phi->block)->dominator)
            continue;
        bool skips_if = branch->operands[1] == phi->block->label->id;
        uint64_t skipped = skips_if;
        if (phi->operands[i] != branch->operands[0] && !is_constant(search, phi->operands[i], &skipped))
            continue;
        if (skipped != holds) {
            try_condition(search, branch->operands[0], !skips_if, depth);
            try_condition(search, phi->operands[2 - i], holds, depth);
        }
    }
}

static void try_condition(struct search *search, ir_id condition, bool holds, int depth)
{
    const struct ir_inst *def = source_of(search, condition);
    uint64_t constant;
    if (is_constant(search, condition, &constant)) {
        if (constant != holds)
            search->best.ending = ENDING_CERTAIN;
    } else if (depth == MAX_DEPTH) {
        return;
    } else if (def->op == SpvOpLogicalNot) {
        try_condition(search, def->operands[0], !holds, depth + 1);
    } else if (def->op == (holds ? SpvOpLogicalAnd : SpvOpLogicalOr)) {
        search->is_whole = false;
        try_condition(search, def->operands[0], holds, depth + 1);
        try_condition(search, def->operands[1], holds, depth + 1);
    } else if (def->op == SpvOpPhi) {
        search->is_whole = false;
        try_short_circuit(search, def, holds, depth + 1);
    } else if (grammar_opcode(def->op)->group == CLASS_RELATIONAL_AND_LOGICAL) {
        try_comparison(search, def, holds);
    }
}

static bool leads_out(struct search *search, ir_id label)
{
    search->has_own_exit = search->is_whole = true;
    const struct ir_block *block = ir_block_of(search->module, label);
    for (int i = 0; i < MAX_EXIT_BLOCKS && block != search->loop->header; i++) {
        const block_list *successors = &flow_of(search->loops->flow, block)->successors;
        if (block == search->loop->merge)
            return true;
        search->has_own_exit &= flow_of(search->loops->flow, block)->predecessors.count == 1;
        if (successors->count == 0)
            return true;
        if (successors->count > 1)
            return false;
        block = successors->items[0];
    }
    return false;
}

static struct termination search_tests(const struct loops *loops, const struct loop *loop, uint64_t *iterations)
{
    struct search search = {loops, loop, loops->module, .best.ending = loop->latch ? ENDING_UNKNOWN : ENDING_CERTAIN,
                            .iterations = iterations};
    for (const struct ir_block *block = loop->latch;
         block && (iterations || search.best.ending != ENDING_CERTAIN) && loop_contains(loops, loop, block);
         block = flow_of(loops->flow, block)->dominator) {
        search.branch = block->terminator;
        for (uint32_t way = 1; way <= 2 && search.branch->op == SpvOpBranchConditional; way++) {
            if (loop_around(loops, block) == loop && leads_out(&search, search.branch->operands[way]))
                try_condition(&search, search.branch->operands[0], way == 2, 0);
        }
    }
    return search.best;
}

struct termination termination_of(const struct loops *loops, const struct loop *loop)
{
    return search_tests(loops, loop, NULL);
}

uint64_t loop_estimate_iterations(const struct loops *loops, const struct loop *loop)
{
    uint64_t iterations = UINT64_MAX;
    search_tests(loops, loop, &iterations);
    return iterations;
}
