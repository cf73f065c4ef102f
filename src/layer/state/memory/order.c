/* Replays each submit's steps on the host, and tells every command what is ordered before it. The judgement is generous: any barrier orders all earlier work of its queue, whatever stages and resources it names. */
#include "layer/core/submissions.h"
#include "layer/output/reporter.h"
#include "layer/state/memory/tracking_state.h"
#include <string.h>

enum {
    HISTORY = 1 << 14,
    RECENT = 64, /* Transfers, and commands of one submit, that are compared with what comes after them. */
};

/* By queue slot: what has a lower serial is ordered before. */
struct clock {
    uint32_t visible[QUEUE_SLOTS], finished[QUEUE_SLOTS];
};

/* The latest that a fence or a semaphore was given. */
struct signal {
    struct clock clock;
    uint64_t value;
};

struct queue_order {
    VkQueue handle;
    struct clock clock;
    /* A wait whose signal is still to be submitted, and may then come after any other queue's work. */
    uint64_t awaited, awaited_value;
};

struct recent {
    uint32_t serial, queue;
    struct step step;
    uint32_t transfer_count; /* Of a command. */
};

struct order {
    uint32_t next_serial;
    struct queue_order queues[QUEUE_SLOTS];
    struct clock host;
    struct map signals;
    struct note history[HISTORY]; /* With the serial as the id. */
    struct recent transfers[RECENT], commands[RECENT];
    uint32_t transfer_count;

    /* Of the submit under way. */
    uint32_t queue;
    bool is_extra_queue; /* It has no slot. */
    uint32_t command_count;
    uint64_t submission;
};

bool order_create(struct device *device)
{
    struct order *order = device->tracking->order = calloc(1, sizeof *order);
    if (order)
        order->next_serial = 1;
    return order;
}

void order_destroy(struct device *device)
{
    struct order *order = device->tracking->order;
    if (!order)
        return;
    map_foreach(entry, &order->signals)
        free(entry->value);
    map_free(&order->signals);
    free(order);
}

/* ---- Clocks ---- */

static void join(struct clock *clock, const struct clock *other)
{
    for (size_t i = 0; i < QUEUE_SLOTS; i++) {
        clock->visible[i] = MAX(clock->visible[i], other->visible[i]);
        clock->finished[i] = MAX(clock->finished[i], other->finished[i]);
    }
}

/* A signal that is unknown may have come after all that has been submitted. */
static void join_signal(const struct order *order, struct clock *clock, const struct signal *signal)
{
    struct clock all;
    for (size_t i = 0; i < QUEUE_SLOTS; i++)
        all.visible[i] = all.finished[i] = order->next_serial;
    join(clock, signal ? &signal->clock : &all);
}

static void put_signal(struct order *order, uint64_t handle, uint64_t value, const struct clock *clock)
{
    struct signal *signal = map_get(&order->signals, handle);
    if (!signal && (signal = calloc(1, sizeof *signal)) && !map_put(&order->signals, handle, signal)) {
        free(signal);
        return;
    }
    if (!signal)
        return;
    signal->value = MAX(signal->value, value);
    if (clock)
        join(&signal->clock, clock);
    else
        join_signal(order, &signal->clock, NULL);
}

static bool is_awaiting(struct order *order, struct queue_order *queue)
{
    const struct signal *signal = queue->awaited ? map_get(&order->signals, queue->awaited) : NULL;
    if (signal && signal->value >= queue->awaited_value) {
        join_signal(order, &queue->clock, NULL);
        queue->awaited = 0;
    }
    return queue->awaited;
}

/* Whether work may run in another order than it was submitted in. */
static bool is_order_open(struct order *order)
{
    bool is_open = false;
    for (size_t i = 0; i < QUEUE_SLOTS; i++)
        is_open |= is_awaiting(order, &order->queues[i]);
    return is_open && order->queues[1].handle;
}

static struct clock current_clock(struct order *order)
{
    struct queue_order *queue = &order->queues[order->queue];
    bool is_unknown = is_awaiting(order, queue);
    struct clock clock = queue->clock;
    for (size_t i = 0; i < QUEUE_SLOTS; i++) {
        if (order->is_extra_queue || (is_unknown && i != order->queue))
            clock.visible[i] = clock.finished[i] = UINT32_MAX;
    }
    return clock;
}

/* ---- A submit ---- */

void order_begin(struct device *device, VkQueue handle, uint64_t submission)
{
    tracking_lock(device);
    tracking_publish_ranges(device);
    struct order *order = device->tracking->order;
    order->queue = 0;
    while (order->queue + 1 < QUEUE_SLOTS && order->queues[order->queue].handle &&
           order->queues[order->queue].handle != handle)
        order->queue++;
    struct queue_order *queue = &order->queues[order->queue];
    queue->handle = queue->handle ? queue->handle : handle;
    order->is_extra_queue = queue->handle != handle;
    order->command_count = 0;
    order->submission = submission;
    join(&queue->clock, &order->host);
}

void order_wait(struct device *device, VkSemaphore semaphore, uint64_t value)
{
    struct order *order = device->tracking->order;
    struct queue_order *queue = &order->queues[order->queue];
    const struct signal *signal = map_get(&order->signals, HANDLE_KEY(semaphore));
    bool is_to_come = value > (signal ? signal->value : 0);
    join_signal(order, &queue->clock, is_to_come ? NULL : signal);
    if (is_to_come && (!is_awaiting(order, queue) || queue->awaited == HANDLE_KEY(semaphore))) {
        queue->awaited = HANDLE_KEY(semaphore);
        queue->awaited_value = value;
    } else if (is_to_come) { /* Two at once are not told apart, so the wait never ends. */
        queue->awaited_value = UINT64_MAX;
    }
}

static void signal_from_queue(struct order *order, uint64_t handle, uint64_t value)
{
    struct queue_order *queue = &order->queues[order->queue];
    bool is_known = !order->is_extra_queue && !is_awaiting(order, queue);
    struct clock clock = queue->clock;
    clock.visible[order->queue] = clock.finished[order->queue] = order->next_serial;
    put_signal(order, handle, value, is_known ? &clock : NULL);
    if (!is_known && queue->awaited) /* It comes after work that is still to be submitted. */
        free(map_remove(&order->signals, handle));
}

void order_signal(struct device *device, VkSemaphore semaphore, uint64_t value)
{
    signal_from_queue(device->tracking->order, HANDLE_KEY(semaphore), value);
}

void order_end(struct device *device, VkFence fence)
{
    if (fence)
        signal_from_queue(device->tracking->order, HANDLE_KEY(fence), 0);
    bool has_run_out = device->tracking->order->next_serial == CELL_SERIAL_LIMIT;
    bool is_extra_queue = device->tracking->order->is_extra_queue;
    tracking_unlock(device);
    if (has_run_out)
        reporter_unchecked(device_reporter(device), NULL,
                           "races, layouts and unwritten images are not checked after %u commands", CELL_SERIAL_LIMIT);
    if (is_extra_queue)
        reporter_blind_spot(device_reporter(device),
                            "races, layouts and unwritten images are checked on the first four queues that are used");
}

static uint32_t take_serial(struct device *device, const struct step *step)
{
    struct order *order = device->tracking->order;
    if (order->next_serial == CELL_SERIAL_LIMIT || order->is_extra_queue || device->tracking->has_lost_track)
        return 0;
    struct note *note = &order->history[order->next_serial % HISTORY];
    *note = step->note;
    return note->id = order->next_serial++;
}

/* `clock` is that of the later of the two. A write needs an earlier write to be visible, and a read to have finished. */
static void compare(const struct clock *clock, struct recent *command, const struct recent *transfer)
{
    bool is_transfer_first = transfer->serial < command->serial;
    const struct recent *first = is_transfer_first ? transfer : command;
    bool is_visible = first->serial < clock->visible[first->queue],
         has_finished = first->serial < clock->finished[first->queue];
    bool writes = transfer->step.has_writes;
    uint32_t conflicts = (writes && !(is_transfer_first ? is_visible : has_finished) ? CONFLICTS_WITH_READS : 0) |
                         (!(is_transfer_first && !writes ? has_finished : is_visible) ? CONFLICTS_WITH_WRITES : 0);
    if (!conflicts || command->transfer_count == COMMAND_TRANSFERS)
        return;
    uint32_t other = transfer->serial | OTHER_IS_TRANSFER | (writes ? OTHER_WRITES : 0) |
                     (transfer->queue != command->queue ? OTHER_IN_ANOTHER_QUEUE : 0);
    command->step.run->transfers[command->transfer_count] =
        (struct open_transfer){transfer->step.bytes.start, transfer->step.bytes.end, other, conflicts};
    command->step.run->transfer_count = ++command->transfer_count;
}

void order_init_run(const struct device *device, struct command_run *run)
{
    *run =
        (struct command_run){.ranges = device->tracking->blank.address, .blank_view = device->tracking->blank.address};
}

static void run_command(struct device *device, const struct step *step)
{
    struct tracking *state = device->tracking;
    struct order *order = state->order;
    struct command_run *run = step->run;
    /* Two runs at once would share the serial, and so look like one. */
    bool is_repeat = step->may_repeat && run->submission && !submissions_finished(device, run->submission);
    struct recent command = {is_repeat ? 0 : take_serial(device, step), order->queue, *step};
    struct clock clock = current_clock(order);
    run->submission = order->submission;
    run->serial = command.serial;
    if (is_repeat)
        return;
    run->queue = order->queue;
    run->transfer_count = 0;
    run->flags = (is_order_open(order) ? SKIPS_IMAGES : 0) | (state->has_unseen_stores ? UNSEEN_STORES : 0);
    memcpy(run->visible, &clock, sizeof clock);

    run->ranges = state->ranges.block ? state->ranges.address : state->blank.address;
    run->buffer_count = state->buffer_count;
    run->poisoned_count = state->poisoned_count;
    if (!command.serial)
        return;
    for (uint32_t age = 1; age <= MIN(order->transfer_count, RECENT); age++)
        compare(&clock, &command, &order->transfers[(order->transfer_count - age) % RECENT]);
    order->commands[order->command_count++ % RECENT] = command;
}

static void run_transfer(struct device *device, const struct step *step)
{
    struct order *order = device->tracking->order;
    struct recent transfer = {take_serial(device, step), order->queue, *step};
    if (!transfer.serial)
        return;
    struct clock clock = current_clock(order);
    for (uint32_t i = 0; i < MIN(order->command_count, RECENT); i++)
        compare(&clock, &order->commands[i], &transfer);
    order->transfers[order->transfer_count++ % RECENT] = transfer;
}

void order_run(struct device *device, const step_list *steps)
{
    struct order *order = device->tracking->order;
    struct clock *clock = &order->queues[order->queue].clock;
    array_foreach(step, steps) {
        if (step->kind == STEP_COMMAND) {
            run_command(device, step);
        } else if (step->kind == STEP_TRANSFER) {
            run_transfer(device, step);
        } else if (step->kind == STEP_IMAGE) {
            uint32_t unknown = LAYOUT_UNKNOWN | CONTENTS_WRITTEN << CONTENTS_SHIFT;
            tracking_add_event(device, step->image.part, is_order_open(order) ? unknown : step->image.state,
                               order->next_serial);
        } else if (!order->is_extra_queue) {
            clock->finished[order->queue] = order->next_serial;
            clock->visible[order->queue] = step->has_writes ? order->next_serial : clock->visible[order->queue];
        }
    }
}

/* ---- The host ---- */

void order_host_saw(struct device *device, uint64_t handle)
{
    tracking_lock(device);
    struct order *order = device->tracking->order;
    join_signal(order, &order->host, handle ? map_get(&order->signals, handle) : NULL);
    tracking_unlock(device);
}

void order_host_signals(struct device *device, VkSemaphore semaphore, uint64_t value)
{
    tracking_lock(device);
    put_signal(device->tracking->order, HANDLE_KEY(semaphore), value, NULL);
    tracking_unlock(device);
}

void order_forget(struct device *device, uint64_t handle)
{
    tracking_lock(device);
    free(map_remove(&device->tracking->order->signals, handle));
    tracking_unlock(device);
}

void order_note_unseen_stores(struct device *device)
{
    device->tracking->has_unseen_stores = true;
}

bool order_find_note(struct device *device, uint32_t serial, struct note *note)
{
    mutex_lock(&device->tracking->lock);
    *note = device->tracking->order->history[serial % HISTORY];
    mutex_unlock(&device->tracking->lock);
    return serial && note->id == serial;
}
