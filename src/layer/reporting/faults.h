/* A device's fault log, and the context that leads shaders to it. */
#ifndef LAYER_FAULTS_H
#define LAYER_FAULTS_H

#include "layer/device.h"

#include <spvsan/layout.h>

bool faults_create(struct device *device);
void faults_destroy(struct device *device);

/* In write-combined memory. */
spvsan_context *faults_context(const struct device *device);

/* Reports what shaders have logged since the last call, and returns only once that is out. While there is no fault
 * it reads a few words. Hold no lock: naming a fault's command and resource takes the locks of other parts. */
void faults_drain(struct device *device);

/* Drains the log and, the first time, reports the commands that were in flight. */
void faults_device_lost(struct device *device);

/* Drains the log and stops watching it, when the device or the process ends. Any device is allowed. */
void faults_stop_watching(struct device *device);
/* The same, after which not even the end of the process reads the log. */
void faults_abandon(struct device *device);

#endif
