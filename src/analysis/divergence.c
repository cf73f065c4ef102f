#include "analysis/divergence.h"
#include "analysis/operations.h"
#include "spirv/grammar.h"
#include "spirv/operands.h"
#include <string.h>

enum {
    MAX_ROUNDS = 32,
    STEPS_PER_BLOCK = 256, /* Past either limit, everything counts as divergent. */
};

struct divergence {
    struct ir_module *module;
    const struct flow *flow;
    const struct pointers *pointers;
    bool *values; /* By id. A variable's is for what it holds, and a function's for its result. */
    bool *blocks;
    bool *called_apart; /* By function index. */
    bool *joins;        /* By block index: invocations may arrive by different ways. */
    bool *branched;     /* By block index: its divergent branch has been followed. */
    uint32_t *visits;
    int64_t steps_left;
    bool has_changed;
    bool has_divergent_operand;
};

static void mark(struct divergence *all, bool *fact, bool holds)
{
    all->has_changed |= holds && !*fact;
    *fact |= holds;
}

/* ---- Control ---- */

static bool is_new_block(struct divergence *all, const struct ir_block *block, uint32_t visit)
{
    bool is_new = all->visits[block->index] != visit;
    all->visits[block->index] = visit;
    return is_new;
}

/* Whether every way on from a block passes `to` before it leaves the construct or the function. Lists the blocks between. */
static bool walk_until(struct divergence *all, struct ir_block *from, const struct ir_block *to, block_list *between)
{
    uint32_t visit = ++all->visits[all->module->block_count];
    between->count = 0;
    for (size_t next = 0; from && all->steps_left-- > 0; from = next < between->count ? between->items[next++] : NULL) {
        const block_list *successors = &flow_of(all->flow, from)->successors;
        if (!successors->count && to && from->terminator->op != SpvOpUnreachable)
            return false;
        array_foreach(each, successors) {
            bool leaves = to && flow_of(all->flow, *each)->order &&
                          !flow_dominates(all->flow, flow_of(all->flow, to)->dominator, *each);
            if (leaves)
                return false;
            if (!is_new_block(all, *each, visit) || *each == to)
                continue;
            arena_push(all->module->arena, between, *each);
        }
    }
    return true;
}

/* Invocations meet again at the first merge block or continue target, from the inside out, that none can go round. */
static void follow_branch(struct divergence *all, struct ir_block *block)
{
    block_list between = {0};
    struct ir_block *meeting = NULL;
    for (struct ir_block *header = block; header && !meeting && all->steps_left-- > 0;
         header = flow_of(all->flow, header)->dominator) {
        for (uint32_t i = header->merge ? 1 + (header->merge->op == SpvOpLoopMerge) : 0; i-- > 0 && !meeting;) {
            struct ir_block *target = ir_block_of(all->module, header->merge->operands[i]);
            if (flow_of(all->flow, target)->order && !flow_dominates(all->flow, target, block) &&
                walk_until(all, block, target, &between))
                meeting = target;
        }
    }
    if (meeting)
        mark(all, &all->joins[meeting->index], true);
    else
        walk_until(all, block, NULL, &between);
    array_foreach(each, &between)
        mark(all, &all->blocks[(*each)->index], true);
}

/* ---- Values ---- */

static void note_operand(struct ir_inst *inst, ir_id *id, void *data)
{
    (void)inst;
    struct divergence *all = data;
    const struct ir_inst *def = ir_find(all->module, *id);
    all->has_divergent_operand |= def && def->op != SpvOpVariable && def->op != SpvOpFunction && all->values[*id];
}

/* All that pointers from elsewhere lead to is one place, the id 0. */
static bool *contents_of(struct divergence *all, const struct pointer *pointer)
{
    bool is_alone = pointer->origin == ORIGIN_VARIABLE && !map_get(&all->pointers->joined, pointer->root->id);
    return &all->values[is_alone ? pointer->root->id : 0];
}

static bool differs_in_memory(struct divergence *all, const struct pointer *pointer)
{
    if (!pointer)
        return true;
    if (is_invocation_memory(pointer))
        return *contents_of(all, pointer);
    if (pointer->storage != SpvStorageClassInput)
        return pointer->storage == SpvStorageClassOutput;
    uint32_t built_in = pointer->root ? ir_decoration_value(all->module, pointer->root->id, IR_WHOLE,
                                                            SpvDecorationBuiltIn, SpvBuiltInMax)
                                      : 0;
    return built_in != SpvBuiltInWorkgroupId && built_in != SpvBuiltInNumWorkgroups &&
           built_in != SpvBuiltInDrawIndex && built_in != SpvBuiltInNumSubgroups && built_in != SpvBuiltInSubgroupSize;
}

static void note_written(struct ir_inst *inst, ir_id *id, void *data)
{
    (void)inst;
    struct divergence *all = data;
    const struct pointer *pointer = pointer_of(all->pointers, *id);
    if (pointer && is_invocation_memory(pointer))
        mark(all, contents_of(all, pointer), true);
}

static void visit_call(struct divergence *all, const struct ir_inst *call, bool is_apart)
{
    const struct ir_function *callee = ir_function_of(all->module, call->operands[0]);
    const struct ir_inst *parameter = callee->begin;
    mark(all, &all->called_apart[callee->index], is_apart);
    mark(all, &all->values[call->id], all->values[parameter->id]);
    for (uint32_t i = 1; i < call->count && (parameter = ir_next_parameter(parameter)); i++)
        mark(all, &all->values[parameter->id],
             ir_operand_def(all->module, call, i)->op != SpvOpVariable && all->values[call->operands[i]]);
}

static void visit(struct divergence *all, struct ir_inst *inst)
{
    struct ir_block *block = inst->block;
    mark(all, &all->blocks[block->index], all->called_apart[block->function->index]);
    bool is_apart = all->blocks[block->index];
    all->has_divergent_operand = false;
    ir_visit_ids(all->module, inst, note_operand, all);
    bool differs = all->has_divergent_operand;
    const struct pointer *pointer =
        inst->op == SpvOpLoad || inst->op == SpvOpStore ? pointer_of(all->pointers, inst->operands[0]) : NULL;

    if (inst->op == SpvOpLoad) {
        mark(all, &all->values[inst->id], differs || differs_in_memory(all, pointer));
    } else if (inst->op == SpvOpStore) {
        if (pointer && is_invocation_memory(pointer))
            mark(all, contents_of(all, pointer), differs || is_apart);
    } else if (inst->op == SpvOpPhi) {
        mark(all, &all->values[inst->id], differs || is_apart || all->joins[block->index]);
    } else if (inst->op == SpvOpFunctionCall) {
        visit_call(all, inst, is_apart);
    } else if (inst->op == SpvOpReturnValue) {
        mark(all, &all->values[block->function->begin->id], differs || is_apart);
    } else if (inst->op == SpvOpBranchConditional || inst->op == SpvOpSwitch) {
        if (differs && !all->branched[block->index])
            follow_branch(all, block);
        all->branched[block->index] |= differs;
    } else if (inst->op != SpvOpVariable && !ir_is_debug_note(all->module, inst)) {
        bool is_pure = pure_inputs(all->module, inst).end || pointer_of(all->pointers, inst->id) ||
                       inst->op == SpvOpUndef || grammar_opcode(inst->op)->group == CLASS_IMAGE;
        if (inst->type)
            mark(all, &all->values[inst->id], differs || !is_pure);
        if (!is_pure || inst->op == SpvOpExtInst)
            ir_visit_ids(all->module, inst, note_written, all);
    }
}

const bool *divergent_blocks(struct ir_module *module, const struct flow *flow, const struct pointers *pointers)
{
    struct arena *arena = module->arena;
    uint32_t count = module->block_count;
    struct divergence all = {module,
                             flow,
                             pointers,
                             arena_new(arena, bool, module->ids.count),
                             arena_new(arena, bool, count),
                             arena_new(arena, bool, module->functions.count),
                             arena_new(arena, bool, count),
                             arena_new(arena, bool, count),
                             arena_new(arena, uint32_t, count + 1),
                             (int64_t)STEPS_PER_BLOCK * count,
                             true};
    for (int round = 0; all.has_changed && round < MAX_ROUNDS; round++) {
        all.has_changed = false;
        ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
            if (inst->offset && inst->block && flow_of(flow, inst->block)->order)
                visit(&all, inst);
        }
    }
    if (all.has_changed || all.steps_left <= 0)
        memset(all.blocks, true, count);
    return all.blocks;
}
