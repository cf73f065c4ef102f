#include "layer/commands/command_buffers.h"

#include "layer/commands/binding.h"
#include "layer/reporting/faults.h"
#include "layer/reporting/names.h"
#include "layer/reporting/reporter.h"
#include "layer/commands/saved_commands.h"

struct handle_table command_buffers;

struct command_pool {
    struct command_buffer *first;
};

/* Call it once the log has been read. */
static void reset(struct command_buffer *commands)
{
    mutex_lock(&commands->device->records->lock);
    record_arena_reset(&commands->records);
    commands_forget(commands);
    commands->serial = 0;
    commands->outer_labels.bytes.count = 0;
    mutex_unlock(&commands->device->records->lock);

    push_constants_reset(&commands->push);
    label_history_reset(&commands->labels);
    for (size_t point = 0; point < POINT_COUNT; point++)
        bind_point_reset(&commands->points[point]);
    vertex_state_reset(&commands->vertices);
    commands->executions.count = 0;
    commands->checked_count = commands->unchecked_count = commands->command_count = 0;
    commands->uses_tables = commands->needs_barrier = commands->failed = false;
    commands->begins_rendering = commands->has_begun_pass = commands->suspended = false;
    commands->outer_query = VK_NULL_HANDLE;
}

static void seal(struct command_buffer *commands)
{
    mutex_lock(&commands->device->records->lock);
    record_arena_seal(commands->device, &commands->records, commands);
    mutex_unlock(&commands->device->records->lock);
}

static void command_buffer_free(struct command_buffer *commands)
{
    handle_remove(&command_buffers, (uintptr_t)commands->handle);
    reset(commands);
    seal(commands);
    name_set(commands->device, BLOCK_COMMAND_BUFFER_NAME, (uintptr_t)commands->handle, NULL);
    *commands->link_in_pool = commands->next_in_pool;
    if (commands->next_in_pool)
        commands->next_in_pool->link_in_pool = commands->link_in_pool;

    push_constants_free(&commands->push);
    bound_heaps_free(&commands->heaps);
    label_history_free(&commands->labels);
    for (size_t point = 0; point < POINT_COUNT; point++)
        push_descriptors_free(&commands->points[point].pushed);
    indirect_state_free(&commands->indirect);
    array_free(&commands->executions);
    array_free(&commands->outer_labels.bytes);
    free(commands);
}

static bool command_buffer_add(struct device *device, struct command_pool *pool, VkCommandBuffer handle, bool primary)
{
    struct command_buffer *commands = calloc(1, sizeof *commands);
    if (!commands)
        return false;
    commands->handle = handle;
    commands->device = device;
    commands->primary = primary;
    commands->link_in_pool = &pool->first;
    commands->next_in_pool = pool->first;
    if (pool->first)
        pool->first->link_in_pool = &commands->next_in_pool;
    pool->first = commands;

    if (push_constants_init(&commands->push, device) && bound_heaps_init(&commands->heaps, device) &&
        handle_put(&command_buffers, (uintptr_t)handle, commands))
        return true;
    command_buffer_free(commands);
    return false;
}

static void pool_free(void *data, void *object)
{
    (void)data;
    struct command_pool *pool = object;
    for (struct command_buffer *commands = pool ? pool->first : NULL, *next; commands; commands = next) {
        next = commands->next_in_pool;
        command_buffer_free(commands);
    }
    free(pool);
}

void command_buffers_destroy(struct device *device)
{
    handle_table_visit(&device->command_pools, pool_free, NULL);
    handle_table_free(&device->command_pools);
}

VKAPI_ATTR void VKAPI_CALL layer_DestroyCommandPool(VkDevice handle, VkCommandPool pool,
                                                    const VkAllocationCallbacks *allocator)
{
    struct device *device = device_of(handle);
    faults_drain(device);
    pool_free(NULL, handle_remove(&device->command_pools, HANDLE_KEY(pool)));
    device->next.DestroyCommandPool(handle, pool, allocator);
}

static struct command_pool *pool_of(struct device *device, VkCommandPool handle)
{
    struct command_pool *pool = handle_get(&device->command_pools, HANDLE_KEY(handle));
    if (pool)
        return pool;
    pool = calloc(1, sizeof *pool);
    if (pool && handle_put(&device->command_pools, HANDLE_KEY(handle), pool))
        return pool;
    free(pool);
    return NULL;
}

VKAPI_ATTR void VKAPI_CALL layer_FreeCommandBuffers(VkDevice handle, VkCommandPool pool, uint32_t count,
                                                    const VkCommandBuffer *handles)
{
    struct device *device = device_of(handle);
    faults_drain(device);
    for (uint32_t i = 0; i < count; i++) {
        struct command_buffer *commands = command_buffer_of(handles[i]);
        if (commands)
            command_buffer_free(commands);
    }
    device->next.FreeCommandBuffers(handle, pool, count, handles);
}

VKAPI_ATTR VkResult VKAPI_CALL layer_AllocateCommandBuffers(VkDevice handle, const VkCommandBufferAllocateInfo *info,
                                                            VkCommandBuffer *out)
{
    struct device *device = device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, out);
    if (result != VK_SUCCESS)
        return result;

    struct command_pool *pool = pool_of(device, info->commandPool);
    bool added = pool;
    for (uint32_t i = 0; added && i < info->commandBufferCount; i++)
        added = command_buffer_add(device, pool, out[i], info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    if (added)
        return VK_SUCCESS;
    layer_FreeCommandBuffers(handle, info->commandPool, info->commandBufferCount, out);
    for (uint32_t i = 0; i < info->commandBufferCount; i++)
        out[i] = VK_NULL_HANDLE;
    return VK_ERROR_OUT_OF_HOST_MEMORY;
}

/* Every way of resetting a command buffer ends here before it is used again. */
VKAPI_ATTR VkResult VKAPI_CALL layer_BeginCommandBuffer(VkCommandBuffer handle, const VkCommandBufferBeginInfo *info)
{
    struct command_buffer *commands = command_buffer_of(handle);
    faults_drain(commands->device);
    reset(commands);
    bound_heaps_begin(commands, info);
    indirect_begin_commands(commands, info);
    return commands->device->next.BeginCommandBuffer(handle, info);
}

/* A fence or event alone does not make a shader's writes to the log visible to the host. */
static void show_log_to_host(struct command_buffer *commands)
{
    if (!commands->needs_barrier || commands->suspended)
        return;
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    commands->device->next.CmdPipelineBarrier(commands->handle, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                              VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    commands->needs_barrier = false;
}

VKAPI_ATTR VkResult VKAPI_CALL layer_EndCommandBuffer(VkCommandBuffer handle)
{
    struct command_buffer *commands = command_buffer_of(handle);
    indirect_end_commands(commands);
    if (commands->primary)
        show_log_to_host(commands);
    seal(commands);
    commands_save(commands);
    VkResult result = commands->device->next.EndCommandBuffer(handle);
    if (!commands->failed)
        return result;
    reporter_unchecked(device_reporter(commands->device), NULL, "a command buffer failed: no memory for its checks");
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/* A performance query with counters of command-buffer scope is begun by the first command, and must be ended by the
 * last. So the barrier goes before its end. */
void command_buffer_begin_query(struct command_buffer *commands, VkQueryPool pool)
{
    commands->indirect.active_queries++;
    if (commands->device->features.performance_queries && commands->primary && !commands->has_begun_pass && !commands->outer_query)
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

VKAPI_ATTR void VKAPI_CALL layer_CmdSetEvent(VkCommandBuffer handle, VkEvent event, VkPipelineStageFlags stages)
{
    struct command_buffer *commands = command_buffer_of(handle);
    show_log_to_host(commands);
    commands->device->next.CmdSetEvent(handle, event, stages);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdSetEvent2(VkCommandBuffer handle, VkEvent event, const VkDependencyInfo *info)
{
    struct command_buffer *commands = command_buffer_of(handle);
    show_log_to_host(commands);
    commands->device->next.CmdSetEvent2(handle, event, info);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginRendering(VkCommandBuffer handle, const VkRenderingInfo *info)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->suspended = info->flags & VK_RENDERING_SUSPENDING_BIT;
    /* The command buffer that suspended the pass could not have a barrier of its own. */
    commands->needs_barrier |= (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
    commands->begins_rendering = commands->has_begun_pass = true;
    if (!(info->flags & VK_RENDERING_RESUMING_BIT))
        indirect_begin_pass(commands, VK_NULL_HANDLE);
    commands->device->next.CmdBeginRendering(handle, info);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                                    const VkCommandBuffer *secondaries)
{
    struct command_buffer *commands = command_buffer_of(handle);
    for (uint32_t i = 0; i < count; i++) {
        const struct command_buffer *secondary = command_buffer_of(secondaries[i]);
        commands->checked_count += secondary->checked_count;
        commands->unchecked_count += secondary->unchecked_count;
        commands->uses_tables |= secondary->uses_tables;
        commands->needs_barrier |= secondary->needs_barrier;
        commands->begins_rendering |= secondary->begins_rendering;
        if (secondary->begins_rendering)
            commands->suspended = secondary->suspended;
        indirect_execute(commands, secondary);
        /* Without memory for this, its reports only lack the outer labels. */
        if (secondary->uses_tables)
            (void)array_push(&commands->executions, (struct execution){secondaries[i], commands->labels.current});
    }
    push_constants_reset(&commands->push); /* The application has to push them again. */
    commands->heaps.is_whole = false;
    commands->device->next.CmdExecuteCommands(handle, count, secondaries);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdBeginDebugUtilsLabelEXT(VkCommandBuffer handle, const VkDebugUtilsLabelEXT *label)
{
    const struct device *device = device_of(handle);
    if (device->checked)
        label_history_begin(&command_buffer_of(handle)->labels, label->pLabelName);
    if (device->next.CmdBeginDebugUtilsLabelEXT)
        device->next.CmdBeginDebugUtilsLabelEXT(handle, label);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdEndDebugUtilsLabelEXT(VkCommandBuffer handle)
{
    const struct device *device = device_of(handle);
    if (device->checked)
        label_history_end(&command_buffer_of(handle)->labels);
    if (device->next.CmdEndDebugUtilsLabelEXT)
        device->next.CmdEndDebugUtilsLabelEXT(handle);
}
