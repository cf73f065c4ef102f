/* Reads a device's fault log, in the application's calls and on a thread of its own. */
#pragma once

#include "layer/core/device.h"

#include <spvsan/layout.h>

bool drain_create(struct device *device);
void drain_destroy(struct device *device);

/* Prints and files what shaders have logged since the last call, and returns only once that is done. Messengers get it
 * at the next reporter_deliver(). While there is no new fault it reads a few words. Hold no lock: naming a fault's
 * command and resource takes the locks of other parts. */
void drain_log(struct device *device);
/* Drains the log and, the first time, reports the commands that were pending. */
void drain_lost_device(struct device *device);
bool drain_is_device_lost(const struct device *device);
/* When the device or the process ends: drains the log for the last time, and reports any work that is still pending.
 * Any device is allowed. */
void drain_close(struct device *device);
