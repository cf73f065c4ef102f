/* No condition can skip a build, so it gets copies of its indices and instances, from which the bad ones are gone. */
#include "layer/checks/indirect_device.h"
#include "layer/checks/indirect_items.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/structure_table.h"
#include "layer/state/resources/structures.h"

struct builds {
    struct command_buffer *commands;
    struct indirect_job job; /* With the command's identity. */
    uint32_t count;
    const VkAccelerationStructureBuildGeometryInfoKHR *infos;
    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges;
    VkAccelerationStructureBuildGeometryInfoKHR *new_infos;
    VkAccelerationStructureBuildRangeInfoKHR **new_ranges;
};

static void copy_arguments(struct arena *arena, void *data)
{
    struct builds *builds = data;
    builds->new_infos = arena_copy(arena, builds->infos, builds->count, sizeof *builds->infos);
    builds->new_ranges = arena_new(arena, VkAccelerationStructureBuildRangeInfoKHR *, builds->count);
    for (uint32_t i = 0; i < builds->count; i++) {
        VkAccelerationStructureBuildGeometryInfoKHR *info = &builds->new_infos[i];
        VkAccelerationStructureGeometryKHR *geometries =
            arena_new(arena, VkAccelerationStructureGeometryKHR, info->geometryCount);
        for (uint32_t j = 0; j < info->geometryCount; j++)
            geometries[j] = info->pGeometries ? info->pGeometries[j] : *info->ppGeometries[j];
        info->pGeometries = geometries;
        info->ppGeometries = NULL;
        builds->new_ranges[i] = arena_copy(arena, builds->ranges[i], info->geometryCount, sizeof **builds->ranges);
    }
}

/* 0 for a format without NaNs. */
static uint32_t float_size(VkFormat format)
{
    struct format_info info = format_info(format);
    return info.is_floating ? info.block_size / (uint32_t)count_bits(info.components) : 0;
}

static void describe_triangles(struct command_buffer *commands, struct items_task *task,
                               VkAccelerationStructureGeometryTrianglesDataKHR *data,
                               VkAccelerationStructureBuildRangeInfoKHR *range, bool may_be_updated)
{
    uint32_t index_size = data->indexType == VK_INDEX_TYPE_UINT32 ? 4 : data->indexType == VK_INDEX_TYPE_UINT16 ? 2 : 0;
    uint32_t x_size = may_be_updated ? float_size(data->vertexFormat) : 0;
    task->items = data->indexData.deviceAddress + range->primitiveOffset;
    task->vertices = data->vertexData.deviceAddress + (index_size ? 0 : range->primitiveOffset);
    task->transform =
        data->transformData.deviceAddress ? data->transformData.deviceAddress + range->transformOffset : 0;
    task->stride = (uint32_t)data->vertexStride;
    task->details[0] = index_size;
    task->details[1] = range->firstVertex;
    task->details[2] = data->maxVertex;
    task->details[3] = x_size == 2 || x_size == 4 ? x_size : 0;
    if (!index_size && !task->details[3])
        task->end = 0; /* Only the transform is left to check. */
    if (index_size && task->end &&
        (task->copy = indirect_scratch(commands, ALIGN_UP((uint64_t)task->end, 2) * 3 * index_size))) {
        data->indexData.deviceAddress = task->copy;
        range->primitiveOffset = 0;
    }
}

static void describe_instances(struct command_buffer *commands, struct items_task *task,
                               VkAccelerationStructureGeometryInstancesDataKHR *data,
                               VkAccelerationStructureBuildRangeInfoKHR *range)
{
    task->items = data->data.deviceAddress + range->primitiveOffset;
    task->stride = data->arrayOfPointers ? sizeof(uint64_t) : sizeof(VkAccelerationStructureInstanceKHR);
    task->details[0] = data->arrayOfPointers;
    if (task->end &&
        (task->copy = indirect_scratch(commands, (uint64_t)task->end * sizeof(VkAccelerationStructureInstanceKHR)))) {
        data->data.deviceAddress = task->copy;
        data->arrayOfPointers = VK_FALSE;
        range->primitiveOffset = 0;
    }
}

/* Returns the number of jobs. */
static uint32_t add_geometry(struct builds *builds, uint32_t build, uint32_t number, uint64_t tally)
{
    const VkAccelerationStructureBuildGeometryInfoKHR *info = &builds->new_infos[build];
    VkAccelerationStructureGeometryKHR *geometry = (VkAccelerationStructureGeometryKHR *)&info->pGeometries[number];
    VkAccelerationStructureBuildRangeInfoKHR *range = &builds->new_ranges[build][number];
    struct indirect_job job = builds->job;
    job.items = (struct items_task){.tally = tally, .end = range->primitiveCount, .geometry = number};
    if (!range->primitiveCount)
        return 0;
    if (geometry->geometryType == VK_GEOMETRY_TYPE_TRIANGLES_KHR) {
        job.task = TASK_TRIANGLES;
        describe_triangles(builds->commands, &job.items, &geometry->geometry.triangles, range,
                           info->flags & VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR);
    } else if (geometry->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR) {
        job.task = TASK_BOXES;
        job.items.items = geometry->geometry.aabbs.data.deviceAddress + range->primitiveOffset;
        job.items.stride = (uint32_t)geometry->geometry.aabbs.stride;
    } else if (geometry->geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR &&
               !(info->flags & VK_BUILD_ACCELERATION_STRUCTURE_MOTION_BIT_NV)) {
        job.task = TASK_INSTANCES;
        describe_instances(builds->commands, &job.items, &geometry->geometry.instances, range);
    } else {
        reporter_blind_spot(device_reporter(builds->commands->device),
                            "a vendor's own geometries and instances are not checked in builds");
        return 0;
    }
    return indirect_add_items(builds->commands, job);
}

static bool add_build(struct builds *builds, uint32_t build)
{
    struct device *device = builds->commands->device;
    const VkAccelerationStructureBuildGeometryInfoKHR *info = &builds->infos[build];
    struct indirect_job last = builds->job; /* It has no items, and is there even if no geometry has. */
    struct build_tally *tally = indirect_take(builds->commands, sizeof *tally, &last.items.tally);
    if (!tally)
        return false;
    uint32_t job_count = indirect_add_items(builds->commands, last);
    for (uint32_t i = 0; i < info->geometryCount; i++)
        job_count += add_geometry(builds, build, i, last.items.tally);
    *tally = (struct build_tally){
        .source = info->mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR
                      ? structure_slot(device, info->srcAccelerationStructure)
                      : 0,
        .destination = structure_slot(device, info->dstAccelerationStructure),
        .flags =
            STRUCTURE_BUILT | (info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR ? STRUCTURE_TOP_LEVEL : 0),
        .job_count = job_count,
    };
    if (info->type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR && device->features.unlisted_structures)
        reporter_blind_spot(device_reporter(device),
                            "instances' references are not checked with host builds or cluster structures");
    return true;
}

const VkAccelerationStructureBuildGeometryInfoKHR *
check_builds(struct command_buffer *commands, struct arena *arena, uint32_t count,
             const VkAccelerationStructureBuildGeometryInfoKHR *infos,
             const VkAccelerationStructureBuildRangeInfoKHR *const **ranges)
{
    struct builds builds = {commands, .count = count, infos, *ranges};
    bool is_checked = indirect_begin_items(commands, "vkCmdBuildAccelerationStructuresKHR", &builds.job);
    if (is_checked && arena_try(arena, copy_arguments, &builds, NULL) != SPVSAN_OK) {
        reporter_unchecked(device_reporter(commands->device), NULL, "a build is not checked: no memory");
        is_checked = false;
    }
    for (uint32_t i = 0; i < count; i++)
        structure_note_filled(commands->device, infos[i].dstAccelerationStructure, infos[i].type,
                              is_checked && add_build(&builds, i));
    if (!is_checked)
        return infos;
    *ranges = (const VkAccelerationStructureBuildRangeInfoKHR *const *)builds.new_ranges;
    return builds.new_infos;
}
