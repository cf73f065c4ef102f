/* Places, declarations and single instructions. */
#include "spirv/builder.h"

#include <string.h>

struct ir_builder ir_before(struct ir_module *module, struct ir_inst *inst)
{
    return (struct ir_builder){module, inst};
}

struct ir_builder ir_after(struct ir_module *module, struct ir_inst *inst)
{
    return (struct ir_builder){module, inst->next};
}

struct ir_builder ir_at_start(struct ir_module *module, const struct ir_block *block)
{
    struct ir_inst *last = block->head_end && block->head_end->prev ? block->head_end : block->label;
    for (struct ir_inst *inst = last->next; inst != block->terminator; inst = inst->next) {
        if (inst->op == SpvOpPhi || inst->op == SpvOpVariable || inst->op == SpvOpUntypedVariableKHR)
            last = inst;
        else if (inst->op != IR_OP_MARKER && !ir_is_debug_note(module, inst))
            break;
    }
    block->label->block->head_end = last;
    return ir_after(module, last);
}

struct ir_builder ir_at_end(struct ir_module *module, const struct ir_block *block)
{
    return ir_before(module, block->merge ? block->merge : block->terminator);
}

void ir_require_capability(struct ir_module *module, SpvCapability capability)
{
    if (ir_has_capability(module, capability))
        return;
    struct ir_inst *inst = ir_new_inst(module, SpvOpCapability, 0, 0, IR_WORDS(capability));
    ir_insert_before(&module->markers[IR_CAPABILITIES + 1], inst);
    map_put(&module->capabilities, capability, inst);
}

/* An instruction whose one operand is a string. */
static struct ir_inst *find_or_add_named(struct ir_module *module, enum ir_section section, SpvOp op, const char *name)
{
    ir_foreach_in_section(inst, module, section) {
        if (inst->op == op && strcmp(ir_string(module, inst, 0), name) == 0)
            return inst;
    }
    uint32_t count = ir_string_words(name);
    uint32_t *words = arena_new(module->arena, uint32_t, count);
    memcpy(words, name, strlen(name) + 1);
    struct ir_inst *inst =
        ir_new_inst(module, op, 0, grammar_opcode(op)->has_result ? ir_new_id(module) : 0, words, count);
    ir_insert_before(&module->markers[section + 1], inst);
    return inst;
}

void ir_require_extension(struct ir_module *module, const char *name)
{
    find_or_add_named(module, IR_EXTENSIONS, SpvOpExtension, name);
}

ir_id ir_import_glsl(struct ir_module *module)
{
    if (!module->glsl_import)
        module->glsl_import = find_or_add_named(module, IR_IMPORTS, SpvOpExtInstImport, "GLSL.std.450")->id;
    return module->glsl_import;
}

ir_id ir_add_variable(struct ir_module *module, SpvStorageClass storage, ir_id pointee)
{
    return ir_add_global(module, SpvOpVariable, ir_type_pointer(module, storage, pointee), IR_WORDS(storage));
}

void ir_add_to_interface(struct ir_module *module, const struct ir_entry_point *entry, ir_id variable)
{
    SpvStorageClass storage = ir_storage_class(module, variable);
    if (module->version < IR_VERSION(1, 4) && storage != SpvStorageClassInput && storage != SpvStorageClassOutput)
        return;
    for (uint32_t i = ir_interface_start(entry); i < entry->inst->count; i++) {
        if (entry->inst->operands[i] == variable)
            return;
    }
    ir_append_operands(module, entry->inst, &variable, 1);
}

static struct ir_inst *insert(struct ir_builder *b, struct ir_inst *inst)
{
    inst->block = b->cursor->block;
    ir_insert_before(b->cursor, inst);
    return inst;
}

ir_id ir_emit_words(struct ir_builder *b, SpvOp op, ir_id type, const uint32_t *operands, size_t count)
{
    ir_id id = grammar_opcode(op)->has_result ? ir_new_id(b->module) : 0;
    return insert(b, ir_new_inst(b->module, op, type, id, operands, count))->id;
}

void ir_mark(struct ir_builder *b, uint32_t number)
{
    insert(b, ir_new_inst(b->module, IR_OP_MARKER, 0, 0, &number, 1));
}

struct ir_inst *ir_clone(struct ir_builder *b, const struct ir_inst *inst)
{
    ir_id id = ir_emit_words(b, inst->op, inst->type, inst->operands, inst->count);
    if (id)
        ir_copy_decorations(b->module, inst->id, id, IR_WHOLE);
    return b->cursor->prev;
}

ir_id ir_rename(struct ir_module *module, struct ir_inst *inst)
{
    ir_id old = inst->id;
    inst->id = ir_new_id(module);
    module->ids.items[inst->id].def = inst;
    module->ids.items[old].def = NULL;
    ir_copy_decorations(module, old, inst->id, IR_WHOLE);
    return old;
}

void ir_define(struct ir_builder *b, ir_id id, ir_id value)
{
    struct ir_module *module = b->module;
    struct ir_inst *last = b->cursor->prev;
    if (last->id != value || last->offset) {
        insert(b, ir_new_inst(module, SpvOpCopyObject, ir_type_of(module, value)->id, id, &value, 1));
        return;
    }
    module->ids.items[value].def = NULL;
    module->ids.items[id].def = last;
    last->id = id;
}

ir_id ir_load(struct ir_builder *b, ir_id pointer)
{
    const struct ir_inst *type = ir_pointee_type(b->module, pointer);
    if (!type)
        ir_unsupported(b->module, ir_def(b->module, pointer), "%%%u has no type to load", pointer);
    return ir_emit(b, SpvOpLoad, type->id, pointer);
}

ir_id ir_load_at_entry(struct ir_module *module, const struct ir_function *function, ir_id pointer)
{
    struct ir_block *first = function->blocks.items[0];
    struct ir_builder b = ir_at_start(module, first);
    ir_id value = ir_load(&b, pointer);
    first->head_end = b.cursor->prev;
    return value;
}

void ir_store(struct ir_builder *b, ir_id pointer, ir_id value)
{
    ir_emit(b, SpvOpStore, 0, pointer, value);
}
