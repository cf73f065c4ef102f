#include "layer/core/context.h"

#include "layer/core/gpu_memory.h"

#include <spvsan/tables.h>

bool context_create(struct device *device)
{
    struct device_region *region = device->state.region;
    if (!gpu_allocate_in(device, &region->faults, sizeof region->faults_room, &device->log) ||
        !gpu_allocate(device, GPU_UPLOAD, sizeof(spvsan_context), &device->context))
        return false;
    spvsan_context_init(context_of(device), fault_log_address(device), DEVICE_LOG_CAPACITY, 0);
    context_of(device)->long_loops = device->log.address + offsetof(struct fault_memory, long_loops);
    return true;
}
