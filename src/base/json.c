#include "base/json.h"

#include "base/utf8.h"

#include <inttypes.h>

static void add_quoted(struct text *text, const char *string)
{
    text_add(text, "\"");
    while (*string) {
        const char *start = string;
        uint32_t character = utf8_next(&string);
        if (character == '"' || character == '\\')
            text_printf(text, "\\%c", (char)character);
        else if (character == '\n')
            text_add(text, "\\n");
        else if (utf8_is_control(character) || character == UTF8_REPLACEMENT)
            text_printf(text, "\\u%04x", character);
        else
            text_add_bytes(text, start, (size_t)(string - start));
    }
    text_add(text, "\"");
}

static void break_line(struct json *json)
{
    if (json->indented)
        text_printf(json->text, "\n%*s", (int)json->depth * 2, "");
}

static void begin_value(struct json *json, const char *key)
{
    if (json->depth > 0) {
        text_add(json->text, json->needs_comma ? "," : "");
        break_line(json);
    }
    if (key) {
        add_quoted(json->text, key);
        text_add(json->text, json->indented ? ": " : ":");
    }
    json->needs_comma = true;
}

static void begin_group(struct json *json, const char *key, const char *bracket)
{
    json_raw(json, key, bracket);
    json->depth++;
    json->needs_comma = false;
}

static void end_group(struct json *json, const char *bracket)
{
    json->depth--;
    if (json->needs_comma)
        break_line(json);
    text_add(json->text, bracket);
    json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
    begin_group(json, key, "{");
}

void json_end_object(struct json *json)
{
    end_group(json, "}");
}

void json_begin_array(struct json *json, const char *key)
{
    begin_group(json, key, "[");
}

void json_end_array(struct json *json)
{
    end_group(json, "]");
}

void json_string(struct json *json, const char *key, const char *value)
{
    begin_value(json, key);
    if (value)
        add_quoted(json->text, value);
    else
        text_add(json->text, "null");
}

void json_optional_string(struct json *json, const char *key, const char *value)
{
    if (value)
        json_string(json, key, value);
}

void json_uint(struct json *json, const char *key, uint64_t value)
{
    begin_value(json, key);
    text_printf(json->text, "%" PRIu64, value);
}

void json_int(struct json *json, const char *key, int64_t value)
{
    begin_value(json, key);
    text_printf(json->text, "%" PRId64, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
    json_raw(json, key, value ? "true" : "false");
}

void json_raw(struct json *json, const char *key, const char *value)
{
    begin_value(json, key);
    text_add(json->text, value);
}
