/* What standard C lacks for terminated strings. Letter case is that of ASCII, whatever the program's locale. */
#pragma once

#include <stdbool.h>

bool starts_with_any_case(const char *string, const char *start);
bool equals_any_case(const char *string, const char *other);

/* Returns where the terminator went. */
char *copy_string(char *destination, const char *string);
