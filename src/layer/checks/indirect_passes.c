/* Which dispatch of the shader, if any, may judge a draw: the one before its render pass, provided that the arguments
 * cannot change after that. */
#include "layer/chain.h"
#include "layer/checks/indirect_device.h"
#include "layer/reporting/reporter.h"

static const char resumed[] = "indirect draws are not checked in a render pass that another command buffer began";
static const char fed[] = "indirect draws are not checked in a render pass that can change their arguments";

static void end_list(struct command_buffer *commands, const char *obstacle)
{
    struct indirect_state *state = &commands->indirect;
    if (state->jobs.count)
        indirect_fill(commands, state->list, state->jobs.items, state->jobs.count);
    state->jobs.count = 0;
    state->list = NULL;
    state->inherits = false;
    state->obstacle = obstacle;
}

void indirect_begin_commands(struct command_buffer *commands, const VkCommandBufferBeginInfo *info)
{
    struct indirect_state *state = &commands->indirect;
    const VkCommandBufferInheritanceInfo *inheritance = commands->primary ? NULL : info->pInheritanceInfo;
    const VkCommandBufferInheritanceConditionalRenderingInfoEXT *conditional =
        chain_find(inheritance ? inheritance->pNext : NULL,
                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT);
    state->jobs.count = state->inherited.count = 0;
    end_list(commands, resumed);
    state->inherits = !commands->primary;
    state->active_queries = inheritance && inheritance->pipelineStatistics;
    state->conditional = conditional && conditional->conditionalRenderingEnable;
}

void indirect_end_commands(struct command_buffer *commands)
{
    if (commands->indirect.list)
        end_list(commands, resumed);
}

void indirect_state_free(struct indirect_state *state)
{
    array_free(&state->jobs);
    array_free(&state->inherited);
}

void indirect_begin_pass(struct command_buffer *commands, VkRenderPass pass)
{
    struct indirect *indirect = commands->device->indirect;
    const char *obstacle = "indirect draws are not checked in a render pass that began before any indirect buffer";
    if (indirect->passes_lack_compute)
        obstacle = "indirect draws are not checked on a device that has a graphics queue without compute";
    else if (indirect->has_buffers)
        obstacle = handle_get(&indirect->feeding_passes, HANDLE_KEY(pass)) ? fed : indirect_obstacle(commands);
    end_list(commands, obstacle);
    if (!obstacle)
        commands->indirect.list = indirect_dispatch(commands, false);
}

bool indirect_add_to_pass(struct command_buffer *commands, const struct indirect_job *job)
{
    struct indirect_state *state = &commands->indirect;
    job_list *jobs = state->inherits ? &state->inherited : state->list ? &state->jobs : NULL;
    if (jobs && array_push(jobs, *job))
        return true;
    if (jobs)
        reporter_unchecked(device_reporter(commands->device), NULL, "indirect arguments are not checked: no memory");
    else if (state->obstacle)
        reporter_blind_spot(device_reporter(commands->device), state->obstacle);
    return false;
}

void indirect_execute(struct command_buffer *commands, const struct command_buffer *secondary)
{
    array_foreach(job, &secondary->indirect.inherited) {
        if (!indirect_add_to_pass(commands, job))
            break;
    }
    if (!secondary->indirect.inherits)
        end_list(commands, secondary->begins_rendering ? resumed : fed);
}

/* ---- Render passes ---- */

static bool feeds_arguments(uint32_t source, uint32_t target, uint64_t stages, uint64_t accesses)
{
    const VkPipelineStageFlags reading_stages =
        VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    return source != VK_SUBPASS_EXTERNAL && target != VK_SUBPASS_EXTERNAL && stages & reading_stages &&
           accesses & (VK_ACCESS_INDIRECT_COMMAND_READ_BIT | VK_ACCESS_MEMORY_READ_BIT);
}

static VkResult note_pass(struct device *device, VkResult result, bool feeds, const VkAllocationCallbacks *allocator,
                          VkRenderPass *pass)
{
    if (result != VK_SUCCESS || !feeds || handle_put(&device->indirect->feeding_passes, HANDLE_KEY(*pass), device))
        return result;
    device->next.DestroyRenderPass(device->handle, *pass, allocator);
    *pass = VK_NULL_HANDLE;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateRenderPass(VkDevice handle, const VkRenderPassCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    struct device *device = device_of(handle);
    bool feeds = false;
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency *each = &info->pDependencies[i];
        feeds |= feeds_arguments(each->srcSubpass, each->dstSubpass, each->dstStageMask, each->dstAccessMask);
    }
    return note_pass(device, device->next.CreateRenderPass(handle, info, allocator, pass), feeds, allocator, pass);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_CreateRenderPass2(VkDevice handle, const VkRenderPassCreateInfo2 *info,
                                                       const VkAllocationCallbacks *allocator, VkRenderPass *pass)
{
    struct device *device = device_of(handle);
    bool feeds = false;
    for (uint32_t i = 0; i < info->dependencyCount; i++) {
        const VkSubpassDependency2 *each = &info->pDependencies[i];
        const VkMemoryBarrier2 *wide = chain_find(each->pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        feeds |= feeds_arguments(each->srcSubpass, each->dstSubpass, wide ? wide->dstStageMask : each->dstStageMask,
                                 wide ? wide->dstAccessMask : each->dstAccessMask);
    }
    return note_pass(device, device->next.CreateRenderPass2(handle, info, allocator, pass), feeds, allocator, pass);
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyRenderPass(VkDevice handle, VkRenderPass pass,
                                                   const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    handle_remove(&device->indirect->feeding_passes, HANDLE_KEY(pass));
    device->next.DestroyRenderPass(handle, pass, allocator);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginRenderPass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                    VkSubpassContents contents)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->has_begun_pass = true;
    indirect_begin_pass(commands, info->renderPass);
    commands->device->next.CmdBeginRenderPass(handle, info, contents);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginRenderPass2(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                                                     const VkSubpassBeginInfo *subpass)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->has_begun_pass = true;
    indirect_begin_pass(commands, info->renderPass);
    commands->device->next.CmdBeginRenderPass2(handle, info, subpass);
}

/* ---- Events, behind which the host may write arguments while a render pass runs ---- */

VKAPI_ATTR void VKAPI_CALL layer_CmdWaitEvents(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                                               VkPipelineStageFlags before, VkPipelineStageFlags after,
                                               uint32_t memory_count, const VkMemoryBarrier *memory,
                                               uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                               uint32_t image_count, const VkImageMemoryBarrier *images)
{
    struct command_buffer *commands = command_buffer_of(handle);
    end_list(commands, fed);
    commands->device->next.CmdWaitEvents(handle, count, events, before, after, memory_count, memory, buffer_count,
                                         buffers, image_count, images);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdWaitEvents2(VkCommandBuffer handle, uint32_t count, const VkEvent *events,
                                                const VkDependencyInfo *infos)
{
    struct command_buffer *commands = command_buffer_of(handle);
    end_list(commands, fed);
    commands->device->next.CmdWaitEvents2(handle, count, events, infos);
}

/* ---- State that the check's own commands would disturb ---- */

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                               VkQueryControlFlags flags)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_begin_query(commands, pool);
    commands->device->next.CmdBeginQuery(handle, pool, query, flags);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                                         VkQueryControlFlags flags, uint32_t index)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_begin_query(commands, pool);
    commands->device->next.CmdBeginQueryIndexedEXT(handle, pool, query, flags, index);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdEndQuery(VkCommandBuffer handle, VkQueryPool pool, uint32_t query)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_end_query(commands, pool);
    commands->device->next.CmdEndQuery(handle, pool, query);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdEndQueryIndexedEXT(VkCommandBuffer handle, VkQueryPool pool, uint32_t query,
                                                       uint32_t index)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_end_query(commands, pool);
    commands->device->next.CmdEndQueryIndexedEXT(handle, pool, query, index);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginConditionalRenderingEXT(VkCommandBuffer handle,
                                                                 const VkConditionalRenderingBeginInfoEXT *info)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->indirect.conditional = true;
    commands->device->next.CmdBeginConditionalRenderingEXT(handle, info);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdEndConditionalRenderingEXT(VkCommandBuffer handle)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->indirect.conditional = false;
    commands->device->next.CmdEndConditionalRenderingEXT(handle);
}
