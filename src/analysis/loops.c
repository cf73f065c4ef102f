#include "analysis/loops.h"

#include "analysis/operations.h"
#include "spirv/types.h"

enum {
    STEPS_FOR_A_LOOP = 1 << 16,
    STEPS_FOR_A_WORD = 4, /* Of the module, besides what a few loops take. */
};

int loop_budget(const struct loops *loops)
{
    return (int)MAX(MIN(*loops->steps_left, STEPS_FOR_A_LOOP), -1);
}

struct loop *loop_around(const struct loops *loops, const struct ir_block *block)
{
    const struct ir_block *header = flow_of(loops->flow, block)->loop;
    return header ? loops->by_header[header->index] : NULL;
}

bool loop_contains(const struct loops *loops, const struct loop *loop, const struct ir_block *block)
{
    return block && block->function == loop->header->function && flow_dominates(loops->flow, loop->header, block) &&
           !(flow_of(loops->flow, loop->merge)->order && flow_dominates(loops->flow, loop->merge, block));
}

bool loop_latch_sees(const struct loops *loops, const struct loop *loop, ir_id value)
{
    const struct ir_block *block = ir_def(loops->module, value)->block;
    return !block || flow_dominates(loops->flow, block, loop->latch);
}

access_list loop_accesses_of(const struct loops *loops, const struct ir_inst *inst)
{
    const access_list *all = loops->accesses;
    size_t first = 0;
    for (size_t end = all->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (all->items[middle].inst->offset < inst->offset)
            first = middle + 1;
        else
            end = middle;
    }
    /* The parts of a copy that was split share its offset. */
    access_list own = {0};
    for (size_t i = first; i < all->count && all->items[i].inst->offset == inst->offset; i++) {
        if (all->items[i].inst == inst && own.count++ == 0)
            own.items = &all->items[i];
    }
    return own;
}

/* ---- Variables ---- */

static uint64_t write_key(const struct loop *loop, ir_id variable)
{
    return (uint64_t)loop->header->index << 32 | variable;
}

static void note_write(struct loops *loops, struct ir_inst *inst, const struct pointer *pointer)
{
    if (!pointer || (pointer->storage != SpvStorageClassFunction && pointer->storage != SpvStorageClassPrivate))
        return;
    for (const struct loop *loop = loop_around(loops, inst->block); loop; loop = loop->outer) {
        uint64_t key = write_key(loop, pointer->root->id);
        const struct ir_inst *earlier = map_get(&loops->writes, key);
        if (earlier == pointer->root)
            return;
        map_put(&loops->writes, key, earlier ? pointer->root : inst);
    }
}

bool loop_writes_variable(const struct loops *loops, const struct loop *loop, ir_id variable)
{
    return map_get(&loops->writes, write_key(loop, variable));
}

const struct ir_inst *loop_only_store(const struct loops *loops, const struct loop *loop, ir_id variable)
{
    const struct ir_inst *write = map_get(&loops->writes, write_key(loop, variable));
    bool is_whole = write && write->op == SpvOpStore && write->operands[0] == variable;
    return is_whole && ir_storage_class(loops->module, variable) == SpvStorageClassFunction ? write : NULL;
}

/* ---- Bodies ---- */

static void add_traits(struct loops *loops, struct body *body, struct ir_inst *inst, uint32_t traits)
{
    body->traits |= traits;
    if (traits & HOLDS_BARRIER)
        arena_push(loops->module->arena, &body->barriers, inst);
}

static void add_to_loops(struct loops *loops, struct ir_inst *inst, uint32_t traits)
{
    for (struct loop *loop = loop_around(loops, inst->block); loop; loop = loop->outer)
        add_traits(loops, &loop->body, inst, traits);
}

/* Gives a trait to the loops and the function around `inst`, and so on through the callers. */
static void spread(struct loops *loops, const struct call_graph *calls, struct ir_inst *inst, enum body_trait trait,
                   inst_list *pending)
{
    arena_push(loops->module->arena, pending, inst);
    while (pending->count) {
        inst = pending->items[--pending->count];
        uint32_t function = inst->block->function->index;
        bool is_news = !(loops->functions[function].traits & trait);
        if (inst->op != SpvOpLoopMerge)
            add_to_loops(loops, inst, trait);
        add_traits(loops, &loops->functions[function], inst, trait);
        for (size_t i = 0; is_news && i < calls->nodes[function].call_sites.count; i++)
            arena_push(loops->module->arena, pending, calls->nodes[function].call_sites.items[i]);
    }
}

static void add_barriers(const struct loops *loops, const struct body *body, inst_list *list, struct map *seen)
{
    array_foreach(inst, &body->barriers) {
        if (!map_get(seen, (uintptr_t)*inst))
            arena_push(loops->module->arena, list, *inst);
        map_put(seen, (uintptr_t)*inst, *inst);
    }
}

struct ir_inst *loop_regular_barrier(const struct loops *loops, const struct loop *loop)
{
    array_foreach(inst, &loop->body.barriers) {
        if ((*inst)->op != SpvOpFunctionCall && flow_dominates(loops->flow, (*inst)->block, loop->latch))
            return *inst;
    }
    return NULL;
}

inst_list loop_barriers(const struct loops *loops, const struct loop *loop)
{
    struct arena *arena = loops->module->arena;
    inst_list found = {0};
    struct ir_inst *regular = loop_regular_barrier(loops, loop);
    if (regular) {
        arena_push(arena, &found, regular);
        return found;
    }
    inst_list reached = {0};
    struct map seen = {.arena = arena};
    add_barriers(loops, &loop->body, &reached, &seen);
    for (size_t i = 0; i < reached.count; i++) {
        struct ir_inst *inst = reached.items[i];
        if (inst->op == SpvOpFunctionCall)
            add_barriers(loops, &loops->functions[ir_function_of(loops->module, inst->operands[0])->index], &reached,
                         &seen);
        else
            arena_push(arena, &found, inst);
    }
    return found;
}

/* ---- Finding them ---- */

static void add_loop(struct loops *loops, struct ir_block *header)
{
    const struct flow_node *node = flow_of(loops->flow, header);
    struct loop *loop = arena_new(loops->module->arena, struct loop, 1);
    loop->header = header;
    loop->merge = ir_block_of(loops->module, header->merge->operands[0]);
    if (loop->merge->function != header->function)
        ir_malformed(loops->module, header->merge, "its merge block is in another function");
    loop->outer = loop_around(loops, node->dominator);
    if (loop->outer)
        loop->outer->body.traits |= HOLDS_LOOP;
    array_foreach(from, &node->predecessors) {
        if (flow_dominates(loops->flow, header, *from))
            loop->latch = *from;
    }
    loops->by_header[header->index] = loop;
    arena_push(loops->module->arena, &loops->list, loop);
}

/* Adds to `notable` what callers must hear of, once their loops are known. */
static void note_instruction(struct loops *loops, struct ir_inst *inst, inst_list *notable)
{
    switch (inst->op) {
    case SpvOpLabel:
        if (inst->block->merge && inst->block->merge->op == SpvOpLoopMerge)
            add_loop(loops, inst->block);
        break;
    case SpvOpFunctionCall:
        add_to_loops(loops, inst, HOLDS_CALL);
        for (uint32_t i = 1; i < inst->count; i++)
            note_write(loops, inst, pointer_of(loops->pointers, inst->operands[i]));
        break;
    case SpvOpReturn:
    case SpvOpReturnValue:
    case SpvOpUnreachable:
        add_to_loops(loops, inst, HOLDS_RETURN);
        break;
    default:
        break;
    }
    if (inst->op == SpvOpLoopMerge || ends_invocation(inst->op) ||
        joins_workgroup(loops->constants, loops->module, inst))
        arena_push(loops->module->arena, notable, inst);
}

struct loops *loops_find(const struct call_graph *calls, const struct constants *constants, const struct flow *flow,
                         const struct ranges *ranges, const struct pointers *pointers, const access_list *accesses)
{
    struct ir_module *module = calls->module;
    struct loops *loops = arena_new(module->arena, struct loops, 1);
    *loops = (struct loops){module, constants, flow, ranges, pointers, accesses, .writes.arena = module->arena};
    loops->by_header = arena_new(module->arena, struct loop *, module->block_count);
    loops->steps_left = arena_new(module->arena, int64_t, 1);
    *loops->steps_left = 8 * STEPS_FOR_A_LOOP + STEPS_FOR_A_WORD * (int64_t)module->word_count;
    loops->effects = arena_new(module->arena, struct loop_effects *, module->block_count);
    loops->functions = arena_new(module->arena, struct body, calls->count);

    inst_list notable = {0};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->offset && inst->block && calls->nodes[inst->block->function->index].stages &&
            flow_of(flow, inst->block)->order)
            note_instruction(loops, inst, &notable);
    }
    inst_list pending = {0};
    array_foreach(inst, &notable) {
        uint32_t op = (*inst)->op;
        spread(loops, calls, *inst,
               op == SpvOpLoopMerge  ? HOLDS_LOOP
               : ends_invocation(op) ? HOLDS_RETURN
                                     : HOLDS_BARRIER,
               &pending);
    }
    array_foreach(access, accesses) {
        if (access->writes)
            note_write(loops, access->inst, access->pointer);
    }
    return loops;
}
