/* A function needs one version for each distinct set of rules that its callers' stages hold against it. */
#include "analysis/calls.h"
#include "base/owner.h"
#include "legalize/edit.h"
#include "spirv/source.h"

#include <spvsan/legalize.h>
#include <string.h>

struct version {
    const struct ir_function *function;
    stage_rules against; /* Only those that the function, or one that it calls, falls under. */
    spvsan_stage stage;  /* Of the first entry point that needs this version. */
    struct ir_inst *begin;
};

struct function_facts {
    stage_rules rules; /* That it, or a function that it calls, falls under. */
    ARRAY(uint32_t) callers;
    bool claimed; /* Some version keeps the original's ids. */
};

struct legalizer {
    spvsan_legalized *result;
    const spvsan_legalize_params *params;
    struct ir_module *module;
    const struct call_graph *calls;
    struct function_facts *functions;
    ARRAY(struct version *) versions;
    struct map versions_by_key;
    struct version **entry_versions;
};

static void gather_facts(struct legalizer *legalizer)
{
    const struct ir_module *module = legalizer->module;
    struct arena *arena = module->arena;
    struct function_facts *facts = legalizer->functions =
        arena_new(arena, struct function_facts, module->functions.count);
    ARRAY(uint32_t) changed = {0};
    for (uint32_t i = 0; i < module->functions.count; i++) {
        ir_foreach_in_function(inst, module->functions.items[i])
            facts[i].rules |= stage_rules_for(module, inst);
        array_foreach(callee, &legalizer->calls->nodes[i].callees)
            arena_push(arena, &facts[(*callee)->index].callers, i);
        arena_push(arena, &changed, i);
    }
    while (changed.count) {
        struct function_facts *callee = &facts[changed.items[--changed.count]];
        array_foreach(caller, &callee->callers) {
            if (callee->rules & ~facts[*caller].rules)
                arena_push(arena, &changed, *caller);
            facts[*caller].rules |= callee->rules;
        }
    }
}

/* Finds or adds the version for a caller that may not have `against`. */
static struct version *version_of(struct legalizer *legalizer, const struct ir_function *function, stage_rules against,
                                  spvsan_stage stage)
{
    against &= legalizer->functions[function->index].rules;
    uint64_t key = (uint64_t)function->index << 32 | against;
    struct version *version = map_get(&legalizer->versions_by_key, key);
    if (!version) {
        version = arena_copy(legalizer->module->arena, &(struct version){function, against, stage}, 1, sizeof *version);
        map_put(&legalizer->versions_by_key, key, version);
        arena_push(legalizer->module->arena, &legalizer->versions, version);
    }
    return version;
}

static bool is_chosen(const spvsan_legalize_params *params, const struct ir_entry_point *entry)
{
    return (!params->entry_point || strcmp(params->entry_point, entry->name) == 0) &&
           (!params->stage || params->stage == entry->stage);
}

static void plan_versions(struct legalizer *legalizer)
{
    const struct ir_module *module = legalizer->module;
    const spvsan_legalize_params *params = legalizer->params;
    legalizer->entry_versions = arena_new(module->arena, struct version *, module->entry_points.count);
    bool any_chosen = !params->entry_point && !params->stage;
    for (size_t i = 0; i < module->entry_points.count; i++) {
        const struct ir_entry_point *entry = &module->entry_points.items[i];
        bool chosen = is_chosen(params, entry);
        any_chosen |= chosen;
        legalizer->entry_versions[i] =
            version_of(legalizer, entry->function, chosen ? stage_rules_against(module, entry) : 0, entry->stage);
    }
    if (!any_chosen)
        arena_fail(module->arena, SPVSAN_ERROR_ARGUMENT, "no entry point has the given name and stage");
    for (size_t i = 0; i < legalizer->versions.count; i++) {
        const struct version *caller = legalizer->versions.items[i];
        array_foreach(callee, &legalizer->calls->nodes[caller->function->index].callees)
            version_of(legalizer, *callee, caller->against, caller->stage);
    }
}

static int compare_places(const void *left, const void *right)
{
    const spvsan_illegal_instruction *a = left;
    const spvsan_illegal_instruction *b = right;
    if (a->location.word_offset != b->location.word_offset)
        return a->location.word_offset < b->location.word_offset ? -1 : 1;
    return (int)a->stage - (int)b->stage;
}

static void list_illegal_instructions(struct legalizer *legalizer)
{
    const struct ir_module *module = legalizer->module;
    const struct source_map *source = NULL;
    ARRAY(spvsan_illegal_instruction) found = {0};
    array_foreach(item, &legalizer->versions) {
        const struct version *version = *item;
        ir_foreach_in_function(inst, version->function) {
            stage_rules broken = version->against ? stage_rules_for(module, inst) & version->against : 0;
            if (!broken)
                continue;
            source = source ? source : source_map_build(module);
            spvsan_illegal_instruction illegal = {
                .location = source_describe(source, inst->offset),
                .stage = version->stage,
                .rule = stage_rule_in(broken)->text,
                .replacement = legalize_replacement_text(module, inst),
                .vuid = stage_rule_in(broken)->vuid,
            };
            arena_push(module->arena, &found, illegal);
        }
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_places);
    legalizer->result->instructions = found.items;
    legalizer->result->instruction_count = (uint32_t)found.count;
}

/* The original goes to the version that changes nothing, or else to the first. */
static void make_copies(struct legalizer *legalizer)
{
    array_foreach(version, &legalizer->versions)
        legalizer->functions[(*version)->function->index].claimed |= !(*version)->against;
    array_foreach(item, &legalizer->versions) {
        struct version *version = *item;
        bool *claimed = &legalizer->functions[version->function->index].claimed;
        bool copied = version->against && *claimed;
        version->begin =
            copied ? legalize_copy_function(legalizer->module, version->function) : version->function->begin;
        *claimed = true;
    }
}

static void rewrite(struct legalizer *legalizer)
{
    struct ir_module *module = legalizer->module;
    struct legalize_editor editor = {module, {module->arena}, {module->arena}};
    make_copies(legalizer);
    for (size_t i = 0; i < legalizer->versions.count; i++) {
        const struct version *version = legalizer->versions.items[i];
        if (!version->against)
            continue;
        struct map replacements = {module->arena};
        array_foreach(callee, &legalizer->calls->nodes[version->function->index].callees)
            map_put(&replacements, (*callee)->begin->id,
                    version_of(legalizer, *callee, version->against, version->stage)->begin);
        legalize_replace(&editor, version->begin, version->against, &replacements);
    }
    for (size_t i = 0; i < module->entry_points.count; i++) {
        const struct version *version = legalizer->entry_versions[i];
        if (version->begin != version->function->begin)
            legalize_move_entry_point(&editor, &module->entry_points.items[i], version->begin->id);
    }
    legalizer->result->words = ir_write(module, &legalizer->result->word_count);
}

static const char *reason_to_skip(const struct ir_module *module)
{
    if (ir_has_capability(module, SpvCapabilityKernel))
        return "a Kernel module has no shader stages";
    if (ir_has_capability(module, SpvCapabilityLinkage))
        return "the stages that will call a Linkage module are not known yet";
    return NULL;
}

static void legalize(struct arena *arena, const void *input, void *output)
{
    const spvsan_legalize_params *params = input;
    spvsan_legalized *result = output;
    if ((unsigned)params->stage >= SPVSAN_STAGE_COUNT)
        arena_fail(arena, SPVSAN_ERROR_ARGUMENT, "%u is no stage", params->stage);
    if (params->find_only && stage_rules_surely_hold(params->words, params->word_count, params->stage))
        return;
    struct ir_module *module = ir_read(arena, params->words, params->word_count);
    result->skipped = reason_to_skip(module);
    if (result->skipped)
        return;
    struct legalizer legalizer = {result, params, module, call_graph_build(module), .versions_by_key = {arena}};
    gather_facts(&legalizer);
    plan_versions(&legalizer);
    list_illegal_instructions(&legalizer);
    if (result->instruction_count && !params->find_only)
        rewrite(&legalizer);
}

spvsan_status spvsan_legalize(const spvsan_legalize_params *params, spvsan_legalized **result, spvsan_error *error)
{
    return owner_create(sizeof **result, legalize, params, result, error);
}

void spvsan_legalized_destroy(spvsan_legalized *result)
{
    if (result)
        free((void *)result->words);
    owner_destroy(result);
}
