#include "instrument/emit/loop_exit.h"

#include "spirv/operands.h"

enum {
    MAX_CLONE_DEPTH = 256
};

struct loop_exits {
    struct map bypassed;  /* By block index: the innermost loop whose new way out goes round the block. */
    struct map variables; /* By the value that each takes out of its loop. */
};
PASS_STATE(loop_exits, .bypassed.arena = pass->arena, .variables.arena = pass->arena)

static bool reaches_merge(const struct pass *pass, const struct loop *loop)
{
    return flow_of(pass->flow, loop->merge)->order;
}

/* The blocks that are on every way to the merge block but not in every iteration, last first. NULL after the last. */
static struct ir_block *next_bypassed(const struct pass *pass, const struct loop *loop, const struct ir_block *below)
{
    struct ir_block *block = flow_of(pass->flow, below)->dominator;
    return block && !flow_dominates(pass->flow, block, loop->latch) ? block : NULL;
}

bool loop_can_be_left(const struct pass *pass, const struct loop *loop)
{
    const struct ir_inst *branch = loop->latch->terminator;
    const block_list *successors = &flow_of(pass->flow, loop->latch)->successors;
    array_foreach(next, successors) {
        if (*next != loop->header && *next != loop->merge)
            return false;
    }
    return branch->op != SpvOpSwitch;
}

static void add_return(struct ir_builder *b, const struct ir_block *block)
{
    struct ir_module *module = b->module;
    ir_id type = block->function->begin->type;
    if (ir_def(module, type)->op == SpvOpTypeVoid)
        ir_emit_words(b, SpvOpReturn, 0, NULL, 0);
    else
        ir_emit(b, SpvOpReturnValue, 0, ir_zero(b, type));
    ir_continue_block(b);
}

static void add_edge(struct pass *pass, const struct loop *loop, ir_id leave)
{
    struct ir_module *module = pass->module;
    struct ir_builder b = ir_at_end(module, loop->latch);
    ir_foreach_in_block(inst, loop->merge) {
        if (inst->op == SpvOpPhi && inst->offset)
            ir_append_operands(module, inst, IR_WORDS(ir_zero(&b, inst->type), loop->latch->label->id));
    }
    struct ir_inst *branch = loop->latch->terminator;
    branch->op = SpvOpBranchConditional;
    branch->count = 0;
    ir_append_operands(module, branch, IR_WORDS(leave, loop->merge->label->id, loop->header->label->id));
}

void loop_leave_if(struct pass *pass, const struct loop *loop, ir_id leave, struct ir_builder *after)
{
    struct ir_builder b = ir_at_end(pass->module, loop->latch);
    struct ir_inst *branch = loop->latch->terminator;
    ir_id merge = loop->merge->label->id;
    if (branch->op == SpvOpBranchConditional && (branch->operands[1] == merge || branch->operands[2] == merge)) {
        ir_id condition = branch->operands[0];
        branch->operands[0] =
            branch->operands[1] == merge ? ir_or(&b, condition, leave) : ir_and_not(&b, condition, leave);
        return;
    }
    add_edge(pass, loop, leave);
    if (!reaches_merge(pass, loop))
        add_return(after, loop->merge);
    for (struct ir_block *block = next_bypassed(pass, loop, loop->merge); block;
         block = next_bypassed(pass, loop, block)) {
        map_put(&loop_exits_of(pass)->bypassed, block->index, (void *)loop);
    }
}

/* ---- Values that leave a loop ---- */

/* A variable cannot hold these, so they are made again from what it can. */
static bool must_be_remade(struct ir_module *module, struct ir_inst *type)
{
    if (ir_is_pointer_type(type))
        return type->operands[0] != SpvStorageClassPhysicalStorageBuffer;
    return !ir_has_zero(module, type->id) || ir_is_storage_only(module, type);
}

static ir_id variable_for(struct pass *pass, struct ir_inst *def)
{
    struct ir_module *module = pass->module;
    const struct ir_inst *known = map_get(&loop_exits_of(pass)->variables, def->id);
    if (known)
        return known->id;
    struct ir_inst *last = def;
    while (def->op == SpvOpPhi && (last->next->op == SpvOpPhi || ir_is_debug_note(module, last->next)))
        last = last->next;
    struct ir_builder b = ir_after(module, last);
    ir_id variable = ir_add_local(&b, def->type);
    if (ir_is_pointer_type(ir_def(module, def->type)))
        ir_decorate(module, variable, SpvDecorationAliasedPointer);
    ir_store(&b, variable, def->id);
    b = ir_at_start(module, def->block->function->blocks.items[0]);
    ir_store(&b, variable, ir_zero(&b, def->type));
    map_put(&loop_exits_of(pass)->variables, def->id, ir_def(module, variable));
    return variable;
}

struct user {
    struct pass *pass;
    int depth;
};

static void take_out(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct user *user = data;
    struct pass *pass = user->pass;
    struct ir_module *module = pass->module;
    struct ir_inst *def = ir_find(module, *id);
    const struct loop *loop =
        def && def->type && def->block ? map_get(&loop_exits_of(pass)->bypassed, def->block->index) : NULL;
    if (!loop)
        return;
    const struct ir_block *block = inst->op == SpvOpPhi ? ir_block_of(module, id[1]) : inst->block;
    if (block->function != loop->header->function || !flow_dominates(pass->flow, loop->merge, block))
        return;

    bool ends_block = inst->op == SpvOpPhi || inst == block->terminator;
    struct ir_builder b = ends_block ? ir_at_end(module, block) : ir_before(module, inst);
    if (!must_be_remade(module, ir_def(module, def->type))) {
        *id = ir_load(&b, variable_for(pass, def));
        return;
    }
    bool is_repeatable = def->op != SpvOpPhi && def->op != SpvOpFunctionCall &&
                         (def->op != SpvOpLoad || ir_is_handle_type(ir_def(module, def->type)));
    if (!is_repeatable || user->depth == MAX_CLONE_DEPTH)
        ir_unsupported(module, def, "it leaves a loop that may not end, and no variable can hold its result");
    struct ir_inst *copy = ir_clone(&b, def);
    *id = copy->id;
    ir_visit_ids(module, copy, take_out, &(struct user){pass, user->depth + 1});
}

void loop_exits_finish(struct pass *pass)
{
    if (!loop_exits_of(pass)->bypassed.count)
        return;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (inst->block && inst->op != IR_OP_MARKER)
            ir_visit_ids(pass->module, inst, take_out, &(struct user){pass});
    }
}
