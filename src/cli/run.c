/* spvsan run: runs a program with the layer on, and gathers the reports of all its processes. */
#include "cli/run.h"

#include "base/platform_loader.h"
#include "cli/commands.h"
#include "report/lines.h"
#include "sites/kinds.h"

#include <errno.h>
#include <string.h>

/* As in a shell. */
enum {
    EXIT_NOT_RUNNABLE = 126,
    EXIT_NOT_FOUND = 127,
};

static const struct option_spec options[] = {
#define X(id, name, type, value, help) {name, value, help},
    SETTINGS(X)
#undef X
};

static void set_or_exit(struct settings *settings, enum setting setting, const char *value)
{
    spvsan_error error;
    if (settings_set(settings, setting, value, &error) != SPVSAN_OK)
        usage_error(&run_command, "--%s: %s", setting_specs[setting].name, error.message);
}

/* Options apply in order, which the two settings cannot say; so between them they name every kind. */
static void set_kinds(struct settings *settings, spvsan_kinds kinds)
{
    struct text list = {0};
    add_kinds(&list, kinds, ",");
    set_or_exit(settings, SETTING_ENABLE, kinds ? text_string(&list) : ",");
    text_clear(&list);
    add_kinds(&list, ~kinds, ",");
    set_or_exit(settings, SETTING_DISABLE, kinds != SPVSAN_KINDS_ALL ? text_string(&list) : ",");
    text_free(&list);
}

static void apply_option(struct settings *settings, const struct arguments *arguments, const struct option_use *option,
                         bool repeated)
{
    enum setting setting = (enum setting)option->id;
    enum setting_type type = setting_specs[setting].type;
    if (option->value && !*option->value)
        usage_error(&run_command, "--%s needs a value", option->name);
    if (type == SETTING_IS_KINDS) {
        spvsan_kinds kinds = option_kinds(arguments, option);
        if (setting == SETTING_DISABLE && kinds == SPVSAN_KINDS_ALL)
            kinds &= ~SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
        set_kinds(settings, setting == SETTING_ENABLE ? settings->reported | kinds : settings->reported & ~kinds);
    } else if (type == SETTING_IS_PATTERNS && repeated) {
        struct text list = {0};
        text_printf(&list, "%s,%s", settings->values[setting], option->value);
        set_or_exit(settings, setting, text_string(&list));
        text_free(&list);
    } else if (setting == SETTING_SUPPRESSIONS && repeated) {
        usage_error(&run_command, "--%s can be given only once", option->name);
    } else if (type == SETTING_IS_OUTPUT && option->value && strcmp(option->value, "-") == 0) {
        set_or_exit(settings, setting, PLATFORM_STANDARD_OUTPUT_PATH);
    } else {
        set_or_exit(settings, setting, option->value ? option->value : "true");
    }
}

static void read_settings(struct settings *settings, const struct arguments *arguments)
{
    struct text problems = {0};
    settings_init(settings);
    settings_load(settings, &problems);
    if (problems.length)
        usage_error(&run_command, "%s", lines_next(&(struct lines){problems.bytes}));

    uint32_t given = 0;
    array_foreach(option, &arguments->options) {
        apply_option(settings, arguments, option, given >> option->id & 1);
        given |= 1U << option->id;
    }
}

static void remark_on_ending(struct run *run)
{
    const struct program *program = &run->program;
    struct text text = {0};
    text_add(&text, "the program ");
    program_add_ending(&text, program);
    if (program->exit_status && !run->results.tally->stopped)
        results_remark(&run->results, REMARK_NOTICE, text_string(&text));
    if (program->has_descendants)
        results_remark(&run->results, REMARK_NOTICE,
                       "the program left processes running; what they do from now on is not counted");
    text_free(&text);
}

/* A pipe may wait for a reader for ever, so the user must be able to give up. A file is always finished. */
static bool writes_to_stream(const struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *path = settings->values[setting];
        if (path && setting_specs[setting].type == SETTING_IS_OUTPUT && platform_is_stream(path))
            return true;
    }
    return false;
}

static int run_prepared(struct run *run, char **argv)
{
    devices_start(run);
    int error = program_start(&run->program, argv);
    if (error) {
        complain("cannot run %s: %s", argv[0], strerror(error));
        return error == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
    }
    run_watch(run);
    remark_on_ending(run);
    if (writes_to_stream(&run->settings))
        program_stop_watching();
    results_write_files(&run->results);
    print_summary(&run->results);

    if (run->results.tally->stopped)
        return EXIT_FAILURE;
    if (run->program.exit_status)
        return run->program.exit_status;
    return results_fail_the_run(&run->results) ? EXIT_FAILURE : EXIT_OK;
}

static int run_main(const struct arguments *arguments)
{
    struct run run = {.results = {&run.settings}, .suppressions_copy = PLATFORM_NO_FILE};
    read_settings(&run.settings, arguments);
    if (arguments->operand_count == 0)
        usage_error(&run_command, "name the program to run, as in 'spvsan run -- ./game'");
    int status = run_prepare(&run) ? run_prepared(&run, arguments->operands) : EXIT_BAD_INPUT;
    loader_unregister();
    platform_close(run.suppressions_copy);
    results_free(&run.results);
    journal_close(&run.journal);
    settings_free(&run.settings);
    return status;
}

const struct command run_command = {
    .name = "run",
    .usage = "[OPTIONS] -- PROGRAM [ARGS...]",
    .summary = "Run a Vulkan program and report the faults of its shaders",
    .details =
        "Reports and a closing summary go to standard error. Child processes are checked too.\n"
        "The exit status is the program's own if that is not 0 (128 + N for signal N, or a Windows crash code),\n"
        "else 1 if there was an error, else 0.\n\n"
        "Examples:\n"
        "  spvsan run -- ./game --level 3\n"
        "  spvsan run --enable shared-race --only-shaders 'reduce*.comp' -- ./solver\n"
        "  spvsan run --sarif spvsan.sarif --suppressions spvsan.supp --fail-on-unchecked -- ctest\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .takes_program = true,
    .lists_kinds = true,
    .run = run_main,
};
