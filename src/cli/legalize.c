#include "cli/commands.h"
#include "cli/files.h"

#include <spvsan/legalize.h>

enum {
    OPTION_OUTPUT,
    OPTION_ENTRY_POINT,
    OPTION_STAGE,
};

static const struct option_spec options[] = {
    [OPTION_OUTPUT] = {"output", "FILE", "Where the module goes", 'o'},
    [OPTION_ENTRY_POINT] = {"entry-point", "NAME", "Change only what this entry point runs"},
    [OPTION_STAGE] = {"stage", "STAGE", "Change only what this stage runs"},
};

static bool legalize_input(const struct input *input, spvsan_legalize_params params, const char *output)
{
    params.words = input->bytes;
    params.word_count = input->size / sizeof *params.words;
    spvsan_legalized *result;
    spvsan_error error;
    if (!input_accepted(input, spvsan_legalize(&params, &result, &error), &error))
        return false;
    bool written = result->words ? output_write(output, result->words, result->word_count * sizeof *result->words)
                                 : output_write(output, input->bytes, input->size);
    if (written && result->skipped)
        diagnose("%s: note: left unchanged, because %s", input->name, result->skipped);
    for (uint32_t i = 0; written && i < result->instruction_count; i++) {
        const spvsan_illegal_instruction *illegal = &result->instructions[i];
        diagnose_at(input, &illegal->location, "warning", "%s %s; %s in the %s stage", illegal->location.opcode,
                    illegal->rule, illegal->replacement, spvsan_stage_name(illegal->stage));
    }
    spvsan_legalized_destroy(result);
    return written;
}

static int run(const struct arguments *arguments)
{
    spvsan_legalize_params params = {0};
    const char *output = NULL;
    array_foreach(option, &arguments->options) {
        if (option->id == OPTION_OUTPUT)
            output = option->value;
        else if (option->id == OPTION_ENTRY_POINT)
            params.entry_point = option->value;
        else
            params.stage = option_stage(arguments, option);
    }
    const char *path = input_operand(arguments);
    if (!output)
        usage_error(arguments->command, "no output file was given; name one with -o");
    struct input input;
    bool done = input_read_module(path, &input) && legalize_input(&input, params, output);
    free(input.bytes);
    return done ? EXIT_OK : EXIT_BAD_INPUT;
}

const struct command legalize_command = {
    .name = "legalize",
    .usage = "[OPTIONS] IN.spv -o OUT.spv",
    .summary = "Replace instructions that are illegal in their stage",
    .details = "A result becomes 0xDEADBEEF, an instruction that ends the invocation becomes a return, and\n"
               "anything else is removed. Each gets a warning. '-' is standard input or output.\n\n"
               "Examples:\n"
               "  spvsan legalize terrain.vert.spv -o terrain.vert.spv\n"
               "  spvsan legalize - -o - < in.spv | spirv-val -\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
