#include "layer/reporting/printing.h"

#include "layer/gpu_memory.h"
#include "layer/pipelines/shaders.h"
#include "layer/reporting/fault_context.h"
#include "layer/reporting/faults.h"
#include "layer/reporting/reporter.h"

#include <spvsan/printf.h>
#include <stdlib.h>

struct printing {
    struct mutex lock;
    struct gpu_allocation memory;
    spvsan_printf_header *_Atomic log; /* Once it is set up. */
};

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
        __atomic_store_n(&faults_context(device)->printf_log, printing->memory.address, __ATOMIC_RELEASE);
    }
    mutex_unlock(&printing->lock);
    if (!printing->log)
        reporter_unchecked(device_reporter(device), NULL, "debugPrintfEXT prints nothing: no memory for its log");
}

bool printing_has_news(const struct device *device)
{
    const spvsan_printf_header *log = device->printing->log;
    return log &&
           (__atomic_load_n(&log->claimed, __ATOMIC_RELAXED) != __atomic_load_n(&log->released, __ATOMIC_RELAXED) ||
            spvsan_printf_dropped(log) != device->state.region->header.dropped_lines);
}

static void report_line(struct device *device, const spvsan_printf_line *line)
{
    const spvsan_shader *shader = shader_at_fault(device, line->shader);
    char *text = shader ? spvsan_printf_format(shader, line) : NULL;
    if (text) {
        spvsan_finding finding = spvsan_printf_finding(shader, line, text);
        report_printed_line(device, &finding, line->command, shader);
    } else {
        reporter_count_dropped_lines(device_reporter(device), 1);
    }
    free(text);
}

void printing_drain(struct device *device, bool abandon)
{
    struct printing *printing = device->printing;
    spvsan_printf_header *log = printing->log;
    if (!log)
        return;
    /* Shaders that go on printing must not hold the caller for ever. */
    uint32_t end = __atomic_load_n(&log->claimed, __ATOMIC_ACQUIRE);
    spvsan_printf_line line;
    while ((int32_t)(end - log->released) > 0 && spvsan_printf_next(log, DEVICE_PRINTF_ROWS, abandon, &line))
        report_line(device, &line);

    uint32_t dropped = spvsan_printf_dropped(log);
    reporter_count_dropped_lines(device_reporter(device), dropped - atomic_exchange(&device->state.region->header.dropped_lines, dropped));
}
