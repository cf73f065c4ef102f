/* Users' text stays text, in JSON and on a terminal. */
#include "base/json.h"
#include "base/utf8.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static void write_sample(struct json *json)
{
    json_begin_object(json, NULL);
    json_begin_array(json, "list");
    json_int(json, NULL, INT64_MIN);
    json_string(json, NULL, NULL);
    json_end_array(json);
    json_optional_string(json, "absent", NULL);
    json_begin_object(json, "empty");
    json_end_object(json);
    json_bool(json, "yes", true);
    json_end_object(json);
}

static void nesting_and_commas(void **state)
{
    (void)state;
    struct text text = {0};
    write_sample(&(struct json){&text});
    assert_string_equal(text_string(&text), "{\"list\":[-9223372036854775808,null],\"empty\":{},\"yes\":true}");
    text_clear(&text);
    write_sample(&(struct json){&text, .indented = true});
    assert_string_equal(text_string(&text), "{\n  \"list\": [\n    -9223372036854775808,\n    null\n  ],\n"
                                            "  \"empty\": {},\n  \"yes\": true\n}");
    text_free(&text);
}

static void odd_bytes_are_escaped(void **state)
{
    (void)state;
    static const struct {
        const char *raw, *json, *terminal;
    } cases[] = {
        {"a\"\\", "\"a\\\"\\\\\"", "a\"\\"},
        {"\n\033\t", "\"\\n\\u001b\\u0009\"", "\\n\\x1b\t"},
        {"\xC3\xA9\xF0\x9F\x98\x80", "\"\xC3\xA9\xF0\x9F\x98\x80\"", "\xC3\xA9\xF0\x9F\x98\x80"},
        {"\xC2\x9B\xE2\x80\xA8", "\"\\u009b\\u2028\"", "\\u009b\\u2028"},
        {"\xC0\xAF", "\"\\ufffd\\ufffd\"", "\\xc0\\xaf"},                                 /* Overlong. */
        {"\xED\xA0\x80", "\"\\ufffd\\ufffd\\ufffd\"", "\\xed\\xa0\\x80"},                 /* A surrogate. */
        {"\xF4\x90\x80\x80", "\"\\ufffd\\ufffd\\ufffd\\ufffd\"", "\\xf4\\x90\\x80\\x80"}, /* Past Unicode. */
        {"\xE2\x82", "\"\\ufffd\\ufffd\"", "\\xe2\\x82"},                                 /* Cut short. */
    };
    struct text text = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_clear(&text);
        json_string(&(struct json){&text}, NULL, cases[i].raw);
        assert_string_equal(text_string(&text), cases[i].json);
        text_clear(&text);
        text_add_printable(&text, cases[i].raw);
        assert_string_equal(text_string(&text), cases[i].terminal);
    }
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nesting_and_commas),
        cmocka_unit_test(odd_bytes_are_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
