/* printf and assert: each debugPrintfEXT becomes a line in the ring that <spvsan/layout.h> describes, or, if its format
 * starts with "assert:", a fault. */
#include "instrument/checks/checks.h"

#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"
#include "instrument/emit/numbers.h"
#include "instrument/log/fault_sites.h"

#include <spirv/unified1/NonSemanticDebugPrintf.h>
#include <string.h>

#define PRINTF_SET "NonSemantic.DebugPrintf"
#define HEADER_WORD(member) ir_imm(b, MEMORY_INDEX(spvsan_printf_header, member, 1))
#define LINE_WORD(member) MEMORY_INDEX(spvsan_printf_line, member, 1)

enum {
    ROW_WORDS = 4,
    LINE_WORDS = sizeof(spvsan_printf_line) / sizeof(uint32_t),
};

struct line {
    ir_id words[LINE_WORDS];
    uint32_t count;
};

static void add_number(struct pass *pass, struct ir_builder *b, struct line *line, ir_id value)
{
    struct ir_module *module = b->module;
    const struct ir_inst *type = ir_type_of(module, value);
    if (type->op == SpvOpTypeBool) {
        line->words[line->count++] = ir_bits_if(b, value, 1);
    } else if (ir_widest_scalar(module, type) == sizeof(uint64_t)) {
        ir_id halves = ir_as_uvec(b, value, 2);
        line->words[line->count++] = ir_component(b, halves, 0);
        line->words[line->count++] = ir_component(b, halves, 1);
    } else {
        line->words[line->count++] = type->op == SpvOpTypeFloat ? float_bits(pass, b, value, 0) : ir_to_index(b, value);
    }
}

/* As a whole, since a vector of a storage-only type cannot be taken apart. */
static ir_id widen(struct pass *pass, struct ir_builder *b, ir_id value)
{
    struct ir_inst *type = ir_type_of(b->module, value);
    if (!ir_is_storage_only(b->module, type))
        return value;
    if (ir_scalar_type(b->module, type)->op == SpvOpTypeFloat)
        return float_to_single(b, value);
    return ir_emit(b, pass_is_signed(pass, value) ? SpvOpSConvert : SpvOpUConvert,
                   ir_type_uvec(b->module, ir_component_count(b->module, type)), value);
}

/* False if the line has no room for it. */
static bool add_argument(struct pass *pass, struct ir_builder *b, struct line *line, const struct ir_inst *argument)
{
    struct ir_module *module = b->module;
    struct ir_inst *type = ir_find(module, argument->type);
    bool is_number = type && (ir_is_scalar_type(type) || type->op == SpvOpTypeVector ||
                              (ir_is_pointer_type(type) && ir_widest_scalar(module, type)));
    bool is_wide = is_number && ir_widest_scalar(module, type) == sizeof(uint64_t);
    bool is_string = argument->op == SpvOpString;
    uint32_t count = is_number ? ir_component_count(module, type) : is_string;
    if (line->count + 1 + (count << is_wide) > LINE_WORDS)
        return false;
    uint32_t bytes = is_number && !ir_is_pointer_type(type) && ir_scalar_type(module, type)->op == SpvOpTypeInt
                         ? ir_widest_scalar(module, type) % 4
                         : 0;
    line->words[line->count++] =
        ir_imm(b, bytes << SPVSAN_PRINTF_BYTES_SHIFT | count | (is_wide ? SPVSAN_PRINTF_WIDE : 0) |
                      (is_string ? SPVSAN_PRINTF_STRING : 0));
    if (is_string)
        line->words[line->count++] = ir_imm(b, argument->offset);
    ir_id value = is_number ? widen(pass, b, argument->id) : 0;
    for (uint32_t i = 0; value && i < count; i++)
        add_number(pass, b, line, ir_component(b, value, i));
    return true;
}

static void describe_line(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, struct line *line)
{
    line->count = LINE_WORD(arguments);
    for (uint32_t i = 2; i < inst->count && add_argument(pass, b, line, ir_operand_def(b->module, inst, i));)
        i++;
    ir_id invocation = invocation_identity(pass, b);
    for (uint32_t i = 0; i < 4; i++)
        line->words[LINE_WORD(invocation) + i] = ir_component(b, invocation, i);
    ir_id record = memory_command_record(pass, b);
    line->words[LINE_WORD(command)] = memory_field(pass, b, record, spvsan_command_record, command, 1);
    line->words[LINE_WORD(shader)] = ir_imm(b, pass->params.shader_id);
    line->words[LINE_WORD(instruction)] = ir_imm(b, inst->offset);
    line->words[LINE_WORD(word_count)] = ir_imm(b, line->count);
    while (line->count % ROW_WORDS)
        line->words[line->count++] = ir_imm(b, 0);
}

static void write_line(struct pass *pass, struct ir_builder *b, ir_id log, ir_id capacity, struct line *line)
{
    uint32_t rows = line->count / ROW_WORDS;
    ir_id first = memory_atomic(pass, b, SpvOpAtomicIAdd, log, HEADER_WORD(claimed), ir_imm(b, rows));
    ir_id seal = ir_iadd_imm(b, first, SPVSAN_RECORD_SEAL);
    for (uint32_t i = LINE_WORD(seal) + 1; i < line->count; i++)
        seal = ir_iadd(b, ir_imul_imm(b, seal, SPVSAN_PRINTF_SEAL_FACTOR), line->words[i]);
    line->words[LINE_WORD(seal)] = seal;

    ir_id mask = ir_isub_imm(b, capacity, 1);
    for (uint32_t i = 0; i < rows; i++) {
        ir_id row = ir_iand(b, ir_iadd_imm(b, first, i), mask);
        row = ir_iadd_imm(b, row, sizeof(spvsan_printf_header) / sizeof(uint32_t) / ROW_WORDS);
        ir_id words = ir_uvec_of(b, &line->words[i * ROW_WORDS], ROW_WORDS);
        memory_write(pass, b, log, row, words);
    }
}

/* Room is reserved before a place is claimed, so a dropped line leaves no hole for the host to wait at. */
static void append_line(struct pass *pass, struct ir_builder *b, ir_id log, struct line *line)
{
    ir_id rows = ir_imm(b, line->count / ROW_WORDS);
    ir_id capacity = memory_read(pass, b, log, HEADER_WORD(capacity), 1);
    ir_id end = memory_atomic(pass, b, SpvOpAtomicIAdd, log, HEADER_WORD(reserved), rows);
    end = ir_iadd(b, end, rows);
    ir_id used = ir_isub(b, end, memory_read_live(pass, b, log, HEADER_WORD(released), 1));

    struct ir_if fits = ir_push_if(b, ir_sle(b, used, capacity));
    write_line(pass, b, log, capacity, line);
    ir_push_else(b, &fits);
    memory_atomic(pass, b, SpvOpAtomicISub, log, HEADER_WORD(reserved), rows);
    memory_atomic(pass, b, SpvOpAtomicIAdd, log, HEADER_WORD(dropped), ir_imm(b, 1));
    ir_pop_if(b, &fits);
}

static bool is_printf(const struct ir_module *module, const struct ir_inst *inst)
{
    return ir_is_extended(module, inst, PRINTF_SET) && inst->operands[1] == NonSemanticDebugPrintfDebugPrintf;
}

static void remove_call(struct ir_module *module, struct ir_inst *inst)
{
    ir_remove_decorations(module, inst->id);
    ir_unlink(inst);
}

static const struct ir_inst *format_of(const struct ir_module *module, const struct ir_inst *inst)
{
    const struct ir_inst *format = is_printf(module, inst) && inst->count > 2 ? ir_operand_def(module, inst, 2) : NULL;
    return format && format->op == SpvOpString ? format : NULL;
}

/* GLSL cannot join strings, so the headers' macro puts a call of its own before the one with the user's format. */
static struct ir_inst *call_announced_by(const struct ir_module *module, struct ir_inst *marker)
{
    struct ir_inst *inst = marker->next;
    while (inst->op != SpvOpFunctionEnd && !format_of(module, inst))
        inst = inst->next;
    return format_of(module, inst) ? inst : marker;
}

/* A record has room for the values' first few words. */
static void report_assertion(struct pass *pass, struct ir_inst *inst)
{
    struct ir_builder builder = ir_before(pass->module, inst), *b = &builder;
    const struct ir_inst *format = format_of(b->module, inst);
    struct fault fault = {inst,
                          {.kind = SPVSAN_KIND_ASSERT, .rule = RULE_ASSERT, .bias = format->offset},
                          ir_bool(b->module, pass_checks(pass, SPVSAN_KIND_ASSERT))};
    for (uint32_t i = 3, kept = 0; i < MIN(inst->count, 3 + SPVSAN_RECORD_OPERANDS); i++) {
        struct line line = {0};
        if (!add_argument(pass, b, &line, ir_operand_def(b->module, inst, i)) ||
            kept + line.count - 1 > SPVSAN_RECORD_OPERANDS)
            break;
        uint64_t tag = 0;
        ir_literal_value(b->module, line.words[0], &tag);
        fault.site.need |= (uint32_t)((tag & SPVSAN_PRINTF_COUNT_MASK) | (tag & SPVSAN_PRINTF_WIDE ? ASSERT_WIDE : 0))
                           << 8 * (i - 3);
        for (uint32_t word = 1; word < line.count; word++)
            fault.operands[kept++] = line.words[word];
    }
    report_fault(pass, b, &fault);
    remove_call(b->module, inst);
    pass->info->asserts = true;
}

void check_assertions(struct pass *pass)
{
    struct ir_module *module = pass->module;
    if (!(pass_checks(pass, SPVSAN_KIND_ASSERT) || pass_checks(pass, SPVSAN_KIND_PRINTF)) ||
        !ir_has_import(module, PRINTF_SET))
        return;
    ARRAY(struct ir_inst *) calls = {0};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (format_of(module, inst) && inst->block->function->index < pass->calls->count &&
            strncmp(ir_string(module, format_of(module, inst), 0), ASSERT_PREFIX, strlen(ASSERT_PREFIX)) == 0)
            arena_push(pass->arena, &calls, inst);
    }
    array_foreach(each, &calls) {
        const struct ir_inst *format = format_of(module, *each);
        if (!(*each)->prev) /* It was announced, and has the prefix too. */
            continue;
        struct ir_inst *call =
            strcmp(ir_string(module, format, 0), ASSERT_PREFIX "next") == 0 ? call_announced_by(module, *each) : *each;
        report_assertion(pass, call);
        if (call != *each)
            remove_call(module, *each);
    }
}

static void rewrite_call(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    if (!is_printf(b->module, inst))
        return;
    ir_id log = hoisted_context(pass, b, printf_log, 2);
    ir_id none = ir_null(b->module, ir_type_uvec(b->module, 2));
    struct ir_if has_log = ir_push_if(b, ir_any(b, ir_ine(b, log, none)));
    struct line line;
    describe_line(pass, b, inst, &line);
    append_line(pass, b, log, &line);
    ir_pop_if(b, &has_log);

    remove_call(b->module, inst);
    pass->info->prints = true;
}

void rewrite_printf(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_PRINTF) && ir_has_import(pass->module, PRINTF_SET))
        pass_each_instruction(pass, rewrite_call);
}
