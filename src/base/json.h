/* Writes JSON into a text. Each value takes the key it has in an object, or NULL in an array and at the top. */
#pragma once

#include "base/text.h"

#include <stdint.h>

/* Set `text`, and leave the rest zero. */
struct json {
    struct text *text;
    bool indented; /* A line for each value, as opposed to one line in all. */
    bool needs_comma;
    uint32_t depth;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* Bytes that are not UTF-8 become U+FFFD. NULL is written as null. */
void json_string(struct json *json, const char *key, const char *value);
/* Writes nothing for NULL. */
void json_optional_string(struct json *json, const char *key, const char *value);
void json_uint(struct json *json, const char *key, uint64_t value);
void json_int(struct json *json, const char *key, int64_t value);
void json_bool(struct json *json, const char *key, bool value);
/* A value that is already JSON, such as a formatted number. */
void json_raw(struct json *json, const char *key, const char *value);
