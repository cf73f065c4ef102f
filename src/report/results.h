/* All that one run found. The command gathers this from every process; without it, each instance of the layer keeps
 * its own. Not thread-safe. */
#pragma once

#include "report/format.h"
#include "report/settings.h"
#include "report/suppressions.h"
#include "report/tally.h"

enum remark_type {
    REMARK_BLIND_SPOT, /* A documented limit of a check. */
    REMARK_NOTICE,     /* Something that happened, such as a lost device. */
    REMARK_PROBLEM,    /* spvsan could not do what was asked, which fails the run. */
};

struct remark {
    enum remark_type type;
    char *text; /* Raw, so it needs escaping for a terminal. */
};

/* Set the first two members, and leave the rest zero. */
struct results {
    const struct settings *settings;
    struct tally *tally;
    struct collection reports;
    const struct collection *of_process; /* In place of `reports`, if not NULL. */
    struct suppressions suppressions;
    ARRAY(struct remark) remarks;
    struct map remarks_by_text;
    struct map printed; /* What the reports on the terminal have had in common. */
    bool has_hinted;
    struct map lines_in_file; /* By a line's hash: the item that it was an early version of. */
};

void results_free(struct results *results);

/* Takes the report, which may be NULL, merges it and applies the suppressions. NULL if there is no memory. */
struct collected *results_add(struct results *results, spvsan_report *report, bool suppressed);

/* False if it is not new. */
bool results_remark(struct results *results, enum remark_type type, const char *text);

/* A line of the report file shows the item as it was when first seen. */
void results_note_line(struct results *results, struct collected *item, uint64_t line_hash);

/* Writes the report file with its final counts and the other files that were asked for. A failure becomes a problem. */
void results_write_files(struct results *results);

/* Whether the exit status should be 1. */
bool results_have_faults(const struct results *results);
bool results_fail_the_run(const struct results *results);

/* ---- On standard error ---- */

/* One that has its line, or its resource and kind, in common with an earlier one is cut short. */
void print_report(struct results *results, const spvsan_report *report);
void print_remark(const struct settings *settings, enum remark_type type, const char *text);
void format_summary(const struct page *page, const struct results *results);
void print_summary(const struct results *results);

/* ---- Whole documents ---- */

void format_sarif(struct text *text, const struct results *results);
void format_html(struct text *html, const struct results *results);

/* ---- The files. These return 0 or an errno value. ---- */

/* Makes a report's line, and returns the hash by which it is replaced at the end; 0 without memory. */
uint64_t report_file_line(struct text *line, const spvsan_report *report);
/* Brings this run's lines up to date. Those of other runs that share the file stay as they are. */
int report_file_finish(const char *path, struct results *results);

/* Replaces a file with one of the whole documents. */
int document_write(const char *path, void (*format)(struct text *, const struct results *),
                   const struct results *results);
