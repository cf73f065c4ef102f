/* A device's fault log, and the context that leads shaders to it. */
#pragma once

#include "layer/core/device.h"

bool context_create(struct device *device);

static inline uint64_t fault_log_address(const struct device *device)
{
    return device->log.address + offsetof(struct fault_memory, log);
}

static inline spvsan_context *context_of(const struct device *device)
{
    return device->context.mapped;
}
