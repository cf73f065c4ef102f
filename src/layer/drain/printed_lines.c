#include "layer/drain/printed_lines.h"

#include "base/shared_words.h"
#include "layer/checks/printf_ring.h"
#include "layer/drain/fault_context.h"
#include "layer/output/reporter.h"
#include "layer/state/pipelines/shaders.h"

#include <spvsan/printf.h>

bool printing_has_news(const struct device *device)
{
    const spvsan_printf_header *log = device->printing->log;
    return log && (shared_load(&log->claimed) != shared_load(&log->released) ||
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
    uint32_t end = shared_load(&log->claimed);
    spvsan_printf_line line;
    while ((int32_t)(end - log->released) > 0 && spvsan_printf_next(log, DEVICE_PRINTF_ROWS, abandon, &line))
        report_line(device, &line);

    uint32_t dropped = spvsan_printf_dropped(log);
    reporter_count_dropped_lines(device_reporter(device),
                                 dropped - atomic_exchange(&device->state.region->header.dropped_lines, dropped));
}
