#include "base/utf8.h"

uint32_t utf8_next(const char **string)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*string)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return UTF8_REPLACEMENT;

    uint32_t following = 1U + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t character = bytes[0] & (0x3FU >> following);
    for (uint32_t i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return UTF8_REPLACEMENT;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    if (character < smallest[following] || character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF))
        return UTF8_REPLACEMENT;
    *string += following;
    return character;
}

bool utf8_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) || (character >= 0x2066 && character <= 0x2069);
}

void text_add_printable(struct text *text, const char *string)
{
    while (*string) {
        const char *start = string;
        uint32_t character = utf8_next(&string);
        bool one_byte = string == start + 1;
        if (character == '\n')
            text_add(text, "\\n");
        else if (character == '\t' || !(utf8_is_control(character) || (one_byte && character == UTF8_REPLACEMENT)))
            text_add_bytes(text, start, (size_t)(string - start));
        else if (one_byte)
            text_printf(text, "\\x%02x", (unsigned char)*start);
        else
            text_printf(text, "\\u%04x", character);
    }
}
