#include "layer/checks/printf_ring.h"

#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"

#include <spvsan/printf.h>
#include <stdlib.h>

bool printing_create(struct device *device)
{
    device->printing = calloc(1, sizeof *device->printing);
    return device->printing;
}

void printing_destroy(struct device *device)
{
    if (device->printing)
        gpu_free(device, &device->printing->memory);
    free(device->printing);
    device->printing = NULL;
}

void printing_start(struct device *device)
{
    struct printing *printing = device->printing;
    mutex_lock(&printing->lock);
    struct device_region *region = device->state.region;
    if (!printing->log && gpu_allocate_in(device, &region->printf, sizeof region->printf_room, &printing->memory)) {
        ((spvsan_printf_header *)printing->memory.mapped)->capacity = DEVICE_PRINTF_ROWS;
        printing->log = printing->memory.mapped;
        atomic_store_explicit((_Atomic uint64_t *)&context_of(device)->printf_log, printing->memory.address,
                              memory_order_release);
    }
    mutex_unlock(&printing->lock);
    if (!printing->log)
        reporter_unchecked(device_reporter(device), NULL, "debugPrintfEXT prints nothing: no memory for its log");
}
