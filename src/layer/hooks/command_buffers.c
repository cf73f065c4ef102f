/* The lives of command buffers, their secondaries and their labels. */
#include "layer/state/commands/command_buffers.h"
#include "layer/checks/indirect.h"
#include "layer/checks/log_barriers.h"
#include "layer/drain/drain.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/commands/push_constants.h"
#include "layer/state/commands/saved_commands.h"
#include "layer/state/commands/steps.h"

HOOK(CreateCommandPool)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateCommandPool);
    if (result == VK_SUCCESS)
        command_pool_add(device, *pCommandPool, pCreateInfo->queueFamilyIndex);
    return result;
}

HOOK(DestroyCommandPool)
{
    struct device *device = device_of(handle);
    drain_log(device);
    command_pool_free(NULL, handle_remove(&device->command_pools, HANDLE_KEY(commandPool)));
    CALL_NEXT(device, DestroyCommandPool);
}

HOOK(FreeCommandBuffers)
{
    struct device *device = device_of(handle);
    drain_log(device);
    for (uint32_t i = 0; i < commandBufferCount; i++) {
        struct command_buffer *commands = command_buffer_of(pCommandBuffers[i]);
        if (commands)
            command_buffer_free(commands);
    }
    CALL_NEXT(device, FreeCommandBuffers);
}

HOOK(AllocateCommandBuffers)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, AllocateCommandBuffers);
    if (result != VK_SUCCESS)
        return result;

    struct command_pool *pool = command_pool_of(device, pAllocateInfo->commandPool);
    bool added = pool;
    for (uint32_t i = 0; added && i < pAllocateInfo->commandBufferCount; i++)
        added = command_buffer_add(device, pool, pCommandBuffers[i],
                                   pAllocateInfo->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    if (added)
        return VK_SUCCESS;
    layer_FreeCommandBuffers(handle, pAllocateInfo->commandPool, pAllocateInfo->commandBufferCount, pCommandBuffers);
    for (uint32_t i = 0; i < pAllocateInfo->commandBufferCount; i++)
        pCommandBuffers[i] = VK_NULL_HANDLE;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* Every way of resetting a command buffer ends here before it is used again. */
HOOK(BeginCommandBuffer)
{
    struct command_buffer *commands = command_buffer_of(handle);
    drain_log(commands->device);
    if (!command_buffer_begin(commands))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    commands->may_repeat = pBeginInfo->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    bound_heaps_begin(commands, pBeginInfo);
    indirect_begin_commands(commands, pBeginInfo);
    return CALL_NEXT(commands->device, BeginCommandBuffer);
}

HOOK(EndCommandBuffer)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_end_commands(commands);
    if (commands->primary)
        show_log_to_host(commands);
    command_buffer_seal(commands);
    commands_save(commands);
    VkResult result = CALL_NEXT(commands->device, EndCommandBuffer);
    if (!commands->failed)
        return result;
    reporter_unchecked(device_reporter(commands->device), NULL, "a command buffer failed: no memory for its checks");
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

HOOK(CmdExecuteCommands)
{
    struct command_buffer *commands = command_buffer_of(handle);
    for (uint32_t i = 0; i < commandBufferCount; i++) {
        const struct command_buffer *secondary = command_buffer_of(pCommandBuffers[i]);
        commands->checked_count += secondary->checked_count;
        commands->unchecked_count += secondary->unchecked_count;
        commands->uses_tables |= secondary->uses_tables;
        commands->needs_barrier |= secondary->needs_barrier;
        commands->begins_rendering |= secondary->begins_rendering;
        if (secondary->begins_rendering)
            commands->suspended = secondary->suspended;
        indirect_execute(commands, secondary);
        steps_execute(commands, secondary);
        /* Without memory for this, its reports only lack the outer labels. */
        if (secondary->uses_tables)
            (void)array_push(&commands->executions, (struct execution){pCommandBuffers[i], commands->labels.current});
    }
    push_constants_reset(&commands->push); /* The application has to push them again. */
    commands->heaps.is_whole = false;
    CALL_NEXT(commands->device, CmdExecuteCommands);
}

HOOK(CmdBeginDebugUtilsLabelEXT)
{
    const struct device *device = device_of(handle);
    if (device->checked)
        label_history_begin(&command_buffer_of(handle)->labels, pLabelInfo->pLabelName);
    if (device->next.CmdBeginDebugUtilsLabelEXT)
        CALL_NEXT(device, CmdBeginDebugUtilsLabelEXT);
}

HOOK(CmdEndDebugUtilsLabelEXT)
{
    const struct device *device = device_of(handle);
    if (device->checked)
        label_history_end(&command_buffer_of(handle)->labels);
    if (device->next.CmdEndDebugUtilsLabelEXT)
        CALL_NEXT(device, CmdEndDebugUtilsLabelEXT);
}
