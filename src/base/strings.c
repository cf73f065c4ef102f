#include "base/strings.h"

#include <string.h>

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool starts_with_any_case(const char *string, const char *start)
{
    while (*start && lower_case(*string++) == lower_case(*start))
        start++;
    return !*start;
}

bool equals_any_case(const char *string, const char *other)
{
    return starts_with_any_case(string, other) && !string[strlen(other)];
}

char *copy_string(char *destination, const char *string)
{
    size_t length = strlen(string);
    return (char *)memcpy(destination, string, length + 1) + length;
}
