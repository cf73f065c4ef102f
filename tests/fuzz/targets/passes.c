/* The instrumenter with random parameters, and reports from the sites that it makes. */
#include "fuzz.h"

#include "report/printf_lint.h"

#include <string.h>

enum {
    SETS = 4,
    BINDINGS = 12,
    CONSTANTS = 4,
    MAPPINGS = 2 * SETS,
};

struct parameters {
    spvsan_instrument_params params;
    spvsan_set_layout sets[SETS];
    spvsan_binding bindings[SETS][BINDINGS];
    spvsan_constant constants[CONSTANTS];
    spvsan_mapping mappings[MAPPINGS];
    spvsan_heap_params heaps;
};

MUTATE_AS_MODULE

static void choose_layout(struct parameters *chosen, struct dice *dice)
{
    for (uint32_t set = 0; set < SETS; set++) {
        uint32_t count = 0;
        for (uint32_t binding = 0; binding < BINDINGS; binding++) {
            if (!one_in(dice, 16))
                chosen->bindings[set][count++] =
                    (spvsan_binding){binding, roll_edge(dice), roll(dice, 8), 64 * binding, 64, 16 * roll(dice, 5)};
        }
        chosen->sets[set] = (spvsan_set_layout){chosen->bindings[set], count, one_in(dice, 4)};
    }
    chosen->params.sets = chosen->sets;
    chosen->params.set_count = SETS;
}

static spvsan_route any_route(struct dice *dice)
{
    spvsan_route route = {roll_edge(dice)};
    route.data_offset = 8 * roll(dice, 14);
    route.address_offset = 4 * roll(dice, 8);
    route.index_stride = roll_edge(dice);
    route.array_stride = roll_edge(dice);
    return route;
}

static void choose_heaps(struct parameters *chosen, struct dice *dice)
{
    for (uint32_t i = 0; i < MAPPINGS; i++) {
        spvsan_mapping *mapping = &chosen->mappings[i];
        *mapping = (spvsan_mapping){i % SETS, i / SETS, i < SETS ? 1 : BINDINGS, UINT32_MAX};
        mapping->source = roll(dice, SPVSAN_SOURCE_COUNT);
        mapping->flags = roll(dice, 4);
        mapping->route = any_route(dice);
        mapping->sampler_route = any_route(dice);
    }
    chosen->heaps =
        (spvsan_heap_params){chosen->mappings, MAPPINGS, {{16, 16}, {64, 32}, {8, 8}}, 64, 16, one_in(dice, 2)};
    chosen->params.heaps = &chosen->heaps;
}

static void choose_device(spvsan_instrument_params *params, struct dice *dice)
{
    params->pipeline = roll(dice, 128);
    params->quirks = spvsan_driver_quirks(roll(dice, 16));
    params->subgroup_size = one_in(dice, 2) ? 0 : 4U << roll(dice, 6);
    params->robust_loads = one_in(dice, 2);
    params->has_command_details = params->tracks_memory = one_in(dice, 2);
    params->logs_positions = one_in(dice, 4);
    params->loop_limit_ms = one_in(dice, 4) ? roll_edge(dice) : 0;
    memset(params->consumed_outputs, (int)roll(dice, 16), sizeof params->consumed_outputs);
    params->limits = (spvsan_device_limits){{65535, 65535, 65535}, 1 << 22, roll_edge(dice)};
    params->lacking = one_in(dice, 4) ? roll(dice, 8) : 0;
    params->runs_skipped_loads = one_in(dice, 2);
    params->subgroup_stages = one_in(dice, 4) ? 0 : UINT32_MAX;
}

static void choose(struct parameters *chosen, struct dice *dice)
{
    spvsan_instrument_params *params = &chosen->params;
    params->checks =
        SPVSAN_KINDS_ALL & (one_in(dice, 4) ? (uint64_t)roll_word(dice) << 32 | roll_word(dice) : UINT64_MAX);
    params->entry_point = one_in(dice, 4) ? "main" : NULL;
    params->robustness = one_in(dice, 4) ? roll(dice, 32) : 0;
    params->strict = one_in(dice, 2);
    params->root = one_in(dice, 4) ? SPVSAN_ROOT_UNIFORM_BUFFER : SPVSAN_ROOT_PUSH_CONSTANT;
    params->root_offset = one_in(dice, 2) ? 8 : 0;
    params->root_set = roll(dice, SETS + 1);
    params->null_descriptors = one_in(dice, 2);
    params->early_fragment_tests = one_in(dice, 2);
    params->unoptimized = one_in(dice, 4);
    if (one_in(dice, 2))
        choose_layout(chosen, dice);
    else if (one_in(dice, 2))
        choose_heaps(chosen, dice);
    choose_device(params, dice);
    params->specialized = one_in(dice, 2);
    params->constants = chosen->constants;
    params->constant_count = params->specialized ? roll(dice, CONSTANTS + 1) : 0;
    for (uint32_t i = 0; i < CONSTANTS; i++)
        chosen->constants[i] = (spvsan_constant){i, roll_edge(dice)};
}

static void require_same_again(const spvsan_instrument_params *params, const spvsan_shader_info *first)
{
    spvsan_shader *shader;
    REQUIRE(spvsan_instrument(params, &shader, NULL) == SPVSAN_OK);
    const spvsan_shader_info *second = spvsan_shader_get_info(shader);
    REQUIRE(first->word_count == second->word_count &&
            memcmp(first->words, second->words, first->word_count * sizeof(uint32_t)) == 0);
    spvsan_shader_destroy(shader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_module input = as_module(data, size);
    struct parameters chosen = {{input.words, input.count}};
    choose(&chosen, &input.dice);
    REQUIRE(printf_lint(input.words, input.count, decode_finding, NULL));
    spvsan_shader *shader;
    spvsan_error error;
    if (!accepted(spvsan_instrument(&chosen.params, &shader, &error), &error))
        return 0;
    if (one_in(&input.dice, 16))
        require_same_again(&chosen.params, spvsan_shader_get_info(shader));
    if (one_in(&input.dice, 4))
        decode_sites(shader, &input.dice);
    spvsan_shader_destroy(shader);
    return 0;
}
