#include "report/settings.h"

#include "base/choices.h"
#include "base/error.h"
#include "base/platform.h"
#include "base/strings.h"
#include "sites/kinds.h"

#include <stdlib.h>
#include <string.h>

const struct setting_spec setting_specs[SETTING_COUNT] = {
#define X(id, name, type, value, help) {name, SETTING_IS_##type, help},
    SETTINGS(X)
#undef X
};

static const char *const true_words[] = {"true", "1", "on", "yes", NULL};
static const char *const false_words[] = {"false", "0", "off", "no", NULL};
static const char *const when_words[] = {"auto", "always", "never", NULL};

static bool is_one_of(const char *value, const char *const *words)
{
    while (value && *words && !equals_any_case(value, *words))
        words++;
    return value && *words;
}

static spvsan_kinds kinds_of(const char *value)
{
    spvsan_kinds kinds = 0;
    kinds_parse(value ? value : "", &kinds, NULL);
    return kinds;
}

static uint32_t number_of(const char *value)
{
    return value ? (uint32_t)strtoul(value, NULL, 10) : 0;
}

static void resolve(struct settings *settings)
{
    char *const *values = settings->values;
    settings->reported = kinds_choose(kinds_of(values[SETTING_ENABLE]), kinds_of(values[SETTING_DISABLE]));
    settings->checks = settings->reported | SPVSAN_KIND_BIT(SPVSAN_KIND_UNCHECKED);
    settings->strict = is_one_of(values[SETTING_STRICT], true_words);
    settings->legalize = is_one_of(values[SETTING_LEGALIZE], true_words);
    settings->stop_on_error = is_one_of(values[SETTING_STOP_ON_ERROR], true_words);
    settings->fail_on_unchecked = is_one_of(values[SETTING_FAIL_ON_UNCHECKED], true_words);
    settings->fail_on_warning = is_one_of(values[SETTING_FAIL_ON_WARNING], true_words);
    settings->fail_process = is_one_of(values[SETTING_FAIL_PROCESS], true_words);
    settings->backtrace = is_one_of(values[SETTING_BACKTRACE], true_words);
    settings->breaks = is_one_of(values[SETTING_BREAK], true_words);
    settings->break_frame = number_of(values[SETTING_BREAK_AT]);
    settings->break_number = values[SETTING_BREAK_AT] ? number_of(strchr(values[SETTING_BREAK_AT], ':') + 1) : 0;
    settings->unoptimized = is_one_of(values[SETTING_UNOPTIMIZED], true_words);
    settings->gpu_form = is_one_of(values[SETTING_GPU_FORM], true_words);
    settings->loop_limit_ms = number_of(values[SETTING_LOOP_LIMIT]);
    settings->subgroup_size = number_of(values[SETTING_SUBGROUP_SIZE]);
}

void settings_init(struct settings *settings)
{
    *settings = (struct settings){0};
    resolve(settings);
}

void settings_free(struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        free(settings->values[setting]);
    settings_init(settings);
}

spvsan_status setting_find(const char *name, enum setting *setting, spvsan_error *error)
{
    char dashed[64] = "";
    for (size_t i = 0; name[i] && i + 1 < sizeof dashed; i++)
        dashed[i] = name[i] == '_' ? '-' : name[i];
    struct nearest search = {dashed, strlen(dashed)};
    for (enum setting candidate = 0; candidate < SETTING_COUNT; candidate++) {
        nearest_offer(&search, setting_specs[candidate].name);
        if (search.best == setting_specs[candidate].name)
            *setting = candidate;
    }
    if (search.distance == 0)
        return SPVSAN_OK;
    struct text key = {0};
    add_setting_key(&key, *setting);
    error_set(error, SPVSAN_ERROR_ARGUMENT, "unknown setting '%.63s'; did you mean '%s'?", name, text_string(&key));
    text_free(&key);
    return SPVSAN_ERROR_ARGUMENT;
}

static spvsan_status validate(enum setting_type type, const char *value, spvsan_error *error)
{
    spvsan_kinds kinds = 0;
    if (type == SETTING_IS_KINDS)
        return kinds_parse(value, &kinds, error);
    if (type == SETTING_IS_SWITCH && !is_one_of(value, true_words) && !is_one_of(value, false_words))
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "expected true or false, not '%.63s'", value);
    if (type == SETTING_IS_WHEN && !is_one_of(value, when_words))
        return error_set(error, SPVSAN_ERROR_ARGUMENT, "expected auto, always or never, not '%.63s'", value);
    const char *colon = value + strspn(value, "0123456789");
    if (type == SETTING_IS_COMMAND &&
        (colon == value || *colon != ':' || !number_of(colon + 1) || colon[1 + strspn(colon + 1, "0123456789")]))
        return error_set(error, SPVSAN_ERROR_ARGUMENT,
                         "expected a frame and a command's number, such as 0:3, not '%.63s'", value);
    if (type == SETTING_IS_NUMBER) {
        unsigned long long number = strtoull(value, NULL, 10);
        if (value[strspn(value, "0123456789")] || number > MAX_LOOP_LIMIT_MS)
            return error_set(error, SPVSAN_ERROR_ARGUMENT, "expected a number from 0 to %d, not '%.63s'",
                             MAX_LOOP_LIMIT_MS, value);
    }
    return SPVSAN_OK;
}

spvsan_status settings_set(struct settings *settings, enum setting setting, const char *value, spvsan_error *error)
{
    char *copy = NULL;
    if (value && *value) {
        spvsan_status status = validate(setting_specs[setting].type, value, error);
        if (status != SPVSAN_OK)
            return status;
        copy = strdup(value);
        if (!copy)
            return error_set(error, SPVSAN_ERROR_MEMORY, "out of memory");
    }
    free(settings->values[setting]);
    settings->values[setting] = copy;
    resolve(settings);
    return SPVSAN_OK;
}

bool settings_want_color(const struct settings *settings)
{
    const char *when = settings->values[SETTING_COLOR];
    if (when && !equals_any_case(when, "auto"))
        return equals_any_case(when, "always");
    return !platform_getenv("NO_COLOR") && platform_shows_color(PLATFORM_STANDARD_ERROR);
}

void add_setting_key(struct text *text, enum setting setting)
{
    for (const char *letter = setting_specs[setting].name; *letter; letter++)
        text_add_bytes(text, *letter == '-' ? "_" : letter, 1);
}
