/* VK_EXT_shader_object. */
#include "layer/checks/stages.h"
#include "layer/checks/subgroup_size.h"
#include "layer/core/chain.h"
#include "layer/drain/drain.h"
#include "layer/state/pipelines/heap_stages.h"
#include "layer/state/pipelines/saved_mappings.h"
#include "layer/state/pipelines/saved_shaders.h"

#include <stdio.h>
#include <string.h>

#define SUBGROUP_SIZE_TYPE VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO

struct shader_job {
    struct stage_set *stage_set;
    struct pipeline_layout *layout;
};

/* One call of the application's. */
struct batch {
    struct device *device;
    uint32_t count;
    const VkShaderCreateInfoEXT *infos;
    const char *refusal;

    struct arena arena;
    struct shader_job *jobs;
    VkShaderCreateInfoEXT *rewritten;
    uint64_t mapped_slots;
    bool changed; /* The driver gets some code that is not the application's. */
};

/* Turns the create info of a binary back into the one that the binary was made from. */
static void unpack_binary(struct arena *arena, VkShaderCreateInfoEXT *info)
{
    uint32_t count = 0;
    const struct saved_stage *saved = saved_shaders_read(arena, info->pCode, info->codeSize, &count);
    if (!saved || count != 1 || saved->stage != info->stage)
        arena_fail(arena, SPVSAN_ERROR_MALFORMED, "the binary is not the layer's");
    info->flags = saved->flags | (info->flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT);
    info->nextStage = saved->next_stages;
    info->codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT;
    info->codeSize = saved->code.word_count * sizeof(uint32_t);
    info->pCode = saved->code.words;
    info->pName = saved->entry_point;
    info->pSpecializationInfo = &saved->specialization;
    mappings_restore(arena, saved->mappings, saved->mapping_count, info);
    if (saved->subgroup_size && !chain_find(info->pNext, SUBGROUP_SIZE_TYPE)) {
        VkShaderRequiredSubgroupSizeCreateInfoEXT size = {SUBGROUP_SIZE_TYPE, NULL, saved->subgroup_size};
        chain_insert(info, arena_copy(arena, &size, 1, sizeof size));
    }
}

static void save_binary(struct arena *arena, struct stage_set *stage_set, const VkShaderCreateInfoEXT *info)
{
    const VkShaderRequiredSubgroupSizeCreateInfoEXT *size = chain_find(info->pNext, SUBGROUP_SIZE_TYPE);
    struct saved_stage saved = {
        .code = {info->pCode, info->codeSize / sizeof(uint32_t)},
        .stage = info->stage,
        .entry_point = info->pName,
        .specialization = info->pSpecializationInfo ? *info->pSpecializationInfo : (VkSpecializationInfo){0},
        .flags = info->flags & ~(VkFlags)VK_SHADER_CREATE_LINK_STAGE_BIT_EXT,
        .next_stages = info->nextStage,
        .subgroup_size = size ? size->requiredSubgroupSize : 0,
    };
    saved.mappings = mappings_save(arena, info->pNext, &saved.mapping_count);
    if (saved.mappings) /* A failure shows when the application asks for the binary. */
        saved_shaders_write(stage_set, &saved, 1);
}

static void widen_layout(struct batch *batch, struct shader_job *job, VkShaderCreateInfoEXT *info)
{
    VkPipelineLayoutCreateInfo layout = {
        .setLayoutCount = info->pSetLayouts ? info->setLayoutCount : 0,
        .pSetLayouts = info->pSetLayouts,
        .pushConstantRangeCount = info->pPushConstantRanges ? info->pushConstantRangeCount : 0,
        .pPushConstantRanges = info->pPushConstantRanges,
    };
    if (!job->layout)
        job->layout = pipeline_layout_new(batch->device, &layout);
    if (!job->layout)
        arena_fail(&batch->arena, SPVSAN_ERROR_MEMORY, "out of memory");
    info->pushConstantRangeCount = 1;
    info->pPushConstantRanges = &batch->device->push_range;
}

/* Only linked shaders are known to run together. */
static struct consumers consumers_of(const struct batch *batch, const VkShaderCreateInfoEXT *own)
{
    struct consumers found = {0};
    for (uint32_t i = 0; own->flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT && i < batch->count; i++) {
        const VkShaderCreateInfoEXT *info = &batch->infos[i];
        if (info->flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT && info->codeType == VK_SHADER_CODE_TYPE_SPIRV_EXT &&
            is_nearer_stage(own->stage, info->stage, found.next_stage))
            found = (struct consumers){{info->pCode, info->codeSize / sizeof(uint32_t)}, info->stage, info->pName};
    }
    found.rasterizes = own->nextStage == VK_SHADER_STAGE_FRAGMENT_BIT;
    return found;
}

static void rewrite_shader(struct batch *batch, struct shader_job *job, VkShaderCreateInfoEXT *info)
{
    if (!job->stage_set)
        job->stage_set = calloc(1, sizeof *job->stage_set);
    if (!job->stage_set)
        arena_fail(&batch->arena, SPVSAN_ERROR_MEMORY, "out of memory");
    stage_set_clear(batch->device, job->stage_set);
    save_binary(&batch->arena, job->stage_set, info);
    if (!(info->flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT))
        widen_layout(batch, job, info);

    struct stage_source source = {
        .words = info->pCode,
        .word_count = info->codeSize / sizeof(uint32_t),
        .stage = info->stage,
        .entry_point = info->pName,
        .specialization = info->pSpecializationInfo,
        .layout = job->layout,
        .heaps = info->flags & VK_SHADER_CREATE_DESCRIPTOR_HEAP_BIT_EXT,
        .chain = info->pNext,
        .mapped_slots = batch->mapped_slots,
        .robustness = robustness_of(batch->device, NULL),
        .pipeline =
            (info->flags & VK_SHADER_CREATE_NO_TASK_SHADER_BIT_EXT ? SPVSAN_PIPELINE_NO_TASK : 0) |
            (info->flags & VK_SHADER_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT ? SPVSAN_PIPELINE_LARGEST_SUBGROUPS : 0) |
            (info->flags & VK_SHADER_CREATE_64_BIT_INDEXING_BIT_EXT ? SPVSAN_PIPELINE_64_BIT_INDEXING : 0),
        .consumers = consumers_of(batch, info),
        .refusal = batch->refusal,
        .context = {.command = "vkCreateShadersEXT", .shader_object = true},
    };
    struct code code = stage_check(&batch->arena, batch->device, job->stage_set, &source);
    batch->changed |= code.words != source.words;
    if (subgroup_size_force(&batch->arena, batch->device, info, info->stage,
                            info->flags & VK_SHADER_CREATE_REQUIRE_FULL_SUBGROUPS_BIT_EXT, code.workgroup_size))
        info->flags &= ~(VkFlags)VK_SHADER_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT_EXT;
    info->pCode = code.words;
    info->codeSize = code.word_count * sizeof(uint32_t);
}

static void rewrite_shaders(struct arena *arena, void *data)
{
    struct batch *batch = data;
    if (!batch->jobs)
        batch->jobs = arena_new(arena, struct shader_job, batch->count);
    batch->rewritten = arena_copy(arena, batch->infos, batch->count, sizeof *batch->infos);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (batch->rewritten[i].codeType == VK_SHADER_CODE_TYPE_BINARY_EXT)
            unpack_binary(arena, &batch->rewritten[i]);
        batch->mapped_slots |= heap_slots_read(batch->device, batch->rewritten[i].pNext);
    }
    for (uint32_t i = 0; i < batch->count; i++)
        rewrite_shader(batch, &batch->jobs[i], &batch->rewritten[i]);
}

static void destroy_next(const struct batch *batch, const VkAllocationCallbacks *allocator, VkShaderEXT *shader)
{
    if (*shader)
        batch->device->next.DestroyShaderEXT(batch->device->handle, *shader, allocator);
    *shader = VK_NULL_HANDLE;
}

static VkResult try_create(struct batch *batch, const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    switch (arena_try(&batch->arena, rewrite_shaders, batch, NULL)) {
    case SPVSAN_OK:
        return batch->device->next.CreateShadersEXT(batch->device->handle, batch->count, batch->rewritten, allocator,
                                                    out);
    case SPVSAN_ERROR_MALFORMED:
        return VK_INCOMPATIBLE_SHADER_BINARY_EXT;
    default:
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
}

/* Makes the first `batch->count` shaders. */
static VkResult create_shaders(struct batch *batch, const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    struct device *device = batch->device;
    VkResult result = try_create(batch, allocator, out);
    if (result < VK_SUCCESS && batch->changed) {
        /* The checks may be what failed. Linked shaders are made together, so all go without them. */
        char refusal[sizeof(spvsan_error)];
        snprintf(refusal, sizeof refusal, "its checked form could not be created (VkResult %d)", result);
        for (uint32_t i = 0; i < batch->count; i++)
            destroy_next(batch, allocator, &out[i]);
        batch->refusal = refusal;
        result = try_create(batch, allocator, out);
        batch->refusal = NULL;
    }

    for (uint32_t i = 0; batch->jobs && i < batch->count; i++) {
        pipeline_layout_release(batch->jobs[i].layout);
        if (!out[i]) {
            stage_set_free(device, batch->jobs[i].stage_set);
        } else if (!stage_set_register(device, &device->shader_objects, HANDLE_KEY(out[i]), batch->jobs[i].stage_set)) {
            destroy_next(batch, allocator, &out[i]);
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
        }
    }
    arena_free(&batch->arena);
    return result;
}

/* Applications take the first missing shader for the one that failed, so those before a foreign binary are made. */
static uint32_t count_usable(uint32_t count, const VkShaderCreateInfoEXT *infos)
{
    bool linked = false;
    for (uint32_t i = 0; i < count; i++) {
        if (infos[i].codeType == VK_SHADER_CODE_TYPE_BINARY_EXT &&
            !saved_shaders_recognize(infos[i].pCode, infos[i].codeSize))
            return linked ? 0 : i;
        linked |= infos[i].flags & VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    }
    return count;
}

HOOK(CreateShadersEXT)
{
    for (uint32_t i = 0; i < createInfoCount; i++)
        pShaders[i] = VK_NULL_HANDLE;
    struct batch batch = {device_of(handle), count_usable(createInfoCount, pCreateInfos), pCreateInfos};
    VkResult result = batch.count ? create_shaders(&batch, pAllocator, pShaders) : VK_SUCCESS;
    return result == VK_SUCCESS && batch.count < createInfoCount ? VK_INCOMPATIBLE_SHADER_BINARY_EXT : result;
}

HOOK(DestroyShaderEXT)
{
    struct device *device = device_of(handle);
    drain_log(device);
    stage_set_free(device, handle_remove(&device->shader_objects, HANDLE_KEY(shader)));
    CALL_NEXT(device, DestroyShaderEXT);
}

HOOK(GetShaderBinaryDataEXT)
{
    const struct stage_set *stage_set = handle_get(&device_of(handle)->shader_objects, HANDLE_KEY(shader));
    if (!stage_set || !stage_set->binary.count)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (pData && *pDataSize < stage_set->binary.count) {
        *pDataSize = 0;
        return VK_INCOMPLETE;
    }
    *pDataSize = stage_set->binary.count;
    if (pData)
        memcpy(pData, stage_set->binary.items, *pDataSize);
    return VK_SUCCESS;
}
