/* A device's debugPrintfEXT lines. */
#ifndef LAYER_PRINTING_H
#define LAYER_PRINTING_H

#include "layer/device.h"

bool printing_create(struct device *device);
void printing_destroy(struct device *device);

/* For each shader that prints. The first gives the device its log. Thread-safe. */
void printing_start(struct device *device);

/* Whether printing_drain() has anything to do. Takes no lock. */
bool printing_has_news(const struct device *device);

/* Reports the lines so far. Only faults_drain() calls it. `abandon` is as for spvsan_printf_next(). */
void printing_drain(struct device *device, bool abandon);

#endif
