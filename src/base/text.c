#include "base/text.h"

#include "base/array.h"

#include <stdio.h>
#include <string.h>

static bool make_room(struct text *text, size_t length)
{
    size_t wanted = text->length + length + 1;
    if (text->failed || wanted <= text->capacity)
        return !text->failed;
    char *bytes = text->borrowed ? NULL : text->bytes;
    text->failed = !array_grow(&bytes, &text->capacity, wanted, 1);
    if (text->failed)
        return false;
    text->bytes = text->borrowed ? memcpy(bytes, text->bytes, text->length + 1) : bytes;
    text->borrowed = false;
    return true;
}

void text_add_bytes(struct text *text, const char *bytes, size_t length)
{
    if (length == 0 || !make_room(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length <= 0 || !make_room(text, (size_t)length))
        return;
    vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

const char *text_string(const struct text *text)
{
    return text->length ? text->bytes : "";
}

void text_clear(struct text *text)
{
    text->length = 0;
    text->failed = false;
}

void text_free(struct text *text)
{
    if (!text->borrowed)
        free(text->bytes);
    *text = (struct text){0};
}
