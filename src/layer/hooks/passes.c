/* Render passes, queries, events and conditions: what decides where the layer may put commands of its own. */
#include "layer/checks/indirect.h"
#include "layer/checks/log_barriers.h"
#include "layer/core/chain.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/resources/render_passes.h"

HOOK(CreateRenderPass)
{
    struct device *device = device_of(handle);
    uint32_t feeds = 0;
    for (uint32_t i = 0; i < pCreateInfo->dependencyCount; i++) {
        const VkSubpassDependency *each = &pCreateInfo->pDependencies[i];
        feeds |= indirect_feeds(each->srcSubpass, each->dstSubpass, each->dstStageMask, each->dstAccessMask);
    }
    return render_pass_add(device, CALL_NEXT(device, CreateRenderPass), pCreateInfo, feeds, pAllocator, pRenderPass);
}

HOOK(CreateRenderPass2)
{
    struct device *device = device_of(handle);
    uint32_t feeds = 0;
    for (uint32_t i = 0; i < pCreateInfo->dependencyCount; i++) {
        const VkSubpassDependency2 *each = &pCreateInfo->pDependencies[i];
        const VkMemoryBarrier2 *wide = chain_find(each->pNext, VK_STRUCTURE_TYPE_MEMORY_BARRIER_2);
        feeds |= indirect_feeds(each->srcSubpass, each->dstSubpass, wide ? wide->dstStageMask : each->dstStageMask,
                                wide ? wide->dstAccessMask : each->dstAccessMask);
    }
    return render_pass_add(device, CALL_NEXT(device, CreateRenderPass2), pCreateInfo, feeds, pAllocator, pRenderPass);
}

HOOK(DestroyRenderPass)
{
    struct device *device = device_of(handle);
    render_pass_remove(device, renderPass);
    CALL_NEXT(device, DestroyRenderPass);
}

HOOK(CmdBeginRenderPass)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->has_begun_pass = true;
    indirect_begin_pass(commands, pRenderPassBegin->renderPass);
    CALL_NEXT(commands->device, CmdBeginRenderPass);
}

HOOK(CmdBeginRenderPass2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->has_begun_pass = true;
    indirect_begin_pass(commands, pRenderPassBegin->renderPass);
    CALL_NEXT(commands->device, CmdBeginRenderPass2);
}

HOOK(CmdPipelineBarrier)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_note_barrier(commands, memoryBarrierCount, bufferMemoryBarrierCount);
    CALL_NEXT(commands->device, CmdPipelineBarrier);
}

HOOK(CmdPipelineBarrier2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_note_barrier(commands, pDependencyInfo->memoryBarrierCount + !!pDependencyInfo->pNext,
                          pDependencyInfo->bufferMemoryBarrierCount);
    CALL_NEXT(commands->device, CmdPipelineBarrier2);
}

HOOK(CmdWaitEvents)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_wait_for_event(commands);
    CALL_NEXT(commands->device, CmdWaitEvents);
}

HOOK(CmdWaitEvents2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_wait_for_event(commands);
    CALL_NEXT(commands->device, CmdWaitEvents2);
}

HOOK(CmdBeginQuery)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_begin_query(commands, queryPool);
    CALL_NEXT(commands->device, CmdBeginQuery);
}

HOOK(CmdBeginQueryIndexedEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_begin_query(commands, queryPool);
    CALL_NEXT(commands->device, CmdBeginQueryIndexedEXT);
}

HOOK(CmdEndQuery)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_end_query(commands, queryPool);
    CALL_NEXT(commands->device, CmdEndQuery);
}

HOOK(CmdEndQueryIndexedEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_buffer_end_query(commands, queryPool);
    CALL_NEXT(commands->device, CmdEndQueryIndexedEXT);
}

HOOK(CmdBeginConditionalRenderingEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->indirect.conditional = true;
    CALL_NEXT(commands->device, CmdBeginConditionalRenderingEXT);
}

HOOK(CmdEndConditionalRenderingEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->indirect.conditional = false;
    CALL_NEXT(commands->device, CmdEndConditionalRenderingEXT);
}

HOOK(CmdSetEvent)
{
    struct command_buffer *commands = command_buffer_of(handle);
    show_log_to_host(commands);
    CALL_NEXT(commands->device, CmdSetEvent);
}

HOOK(CmdSetEvent2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    show_log_to_host(commands);
    CALL_NEXT(commands->device, CmdSetEvent2);
}

HOOK(CmdBeginRendering)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->suspended = pRenderingInfo->flags & VK_RENDERING_SUSPENDING_BIT;
    /* The command buffer that suspended the pass could not have a barrier of its own. */
    commands->needs_barrier |= (pRenderingInfo->flags & VK_RENDERING_RESUMING_BIT) != 0;
    commands->begins_rendering = commands->has_begun_pass = true;
    if (!(pRenderingInfo->flags & VK_RENDERING_RESUMING_BIT))
        indirect_begin_pass(commands, VK_NULL_HANDLE);
    CALL_NEXT(commands->device, CmdBeginRendering);
}
