#include "analysis/exit_slice.h"

#include "analysis/loop_effects.h"
#include "analysis/operations.h"
#include "spirv/grammar.h"
#include "spirv/operands.h"
#include "spirv/types.h"

struct slicer {
    const struct loops *loops;
    const struct loop *loop;
    struct ir_module *module;
    const struct ir_inst *ignored; /* The loop's only test, if the question is not whether it ends. */
    struct exit_slice slice;
    int budget; /* Negative once the slice is known not to be closed. */
    uint64_t words;

    const struct loop_effects *effects;

    struct map seen; /* By enum mark and a number. */
    inst_list pending;
};

enum mark {
    MARK_NEEDED,
    MARK_CONTROL,
    MARK_STATE,
};

static bool step(struct slicer *slicer)
{
    --*slicer->loops->steps_left;
    return --slicer->budget >= 0;
}

static void give_up(struct slicer *slicer)
{
    slicer->budget = -1;
}

static bool is_first(struct slicer *slicer, enum mark mark, uint64_t number)
{
    uint64_t key = number << 3 | mark;
    if (!step(slicer) || map_get(&slicer->seen, key))
        return false;
    return map_put(&slicer->seen, key, slicer);
}

/* ---- What the slice needs ---- */

static void need(struct slicer *slicer, struct ir_inst *inst)
{
    if (inst != slicer->ignored && loop_contains(slicer->loops, slicer->loop, inst->block) &&
        is_first(slicer, MARK_NEEDED, (uintptr_t)inst))
        arena_push(slicer->module->arena, &slicer->pending, inst);
}

static void need_edges_into(struct slicer *slicer, ir_id label)
{
    array_foreach(from, &flow_of(slicer->loops->flow, ir_block_of(slicer->module, label))->predecessors)
        need(slicer, (*from)->terminator);
}

/* The branches that decide whether a block runs: those of the constructs around it, and their breaks and continues. */
static void need_control(struct slicer *slicer, const struct ir_block *block)
{
    const struct flow *flow = slicer->loops->flow;
    if (!is_first(slicer, MARK_CONTROL, block->index))
        return;
    for (const struct ir_block *above = block; loop_contains(slicer->loops, slicer->loop, above) && step(slicer);
         above = flow_of(flow, above)->dominator) {
        const struct ir_inst *merge = above->merge;
        bool is_loop = merge && merge->op == SpvOpLoopMerge;
        const struct ir_block *end = merge ? ir_block_of(slicer->module, merge->operands[0]) : NULL;
        if ((above == block && !is_loop) || (end && flow_of(flow, end)->order && flow_dominates(flow, end, block)))
            continue;
        need(slicer, above->terminator);
        if (merge && (is_loop || above->terminator->op == SpvOpSwitch))
            need_edges_into(slicer, merge->operands[0]);
        if (is_loop)
            need_edges_into(slicer, merge->operands[1]);
    }
}

/* More than SLICE_MAX_WORDS for a type that cannot be compared. */
static uint64_t words_in(const struct slicer *slicer, const struct ir_inst *type)
{
    const uint64_t too_many = SLICE_MAX_WORDS + 1;
    uint64_t count = 0;
    switch (type ? type->op : SpvOpNop) {
    case SpvOpTypeBool:
        return 1;
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
        return type->operands[0] > 32 ? 2 : 1;
    case SpvOpTypePointer:
        return type->operands[0] == SpvStorageClassPhysicalStorageBuffer ? 2 : too_many;
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < type->count && count < too_many; i++)
            count += words_in(slicer, ir_operand_def(slicer->module, type, i));
        return count ? count : too_many;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
        count = type->operands[1];
        if ((type->op == SpvOpTypeArray && !constant_value(slicer->loops->constants, type->operands[1], &count)) ||
            count == 0)
            return too_many;
        return MIN(MIN(count, too_many) * words_in(slicer, ir_operand_def(slicer->module, type, 0)), too_many);
    default:
        return too_many;
    }
}

static void add_state(struct slicer *slicer, ir_ids *list, ir_id id, const struct ir_inst *type)
{
    if (!is_first(slicer, MARK_STATE, id))
        return;
    arena_push(slicer->module->arena, list, id);
    slicer->words += words_in(slicer, type);
    if (slicer->words > SLICE_MAX_WORDS)
        give_up(slicer);
}

/* ---- The invocation's own variables ---- */

/* Only variables and parameters are told apart. SPIR-V lets those overlap only if they say so. */
static struct ir_inst *declaration_of(struct slicer *slicer, const struct pointer *pointer)
{
    struct ir_inst *root = pointer->root;
    if ((root->op != SpvOpVariable && root->op != SpvOpFunctionParameter) ||
        ir_decoration(slicer->module, root->id, IR_WHOLE, SpvDecorationAliased))
        give_up(slicer);
    return root;
}

static bool is_argument(const struct slicer *slicer, const struct ir_inst *call, const struct ir_inst *variable)
{
    for (uint32_t i = 1; i < call->count; i++) {
        const struct pointer *pointer = pointer_of(slicer->loops->pointers, call->operands[i]);
        if (pointer && pointer->root == variable)
            return true;
    }
    return false;
}

static bool comes_before(const struct slicer *slicer, const struct ir_inst *inst, const struct ir_inst *later)
{
    return inst->block == later->block ? inst->offset < later->offset
                                       : flow_dominates(slicer->loops->flow, inst->block, later->block);
}

/* A variable is state unless the loop leaves it alone, or the same iteration replaces all of it before `site`. */
static void need_variable(struct slicer *slicer, const struct pointer *pointer, const struct ir_inst *site)
{
    const struct ir_inst *variable = declaration_of(slicer, pointer);
    bool changes = false;
    bool is_fresh = false;
    const block_list *ways_in = &flow_of(slicer->loops->flow, site->block)->predecessors;
    uint32_t ways_with_store = 0; /* A bit for each. Compilers write `c ? a : b` like this. */
    array_foreach(write, &slicer->effects->writes) {
        if (!step(slicer) || write->access->pointer->root != variable)
            continue;
        need(slicer, write->site);
        changes = true;
        if (write->site->op != SpvOpStore || write->access->target != variable->id)
            continue;
        is_fresh |= comes_before(slicer, write->site, site);
        for (size_t i = 0; i < MIN(ways_in->count, 2); i++)
            ways_with_store |= (uint32_t)(ways_in->items[i] == write->site->block) << i;
    }
    is_fresh |= ways_in->count == 2 && ways_with_store == 3;
    array_foreach(call, &slicer->effects->calls) {
        if (step(slicer) && is_argument(slicer, *call, variable)) {
            need(slicer, *call);
            changes = true;
        }
    }
    if (changes && !is_fresh)
        add_state(slicer, &slicer->slice.variables, variable->id, ir_pointee_type(slicer->module, variable->id));
}

/* ---- Following the slice ---- */

/* Whether the result follows from the operands and from what the instruction's accesses read. */
static bool is_deterministic(const struct slicer *slicer, const struct ir_inst *inst)
{
    const struct ir_module *module = slicer->module;
    switch (inst->op) {
    case SpvOpLoad:
    case SpvOpPhi:
    case SpvOpUndef:
    case SpvOpFunctionCall:
    case SpvOpImageFetch:
    case SpvOpImageRead:
    case SpvOpImageGather:
    case SpvOpImageSampleExplicitLod:
    case SpvOpImageSampleDrefExplicitLod:
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels:
    case SpvOpFunctionParameter:
    case SpvOpStore:
        return true;
    default:
        break;
    }
    if (!inst->type) /* Any other may let the implementation write a variable. */
        return !loop_accesses_of(slicer->loops, inst).count;
    if (ir_is_debug_note(module, inst) || pointer_of(slicer->loops->pointers, inst->id))
        return true;
    bool is_cooperative = ir_def(module, inst->type)->op == SpvOpTypeCooperativeMatrixKHR ||
                          ir_def(module, inst->type)->op == SpvOpTypeCooperativeMatrixNV;
    return pure_inputs(module, inst).end && !is_cooperative;
}

/* `inst` is `site`, or runs in a call there. */
static void need_reads(struct slicer *slicer, const struct ir_inst *inst, const struct ir_inst *site)
{
    if (!is_deterministic(slicer, inst))
        give_up(slicer);
    access_list accesses = loop_accesses_of(slicer->loops, inst);
    array_foreach(access, &accesses) {
        const struct pointer *pointer = access->pointer;
        if (!access->reads)
            continue;
        if (!is_invocation_memory(pointer)) {
            if (loop_read_may_change(slicer->loops, slicer->loop, access))
                give_up(slicer);
        } else if (inst == site || (!pointer->root->block && pointer->root->op != SpvOpFunctionParameter)) {
            /* A callee's locals start afresh, and its parameters are the call's arguments. */
            need_variable(slicer, pointer, site);
        }
    }
}

static void need_operand(struct ir_inst *user, ir_id *id, void *data)
{
    struct slicer *slicer = data;
    struct ir_inst *def = ir_def(slicer->module, *id);
    const struct pointer *pointer = pointer_of(slicer->loops->pointers, *id);
    if (def->op != SpvOpLabel)
        need(slicer, def);
    else if (user->op == SpvOpPhi)
        need(slicer, def->block->terminator);
    if (user->op == SpvOpFunctionCall && pointer && is_invocation_memory(pointer))
        need_variable(slicer, pointer, user);
}

static void follow(struct slicer *slicer, struct ir_inst *inst)
{
    need_control(slicer, inst->block);
    ir_visit_ids(slicer->module, inst, need_operand, slicer);
    for (uint32_t i = 0; inst->op == SpvOpPhi && inst->block == slicer->loop->header && i + 1 < inst->count; i += 2) {
        if (inst->operands[i + 1] == slicer->loop->latch->label->id)
            add_state(slicer, &slicer->slice.values, inst->operands[i], ir_def(slicer->module, inst->type));
    }
    need_reads(slicer, inst, inst);
    inst_list called = instructions_called(slicer->module, inst, &slicer->budget);
    *slicer->loops->steps_left -= (int64_t)called.count;
    array_foreach(each, &called)
        need_reads(slicer, *each, inst);
}

static struct slicer start_slice(const struct loops *loops, const struct loop *loop)
{
    struct slicer slicer = {loops, loop, loops->module, .budget = loop_budget(loops),
                            .seen.arena = loops->module->arena};
    slicer.effects = loop_effects_of(loops, loop);
    if (slicer.effects->budget < 0)
        give_up(&slicer);
    array_foreach(write, &slicer.effects->writes) {
        if (is_invocation_memory(write->access->pointer))
            declaration_of(&slicer, write->access->pointer);
    }
    return slicer;
}

static struct exit_slice finish_slice(struct slicer *slicer)
{
    while (slicer->pending.count && step(slicer))
        follow(slicer, slicer->pending.items[--slicer->pending.count]);
    slicer->slice.is_closed = slicer->budget >= 0;
    return slicer->slice;
}

struct exit_slice exit_slice_of(const struct loops *loops, const struct loop *loop)
{
    struct slicer slicer = start_slice(loops, loop);
    array_foreach(way_out, &slicer.effects->exits)
        need(&slicer, *way_out);
    return finish_slice(&slicer);
}

bool slice_is_invariant(const struct loops *loops, const struct loop *loop, ir_id value, const struct ir_inst *test)
{
    if (loop_keeps(loops, loop, value))
        return true;
    struct slicer slicer = start_slice(loops, loop);
    slicer.ignored = test;
    need(&slicer, ir_def(loops->module, value));
    return finish_slice(&slicer).is_closed && slicer.words == 0;
}
