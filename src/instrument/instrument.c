/* The list of passes. */
#include "base/error.h"
#include "base/hash.h"
#include "instrument/ballast.h"
#include "instrument/carry.h"
#include "instrument/checks/checks.h"
#include "instrument/copies.h"
#include "instrument/descriptors/heap.h"
#include "instrument/entry.h"
#include "instrument/hoist.h"
#include "instrument/loops/loop_exit.h"
#include "instrument/loops/unrolling.h"
#include "instrument/memory.h"
#include "instrument/root.h"
#include "instrument/small_types.h"

#include <string.h>

enum {
    DEFAULT_ROOT_OFFSET = 120
};

struct job {
    const spvsan_instrument_params *params;
    spvsan_shader *shader;
};

static void analyse(struct pass *pass)
{
    struct ir_module *module = pass->module;
    const spvsan_instrument_params *params = &pass->params;
    pass->constants = constants_fold(module, params->specialized, params->constants, params->constant_count);
    pass->calls = call_graph_build(module);
    pass->flow = flow_build(module);
    pass->ranges = ranges_build(module, pass->constants, pass->flow);
    pass->pointers = pointers_trace(module, pass->calls);
    pass->layouts = (struct layouts){module, pass->constants, {.arena = pass->arena}};
    pass->accesses = accesses_collect(module, pass->calls, pass->flow, pass->pointers);
    pass->uniformities = uniformities_find(module, pass->flow, pass->ranges, pass->pointers);
}

/* False if the module is best left as it is. */
static bool run_passes(struct pass *pass)
{
    entry_select(pass);
    split_copies(pass->module);
    analyse(pass);
    hoist_init(pass);
    carry_init(pass);
    memory_init(pass);
    faults_init(pass);
    heap_init(pass);
    descriptor_init(pass);
    ballast_init(pass);
    root_plan(pass);
    allow_small_types(pass);

    check_loops(pass);
    check_meshes(pass); /* It traces values to their sources, which later guards would hide. */
    check_shared_memory(pass);
    add_fast_paths(pass);
    check_accesses(pass);
    heap_steer_indices(pass);
    check_uniform_indices(pass);
    check_vector_indices(pass);
    check_vertex_fetches(pass);
    check_rays(pass);
    check_arithmetic(pass);
    check_undefined_values(pass);
    check_non_finite_outputs(pass);
    rewrite_printf(pass);

    carry_finish(pass);
    if (!pass->faults->pending.count && !memory_is_used(pass) && !pass->moved_push_bytes)
        return false;
    limit_unrolling(pass);
    faults_finish(pass);
    faults_emit_updates(pass);
    loop_exits_finish(pass);
    root_make_room(pass);
    entry_keep_early_tests(pass);
    entry_wrap(pass);
    ir_repair_blocks(pass->module);
    return true;
}

static uint32_t hash_job(const spvsan_instrument_params *params, uint64_t hash)
{
    uint32_t options[] = {params->stage,
                          params->checks,
                          params->robustness,
                          params->strict,
                          params->root,
                          params->root_offset,
                          params->root_set,
                          params->root_binding,
                          params->set_count,
                          params->specialized,
                          params->null_descriptors,
                          params->early_fragment_tests,
                          params->unoptimized,
                          params->loop_limit_ms,
                          params->subgroup_stages,
                          params->shares_array_lengths,
                          params->lacking,
                          params->runs_skipped_loads};
    hash = hash_bytes(options, sizeof options, hash);
    hash = hash_bytes(&params->limits, sizeof params->limits, hash + params->pipeline);
    if (params->entry_point)
        hash = hash_bytes(params->entry_point, strlen(params->entry_point), hash);
    for (uint32_t i = 0; i < params->constant_count; i++)
        hash =
            hash_bytes((uint64_t[]){params->constants[i].id, params->constants[i].value}, 2 * sizeof(uint64_t), hash);
    for (uint32_t i = 0; i < params->set_count; i++) {
        const spvsan_set_layout *set = &params->sets[i];
        hash = hash_bytes(set->bindings, set->binding_count * sizeof *set->bindings, hash + set->untracked);
    }
    if (params->heaps) {
        hash = hash_bytes(params->heaps->shapes, sizeof params->heaps->shapes, hash);
        hash = hash_bytes(params->heaps->mappings, params->heaps->mapping_count * sizeof(spvsan_mapping), hash);
    }
    return MAX((uint32_t)hash, 1);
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
    spvsan_shader_info *info = &shader->info;
    info->id = pass->params.shader_id;
    info->site_count = pass->faults->instruction_count;
    info->tracked_sets = info->needs_root ? pass->tracked_sets : 0;
    info->uses_heaps = pass->params.heaps;
    info->moved_push_bytes = pass->moved_push_bytes;
    info->vertex_inputs = pass->vertex_inputs;
    info->prints = pass->prints;
    info->hides_overruns = pass->hides_overruns;
    info->gaps = keep(pass->arena, pass->gaps.items, pass->gaps.count, sizeof(spvsan_gap));
    info->gap_count = (uint32_t)pass->gaps.count;
    shader->original = keep(pass->arena, module->words, module->word_count, sizeof(uint32_t));
    shader->original_word_count = info->word_count = module->word_count;
    shader->sites = keep(pass->arena, pass->faults->sites.items, pass->faults->sites.count, sizeof(struct site));
    shader->site_count = (uint32_t)pass->faults->sites.count;
    shader->resources = keep(pass->arena, pass->resources.items, pass->resources.count, sizeof(struct site_resource));
    shader->resource_count = (uint32_t)pass->resources.count;
    info->words = info->needs_root ? ir_write(module, &info->word_count)
                                   : keep(pass->arena, module->words, module->word_count, sizeof(uint32_t));
}

static void instrument(struct arena *arena, void *data)
{
    const struct job *job = data;
    struct ir_module *module = ir_read(arena, job->params->words, job->params->word_count);
    if (module->unknown)
        ir_unsupported(module, module->unknown, "opcode %u is newer than this version of spvsan", module->unknown->op);

    struct pass pass = {module, arena, *job->params};
    spvsan_instrument_params *params = &pass.params;
    spvsan_shader_info *info = &job->shader->info;
    info->hash = hash_bytes(module->words, module->word_count * sizeof(uint32_t), 0);
    params->checks = params->checks ? params->checks : SPVSAN_KINDS_DEFAULT;
    params->root_offset = params->root_offset ? params->root_offset : DEFAULT_ROOT_OFFSET;
    params->loop_limit_ms = MIN(params->loop_limit_ms, INT32_MAX);
    params->shader_id = params->shader_id ? params->shader_id : hash_job(params, info->hash);
    info->needs_root = run_passes(&pass);
    keep_results(&pass, job->shader);
}

static spvsan_status check_params(const spvsan_instrument_params *params, spvsan_error *error)
{
    if (params->root > SPVSAN_ROOT_UNIFORM_BUFFER)
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the root is neither a push constant nor a uniform buffer");
    if (params->root_offset % sizeof(uint64_t))
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "the root's offset, %u, is no multiple of 8",
                         params->root_offset);
    for (uint32_t set = 0; set < params->set_count; set++) {
        for (uint32_t i = 1; i < params->sets[set].binding_count; i++) {
            if (params->sets[set].bindings[i].binding <= params->sets[set].bindings[i - 1].binding)
                return error_set(error, SPVSAN_ERROR_ARGUMENT, "the bindings of set %u are not in rising order", set);
        }
    }
    return SPVSAN_OK;
}

spvsan_status spvsan_instrument(const spvsan_instrument_params *params, spvsan_shader **shader, spvsan_error *error)
{
    *shader = NULL;
    spvsan_status status = check_params(params, error);
    if (status != SPVSAN_OK)
        return status;
    struct job job = {params, calloc(1, sizeof(spvsan_shader))};
    if (!job.shader)
        return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");

    struct arena arena = {0};
    status = arena_try(&arena, instrument, &job, error);
    arena_free(&arena);
    if (status == SPVSAN_OK)
        *shader = job.shader;
    else
        spvsan_shader_destroy(job.shader);
    return status;
}
