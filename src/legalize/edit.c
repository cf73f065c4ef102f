#include "legalize/edit.h"

#include "spirv/builder.h"
#include "spirv/operands.h"

#define PATTERN UINT64_C(0xDEADBEEFDEADBEEF)

/* `data` maps old ids to the instructions that stand for them. */
static void substitute(struct ir_inst *inst, ir_id *id, void *data)
{
    (void)inst;
    const struct ir_inst *replacement = map_get(data, *id);
    if (replacement)
        *id = replacement->id;
}

static void substitute_in_function(const struct ir_module *module, struct ir_inst *function, struct map *replacements)
{
    for (struct ir_inst *inst = function; inst->op != SpvOpFunctionEnd; inst = inst->next)
        ir_visit_ids(module, inst, substitute, replacements);
}

/* Repeats, for another id, an instruction whose first operand is its target. */
static void repeat_for(struct ir_module *module, struct ir_inst *inst, ir_id target)
{
    struct ir_inst *copy = ir_new_inst(module, inst->op, 0, 0, inst->operands, inst->count);
    copy->operands[0] = target;
    ir_insert_before(inst, copy);
    if (inst->op == SpvOpName)
        ir_index_decoration(module, copy);
}

struct ir_inst *legalize_copy_function(struct ir_module *module, const struct ir_function *function)
{
    struct map copies = {module->arena};
    struct ir_builder b = ir_after(module, function->end);
    for (const struct ir_inst *inst = function->begin; inst != function->end->next; inst = inst->next) {
        if (!grammar_opcode(inst->op))
            ir_unsupported(module, inst, "its function must be copied, but opcode %u is unknown", inst->op);
        struct ir_inst *copy = ir_clone(&b, inst);
        if (!inst->id)
            continue;
        map_put(&copies, inst->id, copy);
        const struct ir_decoration *name = ir_decoration(module, inst->id, IR_WHOLE, IR_DECORATION_NAME);
        if (name)
            repeat_for(module, name->inst, copy->id);
    }
    substitute_in_function(module, function->end->next, &copies);
    return function->end->next;
}

void legalize_move_entry_point(struct legalize_editor *editor, const struct ir_entry_point *entry, ir_id copy)
{
    entry->inst->operands[1] = copy;
    if (map_get(&editor->entered, copy))
        return;
    map_put(&editor->entered, copy, entry->inst);
    array_foreach(mode, &entry->function->modes)
        repeat_for(editor->module, *mode, copy);
}

static struct ir_inst *pattern_of(struct legalize_editor *editor, struct ir_inst *type);

static ir_id build_pattern(struct legalize_editor *editor, struct ir_inst *type)
{
    struct ir_module *module = editor->module;
    bool has_constants = !ir_is_storage_only(module, type);
    if (has_constants && (ir_is_scalar_type(type) || type->op == SpvOpTypeVector))
        return ir_constant(module, type->id, ir_scalar_type(module, type)->op == SpvOpTypeBool ? 0 : PATTERN);
    if (!has_constants || type->op != SpvOpTypeStruct)
        return ir_add_global(module, SpvOpUndef, type->id, NULL, 0);
    ir_id *members = arena_new(module->arena, ir_id, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        members[i] = pattern_of(editor, ir_operand_def(module, type, i))->id;
    return ir_intern(module, SpvOpConstantComposite, type->id, members, type->count);
}

/* A boolean is false, and a type with no such constant is undefined. */
static struct ir_inst *pattern_of(struct legalize_editor *editor, struct ir_inst *type)
{
    struct ir_inst *pattern = map_get(&editor->patterns, type->id);
    if (!pattern) {
        pattern = ir_def(editor->module, build_pattern(editor, type));
        map_put(&editor->patterns, type->id, pattern);
    }
    return pattern;
}

static void add_return(struct legalize_editor *editor, const struct ir_inst *function, struct ir_inst *position)
{
    struct ir_builder b = ir_before(editor->module, position);
    struct ir_inst *type = ir_def(editor->module, function->type);
    if (type->op == SpvOpTypeVoid)
        ir_emit_words(&b, SpvOpReturn, 0, NULL, 0);
    else
        ir_emit(&b, SpvOpReturnValue, 0, pattern_of(editor, type)->id);
}

void legalize_replace(struct legalize_editor *editor, struct ir_inst *function, stage_rules against,
                      struct map *replacements)
{
    struct ir_module *module = editor->module;
    for (struct ir_inst *inst = function; inst->op != SpvOpFunctionEnd; inst = inst->next) {
        if (!(stage_rules_for(module, inst) & against))
            continue;
        if (ir_is_terminator(inst->op))
            add_return(editor, function, inst);
        if (inst->id) {
            map_put(replacements, inst->id, pattern_of(editor, ir_def(module, inst->type)));
            ir_remove_decorations(module, inst->id);
        }
        ir_unlink(inst);
    }
    substitute_in_function(module, function, replacements);
}

const char *legalize_replacement_text(const struct ir_module *module, const struct ir_inst *inst)
{
    if (ir_is_terminator(inst->op))
        return "replaced with a return";
    if (!inst->id)
        return "removed";
    return ir_def(module, inst->type)->op == SpvOpTypeBool ? "replaced with false" : "replaced with 0xDEADBEEF";
}
