/* Which of the application's submissions may still be running checked shaders. Thread-safe, and takes no lock but
 * its own. A submission is watched through its own fence, or one of the layer's if it has none, so nothing waits.
 * No call's time depends on how many are pending. */
#pragma once

#include "layer/core/device.h"

bool submissions_create(struct device *device);
void submissions_destroy(struct device *device);

/* Stands for every submission made so far. One atomic load; the numbers never fall. */
uint64_t submissions_mark(struct device *device);

/* Whether all that a mark stands for has finished. Never waits, and asks the driver only while it does not know. */
bool submissions_finished(struct device *device, uint64_t mark);

/* Whether none is pending, as far as is known without asking the driver. */
bool submissions_are_over(struct device *device);

struct ticket {
    uint64_t serial;
    uint32_t queue_slot; /* As in struct device_header. */
    struct queue_work *queue;
    uint64_t position;
};

/* Call these around the driver's submit. The first may fill in a missing fence. */
struct ticket submission_begin(struct device *device, VkQueue handle, VkFence *fence);
void submission_end(struct device *device, struct ticket ticket, uint64_t command_count, VkResult result);
/* Call it after a submit, while the queue is still the caller's. A program that exports every fence leaves the layer none
 * to ask, so now and then this submits one. */
void submissions_catch_up(struct device *device, VkQueue handle);

/* The commands that have been seen to finish since the last call. */
uint64_t submissions_take_finished(struct device *device);

/* Asks the driver what has finished. */
void submissions_poll(struct device *device);

/* What was submitted up to a mark has finished, on one queue or, with VK_NULL_HANDLE, on all. */
void submissions_idle(struct device *device, VkQueue handle, uint64_t mark);

/* Call it before the application resets, replaces or destroys fences. */
void submissions_forget_fences(struct device *device, uint32_t count, const VkFence *fences);
