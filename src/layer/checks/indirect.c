/* The shader's pipeline, and its dispatch. */
#include "layer/checks/indirect.h"

#include "layer/checks/indirect_device.h"
#include "layer/core/gpu_memory.h"
#include "layer/indirect_code.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/resources/structures.h"

#include <string.h>

enum {
    MAX_FAMILIES = 64,
    IDENTITIES = 128,
    IDENTITIES_PER_CHUNK = 16,
};

static const char no_pipeline[] = "indirect arguments are not checked: the pipeline for that could not be made";

static void read_families(struct device *device)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    device->instance->next.GetPhysicalDeviceQueueFamilyProperties(device->physical, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        bool computes = families[i].queueFlags & VK_QUEUE_COMPUTE_BIT;
        device->compute_families |= (uint64_t)computes << i;
        device->indirect->passes_lack_compute |= !computes && families[i].queueFlags & VK_QUEUE_GRAPHICS_BIT;
    }
}

bool indirect_create(struct device *device)
{
    struct indirect *indirect = device->indirect = calloc(1, sizeof *indirect);
    if (!indirect)
        return false;
    indirect->enabled =
        reporter_settings(device_reporter(device))->checks & SPVSAN_KIND_BIT(SPVSAN_KIND_INDIRECT_ARGUMENT);
    read_families(device);
    return true;
}

void indirect_destroy(struct device *device)
{
    struct indirect *indirect = device->indirect;
    if (!indirect)
        return;
    for (size_t i = 0; i < PIPELINE_COUNT; i++) {
        if (indirect->pipelines[i])
            device->next.DestroyPipeline(device->handle, indirect->pipelines[i], NULL);
    }
    free(indirect);
    device->indirect = NULL;
}

/* ---- The shader ---- */

static bool create_pipeline(struct device *device, enum indirect_pipeline which)
{
    const uint32_t constants[] = {device->root_offset / sizeof(uint64_t),
                                  DEVICE_LOG_CAPACITY,
                                  SPVSAN_LOG_COUNT_LIMIT,
                                  SPVSAN_LOG_PROBE_LIMIT,
                                  SPVSAN_RECORD_SEAL,
                                  which == PIPELINE_OF_ITEMS};
    VkSpecializationMapEntry entries[COUNT_OF(constants)];
    for (uint32_t i = 0; i < COUNT_OF(constants); i++)
        entries[i] = (VkSpecializationMapEntry){i, i * sizeof(uint32_t), sizeof(uint32_t)};
    const VkSpecializationInfo specialization = {COUNT_OF(entries), entries, sizeof constants, constants};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof indirect_code,
                                     .pCode = indirect_code};
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .pName = "main", &specialization},
        .layout = device->push_layouts[false],
    };
    if (device->next.CreateShaderModule(device->handle, &code, NULL, &info.stage.module) != VK_SUCCESS)
        return false;
    VkPipeline pipeline;
    VkResult result = device->next.CreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info, NULL, &pipeline);
    device->next.DestroyShaderModule(device->handle, info.stage.module, NULL);
    if (result == VK_SUCCESS)
        device->indirect->pipelines[which] = pipeline;
    return result == VK_SUCCESS;
}

bool indirect_make_ready(struct device *device, enum indirect_pipeline which)
{
    struct indirect *indirect = device->indirect;
    if (indirect->pipelines[which])
        return true;
    mutex_lock(&indirect->lock);
    if (!indirect->pipelines[which] && !indirect->broken)
        indirect->broken = !create_pipeline(device, which);
    mutex_unlock(&indirect->lock);
    if (!indirect->pipelines[which])
        reporter_unchecked(device_reporter(device), NULL, "%s", no_pipeline);
    return indirect->pipelines[which] != VK_NULL_HANDLE;
}

const char *indirect_obstacle(struct command_buffer *commands, enum indirect_pipeline which)
{
    if (commands->indirect.active_queries)
        return "indirect arguments are not checked inside a query, which could count the check's work";
    if (commands->heaps.inherited)
        return "indirect arguments are not checked in a command buffer that inherits descriptor heaps";
    return indirect_make_ready(commands->device, which) ? NULL : no_pipeline;
}

void *indirect_take(struct command_buffer *commands, size_t size, uint64_t *address)
{
    struct record_arena *arena = &commands->records;
    size = ALIGN_UP(size, RECORD_ALIGNMENT);
    if (!record_arena_reserve(commands->device, arena, size)) {
        reporter_unchecked(device_reporter(commands->device), NULL, "indirect arguments are not checked: no memory");
        return NULL;
    }
    size_t offset = record_arena_take(arena, size);
    *address = arena->current->memory.address + offset;
    return (char *)arena->current->memory.mapped + offset;
}

VkBuffer indirect_taken_buffer(const struct command_buffer *commands, uint64_t address, VkDeviceSize *offset)
{
    const struct gpu_allocation *memory = &commands->records.current->memory;
    VkBuffer buffer = gpu_buffer(memory, offset);
    *offset += address - memory->address;
    return buffer;
}

static void barrier(const struct command_buffer *commands, VkPipelineStageFlags before, VkPipelineStageFlags after)
{
    VkMemoryBarrier memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                              VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    commands->device->next.CmdPipelineBarrier(commands->handle, before, after, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void restore_compute_state(struct command_buffer *commands)
{
    const struct device_dispatch *next = &commands->device->next;
    const struct bind_point *point = &commands->points[POINT_COMPUTE];
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    if (point->pipeline)
        next->CmdBindPipeline(commands->handle, VK_PIPELINE_BIND_POINT_COMPUTE, (VkPipeline)point->pipeline);
    else if (point->shader_stages)
        next->CmdBindShadersEXT(commands->handle, 1, &stage, &commands->compute_shader);
    commands->push.root_pushed = true;
    commands->push.must_repeat |= commands->push.independent_sets;
    heaps_after_own_dispatch(commands);
}

/* The first barrier waits for everything, since a render pass's own dependencies only take effect after it. */
struct indirect_list *indirect_dispatch(struct command_buffer *commands, enum indirect_pipeline which, bool has_one_job)
{
    const struct device *device = commands->device;
    uint64_t root;
    struct indirect_list *list = indirect_take(commands, sizeof *list, &root);
    if (!list)
        return NULL;
    *list = (struct indirect_list){0};
    VkDeviceSize offset;
    VkBuffer buffer = indirect_taken_buffer(commands, root, &offset);

    barrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    device->next.CmdBindPipeline(commands->handle, VK_PIPELINE_BIND_POINT_COMPUTE, device->indirect->pipelines[which]);
    device->next.CmdPushConstants(commands->handle, device->push_layouts[false], VK_SHADER_STAGE_ALL,
                                  device->root_offset, sizeof root, &root);
    if (has_one_job)
        device->next.CmdDispatch(commands->handle, 1, 1, 1);
    else
        device->next.CmdDispatchIndirect(commands->handle, buffer, offset);
    barrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
            which == PIPELINE_OF_ITEMS
                ? VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
                : VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT |
                      (device->can_skip_draws ? VK_PIPELINE_STAGE_CONDITIONAL_RENDERING_BIT_EXT : 0));
    restore_compute_state(commands);
    return list;
}

struct indirect_job *indirect_fill(struct command_buffer *commands, struct indirect_list *list,
                                   const struct indirect_job *jobs, size_t count)
{
    uint64_t address;
    struct indirect_job *copy = indirect_take(commands, count * sizeof *jobs, &address);
    if (!copy)
        return NULL;
    const uint32_t *limits = commands->device->limits.tables;
    uint32_t rows = (uint32_t)(ALIGN_UP(count, INDIRECT_LIST_ROW) / INDIRECT_LIST_ROW);
    *list = (struct indirect_list){{(uint32_t)MIN(count, INDIRECT_LIST_ROW), rows, 1},
                                   (uint32_t)count,
                                   address,
                                   commands->device->context.address,
                                   jobs->task == TASK_ARGUMENTS ? 0 : structures_table(commands->device),
                                   {limits[0], limits[1], limits[2]}};
    return memcpy(copy, jobs, count * sizeof *jobs);
}

/* Commands that differ in their buffer, their place or their shader get a report each, but there are few identities, so
 * one mistake in every draw cannot fill the log. */
void indirect_identify(struct command_buffer *commands, uint32_t command_id, uint32_t shader, struct indirect_job *job)
{
    commands->uses_tables = commands->needs_barrier = true;
    job->command = command_id;
    job->identity =
        1 + (command_id / CHUNK_NOTES * IDENTITIES_PER_CHUNK + command_id % CHUNK_NOTES + shader) % IDENTITIES;
}
