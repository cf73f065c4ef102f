#include "analysis/range.h"

#include "analysis/operations.h"
#include "analysis/variables.h"
#include "spirv/operands.h"
#include "spirv/types.h"

#include <spirv/unified1/GLSL.std.450.h>

enum {
    QUERY_BUDGET = 128, /* Values visited. */
    MAX_GUARDS = 12,    /* Enclosing branches consulted for one value. */
    MAX_COPIES = 8,
    MAX_SUBGROUP_SIZE = 128,
};

#define NOT_NEGATIVE ((struct range){0, INT32_MAX})

/* The latest answer for a value. Unrolled code asks for the same few at every access. */
struct answer {
    const struct flow_node *where;
    struct range range;
};

struct ranges {
    struct ir_module *module;
    const struct constants *constants;
    const struct flow *flow;
    size_t bound;
    ir_id *original;        /* By id; 0 where the value is its own. */
    ir_id *promoted;        /* By id: see variables_promote(). */
    bool *is_compared;      /* By id. No branch says anything of the others. */
    struct answer *answers; /* By id. */
    struct range subgroup_size;
    uint32_t workgroup_size[3]; /* The largest of any entry point; UINT32_MAX if unknown. */
};

/* A phi whose range is being proved by induction, and is meanwhile taken to be NOT_NEGATIVE. */
struct assumption {
    ir_id phi;
    const struct assumption *outer;
};

struct query {
    const struct ranges *ranges;
    const struct assumption *assumptions;
    int budget;
};

static struct range evaluate(struct query *query, ir_id value, const struct ir_block *block);

ir_id range_original(const struct ranges *ranges, ir_id value)
{
    return value < ranges->bound && ranges->original[value] ? ranges->original[value] : value;
}

ir_id range_source(const struct ranges *ranges, ir_id value)
{
    for (int i = 0; i < MAX_COPIES; i++) {
        value = range_original(ranges, value);
        if (value >= ranges->bound || !ranges->promoted[value])
            break;
        value = ranges->promoted[value];
    }
    return value;
}

/* False for what spvsan added, and for what has not run, or has another value, after an endless loop was left. */
static bool is_as_written(const struct ranges *ranges, const struct ir_inst *inst)
{
    if (!inst->offset || !inst->block)
        return false;
    const struct flow_node *node = flow_of(ranges->flow, inst->block);
    return !node->skippable && !(node->ends_loop && inst->op == SpvOpPhi);
}

static struct range between(uint64_t min, uint64_t max)
{
    return max <= UINT32_MAX ? (struct range){(uint32_t)min, (uint32_t)max} : RANGE_ANY;
}

static struct range either(struct range a, struct range b)
{
    return (struct range){MIN(a.min, b.min), MAX(a.max, b.max)};
}

static struct range lesser(struct range a, struct range b)
{
    return (struct range){MIN(a.min, b.min), MIN(a.max, b.max)};
}

static struct range greater(struct range a, struct range b)
{
    return (struct range){MAX(a.min, b.min), MAX(a.max, b.max)};
}

static bool not_negative(struct range range)
{
    return range.max <= INT32_MAX;
}

static struct range signed_greater(struct range a, struct range b)
{
    if (not_negative(a) && not_negative(b))
        return greater(a, b);
    return not_negative(a) || not_negative(b) ? NOT_NEGATIVE : RANGE_ANY;
}

static struct range signed_lesser(struct range a, struct range b)
{
    return not_negative(a) && not_negative(b) ? lesser(a, b) : RANGE_ANY;
}

static uint32_t all_bits_up_to(uint32_t value)
{
    return value ? UINT32_MAX >> (31 - highest_bit(value)) : 0;
}

static struct range of_binary(uint32_t op, struct range x, struct range y)
{
    bool is_signed = op == SpvOpSDiv || op == SpvOpSMod || op == SpvOpSRem || op == SpvOpShiftRightArithmetic;
    if (is_signed && !(not_negative(x) && not_negative(y)))
        return RANGE_ANY;
    switch (op) {
    case SpvOpIAdd:
        return between((uint64_t)x.min + y.min, (uint64_t)x.max + y.max);
    case SpvOpISub:
        return x.min >= y.max ? between(x.min - y.max, x.max - y.min) : RANGE_ANY;
    case SpvOpIMul:
        return between((uint64_t)x.min * y.min, (uint64_t)x.max * y.max);
    case SpvOpUDiv:
    case SpvOpSDiv:
        return y.min ? between(x.min / y.max, x.max / y.min) : RANGE_ANY;
    case SpvOpUMod:
    case SpvOpSMod:
    case SpvOpSRem:
        return y.min ? between(0, MIN(x.max, y.max - 1)) : RANGE_ANY;
    case SpvOpShiftLeftLogical:
        return y.max < 32 ? between((uint64_t)x.min << y.min, (uint64_t)x.max << y.max) : RANGE_ANY;
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return y.max < 32 ? between(x.min >> y.max, x.max >> y.min) : RANGE_ANY;
    case SpvOpBitwiseAnd:
        return between(0, MIN(x.max, y.max));
    default: /* Or and exclusive or. */
        return between(0, all_bits_up_to(x.max | y.max));
    }
}

static struct range of_glsl(struct query *query, const struct ir_inst *inst, const struct ir_block *block)
{
    uint32_t number = inst->operands[1];
    if (number < GLSLstd450UMin || number > GLSLstd450SClamp || inst->count < 4)
        return RANGE_ANY;
    struct range x = evaluate(query, inst->operands[2], block);
    struct range y = evaluate(query, inst->operands[3], block);
    struct range z = inst->count > 4 ? evaluate(query, inst->operands[4], block) : RANGE_ANY;
    switch (number) {
    case GLSLstd450UMin:
        return lesser(x, y);
    case GLSLstd450UMax:
        return greater(x, y);
    case GLSLstd450SMin:
        return signed_lesser(x, y);
    case GLSLstd450SMax:
        return signed_greater(x, y);
    case GLSLstd450UClamp:
        return y.max <= z.min ? lesser(greater(x, y), z) : RANGE_ANY;
    case GLSLstd450SClamp:
        return y.max <= z.min ? signed_lesser(signed_greater(x, y), z) : RANGE_ANY;
    default:
        return RANGE_ANY;
    }
}

static struct range of_built_in(const struct ranges *ranges, const struct ir_inst *load, uint64_t component)
{
    const struct ir_module *module = ranges->module;
    if (load->op != SpvOpLoad)
        return RANGE_ANY;
    const struct ir_inst *pointer = ir_operand_def(module, load, 0);
    if (pointer->op == SpvOpAccessChain && pointer->count == 2 &&
        constant_value(ranges->constants, pointer->operands[1], &component))
        pointer = ir_operand_def(module, pointer, 0);

    const uint32_t *size = ranges->workgroup_size;
    switch (ir_decoration_value(module, pointer->id, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax)) {
    case SpvBuiltInLocalInvocationId:
        return component < 3 && size[component] != UINT32_MAX ? between(0, size[component] - 1U) : RANGE_ANY;
    case SpvBuiltInLocalInvocationIndex:
        return (size[0] | size[1] | size[2]) <= UINT16_MAX ? between(0, (uint64_t)size[0] * size[1] * size[2] - 1)
                                                           : RANGE_ANY;
    case SpvBuiltInSubgroupLocalInvocationId:
        return between(0, ranges->subgroup_size.max - 1);
    case SpvBuiltInSubgroupSize:
        return ranges->subgroup_size;
    default:
        return RANGE_ANY;
    }
}

static struct range of_phi(struct query *query, const struct ir_inst *phi)
{
    for (const struct assumption *assumed = query->assumptions; assumed; assumed = assumed->outer) {
        if (assumed->phi == phi->id)
            return NOT_NEGATIVE;
    }
    struct assumption assumption = {phi->id, query->assumptions};
    query->assumptions = &assumption;
    struct range range = {UINT32_MAX, 0};
    for (uint32_t i = 0; i + 1 < phi->count && not_negative(range); i += 2) {
        const struct ir_block *parent = ir_block_of(query->ranges->module, phi->operands[i + 1]);
        range = either(range, evaluate(query, phi->operands[i], parent));
    }
    query->assumptions = assumption.outer;
    return range.min <= range.max && not_negative(range) ? range : RANGE_ANY;
}

static struct range of_definition(struct query *query, const struct ir_inst *inst, const struct ir_block *block)
{
    const struct ranges *ranges = query->ranges;
    const struct ir_module *module = ranges->module;
    switch (inst->op) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSMod:
    case SpvOpSRem:
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SpvOpBitwiseAnd:
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor: {
        struct range right = evaluate(query, inst->operands[1], block);
        return of_binary(inst->op, evaluate(query, inst->operands[0], block), right);
    }
    case SpvOpBitcast:
        return evaluate(query, inst->operands[0], block);
    case SpvOpUConvert: {
        uint32_t width = ir_operand(module, ir_type_of(module, inst->operands[0]), 0);
        return width < 32 ? between(0, (1U << width) - 1) : RANGE_ANY;
    }
    case SpvOpSelect: {
        struct range if_true = evaluate(query, inst->operands[1], block);
        return either(if_true, evaluate(query, inst->operands[2], block));
    }
    case SpvOpExtInst:
        return ir_is_extended(module, inst, "GLSL.std.450") ? of_glsl(query, inst, block) : RANGE_ANY;
    case SpvOpLoad:
        return of_built_in(ranges, inst, UINT64_MAX);
    case SpvOpCompositeExtract:
        return of_built_in(ranges, ir_def(module, range_original(ranges, inst->operands[0])),
                           ir_operand(module, inst, 1));
    case SpvOpPhi:
        return of_phi(query, inst);
    default:
        return RANGE_ANY;
    }
}

/* ---- What a branch says of a value ---- */

static struct range apply_comparison(struct range range, struct ordering comparison, struct range other)
{
    struct range narrowed = range;
    if (comparison.below) {
        if (comparison.is_signed && !not_negative(range))
            return range;
        narrowed.max =
            MIN(range.max, (comparison.is_signed ? MIN(other.max, INT32_MAX) : other.max) - comparison.strict);
    } else if (!comparison.is_signed || not_negative(other)) {
        narrowed.min = MAX(range.min, other.min + comparison.strict);
        narrowed.max = comparison.is_signed ? MIN(range.max, INT32_MAX) : range.max;
    }
    return narrowed.min <= narrowed.max ? narrowed : range;
}

static struct range apply_condition(struct query *query, struct range range, ir_id value, ir_id condition, bool holds,
                                    const struct ir_block *block)
{
    const struct ranges *ranges = query->ranges;
    const struct ir_inst *inst = ir_def(ranges->module, range_original(ranges, condition));
    if (inst->op == SpvOpLogicalNot && query->budget-- > 0)
        return apply_condition(query, range, value, inst->operands[0], !holds, block);
    if (inst->op == (holds ? SpvOpLogicalAnd : SpvOpLogicalOr) && query->budget-- > 0) {
        range = apply_condition(query, range, value, inst->operands[0], holds, block);
        return apply_condition(query, range, value, inst->operands[1], holds, block);
    }
    struct ordering comparison;
    if (!ordering_of(inst->op, &comparison))
        return range;
    bool on_left = range_source(ranges, inst->operands[0]) == value;
    if (!on_left && range_source(ranges, inst->operands[1]) != value)
        return range;
    comparison.below ^= on_left != holds;
    comparison.strict ^= !holds;
    return apply_comparison(range, comparison, evaluate(query, inst->operands[on_left], block));
}

static struct range apply_branches(struct query *query, struct range range, ir_id value, const struct ir_block *block)
{
    const struct flow *flow = query->ranges->flow;
    const struct ir_block *guarded[MAX_GUARDS];
    size_t count = 0;
    for (block = flow_of(flow, block)->guarded; block && count < MAX_GUARDS;
         block = flow_of(flow, flow_of(flow, block)->dominator)->guarded)
        guarded[count++] = block;
    /* Outermost first, since `i >= 0` usually comes before the `i < n` that needs it. */
    while (count--) {
        const struct ir_block *from = flow_of(flow, guarded[count])->dominator;
        const uint32_t *branch = from->terminator->operands;
        range = apply_condition(query, range, value, branch[0], branch[1] == guarded[count]->label->id, from);
    }
    return range;
}

/* A counter that starts at a constant and rises by another has only some of the values in its range. */
static struct range round_to_step(const struct ranges *ranges, const struct ir_inst *phi, struct range range)
{
    for (uint32_t first = 0; phi->op == SpvOpPhi && phi->count == 4 && first <= 2 && is_as_written(ranges, phi);
         first += 2) {
        const struct ir_inst *next = ir_def(ranges->module, range_source(ranges, phi->operands[2 - first]));
        uint64_t start, step;
        /* With a power of two, that also holds if it wraps. */
        if (constant_value(ranges->constants, range_source(ranges, phi->operands[first]), &start) &&
            next->op == SpvOpIAdd && is_as_written(ranges, next) &&
            range_source(ranges, next->operands[0]) == phi->id &&
            constant_value(ranges->constants, range_source(ranges, next->operands[1]), &step) && step &&
            !(step & (step - 1))) {
            uint32_t excess = (uint32_t)((range.max - start) & (step - 1));
            range.max -= excess <= range.max - range.min ? excess : 0;
        }
    }
    return range;
}

static struct range evaluate(struct query *query, ir_id value, const struct ir_block *block)
{
    const struct ranges *ranges = query->ranges;
    value = range_source(ranges, value);
    const struct ir_inst *type = ir_type_of(ranges->module, value);
    if (type->op != SpvOpTypeInt || type->operands[0] != 32)
        return RANGE_ANY;
    uint64_t constant;
    if (constant_value(ranges->constants, value, &constant))
        return between(constant, constant);
    if (value >= ranges->bound)
        return RANGE_ANY;
    struct answer *answer = &ranges->answers[value];
    const struct flow_node *where = flow_of(ranges->flow, block);
    if (answer->where == where)
        return answer->range;
    if (query->budget-- <= 0)
        return RANGE_ANY;

    const struct ir_inst *def = ir_def(ranges->module, value);
    struct range range = is_as_written(ranges, def) ? of_definition(query, def, block) : RANGE_ANY;
    if (ranges->is_compared[value])
        range = round_to_step(ranges, def, apply_branches(query, range, value, block));
    /* An assumption may yet fail, and a later query may have more budget left. */
    if (!query->assumptions && query->budget > 0)
        *answer = (struct answer){where, range};
    return range;
}

struct range range_at(const struct ranges *ranges, ir_id value, const struct ir_block *block)
{
    return evaluate(&(struct query){ranges, NULL, QUERY_BUDGET}, value, block);
}

/* ---- Copies ---- */

struct variable_uses {
    const struct ir_module *module;
    bool *escapes;                     /* By id. It has other uses than loads and stores. */
    const struct ir_inst **only_store; /* By id. The variable itself once it is used in any other way. */
};

static void note_use(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct variable_uses *uses = data;
    const struct ir_inst *variable = ir_find(uses->module, *id);
    if (!variable || variable->op != SpvOpVariable || inst->op == SpvOpLoad || ir_is_debug_note(uses->module, inst))
        return;
    uses->escapes[*id] |= inst->op != SpvOpStore || id != inst->operands;
    bool is_first_store = inst->op == SpvOpStore && id == inst->operands && !uses->only_store[*id];
    uses->only_store[*id] = is_first_store ? inst : variable;
}

static void note_comparison(struct ranges *ranges, const struct ir_inst *inst)
{
    struct ordering ordering;
    for (uint32_t side = 0; side < 2 && ordering_of(inst->op, &ordering); side++) {
        ir_id value = range_source(ranges, inst->operands[side]);
        if (value < ranges->bound)
            ranges->is_compared[value] = true;
    }
}

static void find_copies(struct ranges *ranges)
{
    struct ir_module *module = ranges->module;
    struct variable_uses uses = {module, arena_new(module->arena, bool, module->ids.count),
                                 arena_new(module->arena, const struct ir_inst *, module->ids.count)};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        const struct grammar_opcode *info = grammar_opcode(inst->op);
        if (info && info->group != CLASS_ARITHMETIC && info->group != CLASS_BIT && inst->op != SpvOpLoad)
            ir_visit_ids(module, inst, note_use, &uses);
    }
    ranges->promoted = variables_promote(module, ranges->flow, uses.escapes);
    ranges->bound = module->ids.count;
    ranges->original = arena_new(module->arena, ir_id, ranges->bound);
    ranges->is_compared = arena_new(module->arena, bool, ranges->bound);
    ranges->answers = arena_new(module->arena, struct answer, ranges->bound);
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        note_comparison(ranges, inst);
        if (!is_as_written(ranges, inst))
            continue;
        if (inst->op == SpvOpCopyObject)
            ranges->original[inst->id] = range_original(ranges, inst->operands[0]);
        const struct ir_inst *store = inst->op == SpvOpLoad ? uses.only_store[inst->operands[0]] : NULL;
        if (store && store->op == SpvOpStore && is_as_written(ranges, store) && store->offset < inst->offset &&
            ir_storage_class(module, inst->operands[0]) == SpvStorageClassFunction &&
            flow_dominates(ranges->flow, store->block, inst->block))
            ranges->original[inst->id] = range_original(ranges, store->operands[1]);
    }
}

struct ranges *ranges_build(struct ir_module *module, const struct constants *constants, const struct flow *flow,
                            uint32_t subgroup_size)
{
    struct ranges *ranges = arena_new(module->arena, struct ranges, 1);
    *ranges = (struct ranges){
        module, constants, flow,
        .subgroup_size = {subgroup_size ? subgroup_size : 1, subgroup_size ? subgroup_size : MAX_SUBGROUP_SIZE}};
    find_copies(ranges);
    array_foreach(entry, &module->entry_points) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t size;
            if (!constant_workgroup_size(constants, entry, axis, &size))
                size = UINT32_MAX;
            ranges->workgroup_size[axis] = MAX(ranges->workgroup_size[axis], size);
        }
    }
    return ranges;
}
