#include "layer/reporting/faults.h"

#include "layer/checks/shadow_memory.h"
#include "layer/commands/submissions.h"
#include "layer/gpu_memory.h"
#include "layer/reporting/fault_context.h"
#include "layer/reporting/printing.h"
#include "layer/reporting/reporter.h"
#include "layer/resources/addresses.h"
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

struct faults {
    struct gpu_allocation memory; /* A struct device_faults. */
    struct gpu_allocation context;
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

static struct device_faults *shared_with_shaders(const struct faults *faults)
{
    return faults->memory.mapped;
}

/* The counts of known faults grow all the time, so only a thorough pass looks at them. */
static void read_log(struct device *device, bool is_thorough)
{
    struct faults *faults = device->faults;
    struct reporter *reporter = device_reporter(device);
    ARRAY(spvsan_log_entry) told = {0};
    if (!is_thorough)
        log_skip_known(faults->reader);
    for (spvsan_log_entry *entry; (entry = spvsan_log_next(faults->reader));) {
        if (entry->is_new)
            report_log_entry(device, entry);
        else
            reporter_recount(reporter, entry);
        (void)array_push(&told, *entry);
    }
    reporter_flush(reporter, faults->reader);
    /* Only now, so that a sudden end can count a fault twice but never lose it. */
    array_foreach(entry, &told)
        device->state.region->header.reported[entry->record.bucket] = (uint16_t)entry->count;
    array_free(&told);
    faults->taken_count = log_taken_count(faults->reader);
}

static void drain(struct device *device, bool is_thorough)
{
    struct faults *faults = device->faults;
    struct reporter *reporter = device_reporter(device);
    uint64_t finished = submissions_take_finished(device);
    uint32_t record_count = __atomic_load_n(&shared_with_shaders(faults)->log.record_count, __ATOMIC_ACQUIRE);
    bool has_news =
        MIN(record_count, DEVICE_LOG_CAPACITY) != (is_thorough ? 0 : faults->taken_count) || printing_has_news(device);
    /* In this order: a drain that is under way may have taken the news, and not yet put them out. */
    if (has_news || faults->is_draining) {
        bool deferred = reporter_defer(true);
        mutex_lock(&faults->drain_lock);
        faults->is_draining = true;
        printing_drain(device, faults->lost);
        read_log(device, is_thorough);
        faults->is_draining = false;
        mutex_unlock(&faults->drain_lock);
        reporter_defer(deferred);
    }
    reporter_count_unfinished(reporter, -(int64_t)finished);
    if (reporter_must_stop(reporter))
        reporter_stop(reporter);
}

void faults_drain(struct device *device)
{
    drain(device, false);
}

/* Unless the driver writes them there itself. */
static void copy_long_loops(const struct device *device)
{
    const struct device_faults *source = shared_with_shaders(device->faults);
    struct device_faults *copy = &device->state.region->faults;
    if (!gpu_is_imported(&device->faults->memory))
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

void faults_device_lost(struct device *device)
{
    bool is_first = !atomic_exchange(&device->faults->lost, true);
    drain(device, true);
    if (is_first)
        report_pending_commands(device, "the device was lost", true);
    reporter_deliver(device_reporter(device));
}

bool faults_is_lost(const struct device *device)
{
    return device->faults->lost;
}

uint64_t faults_log_address(const struct device *device)
{
    return device->faults->memory.address + offsetof(struct device_faults, log);
}

spvsan_context *faults_context(const struct device *device)
{
    return device->faults->context.mapped;
}

/* False once it is time to stop. */
static bool wait_for_tick(struct faults *faults)
{
    mutex_lock(&faults->watcher_lock);
    if (faults->watching)
        condition_wait_for(&faults->stopped, &faults->watcher_lock, TICK_MS);
    bool watching = faults->watching;
    mutex_unlock(&faults->watcher_lock);
    return watching;
}

static void *watch(void *data)
{
    struct device *device = data;
    spvsan_context *context = device->faults->context.mapped;
    uint64_t previous_ms = platform_time_ns() / NS_PER_MS;
    uint32_t clock_ms = 0;
    reporter_defer(true); /* Messengers run only inside the application's calls. */
    for (unsigned tick = 1; wait_for_tick(device->faults); tick++) {
        uint64_t now_ms = platform_time_ns() / NS_PER_MS;
        clock_ms += (uint32_t)MIN(now_ms - previous_ms, LONGEST_TICK_MS);
        previous_ms = now_ms;
        *(volatile uint32_t *)&context->clock_ms = clock_ms;
        if (tick % TICKS_BETWEEN_DRAINS || device->faults->lost)
            continue;
        submissions_poll(device);
        copy_long_loops(device);
        drain(device, true);
    }
    return NULL;
}

bool faults_create(struct device *device)
{
    struct faults *faults = device->faults = calloc(1, sizeof *faults);
    struct device_region *region = device->state.region;
    if (!faults || !gpu_allocate_in(device, &region->faults, sizeof region->faults_room, &faults->memory) ||
        !gpu_allocate(device, GPU_UPLOAD, sizeof(spvsan_context), &faults->context) ||
        spvsan_log_reader_create(&shared_with_shaders(faults)->log, DEVICE_LOG_CAPACITY, &faults->reader, NULL) !=
            SPVSAN_OK)
        return false;

    spvsan_context_init(faults->context.mapped, faults_log_address(device), DEVICE_LOG_CAPACITY, 0);
    faults_context(device)->long_loops = faults->memory.address + offsetof(struct device_faults, long_loops);
    addresses_publish_in(device, faults->context.mapped);
    shadow_memory_publish_in(device, faults->context.mapped);
    device->context_address = faults->context.address;

    faults->process = platform_process_id();
    faults->watching = true;
    if (thread_start(&faults->watcher, watch, device) != 0) {
        faults->watching = false;
        reporter_unchecked(device_reporter(device), NULL,
                           "the log is read only when the program waits: no thread could be started");
    }
    return true;
}

static void wait_a_little(struct device *device)
{
    struct faults *faults = device->faults;
    uint64_t mark = submissions_mark(device);
    for (int waited = 0; !faults->lost && !submissions_finished(device, mark) && waited < PATIENCE_MS; waited++) {
        mutex_lock(&faults->watcher_lock);
        condition_wait_for(&faults->stopped, &faults->watcher_lock, 1);
        mutex_unlock(&faults->watcher_lock);
    }
}

void faults_close(struct device *device)
{
    struct faults *faults = device->faults;
    /* A forked child has no watcher, and its parent's reports are not its own. */
    uint32_t process = platform_process_id();
    if (!faults || !atomic_compare_exchange_strong(&faults->process, &process, 0))
        return;
    mutex_lock(&faults->watcher_lock);
    bool watching = faults->watching;
    faults->watching = false;
    condition_wake_all(&faults->stopped);
    mutex_unlock(&faults->watcher_lock);
    if (watching)
        thread_join(&faults->watcher);

    wait_a_little(device);
    drain(device, true);
    copy_long_loops(device);
    /* The command waits until the process is gone, and so sees more. */
    bool is_left_to_command =
        device->state.is_shared && !faults->lost && !submissions_finished(device, submissions_mark(device));
    if (!is_left_to_command && !faults->lost) {
        struct text event = {0};
        text_printf(&event, "%s ended", platform_process_name());
        report_pending_commands(device, text_string(&event), false);
        text_free(&event);
    }
    device->state.region->header.is_closed = !is_left_to_command;
    reporter_deliver(device_reporter(device));
}

void faults_destroy(struct device *device)
{
    struct faults *faults = device->faults;
    if (!faults)
        return;
    faults_close(device);
    spvsan_log_reader_destroy(faults->reader);
    gpu_free(device, &faults->memory);
    gpu_free(device, &faults->context);
    free(faults);
    device->faults = NULL;
}
