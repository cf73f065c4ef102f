#include "report/format.h"

#include "base/utf8.h"

#include <string.h>

void page_printf(const struct page *page, enum style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",       [STYLE_FAINT] = "2",   [STYLE_ERROR] = "1;31",
        [STYLE_WARNING] = "1;35", [STYLE_INFO] = "1;36", [STYLE_GOOD] = "1;32",
    };
    struct text raw = TEXT_ON_STACK(512);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&raw, format, arguments);
    va_end(arguments);

    bool styled = page->color && style != STYLE_PLAIN;
    if (styled)
        text_printf(page->text, "\033[%sm", codes[style]);
    text_add_printable(page->text, text_string(&raw));
    text_add(page->text, styled ? "\033[0m" : "");
    page->text->failed |= raw.failed;
    text_free(&raw);
}

void page_end_line(const struct page *page)
{
    text_add(page->text, "\n");
}

void page_begin_row(const struct page *page, const char *heading)
{
    page_printf(page, STYLE_FAINT, "  %-12s", heading);
}

void format_lines(const struct page *page, const char *lines)
{
    do {
        size_t length = strcspn(lines, "\n");
        page_printf(page, STYLE_PLAIN, "%.*s", (int)length, lines);
        lines += length + (lines[length] != '\0');
        text_add(page->text, *lines ? "\n  " : "\n");
    } while (*lines);
}

char *spvsan_report_format(const spvsan_report *report, spvsan_format format)
{
    struct text text = {0};
    if (format == SPVSAN_FORMAT_JSON)
        format_json_line(&text, report);
    else
        format_text(&(struct page){&text, format == SPVSAN_FORMAT_COLOR_TEXT}, report);
    if (text.failed)
        text_free(&text);
    return text.bytes;
}
