/* Finds what the application knows a fault by: its command, labels and names. With no memory, parts are left out. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/report.h>

/* Hands a new entry of the log to the reporter. */
void report_log_entry(struct device *device, spvsan_log_entry *entry);

/* Hands it a printf line, with the id of its command. */
void report_printed_line(struct device *device, const spvsan_finding *finding, uint32_t command,
                         const spvsan_shader *shader);

/* Gives the device its `positions`, if they are wanted. */
bool positions_create(struct device *device);
