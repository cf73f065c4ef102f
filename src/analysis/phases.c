#include "analysis/phases.h"
#include "base/map.h"

#include <string.h>

enum {
    MAX_ROUNDS = 64 /* Of spreading along calls. With deeper calls, everything is taken to meet. */
};

/* A run of instructions without a barrier, and a member of a union-find forest. */
struct piece {
    struct piece *parent;
    struct phase_uses uses;
};

/* Of a function without barriers, which belongs to the phases of all its callers without joining them. */
struct call {
    struct piece *caller, *callee;
};

struct phases {
    struct barrier_walk walk;
    struct arena *arena;
    bool *has_barrier;    /* By function, with its callees. */
    struct piece *exits;  /* By function. */
    struct piece *firsts; /* By block. */
    struct piece **lasts; /* By block; NULL while that is the first. */
    struct map by_inst;
    ARRAY(struct call) calls;
};

static struct piece *root_of(struct piece *piece)
{
    for (; piece->parent; piece = piece->parent)
        piece->parent = piece->parent->parent ? piece->parent->parent : piece->parent;
    return piece;
}

static void join(struct piece *one, struct piece *other)
{
    if (root_of(one) != root_of(other))
        root_of(other)->parent = root_of(one);
}

/* Returns whether that changed anything. */
static bool add_uses(struct phase_uses *uses, const struct phase_uses *more)
{
    struct phase_uses before = *uses;
    *uses = (struct phase_uses){uses->reads | more->reads, uses->writes | more->writes,
                                uses->atomic_reads | more->atomic_reads, uses->atomic_writes | more->atomic_writes};
    return memcmp(&before, uses, sizeof before) != 0;
}

static void find_barriers(struct phases *phases, const struct call_graph *calls)
{
    struct barrier_walk walk = phases->walk;
    function_list found = {0};
    ir_foreach_in_section(inst, walk.module, IR_FUNCTIONS) {
        if (shared_memory_order(&walk, inst) == SpvScopeWorkgroup)
            arena_push(phases->arena, &found, inst->block->function);
    }
    while (found.count) {
        uint32_t index = found.items[--found.count]->index;
        if (phases->has_barrier[index])
            continue;
        phases->has_barrier[index] = true;
        array_foreach(site, &calls->nodes[index].call_sites)
            arena_push(phases->arena, &found, (*site)->block->function);
    }
}

static struct piece *last_of(const struct phases *phases, const struct ir_block *block)
{
    return phases->lasts[block->index] ? phases->lasts[block->index] : &phases->firsts[block->index];
}

static void follow_call(struct phases *phases, const struct ir_inst *call, const struct ir_function *callee)
{
    struct piece *here = last_of(phases, call->block), *entry = &phases->firsts[callee->blocks.items[0]->index];
    if (!phases->has_barrier[callee->index]) {
        arena_push(phases->arena, &phases->calls, ((struct call){here, entry}));
        return;
    }
    join(here, entry);
    phases->lasts[call->block->index] = &phases->exits[callee->index];
}

static void cut_into_pieces(struct phases *phases, const struct call_graph *calls)
{
    struct map callees = {phases->arena};
    const struct ir_module *module = phases->walk.module;
    for (size_t i = 0; i < calls->count; i++) {
        array_foreach(site, &calls->nodes[i].call_sites)
            map_put(&callees, (uintptr_t)*site, module->functions.items[i]);
    }
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        const struct ir_function *callee = map_get(&callees, (uintptr_t)inst);
        if (shared_memory_order(&phases->walk, inst) == SpvScopeWorkgroup)
            phases->lasts[inst->block->index] = arena_new(phases->arena, struct piece, 1);
        else if (callee && callee->blocks.count)
            follow_call(phases, inst, callee);
        else if (map_get(&phases->by_inst, (uintptr_t)inst))
            map_put(&phases->by_inst, (uintptr_t)inst, last_of(phases, inst->block));
    }
}

static void join_blocks(struct phases *phases, const struct ir_function *function)
{
    array_foreach(block, &function->blocks) {
        const block_list *successors = &flow_of(phases->walk.flow, *block)->successors;
        array_foreach(successor, successors)
            join(last_of(phases, *block), &phases->firsts[(*successor)->index]);
        if (!successors->count)
            join(&phases->exits[function->index], last_of(phases, *block));
    }
}

/* False if it did not come to rest. */
static bool spread_along_calls(const struct phases *phases, bool is_upward)
{
    bool has_changed = true;
    for (uint32_t round = 0; has_changed && round < MAX_ROUNDS; round++) {
        has_changed = false;
        array_foreach(call, &phases->calls) {
            struct phase_uses *above = &root_of(call->caller)->uses, *below = &root_of(call->callee)->uses;
            has_changed |= is_upward ? add_uses(above, below) : add_uses(below, above);
        }
    }
    return !has_changed;
}

void phases_spread(struct barrier_walk walk, const struct call_graph *calls, const access_list *accesses,
                   struct phase_uses *uses)
{
    const struct ir_module *module = walk.module;
    struct arena *arena = module->arena;
    struct phases phases = {walk,
                            arena,
                            arena_new(arena, bool, calls->count),
                            arena_new(arena, struct piece, calls->count),
                            arena_new(arena, struct piece, module->block_count),
                            arena_new(arena, struct piece *, module->block_count),
                            {arena}};
    bool is_known = true;
    array_foreach(access, accesses) {
        map_put(&phases.by_inst, (uintptr_t)access->inst, phases.firsts);
        is_known &= !calls->nodes[access->inst->block->function->index].decodes_tensor;
    }
    find_barriers(&phases, calls);
    cut_into_pieces(&phases, calls);
    for (size_t i = 0; i < calls->count; i++)
        join_blocks(&phases, module->functions.items[i]);
    for (size_t i = 0; i < accesses->count; i++)
        add_uses(&root_of(map_get(&phases.by_inst, (uintptr_t)accesses->items[i].inst))->uses, &uses[i]);
    is_known = is_known && spread_along_calls(&phases, true) && spread_along_calls(&phases, false);
    for (size_t i = 0; i < accesses->count; i++) {
        uses[i] = is_known ? root_of(map_get(&phases.by_inst, (uintptr_t)accesses->items[i].inst))->uses
                           : (struct phase_uses){UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    }
}
