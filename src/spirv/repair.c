/* Makes a module valid again after blocks were split. */
#include "spirv/builder.h"
#include "spirv/operands.h"

struct repair {
    struct ir_module *module;
    size_t bound;
    /* For a block's first label, the label of its last piece; for an added merge block, that of its header; for an
     * OpSampledImage, the label above it. */
    ir_id *labels;
    ir_id current_label;
};

static ir_id add_label(struct ir_builder *b)
{
    return ir_emit_words(b, SpvOpLabel, 0, NULL, 0);
}

/* Ends the block at the cursor with a branch to a new one. */
static ir_id fall_through(struct ir_builder *b)
{
    ir_id label = add_label(b);
    struct ir_builder above = ir_before(b->module, b->cursor->prev);
    ir_emit(&above, SpvOpBranch, 0, label);
    return label;
}

static bool branches_to(const struct ir_inst *terminator, ir_id label)
{
    if (terminator->op == SpvOpBranchConditional)
        return terminator->operands[1] == label || terminator->operands[2] == label;
    return terminator->op == SpvOpBranch && terminator->operands[0] == label;
}

/* The back edge goes to the block's first piece, so that is where OpLoopMerge belongs. */
static void repair_loop_header(struct repair *repair, const struct ir_block *block)
{
    struct ir_module *module = repair->module;
    struct ir_inst *merge = block->merge;
    struct ir_inst *terminator = block->terminator;
    ir_id header = block->label->id;
    ir_unlink(merge);
    struct ir_builder b = ir_at_start(module, block);
    ir_insert_before(b.cursor, merge);
    fall_through(&b);

    b = ir_before(module, terminator);
    if (branches_to(terminator, header)) {
        merge->operands[1] = repair->labels[header] = fall_through(&b);
    } else if (terminator->op == SpvOpBranchConditional && !branches_to(terminator, merge->operands[0]) &&
               !branches_to(terminator, merge->operands[1])) {
        /* Both ways stay in the loop. Away from OpLoopMerge, such a branch must head a selection. */
        struct ir_builder after = ir_after(module, terminator);
        ir_id unreachable = add_label(&after);
        ir_emit_words(&after, SpvOpUnreachable, 0, NULL, 0);
        ir_emit(&b, SpvOpSelectionMerge, 0, unreachable, SpvSelectionControlMaskNone);
    }
}

static void repeat_sampled_image(struct ir_inst *user, ir_id *id, void *data)
{
    const struct repair *repair = data;
    const struct ir_inst *def = ir_find(repair->module, *id);
    if (!def || def->op != SpvOpSampledImage || *id >= repair->bound || repair->labels[*id] == repair->current_label)
        return;
    struct ir_builder b = ir_before(repair->module, user);
    *id = ir_clone(&b, def)->id;
}

static void repair_function(struct repair *repair, const struct ir_function *function)
{
    ir_foreach_in_function(inst, function) {
        ir_id first = inst->op == SpvOpLabel ? repair->module->ids.items[inst->id].first_label : 0;
        if (first)
            repair->labels[first] = inst->id;
    }
    array_foreach(block, &function->blocks) {
        if ((*block)->merge && (*block)->merge->op == SpvOpLoopMerge && repair->labels[(*block)->label->id])
            repair_loop_header(repair, *block);
    }

    bool has_sampled_images = false;
    ir_foreach_in_function(inst, function) {
        if (inst->op == SpvOpLabel) {
            repair->current_label = inst->id;
        } else if (inst->op == SpvOpSelectionMerge && !inst->offset && inst->operands[0] < repair->bound) {
            repair->labels[inst->operands[0]] = repair->current_label;
        } else if (inst->op == SpvOpSampledImage) {
            repair->labels[inst->id] = repair->current_label;
            has_sampled_images = true;
        } else if (inst->op == SpvOpPhi) {
            for (uint32_t i = 1; i < inst->count; i += 2) {
                ir_id last = repair->labels[inst->operands[i]];
                inst->operands[i] = last ? last : inst->operands[i];
            }
        } else if (has_sampled_images) {
            ir_visit_ids(repair->module, inst, repeat_sampled_image, repair);
        }
    }
}

void ir_repair_blocks(struct ir_module *module)
{
    struct repair repair = {module, module->ids.count, arena_new(module->arena, ir_id, module->ids.count)};
    array_foreach(function, &module->functions) {
        if (!(*function)->is_linked)
            repair_function(&repair, *function);
    }
}
