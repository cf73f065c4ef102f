#include "base/choices.h"
#include "base/platform_process.h"
#include "cli/commands.h"

#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command, &instrument_command, &decode_command, &legalize_command, &inspect_command, NULL,
};

static void print_help(FILE *stream)
{
    fputs("usage: spvsan COMMAND [OPTIONS] ...\n\n"
          "A sanitizer for Vulkan shaders: it stops bad accesses on the GPU and reports their source lines.\n\n"
          "Commands:\n",
          stream);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    fputs("\nOptions:\n"
          "  -h, --help     Show this help; after a command, that command's\n"
          "      --version  Show the version\n\n"
          "Examples:\n"
          "  spvsan run -- ./game --level 3\n"
          "  spvsan run --report faults.jsonl --enable all -- ctest\n"
          "  spvsan inspect lighting.frag.spv\n",
          stream);
}

static int dispatch(int argc, char **argv)
{
    const char *name = argv[0];
    if (strcmp(name, "--version") == 0) {
        puts("spvsan " SPVSAN_VERSION);
        return EXIT_OK;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        if (argc > 1 && argv[1][0] != '-' && strcmp(argv[1], "help") != 0)
            return dispatch(2, (char *[]){argv[1], "--help", NULL});
        print_help(stdout);
        return EXIT_OK;
    }
    struct nearest search = {name, strlen(name)};
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0)
            return command_main(*command, argv);
        nearest_offer(&search, (*command)->name);
    }
    nearest_offer(&search, "--help");
    nearest_offer(&search, "--version");
    if (strpbrk(name, "/\\"))
        usage_error(NULL, "unknown command '%s'; to check a program, use 'spvsan run -- PROGRAM'", name);
    usage_error(NULL, "unknown %s '%s'; did you mean '%s'?", name[0] == '-' ? "option" : "command", name, search.best);
}

int main(int argc, char **argv)
{
    require_memory(platform_start_command(&argc, &argv));
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    return dispatch(argc - 1, argv + 1);
}
