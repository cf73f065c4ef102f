/* The files that subcommands read and write. "-" is standard input or output. A call that returns false has complained
 * in one line that names the file. */
#pragma once

#include "base/text.h"
#include "cli/command.h"

#include <spvsan/location.h>

struct input {
    const char *name; /* For messages. */
    void *bytes;      /* The caller frees them, also after a failure. */
    size_t size;
};

/* The command's only operand. */
const char *input_operand(const struct arguments *arguments);

bool input_read(const char *path, struct input *input);

/* Also says what a file is that was given in place of SPIR-V. */
bool input_read_module(const char *path, struct input *input);

/* Passes on the library's verdict. */
bool input_accepted(const struct input *input, spvsan_status status, const spvsan_error *error);

/* Leaves an existing file as it was on failure. */
bool output_write(const char *path, const void *bytes, size_t size);

/* To standard output. Frees the text. */
bool output_print(struct text *text);

/* Prints "FILE:LINE:COLUMN: SEVERITY: MESSAGE", with the input and the word offset for a position that is not known. */
void diagnose_at(const struct input *input, const spvsan_location *location, const char *severity, const char *format,
                 ...) PRINTF_LIKE(4, 5);
