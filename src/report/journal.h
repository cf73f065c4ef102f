/* How the layer, in any number of processes, tells `spvsan run` what it found: a shared file that starts with
 * counters, and to which each process adds events. A write is done when it returns, so nothing is lost in a crash, and
 * no process ever waits for the command. Both ends must be the same build. */
#pragma once

#include "base/array.h"
#include "base/platform_process.h"
#include "report/tally.h"

#define JOURNAL_VARIABLE "SPVSAN_JOURNAL"

enum {
    JOURNAL_CLAIMS = 2048,
    JOURNAL_PATH_SIZE = 4096,
};

struct journal_header {
    uint64_t format;
    uint64_t error_stream;          /* The identity of the command's standard error. */
    uint64_t inbox;                 /* Where to send the state of each device; 0 if there is no such place. */
    uint32_t outputs;               /* Bit N: the command writes the file of setting N, so the layer must not. */
    char report[JOURNAL_PATH_SIZE]; /* Where to add each report as it is found, if not empty. */
    struct tally tally;
    _Atomic uint64_t claims[JOURNAL_CLAIMS];
};

enum event_type {
    EVENT_REPORT, /* The payload is a packed report, which stands for `count` more invocations. */
    EVENT_COUNT,  /* Adds `count` to the report with this `key`. */
    EVENT_REMARK, /* The payload is its terminated text, and `key` its type. */
};

enum event_flag {
    EVENT_SHOWN = 1 << 0,   /* The sender printed it on the command's standard error. */
    EVENT_TO_SHOW = 1 << 1, /* It would have, but its own goes elsewhere. */
    EVENT_SUPPRESSED = 1 << 2,
};

struct event {
    uint32_t type;
    uint32_t flags;
    uint64_t key;
    uint64_t count;
    uint64_t line_hash; /* Of the line that the sender added to the report file; 0 if none. */
    uint64_t size;      /* Of the payload. */
};

/* Starts as all zeros. */
struct journal {
    struct journal_header *header; /* NULL unless it is open. */
    platform_file file;
    uint64_t read_offset;
    ARRAY(char) unread;
    size_t unread_start;
};

void journal_close(struct journal *journal);

/* ---- The command's end ---- */

/* Also sets the variable by which the layer finds it. Returns 0 or an errno value. */
int journal_create(struct journal *journal);

/* The payload is valid until the next call. With `last`, an event that a killed process left unfinished is passed
 * over instead of waited for. */
bool journal_next(struct journal *journal, bool last, struct event *event, const void **payload);

/* ---- The layer's end ---- */

/* False if this process does not run under the command, or has outlived it. */
bool journal_join(struct journal *journal);

bool journal_send(struct journal *journal, const struct event *event, const void *payload);

/* True for the first process to ask with this key, which is then the one to put the report out. */
bool journal_claim(struct journal *journal, uint64_t key);
