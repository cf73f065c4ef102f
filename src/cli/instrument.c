#include "base/platform.h"
#include "cli/check_options.h"
#include "cli/commands.h"
#include "cli/files.h"

#include <spvsan/inspect.h>
#include <spvsan/site_map.h>
#include <stdio.h>
#include <string.h>

enum {
    OPTION_OUTPUT = CHECK_OPTION_COUNT,
    OPTION_MAP,
    OPTION_VERBOSE,
};

static const struct option_spec options[] = {
    CHOICE_OPTIONS,
    INTERFACE_OPTIONS,
    [OPTION_OUTPUT] = {"output", "FILE", "Where the checked module goes", 'o'},
    [OPTION_MAP] = {"map", "FILE", "Also write the site map, for 'spvsan decode'"},
    [OPTION_VERBOSE] = {"verbose", NULL, "Say how much was checked, and what the host must provide", 'v'},
};

struct job {
    struct check_options checks;
    struct input input;
    const char *output;
    const char *map;
    bool verbose;
};

static bool write_module(const struct job *job, const spvsan_shader *shader)
{
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    return output_write(job->output, info->words, info->word_count * sizeof *info->words);
}

/* A map fits only its own module, so an older map is put back if the module cannot be written. */
static bool write_map_and_module(const struct job *job, const spvsan_shader *shader)
{
    struct input map = {0};
    spvsan_error error;
    if (!input_accepted(&job->input, spvsan_site_map_save(shader, &map.bytes, &map.size, &error), &error))
        return false;
    bool is_stream = strcmp(job->map, "-") == 0;
    bool existed = !is_stream && platform_is_regular_file(job->map);
    struct input older = {0};
    bool map_written = (!existed || input_read(job->map, &older)) && output_write(job->map, map.bytes, map.size);
    bool written = map_written && write_module(job, shader);
    if (map_written && !written && existed)
        output_write(job->map, older.bytes, older.size);
    else if (map_written && !written && !is_stream && platform_is_regular_file(job->map))
        platform_remove_file(job->map);
    free(map.bytes);
    free(older.bytes);
    return written;
}

static void describe_result(const struct job *job, const spvsan_shader_info *info, const spvsan_coverage *coverage)
{
    const char *name = job->input.name;
    for (uint32_t i = 0; coverage && i < coverage->gap_count; i++) {
        const spvsan_located_gap *gap = &coverage->gaps[i];
        diagnose_at(&job->input, &gap->location, gap->blind_spot ? "note" : "warning", "%s %s: %s",
                    gap->blind_spot ? "blind spot at" : "unchecked",
                    gap->location.opcode ? gap->location.opcode : "module", gap->reason);
    }
    if (info->moved_push_bytes)
        diagnose("%s: note: its push constants overlap the tables' address, so it now reads their %u bytes from the "
                 "command record",
                 name, info->moved_push_bytes);
    if (job->verbose)
        diagnose("%s: note: shader id 0x%08x; checked instructions: %u; gaps: %u; %s", name, info->id, info->site_count,
                 info->gap_count, info->needs_root ? "needs a command record" : "needs no command record");
}

static bool instrument_input(struct job *job)
{
    spvsan_instrument_params *params = &job->checks.params;
    params->words = job->input.bytes;
    params->word_count = job->input.size / sizeof *params->words;
    spvsan_shader *shader;
    spvsan_error error;
    if (!input_accepted(&job->input, spvsan_instrument(params, &shader, &error), &error))
        return false;
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    spvsan_coverage *coverage = NULL;
    bool done =
        (!info->gap_count || input_accepted(&job->input, spvsan_shader_coverage(shader, &coverage, &error), &error)) &&
        (job->map ? write_map_and_module(job, shader) : write_module(job, shader));
    if (done)
        describe_result(job, info, coverage);
    spvsan_coverage_destroy(coverage);
    spvsan_shader_destroy(shader);
    return done;
}

static int run(const struct arguments *arguments)
{
    struct job job = {0};
    check_options_read(&job.checks, arguments, CHECK_OPTION_COUNT);
    array_foreach(option, &arguments->options) {
        job.output = option->id == OPTION_OUTPUT ? option->value : job.output;
        job.map = option->id == OPTION_MAP ? option->value : job.map;
        job.verbose |= option->id == OPTION_VERBOSE;
    }
    const char *path = input_operand(arguments);
    if (!job.output)
        usage_error(arguments->command, "no output file was given; name one with -o");
    if (job.map && (strcmp(job.map, job.output) == 0 || (strcmp(job.map, path) == 0 && strcmp(path, "-") != 0)))
        usage_error(arguments->command, "the site map needs a file of its own, not '%s'", job.map);
    bool done = input_read_module(path, &job.input) && instrument_input(&job);
    free(job.input.bytes);
    check_options_free(&job.checks);
    return done ? EXIT_OK : EXIT_BAD_INPUT;
}

const struct command instrument_command = {
    .name = "instrument",
    .usage = "[OPTIONS] IN.spv -o OUT.spv",
    .summary = "Write a module that checks itself",
    .details = "The result needs the tables of <spvsan/tables.h>; to check a program as it is, use 'spvsan run'.\n"
               "Each access that is left unchecked gets a warning. '-' is standard input or output.\n\n"
               "Examples:\n"
               "  spvsan instrument blur.comp.spv -o checked.spv\n"
               "  spvsan instrument --enable all --shader-id 7 --map blur.map blur.comp.spv -o checked.spv\n"
               "  spvsan instrument --root-binding 3:0 --constant 0=64 blur.comp.spv -o checked.spv\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
