#include "layer/checks/indirect_forms.h"
#include "layer/state/commands/vertex_state.h"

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

struct arguments_task indirect_form_task(const struct command_buffer *commands, enum indirect_form form)
{
    const struct device *device = commands->device;
    const struct device_limits *limits = &device->limits;
    struct arguments_task task = {
        .first_key = INDIRECT_FIRST_KEY + form * INDIRECT_KEYS_PER_FORM, .draw_count = 1, .last_word = 2};
    for (size_t rule = 0; rule < INDIRECT_RULE_COUNT; rule++)
        task.highest[rule] = UINT32_MAX;

    switch (form) {
    case FORM_DRAW:
    case FORM_DRAW_COUNT:
    case FORM_INDEXED:
    case FORM_INDEXED_COUNT:
        task.last_word = (form < FORM_INDEXED ? offsetof(VkDrawIndirectCommand, firstInstance)
                                              : offsetof(VkDrawIndexedIndirectCommand, firstInstance)) /
                         sizeof(uint32_t);
        if (!device->features.indirect_first_instance)
            task.highest[task.last_word] = 0;
        else if (device->features.divisors_start_at_zero && vertex_state_has_divisor(commands->vertices))
            task.highest[INDIRECT_DIVISOR] = 0;
        if (form >= FORM_INDEXED && !device->features.robust_indices)
            task.highest[INDIRECT_INDICES] = commands->vertices->index_count;
        break;
    case FORM_MESH:
    case FORM_MESH_COUNT:
        limit_grid(task.highest, limits->shaders.mesh_group_counts, limits->shaders.mesh_group_total);
        break;
    case FORM_TASK:
    case FORM_TASK_COUNT:
        limit_grid(task.highest, limits->task_group_counts, limits->task_group_total);
        break;
    case FORM_NVIDIA_MESH:
    case FORM_NVIDIA_MESH_COUNT:
        task.last_word = 1;
        task.highest[0] = limits->nvidia_task_count;
        break;
    case FORM_DISPATCH:
        limit_grid(task.highest, device->properties.limits.maxComputeWorkGroupCount, UINT32_MAX);
        break;
    default:
        limit_rays(device, task.highest);
    }
    return task;
}
