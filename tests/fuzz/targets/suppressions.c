/* The reader of suppressions, their patterns, and writing them back. */
#include "fuzz.h"

#include "report/suppressions.h"

#include <string.h>

static void write_all(struct text *text, const struct suppressions *suppressions)
{
    array_foreach(entry, &suppressions->entries) {
        add_suppression(text, entry);
        text_add(text, "\n");
    }
}

static bool parse(struct suppressions *suppressions, const void *data, size_t size)
{
    spvsan_error error;
    return accepted(suppressions_parse(suppressions, as_text(data, size), size, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const spvsan_report report = {
        .fault = {SPVSAN_KIND_BUFFER_BOUNDS, .word_offset = 120},
        .message = "read of 4 bytes at offset 16 is out of bounds for 'table'",
        .file = "shaders/blur.comp",
        .line = 41,
        .function = "main",
        .context = {.command = "vkCmdDispatch", .shader_name = "blur"},
    };
    struct suppressions first = {0};
    struct suppressions second = {0};
    struct text written = {0};
    if (parse(&first, data, size)) {
        write_all(&written, &first);
        REQUIRE(parse(&second, text_string(&written), written.length));
        REQUIRE(first.entries.count == second.entries.count);
        /* Writing turns what the format cannot hold into a star, so it may only match more. */
        REQUIRE(suppressions_match(&first, &report) <= suppressions_match(&second, &report));
    }
    text_free(&written);
    suppressions_free(&first);
    suppressions_free(&second);
    return 0;
}
