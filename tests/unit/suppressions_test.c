/* The suppression file's grammar, and what its entries match. */
#include "../dice.h"
#include "report/pattern.h"
#include "report/suppressions.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const spvsan_report report = {
    .fault = {SPVSAN_KIND_BUFFER_BOUNDS, .word_offset = 210},
    .message = "read of 4 bytes",
    .shader_hash = 0x0123456789ABCDEF,
    .file = "C:\\my game\\post\\blur.comp",
    .line = 41,
    .function = "gather",
    .context = {.command = "vkCmdDispatch", .shader_name = "bloom pass"},
};

static spvsan_status parse(struct suppressions *suppressions, const char *text, spvsan_error *error)
{
    return suppressions_parse(suppressions, strdup(text), strlen(text), error);
}

static bool suppresses(const char *text)
{
    struct suppressions suppressions = {0};
    assert_int_equal(parse(&suppressions, text, NULL), SPVSAN_OK);
    bool matched = suppressions_match(&suppressions, &report);
    assert_int_equal(suppressions.used_count, matched);
    suppressions_free(&suppressions);
    return matched;
}

static void each_condition_matches_and_can_fail(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"buffer-bounds", "array-bounds"},
        {"arithmetic, BUFFER-BOUNDS # why", "# buffer-bounds"},
        {"* file=blur.comp", "* file=lur.comp"},
        {"all file=\"my game/*.comp\"", "all file=game/*"},
        {"all file=post/blur.comp line=41", "all file=post/blur.comp line=4"},
        {"all function=g*r", "all function=gat"},
        {"all shader=0x01234567", "all shader=0123456"},
        {"all Shader=0123456789ABCDEF word=210", "all shader=0123456789abcdef word=21"},
        {"all shader=bloom*", "all shader=bloom"},
        {"all command=vkCmdDispatch*", "all command=vkCmdDraw*"},
        {"\xEF\xBB\xBFversion 1\r\r\n\tall\tmessage=\"read of*\"\r", "all message=write*"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_true(suppresses(pairs[i][0]));
        assert_false(suppresses(pairs[i][1]));
    }
}

static void mistakes_name_their_line_and_suppress_nothing(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"all\r\nbuffer-bound", "2: unknown kind 'buffer-bound'; did you mean 'buffer-bounds'?"},
        {"file=a.comp", "1: a line must start with a kind, or with 'all'"},
        {"all a.comp", "1: expected a condition such as file=NAME, not 'a.comp'"},
        {"all file=", "1: expected a condition such as file=NAME, not 'file='"},
        {"all line=x", "1: 'line' needs a number, not 'x'"},
        {"all line=1 line=2", "1: 'line' is given twice"},
        {"all file=\"a b", "1: a closing quote is missing"},
        {"version 2", "1: this spvsan reads only version 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suppressions suppressions = {0};
        spvsan_error error;
        assert_int_not_equal(parse(&suppressions, cases[i][0], &error), SPVSAN_OK);
        assert_string_equal(error.message, cases[i][1]);
        assert_false(suppressions_match(&suppressions, &report));
        suppressions_free(&suppressions);
    }
}

static void a_written_entry_matches_whatever_the_name_holds(void **state)
{
    (void)state;
    static const char alphabet[] = "a/\\ \t\n\r\"#=,*\xFF\xC3\xA9";
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char name[8] = "";
        for (int i = next_random(&seed) % 7; i >= 0; i--)
            name[i] = alphabet[(unsigned)next_random(&seed) % strlen(alphabet)];
        struct text line = {0};
        add_suppression(&line, &(struct suppression){SPVSAN_KINDS_ALL, {[FIELD_FILE] = name}});
        struct suppressions suppressions = {0};
        assert_int_equal(parse(&suppressions, text_string(&line), NULL), SPVSAN_OK);
        assert_true(suppressions_match(&suppressions, &(spvsan_report){.file = name}));
        suppressions_free(&suppressions);
        text_free(&line);
    }
}

static void many_stars_take_no_exponential_time(void **state)
{
    (void)state;
    char name[401] = "";
    memset(name, 'a', sizeof name - 1);
    assert_false(pattern_matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b", name));
    assert_true(pattern_matches("*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a**", name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_condition_matches_and_can_fail),
        cmocka_unit_test(mistakes_name_their_line_and_suppress_nothing),
        cmocka_unit_test(a_written_entry_matches_whatever_the_name_holds),
        cmocka_unit_test(many_stars_take_no_exponential_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
