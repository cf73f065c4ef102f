/* A text file of reports to leave out: on each line, kinds and then conditions that must all hold.
 *
 *     buffer-bounds file=shaders/blur.comp line=41     # a comment */
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "report/collection.h"

enum {
    SUPPRESSIONS_FILE_LIMIT = 16 << 20
};

enum suppression_field {
    FIELD_FILE,
    FIELD_LINE,
    FIELD_FUNCTION,
    FIELD_SHADER,
    FIELD_WORD,
    FIELD_COMMAND,
    FIELD_MESSAGE,
    FIELD_CALLER,
    FIELD_SOURCE,
    FIELD_COUNT
};

struct suppression {
    spvsan_kinds kinds;
    const char *fields[FIELD_COUNT]; /* NULL for no condition. */
    uint32_t line;                   /* In the file. */
    bool used;
};

/* Starts as all zeros. */
struct suppressions {
    ARRAY(struct suppression) entries;
    size_t used_count;
    char *contents;
};

/* Takes `contents`, which is from malloc() and has a zero byte after its end. An error starts with the line's number,
 * and leaves no entries. */
spvsan_status suppressions_parse(struct suppressions *suppressions, char *contents, size_t size, spvsan_error *error);

/* Marks every entry that fits as used. */
bool suppressions_match(struct suppressions *suppressions, const spvsan_report *report);

void suppressions_free(struct suppressions *suppressions);

/* An entry as it would be written, with no line end. */
void add_suppression(struct text *text, const struct suppression *entry);

/* Adds an entry for each unsuppressed report to the file, and keeps what it has. Returns 0 or an errno value. */
int suppressions_extend_file(const char *path, const struct collection *reports);
