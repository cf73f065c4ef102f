/* Creating and destroying pipelines of every kind. */
#include "layer/checks/early_forms.h"
#include "layer/checks/pipeline_stages.h"
#include "layer/core/names.h"
#include "layer/drain/drain.h"
#include "layer/state/pipelines/pipeline_info.h"
#include "layer/state/pipelines/stage_sets.h"

#include <stdio.h>

/* One call of the application's. */
struct batch {
    struct device *device;
    const char *command;
    VkStructureType type;
    VkPipelineCache cache;
    uint32_t count;
    const void *infos;
    const VkAllocationCallbacks *allocator;
    VkPipeline *pipelines;

    struct arena arena;
    struct pipeline_job *jobs;
};

static VkResult create_next(const struct batch *batch, uint32_t first, uint32_t count)
{
    const struct device_dispatch *next = &batch->device->next;
    VkDevice device = batch->device->handle;
    const void *infos = batch->jobs[first].rewritten;
    VkPipeline *out = &batch->pipelines[first];
    switch (batch->type) {
    case VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO:
        return next->CreateComputePipelines(device, batch->cache, count, infos, batch->allocator, out);
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR:
        return next->CreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, batch->cache, count, infos, batch->allocator,
                                                  out);
    case VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV:
        return next->CreateRayTracingPipelinesNV(device, batch->cache, count, infos, batch->allocator, out);
    default:
        return next->CreateGraphicsPipelines(device, batch->cache, count, infos, batch->allocator, out);
    }
}

static VkResult create_alone(const struct batch *batch, uint32_t index)
{
    struct pipeline_info info = pipeline_info_of(batch->type, batch->jobs[index].rewritten);
    if (info.flags & VK_PIPELINE_CREATE_2_DERIVATIVE_BIT && (uint32_t)*info.base_index < index) {
        *info.base_handle = batch->pipelines[*info.base_index];
        *info.base_index = -1;
    }
    return create_next(batch, index, 1);
}

/* Whether the failure of this pipeline leaves all later ones out. */
static bool returns_early(const struct batch *batch, uint32_t index)
{
    return pipeline_info_of(batch->type, batch->jobs[index].rewritten).flags &
           VK_PIPELINE_CREATE_2_EARLY_RETURN_ON_FAILURE_BIT;
}

/* The checks may be what the driver failed on, so each missing pipeline gets a chance without them. */
static VkResult retry_missing(struct batch *batch, VkResult failure)
{
    VkResult overall = VK_SUCCESS;
    for (uint32_t i = 0; i < batch->count; i++) {
        struct pipeline_job *job = &batch->jobs[i];
        if (batch->pipelines[i])
            continue;
        VkResult result = batch->count > 1 ? create_alone(batch, i) : failure;
        if (result < VK_SUCCESS && job->changed) {
            char refusal[sizeof(spvsan_error)];
            snprintf(refusal, sizeof refusal, "the driver refused its checked pipeline (VkResult %d)", result);
            result = pipeline_job_prepare(job, refusal) ? create_alone(batch, i) : VK_ERROR_OUT_OF_HOST_MEMORY;
        }
        if (result == VK_SUCCESS)
            continue;
        overall = overall < VK_SUCCESS ? overall : result;
        if (returns_early(batch, i))
            break;
    }
    return overall;
}

static void allocate_jobs(struct arena *arena, void *data)
{
    struct batch *batch = data;
    size_t size = structure_size(batch->type);
    char *rewritten = arena_alloc(arena, batch->count, size);
    batch->jobs = arena_new(arena, struct pipeline_job, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->jobs[i] = (struct pipeline_job){
            batch->device,       arena, batch->command, batch->type, (const char *)batch->infos + i * size,
            rewritten + i * size};
    }
}

static bool prepare_jobs(struct batch *batch)
{
    if (arena_try(&batch->arena, allocate_jobs, batch, NULL) != SPVSAN_OK)
        return false;
    for (uint32_t i = 0; i < batch->count; i++) {
        batch->jobs[i].stage_set = calloc(1, sizeof(struct stage_set));
        if (!batch->jobs[i].stage_set || !pipeline_job_prepare(&batch->jobs[i], NULL))
            return false;
    }
    return true;
}

/* False if a pipeline that the driver made had to be given up. */
static bool finish_job(struct batch *batch, uint32_t index, bool wanted)
{
    struct device *device = batch->device;
    struct pipeline_job *job = &batch->jobs[index];
    VkPipeline *pipeline = &batch->pipelines[index];
    if (*pipeline && wanted)
        early_forms_make(job, batch->cache);
    pipeline_job_finish(job);
    if (!*pipeline || !wanted)
        stage_set_free(device, job->stage_set);
    else if (stage_set_register(device, &device->pipelines, HANDLE_KEY(*pipeline), job->stage_set))
        return true;
    if (!*pipeline)
        return true;
    device->next.DestroyPipeline(device->handle, *pipeline, batch->allocator);
    *pipeline = VK_NULL_HANDLE;
    return false;
}

static VkResult create_pipelines(struct batch batch)
{
    for (uint32_t i = 0; i < batch.count; i++)
        batch.pipelines[i] = VK_NULL_HANDLE;
    VkResult result = batch.count ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
    if (batch.count && prepare_jobs(&batch)) {
        result = create_next(&batch, 0, batch.count);
        if (result < VK_SUCCESS)
            result = retry_missing(&batch, result);
    }
    bool wanted = true;
    for (uint32_t i = 0; batch.jobs && i < batch.count; i++) {
        if (!finish_job(&batch, i, wanted)) {
            result = VK_ERROR_OUT_OF_HOST_MEMORY;
            wanted = wanted && !returns_early(&batch, i);
        }
    }
    arena_free(&batch.arena);
    return result;
}

HOOK(CreateComputePipelines)
{
    return create_pipelines((struct batch){device_of(handle), "vkCreateComputePipelines",
                                           VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, pipelineCache,
                                           createInfoCount, pCreateInfos, pAllocator, pPipelines});
}

HOOK(CreateGraphicsPipelines)
{
    return create_pipelines((struct batch){device_of(handle), "vkCreateGraphicsPipelines",
                                           VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, pipelineCache,
                                           createInfoCount, pCreateInfos, pAllocator, pPipelines});
}

HOOK(CreateRayTracingPipelinesNV)
{
    return create_pipelines((struct batch){device_of(handle), "vkCreateRayTracingPipelinesNV",
                                           VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_NV, pipelineCache,
                                           createInfoCount, pCreateInfos, pAllocator, pPipelines});
}

/* Deferral is a request, which an implementation may answer by doing the work at once. */
HOOK(CreateRayTracingPipelinesKHR)
{
    VkResult result = create_pipelines((struct batch){
        device_of(handle), "vkCreateRayTracingPipelinesKHR", VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
        pipelineCache, createInfoCount, pCreateInfos, pAllocator, pPipelines});
    return deferredOperation && result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : result;
}

HOOK(DestroyPipeline)
{
    struct device *device = device_of(handle);
    drain_log(device);
    stage_set_free(device, handle_remove(&device->pipelines, HANDLE_KEY(pipeline)));
    name_set(device, BLOCK_PIPELINE_NAME, HANDLE_KEY(pipeline), NULL);
    CALL_NEXT(device, DestroyPipeline);
}
