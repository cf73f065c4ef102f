/* What the files of the sabotaged layer share. */
#ifndef SABOTAGE_PARTS_H
#define SABOTAGE_PARTS_H

#include "layer/core/device.h"
#include "sabotage.h"

extern struct sabotage *plan;

/* Counts one allocation. */
bool must_fail(void);

/* The list of what is alive. Both ignore a key of 0. */
void note_made(uint64_t key, size_t bytes);
void note_gone(uint64_t key);

/* Puts the quirks that the plan has in front of a driver. */
void add_quirks(struct device_dispatch *dispatch);

#endif
