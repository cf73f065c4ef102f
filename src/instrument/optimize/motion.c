#include "instrument/optimize/motion.h"

#include "analysis/operations.h"

enum {
    QUERY_BUDGET = 48 /* Values visited. */
};

struct motion motion_start(struct pass *pass)
{
    return (struct motion){pass, .stores.arena = pass->arena, .lifted.arena = pass->arena};
}

static bool is_own_variable(const struct pointer *pointer)
{
    return pointer && pointer->origin == ORIGIN_VARIABLE &&
           (pointer->storage == SpvStorageClassFunction || pointer->storage == SpvStorageClassPrivate);
}

static struct operand_span inputs_of(const struct ir_module *module, const struct ir_inst *inst)
{
    bool is_chain = inst->op == SpvOpPtrAccessChain || inst->op == SpvOpInBoundsPtrAccessChain;
    return is_chain ? (struct operand_span){0, inst->count} : pure_inputs(module, inst);
}

static bool is_fence(struct motion *motion, struct ir_inst *inst)
{
    struct pass *pass = motion->pass;
    uint32_t group = grammar_opcode(inst->op)->group;
    if (inst->op == SpvOpLoad)
        return !is_plain_load(inst);
    if (inst->op == SpvOpStore) {
        const struct pointer *pointer = pointer_of(pass->pointers, inst->operands[0]);
        if (is_own_variable(pointer))
            map_put(&motion->stores, pointer->root->id, inst);
        return !is_own_variable(pointer) && (!pointer || pointer->storage != SpvStorageClassOutput);
    }
    if (group == CLASS_IMAGE)
        return inst->op == SpvOpImageWrite;
    if (ir_is_extended(pass->module, inst, "GLSL.std.450")) /* These two store through a pointer. */
        return inst->operands[1] == GLSLstd450Modf || inst->operands[1] == GLSLstd450Frexp;
    return !inputs_of(pass->module, inst).end && group != CLASS_DERIVATIVE && !ir_is_debug_note(pass->module, inst);
}

bool motion_step(struct motion *motion, struct ir_inst *inst)
{
    if (inst->offset && !is_fence(motion, inst))
        return true;
    motion->fence = MAX(motion->fence, inst->offset);
    return false;
}

/* Whether a load would have read the same at any time since the instruction at `since`. */
static bool is_settled(const struct motion *motion, const struct ir_inst *load, uint32_t since)
{
    const struct pointer *pointer = pointer_of(motion->pass->pointers, load->operands[0]);
    if (!is_own_variable(pointer))
        return pointer && pointer->origin == ORIGIN_VARIABLE && pointer->storage == SpvStorageClassPushConstant;
    const struct ir_inst *store = map_get(&motion->stores, pointer->root->id);
    return motion->fence < since && (!store || store->offset < since);
}

/* The operands that alone decide a result from `since` on; none if anything else has a say. */
static struct operand_span settled_inputs(const struct motion *motion, const struct ir_inst *inst, uint32_t since)
{
    if (!inst->offset || !inst->block)
        return (struct operand_span){0};
    if (inst->op == SpvOpLoad)
        return (struct operand_span){0, is_settled(motion, inst, since)};
    return inputs_of(motion->pass->module, inst);
}

static bool is_same(const struct motion *motion, ir_id first, ir_id second, int *budget)
{
    const struct pass *pass = motion->pass;
    const struct ir_inst *a = ir_def(pass->module, range_original(pass->ranges, first));
    const struct ir_inst *b = ir_def(pass->module, range_original(pass->ranges, second));
    if (a == b)
        return true;
    if (--*budget < 0 || a->op != b->op || a->type != b->type || a->count != b->count)
        return false;
    struct operand_span inputs = settled_inputs(motion, a, MIN(a->offset, b->offset));
    for (uint32_t i = 0; i < a->count && inputs.end; i++) {
        bool is_input = i >= inputs.first && i < inputs.end;
        if (is_input ? !is_same(motion, a->operands[i], b->operands[i], budget) : a->operands[i] != b->operands[i])
            return false;
    }
    return inputs.end;
}

bool motion_is_same(const struct motion *motion, ir_id first, ir_id second)
{
    return is_same(motion, first, second, &(int){QUERY_BUDGET});
}

static bool is_above(const struct motion *motion, const struct ir_inst *def, const struct ir_inst *target)
{
    const struct ir_inst *below = map_get(&motion->lifted, def->id);
    return def->block != target->block || def->offset < target->offset || (below && below->offset <= target->offset);
}

static bool can_lift(const struct motion *motion, ir_id value, const struct ir_inst *target, int *budget)
{
    const struct ir_inst *def = ir_def(motion->pass->module, value);
    if (is_above(motion, def, target))
        return true;
    struct operand_span inputs = settled_inputs(motion, def, target->offset);
    for (uint32_t i = inputs.first; i < inputs.end; i++) {
        if (--*budget < 0 || !can_lift(motion, def->operands[i], target, budget))
            return false;
    }
    return inputs.end;
}

static void lift(struct motion *motion, ir_id value, struct ir_inst *target)
{
    struct ir_inst *def = ir_def(motion->pass->module, value);
    if (is_above(motion, def, target))
        return;
    struct operand_span inputs = settled_inputs(motion, def, target->offset);
    for (uint32_t i = inputs.first; i < inputs.end; i++)
        lift(motion, def->operands[i], target);
    ir_unlink(def);
    ir_insert_before(target, def);
    map_put(&motion->lifted, value, target);
}

bool motion_lift(struct motion *motion, ir_id value, struct ir_inst *target)
{
    if (!can_lift(motion, value, target, &(int){QUERY_BUDGET}))
        return false;
    lift(motion, value, target);
    return true;
}
