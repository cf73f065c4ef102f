/* What the user can choose. One list serves the command's options, the environment, the settings file and the layer's
 * manifest. */
#pragma once

#include "base/text.h"

#include <spvsan/common.h>

#define LAYER_NAME "VK_LAYER_SPVSAN_sanitizer"

/* X(id, name, type, what the help calls the value, help) */
#define SETTINGS(X)                                                                                                    \
    X(REPORT, "report", OUTPUT, "FILE", "Write the reports as JSON Lines")                                             \
    X(SARIF, "sarif", OUTPUT, "FILE", "Write the reports as SARIF 2.1.0")                                              \
    X(HTML, "html", OUTPUT, "FILE", "Write the reports as one web page")                                               \
    X(SUPPRESSIONS, "suppressions", INPUT, "FILE", "Leave out the reports that this file lists")                       \
    X(WRITE_SUPPRESSIONS, "write-suppressions", OUTPUT, "FILE", "Add a suppression for each report to this file")      \
    X(ENABLE, "enable", KINDS, "KIND,...", "Turn these checks on, or all")                                             \
    X(DISABLE, "disable", KINDS, "KIND,...", "Turn these checks off, or all")                                          \
    X(STRICT, "strict", SWITCH, NULL, "Warn of overruns that Vulkan defines")                                          \
    X(LEGALIZE, "legalize", SWITCH, NULL, "Replace instructions that are illegal in their stage")                      \
    X(LOOP_LIMIT, "loop-limit", NUMBER, "MS", "Also leave loops that run longer than this many milliseconds")          \
    X(SUBGROUP_SIZE, "subgroup-size", NUMBER, "N", "Run shaders that leave the subgroup size open at this one")        \
    X(ONLY_SHADERS, "only-shaders", PATTERNS, "NAME,...", "Check only the shaders with these names or hashes")         \
    X(SKIP_SHADERS, "skip-shaders", PATTERNS, "NAME,...", "Do not check the shaders with these names or hashes")       \
    X(STOP_ON_ERROR, "stop-on-error", SWITCH, NULL, "End the program at the first error")                              \
    X(FAIL_ON_UNCHECKED, "fail-on-unchecked", SWITCH, NULL, "Exit with 1 if anything ran unchecked, or nothing ran")   \
    X(FAIL_ON_WARNING, "fail-on-warning", SWITCH, NULL, "Let a warning fail the run, as an error does")                \
    X(FAIL_PROCESS, "fail-process", SWITCH, NULL, "Make a process that had an error exit with 1 itself")               \
    X(BACKTRACE, "backtrace", SWITCH, NULL, "Say which calls recorded a command, or destroyed a resource")             \
    X(BREAK, "break", SWITCH, NULL, "Trap into the debugger at the first error")                                       \
    X(BREAK_AT, "break-at", COMMAND, "FRAME:NUMBER", "Trap when a command with this number is recorded in this frame") \
    X(DUMP_SHADERS, "dump-shaders", FOLDER, "DIR", "Save each module before and after instrumenting")                  \
    X(UNOPTIMIZED, "unoptimized", SWITCH, NULL, "Leave out no check, and share none")                                  \
    X(GPU_FORM, "gpu-form", SWITCH, NULL, "Give a CPU driver the code that a GPU gets")                                \
    X(COLOR, "color", WHEN, "WHEN", "Use colour: auto, always or never")

enum setting {
#define X(id, name, type, value, help) SETTING_##id,
    SETTINGS(X)
#undef X
    SETTING_COUNT
};

enum setting_type {
    SETTING_IS_SWITCH,
    SETTING_IS_NUMBER,
    SETTING_IS_COMMAND,
    SETTING_IS_WHEN,
    SETTING_IS_KINDS,
    SETTING_IS_PATTERNS,
    SETTING_IS_INPUT,
    SETTING_IS_OUTPUT,
    SETTING_IS_FOLDER,
};

struct setting_spec {
    const char *name;
    enum setting_type type;
    const char *help;
};

extern const struct setting_spec setting_specs[SETTING_COUNT];

enum {
    MAX_LOOP_LIMIT_MS = INT32_MAX,
};

/* Starts with settings_init(). */
struct settings {
    char *values[SETTING_COUNT]; /* As given, and valid; NULL if not set. */

    /* The rest follows from the values. */
    spvsan_kinds reported; /* The defaults, with `enable` and `disable` applied. */
    spvsan_kinds checks;   /* The same for the instrumenter, so never 0. */
    bool strict;
    bool legalize;
    bool stop_on_error;
    bool fail_on_unchecked;
    bool fail_on_warning;
    bool fail_process;
    bool backtrace;
    bool breaks;
    uint32_t break_frame, break_number; /* The number is 0 for none. */
    bool unoptimized;
    bool gpu_form;
    uint32_t loop_limit_ms;
    uint32_t subgroup_size;
};

void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

/* Finds a setting by its name, in any letter case and with '_' or '-'. The error names the nearest. */
spvsan_status setting_find(const char *name, enum setting *setting, spvsan_error *error);

/* NULL or an empty value means the default. On failure the settings are as they were. */
spvsan_status settings_set(struct settings *settings, enum setting setting, const char *value, spvsan_error *error);

/* Whether to colour what goes to standard error. */
bool settings_want_color(const struct settings *settings);

/* Such as "dump_shaders". */
void add_setting_key(struct text *text, enum setting setting);
/* Such as "VK_SPVSAN_SANITIZER_DUMP_SHADERS". */
void add_setting_variable(struct text *text, enum setting setting);

/* ---- Where settings come from. A bad one is skipped, and adds a line to `problems`. ---- */

/* `origin` names the place, such as a variable. */
void settings_offer(struct settings *settings, const char *name, const char *value, const char *origin,
                    struct text *problems);

/* Reads this layer's lines of a vk_layer_settings.txt, and cuts `contents` up meanwhile. */
void settings_parse_file(struct settings *settings, char *contents, const char *path, struct text *problems);

/* Reads vk_layer_settings.txt, then the environment. */
void settings_load(struct settings *settings, struct text *problems);
