/* The parts of a printf format. */
#pragma once

#include <stdbool.h>

enum {
    MAX_FIELD = 255 /* Of a width or a precision. */
};

/* %[flags][width][.precision][vN][length]conversion */
struct specifier {
    bool left, zeros, plus, space, alternate;
    int width;
    int precision;  /* Negative if there is none. */
    int components; /* 0 without a vN. */
    bool is_long;
    char conversion;
};

/* `*cursor` starts after the '%', and ends at the conversion. False if that is none. */
bool parse_specifier(const char **cursor, struct specifier *specifier);

/* Whether the conversion at `cursor` is the `u` of %ul, which Khronos' layer takes for 64 bits in hexadecimal. */
bool has_late_length(const char *cursor);
