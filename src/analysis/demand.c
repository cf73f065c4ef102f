#include "analysis/demand.h"
#include "analysis/operations.h"
#include "spirv/operands.h"
#include "spirv/types.h"

/* What is demanded of `count` leaves of one node is demanded of as many of another. A node is a value, a function's
 * result, or all that is ever in a variable. */
struct link {
    ir_id to;
    uint32_t from_first, to_first;
    uint32_t count; /* 0 if any leaf demands all. */
    struct link *next;
};

struct demand {
    struct leaves *leaves;
    const struct ir_module *module;
    uint64_t *demanded;
    struct link **links;
    ir_ids waiting;
};

/* Leaves of a node, from `first` on. */
struct part {
    ir_id id;
    uint32_t first;
};

static void demand_leaves(struct demand *all, ir_id id, uint64_t leaves)
{
    if (id >= all->module->ids.count || !(leaves & ~all->demanded[id]))
        return;
    all->demanded[id] |= leaves;
    arena_push(all->module->arena, &all->waiting, id);
}

static void add_link(struct demand *all, struct part from, struct part to, uint32_t count)
{
    if (from.id >= all->module->ids.count)
        return;
    bool fits = (uint64_t)MAX(from.first, to.first) + count <= MAX_VALUE_LEAVES;
    struct link link = {to.id, from.first, to.first, fits ? count : 0, all->links[from.id]};
    all->links[from.id] = arena_copy(all->module->arena, &link, 1, sizeof link);
}

static void link_whole(struct demand *all, ir_id from, ir_id to, uint32_t count)
{
    add_link(all, (struct part){from}, (struct part){to}, count);
}

static uint32_t leaves_of(struct demand *all, ir_id value)
{
    const struct ir_inst *def = ir_find(all->module, value), *type = def ? ir_find(all->module, def->type) : NULL;
    return type ? leaf_count(all->leaves, type) : 0;
}

/* ---- Variables and calls ---- */

static bool is_local_pointer(const struct ir_module *module, ir_id id)
{
    const struct ir_inst *type = ir_find(module, ir_def(module, id)->type);
    return type && type->op == SpvOpTypePointer &&
           (type->operands[0] == SpvStorageClassFunction || type->operands[0] == SpvStorageClassPrivate);
}

/* The local variable or parameter that a pointer leads into; an id of 0 for any other. */
static struct part place_of(struct demand *all, ir_id pointer)
{
    const struct ir_inst *def = ir_def(all->module, pointer);
    if (!is_local_pointer(all->module, pointer))
        return (struct part){0};
    bool is_known = true;
    for (int depth = 0; depth < IR_MAX_NESTING && ir_is_plain_chain(def->op); depth++) {
        uint64_t index;
        for (uint32_t i = 1; i < def->count; i++)
            is_known &= constant_value(all->leaves->constants, def->operands[i], &index);
        def = ir_operand_def(all->module, def, 0);
    }
    if (def->op != SpvOpVariable && def->op != SpvOpFunctionParameter)
        return (struct part){0};
    return (struct part){def->id, is_known ? leaf_of_pointer(all->leaves, pointer) : TOO_MANY_LEAVES};
}

static void link_call(struct demand *all, const struct ir_inst *call)
{
    const struct ir_inst *parameter = ir_function_of(all->module, call->operands[0])->begin;
    link_whole(all, call->id, parameter->id, leaves_of(all, call->id));
    for (uint32_t i = 1; i < call->count && (parameter = ir_next_parameter(parameter)); i++) {
        struct part place = place_of(all, call->operands[i]), inside = {parameter->id};
        if (place.id) { /* The caller's stores serve the callee's loads, and the reverse. */
            uint32_t count = leaf_count(all->leaves, ir_pointee_type(all->module, call->operands[i]));
            add_link(all, inside, place, count);
            add_link(all, place, inside, count);
            continue;
        }
        link_whole(all, parameter->id, call->operands[i], leaves_of(all, parameter->id));
        if (is_local_pointer(all->module, call->operands[i]))
            demand_leaves(all, parameter->id, UINT64_MAX);
    }
}

static bool link_access(struct demand *all, const struct ir_inst *inst)
{
    struct part place = place_of(all, ir_operand(all->module, inst, 0));
    struct part value = {inst->op == SpvOpLoad ? inst->id : ir_operand(all->module, inst, 1)};
    if (place.id)
        add_link(all, inst->op == SpvOpLoad ? value : place, inst->op == SpvOpLoad ? place : value,
                 leaves_of(all, value.id));
    return place.id;
}

/* ---- Values ---- */

static void link_insert(struct demand *all, const struct ir_inst *inst)
{
    uint32_t first = leaf_of_literals(all->leaves, inst, 2), end = first + leaves_of(all, inst->operands[0]);
    add_link(all, (struct part){inst->id, first}, (struct part){inst->operands[0]}, end - first);
    if (first)
        link_whole(all, inst->id, inst->operands[1], first);
    if (end < leaves_of(all, inst->id))
        add_link(all, (struct part){inst->id, end}, (struct part){inst->operands[1], end},
                 leaves_of(all, inst->id) - end);
}

static void link_shuffle(struct demand *all, const struct ir_inst *inst)
{
    uint32_t first_count = leaves_of(all, ir_operand(all->module, inst, 0));
    for (uint32_t i = 2; i < inst->count; i++) {
        bool is_second = inst->operands[i] >= first_count;
        if (inst->operands[i] != UINT32_MAX)
            add_link(all, (struct part){inst->id, i - 2},
                     (struct part){inst->operands[is_second], inst->operands[i] - is_second * first_count}, 1);
    }
}

static bool link_operation(struct demand *all, const struct ir_inst *inst)
{
    struct operand_span inputs =
        inst->op == SpvOpPhi ? (struct operand_span){0, inst->count} : pure_inputs(all->module, inst);
    uint32_t count = leaves_of(all, inst->id), step = 1 + (inst->op == SpvOpPhi), first = 0;
    for (uint32_t i = inputs.first; i < inputs.end; i += step) {
        ir_id operand = inst->operands[i];
        if (is_local_pointer(all->module, operand))
            return false;
        uint32_t own = leaves_of(all, operand);
        if (inst->op == SpvOpCompositeConstruct)
            add_link(all, (struct part){inst->id, first}, (struct part){operand}, own);
        else
            link_whole(all, inst->id, operand, own == count && !mixes_components(all->module, inst) ? count : 0);
        first = MIN(first + own, TOO_MANY_LEAVES);
    }
    return inputs.end;
}

/* False if the instruction does more than pass its operands on. */
static bool link_instruction(struct demand *all, const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpLoad:
    case SpvOpStore:
        return link_access(all, inst);
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: /* A chain itself is demanded only by a use that is not followed. */
        link_whole(all, inst->id, ir_operand(all->module, inst, 0), 0);
        for (uint32_t i = 1; i < inst->count; i++)
            demand_leaves(all, inst->operands[i], UINT64_MAX);
        return true;
    case SpvOpFunctionCall:
        link_call(all, inst);
        return true;
    case SpvOpReturnValue:
        link_whole(all, inst->block->function->begin->id, ir_operand(all->module, inst, 0),
                   leaves_of(all, inst->operands[0]));
        return !is_local_pointer(all->module, inst->operands[0]);
    case SpvOpCompositeExtract:
        add_link(all, (struct part){inst->id},
                 (struct part){ir_operand(all->module, inst, 0), leaf_of_literals(all->leaves, inst, 1)},
                 leaves_of(all, inst->id));
        return true;
    case SpvOpCompositeInsert:
        link_insert(all, inst);
        return true;
    case SpvOpVectorShuffle:
        link_shuffle(all, inst);
        return true;
    default:
        return link_operation(all, inst);
    }
}

static void demand_operand(struct ir_inst *inst, ir_id *id, void *data)
{
    (void)inst;
    demand_leaves(data, *id, UINT64_MAX);
}

const uint64_t *leaves_demanded(struct leaves *leaves)
{
    const struct ir_module *module = leaves->module;
    struct demand all = {leaves, module, arena_new(module->arena, uint64_t, module->ids.count),
                         arena_new(module->arena, struct link *, module->ids.count)};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        /* What earlier checks added has no offset, and demands nothing itself. */
        if (inst->block && !ir_is_debug_note(module, inst) && !link_instruction(&all, inst) && inst->offset)
            ir_visit_ids(module, inst, demand_operand, &all);
    }
    while (all.waiting.count) {
        ir_id id = all.waiting.items[--all.waiting.count];
        for (const struct link *link = all.links[id]; link; link = link->next)
            demand_leaves(&all, link->to,
                          link->count
                              ? (all.demanded[id] >> link->from_first & first_leaves(link->count)) << link->to_first
                              : UINT64_MAX);
    }
    return all.demanded;
}
