/* Barriers and events. */
#include "layer/checks/indirect.h"
#include "layer/checks/log_barriers.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/steps.h"

#define ADD_BARRIERS(commands)                                                                                         \
    add_barriers(commands, memoryBarrierCount, pMemoryBarriers, bufferMemoryBarrierCount, pBufferMemoryBarriers,       \
                 imageMemoryBarrierCount, pImageMemoryBarriers)

static void add_barriers(struct command_buffer *commands, uint32_t memory_count, const VkMemoryBarrier *memories,
                         uint32_t buffer_count, const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                         const VkImageMemoryBarrier *images)
{
    if (!commands->device->tracking)
        return;
    VkAccessFlags accesses = 0;
    for (uint32_t i = 0; i < memory_count; i++)
        accesses |= memories[i].srcAccessMask | memories[i].dstAccessMask;
    for (uint32_t i = 0; i < buffer_count; i++)
        accesses |= buffers[i].srcAccessMask | buffers[i].dstAccessMask;
    for (uint32_t i = 0; i < image_count; i++) {
        accesses |= images[i].srcAccessMask | images[i].dstAccessMask;
        steps_transition(commands, (struct image_part){images[i].image, images[i].subresourceRange},
                         images[i].oldLayout, images[i].newLayout);
    }
    steps_barrier(commands, accesses);
}

HOOK(CmdPipelineBarrier)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_note_barrier(commands, memoryBarrierCount, bufferMemoryBarrierCount);
    ADD_BARRIERS(commands);
    CALL_NEXT(commands->device, CmdPipelineBarrier);
}

HOOK(CmdPipelineBarrier2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_note_barrier(commands, pDependencyInfo->memoryBarrierCount + !!pDependencyInfo->pNext,
                          pDependencyInfo->bufferMemoryBarrierCount);
    steps_dependency(commands, pDependencyInfo);
    CALL_NEXT(commands->device, CmdPipelineBarrier2);
}

HOOK(CmdWaitEvents)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_wait_for_event(commands);
    ADD_BARRIERS(commands);
    CALL_NEXT(commands->device, CmdWaitEvents);
}

HOOK(CmdWaitEvents2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_wait_for_event(commands);
    for (uint32_t i = 0; i < eventCount; i++)
        steps_dependency(commands, &pDependencyInfos[i]);
    CALL_NEXT(commands->device, CmdWaitEvents2);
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
