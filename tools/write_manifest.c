/* Writes the layer's manifest, which tells the Vulkan loader where the layer is, and vkconfig what its settings are. */
#include "base/json.h"
#include "base/platform.h"
#include "report/settings.h"
#include "report/wording.h"
#include "sites/kinds.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

static void write_choice(struct json *json, const char *key, const char *description)
{
    json_begin_object(json, NULL);
    json_string(json, "key", key);
    json_string(json, "label", key);
    json_string(json, "description", description);
    json_end_object(json);
}

static void write_choices(struct json *json, enum setting_type type)
{
    json_begin_array(json, "flags");
    if (type == SETTING_IS_WHEN) {
        write_choice(json, "auto", "On a terminal, unless NO_COLOR is set");
        write_choice(json, "always", "Also in files and pipes");
        write_choice(json, "never", "Plain text");
    } else {
        for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++)
            write_choice(json, spvsan_kind_name(kind), kind_description(kind));
    }
    json_end_array(json);
}

static void write_type(struct json *json, enum setting_type type)
{
    static const struct {
        const char *name, *default_value;
    } types[] = {
        [SETTING_IS_SWITCH] = {"BOOL", "false"},       [SETTING_IS_NUMBER] = {"INT"},
        [SETTING_IS_WHEN] = {"ENUM", "\"auto\""},      [SETTING_IS_KINDS] = {"FLAGS", "[]"},
        [SETTING_IS_COMMAND] = {"STRING", "\"\""},     [SETTING_IS_PATTERNS] = {"STRING", "\"\""},
        [SETTING_IS_INPUT] = {"LOAD_FILE", "\"\""},    [SETTING_IS_OUTPUT] = {"SAVE_FILE", "\"\""},
        [SETTING_IS_FOLDER] = {"SAVE_FOLDER", "\"\""},
    };
    json_string(json, "type", types[type].name);
    if (type == SETTING_IS_WHEN || type == SETTING_IS_KINDS)
        write_choices(json, type);
    if (type != SETTING_IS_NUMBER) {
        json_raw(json, "default", types[type].default_value);
        return;
    }
    json_uint(json, "default", 0);
    json_begin_object(json, "range");
    json_uint(json, "min", 0);
    json_uint(json, "max", MAX_LOOP_LIMIT_MS);
    json_end_object(json);
}

static void write_settings(struct json *json, struct text *scratch)
{
    json_begin_array(json, "settings");
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        json_begin_object(json, NULL);
        text_clear(scratch);
        add_setting_key(scratch, setting);
        json_string(json, "key", text_string(scratch));
        text_clear(scratch);
        add_setting_variable(scratch, setting);
        json_string(json, "env", text_string(scratch));
        json_string(json, "label", setting_specs[setting].name);
        json_string(json, "description", setting_specs[setting].help);
        write_type(json, setting_specs[setting].type);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_extension(struct json *json, const char *name, uint32_t version)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%u", version);
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "spec_version", digits);
    json_end_object(json);
}

static void write_layer(struct json *json, const char *library_path, bool is_implicit)
{
    struct text scratch = {0};
    text_printf(&scratch, "%u.%u.%u", VK_API_VERSION_MAJOR(VK_HEADER_VERSION_COMPLETE),
                VK_API_VERSION_MINOR(VK_HEADER_VERSION_COMPLETE), VK_HEADER_VERSION);
    json_string(json, "name", LAYER_NAME);
    json_string(json, "type", "GLOBAL");
    json_string(json, "library_path", library_path);
    json_string(json, "api_version", text_string(&scratch));
    json_string(json, "implementation_version", "1");
    json_string(json, "description", "spvsan " SPVSAN_VERSION ", a sanitizer for shaders");
    json_raw(json, "platforms", "[\"LINUX\"]");
    if (is_implicit)
        json_raw(json, "disable_environment", "{\"SPVSAN_DISABLE_IMPLICIT_LAYER\": \"1\"}");
    json_begin_array(json, "instance_extensions");
    write_extension(json, VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_DEBUG_UTILS_SPEC_VERSION);
    write_extension(json, VK_EXT_LAYER_SETTINGS_EXTENSION_NAME, VK_EXT_LAYER_SETTINGS_SPEC_VERSION);
    json_end_array(json);
    json_begin_object(json, "features");
    write_settings(json, &scratch);
    json_end_object(json);
    text_free(&scratch);
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: write_manifest LIBRARY_PATH OUT.json explicit|implicit\n", stderr);
        return 2;
    }
    struct text text = {0};
    struct json json = {&text, .indented = true};
    json_begin_object(&json, NULL);
    json_string(&json, "file_format_version", "1.2.0");
    json_begin_object(&json, "layer");
    write_layer(&json, argv[1], strcmp(argv[3], "implicit") == 0);
    json_end_object(&json);
    json_end_object(&json);
    text_add(&text, "\n");
    int error = text.failed ? ENOMEM : platform_replace_file(argv[2], text.bytes, text.length);
    if (error)
        fprintf(stderr, "%s: %s\n", argv[2], strerror(error));
    text_free(&text);
    return error != 0;
}
