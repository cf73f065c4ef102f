/* The options that decide what is checked and how, which `instrument` and `inspect` share. */
#pragma once

#include "cli/command.h"

#include <spvsan/instrument.h>
#include <spvsan/layout.h>

/* A command's own options are numbered from CHECK_OPTION_COUNT, or from CHOICE_OPTION_COUNT without the interface's. */
enum check_option {
    OPTION_ENABLE,
    OPTION_DISABLE,
    OPTION_STRICT,
    OPTION_ROBUST,
    OPTION_ENTRY_POINT,
    OPTION_STAGE,
    OPTION_CONSTANT,
    OPTION_SPECIALIZE,
    OPTION_UNOPTIMIZED,
    OPTION_VOTING_STAGE,
    CHOICE_OPTION_COUNT,
    OPTION_SHADER_ID = CHOICE_OPTION_COUNT,
    OPTION_ROOT_OFFSET,
    OPTION_ROOT_BINDING,
    OPTION_BINDING,
    OPTION_UNTRACKED_SET,
    OPTION_NULL_DESCRIPTORS,
    OPTION_EARLY_FRAGMENT_TESTS,
    OPTION_CPU_DRIVER,
    OPTION_LOOP_LIMIT,
    CHECK_OPTION_COUNT
};

/* Which instructions are checked. */
#define CHOICE_OPTIONS                                                                                                 \
    [OPTION_ENABLE] = {"enable", "KIND,...|all", "Add these checks to the default ones"},                              \
    [OPTION_DISABLE] = {"disable", "KIND,...", "Leave these checks out"},                                              \
    [OPTION_STRICT] = {"strict", NULL, "Also report overruns that robustness defines"},                                \
    [OPTION_ROBUST] = {"robust", "ACCESS,...|all", "Robust: uniform-buffers, storage-buffers, images, matrices"},      \
    [OPTION_ENTRY_POINT] = {"entry-point", "NAME", "Check only this entry point, and drop the others"},                \
    [OPTION_STAGE] = {"stage", "STAGE", "Its stage, where entry points share a name"},                                 \
    [OPTION_CONSTANT] = {"constant", "ID=VALUE", "Fix a specialization constant; implies --specialize"},               \
    [OPTION_SPECIALIZE] = {"specialize", NULL, "Fix the other constants at their defaults"},                           \
    [OPTION_UNOPTIMIZED] = {"unoptimized", NULL, "Leave out no check, and share none"},                                \
    [OPTION_VOTING_STAGE] = {"voting-stage", "STAGE", "A stage with subgroup votes, which nonuniform-index needs"}

/* How the checked shader meets its host. */
#define INTERFACE_OPTIONS                                                                                              \
    [OPTION_SHADER_ID] = {"shader-id", "N", "The shader's id in the log (default: a hash)"},                           \
    [OPTION_ROOT_OFFSET] = {"root-offset", "BYTES",                                                                    \
                            "Read the tables' address from this push constant (default: 120)"},                        \
    [OPTION_ROOT_BINDING] = {"root-binding", "SET:BINDING", "Read it from this uniform buffer instead"},               \
    [OPTION_BINDING] = {"binding", "SET:BINDING[=COUNT]", "One binding of the pipeline's layout; give all or none"},   \
    [OPTION_UNTRACKED_SET] = {"untracked-set", "SET", "This set has no table, as with descriptor buffers"},            \
    [OPTION_NULL_DESCRIPTORS] = {"null-descriptors", NULL, "The nullDescriptor feature is on"},                        \
    [OPTION_EARLY_FRAGMENT_TESTS] = {"early-fragment-tests", NULL,                                                     \
                                     "No pipeline state forbids keeping the early depth test"},                        \
    [OPTION_CPU_DRIVER] = {"cpu-driver", NULL, "The result will run on a CPU driver, such as lavapipe"},               \
    [OPTION_LOOP_LIMIT] = {"loop-limit", "MS", "Also leave loops that run longer than this (default: none)"}

struct check_options {
    spvsan_instrument_params params; /* Without the words. It points into the members below. */
    spvsan_kinds enabled;
    spvsan_kinds disabled;
    ARRAY(spvsan_constant) constants;
    ARRAY(spvsan_binding) bindings[SPVSAN_MAX_SETS];
    spvsan_set_layout sets[SPVSAN_MAX_SETS];
};

/* Reads the options numbered below `count`. */
void check_options_read(struct check_options *options, const struct arguments *arguments, size_t count);
void check_options_free(struct check_options *options);
