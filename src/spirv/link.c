#include "spirv/link.h"
#include "spirv/operands.h"

#include <string.h>

struct copying {
    struct ir_library *library;
    uint32_t *operands;
};

static ir_id import(struct ir_library *library, ir_id id);

/* NOLINTBEGIN(misc-no-recursion): as deep as the library's own types and calls. */

static void import_operand(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct copying *copying = data;
    copying->operands[id - inst->operands] = import(copying->library, *id);
}

static uint32_t *import_operands(struct ir_library *library, struct ir_inst *inst)
{
    struct copying copying = {library, arena_copy(library->to->arena, inst->operands, inst->count, sizeof(uint32_t))};
    ir_visit_ids(library->from, inst, import_operand, &copying);
    return copying.operands;
}

static ir_id import_global(struct ir_library *library, struct ir_inst *def)
{
    struct ir_module *to = library->to;
    ir_id type = import(library, def->type);
    const uint32_t *operands = import_operands(library, def);
    if (def->op == SpvOpTypeInt && operands[0] == 64)
        ir_require_capability(to, SpvCapabilityInt64);
    if (def->op != SpvOpTypeStruct && !ir_is_array_type(def))
        return ir_intern(to, def->op, type, operands, def->count);
    ir_id id = ir_add_global(to, def->op, 0, operands, def->count);
    for (uint32_t member = IR_WHOLE; member == IR_WHOLE || (def->op == SpvOpTypeStruct && member < def->count);
         member++) {
        for (const struct ir_decoration *each = ir_decorations(library->from, def->id, member); each;
             each = each->next) {
            if (each->kind != IR_DECORATION_NAME)
                ir_decorate_words(to, id, member, each->values - 1, each->value_count + 1);
        }
    }
    return id;
}

static ir_id import_function(struct ir_library *library, const struct ir_function *from)
{
    struct ir_module *to = library->to;
    struct ir_inst *signature = ir_operand_def(library->from, from->begin, 1);
    const ir_id *types = import_operands(library, signature);
    ir_id *parameters = arena_new(to->arena, ir_id, signature->count);
    struct ir_builder b = {to};
    struct ir_function *function = ir_add_function(&b, types[0], types + 1, signature->count - 1U, parameters);
    function->is_linked = true;
    for (const struct ir_inst *each = ir_next_parameter(from->begin); each; each = ir_next_parameter(each))
        library->ids[each->id] = *parameters++;
    struct ir_block *block = function->blocks.items[0];
    library->ids[from->blocks.items[0]->label->id] = block->label->id;

    ir_foreach(inst, from->blocks.items[0]->label->next, from->end) {
        ir_id type = import(library, inst->type), id = import(library, inst->id);
        struct ir_inst *copy = ir_new_inst(to, inst->op, type, id, import_operands(library, inst), inst->count);
        copy->block = block;
        ir_insert_before(b.cursor, copy);
        if (inst->op == SpvOpAtomicExchange)
            ir_require_capability(to, SpvCapabilityInt64Atomics);
    }
    block->terminator = b.cursor->prev;
    ir_unlink(b.cursor);
    return function->begin->id;
}

static ir_id import(struct ir_library *library, ir_id id)
{
    if (!id || library->ids[id])
        return library->ids[id];
    struct ir_inst *def = ir_def(library->from, id);
    return library->ids[id] = def->op == SpvOpFunction ? import_function(library, ir_function_of(library->from, id))
                              : def->op == SpvOpExtInstImport ? ir_import_glsl(library->to)
                              : def->block                    ? ir_new_id(library->to)
                                                              : import_global(library, def);
}

/* NOLINTEND(misc-no-recursion) */

struct ir_library ir_library_open(struct ir_module *to, const uint32_t *words, size_t word_count)
{
    struct ir_module *from = ir_read(to->arena, words, word_count);
    if (to->memory_model->operands[1] == SpvMemoryModelVulkan)
        ir_require_capability(to, SpvCapabilityVulkanMemoryModelDeviceScope);
    return (struct ir_library){from, to, arena_new(to->arena, ir_id, from->ids.count)};
}

ir_id ir_library_call(struct ir_library *library, struct ir_builder *b, const char *name, const ir_id *arguments,
                      size_t count)
{
    array_foreach(function, &library->from->functions) {
        const char *full = ir_name(library->from, (*function)->begin->id, IR_WHOLE);
        if (strncmp(full, name, strlen(name)) != 0 || full[strlen(name)] != '(')
            continue;
        ir_id *operands = arena_new(b->module->arena, ir_id, count + 1);
        operands[0] = import(library, (*function)->begin->id);
        memcpy(operands + 1, arguments, count * sizeof *arguments);
        return ir_emit_words(b, SpvOpFunctionCall, import(library, (*function)->begin->type), operands, count + 1);
    }
    ir_unsupported(b->module, NULL, "spvsan lacks its own routine %s", name);
}
