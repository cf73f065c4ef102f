#include "layer/state/commands/command_buffers.h"

#include "layer/core/gpu_memory.h"
#include "layer/core/names.h"
#include "layer/state/commands/binding.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/commands/push_constants.h"
#include "layer/state/commands/saved_commands.h"
#include "layer/state/commands/vertex_state.h"
#include <string.h>

struct handle_table command_buffers;

struct command_pool {
    struct command_buffer *first;
    bool can_dispatch;
    void *spare; /* Memory for the next recording. */
};

static void free_recording(struct command_buffer *commands)
{
    for (size_t point = 0; commands->points && point < POINT_COUNT; point++)
        push_descriptors_free(&commands->points[point].pushed);
    if (commands->pool->spare)
        free(commands->points);
    else
        commands->pool->spare = commands->points;
    commands->points = NULL;
}

static void reset(struct command_buffer *commands)
{
    mutex_lock(&commands->device->records->lock);
    record_arena_reset(&commands->records);
    commands_forget(commands);
    commands->serial = 0;
    commands->outer_labels.bytes.count = 0;
    mutex_unlock(&commands->device->records->lock);

    free_recording(commands);
    label_history_reset(&commands->labels);
    array_foreach(scratch, &commands->indirect.scratch)
        gpu_free(commands->device, scratch);
    commands->indirect.scratch.count = commands->indirect.scratch_total = commands->indirect.scratch_left = 0;
    commands->descriptor_buffers.count = commands->executions.count = commands->steps.count = commands->pass_end.count =
        0;
    commands->checked_count = commands->unchecked_count = commands->command_count = 0;
    commands->uses_tables = commands->needs_barrier = commands->failed = false;
    commands->begins_rendering = commands->has_begun_pass = commands->suspended = false;
    commands->outer_query = VK_NULL_HANDLE;
}

bool command_buffer_begin(struct command_buffer *commands)
{
    reset(commands);
    const struct device *device = commands->device;
    size_t push_size = (size_t)(STAGE_BITS + 1) * device->push_range.size;
    size_t size =
        POINT_COUNT * sizeof(struct bind_point) + sizeof(struct vertex_state) + push_size + device->push_data_size;
    commands->points = commands->pool->spare ? commands->pool->spare : malloc(size);
    commands->pool->spare = NULL;
    if (!commands->points)
        return false;
    commands->vertices = (struct vertex_state *)(commands->points + POINT_COUNT);
    commands->push.blocks = (uint8_t *)(commands->vertices + 1);
    commands->heaps.push_data = commands->push.blocks + push_size;
    memset(commands->push.blocks, 0, push_size + device->push_data_size);
    push_constants_reset(&commands->push);
    for (size_t point = 0; point < POINT_COUNT; point++)
        bind_point_reset(&commands->points[point]);
    vertex_state_reset(commands->vertices);
    return true;
}

void command_buffer_seal(struct command_buffer *commands)
{
    free_recording(commands);
    mutex_lock(&commands->device->records->lock);
    record_arena_seal(commands->device, &commands->records, commands);
    mutex_unlock(&commands->device->records->lock);
}

void command_buffer_free(struct command_buffer *commands)
{
    handle_remove(&command_buffers, (uintptr_t)commands->handle);
    reset(commands);
    command_buffer_seal(commands);
    name_set(commands->device, BLOCK_COMMAND_BUFFER_NAME, (uintptr_t)commands->handle, NULL);
    *commands->link_in_pool = commands->next_in_pool;
    if (commands->next_in_pool)
        commands->next_in_pool->link_in_pool = commands->link_in_pool;

    label_history_free(&commands->labels);
    array_free(&commands->indirect.jobs);
    array_free(&commands->indirect.inherited);
    array_free(&commands->indirect.items.jobs);
    array_free(&commands->indirect.scratch);
    array_free(&commands->executions);
    array_free(&commands->descriptor_buffers);
    array_free(&commands->steps);
    array_free(&commands->pass_end);
    array_free(&commands->outer_labels.bytes);
    free(commands);
}

bool command_buffer_add(struct device *device, struct command_pool *pool, VkCommandBuffer handle, bool primary)
{
    struct command_buffer *commands = calloc(1, sizeof *commands);
    if (!commands)
        return false;
    commands->handle = handle;
    commands->device = device;
    commands->primary = primary;
    commands->can_dispatch = pool->can_dispatch;
    commands->pool = pool;
    commands->link_in_pool = &pool->first;
    commands->next_in_pool = pool->first;
    if (pool->first)
        pool->first->link_in_pool = &commands->next_in_pool;
    pool->first = commands;

    if (handle_put(&command_buffers, (uintptr_t)handle, commands))
        return true;
    command_buffer_free(commands);
    return false;
}

void command_pool_free(void *data, void *object)
{
    (void)data;
    struct command_pool *pool = object;
    for (struct command_buffer *commands = pool ? pool->first : NULL, *next; commands; commands = next) {
        next = commands->next_in_pool;
        command_buffer_free(commands);
    }
    if (pool)
        free(pool->spare);
    free(pool);
}

void command_buffers_destroy(struct device *device)
{
    handle_table_destroy(&device->command_pools, command_pool_free, NULL);
}

struct command_pool *command_pool_of(struct device *device, VkCommandPool handle)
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

void command_pool_add(struct device *device, VkCommandPool handle, uint32_t family)
{
    struct command_pool *pool = command_pool_of(device, handle);
    if (pool)
        pool->can_dispatch = family < 64 && device->compute_families >> family & 1;
}
