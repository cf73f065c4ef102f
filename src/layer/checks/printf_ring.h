/* A device's debugPrintfEXT lines. */
#pragma once

#include "layer/core/device.h"
#include <spvsan/report.h>

struct printing {
    struct mutex lock;
    struct gpu_allocation memory;
    spvsan_printf_header *_Atomic log; /* Once it is set up. */
};

bool printing_create(struct device *device);
void printing_destroy(struct device *device);

/* For each shader that prints. The first gives the device its log. Thread-safe. */
void printing_start(struct device *device);

/* Warns of each format that does not fit its arguments. */
void printing_check_formats(struct device *device, const spvsan_instrument_params *params,
                            const spvsan_report_context *context);
