/* Holds the state of the program's devices, and tells what is left in it if their process ends before the layer can. */
#ifndef CLI_RUN_DEVICES_H
#define CLI_RUN_DEVICES_H

#include "base/array.h"
#include "base/platform.h"

struct run;

struct devices {
    platform_file inbox;
    ARRAY(platform_file) files;
};

/* Without an inbox, the summary still counts the work that was cut short. */
void devices_start(struct run *run);
/* Deals with those whose process has ended. With `last`, with the others too. */
void devices_watch(struct run *run, bool last);

#endif
