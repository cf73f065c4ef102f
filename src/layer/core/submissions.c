#include "layer/core/submissions.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LOST_FENCES = 32, /* On one queue, before the layer submits one of its own. */
    FINAL_WAIT_NS = 1000000000,
    QUEUE_BITS = 16,
};

enum progress {
    BEGUN, /* The fence is still the submitting thread's alone. */
    SUBMITTED,
    FINISHED,
    REFUSED,
};

struct submission {
    uint64_t serial;
    uint64_t command_count;
    VkFence fence; /* Without one, only later work on the queue shows that it has finished. */
    bool own_fence;
    enum progress progress;
};

/* One queue's submissions, oldest first. A position counts all that the queue has ever had. */
struct queue_work {
    VkQueue handle;
    uint32_t number;
    ARRAY(struct submission) list;
    uint64_t base;        /* The position of the list's first item. */
    uint64_t first;       /* That of the first that has not been retired. */
    uint64_t next_fenced; /* None from `first` up to here can tell that it has finished. */
    uint32_t lost_fences;
};

struct submissions {
    _Atomic uint64_t latest;
    _Atomic uint64_t finished; /* Everything up to here. */
    _Atomic uint64_t finished_commands;
    atomic_bool has_lost_fences;

    struct mutex lock;
    ARRAY(struct queue_work *) queues;
    struct map by_fence;         /* The application's fences: a position and a queue's number, packed. */
    ARRAY(VkFence) spare_fences; /* Unsignalled. */
    /* The first and the last that there was no memory to watch, or 0. Only an idle device shows that they are over. */
    uint64_t first_unwatched, last_unwatched, unwatched_commands;
};

static uint64_t end_of(const struct queue_work *queue)
{
    return queue->base + queue->list.count;
}

static struct submission *submission_at(const struct queue_work *queue, uint64_t position)
{
    return &queue->list.items[position - queue->base];
}

static uint32_t slot_of(const struct queue_work *queue)
{
    return queue && queue->number + 1 < DEVICE_QUEUE_SLOTS ? queue->number + 1 : 0;
}

/* ---- Retiring ---- */

static void release_fence(struct device *device, struct submission *submission)
{
    struct submissions *submissions = device->submissions;
    if (!submission->own_fence)
        map_remove(&submissions->by_fence, HANDLE_KEY(submission->fence));
    else if (device->next.ResetFences(device->handle, 1, &submission->fence) != VK_SUCCESS ||
             !array_push(&submissions->spare_fences, submission->fence))
        device->next.DestroyFence(device->handle, submission->fence, NULL);
    submission->fence = VK_NULL_HANDLE;
    submission->own_fence = false;
}

static void retire_first(struct device *device, struct queue_work *queue)
{
    struct submission *submission = submission_at(queue, queue->first++);
    release_fence(device, submission);
    device->submissions->finished_commands += submission->command_count;
    if (slot_of(queue))
        device->state.region->header.finished[slot_of(queue)] = submission->serial;

    size_t retired = queue->first - queue->base;
    if (2 * retired >= queue->list.count) {
        queue->list.count -= retired;
        memmove(queue->list.items, queue->list.items + retired, queue->list.count * sizeof *submission);
        queue->base = queue->first;
    }
}

static bool has_finished(struct device *device, struct submission *submission)
{
    if (submission->progress == SUBMITTED && submission->fence &&
        device->next.GetFenceStatus(device->handle, submission->fence) == VK_SUCCESS)
        submission->progress = FINISHED;
    return submission->progress == FINISHED;
}

static bool is_mute(const struct submission *submission)
{
    return submission->progress == REFUSED || (submission->progress == SUBMITTED && !submission->fence);
}

/* A fence's signal also covers all that was submitted to its queue before. */
static void poll_queue(struct device *device, struct queue_work *queue)
{
    for (;;) {
        while (queue->first < end_of(queue) && submission_at(queue, queue->first)->progress == REFUSED)
            retire_first(device, queue);
        queue->next_fenced = MAX(queue->next_fenced, queue->first);
        while (queue->next_fenced < end_of(queue) && is_mute(submission_at(queue, queue->next_fenced)))
            queue->next_fenced++;
        if (queue->next_fenced == end_of(queue) || !has_finished(device, submission_at(queue, queue->next_fenced)))
            return;
        while (queue->first <= queue->next_fenced)
            retire_first(device, queue);
    }
}

static void update_finished(struct device *device)
{
    struct submissions *submissions = device->submissions;
    uint64_t finished = submissions->first_unwatched ? submissions->first_unwatched - 1 : submissions->latest;
    array_foreach(queue, &submissions->queues) {
        if ((*queue)->first < end_of(*queue))
            finished = MIN(finished, submission_at(*queue, (*queue)->first)->serial - 1);
    }
    submissions->finished = device->state.region->header.finished[0] = finished;
}

static void poll(struct device *device)
{
    array_foreach(queue, &device->submissions->queues)
        poll_queue(device, *queue);
    update_finished(device);
}

uint64_t submissions_mark(struct device *device)
{
    return device->submissions->latest;
}

bool submissions_are_over(struct device *device)
{
    return device->submissions->finished == device->submissions->latest;
}

void submissions_poll(struct device *device)
{
    struct submissions *submissions = device->submissions;
    if (submissions->finished == submissions->latest)
        return;
    mutex_lock(&submissions->lock);
    poll(device);
    mutex_unlock(&submissions->lock);
}

bool submissions_finished(struct device *device, uint64_t mark)
{
    if (device->submissions->finished < mark)
        submissions_poll(device);
    return device->submissions->finished >= mark;
}

uint64_t submissions_take_finished(struct device *device)
{
    return device->submissions->finished_commands ? atomic_exchange(&device->submissions->finished_commands, 0) : 0;
}

void submissions_idle(struct device *device, VkQueue handle, uint64_t mark)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    array_foreach(each, &submissions->queues) {
        struct queue_work *queue = *each;
        while ((!handle || queue->handle == handle) && queue->first < end_of(queue)) {
            struct submission *first = submission_at(queue, queue->first);
            if (first->progress == BEGUN || first->serial > mark)
                break;
            /* The application may have waited for a semaphore, which is signalled a moment before the fence. */
            if (first->own_fence && first->progress == SUBMITTED)
                device->next.WaitForFences(device->handle, 1, &first->fence, VK_TRUE, FINAL_WAIT_NS);
            retire_first(device, queue);
        }
    }
    if (!handle && submissions->last_unwatched <= mark) {
        submissions->finished_commands += submissions->unwatched_commands;
        submissions->first_unwatched = submissions->unwatched_commands = 0;
    }
    update_finished(device);
    mutex_unlock(&submissions->lock);
}

/* ---- Submitting ---- */

/* NULL if there is no memory. */
static struct queue_work *work_of(struct submissions *submissions, VkQueue handle)
{
    array_foreach(queue, &submissions->queues) {
        if ((*queue)->handle == handle)
            return *queue;
    }
    struct queue_work *queue = calloc(1, sizeof *queue);
    if (queue)
        *queue = (struct queue_work){handle, (uint32_t)submissions->queues.count};
    if (queue && array_push(&submissions->queues, queue))
        return queue;
    free(queue);
    return NULL;
}

static VkFence take_fence(struct device *device)
{
    struct submissions *submissions = device->submissions;
    if (!submissions->spare_fences.count)
        poll(device);
    if (submissions->spare_fences.count)
        return submissions->spare_fences.items[--submissions->spare_fences.count];
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    return device->next.CreateFence(device->handle, &info, NULL, &fence) == VK_SUCCESS ? fence : VK_NULL_HANDLE;
}

static void lose_fence(struct submissions *submissions, struct queue_work *queue)
{
    if (++queue->lost_fences >= MAX_LOST_FENCES)
        submissions->has_lost_fences = true;
}

struct ticket submission_begin(struct device *device, VkQueue handle, VkFence *fence)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    struct queue_work *queue = work_of(submissions, handle);
    if (queue && !array_reserve(&queue->list, queue->list.count + 1))
        queue = NULL;
    VkFence own = queue && !*fence ? take_fence(device) : VK_NULL_HANDLE;
    struct ticket ticket = {++submissions->latest, slot_of(queue), queue, queue ? end_of(queue) : 0};
    if (queue) {
        uintptr_t packed = (ticket.position + 1) << QUEUE_BITS | queue->number;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        bool is_known = *fence && map_put(&submissions->by_fence, HANDLE_KEY(*fence), (void *)packed);
        queue->list.items[queue->list.count++] =
            (struct submission){ticket.serial, .fence = is_known ? *fence : own, own};
        if (!is_known && !own)
            lose_fence(submissions, queue);
    } else {
        submissions->first_unwatched = submissions->first_unwatched ? submissions->first_unwatched : ticket.serial;
        submissions->last_unwatched = ticket.serial;
    }
    mutex_unlock(&submissions->lock);
    *fence = own ? own : *fence;
    return ticket;
}

void submission_end(struct device *device, struct ticket ticket, uint64_t command_count, VkResult result)
{
    mutex_lock(&device->submissions->lock);
    struct submission *submission = ticket.queue ? submission_at(ticket.queue, ticket.position) : NULL;
    if (submission) {
        submission->command_count = command_count;
        submission->progress = result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST ? SUBMITTED : REFUSED;
    } else {
        device->submissions->unwatched_commands += command_count;
    }
    if (submission && submission->progress == REFUSED) {
        release_fence(device, submission);
        poll(device);
    }
    mutex_unlock(&device->submissions->lock);
}

void submissions_catch_up(struct device *device, VkQueue handle)
{
    struct submissions *submissions = device->submissions;
    if (!submissions->has_lost_fences)
        return;
    mutex_lock(&submissions->lock);
    struct queue_work *queue = work_of(submissions, handle);
    bool is_due = queue && queue->lost_fences >= MAX_LOST_FENCES;
    if (is_due)
        queue->lost_fences = 0;
    mutex_unlock(&submissions->lock);
    if (!is_due)
        return;
    VkFence fence = VK_NULL_HANDLE;
    struct ticket ticket = submission_begin(device, handle, &fence);
    submission_end(device, ticket, 0, device->next.QueueSubmit(handle, 0, NULL, fence));
}

void submissions_forget_fences(struct device *device, uint32_t count, const VkFence *fences)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    for (uint32_t i = 0; i < count; i++) {
        uintptr_t packed = (uintptr_t)map_get(&submissions->by_fence, HANDLE_KEY(fences[i]));
        if (!packed)
            continue;
        struct queue_work *queue = submissions->queues.items[packed % (1 << QUEUE_BITS)];
        struct submission *submission = submission_at(queue, (packed >> QUEUE_BITS) - 1);
        if (!has_finished(device, submission))
            lose_fence(submissions, queue);
        release_fence(device, submission);
    }
    mutex_unlock(&submissions->lock);
}

/* ---- The device ---- */

bool submissions_create(struct device *device)
{
    device->submissions = calloc(1, sizeof *device->submissions);
    return device->submissions;
}

void submissions_destroy(struct device *device)
{
    struct submissions *submissions = device->submissions;
    if (!submissions)
        return;
    submissions_idle(device, VK_NULL_HANDLE, UINT64_MAX);
    array_foreach(queue, &submissions->queues) {
        array_free(&(*queue)->list);
        free(*queue);
    }
    array_foreach(fence, &submissions->spare_fences)
        device->next.DestroyFence(device->handle, *fence, NULL);
    array_free(&submissions->queues);
    array_free(&submissions->spare_fences);
    map_free(&submissions->by_fence);
    free(submissions);
    device->submissions = NULL;
}
