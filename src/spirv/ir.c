#include "spirv/ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_INSTRUCTION_WORDS = 0xFFFF,
    MAX_MODES = 255, /* Of one function; the specification's limit. */
};

PRINTF_LIKE(4, 0)
static _Noreturn void fail(const struct ir_module *module, const struct ir_inst *inst, spvsan_status status,
                           const char *format, va_list arguments)
{
    char cause[160];
    vsnprintf(cause, sizeof cause, format, arguments);
    if (inst && inst->offset)
        arena_fail(module->arena, status, "%s at word %u: %s", ir_opcode_name(inst->op), inst->offset, cause);
    arena_fail(module->arena, status, "%s", cause);
}

void ir_malformed(const struct ir_module *module, const struct ir_inst *inst, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(module, inst, SPVSAN_ERROR_MALFORMED, format, arguments);
}

void ir_unsupported(const struct ir_module *module, const struct ir_inst *inst, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(module, inst, SPVSAN_ERROR_UNSUPPORTED, format, arguments);
}

struct ir_block *ir_block_of(const struct ir_module *module, ir_id label)
{
    const struct ir_inst *def = ir_def(module, label);
    if (def->op != SpvOpLabel)
        ir_malformed(module, def, "%%%u is used as a label", label);
    return def->block;
}

static int compare_function_id(const void *wanted, const void *candidate)
{
    const struct ir_inst *def = wanted;
    const struct ir_inst *begin = (*(struct ir_function *const *)candidate)->begin;
    /* Functions are in the order read, and then, with no offset, in the order of their new ids. */
    uint64_t left = def->offset ? def->offset : (uint64_t)def->id << 32;
    uint64_t right = begin->offset ? begin->offset : (uint64_t)begin->id << 32;
    return (left > right) - (left < right);
}

struct ir_function *ir_function_of(const struct ir_module *module, ir_id id)
{
    const struct ir_inst *def = ir_def(module, id);
    struct ir_function **found = NULL;
    if (def->op == SpvOpFunction)
        found = bsearch(def, module->functions.items, module->functions.count, array_item_size(&module->functions),
                        compare_function_id);
    if (!found)
        ir_malformed(module, def, "%%%u is used as a function", id);
    return *found;
}

const char *ir_string(const struct ir_module *module, const struct ir_inst *inst, uint32_t index)
{
    if (index >= inst->count || !memchr(inst->operands + index, 0, (inst->count - index) * sizeof(uint32_t)))
        ir_malformed(module, inst, "a string has no end");
    return (const char *)(inst->operands + index);
}

uint32_t ir_string_words(const char *string)
{
    return (uint32_t)(strlen(string) / sizeof(uint32_t)) + 1;
}

bool ir_has_opcode(const struct ir_module *module, bool (*is_wanted)(uint32_t op))
{
    for (uint32_t i = 0; i < COUNT_OF(module->opcodes); i++) {
        for (uint64_t bits = module->opcodes[i]; bits; bits &= bits - 1) {
            if (is_wanted(i * 64 + lowest_bit(bits)))
                return true;
        }
    }
    return false;
}

bool ir_has_import(const struct ir_module *module, const char *set)
{
    ir_foreach_in_section(inst, module, IR_IMPORTS) {
        if (inst->op == SpvOpExtInstImport && strcmp(ir_string(module, inst, 0), set) == 0)
            return true;
    }
    return false;
}

const char *ir_opcode_name(uint32_t op)
{
    const struct grammar_opcode *info = grammar_opcode(op);
    return info ? info->name : "OpUnknown";
}

bool ir_is_terminator(uint32_t op)
{
    switch (op) {
    case SpvOpBranch:
    case SpvOpBranchConditional:
    case SpvOpSwitch:
    case SpvOpReturn:
    case SpvOpReturnValue:
    case SpvOpUnreachable:
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR:
    case SpvOpEmitMeshTasksEXT:
    case SpvOpAbortKHR:
        return true;
    default:
        return false;
    }
}

/* NULL if `inst` is not from an extended set. */
static const struct ir_inst *import_of(const struct ir_module *module, const struct ir_inst *inst)
{
    if ((inst->op != SpvOpExtInst && inst->op != SpvOpExtInstWithForwardRefsKHR) || inst->count < 2)
        return NULL;
    const struct ir_inst *import = ir_operand_def(module, inst, 0);
    return import->op == SpvOpExtInstImport ? import : NULL;
}

bool ir_is_extended(const struct ir_module *module, const struct ir_inst *inst, const char *set)
{
    const struct ir_inst *import = import_of(module, inst);
    return import && strcmp((const char *)import->operands, set) == 0;
}

uint32_t ir_set_traits(const struct ir_module *module, const struct ir_inst *inst)
{
    const struct ir_inst *import = import_of(module, inst);
    return import ? module->ids.items[import->id].traits : 0;
}

bool ir_is_debug_note(const struct ir_module *module, const struct ir_inst *inst)
{
    return inst->op == SpvOpLine || inst->op == SpvOpNoLine || ir_set_traits(module, inst) & IR_SET_IS_DEBUG;
}

bool ir_has_capability(const struct ir_module *module, SpvCapability capability)
{
    return map_get(&module->capabilities, capability) != NULL;
}

struct ir_inst *ir_next_parameter(const struct ir_inst *previous)
{
    struct ir_inst *inst = previous->next;
    while (inst->op == SpvOpLine || inst->op == SpvOpNoLine || inst->op == SpvOpExtInst)
        inst = inst->next;
    return inst->op == SpvOpFunctionParameter ? inst : NULL;
}

struct ir_inst *ir_execution_mode(const struct ir_module *module, const struct ir_entry_point *entry,
                                  SpvExecutionMode mode)
{
    array_foreach(inst, &entry->function->modes) {
        if (ir_operand(module, *inst, 1) == mode)
            return *inst;
    }
    return NULL;
}

void ir_index_mode(struct ir_module *module, struct ir_inst *inst)
{
    struct ir_function *function = ir_function_of(module, ir_operand(module, inst, 0));
    arena_push(module->arena, &function->modes, inst);
    if (inst->offset && function->modes.count > MAX_MODES)
        ir_unsupported(module, inst, "%%%u has more than %d execution modes", function->begin->id, MAX_MODES);
}

uint32_t ir_interface_start(const struct ir_entry_point *entry)
{
    return 2 + ir_string_words(entry->name);
}

ir_id ir_new_id(struct ir_module *module)
{
    if (module->ids.count >= IR_MAX_ID_BOUND)
        ir_unsupported(module, NULL, "the result needs more than %d ids", IR_MAX_ID_BOUND);
    arena_push(module->arena, &module->ids, (struct ir_id_info){0});
    return (ir_id)module->ids.count - 1;
}

static void check_length(const struct ir_module *module, const struct ir_inst *inst, size_t more_words)
{
    if (ir_length(inst) + more_words > MAX_INSTRUCTION_WORDS)
        ir_unsupported(module, inst, "an instruction would be longer than %d words", MAX_INSTRUCTION_WORDS);
}

struct ir_inst *ir_new_inst(struct ir_module *module, uint32_t op, ir_id type, ir_id id, const uint32_t *operands,
                            size_t count)
{
    struct ir_inst *inst = arena_new(module->arena, struct ir_inst, 1);
    *inst = (struct ir_inst){.op = (uint16_t)op, .type = type, .id = id};
    check_length(module, inst, count);
    inst->count = (uint16_t)count;
    inst->operands = arena_copy(module->arena, operands, count, sizeof *operands);
    if (id)
        module->ids.items[id].def = inst;
    return inst;
}

void ir_insert_before(struct ir_inst *position, struct ir_inst *inst)
{
    inst->prev = position->prev;
    inst->next = position;
    inst->prev->next = inst;
    position->prev = inst;
}

void ir_unlink(struct ir_inst *inst)
{
    if (!inst->prev)
        return;
    inst->prev->next = inst->next;
    inst->next->prev = inst->prev;
    inst->prev = NULL;
}

void ir_append_operands(struct ir_module *module, struct ir_inst *inst, const uint32_t *words, size_t count)
{
    check_length(module, inst, count);
    uint32_t *operands = arena_new(module->arena, uint32_t, inst->count + count);
    for (size_t i = 0; i < inst->count + count; i++)
        operands[i] = i < inst->count ? inst->operands[i] : words[i - inst->count];
    inst->operands = operands;
    inst->count += (uint16_t)count;
}
