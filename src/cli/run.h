/* What the files of `spvsan run` share. */
#pragma once

#include "report/journal.h"
#include "report/results.h"

/* The state of the program's devices. */
struct devices {
    platform_file inbox;
    ARRAY(platform_file) files;
};

struct run {
    struct settings settings;
    struct journal journal;
    struct results results;
    struct program program;
    struct devices devices;
    platform_file suppressions_copy;
};

/* Makes the journal and the output files, and sets the variables that load the layer and pass it the settings.
 * False, after a complaint, if any of that fails. */
bool run_prepare(struct run *run);

/* Gathers what the layer reports until the program has ended. */
void run_watch(struct run *run);

/* Takes the events that are in the journal by now. */
void run_take_events(struct run *run);
/* Takes and shows a report that no process has told of; NULL stands for one that was lost. */
void run_take_report(struct run *run, spvsan_report *report);

/* Without an inbox, the summary still counts the work that was cut short. */
void devices_start(struct run *run);
/* Tells what is left in those whose process has ended. With `last`, with the others too. */
void devices_watch(struct run *run, bool last);
