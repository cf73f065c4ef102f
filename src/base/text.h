/* A growing string on the heap. Running out of memory is remembered, so a writer tests for it once, at the end. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Starts as all zeros. */
struct text {
    char *bytes;
    size_t length;
    size_t capacity;
    bool failed;
    bool borrowed; /* The bytes are not on the heap yet. */
};

/* A text that needs the heap only once it outgrows this much of the enclosing block's stack. */
#define TEXT_ON_STACK(size) ((struct text){.bytes = (char[size]){0}, .capacity = (size), .borrowed = true})

void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add(struct text *text, const char *string);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* What has been added so far, terminated; never NULL. Valid until the text next changes. */
const char *text_string(const struct text *text);

/* Empties the text and keeps its memory. */
void text_clear(struct text *text);
void text_free(struct text *text);
