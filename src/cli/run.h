/* What the files of `spvsan run` share. */
#ifndef CLI_RUN_H
#define CLI_RUN_H

#include "cli/command.h"
#include "report/journal.h"
#include "report/results.h"

struct run {
    struct settings settings;
    struct journal journal;
    struct results results;
    struct program program;
    platform_file suppressions_copy;
};

/* Makes the journal and the output files, and sets the variables that load the layer and pass it the settings.
 * False, after a complaint, if any of that fails. */
bool run_prepare(struct run *run);

/* Gathers what the layer reports until the program has ended. */
void run_watch(struct run *run);

#endif
