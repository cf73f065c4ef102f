/* The list of passes. */
#include "analysis/pointer_trace.h"
#include "analysis/uniformity.h"
#include "base/error.h"
#include "base/hash.h"
#include "instrument/checks/checks.h"
#include "instrument/core/copies.h"
#include "instrument/core/params.h"
#include "instrument/emit/carry.h"
#include "instrument/emit/invocation.h"
#include "instrument/emit/loop_exit.h"
#include "instrument/emit/memory.h"
#include "instrument/emit/small_types.h"
#include "instrument/entry.h"
#include "instrument/log/call_paths.h"
#include "instrument/optimize/early_tests.h"
#include "instrument/optimize/fast_path.h"
#include "instrument/quirks/code_size.h"
#include "instrument/quirks/guard_padding.h"
#include "instrument/quirks/quirks.h"
#include "instrument/quirks/unrolling.h"
#include "instrument/resolve/heap.h"
#include "instrument/resolve/mappings.h"
#include "instrument/resolve/robust_load.h"
#include "instrument/resolve/root.h"
#include "instrument/shadow/tags.h"
#include "spirv/validate.h"

#include <string.h>

enum {
    DEFAULT_ROOT_OFFSET = 120
};

struct job {
    const spvsan_instrument_params *params;
    spvsan_kinds omitted;
    spvsan_shader *shader;
    bool is_too_large;
};

static bool is_demotion(uint32_t op)
{
    return op == SpvOpDemoteToHelperInvocation;
}

/* Zink leaves the capability out, and drivers accept that. The checks tell by it whether there can be new helpers. */
static void declare_demotion(struct pass *pass)
{
    if (ir_has_opcode(pass->module, is_demotion))
        ir_require_capability(pass->module, SpvCapabilityDemoteToHelperInvocation);
}

static void repair_blocks(struct pass *pass)
{
    ir_repair_blocks(pass->module);
}

static void analyse(struct pass *pass)
{
    struct ir_module *module = pass->module;
    const spvsan_instrument_params *params = &pass->params;
    pass->constants = constants_fold(module, params->specialized, params->constants, params->constant_count);
    pass->calls = call_graph_build(module);
    pass->flow = flow_build(module);
    pass->ranges = ranges_build(module, pass->constants, pass->flow, params->subgroup_size);
    pass->pointers = pointers_trace(module, pass->calls);
    pass->layouts = (struct layouts){module, pass->constants, {.arena = pass->arena}};
    pass->leaves = (struct leaves){module, pass->constants, {pass->arena}};
    pass->accesses = accesses_collect(module, pass->calls, pass->flow, pass->pointers);
    pass->uniformities = uniformities_find(module, pass->flow, pass->ranges, pass->pointers);
    mappings_init(pass);
    quirks_choose(pass);
    descriptor_init(pass);
    robust_loads_choose(pass);
    padding_init(pass);
    root_plan(pass);
    for (uint32_t axis = 0; axis < 3; axis++)
        constant_workgroup_size(pass->constants, &module->entry_points.items[0], axis,
                                &pass->info->workgroup_size[axis]);
}

#define RUN(step) (step(pass), SPVSAN_VALIDATE ? ir_validate(pass->module, &validation, #step) : (void)0)

/* False if the module is best left as it is. */
static bool run_passes(struct pass *pass)
{
    struct ir_validation validation = {0};
    RUN(entry_select);
    RUN(split_copies);
    RUN(declare_demotion);
    analyse(pass);
    code_size_note_flow(pass);
    RUN(allow_small_types);

    RUN(check_barriers); /* Its analysis wants the branches as they were. */
    RUN(check_loops);
    RUN(check_meshes); /* It traces values to their sources, which later guards would hide. */

    RUN(check_shared_memory);
    RUN(check_memory_races);
    RUN(check_memory_state);
    RUN(check_local_variables);
    RUN(check_lanes);
    RUN(check_domains);
    RUN(check_non_finite_values);
    RUN(check_uses);
    RUN(tags_follow);
    RUN(add_fast_paths);
    RUN(check_accesses);
    RUN(heap_redirect_indices);
    RUN(check_uniform_indices);
    RUN(check_vector_indices);
    RUN(check_vertex_fetches);
    RUN(check_rays);
    RUN(check_arithmetic);
    RUN(check_assertions);
    RUN(rewrite_printf);
    RUN(carry_finish);
    note_effects(pass);
    if (!pass_fault_sites(pass)->pending.count && !memory_is_used(pass) && !pass->info->moved_push_bytes)
        return false;

    RUN(invocation_vary_addresses);
    RUN(limit_unrolling);
    RUN(fault_sites_finish);
    RUN(fault_sites_emit_updates);
    RUN(loop_exits_finish);
    RUN(root_make_room);
    RUN(keep_early_tests);
    RUN(entry_wrap);
    RUN(drop_debug_info);
    RUN(repair_blocks);
    return true;
}

static void *keep(struct arena *arena, const void *items, size_t count, size_t size)
{
    if (count == 0)
        return NULL;
    void *copy = calloc(count, size);
    if (!copy)
        arena_fail(arena, SPVSAN_ERROR_MEMORY, "out of memory");
    return memcpy(copy, items, count * size);
}

static void keep_results(const struct pass *pass, spvsan_shader *shader)
{
    const struct ir_module *module = pass->module;
    struct fault_sites *all = pass_fault_sites(pass);
    size_t call_count;
    for (const struct site *calls = call_paths_table(pass, &call_count); call_count;)
        arena_push(pass->arena, &all->sites, calls[--call_count]);
    spvsan_shader_info *info = &shader->info;
    info->id = pass->params.shader_id;
    info->site_count = all->instruction_count;
    info->tracked_sets = info->needs_root ? info->tracked_sets : 0;
    info->uses_heaps = pass->params.heaps;
    info->gaps = keep(pass->arena, pass->gaps.items, pass->gaps.count, sizeof(spvsan_gap));
    info->gap_count = (uint32_t)pass->gaps.count;
    shader->original = keep(pass->arena, module->words, module->word_count, sizeof(uint32_t));
    shader->original_word_count = info->word_count = module->word_count;
    shader->sites = keep(pass->arena, all->sites.items, all->sites.count, sizeof(struct site));
    shader->site_count = (uint32_t)all->sites.count;
    shader->resources = keep(pass->arena, all->resources.items, all->resources.count, sizeof(struct site_resource));
    shader->resource_count = (uint32_t)all->resources.count;
    info->words = info->needs_root ? ir_write(module, &info->word_count)
                                   : keep(pass->arena, module->words, module->word_count, sizeof(uint32_t));
}

#define OMISSION(kind, name, is_default, rule, help)                                                                   \
    "with " name ", it would have more code than the driver can compile",

static void note_omissions(struct pass *pass)
{
    static const char *const reasons[] = {SPVSAN_KIND_TABLE(OMISSION)};
    for (spvsan_kinds left = pass->info->omitted_checks; left; left &= left - 1)
        arena_push(pass->arena, &pass->gaps, ((spvsan_gap){.reason = reasons[lowest_bit(left)]}));
}

static spvsan_kinds checks_of(const spvsan_instrument_params *params)
{
    return params->checks ? params->checks : SPVSAN_KINDS_DEFAULT;
}

static void instrument(struct arena *arena, void *data)
{
    struct job *job = data;
    struct ir_module *module = ir_read(arena, job->params->words, job->params->word_count);
    if (module->unknown)
        ir_unsupported(module, module->unknown, "opcode %u is newer than this version of spvsan", module->unknown->op);

    struct pass pass = {module, arena, *job->params, .states = &(struct map){arena}, .info = &job->shader->info};
    spvsan_instrument_params *params = &pass.params;
    spvsan_shader_info *info = &job->shader->info;
    info->hash = hash_bytes(module->words, module->word_count * sizeof(uint32_t), 0);
    params->checks = checks_of(params);
    params->root_offset = params->root_offset ? params->root_offset : DEFAULT_ROOT_OFFSET;
    params->loop_limit_ms = MIN(params->loop_limit_ms, INT32_MAX);
    params->shader_id = params->shader_id ? params->shader_id : MAX((uint32_t)params_hash(params, info->hash), 1);
    info->omitted_checks = job->omitted;
    params->checks &= ~job->omitted;
    info->needs_root = run_passes(&pass);
    job->is_too_large = info->needs_root && !code_size_fit(&pass);
    note_omissions(&pass);
    keep_results(&pass, job->shader);
}

/* Replaces the job's shader. */
static spvsan_status attempt(struct job *job, spvsan_kinds omitted, spvsan_error *error)
{
    spvsan_shader_destroy(job->shader);
    *job = (struct job){job->params, omitted, calloc(1, sizeof(spvsan_shader))};
    if (!job->shader)
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    struct arena arena = {0};
    spvsan_status status = arena_try(&arena, instrument, job, error);
    arena_free(&arena);
    return status;
}

/* Starts from the default kinds, or from none if even those are too much, and adds each other kind that still fits. */
static spvsan_status omit_checks(struct job *job, spvsan_error *error)
{
    spvsan_kinds asked = checks_of(job->params) & SPVSAN_KINDS_ALL;
    spvsan_status status = attempt(job, asked & SPVSAN_KINDS_OPT_IN, error);
    spvsan_kinds omitted = job->is_too_large ? asked & ~SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED) : job->omitted;
    for (spvsan_kinds left = omitted; left && status == SPVSAN_OK; left &= left - 1) {
        status = attempt(job, omitted & ~SPVSAN_KIND_BIT(lowest_bit(left)), error);
        omitted = job->is_too_large ? omitted : job->omitted;
    }
    return status == SPVSAN_OK && job->is_too_large ? attempt(job, omitted, error) : status;
}

spvsan_status spvsan_instrument(const spvsan_instrument_params *params, spvsan_shader **shader, spvsan_error *error)
{
    struct job job = {params};
    spvsan_status status = params_check(params, error);
    if (status == SPVSAN_OK)
        status = attempt(&job, 0, error);
    if (status == SPVSAN_OK && job.is_too_large)
        status = omit_checks(&job, error);
    if (status != SPVSAN_OK)
        spvsan_shader_destroy(job.shader);
    *shader = status == SPVSAN_OK ? job.shader : NULL;
    return status;
}
