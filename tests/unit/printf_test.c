/* The printf ring may be half written, and a line and its format may hold anything. */
#include "base/macros.h"
#include "sites/site.h"

#include <math.h>
#include <setjmp.h>
#include <spirv/unified1/spirv.h>
#include <spvsan/printf.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    ROWS = 64,
    HEAD_WORDS = offsetof(spvsan_printf_line, arguments) / sizeof(uint32_t),
};

struct ring {
    spvsan_printf_header header;
    uint32_t words[ROWS * 4];
};

static uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

/* As a shader does. Returns the line's last word. */
static uint32_t *append(struct ring *ring, uint32_t rows, uint32_t command)
{
    uint32_t words[sizeof(spvsan_printf_line) / sizeof(uint32_t)] = {ring->header.claimed + SPVSAN_RECORD_SEAL,
                                                                     rows * 4};
    words[offsetof(spvsan_printf_line, command) / sizeof(uint32_t)] = command;
    for (uint32_t i = 1; i < rows * 4; i++)
        words[0] = words[0] * SPVSAN_PRINTF_SEAL_FACTOR + words[i];
    uint32_t *place = NULL;
    for (uint32_t i = 0; i < rows * 4; i++) {
        place = &ring->words[(ring->header.claimed * 4 + i) % (ROWS * 4)];
        *place = words[i];
    }
    ring->header.claimed += rows;
    return place;
}

static void lines_survive_the_ring_and_its_counters_wrapping(void **state)
{
    (void)state;
    struct ring ring;
    assert_int_equal(spvsan_printf_log_size(ROWS), sizeof ring);
    spvsan_printf_log_init(&ring, ROWS);
    ring.header.claimed = ring.header.released = UINT32_MAX - 500;
    spvsan_printf_line line;
    for (uint32_t i = 0, seed = 1; i < 200; i += 2) {
        append(&ring, 3 + next_random(&seed) % 28, i);
        append(&ring, 3 + next_random(&seed) % 28, i + 1);
        for (uint32_t j = 0; j < 2; j++) {
            assert_true(spvsan_printf_next(&ring, ROWS, false, &line));
            assert_int_equal(line.command, i + j);
        }
        assert_false(spvsan_printf_next(&ring, ROWS, true, &line));
    }
}

static void an_unfinished_line_is_awaited_unless_it_is_abandoned(void **state)
{
    (void)state;
    struct ring ring;
    spvsan_printf_log_init(&ring, ROWS);
    uint32_t *late = append(&ring, 4, 1);
    *append(&ring, 4, 2) = 7;
    append(&ring, 3, 3);
    spvsan_printf_line line;
    *late = 7;
    assert_false(spvsan_printf_next(&ring, ROWS, false, &line));
    *late = 0;
    assert_true(spvsan_printf_next(&ring, ROWS, false, &line) && line.command == 1);
    assert_false(spvsan_printf_next(&ring, ROWS, false, &line));
    assert_true(spvsan_printf_next(&ring, ROWS, true, &line) && line.command == 3);
}

/* With one 64-bit argument. */
static char *format_one(const char *format, uint64_t bits, uint32_t tag)
{
    uint32_t module[64] = {SpvOpString};
    memcpy(&module[2], format, strlen(format));
    spvsan_shader shader = {.original = module, .original_word_count = COUNT_OF(module)};
    spvsan_printf_line line = {.word_count = HEAD_WORDS + 5,
                               .arguments = {SPVSAN_PRINTF_STRING | 1, 0, tag, (uint32_t)bits, (uint32_t)(bits >> 32)}};
    char *text = spvsan_printf_format(&shader, &line);
    assert_non_null(text);
    return text;
}

static void numbers_come_out_as_the_c_library_has_them(void **state)
{
    (void)state;
    static const double reals[] = {0, -0.0, 1, -1.5, 1e-9, 123456789.125, 1.7e308, INFINITY, -INFINITY, NAN};
    static const long long integers[] = {0, 1, -1, 255, INT64_MIN, INT64_MAX};
    static const char *const flags[] = {"", "-", "0", "+", " ", "#", "-0", "+0#", " -"};
    static const char *const fields[] = {"", "1", "12", ".0", ".", "30.20", "8.3", "255.255"};
    for (uint32_t i = 0, seed = 1; i < 20000; i++) {
        char conversion = "diuoxXfFeEgGaA"[next_random(&seed) % 14];
        bool is_integer = strchr("diuoxX", conversion);
        char format[32];
        char wanted[1024];
        const char *flag = flags[next_random(&seed) % COUNT_OF(flags)];
        flag = strchr("uoxX", conversion) && strpbrk(flag, "+ ") ? "" : flag; /* C libraries differ there. */
        flag = strchr("aA", conversion) && strcmp(flag, "-0") == 0 ? "-" : flag;
        snprintf(format, sizeof format, "[%%%s%s%s%c]", flag, fields[next_random(&seed) % COUNT_OF(fields)],
                 is_integer ? "ll" : "", conversion);
        uint64_t bits = (uint64_t)integers[next_random(&seed) % COUNT_OF(integers)];
        double real = reals[next_random(&seed) % COUNT_OF(reals)];
        if (is_integer) {
            snprintf(wanted, sizeof wanted, format, (long long)bits);
        } else {
            snprintf(wanted, sizeof wanted, format, real);
            memcpy(&bits, &real, sizeof bits);
        }
        char *text = format_one(format, bits, SPVSAN_PRINTF_WIDE | 1);
        assert_string_equal(text, wanted);
        free(text);
    }
}

static void any_format_and_tag_give_bounded_text(void **state)
{
    (void)state;
    static const char alphabet[] = "%%%%nsc*$.9-#vlh4dfp";
    for (uint32_t i = 0, seed = 2; i < 20000; i++) {
        char format[16] = {0};
        for (uint32_t j = next_random(&seed) % sizeof format; j-- > 0;)
            format[j] = alphabet[next_random(&seed) % (sizeof alphabet - 1)];
        char *text = format_one(format, next_random(&seed) % 80, next_random(&seed) & 0x303);
        assert_true(strlen(text) <= 2048);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_survive_the_ring_and_its_counters_wrapping),
        cmocka_unit_test(an_unfinished_line_is_awaited_unless_it_is_abandoned),
        cmocka_unit_test(numbers_come_out_as_the_c_library_has_them),
        cmocka_unit_test(any_format_and_tag_give_bounded_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
