#include "cli/command.h"

#include "base/choices.h"
#include "base/platform.h"
#include "base/utf8.h"
#include "sites/kinds.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_COLUMN = 30,
};

static void PRINTF_LIKE(2, 0) print_line(const char *prefix, const char *format, va_list values)
{
    struct text message = {0};
    struct text printable = {0};
    text_vprintf(&message, format, values);
    text_add_printable(&printable, text_string(&message));
    struct text line = TEXT_ON_STACK(256);
    text_printf(&line, "%s%s\n", prefix,
                message.failed || printable.failed ? "out of memory" : text_string(&printable));
    platform_write(PLATFORM_STANDARD_ERROR, line.bytes, line.length);
    text_free(&line);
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

/* Abbreviations are refused, since a script that used one would break when an option is added. */
static _Noreturn void refuse_option(const struct command *command, const char *word)
{
    const char *name = word + strspn(word, "-");
    struct nearest search = {name, strcspn(name, "=")};
    nearest_offer(&search, "help");
    for (size_t i = 0; i < command->option_count; i++)
        nearest_offer(&search, command->options[i].name);
    usage_error(command, "unknown option '%.*s'; did you mean '--%s'?", (int)strcspn(word, "="), word, search.best);
}

/* `text` is what follows the dashes. Returns what follows the option's name in it, or NULL for another option. */
static const char *after_name(const struct option_spec *spec, const char *text, bool is_long)
{
    size_t length = is_long ? strcspn(text, "=") : 1;
    bool matches = is_long ? strncmp(text, spec->name, length) == 0 && !spec->name[length] : *text == spec->letter;
    return matches ? text + length : NULL;
}

/* Reads --name, --name=VALUE or a run of letters, and takes a value from `rest` where one is missing. */
static void read_options(struct arguments *arguments, const char *word, char ***rest)
{
    const struct command *command = arguments->command;
    bool is_long = word[1] == '-';
    for (const char *text = word + 1 + is_long; *text;) {
        if (after_name(&(struct option_spec){"help", .letter = 'h'}, text, is_long)) {
            print_help(command);
            exit(EXIT_OK);
        }
        size_t id = 0;
        while (id < command->option_count && !after_name(&command->options[id], text, is_long))
            id++;
        if (id == command->option_count)
            refuse_option(command, word);
        const struct option_spec *spec = &command->options[id];
        struct option_use use = {id, spec->name};
        text = after_name(spec, text, is_long);
        if (spec->value ? !*text && !**rest : is_long && *text)
            usage_error(command, "%.*s %s", (int)strcspn(word, "="), word,
                        spec->value ? "needs a value" : "takes no value");
        if (spec->value) {
            use.value = *text ? text + is_long : *(*rest)++;
            text = "";
        }
        require_memory(array_push(&arguments->options, use));
    }
}

int command_main(const struct command *command, char **argv)
{
    /* Operands move to the front of argv, over words that have been read. */
    struct arguments arguments = {.command = command, .operands = argv};
    bool options_ended = false;
    for (char **rest = argv + 1; *rest;) {
        char *word = *rest++;
        if (options_ended || word[0] != '-' || !word[1]) {
            arguments.operands[arguments.operand_count++] = word;
            options_ended |= command->takes_program;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else {
            read_options(&arguments, word, &rest);
        }
    }
    arguments.operands[arguments.operand_count] = NULL;
    int code = command->run(&arguments);
    array_free(&arguments.options);
    return code;
}
