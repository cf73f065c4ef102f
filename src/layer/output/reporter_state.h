/* What the reporter's own files share. */
#pragma once

#include "layer/output/messengers.h"
#include "report/journal.h"
#include "report/module_cache.h"
#include "report/results.h"

struct reporter {
    struct text arguments; /* Of the process. */
    atomic_bool must_trap, has_trapped;
    struct settings settings;
    struct messengers messengers;
    struct journal journal; /* Open only under the command. */
    struct tally own_tally; /* Used only without it. */
    struct tally *tally;
    const char *report_path; /* Where each report is added as it is found, or NULL. */
    uint32_t process_id;
    struct reporter *next; /* In the list of those alive. */

    _Atomic bool has_pending;
    _Atomic bool overflow_reported;
    _Atomic bool must_stop; /* The first error is out, and the user asked to end there. */

    struct mutex lock; /* Guards the rest, and is never held while the application's code runs. */
    struct results results;
    ARRAY(struct collected *) pending; /* Those that changed since they were last put out. */
    struct map shaders_seen;           /* So that each counts once. */
    struct module_cache modules;
    bool finished;
};

/* Prints a remark, unless it is a blind spot, and keeps it for the summary. False if it is not new.
 * The caller holds the lock. */
bool reporter_remark_locked(struct reporter *reporter, enum remark_type type, const char *text);
/* The same for a caller that does not. It also tells the messengers. */
void reporter_remark(struct reporter *reporter, enum remark_type type, const char *format, ...) PRINTF_LIKE(3, 4);

/* Writes the files and the summary that no command will. Only the first call does anything. */
void reporter_finish(struct reporter *reporter);
