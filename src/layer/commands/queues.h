#ifndef LAYER_QUEUES_H
#define LAYER_QUEUES_H

#include "layer/device.h"

void queues_destroy(struct device *device);

#endif
