#include "cli/inspect.h"

#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/files.h"

enum {
    OPTION_JSON = CHOICE_OPTION_COUNT,
};

static const struct option_spec options[] = {
    CHOICE_OPTIONS,
    [OPTION_JSON] = {"json", NULL, "Print one JSON object instead of tables"},
};

static spvsan_status find_coverage(const spvsan_instrument_params *params, spvsan_coverage **coverage,
                                   spvsan_error *error)
{
    spvsan_shader *shader;
    spvsan_status status = spvsan_instrument(params, &shader, error);
    if (status == SPVSAN_OK)
        status = spvsan_shader_coverage(shader, coverage, error);
    spvsan_shader_destroy(shader);
    return status;
}

static bool inspect_input(const struct input *input, spvsan_instrument_params params, bool json)
{
    params.words = input->bytes;
    params.word_count = input->size / sizeof *params.words;
    spvsan_inspect_params wanted = {params.words, params.word_count, params.constants, params.constant_count};
    spvsan_reflection *reflection;
    spvsan_error error;
    if (!input_accepted(input, spvsan_inspect(&wanted, &reflection, &error), &error))
        return false;

    /* A module that cannot be checked still has an interface to show. */
    spvsan_coverage *coverage = NULL;
    spvsan_status status = find_coverage(&params, &coverage, &error);
    bool done = status == SPVSAN_ERROR_UNSUPPORTED || input_accepted(input, status, &error);
    if (done) {
        struct text text = {0};
        struct inspection inspection = {reflection, coverage ? coverage : &(spvsan_coverage){0}, params.checks,
                                        coverage ? NULL : error.message};
        (json ? inspection_add_json : inspection_add_tables)(&text, &inspection);
        done = output_print(&text);
    }
    spvsan_coverage_destroy(coverage);
    spvsan_reflection_destroy(reflection);
    return done;
}

static int run(const struct arguments *arguments)
{
    struct check_options checks;
    check_options_read(&checks, arguments, CHOICE_OPTION_COUNT);
    bool json = false;
    array_foreach(option, &arguments->options)
        json |= option->id == OPTION_JSON;
    struct input input;
    bool done = input_read_module(input_operand(arguments), &input) && inspect_input(&input, checks.params, json);
    free(input.bytes);
    check_options_free(&checks);
    return done ? EXIT_OK : EXIT_BAD_INPUT;
}

const struct command inspect_command = {
    .name = "inspect",
    .usage = "[OPTIONS] IN.spv",
    .summary = "Show a module's interface, its atomics and its check sites",
    .details = "Lists entry points, descriptors, push constants, built-ins, specialization constants, atomics,\n"
               "and the sites that 'spvsan instrument' checks with the same options. '-' is standard input.\n\n"
               "Examples:\n"
               "  spvsan inspect lighting.frag.spv\n"
               "  spvsan inspect --json --constant 0=256 reduce.comp.spv | jq .entry_points\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
