/* What each queue has been given, and the labels that are open on it. */
#pragma once

#include "layer/core/submissions.h"

void queues_destroy(struct device *device);

/* One call of the application's. */
struct submit {
    struct device *device;
    VkQueue queue;
    VkFence fence;
    uint64_t number;      /* Among the device's, from 0. */
    struct ticket ticket; /* Its serial is 0 while it has no checked shader. */
    uint64_t checked_count, unchecked_count;
};

void submit_add(struct submit *submit, VkCommandBuffer handle);

/* Counted first, since a fault may end the process before the driver's call returns. */
void submit_count(const struct submit *submit);

VkResult submit_end(const struct submit *submit, VkResult result);

/* NULL closes a label. */
void queue_change_label(struct device *device, VkQueue queue, const VkDebugUtilsLabelEXT *label);
