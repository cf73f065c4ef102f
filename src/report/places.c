/* The places in a shader that a report points to, beside its own. */
#include "base/hash.h"
#include "base/platform.h"
#include "report/draft.h"
#include "report/lines.h"
#include "report/wording.h"
#include "spirv/disassemble.h"
#include "spirv/grammar.h"

enum {
    SOURCE_FILE_LIMIT = 64 << 20,
    LINES_AROUND = 4,
    INSTRUCTIONS_AROUND = 2,
    LONGEST_LINE = 400,
};

static spvsan_place place_of(struct source_map *source, struct source_position position)
{
    return (spvsan_place){NULL,          position.function, position.file,
                          position.line, position.column,   source_text_at(source, position.file, position.line)};
}

/* Such as "OpFDiv of 0 and 0". */
static void describe_birth(struct text *text, const struct ir_module *module, const struct ir_inst *inst,
                           const struct site_hit *hit)
{
    const char *name =
        ir_is_extended(module, inst, "GLSL.std.450") ? grammar_extended_name("GLSL.std.450", inst->operands[1]) : NULL;
    text_printf(text, "the NaN was made by %s", name ? name : ir_opcode_name(inst->op));
    const enum site_operand operands[] = {OPERAND_ELEMENT, OPERAND_LIMIT};
    for (size_t i = 0;
         i < COUNT_OF(operands) && hit_knows(hit, operands[i]) && hit->operands[operands[i]] << 1 <= 0xFF000000; i++) {
        text_add(text, i ? " and " : " of ");
        add_float(text, hit->operands[operands[i]]);
    }
}

static void find_related(struct draft *draft, const struct ir_module *module, struct source_map *source)
{
    const struct site_hit *hit = draft->evidence.hit;
    uint32_t flags = hit ? hit->site.flags : 0;
    const char *role = flags & SITE_DETAIL_IS_USE            ? "use"
                       : flags & SITE_DETAIL_IS_BIRTH        ? "birth"
                       : flags & SITE_DETAIL_IS_OTHER_ACCESS ? "other-access"
                                                             : NULL;
    const struct ir_inst *inst =
        role && hit_knows(hit, OPERAND_DETAIL) ? source_instruction_at(source, hit->operands[OPERAND_DETAIL]) : NULL;
    if (!inst)
        return;
    spvsan_place *place = &draft->related[draft->report.related_count++];
    *place = place_of(source, source_locate(source, inst->offset));
    place->role = role;
    if (flags & SITE_DETAIL_IS_BIRTH)
        describe_birth(&draft->birth, module, inst, hit);
    place->detail = draft->birth.length ? text_string(&draft->birth)
                    : place->line       ? NULL
                                        : ir_disassemble(module, inst, IR_IDS_FRIENDLY);
    draft->report.related = draft->related;
}

static void add_frames(struct draft *draft, uint32_t offset)
{
    struct source_map *source = draft->module->source;
    struct source_position position = source_locate(source, offset);
    for (bool goes_on = true; goes_on && draft->report.stack_count < MAX_STACK;) {
        draft->stack[draft->report.stack_count++] = place_of(source, position);
        position = source_inliner(source, position);
        goes_on = position.line || position.function;
    }
}

static void find_stack(struct draft *draft, const struct ir_inst *inst)
{
    const struct evidence *evidence = &draft->evidence;
    draft->report.stack = draft->stack;
    add_frames(draft, inst->offset);
    const struct site *call = evidence->hit ? site_caller(evidence->shader, &evidence->hit->site) : NULL;
    for (int depth = 0; call && depth < IR_MAX_NESTING; depth++, call = site_caller(evidence->shader, call)) {
        draft->report.call_path = hash_bytes(&call->bias, sizeof call->bias, draft->report.call_path);
        add_frames(draft, call->bias);
    }
}

static uint32_t first_shown(uint32_t line)
{
    return line > LINES_AROUND ? line - LINES_AROUND : 1;
}

static void list_instructions(struct draft *draft, const struct ir_inst *inst)
{
    const struct ir_inst *each = inst;
    for (int i = 0; i < INSTRUCTIONS_AROUND && each->prev->offset; i++)
        each = each->prev;
    for (int after = 0; each->offset && after <= INSTRUCTIONS_AROUND; each = each->next) {
        text_printf(&draft->excerpt, "%s %.*s\n", each == inst ? ">" : " ", LONGEST_LINE,
                    ir_disassemble(draft->module->module, each, IR_IDS_FRIENDLY));
        after += after || each == inst;
    }
}

void draft_find_places(struct draft *draft, const struct ir_inst *inst)
{
    spvsan_report *report = &draft->report;
    find_stack(draft, inst);
    find_related(draft, draft->module->module, draft->module->source);
    if (!report->source_line) {
        list_instructions(draft, inst);
        return;
    }
    report->excerpt_line = first_shown(report->line);
    for (uint32_t line = report->excerpt_line; line - report->excerpt_line <= 2 * LINES_AROUND; line++) {
        const char *text = source_text_at(draft->module->source, report->file, line);
        if (text || line < report->line)
            text_printf(&draft->excerpt, "%.*s\n", LONGEST_LINE, text ? text : "");
    }
}

void draft_read_source(struct draft *draft)
{
    spvsan_report *report = &draft->report;
    size_t size = 0;
    if (report->source_line || !report->file || !report->line || !platform_is_regular_file(report->file) ||
        platform_read_file(report->file, SOURCE_FILE_LIMIT, &draft->source_file, &size) != 0)
        return;
    struct text excerpt = {0};
    struct lines lines = {draft->source_file};
    for (const char *text; (text = lines_next(&lines)) && lines.number <= (uint64_t)report->line + LINES_AROUND;) {
        report->source_line = lines.number == report->line ? text : report->source_line;
        if (lines.number >= first_shown(report->line))
            text_printf(&excerpt, "%.*s\n", LONGEST_LINE, text);
    }
    text_free(report->source_line ? &draft->excerpt : &excerpt);
    if (report->source_line) {
        draft->excerpt = excerpt;
        report->excerpt_line = first_shown(report->line);
    }
}
