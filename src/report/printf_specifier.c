#include "report/printf_specifier.h"

#include "base/macros.h"

#include <string.h>

static int parse_field(const char **cursor)
{
    int value = 0;
    for (; **cursor >= '0' && **cursor <= '9'; (*cursor)++)
        value = MIN(value * 10 + (**cursor - '0'), MAX_FIELD);
    return value;
}

/* Returns whether it says 64 bits. */
static bool skip_length(const char **cursor)
{
    size_t length = strspn(*cursor, "hl");
    *cursor += length;
    return length && (*cursor)[-1] == 'l';
}

bool parse_specifier(const char **cursor, struct specifier *specifier)
{
    const char *flags = *cursor;
    size_t count = strspn(flags, "-0+ #");
    *specifier = (struct specifier){memchr(flags, '-', count), memchr(flags, '0', count), memchr(flags, '+', count),
                                    memchr(flags, ' ', count), memchr(flags, '#', count), .precision = -1};
    *cursor += count;
    specifier->width = parse_field(cursor);
    if (**cursor == '.') {
        (*cursor)++;
        specifier->precision = parse_field(cursor);
    }
    specifier->is_long = skip_length(cursor);
    if (**cursor == 'v') {
        (*cursor)++;
        int components = parse_field(cursor);
        specifier->components = MAX(components, 1);
        specifier->is_long |= skip_length(cursor);
    }
    specifier->conversion = **cursor;
    return **cursor && strchr("diuoxXpcsfFeEgGaA", **cursor);
}

bool has_late_length(const char *cursor)
{
    return cursor[0] == 'u' && cursor[1] == 'l' && cursor[-1] != 'l';
}
