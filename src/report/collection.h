/* One report for each distinct (shader, instruction, kind). The log may hold several entries for one: they differ by
 * the descriptor's state, by whether operands were kept, and by the pipeline that the shader was made for. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <spvsan/report.h>

struct collected {
    spvsan_report *report; /* The most telling of those merged, with the sum of their counts. */
    uint64_t key;

    /* The rest is for whoever puts reports out. */
    bool suppressed;
    bool announced; /* Cleared when a warning turns out to be an error. */
    bool sent;      /* To another process. Cleared when a more telling report takes the place. */
    uint64_t sent_count;
    bool pending; /* In a list of items that changed. */
    bool in_file;
};

/* Starts as all zeros. */
struct collection {
    ARRAY(struct collected *) items; /* In the order first seen. */
    struct map by_key;
};

/* The same for reports of one fault, in every run. */
uint64_t report_key(const spvsan_report *report);

/* Takes the report, which may be NULL, and returns the item that now stands for it. NULL if there is no memory.
 * A printf line is never merged. */
struct collected *collection_add(struct collection *collection, spvsan_report *report);

void collection_free(struct collection *collection);

/* A hash of its kind and of its lines as they are written, so that edits elsewhere leave it alone. */
uint64_t report_fingerprint(const spvsan_report *report);
