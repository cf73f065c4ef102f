#include "layer/checks/log_barriers.h"

void show_log_to_host(struct command_buffer *commands)
{
    if (!commands->needs_barrier || commands->suspended)
        return;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    commands->device->next.CmdPipelineBarrier(commands->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                              VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    commands->needs_barrier = false;
}

/* A performance query with counters of command-buffer scope is begun by the first command, and must be ended by the
 * last. So the barrier goes before its end. */
void command_buffer_begin_query(struct command_buffer *commands, VkQueryPool pool)
{
    commands->indirect.active_queries++;
    if (commands->device->features.performance_queries && commands->primary && !commands->has_begun_pass &&
        !commands->outer_query)
        commands->outer_query = pool;
}

void command_buffer_end_query(struct command_buffer *commands, VkQueryPool pool)
{
    commands->indirect.active_queries--;
    if (pool == commands->outer_query) {
        show_log_to_host(commands);
        commands->outer_query = VK_NULL_HANDLE;
    }
}
