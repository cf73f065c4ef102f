/* The names and places follow the Khronos layers, so that vkconfig and users' habits work. */
#include "report/settings.h"

#include "base/platform.h"
#include "base/strings.h"
#include "report/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define FILE_NAME "vk_layer_settings.txt"
#define KEY_PREFIX "spvsan_sanitizer."
#define VARIABLE_PREFIX "VK_SPVSAN_SANITIZER_"
#define SHORT_VARIABLE_PREFIX "VK_SANITIZER_"

enum {
    SETTINGS_FILE_LIMIT = 16 << 20
};

void settings_offer(struct settings *settings, const char *name, const char *value, const char *origin,
                    struct text *problems)
{
    enum setting setting = 0;
    spvsan_error error = {SPVSAN_OK};
    if (setting_find(name, &setting, &error) != SPVSAN_OK)
        text_printf(problems, "%s: %s\n", origin, error.message);
    else if (settings_set(settings, setting, value, &error) != SPVSAN_OK)
        text_printf(problems, "%s: %s: %s\n", origin, setting_specs[setting].name, error.message);
    problems->failed |= error.status == SPVSAN_ERROR_MEMORY;
}

/* A '#' inside a word, as in a path, starts no comment. */
static void cut_comment(char *line)
{
    for (char *mark = strchr(line, '#'); mark; mark = strchr(mark + 1, '#')) {
        if (mark == line || mark[-1] == ' ' || mark[-1] == '\t') {
            *mark = '\0';
            return;
        }
    }
}

void settings_parse_file(struct settings *settings, char *contents, const char *path, struct text *problems)
{
    struct text origin = {0};
    struct lines lines = {contents};
    for (char *line; (line = lines_next(&lines));) {
        cut_comment(line);
        line = trim_blanks(line);
        if (!starts_with_any_case(line, KEY_PREFIX))
            continue;
        text_clear(&origin);
        text_printf(&origin, "%s:%u", path, lines.number);
        char *equals = strchr(line, '=');
        if (!equals) {
            text_printf(problems, "%s: expected " KEY_PREFIX "NAME = VALUE\n", text_string(&origin));
            continue;
        }
        *equals = '\0';
        settings_offer(settings, trim_blanks(line + strlen(KEY_PREFIX)), trim_blanks(equals + 1), text_string(&origin),
                       problems);
    }
    text_free(&origin);
}

/* Joins the path from its two parts. A file that is not there is no problem. */
static void load_file(struct settings *settings, const char *start, const char *rest, struct text *problems)
{
    struct text path = {0};
    text_printf(&path, "%s%s", start, rest);
    void *contents = NULL;
    size_t size = 0;
    if (platform_exists(text_string(&path))) {
        int error = platform_read_file(text_string(&path), SETTINGS_FILE_LIMIT, &contents, &size);
        if (error)
            text_printf(problems, "%s: %s\n", text_string(&path), strerror(error));
        else if (strlen(contents) != size)
            text_printf(problems, "%s: this is not UTF-8 text\n", text_string(&path));
        else
            settings_parse_file(settings, contents, text_string(&path), problems);
        problems->failed |= error == ENOMEM;
    }
    problems->failed |= path.failed;
    free(contents);
    text_free(&path);
}

static void load_files(struct settings *settings, struct text *problems)
{
    const char *chosen = platform_getenv("VK_LAYER_SETTINGS_PATH");
    if (chosen)
        load_file(settings, chosen, platform_is_regular_file(chosen) ? "" : "/" FILE_NAME, problems);
    else
        load_file(settings, "", FILE_NAME, problems);
    struct text configured = {0};
    platform_add_settings_file(&configured);
    if (configured.length)
        load_file(settings, text_string(&configured), "", problems);
    problems->failed |= configured.failed;
    text_free(&configured);
}

static void add_variable(struct text *text, const char *prefix, enum setting setting)
{
    text_add(text, prefix);
    for (const char *letter = setting_specs[setting].name; *letter; letter++)
        text_printf(text, "%c", *letter == '-' ? '_' : *letter - 'a' + 'A');
}

void add_setting_variable(struct text *text, enum setting setting)
{
    add_variable(text, VARIABLE_PREFIX, setting);
}

static void load_variables(struct settings *settings, const char *prefix, struct text *problems)
{
    struct text name = {0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        text_clear(&name);
        add_variable(&name, prefix, setting);
        const char *value = platform_getenv(text_string(&name));
        spvsan_error error = {SPVSAN_OK};
        if (value && settings_set(settings, setting, value, &error) != SPVSAN_OK)
            text_printf(problems, "%s: %s\n", text_string(&name), error.message);
        problems->failed |= name.failed || error.status == SPVSAN_ERROR_MEMORY;
    }
    text_free(&name);
}

void settings_load(struct settings *settings, struct text *problems)
{
    load_files(settings, problems);
    load_variables(settings, SHORT_VARIABLE_PREFIX, problems);
    load_variables(settings, VARIABLE_PREFIX, problems);
}
