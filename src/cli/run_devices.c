/* Holds the state of the program's devices, and reads it if their process ends before the layer can. */
#include "cli/run.h"

#include "base/platform_memory.h"
#include "report/post_mortem.h"

#include <stdlib.h>

void devices_start(struct run *run)
{
    uint64_t address;
    if (inbox_create(&run->devices.inbox, &address) == 0)
        run->journal.header->inbox = address;
}

static void take_report(void *data, spvsan_report *report)
{
    struct run *run = data;
    if (report && !(run->results.tally->kinds & SPVSAN_KIND_BIT(report->fault.kind))) {
        spvsan_report_destroy(report);
        return;
    }
    run_take_report(run, report);
}

static void examine(struct run *run, platform_file file)
{
    struct post_mortem mortem = {region_open(file, DEVICE_STATE_SIZE)};
    if (!mortem.region)
        return;
    if (!mortem.region->header.is_closed && post_mortem_open(&mortem)) {
        run_take_events(run); /* All that the process told comes first. */
        run->results.tally->dropped_lines += post_mortem_read_logs(&mortem, take_report, run);
        struct text text = {0};
        text_printf(&text, "%s ended", mortem.region->header.program);
        if (post_mortem_list_commands(&mortem, &text))
            results_remark(&run->results, REMARK_NOTICE, text_string(&text));
        text_free(&text);
    }
    post_mortem_close(&mortem);
    region_release(mortem.region, DEVICE_STATE_SIZE);
}

void devices_watch(struct run *run, bool last)
{
    struct devices *devices = &run->devices;
    for (platform_file file; devices->inbox != PLATFORM_NO_FILE && inbox_receive(devices->inbox, &file);) {
        if (!array_push(&devices->files, file))
            region_close(file);
    }
    size_t kept = 0;
    array_foreach(file, &devices->files) {
        if (!last && !region_is_abandoned(*file)) {
            devices->files.items[kept++] = *file;
            continue;
        }
        examine(run, *file);
        region_close(*file);
    }
    devices->files.count = kept;
    if (last) {
        array_free(&devices->files);
        platform_close(devices->inbox);
    }
}
