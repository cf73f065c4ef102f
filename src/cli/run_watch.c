/* Follows the program and its descendants, and reads their events from the journal. */
#include "cli/run.h"

#include "report/packed.h"
#include "report/wording.h"

#include <string.h>

enum {
    POLL_MS = 50,
    CATCH_UP_ROUNDS = 20, /* Of POLL_MS each, if another process floods the journal. */
    /* How long a process that the program left behind has to load the layer. One that never does is some daemon. */
    GRACE_MS = 2000,
    NS_PER_MS = 1000 * 1000,
};

static void show(struct run *run, struct collected *item)
{
    if (!item->announced && !item->suppressed)
        print_report(&run->results, item->report);
    item->announced |= !item->suppressed;
}

static void take_printed_line(struct run *run, const struct event *event, spvsan_report *report)
{
    if (event->flags & EVENT_SUPPRESSED)
        suppressions_match(&run->results.suppressions, report);
    if (event->flags & EVENT_TO_SHOW)
        print_report(&run->results, report);
    if (event->flags & EVENT_SUPPRESSED || event->line_hash || !run->settings.values[SETTING_REPORT]) {
        spvsan_report_destroy(report);
        return;
    }
    struct collected *item = results_add(&run->results, report, false);
    if (item)
        item->announced = true;
}

static void take_report(struct run *run, const struct event *event, const void *payload)
{
    spvsan_report *report = report_unpack(payload, event->size);
    if (report && is_printed_line(&report->fault)) {
        take_printed_line(run, event, report);
        return;
    }
    if (report)
        report->count = event->count;
    struct collected *item = results_add(&run->results, report, event->flags & EVENT_SUPPRESSED);
    if (!item)
        return;
    item->announced |= (event->flags & EVENT_SHOWN) != 0;
    if (event->flags & EVENT_TO_SHOW)
        show(run, item);
    if (event->line_hash)
        results_note_line(&run->results, item, event->line_hash);
}

static void take_count(struct run *run, const struct event *event)
{
    struct collected *item = map_get(&run->results.reports.by_key, event->key);
    if (item)
        item->report->count += event->count;
}

static void take_remark(struct run *run, const struct event *event, const char *text)
{
    if (event->key > REMARK_PROBLEM || !memchr(text, '\0', event->size))
        return;
    enum remark_type type = (enum remark_type)event->key;
    if (results_remark(&run->results, type, text) && event->flags & EVENT_TO_SHOW)
        print_remark(&run->settings, type, text);
}

/* While the program runs, a flood of events must not keep signals from it. */
static bool take_events(struct run *run, bool last)
{
    uint64_t deadline = platform_time_ns() + (uint64_t)POLL_MS * NS_PER_MS;
    struct event event;
    const void *payload = NULL;
    while (journal_next(&run->journal, last, &event, &payload)) {
        if (event.type == EVENT_REPORT)
            take_report(run, &event, payload);
        else if (event.type == EVENT_COUNT)
            take_count(run, &event);
        else
            take_remark(run, &event, payload);
        if (!last && platform_time_ns() > deadline)
            return true;
    }
    return false;
}

void run_take_events(struct run *run)
{
    for (int round = 0; round < CATCH_UP_ROUNDS && take_events(run, false); round++)
        continue;
}

void run_take_report(struct run *run, spvsan_report *report)
{
    if (report && is_printed_line(&report->fault)) {
        bool is_suppressed = suppressions_match(&run->results.suppressions, report);
        run->results.tally->printed_lines += !is_suppressed;
        take_printed_line(run, &(struct event){.flags = is_suppressed ? EVENT_SUPPRESSED : EVENT_TO_SHOW}, report);
        return;
    }
    struct collected *item = results_add(&run->results, report, false);
    if (item && journal_claim(&run->journal, item->key + item->report->fault.severity))
        show(run, item);
}

static void watch_once(struct run *run)
{
    bool behind = take_events(run, false);
    devices_watch(run, false);
    program_watch(&run->program, behind ? 0 : POLL_MS);
}

/* A launcher may end long before the program that it started. */
static void wait_for_descendants(struct run *run)
{
    const struct program *program = &run->program;
    uint64_t last_seen = platform_time_ns();
    bool told = false;
    while (program->has_descendants && !program->interrupted && !program->crashed && !run->results.tally->stopped) {
        bool uses_vulkan = shared_file_is_joined(run->journal.file);
        if (uses_vulkan)
            last_seen = platform_time_ns();
        else if (platform_time_ns() - last_seen > (uint64_t)GRACE_MS * NS_PER_MS)
            return;
        if (uses_vulkan && !told)
            print_remark(&run->settings, REMARK_NOTICE,
                         "waiting for the Vulkan processes that the program left running");
        told |= uses_vulkan;
        watch_once(run);
    }
}

void run_watch(struct run *run)
{
    bool asked_to_end = false;
    while (!run->program.ended) {
        /* The process that stopped may be one of many, as under a test runner. */
        if (run->results.tally->stopped && !asked_to_end) {
            program_terminate(&run->program);
            asked_to_end = true;
        }
        watch_once(run);
    }
    wait_for_descendants(run);
    take_events(run, true);
    devices_watch(run, true);
    /* Left over only if the process that claimed one was killed before it could tell. */
    array_foreach(item, &run->results.reports.items)
        show(run, *item);
}
