/* Things that Vulkan lets a driver do, and lavapipe does not. */
#include "sabotage_parts.h"

static struct device_dispatch next;

/* ---- Any call may fail ---- */

static VkResult bind_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory, VkDeviceSize offset)
{
    return must_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : next.BindBufferMemory(device, buffer, memory, offset);
}

static VkResult map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                           VkMemoryMapFlags flags, void **mapped)
{
    return must_fail() ? VK_ERROR_OUT_OF_HOST_MEMORY : next.MapMemory(device, memory, offset, size, flags, mapped);
}

/* Each object of a batch fails or succeeds by itself. The arguments are those before the count. */
#define CREATE_EACH(create, ...)                                                                                       \
    VkResult overall = VK_SUCCESS;                                                                                     \
    for (uint32_t i = 0; i < count; i++) {                                                                             \
        out[i] = VK_NULL_HANDLE;                                                                                       \
        VkResult result =                                                                                              \
            must_fail() ? VK_ERROR_OUT_OF_DEVICE_MEMORY : next.create(__VA_ARGS__, 1, &infos[i], allocator, &out[i]);  \
        note_made(HANDLE_KEY(out[i]), 0);                                                                              \
        overall = result == VK_SUCCESS ? overall : result;                                                             \
    }                                                                                                                  \
    return overall

static VkResult create_compute(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                               VkPipeline *out)
{
    CREATE_EACH(CreateComputePipelines, device, cache);
}

static VkResult create_graphics(VkDevice device, VkPipelineCache cache, uint32_t count,
                                const VkGraphicsPipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                                VkPipeline *out)
{
    CREATE_EACH(CreateGraphicsPipelines, device, cache);
}

static VkResult create_rays(VkDevice device, VkDeferredOperationKHR operation, VkPipelineCache cache, uint32_t count,
                            const VkRayTracingPipelineCreateInfoKHR *infos, const VkAllocationCallbacks *allocator,
                            VkPipeline *out)
{
    CREATE_EACH(CreateRayTracingPipelinesKHR, device, operation, cache);
}

static VkResult create_shaders(VkDevice device, uint32_t count, const VkShaderCreateInfoEXT *infos,
                               const VkAllocationCallbacks *allocator, VkShaderEXT *out)
{
    CREATE_EACH(CreateShadersEXT, device);
}

static void destroy_pipeline(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks *allocator)
{
    note_gone(HANDLE_KEY(pipeline));
    next.DestroyPipeline(device, pipeline, allocator);
}

static void destroy_shader(VkDevice device, VkShaderEXT shader, const VkAllocationCallbacks *allocator)
{
    note_gone(HANDLE_KEY(shader));
    next.DestroyShaderEXT(device, shader, allocator);
}

static void let_every_call_fail(struct device_dispatch *dispatch)
{
    dispatch->BindBufferMemory = bind_memory;
    dispatch->MapMemory = map_memory;
    dispatch->CreateComputePipelines = create_compute;
    dispatch->CreateGraphicsPipelines = create_graphics;
    dispatch->CreateRayTracingPipelinesKHR = create_rays;
    dispatch->CreateShadersEXT = create_shaders;
    dispatch->DestroyPipeline = destroy_pipeline;
    dispatch->DestroyShaderEXT = destroy_shader;
}

/* ---- Pipelines that cost nothing ---- */

static VkResult create_handles(VkDevice device, VkPipelineCache cache, uint32_t count,
                               const VkComputePipelineCreateInfo *infos, const VkAllocationCallbacks *allocator,
                               VkPipeline *out)
{
    (void)device, (void)cache, (void)infos, (void)allocator;
    static _Atomic uintptr_t latest; /* No handle comes twice, so whatever is kept for one piles up. */
    for (uint32_t i = 0; i < count; i++)
        out[i] = (VkPipeline)++latest; /* NOLINT(performance-no-int-to-ptr) */
    return VK_SUCCESS;
}

static void destroy_handle(VkDevice device, VkPipeline pipeline, const VkAllocationCallbacks *allocator)
{
    (void)device, (void)pipeline, (void)allocator;
}

/* ---- Equal objects with one handle ---- */

#define SHARED(Name, create, parameters, ...)                                                                          \
    static Vk##Name latest_##Name;                                                                                     \
    static size_t repeats_of_##Name;                                                                                   \
    static VkResult share_##Name parameters                                                                            \
    {                                                                                                                  \
        repeats_of_##Name += plan->repeats_handles;                                                                    \
        VkResult result = plan->repeats_handles ? VK_SUCCESS : next.create(__VA_ARGS__, &latest_##Name);               \
        *out = latest_##Name;                                                                                          \
        return result;                                                                                                 \
    }                                                                                                                  \
    static void unshare_##Name(VkDevice device, Vk##Name handle, const VkAllocationCallbacks *allocator)               \
    {                                                                                                                  \
        if (repeats_of_##Name && handle == latest_##Name)                                                              \
            repeats_of_##Name--;                                                                                       \
        else                                                                                                           \
            next.Destroy##Name(device, handle, allocator);                                                             \
    }
#define SHARED_OBJECT(Name)                                                                                            \
    SHARED(Name, Create##Name,                                                                                         \
           (VkDevice device, const Vk##Name##CreateInfo *info, const VkAllocationCallbacks *allocator, Vk##Name *out), \
           device, info, allocator)
#define SHARE(Name, create) (dispatch->create = share_##Name, dispatch->Destroy##Name = unshare_##Name)

SHARED_OBJECT(DescriptorSetLayout)
SHARED_OBJECT(DescriptorUpdateTemplate)
SHARED_OBJECT(PipelineLayout)
SHARED_OBJECT(ShaderModule)
SHARED(Pipeline, CreateComputePipelines,
       (VkDevice device, VkPipelineCache cache, uint32_t count, const VkComputePipelineCreateInfo *infos,
        const VkAllocationCallbacks *allocator, VkPipeline *out),
       device, cache, count, infos, allocator)

static void share_handles(struct device_dispatch *dispatch)
{
    SHARE(DescriptorSetLayout, CreateDescriptorSetLayout);
    SHARE(DescriptorUpdateTemplate, CreateDescriptorUpdateTemplate);
    SHARE(PipelineLayout, CreatePipelineLayout);
    SHARE(ShaderModule, CreateShaderModule);
    SHARE(Pipeline, CreateComputePipelines);
}

/* ---- Fences ---- */

static VkResult get_fence_status(VkDevice device, VkFence fence)
{
    return plan->fences_look_busy ? VK_NOT_READY : next.GetFenceStatus(device, fence);
}

static VkResult export_fence(VkDevice device, const VkFenceGetFdInfoKHR *info, int *file)
{
    (void)device, (void)info;
    *file = -1;
    return VK_SUCCESS;
}

void add_quirks(struct device_dispatch *dispatch)
{
    next = *dispatch;
    dispatch->GetFenceStatus = get_fence_status;
    dispatch->GetFenceFdKHR = export_fence;
    if (plan->every_call_may_fail)
        let_every_call_fail(dispatch);
    if (plan->shares_handles)
        share_handles(dispatch);
    if (plan->compiles_nothing) {
        dispatch->CreateComputePipelines = create_handles;
        dispatch->DestroyPipeline = destroy_handle;
    }
}
