/* Render passes, queries and conditions: what decides where the layer may put commands of its own. */
#include "layer/checks/indirect.h"
#include "layer/checks/log_barriers.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/steps.h"
#include "layer/state/resources/render_passes.h"

HOOK(CreateRenderPass)
{
    struct device *device = device_of(handle);
    return render_pass_add(device, CALL_NEXT(device, CreateRenderPass), pCreateInfo, pAllocator, pRenderPass);
}

HOOK(CreateRenderPass2)
{
    struct device *device = device_of(handle);
    return render_pass_add(device, CALL_NEXT(device, CreateRenderPass2), pCreateInfo, pAllocator, pRenderPass);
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
    steps_begin_pass(commands, pRenderPassBegin);
    CALL_NEXT(commands->device, CmdBeginRenderPass);
}

HOOK(CmdBeginRenderPass2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->has_begun_pass = true;
    indirect_begin_pass(commands, pRenderPassBegin->renderPass);
    steps_begin_pass(commands, pRenderPassBegin);
    CALL_NEXT(commands->device, CmdBeginRenderPass2);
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

HOOK(CmdBeginRendering)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->suspended = pRenderingInfo->flags & VK_RENDERING_SUSPENDING_BIT;
    /* The command buffer that suspended the pass could not have a barrier of its own. */
    commands->needs_barrier |= (pRenderingInfo->flags & VK_RENDERING_RESUMING_BIT) != 0;
    commands->begins_rendering = commands->has_begun_pass = true;
    if (!(pRenderingInfo->flags & VK_RENDERING_RESUMING_BIT))
        indirect_begin_pass(commands, VK_NULL_HANDLE);
    steps_begin_rendering(commands, pRenderingInfo);
    CALL_NEXT(commands->device, CmdBeginRendering);
}

#define STEP_HOOK(name, step)                                                                                          \
    HOOK(name)                                                                                                         \
    {                                                                                                                  \
        struct command_buffer *commands = command_buffer_of(handle);                                                   \
        step(commands);                                                                                                \
        CALL_NEXT(commands->device, name);                                                                             \
    }

#define END_HOOK(name)                                                                                                 \
    HOOK(name)                                                                                                         \
    {                                                                                                                  \
        struct command_buffer *commands = command_buffer_of(handle);                                                   \
        steps_end_pass(commands);                                                                                      \
        CALL_NEXT(commands->device, name);                                                                             \
        indirect_end_pass(commands);                                                                                   \
    }

STEP_HOOK(CmdNextSubpass, steps_next_subpass)
STEP_HOOK(CmdNextSubpass2, steps_next_subpass)
END_HOOK(CmdEndRenderPass)
END_HOOK(CmdEndRenderPass2)
END_HOOK(CmdEndRendering)
END_HOOK(CmdEndRendering2KHR)

HOOK(CreateFramebuffer)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateFramebuffer);
    if (result == VK_SUCCESS && device->tracking)
        tracking_add_framebuffer(device, pCreateInfo, *pFramebuffer);
    return result;
}

HOOK(DestroyFramebuffer)
{
    struct device *device = device_of(handle);
    if (device->tracking)
        tracking_remove_framebuffer(device, framebuffer);
    CALL_NEXT(device, DestroyFramebuffer);
}
