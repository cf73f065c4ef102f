/* The host's call stacks, each kept once, and symbolised only for a report. Thread-safe. */
#pragma once

#include "base/text.h"
#include "layer/core/device.h"

/* NULL if there is no memory. It lasts as long as the device. */
const struct backtrace *backtrace_take(struct device *device);
/* With a separator after each call. `stack` may be NULL. */
void backtrace_describe(const struct backtrace *stack, struct text *text, const char *separator);
void backtraces_destroy(struct device *device);
