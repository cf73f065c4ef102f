#include "report/format.h"

#include "base/utf8.h"
#include "report/wording.h"

#include <ctype.h>
#include <string.h>

enum {
    SOURCE_WINDOW = 160, /* Bytes shown of a long line. */
    TAB_WIDTH = 4,
};

bool format_place(const struct page *page, enum style style, const spvsan_report *report)
{
    if (report->line) {
        if (report->file)
            page_printf(page, style, "%s:%" PRIu32, report->file, report->line);
        else
            page_printf(page, style, "shader " HASH_FORMAT ":%" PRIu32, report->shader_hash, report->line);
        if (report->column)
            page_printf(page, style, ":%" PRIu32, report->column);
    } else if (report->shader_hash) {
        page_printf(page, style, "shader " HASH_FORMAT, report->shader_hash);
        if (report->fault.word_offset)
            page_printf(page, style, ", word %" PRIu32, report->fault.word_offset);
    }
    return report->line || report->shader_hash;
}

void format_command(const struct page *page, const spvsan_report_context *context)
{
    page_printf(page, STYLE_PLAIN, "%s", context->command ? context->command : "an unknown command");
    if (context->command_number)
        page_printf(page, STYLE_PLAIN, " #%" PRIu32, context->command_number);
    if (context->command_buffer)
        page_printf(page, STYLE_PLAIN, " of '%s'", context->command_buffer);
    if (context->program)
        page_printf(page, STYLE_PLAIN, " in %s", context->program);
    for (uint32_t i = 0, shown = 0; i < context->label_count; i++) {
        if (*context->labels[i])
            page_printf(page, STYLE_PLAIN, "%s'%s'", shown++ ? " > " : ", under ", context->labels[i]);
    }
}

/* ---- The source line ---- */

struct span {
    size_t start;
    size_t end;
};

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *find_word(const char *line, const char *word)
{
    size_t length = strlen(word);
    for (const char *found = strstr(line, word); found; found = strstr(found + 1, word)) {
        if ((found == line || !is_word_character(found[-1])) && !is_word_character(found[length]))
            return found;
    }
    return NULL;
}

/* The word at the column. Many compilers give none: then the variable, if it is there just once, or else the line. */
static struct span marked_span(const spvsan_report *report)
{
    const char *line = report->source_line;
    size_t length = strlen(line);
    if (report->column && report->column <= length) {
        struct span span = {report->column - 1, report->column};
        while (is_word_character(line[span.start]) && is_word_character(line[span.end]))
            span.end++;
        return span;
    }
    const char *found = report->variable && *report->variable ? find_word(line, report->variable) : NULL;
    if (found && !find_word(found + strlen(report->variable), report->variable))
        return (struct span){(size_t)(found - line), (size_t)(found - line) + strlen(report->variable)};
    const char *comment = strstr(line, "//");
    struct span span = {strspn(line, " \t"), comment ? (size_t)(comment - line) : length};
    while (span.end > span.start && isspace((unsigned char)line[span.end - 1]))
        span.end--;
    return span;
}

static void format_source(const struct page *page, const spvsan_report *report)
{
    const char *line = report->source_line;
    struct span span = marked_span(report);
    size_t first = span.start > SOURCE_WINDOW * 3 / 4 ? span.start - SOURCE_WINDOW / 2 : 0;
    struct text marks = TEXT_ON_STACK(SOURCE_WINDOW * TAB_WIDTH + 1);
    int indent = first ? 3 : 0;
    page_printf(page, STYLE_FAINT, "%6" PRIu32 " | %s", report->line, first ? "..." : "");

    const char *next = line;
    while (*next && next < line + first + SOURCE_WINDOW) {
        size_t position = (size_t)(next - line);
        uint32_t character = utf8_next(&next);
        if (position < first)
            continue;
        int width = character == '\t' ? TAB_WIDTH : 1;
        if (character == '\t')
            text_printf(page->text, "%*s", width, "");
        else if (utf8_is_control(character) || character == UTF8_REPLACEMENT)
            text_add(page->text, "?");
        else
            text_add_bytes(page->text, line + position, (size_t)(next - line) - position);
        if (position < span.start)
            indent += width;
        for (int i = 0; i < width && position >= span.start && position < span.end; i++)
            text_add(&marks, marks.length ? "~" : "^");
    }
    text_add(page->text, *next ? "...\n" : "\n");
    page_printf(page, STYLE_FAINT, "%6s | ", "");
    page_printf(page, STYLE_GOOD, "%*s%s", indent, "", marks.length ? text_string(&marks) : "^");
    page_end_line(page);
    text_free(&marks);
}

/* ---- The rows below it ---- */

static void format_row(const struct page *page, const char *heading, const char *quote, const char *value)
{
    if (!value)
        return;
    page_begin_row(page, heading);
    page_printf(page, STYLE_PLAIN, "%s%s%s", quote, value, quote);
    page_end_line(page);
}

static void format_shader(const struct page *page, const spvsan_report *report)
{
    const char *stage = spvsan_stage_name(report->fault.stage);
    page_begin_row(page, "in");
    if (report->function)
        page_printf(page, STYLE_PLAIN, "%s(), ", report->function);
    page_printf(page, STYLE_PLAIN, "%s%sshader " HASH_FORMAT, stage ? stage : "", stage ? " " : "",
                report->shader_hash);
    if (report->context.shader_name)
        page_printf(page, STYLE_PLAIN, " '%s'", report->context.shader_name);
    page_end_line(page);
}

static void format_invocations(const struct page *page, const spvsan_report *report)
{
    page_begin_row(page, "count");
    add_invocation_count(page->text, report->count);
    text_add(page->text, report->count == 1 ? ": " : ", such as ");
    struct invocation_form form = invocation_form(report->fault.stage);
    uint32_t number = 0;
    for (const char *next = form.pattern; *next; next++) {
        if (*next != '#')
            text_add_bytes(page->text, next, 1);
        else if (form.floats >> number & 1)
            add_float(page->text, report->fault.invocation[number++]);
        else
            text_printf(page->text, "%" PRIu32, report->fault.invocation[number++]);
    }
    page_end_line(page);
}

static void format_related(const struct page *page, const spvsan_place *place)
{
    const char *role = place->role ? place->role : "related";
    page_begin_row(page, strcmp(role, "other-access") == 0 ? "races with" : role);
    const char *separator = "";
    if (place->line)
        page_printf(page, STYLE_PLAIN, "%s:%" PRIu32, place->file ? place->file : "line", place->line);
    const char *parts[] = {place->command, place->detail,
                           place->source_line ? place->source_line + strspn(place->source_line, " \t") : NULL};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        separator = place->line || *separator ? ": " : "";
        if (parts[i])
            page_printf(page, i == 2 ? STYLE_FAINT : STYLE_PLAIN, "%s%.*s", separator,
                        i == 2 ? SOURCE_WINDOW : INT32_MAX, parts[i]);
        separator = parts[i] ? ": " : separator;
    }
    page_end_line(page);
}

/* A row for each line. */
static void format_list(const struct page *page, const char *heading, const char *lines)
{
    for (; lines && *lines; heading = "") {
        int length = (int)strcspn(lines, "\n");
        page_begin_row(page, heading);
        page_printf(page, STYLE_PLAIN, "%.*s", length, lines);
        page_end_line(page);
        lines += length + (lines[length] != '\0');
    }
}

static void format_caller(const struct page *page, const char *heading, const spvsan_place *place)
{
    page_begin_row(page, heading);
    page_printf(page, STYLE_PLAIN, "%s%s", place->function ? place->function : "a function",
                place->function ? "()" : "");
    if (place->line)
        page_printf(page, STYLE_PLAIN, " at %s:%" PRIu32, place->file ? place->file : "line", place->line);
    if (place->source_line)
        page_printf(page, STYLE_FAINT, ": %.*s", SOURCE_WINDOW, place->source_line + strspn(place->source_line, " \t"));
    page_end_line(page);
}

static void format_moment(const struct page *page, const spvsan_report_context *context)
{
    page_begin_row(page, "when");
    page_printf(page, STYLE_PLAIN, "frame %" PRIu64 ", submit %" PRIu64 " of process %" PRIu32, context->frame,
                context->submit, context->process_id);
    const char *word = context->arguments;
    for (const char *first = word; word && *word && word - first < SOURCE_WINDOW;
         word += strcspn(word, "\n"), word += *word != '\0')
        page_printf(page, STYLE_FAINT, "%s%.*s", word == first ? ": " : " ",
                    (int)MIN(strcspn(word, "\n"), SOURCE_WINDOW), word);
    page_end_line(page);
}

void format_details(const struct page *page, const spvsan_report *report)
{
    const spvsan_report_context *context = &report->context;
    if (!report->source_line && report->excerpt)
        format_list(page, "code", report->excerpt);
    for (uint32_t i = 1; i < report->stack_count; i++)
        format_caller(page, i == 1 ? "called by" : "", &report->stack[i]);
    for (uint32_t i = 0; i < report->related_count; i++)
        format_related(page, &report->related[i]);
    if (report->shader_hash)
        format_shader(page, report);
    if (report->fault.has & SPVSAN_HAS_INVOCATION)
        format_invocations(page, report);
    if (context->command) {
        page_begin_row(page, "command");
        format_command(page, context);
        page_end_line(page);
    }
    if (context->has_submit)
        format_moment(page, context);
    format_list(page, "recorded by", context->host_stack);
    format_row(page, "pushed", "", context->push_constants);
    format_row(page, "pipeline", "'", context->pipeline);
    format_row(page, "resource", "'", context->resource);
    format_row(page, "rule", "", report->vuid);
    format_row(page, "note", "", report->note);
    if (report->varies)
        format_row(page, "again", "", "It has also happened with other values.");
    if (report->instruction && !report->line && !page->omits_hint)
        format_list(page, "hint",
                    "For source lines, compile with -g (glslang, glslc), -Zi (DXC) or -g2 (Slang).\nwgpu gives them "
                    "with InstanceFlags::DEBUG. Dawn gives only names, with its toggle disable_symbol_renaming.");
}

void format_headline(const struct page *page, const spvsan_report *report)
{
    static const enum style styles[] = {STYLE_ERROR, STYLE_WARNING, STYLE_INFO};
    const spvsan_fault *fault = &report->fault;
    if (!format_place(page, STYLE_BOLD, report))
        page_printf(page, STYLE_BOLD, "spvsan");
    text_add(page->text, ": ");
    if (is_printed_line(fault)) {
        page_printf(page, STYLE_INFO, "printf: ");
        format_lines(page, report->message);
        return;
    }
    page_printf(page, styles[MIN(fault->severity, SPVSAN_SEVERITY_INFO)], "%s: ", severity_name(fault->severity));
    page_printf(page, STYLE_BOLD, "%s", report->message);
    page_printf(page, STYLE_PLAIN, " [%s]", spvsan_kind_name(fault->kind));
    page_end_line(page);
}

void format_text(const struct page *page, const spvsan_report *report)
{
    format_headline(page, report);
    if (is_printed_line(&report->fault))
        return;
    if (report->source_line)
        format_source(page, report);
    format_details(page, report);
}
