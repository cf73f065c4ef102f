/* Formats a printf line. The shader's format is only ever parsed: the C library sees formats that are written here. */
#include "base/text.h"
#include "report/printf_specifier.h"
#include "sites/site.h"

#include <inttypes.h>
#include <math.h>
#include <spirv/unified1/spirv.h>
#include <spvsan/printf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIGITS_SIZE = MAX_FIELD + 320, /* The largest double has 309 digits. */
};

struct argument {
    uint32_t tag;
    const uint32_t *words;
};

struct formatter {
    const spvsan_shader *shader;
    const uint32_t *next, *end; /* The arguments that are left. */
    struct text text;
};

static bool take_argument(struct formatter *formatter, struct argument *argument)
{
    if (formatter->next >= formatter->end)
        return false;
    *argument = (struct argument){*formatter->next, formatter->next + 1};
    size_t words = (argument->tag & SPVSAN_PRINTF_COUNT_MASK) * (argument->tag & SPVSAN_PRINTF_WIDE ? 2 : 1);
    if (words > (size_t)(formatter->end - argument->words))
        return false;
    formatter->next = argument->words + words;
    return words > 0;
}

/* NULL unless the argument names an OpString of the module. */
static const char *string_of(const spvsan_shader *shader, struct argument argument)
{
    size_t offset = argument.words[0];
    if (!(argument.tag & SPVSAN_PRINTF_STRING) || offset + 2 >= shader->original_word_count ||
        (shader->original[offset] & SpvOpCodeMask) != SpvOpString)
        return NULL;
    const char *string = (const char *)&shader->original[offset + 2];
    return memchr(string, 0, (shader->original_word_count - offset - 2) * sizeof(uint32_t)) ? string : NULL;
}

static void add_repeated(struct text *text, char byte, size_t count)
{
    while (count--)
        text_add_bytes(text, &byte, 1);
}

/* Zeros go between the prefix and the body. */
static void add_padded(struct text *text, struct specifier specifier, const char *prefix, const char *body)
{
    size_t length = strlen(prefix) + strlen(body);
    size_t padding = (size_t)specifier.width > length ? (size_t)specifier.width - length : 0;
    add_repeated(text, ' ', specifier.left || specifier.zeros ? 0 : padding);
    text_add(text, prefix);
    add_repeated(text, '0', !specifier.left && specifier.zeros ? padding : 0);
    text_add(text, body);
    add_repeated(text, ' ', specifier.left ? padding : 0);
}

static const char *sign_of(struct specifier specifier, bool is_negative)
{
    return is_negative ? "-" : specifier.plus ? "+" : specifier.space ? " " : "";
}

static void add_integer(struct text *text, struct specifier specifier, uint64_t bits, bool is_wide)
{
    char digits[DIGITS_SIZE];
    const char *prefix = "";
    int precision = specifier.precision;
    specifier.zeros &= precision < 0;
    if (specifier.conversion == 'd' || specifier.conversion == 'i') {
        int64_t value = is_wide ? (int64_t)bits : (int32_t)bits;
        prefix = sign_of(specifier, value < 0);
        snprintf(digits, sizeof digits, "%.*" PRIu64, precision, value < 0 ? -(uint64_t)value : (uint64_t)value);
    } else if (specifier.conversion == 'u') {
        snprintf(digits, sizeof digits, "%.*" PRIu64, precision, bits);
    } else if (specifier.conversion == 'o') {
        snprintf(digits, sizeof digits, specifier.alternate ? "%#.*" PRIo64 : "%.*" PRIo64, precision, bits);
    } else {
        bool is_upper = specifier.conversion == 'X';
        if (specifier.conversion == 'p' || (specifier.alternate && bits))
            prefix = is_upper ? "0X" : "0x";
        snprintf(digits, sizeof digits, is_upper ? "%.*" PRIX64 : "%.*" PRIx64, precision, bits);
    }
    add_padded(text, specifier, prefix, digits);
}

/* In lower case, and with a full stop whatever the application's locale has. */
static void print_magnitude(char digits[DIGITS_SIZE], struct specifier specifier, double value)
{
    int precision = specifier.precision;
    switch (specifier.conversion | ('a' - 'A')) {
    case 'e':
        snprintf(digits, DIGITS_SIZE, specifier.alternate ? "%#.*e" : "%.*e", precision, value);
        break;
    case 'g':
        snprintf(digits, DIGITS_SIZE, specifier.alternate ? "%#.*g" : "%.*g", precision, value);
        break;
    case 'a':
        snprintf(digits, DIGITS_SIZE, specifier.alternate ? "%#.*a" : "%.*a", precision, value);
        break;
    default:
        snprintf(digits, DIGITS_SIZE, specifier.alternate ? "%#.*f" : "%.*f", precision, value);
    }
    static const char others[] = "0123456789abcdefinpx+-";
    char *point = digits + strspn(digits, others);
    if (*point) {
        const char *rest = point + strcspn(point, others);
        memmove(point + 1, rest, strlen(rest) + 1);
        *point = '.';
    }
}

static void add_real(struct text *text, struct specifier specifier, uint64_t bits, bool is_wide)
{
    double value;
    float single;
    memcpy(&value, &bits, sizeof value);
    memcpy(&single, &(uint32_t){(uint32_t)bits}, sizeof single);
    value = is_wide ? value : single;
    specifier.zeros &= isfinite(value) != 0;

    char digits[DIGITS_SIZE];
    print_magnitude(digits, specifier, signbit(value) ? -value : value);
    for (char *letter = digits; specifier.conversion < 'a' && *letter; letter++)
        *letter = (char)(*letter >= 'a' ? *letter - ('a' - 'A') : *letter);
    int radix_length = (digits[1] | ('a' - 'A')) == 'x' ? 2 : 0;
    char prefix[4];
    snprintf(prefix, sizeof prefix, "%s%.*s", sign_of(specifier, signbit(value)), radix_length, digits);
    add_padded(text, specifier, prefix, digits + radix_length);
}

/* The conversion says how to read the argument's bits, and its own type how many there are. */
static void add_argument(struct formatter *formatter, struct specifier specifier, struct argument argument)
{
    struct text *text = &formatter->text;
    const char *string = string_of(formatter->shader, argument);
    if (string) {
        add_padded(text, (struct specifier){specifier.left, .width = specifier.width}, "", string);
        return;
    }
    bool is_wide = argument.tag & SPVSAN_PRINTF_WIDE;
    for (size_t i = 0; i < (argument.tag & SPVSAN_PRINTF_COUNT_MASK); i++) {
        uint64_t bits = is_wide ? argument.words[2 * i] | (uint64_t)argument.words[2 * i + 1] << 32 : argument.words[i];
        uint32_t bytes = argument.tag >> SPVSAN_PRINTF_BYTES_SHIFT & 3;
        if (bytes && strchr("uoxX", specifier.conversion))
            bits &= (1U << 8 * bytes) - 1;
        text_add(text, i ? ", " : "");
        if (specifier.conversion == 'c')
            add_padded(text, (struct specifier){specifier.left, .width = specifier.width}, "", (char[2]){(char)bits});
        else if (strchr("diuoxXps", specifier.conversion))
            add_integer(text, specifier, bits, is_wide);
        else
            add_real(text, specifier, bits, is_wide);
    }
}

/* Returns what follows the specifier. One that is unknown, or has no argument to show, stays as it is written. */
static const char *add_specifier(struct formatter *formatter, const char *start)
{
    const char *cursor = start + 1;
    struct specifier specifier;
    struct argument argument;
    if (*cursor == '%') {
        text_add(&formatter->text, "%");
        return cursor + 1;
    }
    if (!parse_specifier(&cursor, &specifier) || !take_argument(formatter, &argument)) {
        text_add_bytes(&formatter->text, start, (size_t)(cursor - start));
        return cursor;
    }
    bool is_late = has_late_length(cursor) && argument.tag & SPVSAN_PRINTF_WIDE;
    specifier.conversion = is_late ? 'x' : specifier.conversion;
    add_argument(formatter, specifier, argument);
    return cursor + 1 + is_late;
}

char *spvsan_printf_format(const spvsan_shader *shader, const spvsan_printf_line *line)
{
    size_t head = offsetof(spvsan_printf_line, arguments) / sizeof(uint32_t);
    size_t count = MIN(MAX(line->word_count, head) - head, SPVSAN_PRINTF_ARGUMENT_WORDS);
    struct formatter formatter = {shader, line->arguments, line->arguments + count};
    struct argument first;
    const char *format = take_argument(&formatter, &first) ? string_of(shader, first) : NULL;
    for (const char *cursor = format ? format : "(a line whose format is no string)"; *cursor;) {
        size_t plain = strcspn(cursor, "%");
        text_add_bytes(&formatter.text, cursor, plain);
        cursor = cursor[plain] ? add_specifier(&formatter, cursor + plain) : cursor + plain;
    }

    const char *whole = text_string(&formatter.text);
    size_t length = formatter.text.length;
    char *result = formatter.text.failed ? NULL : strdup(whole);
    if (result && length && whole[length - 1] == '\n')
        result[length - 1] = '\0';
    text_free(&formatter.text);
    return result;
}
