#include "cli/files.h"

#include "base/platform.h"
#include "spirv/ir.h"

#include <errno.h>
#include <string.h>

enum {
    INPUT_LIMIT_MIB = 512, /* Above the largest module, site map and log. */
    SNIFFED_BYTES = 512,
};

static const char *path_or_null(const char *path)
{
    return strcmp(path, "-") == 0 ? NULL : path;
}

const char *input_operand(const struct arguments *arguments)
{
    if (arguments->operand_count == 0)
        usage_error(arguments->command, "no input file was given");
    if (arguments->operand_count > 1)
        usage_error(arguments->command, "'%s' is a second input file; give only one", arguments->operands[1]);
    return arguments->operands[0];
}

static bool read_up_to(const char *path, size_t mebibytes, struct input *input)
{
    *input = (struct input){path_or_null(path) ? path : "standard input"};
    int failure = platform_read_file(path_or_null(path), mebibytes << 20, &input->bytes, &input->size);
    if (failure == EFBIG)
        complain("%s: larger than the limit of %zu MiB", input->name, mebibytes);
    else if (failure)
        complain("%s: cannot read: %s", input->name, strerror(failure));
    return !failure;
}

bool input_read(const char *path, struct input *input)
{
    return read_up_to(path, INPUT_LIMIT_MIB, input);
}

static bool is_text(const struct input *input)
{
    const unsigned char *bytes = input->bytes;
    if (memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0)
        return true; /* UTF-16 */
    for (size_t i = 0; i < MIN(input->size, SNIFFED_BYTES); i++) {
        if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' '))
            return false;
    }
    return true;
}

/* What a file that lacks the magic number looks like; NULL if nothing comes to mind. */
static const char *mistaken_identity(const struct input *input)
{
    if (input->size == 0)
        return "the file is empty";
    if (!is_text(input))
        return strncmp(input->bytes, "DXBC", 4) == 0
                   ? "this is a Direct3D shader, not SPIR-V; give dxc the option -spirv"
                   : NULL;
    if (strstr(input->bytes, "OpCapability") || strstr(input->bytes, "OpMemoryModel"))
        return "this is SPIR-V assembly, not a binary module; assemble it with spirv-as first";
    if (strstr(input->bytes, "0x07230203"))
        return "this is SPIR-V written as C numbers, not a binary module; have the compiler write a .spv file";
    if (strstr(input->bytes, "#version"))
        return "this is GLSL source, not SPIR-V; compile it first, as in: glslang -V -g FILE -o OUT.spv";
    return "this is text, such as GLSL or HLSL source, not SPIR-V; compile it first, with glslang, dxc or slangc";
}

bool input_read_module(const char *path, struct input *input)
{
    if (!read_up_to(path, IR_MAX_WORDS * sizeof(uint32_t) >> 20, input))
        return false;
    uint32_t first = input->size >= sizeof first ? *(const uint32_t *)input->bytes : 0;
    const char *identity =
        first == SpvMagicNumber || first == swap_bytes(SpvMagicNumber) ? NULL : mistaken_identity(input);
    if (identity)
        complain("%s: %s", input->name, identity);
    else if (input->size % sizeof first)
        complain("%s: not SPIR-V, or cut short: its %zu bytes end inside word %zu", input->name, input->size,
                 input->size / sizeof first);
    return !identity && input->size % sizeof first == 0;
}

bool input_accepted(const struct input *input, spvsan_status status, const spvsan_error *error)
{
    if (status != SPVSAN_OK)
        complain("%s: %s", input->name, error->message);
    return status == SPVSAN_OK;
}

static bool write_anywhere(const char *path, const void *bytes, size_t size)
{
    int failure = platform_replace_file(path, bytes, size);
    if (failure)
        complain("%s: cannot write: %s", path ? path : "standard output", strerror(failure));
    return !failure;
}

bool output_write(const char *path, const void *bytes, size_t size)
{
    if (path_or_null(path) || !platform_is_terminal(PLATFORM_STANDARD_OUTPUT))
        return write_anywhere(path_or_null(path), bytes, size);
    complain("standard output: a terminal cannot show a binary file; redirect it");
    return false;
}

bool output_print(struct text *text)
{
    require_memory(!text->failed);
    bool written = write_anywhere(NULL, text_string(text), text->length);
    text_free(text);
    return written;
}

void diagnose_at(const struct input *input, const spvsan_location *location, const char *severity, const char *format,
                 ...)
{
    struct text line = {0};
    if (location->line) /* With a column of 0 too, so that scripts meet one shape. */
        text_printf(&line, "%s:%u:%u", location->file ? location->file : input->name, location->line, location->column);
    else
        text_add(&line, input->name);
    text_printf(&line, ": %s: ", severity);
    if (!location->line && location->word_offset)
        text_printf(&line, "word %u: ", location->word_offset);
    va_list values;
    va_start(values, format);
    text_vprintf(&line, format, values);
    va_end(values);
    diagnose("%s", text_string(&line));
    text_free(&line);
}
