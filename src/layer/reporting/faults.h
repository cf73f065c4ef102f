/* A device's fault log, and the context that leads shaders to it. */
#ifndef LAYER_FAULTS_H
#define LAYER_FAULTS_H

#include "layer/device.h"

#include <spvsan/layout.h>

bool faults_create(struct device *device);
void faults_destroy(struct device *device);

/* In write-combined memory. */
spvsan_context *faults_context(const struct device *device);

uint64_t faults_log_address(const struct device *device);

/* Prints and files what shaders have logged since the last call, and returns only once that is done. Messengers get it
 * at the next reporter_deliver(). While there is no new fault it reads a few words. Hold no lock: naming a fault's
 * command and resource takes the locks of other parts. */
void faults_drain(struct device *device);
/* Drains the log and, the first time, reports the commands that were pending. */
void faults_device_lost(struct device *device);
bool faults_is_lost(const struct device *device);
/* When the device or the process ends: drains the log for the last time, and reports any work that is still pending.
 * Any device is allowed. */
void faults_close(struct device *device);

#endif
