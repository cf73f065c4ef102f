#include "layer/checks/pipeline_stages.h"

#include "layer/checks/stages.h"
#include "layer/checks/subgroup_size.h"
#include "layer/core/chain.h"
#include "layer/core/names.h"
#include "layer/state/pipelines/heap_stages.h"
#include "layer/state/pipelines/modules.h"
#include "layer/state/pipelines/saved_shaders.h"
#include "layer/state/pipelines/vertex_input.h"

#include <string.h>

#define ROBUSTNESS_TYPE VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO

static struct code code_of(struct device *device, const VkPipelineShaderStageCreateInfo *stage)
{
    const struct module *module = module_of(device, stage->module);
    if (module)
        return (struct code){module->words, module->word_count};
    const VkShaderModuleCreateInfo *given = chain_find(stage->pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    return given && !stage->module ? (struct code){given->pCode, given->codeSize / sizeof(uint32_t)} : (struct code){0};
}

static bool has_only_identifier(const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    return !stage->module && identifier && identifier->identifierSize;
}

/* An identifier that no cache has makes the driver ask for the compile, and so for the code. */
static void spoil_identifier(struct arena *arena, VkPipelineShaderStageCreateInfo *stage)
{
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT *identifier =
        chain_edit(arena, stage, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    uint8_t *bytes = arena_copy(arena, identifier->pIdentifier, identifier->identifierSize, 1);
    saved_shaders_mark(bytes, identifier->identifierSize);
    identifier->pIdentifier = bytes;
}

void pipeline_job_set_code(struct pipeline_job *job, VkPipelineShaderStageCreateInfo *stage, struct code code)
{
    VkShaderModuleCreateInfo *given =
        stage->module ? NULL : chain_edit(job->arena, stage, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    VkShaderModuleCreateInfo own = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
    VkShaderModuleCreateInfo *info = given ? given : &own;
    info->codeSize = code.word_count * sizeof(uint32_t);
    info->pCode = code.words;
    if (given)
        return;

    arena_reserve(job->arena, &job->modules, job->modules.count + 1);
    VkResult result = job->device->next.CreateShaderModule(job->device->handle, info, NULL, &stage->module);
    if (result != VK_SUCCESS)
        arena_fail(job->arena, SPVSAN_ERROR_UNSUPPORTED, "the driver refused its checked module (VkResult %d)", result);
    job->modules.items[job->modules.count++] = stage->module;
}

/* The SPVSAN_PIPELINE_* bits that matter to a stage. */
static uint32_t pipeline_facts(const struct pipeline_info *info, const VkPipelineShaderStageCreateInfo *stage)
{
    bool lacks_task = stage->stage == VK_SHADER_STAGE_MESH_BIT_EXT;
    for (uint32_t i = 0; lacks_task && i < info->stage_count; i++)
        lacks_task = info->stages[i].stage != VK_SHADER_STAGE_TASK_BIT_EXT;
    return (lacks_task ? SPVSAN_PIPELINE_NO_TASK : 0) |
           (stage->flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT
                ? SPVSAN_PIPELINE_LARGEST_SUBGROUPS
                : 0) |
           (info->flags & VK_PIPELINE_CREATE_2_64_BIT_INDEXING_BIT_EXT ? SPVSAN_PIPELINE_64_BIT_INDEXING : 0) |
           (info->flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR ? SPVSAN_PIPELINE_SKIPS_TRIANGLES
                                                                                  : 0) |
           (info->flags & VK_PIPELINE_CREATE_2_RAY_TRACING_SKIP_AABBS_BIT_KHR ? SPVSAN_PIPELINE_SKIPS_BOXES : 0);
}

static const VkPipelineRobustnessCreateInfo *robustness_choice(const struct pipeline_info *info,
                                                               const VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineRobustnessCreateInfo *own = chain_find(stage->pNext, ROBUSTNESS_TYPE);
    return own ? own : chain_find(info->chain, ROBUSTNESS_TYPE);
}

static void make_robust(struct arena *arena, const struct pipeline_info *info, VkPipelineShaderStageCreateInfo *stage)
{
    const VkPipelineRobustnessCreateInfo *given = robustness_choice(info, stage);
    VkPipelineRobustnessCreateInfo robust = given ? *given : (VkPipelineRobustnessCreateInfo){ROBUSTNESS_TYPE};
    robust.storageBuffers = robust.uniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2;
    chain_remove(arena, stage, ROBUSTNESS_TYPE);
    chain_insert(stage, arena_copy(arena, &robust, 1, sizeof robust));
}

static struct consumers consumers_of(struct device *device, const struct pipeline_info *info, VkShaderStageFlagBits own)
{
    struct consumers found = {.device = device,
                              .attachments =
                                  own == VK_SHADER_STAGE_FRAGMENT_BIT && info->has_write_masks ? info->head : NULL};
    for (uint32_t i = 0; i < info->stage_count; i++) {
        const VkPipelineShaderStageCreateInfo *stage = &info->stages[i];
        if (is_nearer_stage(own, stage->stage, found.next_stage))
            found = (struct consumers){code_of(device, stage), stage->stage, stage->pName};
    }
    found.rasterizes = info->rasterizes && (!found.next_stage || found.next_stage == VK_SHADER_STAGE_FRAGMENT_BIT);
    return found;
}

/* `name` holds the shader's name until the caller frees it. */
static struct stage_source source_of(const struct pipeline_job *job, const struct pipeline_info *info,
                                     const VkPipelineShaderStageCreateInfo *stage, struct code code, struct text *name)
{
    const VkDebugUtilsObjectNameInfoEXT *given_name =
        chain_find(stage->pNext, VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT);
    bool heaps = info->flags & VK_PIPELINE_CREATE_2_DESCRIPTOR_HEAP_BIT_EXT;
    return (struct stage_source){
        .words = code.words,
        .word_count = code.word_count,
        .stage = stage->stage,
        .entry_point = stage->pName,
        .specialization = stage->pSpecializationInfo,
        .layout = heaps ? NULL : pipeline_layout_of(job->device, info->layout),
        .heaps = heaps,
        .chain = stage->pNext,
        .robustness = robustness_of(job->device, robustness_choice(info, stage)),
        .consumers = consumers_of(job->device, info, stage->stage),
        .can_be_robust = job->device->can_be_robust,
        .pipeline = pipeline_facts(info, stage),
        .early_fragment_tests = info->early_fragment_tests,
        .context.command = job->command,
        .context.shader_name = given_name ? given_name->pObjectName
                                          : name_get(job->device, BLOCK_MODULE_NAME, HANDLE_KEY(stage->module), name),
    };
}

struct rewrite {
    struct pipeline_job *job;
    struct pipeline_info info;
    const char *refusal;
    struct text name;
    uint64_t mapped_slots;
};

static const VkPipelineBinaryInfoKHR *binaries_of(const struct pipeline_info *info)
{
    const VkPipelineBinaryInfoKHR *binaries = chain_find(info->chain, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    return binaries && binaries->binaryCount ? binaries : NULL;
}

/* Takes the layer's binary out of the create info, and the code that it overrides out of the stages. */
static const struct saved_stage *unpack_binary(struct arena *arena, const struct pipeline_info *info,
                                               VkPipelineShaderStageCreateInfo *stages)
{
    uint32_t count = 0;
    const struct pipeline_binary *binary = binary_of(binaries_of(info)->pPipelineBinaries[0]);
    const struct saved_stage *saved = saved_shaders_read(arena, binary->bytes, binary->size, &count);
    if (!saved || count != info->stage_count)
        arena_fail(arena, SPVSAN_ERROR_ARGUMENT, "its binary is that of another pipeline");
    chain_remove(arena, info->head, VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR);
    for (uint32_t i = 0; i < count; i++) {
        stages[i].module = VK_NULL_HANDLE;
        chain_remove(arena, &stages[i], VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
        chain_remove(arena, &stages[i], VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT);
    }
    return saved;
}

static struct code rewrite_stage(struct rewrite *rewrite, VkPipelineShaderStageCreateInfo *stage, struct code original,
                                 bool from_binary)
{
    struct pipeline_job *job = rewrite->job;
    text_clear(&rewrite->name);
    struct stage_source source = source_of(job, &rewrite->info, stage, original, &rewrite->name);
    source.refusal = rewrite->refusal;
    source.mapped_slots = rewrite->mapped_slots;
    struct code code = stage_check(job->arena, job->device, job->stage_set, &source);
    job->changed |= code.words != original.words;
    if (subgroup_size_force(job->arena, job->device, stage, stage->stage,
                            stage->flags & VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT,
                            code.workgroup_size))
        stage->flags &= ~(VkFlags)VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT;
    if (code.is_robust)
        make_robust(job->arena, &rewrite->info, stage);
    if (code.words != original.words || from_binary)
        pipeline_job_set_code(job, stage, code);
    return code;
}

static void rewrite_stages(struct arena *arena, void *data)
{
    struct rewrite *rewrite = data;
    const struct pipeline_info *info = &rewrite->info;
    struct stage_set *stage_set = rewrite->job->stage_set;
    VkPipelineShaderStageCreateInfo *stages = arena_new(arena, VkPipelineShaderStageCreateInfo, info->stage_count);
    for (uint32_t i = 0; i < info->stage_count; i++) {
        stages[i] = info->stages[i];
        rewrite->mapped_slots |= heap_slots_read(rewrite->job->device, stages[i].pNext);
    }
    const struct saved_stage *loaded = binaries_of(info) ? unpack_binary(arena, info, stages) : NULL;

    struct saved_stage *saved = arena_new(arena, struct saved_stage, info->stage_count);
    rewrite->job->codes = arena_new(arena, struct code, info->stage_count);
    bool savable = info->flags & VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR;
    for (uint32_t i = 0; i < info->stage_count; i++) {
        struct code code = loaded ? loaded[i].code : code_of(rewrite->job->device, &stages[i]);
        saved[i] = (struct saved_stage){code, stages[i].stage, stages[i].pName};
        savable &= code.words != NULL;
        if (has_only_identifier(&stages[i]))
            spoil_identifier(arena, &stages[i]);
        else
            rewrite->job->codes[i] = rewrite_stage(rewrite, &stages[i], code, loaded);
    }
    if (stage_set->needs.root && stage_set->needs.reads_root_bytes)
        arena_fail(arena, SPVSAN_ERROR_UNSUPPORTED, "an unchecked stage of its pipeline has every push constant");
    if (savable) /* A failure shows when the application asks for the binary. */
        saved_shaders_write(stage_set, saved, info->stage_count);
    pipeline_info_set_stages(info, stages);
}

static struct pipeline_info start_over(struct pipeline_job *job)
{
    pipeline_job_finish(job);
    stage_set_clear(job->device, job->stage_set);
    job->changed = false;
    job->codes = NULL;
    memcpy(job->rewritten, job->original, structure_size(job->type));
    return pipeline_info_of(job->type, job->rewritten);
}

static bool try_rewrite(struct pipeline_job *job, const char *refusal, spvsan_error *error)
{
    struct rewrite rewrite = {job, start_over(job), refusal};
    spvsan_status status = arena_try(job->arena, rewrite_stages, &rewrite, error);
    text_free(&rewrite.name);
    return status == SPVSAN_OK;
}

/* The last resort, which needs no memory. */
static bool leave_as_written(struct pipeline_job *job, const char *refusal)
{
    struct pipeline_info info = start_over(job);
    if (binaries_of(&info))
        return false;
    for (uint32_t i = 0; i < info.stage_count; i++) {
        struct text name = {0};
        struct stage_source source =
            source_of(job, &info, &info.stages[i], code_of(job->device, &info.stages[i]), &name);
        source.refusal = refusal;
        stage_leave_unchecked(job->device, job->stage_set, &source);
        text_free(&name);
    }
    return true;
}

bool pipeline_job_prepare(struct pipeline_job *job, const char *refusal)
{
    spvsan_error error;
    if (!try_rewrite(job, refusal, &error) && !try_rewrite(job, error.message, NULL) &&
        !leave_as_written(job, error.message))
        return false;

    const struct pipeline_info info = pipeline_info_of(job->type, job->rewritten);
    const VkPipelineLibraryCreateInfoKHR *libraries = info.libraries;
    const struct vertex_input *linked_input = NULL;
    struct pipeline_layout *layout = pipeline_layout_of(job->device, info.layout);
    for (uint32_t i = 0; libraries && i < libraries->libraryCount; i++) {
        const struct stage_set *library = handle_get(&job->device->pipelines, HANDLE_KEY(libraries->pLibraries[i]));
        if (library && !stage_set_add_library(job->device, job->stage_set, library))
            return false;
        if (library && library->vertex_input)
            linked_input = library->vertex_input;
        if (library && !layout)
            layout = library->needs.layout;
    }
    if (job->stage_set->needs.robust_sets)
        job->stage_set->needs.layout = pipeline_layout_retain(layout);
    if (layout)
        job->stage_set->needs.independent_sets = layout->independent_sets;
    needs_report_conflict(job->device, &job->stage_set->needs);
    return vertex_input_keep(job->stage_set, &info, linked_input);
}

void pipeline_job_finish(struct pipeline_job *job)
{
    array_foreach(module, &job->modules)
        job->device->next.DestroyShaderModule(job->device->handle, *module, NULL);
    job->modules.count = 0;
}
