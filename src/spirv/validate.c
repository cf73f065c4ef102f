/* The body of a branch that a pass added. */
#include "spirv/validate.h"

#include "spirv/operands.h"
#include "spirv/types.h"

#include <string.h>

struct scope {
    const struct scope *outer;
    ir_id merge;
    ir_id other_way;
    bool has_ended;
};

struct validator {
    struct ir_module *module;
    const char *pass;
    const struct scope **scopes;
    struct scope *scope;
};

static void require(const struct validator *validator, const struct ir_inst *inst, bool holds, const char *problem)
{
    if (!holds)
        ir_unsupported(validator->module, NULL, "spvsan's pass %s broke the module: an %s %s", validator->pass,
                       ir_opcode_name(inst->op), problem);
}

static void check_use(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct validator *validator = data;
    const struct ir_inst *def = ir_find(validator->module, *id);
    if (inst->offset && (!def || def->offset)) /* Both are the input's own. */
        return;
    require(validator, inst, def, "uses an id that nothing defines");
    if (!def->block || def->op == SpvOpLabel || inst->op == SpvOpPhi || (def->offset && !validator->scopes[*id]))
        return;
    require(validator, inst, validator->scopes[*id], "uses a value above its definition");
    require(validator, inst, !validator->scopes[*id]->has_ended, "uses a value outside the branch that defines it");
}

static void check_types(const struct validator *validator, const struct ir_inst *inst)
{
    const struct ir_module *module = validator->module;
    bool are_right = true;
    if (inst->op == SpvOpSelect || inst->op == SpvOpPhi) {
        for (uint32_t i = inst->op == SpvOpSelect; i < inst->count; i += 1 + (inst->op == SpvOpPhi))
            are_right &= ir_def(module, inst->operands[i])->type == inst->type;
    } else if (inst->op == SpvOpStore && ir_pointee_type(module, inst->operands[0])) {
        are_right = ir_pointee_type(module, inst->operands[0]) == ir_type_of(module, inst->operands[1]);
    } else if (inst->op == SpvOpBranchConditional) {
        are_right = ir_type_of(module, inst->operands[0])->op == SpvOpTypeBool;
    } else if ((inst->op >= SpvOpIEqual && inst->op <= SpvOpFUnordGreaterThanEqual) ||
               (inst->op >= SpvOpIAdd && inst->op <= SpvOpFMod) ||
               (inst->op >= SpvOpBitwiseOr && inst->op <= SpvOpBitwiseAnd) || inst->op == SpvOpLogicalOr ||
               inst->op == SpvOpLogicalAnd) {
        struct ir_inst *left = ir_type_of(module, inst->operands[0]);
        struct ir_inst *right = ir_type_of(module, inst->operands[1]);
        are_right = ir_scalar_type(module, left)->op == ir_scalar_type(module, right)->op &&
                    ir_widest_scalar(module, left) == ir_widest_scalar(module, right) &&
                    ir_component_count(module, left) == ir_component_count(module, right);
    }
    require(validator, inst, are_right, "has operands of the wrong type");
}

static void follow_branches(struct validator *validator, const struct ir_inst *inst)
{
    struct scope *scope = validator->scope;
    struct scope next = {scope->outer, scope->merge};
    if (inst->op == SpvOpBranchConditional && !inst->offset && inst->prev->op == SpvOpSelectionMerge) {
        const struct ir_inst *first = inst->next;
        next = (struct scope){scope, inst->prev->operands[0], inst->operands[first->id == inst->operands[1] ? 2 : 1]};
    } else if (inst->op == SpvOpLabel && inst->id == scope->merge) {
        scope->has_ended = true;
        validator->scope = (struct scope *)scope->outer;
        return;
    } else if (inst->op == SpvOpLabel && inst->id == scope->other_way) {
        scope->has_ended = true;
    } else {
        return;
    }
    validator->scope = arena_copy(validator->module->arena, &next, 1, sizeof next);
}

void ir_validate(struct ir_module *module, struct ir_validation *memory, const char *pass)
{
    if (memory->scopes.count == module->ids.count)
        return;
    arena_reserve(module->arena, &memory->scopes, module->ids.count);
    memory->scopes.count = module->ids.count;
    memset((void *)memory->scopes.items, 0, module->ids.count * sizeof(const struct scope *));
    struct validator *validator = &(struct validator){module, pass, memory->scopes.items, &(struct scope){0}};
    bool in_block = false;
    ir_foreach_in_section(inst, validator->module, IR_FUNCTIONS) {
        if (inst->op == IR_OP_MARKER || ir_is_debug_note(validator->module, inst))
            continue;
        bool is_outside = inst->op == SpvOpLabel || inst->op == SpvOpFunction || inst->op == SpvOpFunctionParameter ||
                          inst->op == SpvOpFunctionEnd;
        require(validator, inst, in_block != is_outside, in_block ? "follows a block with no end" : "is in no block");
        in_block = inst->op == SpvOpLabel || (in_block && !ir_is_terminator(inst->op));
        ir_visit_ids(validator->module, inst, check_use, validator);
        if (!inst->offset)
            check_types(validator, inst);
        follow_branches(validator, inst);
        validator->scopes[inst->id] = validator->scope;
    }
}
