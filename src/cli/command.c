#include "cli/command.h"

#include "base/choices.h"
#include "base/utf8.h"
#include "sites/kinds.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_OPTIONS = 64,
    FIRST_LONG_OPTION = 256, /* What getopt_long() returns for a command's first option; past every letter. */
    HELP_COLUMN = 30,
};

static void PRINTF_LIKE(2, 0) print_line(const char *prefix, const char *format, va_list values)
{
    struct text message = {0};
    struct text printable = {0};
    text_vprintf(&message, format, values);
    text_add_printable(&printable, text_string(&message));
    fprintf(stderr, "%s%s\n", prefix, message.failed || printable.failed ? "out of memory" : text_string(&printable));
    text_free(&message);
    text_free(&printable);
}

void complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("spvsan: ", format, values);
    va_end(values);
}

void diagnose(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("", format, values);
    va_end(values);
}

void usage_error(const struct command *command, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_line("spvsan: ", format, values);
    va_end(values);
    fprintf(stderr, "Try 'spvsan %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    exit(EXIT_USAGE);
}

void require_memory(bool allocated)
{
    if (allocated)
        return;
    complain("out of memory");
    exit(EXIT_BAD_INPUT);
}

spvsan_kinds option_kinds(const struct arguments *arguments, const struct option_use *option)
{
    spvsan_kinds kinds = 0;
    spvsan_error error;
    if (kinds_parse(option->value, &kinds, &error) != SPVSAN_OK)
        usage_error(arguments->command, "--%s: %s", option->name, error.message);
    if (!kinds)
        usage_error(arguments->command, "--%s needs at least one kind", option->name);
    return kinds;
}

spvsan_stage option_stage(const struct arguments *arguments, const struct option_use *option)
{
    spvsan_stage stage = SPVSAN_STAGE_NONE;
    spvsan_error error;
    if (stage_parse(option->value, &stage, &error) != SPVSAN_OK)
        usage_error(arguments->command, "--%s: %s", option->name, error.message);
    return stage;
}

bool read_number(const char **text, uint64_t limit, uint64_t *number)
{
    const char *digits = *text;
    char *end = NULL;
    errno = 0;
    *number = strtoull(digits, &end, digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x' ? 16 : 10);
    *text = end;
    return isdigit((unsigned char)digits[0]) && !errno && *number <= limit;
}

uint64_t option_number(const struct arguments *arguments, const struct option_use *option, uint64_t limit)
{
    const char *rest = option->value;
    uint64_t number;
    if (!read_number(&rest, limit, &number) || *rest)
        usage_error(arguments->command, "--%s needs a number from 0 to %" PRIu64 ", not '%s'", option->name, limit,
                    option->value);
    return number;
}

static void print_option(const struct option_spec *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->value ? option->value : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(const struct command *command)
{
    printf("usage: spvsan %s %s\n\n%s.\n\nOptions:\n", command->name, command->usage, command->summary);
    for (size_t i = 0; i < command->option_count; i++)
        print_option(&command->options[i]);
    print_option(&(struct option_spec){"help", NULL, "Show this help", 'h'});
    if (command->lists_kinds)
        puts("\nKinds, on by default unless they have a *:");
    for (spvsan_kind kind = 0; command->lists_kinds && kind < SPVSAN_KIND_COUNT; kind++)
        printf("  %c %-*s%s\n", SPVSAN_KINDS_OPT_IN & SPVSAN_KIND_BIT(kind) ? '*' : ' ', HELP_COLUMN - 4,
               spvsan_kind_name(kind), kind_description(kind));
    printf("\n%s", command->details);
}

/* getopt_long() accepts abbreviations, but a script that used one would break when an option is added. */
static void require_known_option(const struct command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    struct nearest search = {name, strcspn(name, "=")};
    nearest_offer(&search, "help");
    for (size_t i = 0; i < command->option_count; i++)
        nearest_offer(&search, command->options[i].name);
    if (name != word + 2 || search.distance || strncmp(name, search.best, search.length) != 0)
        usage_error(command, "unknown option '%.*s'; did you mean '--%s'?", (int)strcspn(word, "="), word, search.best);
}

struct getopt_tables {
    struct option names[MAX_OPTIONS + 2];
    char letters[(2 * MAX_OPTIONS) + 4];
};

static void fill_getopt_tables(const struct command *command, struct getopt_tables *tables)
{
    *tables = (struct getopt_tables){.names = {{"help", no_argument, NULL, 'h'}}, .letters = "+:h"};
    char *letter = tables->letters + strlen(tables->letters);
    for (size_t i = 0; i < MIN(command->option_count, MAX_OPTIONS); i++) {
        const struct option_spec *spec = &command->options[i];
        int code = spec->letter ? spec->letter : FIRST_LONG_OPTION + (int)i;
        tables->names[i + 1] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL, code};
        if (spec->letter)
            *letter++ = spec->letter;
        if (spec->letter && spec->value)
            *letter++ = ':';
    }
}

/* Reads the option at argv[optind]. */
static struct option_use read_option(const struct command *command, const struct getopt_tables *tables, int argc,
                                     char **argv)
{
    const char *word = argv[optind];
    int code = getopt_long(argc, argv, tables->letters, tables->names, NULL);
    if (word[1] == '-' || code == '?')
        require_known_option(command, word);
    if (code == '?' || code == ':')
        usage_error(command, "%.*s %s", (int)strcspn(word, "="), word,
                    code == ':' ? "needs a value" : "takes no value");
    if (code == 'h') {
        print_help(command);
        exit(EXIT_OK);
    }
    size_t id = 0;
    while (tables->names[id + 1].val != code)
        id++;
    return (struct option_use){id, command->options[id].name, optarg};
}

int command_main(const struct command *command, int argc, char **argv)
{
    struct getopt_tables tables;
    fill_getopt_tables(command, &tables);
    /* Operands move to the front of argv, over words that have been read. */
    struct arguments arguments = {.command = command, .operands = argv};
    bool options_ended = false;
    while (optind < argc) {
        char *word = argv[optind];
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments.operands[arguments.operand_count++] = argv[optind++];
            options_ended |= command->takes_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
            optind++;
        } else {
            require_memory(array_push(&arguments.options, read_option(command, &tables, argc, argv)));
        }
    }
    arguments.operands[arguments.operand_count] = NULL;
    int code = command->run(&arguments);
    array_free(&arguments.options);
    return code;
}
