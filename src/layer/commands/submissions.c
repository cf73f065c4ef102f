#include "layer/commands/submissions.h"

#include "base/array.h"

enum {
    STALLED_QUEUES = 16, /* A poll stops once it has found this many. */
    UNFENCED_FLIGHTS = 32,
    FINAL_WAIT_NS = 1000000000,
};

struct flight {
    uint64_t serial;
    VkQueue queue;
    VkFence fence; /* Without one, only later work on the queue shows that it has finished. */
    bool own_fence;
    bool submitted; /* Until then, the fence is the submitting thread's alone. */
    bool landed;
};

struct submissions {
    _Atomic uint64_t latest;
    _Atomic uint64_t finished; /* Everything up to here. */
    atomic_uint fences_lost;   /* By flights, since the last catching up. */
    struct mutex lock;
    ARRAY(struct flight) flights; /* By serial. */
    ARRAY(VkFence) spare_fences;  /* Unsignalled. */
    /* The first and the last that there was no memory to watch, or 0. Only an idle device shows that they are over. */
    uint64_t first_unwatched, last_unwatched;
};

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
    array_foreach(flight, &submissions->flights) {
        if (!flight->own_fence)
            continue;
        /* The application may have waited for a semaphore, which is signalled a moment before the fence. */
        device->next.WaitForFences(device->handle, 1, &flight->fence, VK_TRUE, FINAL_WAIT_NS);
        device->next.DestroyFence(device->handle, flight->fence, NULL);
    }
    array_foreach(fence, &submissions->spare_fences)
        device->next.DestroyFence(device->handle, *fence, NULL);
    array_free(&submissions->flights);
    array_free(&submissions->spare_fences);
    free(submissions);
    device->submissions = NULL;
}

/* Takes out the flights that have landed. */
static void sweep(struct device *device)
{
    struct submissions *submissions = device->submissions;
    size_t kept = 0;
    array_foreach(flight, &submissions->flights) {
        if (!flight->landed)
            submissions->flights.items[kept++] = *flight;
        else if (flight->own_fence && (device->next.ResetFences(device->handle, 1, &flight->fence) != VK_SUCCESS ||
                                       !array_push(&submissions->spare_fences, flight->fence)))
            device->next.DestroyFence(device->handle, flight->fence, NULL);
    }
    submissions->flights.count = kept;
    uint64_t finished = kept ? submissions->flights.items[0].serial - 1 : submissions->latest;
    submissions->finished = submissions->first_unwatched ? MIN(finished, submissions->first_unwatched - 1) : finished;
}

/* False if the fence is not signalled. A signal also covers all that was submitted to its queue before. */
static bool check_fence(struct device *device, struct flight *flight)
{
    if (device->next.GetFenceStatus(device->handle, flight->fence) != VK_SUCCESS)
        return false;
    flight->landed = true;
    for (struct flight *earlier = flight; earlier-- != device->submissions->flights.items;) {
        if (earlier->queue != flight->queue)
            continue;
        if (earlier->landed)
            break;
        earlier->landed = earlier->submitted && !earlier->fence;
    }
    return true;
}

static void poll(struct device *device)
{
    VkQueue stalled[STALLED_QUEUES];
    size_t stalled_count = 0;
    array_foreach(flight, &device->submissions->flights) {
        bool ask = flight->submitted && flight->fence && stalled_count < STALLED_QUEUES;
        for (size_t i = 0; ask && i < stalled_count; i++)
            ask = stalled[i] != flight->queue;
        if (ask && !check_fence(device, flight))
            stalled[stalled_count++] = flight->queue;
    }
    sweep(device);
}

uint64_t submissions_mark(struct device *device)
{
    return device->submissions->latest;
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

uint64_t submission_begin(struct device *device, VkQueue queue, VkFence *fence)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    bool watched = array_reserve(&submissions->flights, submissions->flights.count + 1);
    VkFence own = watched && !*fence ? take_fence(device) : VK_NULL_HANDLE;
    *fence = own ? own : *fence;
    uint64_t serial = ++submissions->latest;
    if (watched) {
        submissions->flights.items[submissions->flights.count++] = (struct flight){serial, queue, *fence, own};
    } else {
        submissions->first_unwatched = submissions->first_unwatched ? submissions->first_unwatched : serial;
        submissions->last_unwatched = serial;
    }
    mutex_unlock(&submissions->lock);
    return serial;
}

static struct flight *find_flight(struct submissions *submissions, uint64_t serial)
{
    for (size_t i = submissions->flights.count; i-- > 0 && submissions->flights.items[i].serial >= serial;) {
        if (submissions->flights.items[i].serial == serial)
            return &submissions->flights.items[i];
    }
    return NULL;
}

void submission_end(struct device *device, uint64_t serial, VkResult result)
{
    mutex_lock(&device->submissions->lock);
    struct flight *flight = find_flight(device->submissions, serial);
    if (flight) {
        flight->submitted = true;
        flight->landed = result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST;
        if (flight->landed)
            sweep(device);
    }
    mutex_unlock(&device->submissions->lock);
}

void submissions_catch_up(struct device *device, VkQueue queue)
{
    struct submissions *submissions = device->submissions;
    if (submissions->fences_lost < UNFENCED_FLIGHTS)
        return;
    size_t unfenced = 0, here = 0;
    mutex_lock(&submissions->lock);
    array_foreach(flight, &submissions->flights) {
        unfenced += !flight->fence;
        here += !flight->fence && flight->queue == queue;
    }
    submissions->fences_lost = (unsigned)(unfenced - here);
    mutex_unlock(&submissions->lock);
    if (!here)
        return;
    VkFence fence = VK_NULL_HANDLE;
    uint64_t serial = submission_begin(device, queue, &fence);
    submission_end(device, serial, device->next.QueueSubmit(queue, 0, NULL, fence));
}

bool submission_in_flight(struct device *device, uint64_t serial)
{
    mutex_lock(&device->submissions->lock);
    bool found = find_flight(device->submissions, serial);
    mutex_unlock(&device->submissions->lock);
    return found;
}

void submissions_idle(struct device *device, VkQueue queue, uint64_t mark)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    array_foreach(flight, &submissions->flights)
        flight->landed = flight->submitted && flight->serial <= mark && (!queue || flight->queue == queue);
    if (!queue && submissions->last_unwatched <= mark)
        submissions->first_unwatched = 0;
    sweep(device);
    mutex_unlock(&submissions->lock);
}

void submissions_forget_fences(struct device *device, uint32_t count, const VkFence *fences)
{
    struct submissions *submissions = device->submissions;
    mutex_lock(&submissions->lock);
    array_foreach(flight, &submissions->flights) {
        for (uint32_t i = 0; i < count && flight->fence; i++) {
            if (flight->fence == fences[i] && !check_fence(device, flight)) {
                flight->fence = VK_NULL_HANDLE;
                submissions->fences_lost++;
            }
        }
    }
    sweep(device);
    mutex_unlock(&submissions->lock);
}
