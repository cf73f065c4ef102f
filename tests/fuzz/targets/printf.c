/* The printf ring and its formatter. An input is a ring's counters and rows, and then the text of a format. */
#include "fuzz.h"

#include "sites/site.h"

#include <spirv/unified1/spirv.h>
#include <stdlib.h>
#include <string.h>

enum {
    ROWS = 64,
    RING_WORDS = 4 * ROWS,
    STRING_WORD = 2, /* Of OpString. */
};

struct ring {
    spvsan_printf_header header;
    uint32_t words[RING_WORDS];
};

/* Makes whole the line that starts at the first row. */
static void seal(struct ring *ring)
{
    uint32_t count = ALIGN_UP(MIN(ring->words[1], RING_WORDS), 4);
    ring->words[0] = SPVSAN_RECORD_SEAL;
    for (uint32_t i = 1; i < count; i++)
        ring->words[0] = ring->words[0] * SPVSAN_PRINTF_SEAL_FACTOR + ring->words[i];
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ring ring = {0};
    uint32_t counters[2];
    size_t format_start = sizeof counters + sizeof ring.words;
    if (size < format_start)
        return 0;
    memcpy(counters, data, sizeof counters);
    memcpy(ring.words, data + sizeof counters, sizeof ring.words);
    ring.header = (spvsan_printf_header){.claimed = counters[0], .released = counters[1]};
    seal(&ring);

    /* The module is one OpString, which may have no end. */
    spvsan_shader shader = {.original_word_count = STRING_WORD + (size - format_start) / sizeof(uint32_t)};
    shader.original = calloc(shader.original_word_count, sizeof(uint32_t));
    REQUIRE(shader.original);
    shader.original[0] = SpvOpString;
    memcpy(shader.original + STRING_WORD, data + format_start,
           (shader.original_word_count - STRING_WORD) * sizeof(uint32_t));

    spvsan_printf_line line;
    for (uint32_t lines = 0; spvsan_printf_next(&ring, ROWS, true, &line); lines++) {
        char *text = spvsan_printf_format(&shader, &line);
        REQUIRE(text && lines < ROWS);
        free(text);
    }
    free(shader.original);
    return 0;
}
