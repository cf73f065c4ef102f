/* A subcommand describes its command line in a table; parsing, --help and the errors for a wrong call are shared. */
#pragma once

#include "base/array.h"

enum exit_code {
    EXIT_OK = 0,
    EXIT_BAD_INPUT = 1,
    EXIT_USAGE = 2,
};

struct option_spec {
    const char *name;  /* Without the dashes. */
    const char *value; /* As the help shows it, such as "FILE"; NULL for a switch. */
    const char *help;
    char letter; /* The short form, or 0. */
};

struct option_use {
    size_t id;         /* The option's place in its command's table. */
    const char *name;  /* Without the dashes. */
    const char *value; /* NULL for a switch. */
};

struct arguments {
    const struct command *command;
    ARRAY(struct option_use) options; /* In the order given. */
    char **operands;                  /* Ends with NULL. */
    int operand_count;
};

struct command {
    const char *name;
    const char *usage;   /* What follows the name. */
    const char *summary; /* One line. */
    bool lists_kinds;
    const char *details; /* Closes the help: paragraphs and examples, each line with its newline. */
    const struct option_spec *options;
    size_t option_count;
    bool takes_program; /* The first operand ends the options, since the rest belong to it. */
    int (*run)(const struct arguments *arguments);
};

/* Parses argv, whose first element is the command's name, and runs the command or prints its help. */
int command_main(const struct command *command, char **argv);

/* Prints one line that starts with "spvsan: " on standard error. Control characters in it are escaped. */
void complain(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same without the prefix, for a line that starts with a position as a compiler's does. */
void diagnose(const char *format, ...) PRINTF_LIKE(1, 2);

/* Complains and exits unless `allocated`. */
void require_memory(bool allocated);

/* Complains, points at the help and exits with EXIT_USAGE. `command` may be NULL. */
_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* These read an option's value, and treat a bad one as a usage error. */
spvsan_kinds option_kinds(const struct arguments *arguments, const struct option_use *option);
spvsan_stage option_stage(const struct arguments *arguments, const struct option_use *option);
/* In decimal, or in hexadecimal after "0x". */
uint64_t option_number(const struct arguments *arguments, const struct option_use *option, uint64_t limit);

/* Steps over such a number at the start of *text. False if there is none, or it is over the limit. */
bool read_number(const char **text, uint64_t limit, uint64_t *number);
