#include "layer/checks/indirect_forms.h"

static void limit_grid(uint32_t highest[INDIRECT_RULE_COUNT], const uint32_t counts[3], uint32_t total)
{
    for (size_t axis = 0; axis < 3; axis++)
        highest[axis] = counts[axis];
    highest[INDIRECT_PRODUCT] = total;
}

static void limit_rays(const struct device *device, uint32_t highest[INDIRECT_RULE_COUNT])
{
    const VkPhysicalDeviceLimits *limits = &device->properties.limits;
    uint32_t counts[3];
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t count = (uint64_t)limits->maxComputeWorkGroupCount[axis] * limits->maxComputeWorkGroupSize[axis];
        counts[axis] = (uint32_t)MIN(count, UINT32_MAX);
    }
    limit_grid(highest, counts, device->limits.ray_total);
}

struct indirect_job indirect_form_job(const struct command_buffer *commands, enum indirect_form form)
{
    const struct device *device = commands->device;
    const struct device_limits *limits = &device->limits;
    struct indirect_job job = {
        .first_key = INDIRECT_FIRST_KEY + form * INDIRECT_KEYS_PER_FORM, .draw_count = 1, .last_word = 2};
    for (size_t rule = 0; rule < INDIRECT_RULE_COUNT; rule++)
        job.highest[rule] = UINT32_MAX;

    switch (form) {
    case FORM_DRAW:
    case FORM_DRAW_COUNT:
    case FORM_INDEXED:
    case FORM_INDEXED_COUNT:
        job.last_word = (form < FORM_INDEXED ? offsetof(VkDrawIndirectCommand, firstInstance)
                                             : offsetof(VkDrawIndexedIndirectCommand, firstInstance)) /
                        sizeof(uint32_t);
        if (!device->features.indirect_first_instance)
            job.highest[job.last_word] = 0;
        if (form >= FORM_INDEXED && !device->features.robust_indices)
            job.highest[INDIRECT_INDICES] = commands->vertices->index_count;
        break;
    case FORM_MESH:
    case FORM_MESH_COUNT:
        limit_grid(job.highest, limits->shaders.mesh_group_counts, limits->shaders.mesh_group_total);
        break;
    case FORM_TASK:
    case FORM_TASK_COUNT:
        limit_grid(job.highest, limits->task_group_counts, limits->task_group_total);
        break;
    case FORM_NVIDIA_MESH:
    case FORM_NVIDIA_MESH_COUNT:
        job.last_word = 1;
        job.highest[0] = limits->nvidia_task_count;
        break;
    case FORM_DISPATCH:
        limit_grid(job.highest, device->properties.limits.maxComputeWorkGroupCount, UINT32_MAX);
        break;
    default:
        limit_rays(device, job.highest);
    }
    return job;
}
