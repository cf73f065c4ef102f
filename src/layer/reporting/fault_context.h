/* Finds what the application knows a fault by: its command, labels and names. With no memory, parts are left out. */
#ifndef LAYER_FAULT_CONTEXT_H
#define LAYER_FAULT_CONTEXT_H

#include "layer/device.h"

#include <spvsan/report.h>

/* Hands a new entry of the log to the reporter. */
void report_log_entry(struct device *device, spvsan_log_entry *entry);

/* Hands it something else that the GPU found, with the ids of its command and, unless that is 0, its shader. */
void report_finding(struct device *device, const spvsan_finding *finding, uint32_t command, uint32_t shader);

/* Hands it the checked commands that were submitted and not seen to finish. */
void report_commands_in_flight(struct device *device);

#endif
