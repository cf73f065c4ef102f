#include "fuzz.h"

#include "base/utf8.h"
#include "report/results.h"
#include "sites/site.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct fuzz_module as_module(const uint8_t *data, size_t size)
{
    struct fuzz_module module = {(const uint32_t *)data, size / sizeof(uint32_t)};
    module.dice.state = module.count > DICE_WORD ? module.words[DICE_WORD] : 0;
    return module;
}

char *as_text(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1);
    REQUIRE(text);
    return memcpy(text, data, size);
}

void broken(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: required %s\n", file, line, condition);
    abort();
}

bool accepted(spvsan_status status, const spvsan_error *error)
{
    REQUIRE(status != SPVSAN_ERROR_MEMORY);
    REQUIRE(status == SPVSAN_OK || (error->status == status && error->message[0] && !strchr(error->message, '\n')));
    return status == SPVSAN_OK;
}

void touch(const char *string)
{
    volatile size_t length = string ? strlen(string) : 0;
    (void)length;
}

void touch_location(const spvsan_location *location)
{
    touch(location->opcode);
    touch(location->instruction);
    touch(location->file);
    touch(location->function);
}

static void require_printable(const spvsan_report *report, spvsan_format format)
{
    char *text = spvsan_report_format(report, format);
    REQUIRE(text);
    size_t lines = 0;
    for (const char *next = text; *next;) {
        const char *start = next;
        uint32_t character = utf8_next(&next);
        lines += character == '\n';
        REQUIRE(character != UTF8_REPLACEMENT || next - start > 1);
        REQUIRE(character >= ' ' || character == '\n' || character == '\t');
    }
    REQUIRE(format == SPVSAN_FORMAT_JSON ? lines == 1 : lines > 0);
    free(text);
}

/* Takes the report. */
static void show_everywhere(spvsan_report *report)
{
    require_printable(report, SPVSAN_FORMAT_TEXT);
    require_printable(report, SPVSAN_FORMAT_JSON);
    struct results results = {&(struct settings){0}, &(struct tally){0}};
    struct text sarif = {0}, html = {0};
    REQUIRE(results_add(&results, report, false));
    format_sarif(&sarif, &results);
    format_html(&html, &results);
    REQUIRE(!sarif.failed && !html.failed && !strstr(text_string(&html), "<script"));
    text_free(&sarif);
    text_free(&html);
    results_free(&results);
}

void decode_finding(void *unused, const spvsan_finding *finding)
{
    (void)unused;
    spvsan_report *report;
    spvsan_error error;
    if (accepted(spvsan_report_from_finding(finding, &(spvsan_report_context){0}, &report, &error), &error))
        show_everywhere(report);
}

void decode_entry(const spvsan_shader *shader, const spvsan_log_entry *entry)
{
    spvsan_report *report;
    spvsan_error error;
    spvsan_fault fault;
    spvsan_report_context context = {.command = entry->record.command % 2 ? "vkCmdDraw" : NULL,
                                     .buffer_address = entry->record.operands[0],
                                     .buffer_size = entry->record.shader};
    bool is_fault = spvsan_fault_read(shader, &entry->record, &fault);
    REQUIRE(accepted(spvsan_report_create(shader, entry, &context, &report, &error), &error) == is_fault);
    if (is_fault)
        show_everywhere(report);
}

void decode_sites(const spvsan_shader *shader, struct dice *dice)
{
    spvsan_coverage *coverage;
    spvsan_error error;
    if (accepted(spvsan_shader_coverage(shader, &coverage, &error), &error)) {
        for (uint32_t i = 0; i < coverage->site_count; i++) {
            touch_location(&coverage->sites[i].location);
            touch(coverage->sites[i].variable);
        }
        for (uint32_t i = 0; i < coverage->gap_count; i++)
            touch_location(&coverage->gaps[i].location);
    }
    spvsan_coverage_destroy(coverage);

    for (int i = 0; i < 2; i++) {
        uint32_t words[sizeof(spvsan_log_record) / sizeof(uint32_t)];
        for (size_t k = 0; k < COUNT_OF(words); k++)
            words[k] = roll_edge(dice);
        spvsan_log_entry entry = {.count = 1};
        memcpy(&entry.record, words, sizeof words);
        entry.record.key = roll_word(dice) & ~SPVSAN_KEY_SITE_MASK;
        entry.record.key |= 1 + roll(dice, shader->site_count);
        decode_entry(shader, &entry);
    }
}
