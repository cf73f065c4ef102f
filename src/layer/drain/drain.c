#include "layer/drain/drain.h"

#include "base/shared_words.h"
#include "layer/core/context.h"
#include "layer/core/gpu_memory.h"
#include "layer/core/submissions.h"
#include "layer/drain/fault_context.h"
#include "layer/drain/printed_lines.h"
#include "layer/output/reporter.h"
#include "report/log.h"
#include "report/post_mortem.h"

#include <stdlib.h>
#include <string.h>

enum {
    TICK_MS = 20,
    LONGEST_TICK_MS = 100, /* Time that the process spends stopped does not count against a shader. */
    TICKS_BETWEEN_DRAINS = 5,
    NS_PER_MS = 1000000,
    PATIENCE_MS = 200, /* For the work that a program leaves running when it exits. */
};

struct drain {
    _Atomic uint32_t process; /* The one that watches the log; 0 once none does. */
    atomic_bool lost;

    struct mutex drain_lock;
    atomic_bool is_draining;
    _Atomic uint32_t taken_count; /* Of records. */
    spvsan_log_reader *reader;

    /* The watcher is for a program that polls memory, hangs or is killed, and so never lets a hook drain the log. */
    struct mutex watcher_lock;
    struct condition stopped;
    bool watching;
    struct thread watcher;
};

/* The counts of known faults grow all the time, so only a thorough pass looks at them. */
static void read_log(struct device *device, bool is_thorough)
{
    struct drain *drain = device->drain;
    struct reporter *reporter = device_reporter(device);
    ARRAY(spvsan_log_entry) told = {0};
    if (!is_thorough)
        log_skip_known(drain->reader);
    for (spvsan_log_entry *entry; (entry = spvsan_log_next(drain->reader));) {
        if (entry->is_new)
            report_log_entry(device, entry);
        else
            reporter_recount(reporter, entry);
        (void)array_push(&told, *entry);
    }
    reporter_flush(reporter, drain->reader);
    /* Only now, so that a sudden end can count a fault twice but never lose it. */
    array_foreach(entry, &told)
        device->state.region->header.reported[entry->record.bucket] = (uint16_t)entry->count;
    array_free(&told);
    drain->taken_count = log_taken_count(drain->reader);
}

static void drain_once(struct device *device, bool is_thorough)
{
    struct drain *drain = device->drain;
    struct reporter *reporter = device_reporter(device);
    uint64_t finished = submissions_take_finished(device);
    const struct fault_memory *memory = device->log.mapped;
    uint32_t record_count = shared_load(&memory->log.record_count);
    bool has_news =
        MIN(record_count, DEVICE_LOG_CAPACITY) != (is_thorough ? 0 : drain->taken_count) || printing_has_news(device);
    /* In this order: a drain that is under way may have taken the news, and not yet put them out. */
    if (has_news || drain->is_draining) {
        bool deferred = reporter_defer(true);
        mutex_lock(&drain->drain_lock);
        drain->is_draining = true;
        printing_drain(device, drain->lost);
        read_log(device, is_thorough);
        drain->is_draining = false;
        mutex_unlock(&drain->drain_lock);
        reporter_defer(deferred);
    }
    reporter_count_unfinished(reporter, -(int64_t)finished);
    if (reporter_must_stop(reporter))
        reporter_stop(reporter);
}

void drain_log(struct device *device)
{
    drain_once(device, false);
}

/* Unless the driver writes them there itself. */
static void copy_long_loops(const struct device *device)
{
    const struct fault_memory *source = device->log.mapped;
    struct fault_memory *copy = &device->state.region->faults;
    if (!gpu_is_imported(&device->log))
        memcpy(copy->long_loops, source->long_loops, sizeof copy->long_loops);
}

static void report_pending_commands(struct device *device, const char *event, bool even_if_none)
{
    struct post_mortem mortem = {device->state.region};
    struct text text = {0};
    text_add(&text, event);
    copy_long_loops(device);
    mutex_lock(&device->state.lock);
    size_t count = post_mortem_open(&mortem) ? post_mortem_list_commands(&mortem, &text) : 0;
    post_mortem_close(&mortem);
    mutex_unlock(&device->state.lock);
    if (count || even_if_none)
        reporter_notice(device_reporter(device), text.failed ? event : text_string(&text));
    text_free(&text);
}

void drain_lost_device(struct device *device)
{
    bool is_first = !atomic_exchange(&device->drain->lost, true);
    drain_once(device, true);
    if (is_first)
        report_pending_commands(device, "the device was lost", true);
    reporter_deliver(device_reporter(device));
}

bool drain_is_device_lost(const struct device *device)
{
    return device->drain->lost;
}

/* False once it is time to stop. */
static bool wait_for_tick(struct drain *drain)
{
    mutex_lock(&drain->watcher_lock);
    if (drain->watching)
        condition_wait_for(&drain->stopped, &drain->watcher_lock, TICK_MS);
    bool watching = drain->watching;
    mutex_unlock(&drain->watcher_lock);
    return watching;
}

static void *watch(void *data)
{
    struct device *device = data;
    spvsan_context *context = context_of(device);
    uint64_t previous_ms = platform_time_ns() / NS_PER_MS;
    uint32_t clock_ms = 0;
    reporter_defer(true); /* Messengers run only inside the application's calls. */
    for (unsigned tick = 1; wait_for_tick(device->drain); tick++) {
        uint64_t now_ms = platform_time_ns() / NS_PER_MS;
        clock_ms += (uint32_t)MIN(now_ms - previous_ms, LONGEST_TICK_MS);
        previous_ms = now_ms;
        *(volatile uint32_t *)&context->clock_ms = clock_ms;
        if (tick % TICKS_BETWEEN_DRAINS || device->drain->lost)
            continue;
        submissions_poll(device);
        copy_long_loops(device);
        drain_once(device, true);
    }
    return NULL;
}

bool drain_create(struct device *device)
{
    struct drain *drain = device->drain = calloc(1, sizeof *drain);
    struct fault_memory *memory = device->log.mapped;
    if (!drain || spvsan_log_reader_create(&memory->log, DEVICE_LOG_CAPACITY, &drain->reader, NULL) != SPVSAN_OK)
        return false;
    drain->process = platform_process_id();
    drain->watching = true;
    if (thread_start(&drain->watcher, watch, device) != 0) {
        drain->watching = false;
        reporter_unchecked(device_reporter(device), NULL,
                           "the log is read only when the program waits: no thread could be started");
    }
    return true;
}

static void wait_a_little(struct device *device)
{
    struct drain *drain = device->drain;
    uint64_t mark = submissions_mark(device);
    for (int waited = 0; !drain->lost && !submissions_finished(device, mark) && waited < PATIENCE_MS; waited++) {
        mutex_lock(&drain->watcher_lock);
        condition_wait_for(&drain->stopped, &drain->watcher_lock, 1);
        mutex_unlock(&drain->watcher_lock);
    }
}

void drain_close(struct device *device)
{
    struct drain *drain = device->drain;
    /* A forked child has no watcher, and its parent's reports are not its own. */
    uint32_t process = platform_process_id();
    if (!drain || !atomic_compare_exchange_strong(&drain->process, &process, 0))
        return;
    mutex_lock(&drain->watcher_lock);
    bool watching = drain->watching;
    drain->watching = false;
    condition_wake_all(&drain->stopped);
    mutex_unlock(&drain->watcher_lock);
    if (watching)
        thread_join(&drain->watcher);

    wait_a_little(device);
    drain_once(device, true);
    copy_long_loops(device);
    /* The command waits until the process is gone, and so sees more. */
    bool is_left_to_command =
        device->state.is_shared && !drain->lost && !submissions_finished(device, submissions_mark(device));
    if (!is_left_to_command && !drain->lost) {
        struct text event = {0};
        text_printf(&event, "%s ended", platform_process_name());
        report_pending_commands(device, text_string(&event), false);
        text_free(&event);
    }
    device->state.region->header.is_closed = !is_left_to_command;
    reporter_deliver(device_reporter(device));
}

void drain_destroy(struct device *device)
{
    struct drain *drain = device->drain;
    if (!drain)
        return;
    drain_close(device);
    spvsan_log_reader_destroy(drain->reader);

    free(drain);
    device->drain = NULL;
}
