/* One page, with no script and nothing to fetch: the summary, then each report in its source. */
#include "base/utf8.h"
#include "report/results.h"
#include "report/wording.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MAP_CELLS = 128, /* Along the longer side, at most. */
};

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>spvsan</title>\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>:root{color-scheme:light dark}body{font:15px system-ui,sans-serif;max-width:70em;margin:2em auto;padding:0 "
    "1em}"
    "pre{font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere;margin:.6em "
    "0}h2{font-size:1em;overflow-wrap:anywhere}"
    "section{border-left:4px solid #c33;padding-left:1em;margin:2em 0}section.warning{border-color:#c80}"
    ".source{background:#8881;padding:.5em 0}.source>span{display:block;padding:0 .5em}.source .fault{background:#f443}"
    ".line{opacity:.5}.keyword{color:#47c}.comment{color:#784}figure{margin:1em 0}figcaption{opacity:.7}"
    "svg{width:256px;max-height:256px;background:#8882;fill:#d33;shape-rendering:crispEdges}</style>\n<h1>spvsan</"
    "h1>\n";

static void add_escaped(struct text *html, const char *text, size_t length)
{
    for (const char *end = text + length; text < end;) {
        const char *start = text;
        uint32_t character = utf8_next(&text);
        if (character == '<' || character == '>' || character == '&' || character == '"')
            text_printf(html, "&#%u;", character);
        else if (character == UTF8_REPLACEMENT ||
                 (utf8_is_control(character) && character != '\n' && character != '\t'))
            text_add(html, "&#xFFFD;");
        else
            text_add_bytes(html, start, (size_t)(text - start));
    }
}

/* Takes the text. */
static void add_element(struct text *html, const char *tag, struct text *text)
{
    text_printf(html, "<%s>", tag);
    add_escaped(html, text_string(text), text->length);
    text_printf(html, "</%s>\n", tag);
    html->failed |= text->failed;
    text_free(text);
}

static bool is_keyword(const char *word, size_t length)
{
    static const char keywords[] = " if else for while do switch case default break continue return discard struct "
                                   "const in out inout uniform buffer shared layout void bool int uint float double ";
    char padded[16];
    return length + 3 <= sizeof padded && snprintf(padded, sizeof padded, " %.*s ", (int)length, word) > 0 &&
           strstr(keywords, padded);
}

static void add_code(struct text *html, const char *line, const char *end)
{
    while (line < end) {
        size_t length = 0;
        bool is_comment = strncmp(line, "//", 2) == 0;
        while (line + length < end &&
               (is_comment || isalnum((unsigned char)line[length]) || line[length] == '_' || line[length] & 0x80))
            length++;
        const char *style = is_comment ? "comment" : length && is_keyword(line, length) ? "keyword" : NULL;
        if (style)
            text_printf(html, "<span class=\"%s\">", style);
        add_escaped(html, line, MAX(length, 1));
        text_add(html, style ? "</span>" : "");
        line += MAX(length, 1);
    }
}

static void add_source(struct text *html, const spvsan_report *report)
{
    text_add(html, "<pre class=\"source\">");
    uint32_t number = report->excerpt_line;
    for (const char *line = report->excerpt, *end; (end = strchr(line, '\n')); line = end + 1, number++) {
        text_printf(html, "<span%s><span class=\"line\">%5" PRIu32 "  </span>",
                    number == report->line ? " class=\"fault\"" : "", number);
        add_code(html, line, end);
        text_add(html, "</span>");
    }
    text_add(html, "</pre>\n");
}

static bool next_position(const char **rest, unsigned long point[2])
{
    char *end;
    point[0] = strtoul(*rest, &end, 10);
    if (*end != ',')
        return false;
    point[1] = strtoul(end + 1, &end, 10);
    *rest = end;
    return true;
}

static void add_map(struct text *html, const spvsan_report *report)
{
    unsigned long point[2], last[2] = {0};
    for (const char *rest = report->context.positions; next_position(&rest, point);) {
        last[0] = MAX(last[0], point[0]);
        last[1] = MAX(last[1], point[1]);
    }
    unsigned long cell = MAX(last[0], last[1]) / MAP_CELLS + 1;
    text_printf(html, "<figure><svg viewBox=\"0 0 %lu %lu\"><path d=\"", last[0] / cell + 1, last[1] / cell + 1);
    for (const char *rest = report->context.positions; next_position(&rest, point);)
        text_printf(html, "M%lu %luh1v1h-1z", point[0] / cell, point[1] / cell);
    text_printf(html,
                "\"/></svg><figcaption>The first faulting %s, from (0, 0) at the top left to (%lu, "
                "%lu)</figcaption></figure>\n",
                report->fault.stage == SPVSAN_STAGE_FRAGMENT ? "pixels" : "workgroups", last[0], last[1]);
}

static void add_report(struct text *html, const spvsan_report *report)
{
    struct text text = {0};
    text_printf(html, "<section class=\"%s\">", severity_name(report->fault.severity));
    format_headline(&(struct page){&text}, report);
    add_element(html, "h2", &text);
    if (report->excerpt && report->excerpt_line)
        add_source(html, report);
    format_details(&(struct page){&text}, report);
    add_element(html, "pre", &text);
    if (report->context.positions)
        add_map(html, report);
    text_add(html, "</section>\n");
}

void format_html(struct text *html, const struct results *results)
{
    struct text summary = {0};
    text_add(html, head);
    format_summary(&(struct page){&summary}, results);
    add_element(html, "pre", &summary);
    const struct collection *reports = results->of_process ? results->of_process : &results->reports;
    array_foreach(item, &reports->items) {
        if (!(*item)->suppressed && !is_printed_line(&(*item)->report->fault))
            add_report(html, (*item)->report);
    }
    text_add(html, "</html>\n");
}
