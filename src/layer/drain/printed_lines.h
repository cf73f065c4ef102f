/* Reads a device's debugPrintfEXT lines. */
#pragma once

#include "layer/core/device.h"

/* Whether printing_drain() has anything to do. Takes no lock. */
bool printing_has_news(const struct device *device);
/* Reports the lines so far. Only drain_log() calls it. `abandon` is as for spvsan_printf_next(). */
void printing_drain(struct device *device, bool abandon);
