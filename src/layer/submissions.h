/* Which of the application's submissions may still be running checked shaders. Thread-safe, and takes no lock but
 * its own. */
#ifndef LAYER_SUBMISSIONS_H
#define LAYER_SUBMISSIONS_H

#include "layer/device.h"

/* Stands for every submission made so far. One atomic load; the numbers never fall. */
uint64_t submissions_mark(struct device *device);

/* Whether all that a mark stands for has finished. Never waits, and asks the driver only while it does not know. */
bool submissions_finished(struct device *device, uint64_t mark);

#endif
