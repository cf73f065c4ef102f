/* The life of the tracking state, and the GPU memory that it takes for shadows. */
#include "layer/core/gpu_memory.h"
#include "layer/core/submissions.h"
#include "layer/output/reporter.h"
#include "layer/state/memory/tracking_state.h"
#include <string.h>

enum {
    SHADOW_HEAP_SHARE = 4, /* Shadows take at most this part of the largest heap. */
};
#define LARGEST_SHADOW ((uint64_t)UINT32_MAX - (1 << 20))

bool tracking_create(struct device *device)
{
    if (!device->memory_kinds)
        return true;
    device->tracking = calloc(1, sizeof *device->tracking);
    struct gpu_allocation *blank = device->tracking ? &device->tracking->blank : NULL;
    if (!blank || !gpu_allocate(device, GPU_UPLOAD, sizeof(struct view_record) + sizeof(struct image_record), blank))
        return false;
    memset(blank->mapped, 0, blank->size);
    ((struct view_record *)blank->mapped)->image = blank->address + sizeof(struct view_record);
    device->tracking->are_ranges_stale = true;
    const struct settings *settings = reporter_settings(device_reporter(device));
    device->tracking->has_unseen_stores = device->features.descriptor_heaps || device->features.descriptor_buffers ||
                                          settings->values[SETTING_ONLY_SHADERS] ||
                                          settings->values[SETTING_SKIP_SHADERS];
    return order_create(device);
}

void tracking_destroy(struct device *device)
{
    if (!device->tracking)
        return;
    tracking_release_held(device);
    tracking_free_buffers(device);
    tracking_free_images(device);
    order_destroy(device);
    filler_destroy(device);
    array_free(&device->tracking->retired);
    array_free(&device->tracking->held);
    free(device->tracking);
    device->tracking = NULL;
}

void tracking_out_of_memory(struct device *device)
{
    device->tracking->has_lost_track = true;
    reporter_unchecked(device_reporter(device), NULL,
                       "out of memory: races, layouts and unwritten images are no longer checked");
}

void tracking_lock(struct device *device)
{
    mutex_lock(&device->tracking->lock);
}

void tracking_unlock(struct device *device)
{
    struct tracking *state = device->tracking;
    bool lacked_shadow = state->lacked_shadow, lacked_memory = state->lacked_memory;
    state->lacked_shadow = state->lacked_memory = false;
    mutex_unlock(&state->lock);
    if (lacked_memory)
        tracking_out_of_memory(device);
    if (lacked_shadow)
        reporter_unchecked(device_reporter(device), NULL,
                           "some buffers or images are not checked for races: their shadows would pass a quarter of "
                           "the device's memory, or 4 GiB for one");
}

void tracking_retire(struct device *device, struct gpu_allocation *allocation)
{
    struct tracking *state = device->tracking;
    size_t done = 0;
    while (done < state->retired.count && submissions_finished(device, state->retired.items[done].mark))
        gpu_free(device, &state->retired.items[done++].allocation);
    if (done)
        memmove(state->retired.items, state->retired.items + done,
                (state->retired.count -= done) * sizeof(struct retired));
    if (allocation->block) /* If the list has no room, it waits for the device's end. */
        (void)array_push(&state->retired, (struct retired){*allocation, submissions_mark(device)});
    *allocation = (struct gpu_allocation){0};
}

static bool allocate_zeroed(struct device *device, uint64_t size, struct gpu_allocation *shadow)
{
    if (!gpu_allocate(device, filler_exists(device) ? GPU_SCRATCH : GPU_READ_BACK, size, shadow))
        return false;
    VkDeviceSize offset;
    VkBuffer buffer = gpu_buffer(shadow, &offset);
    if (shadow->mapped)
        memset(shadow->mapped, 0, size);
    else if (!filler_fill(device, buffer, offset, size, 0))
        gpu_free(device, shadow);
    return shadow->block;
}

bool shadow_allocate(struct device *device, uint64_t size, struct gpu_allocation *shadow)
{
    struct tracking *state = device->tracking;
    VkDeviceSize heap_size = 0;
    for (uint32_t i = 0; i < device->memory_properties.memoryHeapCount; i++) {
        VkMemoryHeap heap = device->memory_properties.memoryHeaps[i];
        heap_size = heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT ? MAX(heap_size, heap.size) : heap_size;
    }
    bool fits = size <= LARGEST_SHADOW && state->shadow_bytes + size <= heap_size / SHADOW_HEAP_SHARE &&
                allocate_zeroed(device, size, shadow);
    state->lacked_shadow |= !fits;
    state->shadow_bytes += shadow->size;
    return fits;
}

void shadow_free(struct device *device, struct gpu_allocation *shadow)
{
    device->tracking->shadow_bytes -= shadow->size;
    tracking_retire(device, shadow);
}
