/* Makes reports. A shader keeps only its original words, so what they say of the source is read again here. */
#include "report/module_cache.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/strings.h"
#include "report/draft.h"
#include "report/indirect.h"
#include "report/message.h"
#include "report/packed.h"
#include "report/wording.h"
#include "sites/kinds.h"
#include "spirv/disassemble.h"
#include "spirv/types.h"

#include <ctype.h>
#include <string.h>

enum {
    SPARE_BYTES = 1 << 20,
};

/* The name of the member of a struct variable that a pointer leads into, or NULL. */
static const char *member_name(const struct ir_module *module, ir_id variable, const struct ir_inst *pointer)
{
    const struct ir_inst *type = ir_pointee_type(module, variable);
    for (int depth = 0; type && type->op == SpvOpTypeStruct && pointer && depth < IR_MAX_NESTING; depth++) {
        uint64_t member = 0;
        if (!ir_is_plain_chain(pointer->op) || pointer->count < 2)
            break;
        if (pointer->operands[0] == variable && ir_literal_value(module, pointer->operands[1], &member))
            return ir_name(module, type->id, (uint32_t)member);
        pointer = ir_find(module, pointer->operands[0]);
    }
    return NULL;
}

/* glslang copies constant arrays and arguments to variables of its own, and an optimizer may leave a variable unnamed. */
static bool is_compilers_name(const char *name)
{
    return !name || strcmp(name, "indexable") == 0 || strcmp(name, "param") == 0;
}

/* The name of the array that a line indexes, if that is sure. */
static const char *name_table(const struct ir_module *module, const char *line)
{
    const char *assignment = line ? strstr(line, " = ") : NULL;
    const char *end = line ? strchr(assignment ? assignment : line, '[') : NULL, *start = end;
    while (start && start > line && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    if (start == end || strchr(end + 1, '['))
        return NULL;
    return memcpy(arena_new(module->arena, char, end - start + 1), start, (size_t)(end - start));
}

/* The source knows a block with no instance name only by its members. A fault inside a variable, as opposed to one
 * of its descriptor or range, is also best named by the member. */
static const char *name_variable(struct draft *draft, const struct ir_module *module, const struct ir_inst *inst)
{
    const char *name = source_variable_name(draft->evidence.source, draft->variable);
    const struct ir_inst *definition = ir_find(module, draft->variable);
    if (!definition || definition->op != SpvOpVariable || inst->count == 0)
        return name;
    if (definition->operands[0] == SpvStorageClassFunction && is_compilers_name(name) &&
        ir_is_array_type(ir_pointee_type(module, draft->variable)))
        return name_table(module, draft->report.source_line);
    const char *member = member_name(module, draft->variable, inst);
    member = member ? member : member_name(module, draft->variable, ir_find(module, inst->operands[0]));
    if (member && !ir_name(module, draft->variable, IR_WHOLE))
        return member;
    if (!member || !name || draft->evidence.hit->site.rule != RULE_MESSAGE)
        return name;
    char *path = arena_new(module->arena, char, strlen(name) + strlen(member) + 2);
    copy_string(copy_string(copy_string(path, name), "."), member);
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
    draft_find_places(draft, inst);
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
    draft_read_source(draft);
    draft->report.excerpt = text_string(&draft->excerpt);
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
    text_free(&draft->excerpt);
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
        .report = {.count = entry->count, .shader_hash = shader->info.hash, .varies = entry->varies},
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
        draft.report.fault.severity = is_printed_line(&finding->fault) ? SPVSAN_SEVERITY_INFO : SPVSAN_SEVERITY_WARNING;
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
