/* Everything that can go wrong with a file or a setting is tried before the program starts. */
#include "cli/run.h"

#include "base/platform_loader.h"
#include "cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define EXPLICIT_MANIFEST "/../share/vulkan/explicit_layer.d/VkLayer_spvsan.json"
#define IMPLICIT_ROOT "/../share/spvsan"
#define IMPLICIT_FOLDER "/vulkan/implicit_layer.d"

/* Complains of an error, and returns whether there was none. */
static bool succeeded(int error, const char *action, const char *object)
{
    if (error)
        complain("cannot %s %s: %s", action, object, strerror(error));
    return !error;
}

static bool list_has(const char *list, const char *item, char separator)
{
    size_t length = strlen(item);
    for (const char *found = strstr(list, item); found; found = strstr(found + 1, item)) {
        if ((found == list || found[-1] == separator) && (found[length] == separator || !found[length]))
            return true;
    }
    return false;
}

/* One that the user has listed already keeps its place. */
static bool prepend_to_variable(const char *name, const char *item, const char *separator)
{
    const char *old = platform_getenv(name);
    if (old && list_has(old, item, *separator))
        return true;
    struct text list = {0};
    text_printf(&list, "%s%s%s", item, old ? separator : "", old ? old : "");
    int error = list.failed ? ENOMEM : platform_setenv(name, text_string(&list));
    text_free(&list);
    return succeeded(error, "set", name);
}

/* A child process may set the explicit layers' variables for itself, and only an implicit layer survives that. It is found
 * last, so that overlays and capture tools stay above it. */
static bool add_implicit_layer(const char *folder)
{
    const char *chosen = platform_getenv("VK_IMPLICIT_LAYER_PATH");
    struct text value = {0};
    struct text manifest = {0};
    text_printf(&value, "%s%s%s" IMPLICIT_ROOT "%s", chosen ? chosen : "", chosen ? loader_separator : "", folder,
                chosen ? IMPLICIT_FOLDER : "");
    text_printf(&manifest, "%s" IMPLICIT_ROOT IMPLICIT_FOLDER "/VkLayer_spvsan.json", folder);
    int error = value.failed || manifest.failed ? ENOMEM
                : chosen                        ? platform_setenv("VK_IMPLICIT_LAYER_PATH", text_string(&value))
                                                : loader_add_implicit_root(text_string(&value));
    error = error ? error : platform_setenv("SPVSAN_ENABLE_IMPLICIT_LAYER", "1");
    error = error ? error : loader_register(text_string(&manifest), true);
    text_free(&value);
    text_free(&manifest);
    return succeeded(error, "add", "the implicit layer");
}

static bool enable_layer(void)
{
    struct text folder = {0};
    struct text manifest = {0};
    bool enabled = succeeded(platform_add_executable_folder(&folder), "find", "the spvsan executable");
    text_printf(&manifest, "%s" EXPLICIT_MANIFEST, text_string(&folder));
    const char *path = text_string(&manifest);
    enabled = enabled && succeeded(platform_exists(path) ? 0 : ENOENT, "find the layer's manifest", path);
    if (enabled && strchr(path, *loader_separator)) {
        complain("the Vulkan loader cannot use a path that has a '%s' in it: %s", loader_separator, path);
        enabled = false;
    }
    /* An implicit layer goes above every explicit one, so a user who has given it another place keeps that instead. */
    const char *layers = platform_getenv("VK_INSTANCE_LAYERS");
    bool has_place = layers && list_has(layers, LAYER_NAME, *loader_separator) &&
                     strncmp(layers, LAYER_NAME, strlen(LAYER_NAME)) != 0;
    /* The loader ignores VK_ADD_LAYER_PATH while VK_LAYER_PATH is set. */
    enabled = enabled && (has_place || add_implicit_layer(text_string(&folder))) &&
              prepend_to_variable("VK_ADD_LAYER_PATH", path, loader_separator) &&
              (!platform_has_env("VK_LAYER_PATH") || prepend_to_variable("VK_LAYER_PATH", path, loader_separator)) &&
              prepend_to_variable("VK_INSTANCE_LAYERS", LAYER_NAME, loader_separator) &&
              prepend_to_variable("VK_LOADER_LAYERS_ALLOW", LAYER_NAME, ",") &&
              succeeded(loader_register(path, false), "register", path);
    text_free(&folder);
    text_free(&manifest);
    return enabled;
}

static bool export_setting(enum setting setting, const char *value, bool is_path)
{
    struct text name = {0};
    struct text path = {0};
    add_setting_variable(&name, setting);
    int error = is_path ? platform_add_absolute_path(&path, value) : 0;
    if (!error)
        error = name.failed ? ENOMEM : platform_setenv(text_string(&name), is_path ? text_string(&path) : value);
    text_free(&path);
    text_free(&name);
    return succeeded(error, "pass on", setting_specs[setting].name);
}

/* The layer reads a copy, since the file may be a pipe, and may change while the program runs. */
static bool load_suppressions(struct run *run, const char *path)
{
    void *contents = NULL;
    size_t size = 0;
    if (!succeeded(platform_read_file(path, SUPPRESSIONS_FILE_LIMIT, &contents, &size), "read", path))
        return false;
    char copy[SHARED_PATH_SIZE];
    int error = shared_file_create(contents, size, &run->suppressions_copy, copy);
    spvsan_error cause;
    if (suppressions_parse(&run->results.suppressions, contents, size, &cause) != SPVSAN_OK) {
        complain("%s:%s", path, cause.message);
        return false;
    }
    return succeeded(error, "copy", path) && export_setting(SETTING_SUPPRESSIONS, copy, false);
}

/* A pipe or a device is left alone until the end: opening it now could end its reader. */
static bool create_output(struct run *run, enum setting setting, const char *path)
{
    struct journal_header *header = run->journal.header;
    header->outputs |= 1U << setting;
    if (platform_is_folder(path))
        return succeeded(EISDIR, "write", path);
    if (platform_is_stream(path))
        return true;
    if (setting == SETTING_SARIF)
        return succeeded(document_write(path, format_sarif, &run->results), "write", path);
    if (setting == SETTING_WRITE_SUPPRESSIONS)
        return succeeded(suppressions_extend_file(path, &run->results.reports), "write", path);

    struct text absolute = {0};
    int error = platform_add_absolute_path(&absolute, path);
    if (!error && absolute.length < sizeof header->report)
        memcpy(header->report, absolute.bytes, absolute.length);
    text_free(&absolute);
    return succeeded(error ? error : platform_replace_file(path, "", 0), "write", path);
}

static bool prepare_setting(struct run *run, enum setting setting, const char *value)
{
    switch (setting_specs[setting].type) {
    case SETTING_IS_INPUT:
        return load_suppressions(run, value);
    case SETTING_IS_FOLDER:
        return succeeded(platform_make_folder(value), "make the folder", value) && export_setting(setting, value, true);
    case SETTING_IS_OUTPUT:
        return true;
    default:
        return export_setting(setting, value, false);
    }
}

static bool outputs_are_distinct(char *const *values)
{
    static const enum setting replaced[] = {SETTING_REPORT, SETTING_SARIF, SETTING_HTML};
    for (size_t i = 0; i < COUNT_OF(replaced); i++) {
        const char *path = values[replaced[i]];
        for (enum setting other = 0; path && other < SETTING_COUNT; other++) {
            enum setting_type type = setting_specs[other].type;
            if (other == replaced[i] || !values[other] || (type != SETTING_IS_INPUT && type != SETTING_IS_OUTPUT) ||
                !platform_is_same_regular_file(path, values[other]))
                continue;
            complain("--%s and --%s name the same file, %s", setting_specs[replaced[i]].name, setting_specs[other].name,
                     path);
            return false;
        }
    }
    return true;
}

bool run_prepare(struct run *run)
{
    char *const *values = run->settings.values;
    if (!outputs_are_distinct(values) || !enable_layer() ||
        !succeeded(journal_create(&run->journal), "create", "the memory that spvsan shares with its layer"))
        return false;
    run->results.tally = &run->journal.header->tally;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (values[setting] && !prepare_setting(run, setting, values[setting]))
            return false;
    }
    /* Last, so that a mistake elsewhere costs no earlier report. */
    for (enum setting setting = SETTING_COUNT; setting-- > 0;) {
        if (values[setting] && setting_specs[setting].type == SETTING_IS_OUTPUT &&
            !create_output(run, setting, values[setting]))
            return false;
    }
    return true;
}
