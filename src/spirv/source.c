#include "spirv/source.h"

#include "spirv/disassemble.h"
#include "spirv/source_lines.h"
#include "spirv/types.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>
#include <string.h>

#define DEBUG_INFO(name) NonSemanticShaderDebugInfo100##name

enum {
    SOURCE_BUDGET_PER_WORD = 16 /* Bytes: four times the module's size. */
};

struct located {
    const struct ir_inst *inst;
    struct source_position position;
};

struct source_map {
    const struct ir_module *module;
    ARRAY(struct located) instructions; /* In rising order of offset. */
    /* By id. A string has its text, a debug source its file, a scope its function, anything else its own name. */
    struct map names;
    struct map files; /* By scope. */
    struct source_lines lines;
};

/* What is in force at one point of the module. */
struct walk {
    struct source_map *map;
    struct source_position core_line;
    struct source_position debug_line;
    ir_id inlined_at;
    const char *scope;
    const char *function;
    ir_id debug_set;
};

static ir_id operand_or_none(const struct ir_inst *inst, uint32_t index)
{
    return index < inst->count ? inst->operands[index] : 0;
}

/* Of an extended instruction. */
static ir_id argument(const struct ir_inst *inst, uint32_t index)
{
    return operand_or_none(inst, 2 + index);
}

static const char *name_of(const struct source_map *map, ir_id id)
{
    return map_get(&map->names, id);
}

static void set_name(struct source_map *map, ir_id id, const char *name)
{
    if (id && name && *name)
        map_put(&map->names, id, (void *)name);
}

static uint32_t number_of(const struct source_map *map, ir_id id)
{
    const struct ir_inst *constant = ir_find(map->module, id);
    return constant && constant->op == SpvOpConstant ? operand_or_none(constant, 0) : 0;
}

static const char *without_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : name;
}

/* glslang appends a function's signature and marks an HLSL entry point with '@'; DXC marks it with "src.". */
static const char *plain_function_name(const struct source_map *map, const char *name)
{
    enum {
        LONGEST_NAME = 1024
    };
    if (!name)
        return NULL;
    name = without_prefix(without_prefix(name, "@"), "src.");
    const char *signature = memchr(name, '(', strnlen(name, LONGEST_NAME));
    if (!signature || signature == name)
        return name;
    size_t length = (size_t)(signature - name);
    return memcpy(arena_new(map->module->arena, char, length + 1), name, length);
}

static void add_source(struct source_map *map, const char *file, const char *text)
{
    arena_push(map->module->arena, &map->lines.pieces, (struct source_piece){file, text ? text : ""});
}

static void add_source_file(struct source_map *map, const char *file, const char *text)
{
    add_source(map, file ? file : "", text);
}

static void set_file(struct source_map *map, ir_id scope, ir_id source)
{
    if (name_of(map, source))
        map_put(&map->files, scope, (void *)name_of(map, source));
}

static void read_debug_info(struct walk *walk, const struct ir_inst *inst)
{
    struct source_map *map = walk->map;
    const char *first = name_of(map, argument(inst, 0));
    switch (operand_or_none(inst, 1)) {
    case DEBUG_INFO(DebugSource):
        add_source_file(map, first, name_of(map, argument(inst, 1)));
        set_name(map, inst->id, first);
        break;
    case DEBUG_INFO(DebugSourceContinued):
        add_source(map, NULL, first);
        break;
    case DEBUG_INFO(DebugFunction):
        set_name(map, inst->id, plain_function_name(map, first));
        set_file(map, inst->id, argument(inst, 2));
        break;
    case DEBUG_INFO(DebugLexicalBlock):
        set_name(map, inst->id, name_of(map, argument(inst, 3)));
        set_file(map, inst->id, argument(inst, 0));
        break;
    case DEBUG_INFO(DebugLexicalBlockDiscriminator):
        set_name(map, inst->id, name_of(map, argument(inst, 2)));
        set_file(map, inst->id, argument(inst, 0));
        break;
    case DEBUG_INFO(DebugTypeComposite):
    case DEBUG_INFO(DebugLocalVariable):
        set_name(map, inst->id, first);
        break;
    case DEBUG_INFO(DebugGlobalVariable):
        set_name(map, argument(inst, 7), first ? first : name_of(map, argument(inst, 1)));
        break;
    case DEBUG_INFO(DebugDeclare):
        set_name(map, argument(inst, 1), first);
        break;
    case DEBUG_INFO(DebugFunctionDefinition):
        walk->function = first ? first : walk->function;
        break;
    case DEBUG_INFO(DebugScope):
        walk->scope = first;
        walk->inlined_at = argument(inst, 1);
        break;
    case DEBUG_INFO(DebugNoScope):
        walk->scope = NULL;
        break;
    case DEBUG_INFO(DebugLine):
        walk->debug_line =
            (struct source_position){first, number_of(map, argument(inst, 1)), number_of(map, argument(inst, 3))};
        break;
    case DEBUG_INFO(DebugNoLine):
        walk->debug_line = (struct source_position){0};
        break;
    default:
        break;
    }
}

static void read_instruction(struct walk *walk, const struct ir_inst *inst)
{
    struct source_map *map = walk->map;
    const struct ir_module *module = map->module;
    switch (inst->op) {
    case SpvOpExtInstImport:
        if (ir_is_debug_info_set(ir_string(module, inst, 0)))
            walk->debug_set = inst->id;
        break;
    case SpvOpString:
        set_name(map, inst->id, ir_string(module, inst, 0));
        break;
    case SpvOpSource:
        add_source_file(map, name_of(map, operand_or_none(inst, 2)),
                        inst->count > 3 ? ir_string(module, inst, 3) : NULL);
        break;
    case SpvOpSourceContinued:
        add_source(map, NULL, ir_string(module, inst, 0));
        break;
    case SpvOpLine:
        walk->core_line = (struct source_position){name_of(map, operand_or_none(inst, 0)), operand_or_none(inst, 1),
                                                   operand_or_none(inst, 2)};
        break;
    case SpvOpNoLine:
        walk->core_line = (struct source_position){0};
        break;
    case SpvOpFunction:
        walk->function = plain_function_name(map, ir_name(module, inst->id, IR_WHOLE));
        walk->function = walk->function ? walk->function : name_of(map, inst->id);
        break;
    case SpvOpExtInst:
    case SpvOpExtInstWithForwardRefsKHR:
        if (walk->debug_set && operand_or_none(inst, 0) == walk->debug_set)
            read_debug_info(walk, inst);
        break;
    default:
        break;
    }
}

static void locate(struct walk *walk, const struct ir_inst *inst)
{
    read_instruction(walk, inst);
    struct source_position position = walk->debug_line.line ? walk->debug_line : walk->core_line;
    if (!position.line)
        position = (struct source_position){0};
    position.function = walk->scope ? walk->scope : walk->function;
    position.inlined_at = walk->scope ? walk->inlined_at : 0;
    arena_push(walk->map->module->arena, &walk->map->instructions, (struct located){inst, position});

    /* Lines and scopes end with their block. */
    if (ir_is_terminator(inst->op) || inst->op == SpvOpFunctionEnd) {
        walk->core_line = walk->debug_line = (struct source_position){0};
        walk->scope = NULL;
    }
    if (inst->op == SpvOpFunctionEnd)
        walk->function = NULL;
}

struct source_map *source_map_build(const struct ir_module *module)
{
    struct source_map *map = arena_new(module->arena, struct source_map, 1);
    map->module = module;
    map->names.arena = map->files.arena = map->lines.by_position.arena = module->arena;
    map->lines.budget = module->word_count * SOURCE_BUDGET_PER_WORD;
    array_foreach(entry, &module->entry_points)
        set_name(map, entry->function->begin->id, entry->name);

    struct walk walk = {map};
    for (enum ir_section section = 0; section < IR_SECTION_COUNT; section++) {
        ir_foreach_in_section(inst, module, section) {
            if (inst->offset)
                locate(&walk, inst);
        }
    }
    return map;
}

static int compare_offset(const void *wanted, const void *candidate)
{
    uint32_t offset = *(const uint32_t *)wanted;
    uint32_t other = ((const struct located *)candidate)->inst->offset;
    return (offset > other) - (offset < other);
}

static struct located find(const struct source_map *map, uint32_t word_offset)
{
    const struct located *found = NULL;
    if (map->instructions.count)
        found = bsearch(&word_offset, map->instructions.items, map->instructions.count, sizeof *found, compare_offset);
    return found ? *found : (struct located){0};
}

const struct ir_inst *source_instruction_at(const struct source_map *map, uint32_t word_offset)
{
    return find(map, word_offset).inst;
}

struct source_position source_locate(const struct source_map *map, uint32_t word_offset)
{
    return find(map, word_offset).position;
}

spvsan_location source_describe(const struct source_map *map, uint32_t word_offset)
{
    struct located found = find(map, word_offset);
    if (!found.inst)
        ir_malformed(map->module, NULL, "no instruction starts at word %u", word_offset);
    return (spvsan_location){
        .word_offset = word_offset,
        .opcode = ir_opcode_name(found.inst->op),
        .instruction = ir_disassemble(map->module, found.inst, IR_IDS_FRIENDLY),
        .file = found.position.file,
        .line = found.position.line,
        .column = found.position.column,
        .function = found.position.function,
    };
}

struct source_position source_inliner(const struct source_map *map, struct source_position position)
{
    const struct ir_inst *call = ir_find(map->module, position.inlined_at);
    if (!call || call->op != SpvOpExtInst || operand_or_none(call, 1) != DEBUG_INFO(DebugInlinedAt))
        return (struct source_position){0};
    return (struct source_position){map_get(&map->files, argument(call, 1)), number_of(map, argument(call, 0)), 0,
                                    name_of(map, argument(call, 1)), argument(call, 2)};
}

const char *source_text_at(struct source_map *map, const char *file, uint32_t line)
{
    return line ? source_lines_find(&map->lines, file ? file : "", line) : NULL;
}

const char *source_line_text(struct source_map *map, uint32_t word_offset)
{
    struct source_position position = source_locate(map, word_offset);
    return source_text_at(map, position.file, position.line);
}

static const char *block_name(const struct ir_module *module, const struct ir_inst *variable)
{
    const struct ir_inst *pointer = ir_find(module, variable->type);
    if (!pointer || !ir_is_pointer_type(pointer))
        return NULL;
    const struct ir_inst *type = ir_pointee_type(module, variable->id);
    for (int depth = 0; type && ir_is_array_type(type) && depth < IR_MAX_NESTING; depth++)
        type = ir_find(module, operand_or_none(type, 0));
    /* Any other struct is only the type of the elements, which many variables may share. */
    bool is_block = type && (ir_decoration(module, type->id, IR_WHOLE, SpvDecorationBlock) ||
                             ir_decoration(module, type->id, IR_WHOLE, SpvDecorationBufferBlock));
    const char *name = is_block ? ir_name(module, type->id, IR_WHOLE) : NULL;
    return name ? without_prefix(name, "type.") : NULL;
}

const char *source_variable_name(const struct source_map *map, ir_id variable)
{
    const struct ir_inst *inst = ir_find(map->module, variable);
    if (!inst)
        return NULL;
    const char *name = name_of(map, variable);
    name = name ? name : ir_name(map->module, variable, IR_WHOLE);
    return name ? name : block_name(map->module, inst);
}
