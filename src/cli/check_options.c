#include "cli/check_options.h"

#include "base/choices.h"
#include "sites/kinds.h"

#include <string.h>

static _Noreturn void refuse(const struct arguments *arguments, const struct option_use *option)
{
    usage_error(arguments->command, "--%s needs %s, not '%s'", option->name,
                arguments->command->options[option->id].value, option->value);
}

static bool skip(const char **text, char separator)
{
    bool found = **text == separator;
    *text += found;
    return found;
}

static uint32_t read_robustness(const struct arguments *arguments, const struct option_use *option)
{
    static const struct {
        const char *name;
        uint32_t bits;
    } accesses[] = {
        {"uniform-buffers", SPVSAN_ROBUST_UNIFORM_BUFFERS},
        {"storage-buffers", SPVSAN_ROBUST_STORAGE_BUFFERS},
        {"images", SPVSAN_ROBUST_IMAGES},
        {"matrices", SPVSAN_ROBUST_COOPERATIVE_MATRICES},
        {"all", SPVSAN_ROBUST_UNIFORM_BUFFERS | SPVSAN_ROBUST_STORAGE_BUFFERS | SPVSAN_ROBUST_IMAGES |
                    SPVSAN_ROBUST_COOPERATIVE_MATRICES},
    };
    uint32_t bits = 0;
    const char *list = option->value;
    do {
        struct nearest search = {list, strcspn(list, ",")};
        for (size_t i = 0; !search.best || search.distance; i++) {
            if (i == COUNT_OF(accesses))
                usage_error(arguments->command, "--robust: unknown access '%.*s'; did you mean '%s'?",
                            (int)search.length, list, search.best);
            nearest_offer(&search, accesses[i].name);
            bits |= search.distance ? 0 : accesses[i].bits;
        }
        list += search.length;
    } while (skip(&list, ','));
    return bits;
}

static spvsan_constant read_constant(const struct arguments *arguments, const struct option_use *option)
{
    const char *text = option->value;
    uint64_t id;
    uint64_t value;
    if (!read_number(&text, UINT32_MAX, &id) || !skip(&text, '='))
        refuse(arguments, option);
    if (strcmp(text, "true") == 0 || strcmp(text, "false") == 0)
        return (spvsan_constant){(uint32_t)id, text[0] == 't'};
    bool negative = skip(&text, '-');
    if (!read_number(&text, UINT64_MAX, &value) || *text)
        usage_error(arguments->command,
                    "--constant %s: the value must be an integer, true, false, or a float's bits such as 0x3f800000",
                    option->value);
    return (spvsan_constant){(uint32_t)id, negative ? -value : value};
}

/* Reads SET:BINDING, and =COUNT if `counted`. Returns the set. */
static uint32_t read_binding(const struct arguments *arguments, const struct option_use *option, bool counted,
                             spvsan_binding *binding)
{
    const char *text = option->value;
    uint64_t set;
    uint64_t number;
    uint64_t count = 1;
    if (!read_number(&text, UINT32_MAX, &set) || !skip(&text, ':') || !read_number(&text, UINT32_MAX, &number) ||
        (counted && skip(&text, '=') && !read_number(&text, UINT32_MAX, &count)) || *text)
        refuse(arguments, option);
    if (set >= SPVSAN_MAX_SETS)
        usage_error(arguments->command, "--%s %s: sets are numbered from 0 to %d", option->name, option->value,
                    SPVSAN_MAX_SETS - 1);
    *binding = (spvsan_binding){(uint32_t)number, (uint32_t)count};
    return (uint32_t)set;
}

static void read_choice(struct check_options *options, const struct arguments *arguments,
                        const struct option_use *option)
{
    spvsan_instrument_params *params = &options->params;
    switch (option->id) {
    case OPTION_ENABLE:
        options->enabled |= option_kinds(arguments, option);
        break;
    case OPTION_DISABLE:
        options->disabled |= option_kinds(arguments, option);
        break;
    case OPTION_ROBUST:
        params->robustness |= read_robustness(arguments, option);
        break;
    case OPTION_ENTRY_POINT:
        params->entry_point = option->value;
        break;
    case OPTION_STAGE:
        params->stage = option_stage(arguments, option);
        break;
    case OPTION_VOTING_STAGE:
        params->subgroup_stages |= 1U << option_stage(arguments, option);
        break;
    case OPTION_CONSTANT:
        require_memory(array_push(&options->constants, read_constant(arguments, option)));
        break;
    default:
        break;
    }
    params->strict |= option->id == OPTION_STRICT;
    params->specialized |= option->id == OPTION_SPECIALIZE || option->id == OPTION_CONSTANT;
    params->unoptimized |= option->id == OPTION_UNOPTIMIZED;
}

static void read_interface(struct check_options *options, const struct arguments *arguments,
                           const struct option_use *option)
{
    spvsan_instrument_params *params = &options->params;
    spvsan_binding binding;
    uint32_t set;
    switch (option->id) {
    case OPTION_SHADER_ID:
        params->shader_id = (uint32_t)option_number(arguments, option, UINT32_MAX);
        if (!params->shader_id)
            usage_error(arguments->command, "--shader-id cannot be 0, which marks an empty place in the log");
        break;
    case OPTION_ROOT_OFFSET:
        params->root_offset = (uint32_t)option_number(arguments, option, UINT32_MAX);
        if (!params->root_offset || params->root_offset % sizeof(uint64_t))
            usage_error(arguments->command, "--root-offset needs a positive multiple of 8, not '%s'", option->value);
        break;
    case OPTION_ROOT_BINDING:
        params->root = SPVSAN_ROOT_UNIFORM_BUFFER;
        params->root_set = read_binding(arguments, option, false, &binding);
        params->root_binding = binding.binding;
        break;
    case OPTION_BINDING:
        set = read_binding(arguments, option, true, &binding);
        require_memory(array_push(&options->bindings[set], binding));
        params->set_count = MAX(params->set_count, set + 1);
        break;
    case OPTION_LOOP_LIMIT:
        params->loop_limit_ms = (uint32_t)option_number(arguments, option, INT32_MAX);
        break;
    case OPTION_UNTRACKED_SET:
        options->sets[option_number(arguments, option, SPVSAN_MAX_SETS - 1)].untracked = true;
        break;
    default:
        break;
    }
    params->null_descriptors |= option->id == OPTION_NULL_DESCRIPTORS;
    params->quirks |= option->id == OPTION_CPU_DRIVER ? spvsan_driver_quirks(SPVSAN_DRIVER_LAVAPIPE) : 0;
    params->early_fragment_tests |= option->id == OPTION_EARLY_FRAGMENT_TESTS;
}

static int compare_bindings(const void *left, const void *right)
{
    const spvsan_binding *a = left;
    const spvsan_binding *b = right;
    return (a->binding > b->binding) - (a->binding < b->binding);
}

static void finish_set(struct check_options *options, const struct command *command, uint32_t set)
{
    spvsan_binding *bindings = options->bindings[set].items;
    uint32_t count = (uint32_t)options->bindings[set].count;
    if (count)
        qsort(bindings, count, sizeof *bindings, compare_bindings);
    else if (options->sets[set].untracked)
        usage_error(command, "--untracked-set %u needs that set's layout; give it with --binding", set);
    for (uint32_t i = 1; i < count; i++) {
        if (bindings[i].binding == bindings[i - 1].binding)
            usage_error(command, "--binding %u:%u is given twice", set, bindings[i].binding);
    }
    options->sets[set].bindings = bindings;
    options->sets[set].binding_count = count;
}

void check_options_read(struct check_options *options, const struct arguments *arguments, size_t count)
{
    spvsan_instrument_params *params = &options->params;
    *options = (struct check_options){0};
    array_foreach(option, &arguments->options) {
        if (option->id < CHOICE_OPTION_COUNT)
            read_choice(options, arguments, option);
        else if (option->id < count)
            read_interface(options, arguments, option);
    }
    if (params->root == SPVSAN_ROOT_UNIFORM_BUFFER && params->root_offset)
        usage_error(arguments->command, "give --root-offset or --root-binding, not both");
    for (uint32_t set = 0; set < SPVSAN_MAX_SETS; set++)
        finish_set(options, arguments->command, set);
    /* The empty set would select the defaults, and this kind adds no code. */
    params->checks = kinds_choose(options->enabled, options->disabled) | SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
    params->sets = params->set_count ? options->sets : NULL;
    params->constants = options->constants.items;
    params->constant_count = (uint32_t)options->constants.count;
}

void check_options_free(struct check_options *options)
{
    array_free(&options->constants);
    for (size_t set = 0; set < SPVSAN_MAX_SETS; set++)
        array_free(&options->bindings[set]);
}
