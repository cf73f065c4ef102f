#include "layer/checks/stages.h"

#include "layer/checks/invalid_opcodes.h"
#include "layer/checks/printf_ring.h"
#include "layer/core/chain.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/pipelines/heap_stages.h"
#include "layer/state/pipelines/shaders.h"
#include "layer/state/resources/descriptors.h"

#include <string.h>

static bool is_robust(uint32_t behavior, bool device_default)
{
    /* The enumerations for buffers and for images both start with "device default" and "disabled". */
    return behavior == VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DEVICE_DEFAULT
               ? device_default
               : behavior != VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED;
}

uint32_t robustness_of(const struct device *device, const VkPipelineRobustnessCreateInfo *choice)
{
    static const VkPipelineRobustnessCreateInfo defaults;
    const struct device_features *features = &device->features;
    choice = choice ? choice : &defaults;
    return (is_robust(choice->uniformBuffers, features->robust_buffers) ? SPVSAN_ROBUST_UNIFORM_BUFFERS : 0) |
           (is_robust(choice->storageBuffers, features->robust_buffers) ? SPVSAN_ROBUST_STORAGE_BUFFERS : 0) |
           (is_robust(choice->images, features->robust_images) ? SPVSAN_ROBUST_IMAGES : 0) |
           (is_robust(choice->vertexInputs, features->robust_buffers) ? SPVSAN_ROBUST_VERTEX_INPUTS : 0) |
           (features->robust_cooperative_matrices ? SPVSAN_ROBUST_COOPERATIVE_MATRICES : 0);
}

static void add_constants(struct arena *arena, const VkSpecializationInfo *info, spvsan_instrument_params *params)
{
    if (!info)
        return;
    spvsan_constant *constants = arena_new(arena, spvsan_constant, info->mapEntryCount);
    for (uint32_t i = 0; i < info->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &info->pMapEntries[i];
        if (entry->size == 0 || entry->offset > info->dataSize || entry->size > info->dataSize - entry->offset)
            continue;
        spvsan_constant *constant = &constants[params->constant_count++];
        constant->id = entry->constantID;
        memcpy(&constant->value, (const char *)info->pData + entry->offset, MIN(entry->size, sizeof constant->value));
    }
    params->constants = constants;
}

static void add_sets(struct arena *arena, const struct pipeline_layout *layout, spvsan_instrument_params *params)
{
    params->set_count = MIN(layout->set_count, SPVSAN_MAX_SETS);
    spvsan_set_layout *sets = arena_new(arena, spvsan_set_layout, params->set_count);
    for (uint32_t i = 0; i < params->set_count; i++) {
        if (layout->sets[i].layout)
            sets[i] = layout->sets[i].layout->shape;
    }
    params->sets = sets;
}

static uint32_t subgroup_size_of(const struct device *device, const struct stage_source *source)
{
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo *required =
        chain_find(source->chain, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    if (required)
        return required->requiredSubgroupSize;
    return device->subgroup_sizes.min == device->subgroup_sizes.max ? device->subgroup_sizes.min : 0;
}

static spvsan_instrument_params params_of(const struct device *device, const struct stage_source *source)
{
    const struct settings *settings = reporter_settings(device_reporter(device));
    const struct subgroup_sizes *sizes = &device->subgroup_sizes;
    return (spvsan_instrument_params){
        .words = source->words,
        .word_count = source->word_count,
        .entry_point = source->entry_point ? source->entry_point : "main",
        .stage = shader_stage_of(source->stage),
        .checks = settings->checks,
        .robustness = source->robustness,
        .strict = settings->strict,
        .loop_limit_ms = settings->loop_limit_ms,
        .subgroup_stages = device->voting_stages & source->stage ? 1U << shader_stage_of(source->stage) : 0,
        .root_offset = device->root_offset,
        .specialized = true,
        .pipeline = source->pipeline | (device->features.signed_remainders ? SPVSAN_PIPELINE_SIGNED_REMAINDERS : 0) |
                    (sizes->forced && sizes->forced == sizes->max ? SPVSAN_PIPELINE_LARGEST_SUBGROUPS : 0),
        .has_command_details = device->has_command_details,
        .logs_positions = device->positions.block,
        .tracks_memory = device->tracking,
        .limits = device->limits.shaders,
        .lacking = device->lacking,
        .quirks = device->quirks & (settings->gpu_form ? SPVSAN_QUIRKS_FOR_CORRECTNESS : UINT32_MAX),
        .unoptimized = settings->unoptimized,
        .subgroup_size = subgroup_size_of(device, source),
        .robust_loads = source->can_be_robust,
        .null_descriptors = device->features.null_descriptors,
        .early_fragment_tests = source->early_fragment_tests && source->stage == VK_SHADER_STAGE_FRAGMENT_BIT,
    };
}

/* Why a stage cannot be given a command record, or NULL. */
static const char *find_obstacle(const struct device *device, const struct stage_source *source)
{
    if (source->refusal)
        return source->refusal;
    if (!source->words || (!source->heaps && (!source->layout || source->layout->incomplete)))
        return "out of memory";
    if (shader_stage_of(source->stage) == SPVSAN_STAGE_NONE)
        return "spvsan does not know its stage";
    if (source->heaps && heap_root_slot(device, source->mapped_slots) < 0)
        return "its mappings leave no 8 bytes of push data free";
    if (device->features.generated_commands && source->heaps)
        return "it uses descriptor heaps, and device-generated commands may write any of its push data";
    if (device->features.generated_commands && source->layout->reaches_root)
        return "its layout has the last 8 bytes of push constants, which device-generated commands may write";
    return NULL;
}

/* Returns whether the stage's range has the root's bytes. */
static bool note_stage(const struct device *device, struct needs *needs, const struct stage_source *source)
{
    VkShaderStageFlags stage = source->stage & KNOWN_STAGES;
    if (source->heaps) { /* No layout says what it reads. */
        needs->heaps = true;
        needs->mapped_slots |= source->mapped_slots;
        return true;
    }
    if (!stage || !source->layout)
        return false;
    needs->set_count = MAX(needs->set_count, MIN(source->layout->set_count, SPVSAN_MAX_SETS));
    for (uint32_t i = 0; i < MIN(source->layout->set_count, SPVSAN_MAX_SETS); i++) {
        const struct set_layout *set = source->layout->sets[i].layout;
        needs->binding_counts[i] = MAX(needs->binding_counts[i], set ? set->shape.binding_count : 0);
    }
    struct push_span span = source->layout->spans[first_stage(stage)];
    needs->stages |= stage;
    needs->spans[first_stage(stage)] = span;
    needs->reaches_root |= span.end > device->root_offset;
    return span.end > device->root_offset;
}

void stage_leave_unchecked(struct device *device, struct stage_set *stage_set, const struct stage_source *source)
{
    stage_set->needs.reads_root_bytes |= note_stage(device, &stage_set->needs, source);
    stage_set->needs.unchecked = true;
    spvsan_instrument_params params = params_of(device, source);
    if (!source->words)
        reporter_unchecked(device_reporter(device), &source->context, "a shader runs unchecked: %s", source->refusal);
    else if (reporter_wants_shader(device_reporter(device), &params, source->context.shader_name))
        reporter_shader_unchecked(device_reporter(device), &params, &source->context, source->refusal);
}

static void note_checks(struct needs *needs, const spvsan_shader_info *info)
{
    needs_add_shader(needs, info->id);
    needs->root |= info->needs_root;
    needs->robust_sets |= info->robust_sets;
    needs->buffer_sets |= info->buffer_sets;
    needs->vertex_inputs |= info->vertex_inputs;
    needs->moved_push_bytes = MAX(needs->moved_push_bytes, info->moved_push_bytes);
    while (needs->table_count < SPVSAN_MAX_SETS && info->tracked_sets >> needs->table_count)
        needs->table_count++;
}

/* For a stage that cannot write the log. Reports it as unchecked only if it has something to check. */
static void leave_out_checks(struct device *device, struct stage_set *stage_set, const struct stage_source *source,
                             spvsan_instrument_params *params)
{
    spvsan_shader *trial;
    const spvsan_shader_info *info =
        spvsan_instrument(params, &trial, NULL) == SPVSAN_OK ? spvsan_shader_get_info(trial) : NULL;
    if (!info || info->site_count || info->prints) {
        stage_set->needs.unchecked = true;
        reporter_shader_unchecked(device_reporter(device), params, &source->context,
                                  "the device cannot store to memory in its stage");
    }
    params->checks = SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
    spvsan_shader_destroy(trial);
}

static struct code check_stage(struct arena *arena, struct device *device, struct stage_set *stage_set,
                               const struct stage_source *source)
{
    struct code code = {source->words, source->word_count};
    if (device->has_unknown_command) { /* Already reported for the whole device. */
        stage_set->needs.reads_root_bytes |= note_stage(device, &stage_set->needs, source);
        stage_set->needs.unchecked = true;
        return code;
    }
    struct stage_source refused = *source;
    refused.refusal = find_obstacle(device, source);
    if (refused.refusal) {
        stage_leave_unchecked(device, stage_set, &refused);
        return code;
    }

    spvsan_instrument_params params = params_of(device, source);
    bool reaches_root = note_stage(device, &stage_set->needs, source);
    if (!reporter_wants_shader(device_reporter(device), &params, source->context.shader_name)) {
        /* A shader that the user left out may still have to make room for the root of another stage. */
        if (!reaches_root)
            return code;
        params.checks = SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
    }
    add_constants(arena, source->specialization, &params);
    if (params.checks & SPVSAN_KINDS_UNDEFINED)
        consumers_describe(&source->consumers, &params);
    int root_slot = source->heaps ? heap_root_slot(device, source->mapped_slots) : 0;
    if (source->heaps) {
        params.heaps = heap_params_of(arena, device, source->chain);
        params.root_offset = heap_slot_offset(device, root_slot);
    } else {
        add_sets(arena, source->layout, &params);
    }
    if (!(device->storing_stages & source->stage))
        leave_out_checks(device, stage_set, source, &params);
    if (!array_reserve(&stage_set->shaders, stage_set->shaders.count + 1))
        arena_fail(arena, SPVSAN_ERROR_MEMORY, "out of memory");

    spvsan_error error;
    const uint32_t *words;
    struct shader *shader = shader_acquire(device, &params, &source->context, &words, &error);
    if (!shader) {
        refused.refusal = error.message;
        stage_leave_unchecked(device, stage_set, &refused);
        return code;
    }
    stage_set->shaders.items[stage_set->shaders.count++] = shader;
    const spvsan_shader_info *info = spvsan_shader_get_info(shader->checked);
    note_checks(&stage_set->needs, info);
    stage_set->needs.root_slots |= (uint64_t)(source->heaps && info->needs_root) << root_slot;
    if (device->tracking && info->omitted_checks & SPVSAN_KIND_BIT(SPVSAN_KIND_MEMORY_UNINITIALIZED))
        order_note_unseen_stores(device);
    if (info->prints)
        printing_start(device);
    if (info->prints || info->asserts)
        printing_check_formats(device, &params, &source->context);
    code = info->needs_root ? (struct code){words, shader->word_count, info->robust_sets} : code;
    code.info = info;
    memcpy(code.workgroup_size, info->workgroup_size, sizeof code.workgroup_size);
    return code;
}

struct code stage_check(struct arena *arena, struct device *device, struct stage_set *stage_set,
                        const struct stage_source *source)
{
    struct stage_source legal = *source;
    spvsan_instrument_params params = params_of(device, source);
    if (source->words && reporter_wants_shader(device_reporter(device), &params, source->context.shader_name)) {
        invalid_opcodes_check(arena, device_reporter(device), &params, &source->context);
        legal.words = params.words;
        legal.word_count = params.word_count;
    }
    return check_stage(arena, device, stage_set, &legal);
}
