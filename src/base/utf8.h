/* Text that users supply may hold any bytes. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum {
    UTF8_REPLACEMENT = 0xFFFD
};

/* Steps over one character of a terminated string. A byte that starts none gives UTF8_REPLACEMENT. */
uint32_t utf8_next(const char **string);

/* Whether a terminal would act on the character, or reorder text for it, instead of showing it. */
bool utf8_is_control(uint32_t character);

/* Adds a string with its control characters and stray bytes written as escapes, so it is safe on a terminal. */
void text_add_printable(struct text *text, const char *string);
