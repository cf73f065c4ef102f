#include "layer/reporting/faults.h"

#include "layer/checks/indirect.h"
#include "layer/checks/shadow_memory.h"
#include "layer/gpu_memory.h"
#include "layer/reporting/fault_context.h"
#include "layer/reporting/messengers.h"
#include "layer/reporting/printing.h"
#include "layer/reporting/reporter.h"
#include "layer/resources/addresses.h"

#include <stdlib.h>

enum {
    LOG_CAPACITY = 1 << 15,
    TICK_MS = 20,
    LONGEST_TICK_MS = 100, /* Time that the process spends stopped does not count against a shader. */
    TICKS_BETWEEN_DRAINS = 5,
    NS_PER_MS = 1000000,
};

struct faults {
    struct gpu_allocation log;
    struct gpu_allocation context;
    _Atomic uint32_t process; /* The one that watches the log; 0 once none does. */
    atomic_bool lost;

    struct mutex drain_lock;
    _Atomic uint64_t draining_thread;
    spvsan_log_reader *reader;

    /* The watcher is for a program that polls memory, hangs or is killed, and so never lets a hook drain the log. */
    struct mutex watcher_lock;
    struct condition stopped;
    bool watching;
    struct thread watcher;
};

/* A messenger may end the program, whose clean-up then comes back here from inside a drain. */
static bool is_draining(const struct faults *faults)
{
    return faults->draining_thread == platform_thread_id();
}

void faults_drain(struct device *device)
{
    struct faults *faults = device->faults;
    const spvsan_log_header *header = faults->log.mapped;
    bool has_news =
        *(const volatile uint32_t *)&header->record_count || printing_has_news(device) || indirect_has_news(device);
    /* In this order: a drain that is under way may have taken the news, and not yet put them out. */
    has_news = has_news || faults->draining_thread || reporter_holds_messages(device_reporter(device));
    if (!has_news || is_draining(faults))
        return;

    mutex_lock(&faults->drain_lock);
    faults->draining_thread = platform_thread_id();
    printing_drain(device, faults->lost);
    indirect_drain(device);
    for (spvsan_log_entry *entry; (entry = spvsan_log_next(faults->reader));) {
        if (entry->is_new)
            report_log_entry(device, entry);
        else
            reporter_recount(device_reporter(device), entry);
    }
    reporter_flush(device_reporter(device), faults->reader);
    faults->draining_thread = 0;
    mutex_unlock(&faults->drain_lock);
}

void faults_device_lost(struct device *device)
{
    bool is_first = !atomic_exchange(&device->faults->lost, true);
    faults_drain(device);
    if (is_first)
        report_commands_in_flight(device);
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
    messengers_set_outside_call(true);
    for (unsigned tick = 1; wait_for_tick(device->faults); tick++) {
        uint64_t now_ms = platform_time_ns() / NS_PER_MS;
        clock_ms += (uint32_t)MIN(now_ms - previous_ms, LONGEST_TICK_MS);
        previous_ms = now_ms;
        *(volatile uint32_t *)&context->clock_ms = clock_ms;
        if (tick % TICKS_BETWEEN_DRAINS == 0)
            faults_drain(device);
    }
    return NULL;
}

bool faults_create(struct device *device)
{
    struct faults *faults = device->faults = calloc(1, sizeof *faults);
    if (!faults || !gpu_allocate(device, GPU_READ_BACK, spvsan_log_size(LOG_CAPACITY), &faults->log) ||
        !gpu_allocate(device, GPU_UPLOAD, sizeof(spvsan_context), &faults->context))
        return false;
    spvsan_log_init(faults->log.mapped, LOG_CAPACITY);
    if (spvsan_log_reader_create(faults->log.mapped, LOG_CAPACITY, &faults->reader, NULL) != SPVSAN_OK)
        return false;
    spvsan_context_init(faults->context.mapped, faults->log.address, LOG_CAPACITY, 0);
    addresses_publish_in(device, faults->context.mapped);
    shadow_memory_publish_in(device, faults->context.mapped);
    device->context_address = faults->context.address;

    faults->process = platform_process_id();
    faults->watching = true;
    if (thread_start(&faults->watcher, watch, device) != 0) {
        faults->watching = false;
        reporter_unchecked(device_reporter(device), NULL, "endless loops are not stopped: no thread could be started");
    }
    return true;
}

void faults_stop_watching(struct device *device)
{
    struct faults *faults = device->faults;
    /* A forked child has no watcher, and its parent's reports are not its own. */
    if (!faults || faults->process != platform_process_id())
        return;
    mutex_lock(&faults->watcher_lock);
    bool watching = faults->watching;
    faults->watching = false;
    condition_wake_all(&faults->stopped);
    mutex_unlock(&faults->watcher_lock);
    if (watching && !is_draining(faults))
        thread_join(&faults->watcher);
    faults_drain(device);
}

void faults_abandon(struct device *device)
{
    faults_stop_watching(device);
    if (device->faults)
        device->faults->process = 0;
}

void faults_destroy(struct device *device)
{
    struct faults *faults = device->faults;
    if (!faults)
        return;
    faults_stop_watching(device);
    spvsan_log_reader_destroy(faults->reader);
    gpu_free(device, &faults->log);
    gpu_free(device, &faults->context);
    free(faults);
    device->faults = NULL;
}
