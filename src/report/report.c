/* Makes reports. A shader keeps only its original words, so what they say of the source is read again here. */
#include "base/error.h"
#include "base/hash.h"
#include "base/platform.h"
#include "report/lines.h"
#include "report/message.h"
#include "report/packed.h"
#include "spirv/disassemble.h"
#include "spirv/types.h"

#include <string.h>

enum {
    SOURCE_FILE_LIMIT = 64 << 20
};

struct draft {
    spvsan_report report;
    const uint32_t *words;
    size_t word_count;
    ir_id variable;

    struct arena arena;
    struct evidence evidence;
    struct explanation explanation;
    void *source_file;
};

/* The name of the member of a struct variable that a pointer leads into, or NULL. */
static const char *member_name(const struct ir_module *module, ir_id variable, const struct ir_inst *pointer)
{
    const struct ir_inst *type = ir_pointee_type(module, variable);
    for (int depth = 0; type && type->op == SpvOpTypeStruct && pointer && depth < IR_MAX_NESTING; depth++) {
        uint64_t member = 0;
        if ((pointer->op != SpvOpAccessChain && pointer->op != SpvOpInBoundsAccessChain) || pointer->count < 2)
            break;
        if (pointer->operands[0] == variable && ir_literal_value(module, pointer->operands[1], &member))
            return ir_name(module, type->id, (uint32_t)member);
        pointer = ir_find(module, pointer->operands[0]);
    }
    return NULL;
}

/* The source knows a block with no instance name only by its members. A fault inside a variable, as opposed to one
 * of its descriptor or range, is also best named by the member. */
static const char *name_variable(struct draft *draft, const struct ir_module *module, const struct ir_inst *inst)
{
    const char *name = source_variable_name(draft->evidence.source, draft->variable);
    const struct ir_inst *definition = ir_find(module, draft->variable);
    if (!definition || definition->op != SpvOpVariable || inst->count == 0)
        return name;
    const char *member = member_name(module, draft->variable, inst);
    member = member ? member : member_name(module, draft->variable, ir_find(module, inst->operands[0]));
    if (member && !ir_name(module, draft->variable, IR_WHOLE))
        return member;
    if (!member || !name || draft->evidence.hit->site.rule != RULE_MESSAGE)
        return name;
    char *path = arena_new(&draft->arena, char, strlen(name) + strlen(member) + 2);
    stpcpy(stpcpy(stpcpy(path, name), "."), member);
    return path;
}

static void locate(struct arena *arena, void *data)
{
    struct draft *draft = data;
    spvsan_report *report = &draft->report;
    const struct ir_module *module = ir_read(arena, draft->words, draft->word_count);
    report->shader_hash = hash_bytes(module->words, module->word_count * sizeof(uint32_t), 0);
    struct source_map *source = source_map_build(module);
    draft->evidence.source = source;

    uint32_t offset = report->fault.word_offset;
    const struct ir_inst *inst = source_instruction_at(source, offset);
    if (!inst)
        return;
    struct source_position position = source_locate(source, offset);
    report->file = position.file;
    report->line = position.line;
    report->column = position.column;
    report->function = position.function;
    report->source_line = source_line_text(source, offset);
    report->instruction = ir_disassemble(module, inst, IR_IDS_FRIENDLY);
    report->variable = draft->variable ? name_variable(draft, module, inst) : NULL;
}

static void read_line_from_disk(struct draft *draft)
{
    spvsan_report *report = &draft->report;
    size_t size = 0;
    if (report->source_line || !report->file || !report->line || !platform_is_regular_file(report->file) ||
        platform_read_file(report->file, SOURCE_FILE_LIMIT, &draft->source_file, &size) != 0)
        return;
    struct lines lines = {draft->source_file};
    do {
        report->source_line = lines_next(&lines);
    } while (report->source_line && lines.number < report->line);
}

static void explain_draft(struct arena *arena, void *data)
{
    (void)arena;
    struct draft *draft = data;
    explain(&draft->evidence, &draft->explanation);
}

/* A module that cannot be read still gives a report, only one that says less. */
static bool fill(struct draft *draft)
{
    if (draft->words && arena_try(&draft->arena, locate, draft, NULL) == SPVSAN_ERROR_MEMORY)
        return false;
    read_line_from_disk(draft);
    if (draft->evidence.hit && arena_try(&draft->arena, explain_draft, draft, NULL) == SPVSAN_ERROR_MEMORY)
        return false;
    const struct explanation *explanation = &draft->explanation;
    draft->report.message = text_string(&explanation->message);
    draft->report.note = text_string(&explanation->note);
    draft->report.vuid = text_string(&explanation->vuid);
    return !explanation->message.failed && !explanation->note.failed && !explanation->vuid.failed;
}

static spvsan_status finish(struct draft *draft, const spvsan_report_context *context, spvsan_report **report,
                            spvsan_error *error)
{
    if (context)
        draft->report.context = *context;
    *report = fill(draft) ? report_pack(&draft->report, NULL) : NULL;
    text_free(&draft->explanation.message);
    text_free(&draft->explanation.note);
    text_free(&draft->explanation.vuid);
    free(draft->source_file);
    arena_free(&draft->arena);
    return *report ? SPVSAN_OK : error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
}

spvsan_status spvsan_report_create(const spvsan_shader *shader, const spvsan_log_entry *entry,
                                   const spvsan_report_context *context, spvsan_report **report, spvsan_error *error)
{
    *report = NULL;
    struct site_hit hit;
    struct draft draft = {
        .report = {.count = entry->count, .shader_hash = shader->info.hash},
        .words = shader->original,
        .word_count = shader->original_word_count,
        .evidence = {&hit, &entry->record, &draft.report},
    };
    if (!fault_read(shader, &entry->record, &hit, &draft.report.fault))
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the record is no fault of this shader");
    draft.variable = hit.site.variable;
    return finish(&draft, context, report, error);
}

spvsan_status spvsan_report_from_finding(const spvsan_finding *finding, const spvsan_report_context *context,
                                         spvsan_report **report, spvsan_error *error)
{
    *report = NULL;
    spvsan_kind kind = finding->fault.kind;
    if (!spvsan_kind_name(kind) || !finding->message)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "a finding needs a kind and a message");
    struct draft draft = {
        .report = {.fault = finding->fault, .count = 1},
        .words = finding->words,
        .word_count = finding->word_count,
    };
    if (kind == SPVSAN_KIND_UNCHECKED || kind == SPVSAN_KIND_PRINTF)
        draft.report.fault.severity = kind == SPVSAN_KIND_PRINTF ? SPVSAN_SEVERITY_INFO : SPVSAN_SEVERITY_WARNING;
    if (finding->words)
        draft.report.shader_hash = hash_bytes(finding->words, finding->word_count * sizeof(uint32_t), 0);
    text_add(&draft.explanation.message, finding->message);
    if (draft.report.fault.severity == SPVSAN_SEVERITY_ERROR)
        add_vuid(&draft.explanation.vuid, finding->vuid ? finding->vuid : vuid_of_kind(kind),
                 context ? context->command : NULL);
    return finish(&draft, context, report, error);
}
