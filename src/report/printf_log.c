/* Reads the printf ring. Like the fault log it may hold anything, so every decision rests on a private copy. */
#include "base/shared_words.h"
#include "sites/site.h"

#include <spvsan/printf.h>
#include <string.h>

enum {
    ROW_WORDS = 4,
    ROW_BYTES = ROW_WORDS * sizeof(uint32_t),
    LINE_WORDS = sizeof(spvsan_printf_line) / sizeof(uint32_t),
    HEAD_WORDS = LINE_WORDS - SPVSAN_PRINTF_ARGUMENT_WORDS,
};

size_t spvsan_printf_log_size(uint32_t rows)
{
    return sizeof(spvsan_printf_header) + (size_t)rows * ROW_BYTES;
}

void spvsan_printf_log_init(void *log, uint32_t rows)
{
    memset(log, 0, spvsan_printf_log_size(rows));
    ((spvsan_printf_header *)log)->capacity = rows;
}

uint32_t spvsan_printf_dropped(const void *log)
{
    return shared_load(&((const spvsan_printf_header *)log)->dropped);
}

static uint32_t word_at(const spvsan_printf_header *header, uint32_t rows, uint32_t first_row, uint32_t word)
{
    const uint32_t *ring = (const uint32_t *)(header + 1);
    size_t row = (first_row + word / ROW_WORDS) & (rows - 1);
    return shared_load(&ring[row * ROW_WORDS + word % ROW_WORDS]);
}

/* Returns the rows that the line takes, or 0 if no whole line starts there. */
static uint32_t copy_line(const spvsan_printf_header *header, uint32_t rows, uint32_t first_row,
                          spvsan_printf_line *line)
{
    uint32_t count = word_at(header, rows, first_row, offsetof(spvsan_printf_line, word_count) / sizeof(uint32_t));
    if (count < HEAD_WORDS || count > LINE_WORDS)
        return 0;
    uint32_t words[LINE_WORDS];
    uint32_t length = (count + ROW_WORDS - 1) / ROW_WORDS;
    uint32_t seal = first_row + SPVSAN_RECORD_SEAL;
    for (uint32_t i = 0; i < length * ROW_WORDS; i++) {
        words[i] = word_at(header, rows, first_row, i);
        seal = i ? seal * SPVSAN_PRINTF_SEAL_FACTOR + words[i] : seal;
    }
    memcpy(line, words, (size_t)length * ROW_BYTES);
    return line->seal == seal && line->word_count == count ? length : 0;
}

bool spvsan_printf_next(void *log, uint32_t rows, bool abandon, spvsan_printf_line *line)
{
    spvsan_printf_header *header = log;
    uint32_t position = shared_load(&header->released);
    uint32_t waiting = shared_load(&header->claimed) - position;
    for (uint32_t skipped = 0; skipped < waiting && skipped < (abandon ? rows : 1); skipped++) {
        uint32_t length = copy_line(header, rows, position + skipped, line);
        if (length && length <= waiting - skipped) {
            shared_store(&header->released, position + skipped + length);
            return true;
        }
    }
    return false;
}

spvsan_finding spvsan_printf_finding(const spvsan_shader *shader, const spvsan_printf_line *line, const char *text)
{
    spvsan_finding finding = {
        .fault = {SPVSAN_KIND_PRINTF, SPVSAN_SEVERITY_INFO, .word_offset = line->instruction},
        .message = text,
        .words = shader->original,
        .word_count = shader->original_word_count,
    };
    if (spvsan_stage_name(line->stage)) {
        finding.fault.stage = line->stage;
        finding.fault.has = SPVSAN_HAS_INVOCATION;
        memcpy(finding.fault.invocation, line->invocation, sizeof line->invocation);
    }
    return finding;
}
