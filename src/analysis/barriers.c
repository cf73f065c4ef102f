#include "analysis/barriers.h"

#include "analysis/operations.h"

enum {
    FIRST_GLSLANG_WITH_SEMANTICS = 8 << 16 | 3, /* As a generator word. Before it, barrier() had none. */
    ORDERINGS = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask |
                SpvMemorySemanticsSequentiallyConsistentMask,
};

/* The scope and the semantics are the last two operands of either barrier. Unknown ones are taken to order. */
static SpvScope fence_scope(const struct barrier_walk *walk, const struct ir_inst *barrier)
{
    uint64_t scope = SpvScopeWorkgroup;
    uint64_t semantics = UINT32_MAX;
    uint32_t first = barrier->op == SpvOpControlBarrier;
    constant_value(walk->constants, ir_operand(walk->module, barrier, first), &scope);
    constant_value(walk->constants, ir_operand(walk->module, barrier, first + 1), &semantics);
    if (!(semantics & SpvMemorySemanticsWorkgroupMemoryMask) || !(semantics & ORDERINGS))
        return SpvScopeInvocation;
    return scope == SpvScopeSubgroup || scope == SpvScopeInvocation ? (SpvScope)scope : SpvScopeWorkgroup;
}

static bool is_fence(const struct barrier_walk *walk, const struct ir_inst *inst)
{
    return inst->op == SpvOpMemoryBarrier && inst->offset && fence_scope(walk, inst) != SpvScopeInvocation;
}

static bool is_entry_point(const struct ir_module *module, const struct ir_inst *function)
{
    return module->entry_points.count == 1 && module->entry_points.items[0].function->begin == function;
}

SpvScope shared_memory_order(struct barrier_walk *walk, const struct ir_inst *inst)
{
    if (!walk->has_surveyed) {
        ir_foreach_in_section(each, walk->module, IR_FUNCTIONS)
            walk->module_has_fence |= is_fence(walk, each);
        walk->has_surveyed = true;
    }
    if (inst->op == SpvOpFunction)
        walk->may_follow_fence = walk->module_has_fence && !is_entry_point(walk->module, inst);
    /* A callee, or the end of the previous iteration, may have one. */
    bool comes_from_elsewhere = inst->offset && (inst->op == SpvOpFunctionCall || inst->op == SpvOpLoopMerge);
    walk->may_follow_fence |= is_fence(walk, inst) || (comes_from_elsewhere && walk->module_has_fence);
    if (inst->op != SpvOpControlBarrier || !inst->offset)
        return SpvScopeInvocation;

    uint32_t generator = walk->module->generator;
    bool is_implied = walk->may_follow_fence || (generator >> 16 == FIRST_GLSLANG_WITH_SEMANTICS >> 16 &&
                                                 generator < FIRST_GLSLANG_WITH_SEMANTICS);
    /* One in a branch may have been passed by, so the fence before it still counts. */
    walk->may_follow_fence &= flow_of(walk->flow, inst->block)->guarded != NULL;
    SpvScope execution = execution_scope(walk->constants, inst);
    SpvScope memory = is_implied ? SpvScopeWorkgroup : fence_scope(walk, inst);
    return MAX(execution, memory); /* The narrower scope has the higher number. */
}
