/* A report as text for people, and as JSON for programs. */
#pragma once

#include "base/json.h"

#include <spvsan/report.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_ERROR,
    STYLE_WARNING,
    STYLE_INFO,
    STYLE_GOOD,
};

/* Text on its way to a terminal. */
struct page {
    struct text *text;
    bool color;
    bool omits_hint; /* It has been given. */
};

/* What the arguments hold may be the user's, so control characters are escaped. */
void page_printf(const struct page *page, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void page_end_line(const struct page *page);
/* Starts an indented row of a two-column table. */
void page_begin_row(const struct page *page, const char *heading);
/* Ends the last line too. Those after the first are indented, so that none can pass for a report. */
void format_lines(const struct page *page, const char *lines);

/* Such as "lit.frag:42:7", or without debug information the shader and the word offset. False if there is no place. */
bool format_place(const struct page *page, enum style style, const spvsan_report *report);
/* Such as "vkCmdDraw #3 of 'frame', under 'Shadows' > 'Cascade 1'". */
void format_command(const struct page *page, const spvsan_report_context *context);
void format_text(const struct page *page, const spvsan_report *report);
/* Its first line alone, and the rows that follow its source. */
void format_headline(const struct page *page, const spvsan_report *report);
void format_details(const struct page *page, const spvsan_report *report);

void format_json_object(struct json *json, const char *key, const spvsan_report *report);
void format_json_line(struct text *text, const spvsan_report *report);
