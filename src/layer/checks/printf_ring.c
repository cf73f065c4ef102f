#include "layer/checks/printf_ring.h"

#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"
#include "report/printf_lint.h"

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

struct formats {
    struct reporter *reporter;
    const spvsan_report_context *context;
};

static void warn(void *data, const spvsan_finding *finding)
{
    const struct formats *formats = data;
    reporter_finding(formats->reporter, finding, 0, formats->context);
}

void printing_check_formats(struct device *device, const spvsan_instrument_params *params,
                            const spvsan_report_context *context)
{
    if (!printf_lint(params->words, params->word_count, warn, &(struct formats){device_reporter(device), context}))
        reporter_unchecked(device_reporter(device), context, "a shader's printf formats are not checked: no memory");
}
