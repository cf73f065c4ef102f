/* What the files behind tracking.h share. */
#pragma once

#include "layer/state/memory/tracking.h"

struct retired {
    struct gpu_allocation allocation;
    uint64_t mark;
};

struct held_memory {
    VkDeviceMemory memory;
    VkDeviceSize size;
    uint64_t since_ns;
};

struct tracked_memory {
    VkDeviceSize size;
    uint32_t buffer_count;
    bool is_own;        /* It is shared with nothing outside, and came with no contents. */
    bool awaits_poison; /* Only the buffer that it is dedicated to can fill it. */
    bool had_pointers;
};

struct tracking {
    struct mutex lock;
    struct handle_table memories, buffers, images, views, framebuffers;
    ARRAY(struct retired) retired;
    ARRAY(struct held_memory) held;
    uint64_t shadow_bytes;
    bool lacked_shadow, lacked_memory;
    atomic_bool has_lost_track, has_unseen_stores;

    struct gpu_allocation blank; /* A view and then its image. */
    bool are_ranges_stale;
    struct gpu_allocation ranges;
    uint32_t buffer_count, poisoned_count;

    struct order *order;
    struct filler *filler;
};

static inline bool tracks(const struct device *device, spvsan_kind kind)
{
    return device->memory_kinds & SPVSAN_KIND_BIT(kind);
}

void tracking_lock(struct device *device);
/* Then reports what ran short. */
void tracking_unlock(struct device *device);

void report_unpoisoned(struct device *device);

/* The rest need the lock. */

/* Frees it once the work that is now pending is over. */
void tracking_retire(struct device *device, struct gpu_allocation *allocation);
/* Zeroed. False if it would pass the ceiling, or there is no memory. */
bool shadow_allocate(struct device *device, uint64_t size, struct gpu_allocation *shadow);
void shadow_free(struct device *device, struct gpu_allocation *shadow);

/* Brings `ranges` up to date. */
void tracking_publish_ranges(struct device *device);
void tracking_unbind_buffers(struct device *device, const struct tracked_memory *memory);
void tracking_free_buffers(struct device *device);

void tracking_add_event(struct device *device, struct image_part part, uint32_t state, uint32_t serial);
void tracking_free_images(struct device *device);

bool order_create(struct device *device);
void order_destroy(struct device *device);

/* ---- filler.c: fills memory before anything uses it, on a queue of the layer's own, and waits. ---- */

/* False if the device has no queue to spare. */
bool filler_exists(struct device *device);
bool filler_fill(struct device *device, VkBuffer buffer, VkDeviceSize offset, VkDeviceSize size, uint32_t word);
void filler_destroy(struct device *device);
