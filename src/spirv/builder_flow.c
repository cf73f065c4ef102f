/* Structured control flow. Splitting a block takes constant time: the new labels go into the list, and whatever
 * refers to the old block is put right later, by ir_repair_blocks(). */
#include "spirv/builder.h"

static void emit_label(struct ir_builder *b, ir_id id)
{
    struct ir_inst *label = ir_new_inst(b->module, SpvOpLabel, 0, id, NULL, 0);
    label->block = b->cursor->block;
    ir_insert_before(b->cursor, label);
}

ir_id ir_first_label(const struct ir_module *module, const struct ir_inst *inst)
{
    while (inst->op != SpvOpLabel)
        inst = inst->prev;
    ir_id first = module->ids.items[inst->id].first_label;
    return first ? first : inst->id;
}

/* A label for the rest of the block that holds the cursor. */
static ir_id new_piece(struct ir_builder *b)
{
    ir_id piece = ir_new_id(b->module);
    b->module->ids.items[piece].first_label = ir_first_label(b->module, b->cursor->prev);
    return piece;
}

void ir_continue_block(struct ir_builder *b)
{
    emit_label(b, new_piece(b));
}

static void continue_at(struct ir_builder *b, ir_id target, ir_id next_label)
{
    ir_emit(b, SpvOpBranch, 0, target);
    emit_label(b, next_label);
}

static struct ir_if push_branch(struct ir_builder *b, ir_id condition, bool holds, SpvSelectionControlMask control)
{
    struct ir_if branch = {.then_label = ir_new_id(b->module)};
    branch.merge_label = new_piece(b);
    ir_emit(b, SpvOpSelectionMerge, 0, branch.merge_label, control);
    ir_emit(b, SpvOpBranchConditional, 0, condition, branch.then_label, branch.then_label);
    branch.other_way = &b->cursor->prev->operands[holds ? 2 : 1];
    *branch.other_way = branch.merge_label;
    emit_label(b, branch.then_label);
    return branch;
}

struct ir_if ir_push_if(struct ir_builder *b, ir_id condition)
{
    return push_branch(b, condition, true, SpvSelectionControlMaskNone);
}

struct ir_if ir_push_rare_if(struct ir_builder *b, ir_id condition)
{
    return push_branch(b, condition, true, SpvSelectionControlDontFlattenMask);
}

struct ir_if ir_push_unless(struct ir_builder *b, ir_id condition)
{
    return push_branch(b, condition, false, SpvSelectionControlMaskNone);
}

void ir_push_else(struct ir_builder *b, struct ir_if *branch)
{
    *branch->other_way = branch->else_label = ir_new_id(b->module);
    continue_at(b, branch->merge_label, branch->else_label);
}

void ir_pop_if(struct ir_builder *b, const struct ir_if *branch)
{
    continue_at(b, branch->merge_label, branch->merge_label);
}

ir_id ir_if_phi(struct ir_builder *b, const struct ir_if *branch, ir_id then_value, ir_id else_value)
{
    /* The block that branches may yet be split, so the merge block's own label stands for it until the repair. */
    ir_id otherwise = branch->else_label ? branch->else_label : branch->merge_label;
    ir_id type = ir_type_of(b->module, then_value)->id;
    return ir_emit(b, SpvOpPhi, type, then_value, branch->then_label, else_value, otherwise);
}

struct ir_loop ir_push_loop(struct ir_builder *b)
{
    struct ir_loop loop = {.merge_label = new_piece(b)};
    loop.header_label = ir_new_id(b->module);
    loop.continue_label = ir_new_id(b->module);
    ir_id body = ir_new_id(b->module);
    continue_at(b, loop.header_label, loop.header_label);
    ir_emit(b, SpvOpLoopMerge, 0, loop.merge_label, loop.continue_label, SpvLoopControlDontUnrollMask);
    continue_at(b, body, body);
    return loop;
}

void ir_break_if(struct ir_builder *b, const struct ir_loop *loop, ir_id condition)
{
    ir_id rest = new_piece(b);
    ir_emit(b, SpvOpBranchConditional, 0, condition, loop->merge_label, rest);
    emit_label(b, rest);
}

void ir_pop_loop(struct ir_builder *b, const struct ir_loop *loop)
{
    continue_at(b, loop->continue_label, loop->continue_label);
    continue_at(b, loop->header_label, loop->merge_label);
}

struct ir_function *ir_add_function(struct ir_builder *b, ir_id result_type, const ir_id *parameter_types,
                                    size_t parameter_count, ir_id *parameters)
{
    struct ir_module *module = b->module;
    ir_id *signature = arena_new(module->arena, ir_id, parameter_count + 1);
    signature[0] = result_type;
    for (size_t i = 0; i < parameter_count; i++)
        signature[i + 1] = parameter_types[i];
    ir_id type = ir_intern(module, SpvOpTypeFunction, 0, signature, parameter_count + 1);

    struct ir_function *function = arena_new(module->arena, struct ir_function, 1);
    function->index = (uint32_t)module->functions.count;
    *b = ir_before(module, &module->markers[IR_FUNCTIONS + 1]);
    function->begin = ir_def(module, ir_emit(b, SpvOpFunction, result_type, SpvFunctionControlMaskNone, type));
    arena_push(module->arena, &module->functions, function);
    for (size_t i = 0; i < parameter_count; i++)
        parameters[i] = ir_emit_words(b, SpvOpFunctionParameter, parameter_types[i], NULL, 0);

    struct ir_block *block = arena_new(module->arena, struct ir_block, 1);
    *block = (struct ir_block){.function = function, .index = module->block_count++};
    arena_push(module->arena, &function->blocks, block);
    block->label = ir_def(module, ir_emit_words(b, SpvOpLabel, 0, NULL, 0));
    ir_emit_words(b, SpvOpReturn, 0, NULL, 0);
    block->terminator = b->cursor->prev;
    block->label->block = block->terminator->block = block;
    ir_emit_words(b, SpvOpFunctionEnd, 0, NULL, 0);
    function->end = b->cursor->prev;
    b->cursor = block->terminator;
    return function;
}

void ir_set_return_value(struct ir_builder *b, const struct ir_function *function, ir_id value)
{
    struct ir_inst *terminator = function->blocks.items[0]->terminator;
    terminator->op = SpvOpReturnValue;
    ir_append_operands(b->module, terminator, &value, 1);
}

ir_id ir_add_local(struct ir_builder *b, ir_id type)
{
    struct ir_builder top = ir_after(b->module, b->cursor->block->function->blocks.items[0]->label);
    ir_id pointer = ir_type_pointer(b->module, SpvStorageClassFunction, type);
    return ir_emit(&top, SpvOpVariable, pointer, SpvStorageClassFunction);
}

ir_id ir_add_local_with(struct ir_builder *b, ir_id value)
{
    ir_id variable = ir_add_local(b, ir_type_of(b->module, value)->id);
    ir_store(b, variable, value);
    return variable;
}
