/* Makes reports. A shader keeps only its original words, so what they say of the source is read again here. */
#include "report/module_cache.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/platform.h"
#include "report/indirect.h"
#include "report/lines.h"
#include "report/message.h"
#include "report/packed.h"
#include "report/wording.h"
#include "sites/kinds.h"
#include "spirv/disassemble.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

#include <string.h>

enum {
    SOURCE_FILE_LIMIT = 64 << 20,
    SPARE_BYTES = 1 << 20,
};

struct draft {
    spvsan_report report;
    ir_id variable;

    struct cached_module *module; /* NULL if there is none. */
    struct evidence evidence;
    struct explanation explanation;
    void *source_file;
    spvsan_place related[2];
    struct text birth;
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
    char *path = arena_new(module->arena, char, strlen(name) + strlen(member) + 2);
    stpcpy(stpcpy(stpcpy(path, name), "."), member);
    return path;
}

struct reading {
    struct cached_module *cached;
    const uint32_t *words;
    size_t word_count;
};

static void read_module(struct arena *arena, void *data)
{
    const struct reading *reading = data;
    const uint32_t *words = arena_copy(arena, reading->words, reading->word_count, sizeof *words);
    const struct ir_module *module = ir_read(arena, words, reading->word_count);
    reading->cached->source = source_map_build(module);
    reading->cached->module = module;
}

static void forget_module(struct cached_module *cached)
{
    arena_free(&cached->arena);
    *cached = (struct cached_module){0};
}

void module_cache_free(struct module_cache *cache)
{
    for (size_t i = 0; i < CACHED_MODULES; i++)
        forget_module(&cache->modules[i]);
}

/* NULL if there is no memory. What each report adds to a module's arena goes when that has doubled. */
static struct cached_module *find_module(struct module_cache *cache, uint64_t hash, const uint32_t *words, size_t count)
{
    struct cached_module *cached = NULL;
    for (size_t i = 0; i < CACHED_MODULES; i++)
        cached = cache->modules[i].hash == hash ? &cache->modules[i] : cached;
    if (cached && cached->arena.total < 2 * cached->first_total + SPARE_BYTES)
        return cached;
    cached = cached ? cached : &cache->modules[cache->next++ % CACHED_MODULES];
    forget_module(cached);
    if (arena_try(&cached->arena, read_module, &(struct reading){cached, words, count}, NULL) == SPVSAN_ERROR_MEMORY)
        return NULL;
    cached->hash = hash;
    cached->first_total = cached->arena.total;
    return cached;
}

static spvsan_place place_at(struct source_map *source, uint32_t offset)
{
    struct source_position position = source_locate(source, offset);
    return (spvsan_place){NULL,          position.function, position.file,
                          position.line, position.column,   source_line_text(source, offset)};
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
    *place = place_at(source, inst->offset);
    place->role = role;
    if (flags & SITE_DETAIL_IS_BIRTH)
        describe_birth(&draft->birth, module, inst, hit);
    place->detail = draft->birth.length ? text_string(&draft->birth)
                    : place->line       ? NULL
                                        : ir_disassemble(module, inst, IR_IDS_FRIENDLY);
    draft->report.related = draft->related;
}

static void locate(struct arena *arena, void *data)
{
    (void)arena;
    struct draft *draft = data;
    spvsan_report *report = &draft->report;
    const struct ir_module *module = draft->module->module;
    struct source_map *source = draft->module->source;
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
    find_related(draft, module, source);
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
    struct arena *arena = draft->module ? &draft->module->arena : NULL;
    if (arena && draft->module->module && arena_try(arena, locate, draft, NULL) == SPVSAN_ERROR_MEMORY)
        return false;
    read_line_from_disk(draft);
    if (draft->evidence.hit && arena_try(arena, explain_draft, draft, NULL) == SPVSAN_ERROR_MEMORY)
        return false;
    const struct explanation *explanation = &draft->explanation;
    draft->report.message = text_string(&explanation->message);
    draft->report.note = text_string(&explanation->note);
    draft->report.vuid = text_string(&explanation->vuid);
    return !explanation->message.failed && !explanation->note.failed && !explanation->vuid.failed;
}

static spvsan_status finish(struct draft *draft, const spvsan_report_context *context, spvsan_report **report)
{
    if (context)
        draft->report.context = *context;
    bool is_filled = fill(draft);
    if (draft->report.context.related) {
        draft->related[draft->report.related_count++] = *draft->report.context.related;
        draft->report.related = draft->related;
        draft->report.context.related = NULL;
    }
    *report = is_filled ? report_pack(&draft->report, NULL) : NULL;
    text_free(&draft->explanation.message);
    text_free(&draft->explanation.note);
    text_free(&draft->explanation.vuid);
    text_free(&draft->birth);
    free(draft->source_file);
    return *report ? SPVSAN_OK : SPVSAN_ERROR_MEMORY;
}

/* An address that is nearer to 0 than to any buffer has nothing to do with that buffer. */
static bool is_null_pointer(const spvsan_fault *fault, const spvsan_report_context *context)
{
    if (!(fault->has & SPVSAN_HAS_ADDRESS) || fault->kind == SPVSAN_KIND_ADDRESS_FREED)
        return false;
    uint64_t from_null = MIN(fault->address, -fault->address);
    uint64_t start = context->buffer_address;
    uint64_t from_buffer = fault->address < start ? start - fault->address : fault->address - start;
    return from_null < 1U << SPVSAN_PAGE_BITS ||
           (context->buffer_size && from_null <= UINT32_MAX && from_null < from_buffer / 2);
}

spvsan_status report_of_entry(struct module_cache *cache, const spvsan_shader *shader, const spvsan_log_entry *entry,
                              const spvsan_report_context *context, spvsan_report **report)
{
    *report = NULL;
    if (is_indirect_record(&entry->record)) {
        struct text message = {0};
        spvsan_finding finding = indirect_finding(entry, &message);
        spvsan_status status = report_of_finding(cache, &finding, 0, context, report);
        if (*report)
            (*report)->count = entry->count;
        text_free(&message);
        return status;
    }
    if (!shader)
        return SPVSAN_ERROR_MALFORMED;
    struct site_hit hit;
    struct draft draft = {
        .report = {.count = entry->count, .shader_hash = shader->info.hash},
        .evidence = {&hit, &entry->record, &draft.report, shader},
    };
    if (!fault_read(shader, &entry->record, &hit, &draft.report.fault))
        return SPVSAN_ERROR_ARGUMENT;
    draft.module = find_module(cache, shader->info.hash, shader->original, shader->original_word_count);
    if (!draft.module)
        return SPVSAN_ERROR_MEMORY;
    draft.variable = hit.site.variable;
    spvsan_report_context own = context ? *context : (spvsan_report_context){0};
    draft.evidence.is_null = is_null_pointer(&draft.report.fault, &own);
    if (draft.evidence.is_null) {
        own.resource = NULL;
        own.buffer_address = own.buffer_size = 0;
    }
    return finish(&draft, &own, report);
}

spvsan_status report_of_finding(struct module_cache *cache, const spvsan_finding *finding, uint64_t hash,
                                const spvsan_report_context *context, spvsan_report **report)
{
    *report = NULL;
    spvsan_kind kind = finding->fault.kind;
    if (!spvsan_kind_name(kind) || !finding->message)
        return SPVSAN_ERROR_ARGUMENT;
    struct draft draft = {.report = {.fault = finding->fault, .count = 1}};
    if (kind == SPVSAN_KIND_UNCHECKED || kind == SPVSAN_KIND_PRINTF)
        draft.report.fault.severity = kind == SPVSAN_KIND_PRINTF ? SPVSAN_SEVERITY_INFO : SPVSAN_SEVERITY_WARNING;
    if (finding->words) {
        hash = hash ? hash : hash_bytes(finding->words, finding->word_count * sizeof(uint32_t), 0);
        draft.module = find_module(cache, hash, finding->words, finding->word_count);
        if (!draft.module)
            return SPVSAN_ERROR_MEMORY;
        /* The hash is that of the words in the host's byte order. */
        const struct ir_module *module = draft.module->module;
        bool is_swapped = module && module->words[0] != finding->words[0];
        draft.report.shader_hash =
            is_swapped ? hash_bytes(module->words, module->word_count * sizeof(uint32_t), 0) : hash;
    }
    text_add(&draft.explanation.message, finding->message);
    if (draft.report.fault.severity == SPVSAN_SEVERITY_ERROR)
        add_vuid(&draft.explanation.vuid, finding->vuid ? finding->vuid : vuid_of_kind(kind),
                 context ? context->command : NULL);
    return finish(&draft, context, report);
}

/* Ends a public call, which had a cache to itself. */
static spvsan_status conclude(struct module_cache *cache, spvsan_status status, const char *misuse, spvsan_error *error)
{
    module_cache_free(cache);
    return status == SPVSAN_OK
               ? status
               : error_set(error, status, "%s", status == SPVSAN_ERROR_MEMORY ? "out of memory" : misuse);
}

spvsan_status spvsan_report_create(const spvsan_shader *shader, const spvsan_log_entry *entry,
                                   const spvsan_report_context *context, spvsan_report **report, spvsan_error *error)
{
    struct module_cache cache = {0};
    return conclude(&cache, report_of_entry(&cache, shader, entry, context, report),
                    "the record is no fault of this shader", error);
}

spvsan_status spvsan_report_from_finding(const spvsan_finding *finding, const spvsan_report_context *context,
                                         spvsan_report **report, spvsan_error *error)
{
    struct module_cache cache = {0};
    return conclude(&cache, report_of_finding(&cache, finding, 0, context, report),
                    "a finding needs a kind and a message", error);
}
