/* What goes to standard error: reports and remarks as they come, and the closing summary. */
#include "report/results.h"

#include "base/hash.h"
#include "base/platform.h"
#include "report/wording.h"
#include "sites/kinds.h"

#include <string.h>

enum {
    LISTED_PER_KIND = 10,
    USUAL_TEXT = 2048, /* Printed without the heap, since a lack of memory is one of the things to tell. */
};

/* In one write, so that the text of several threads and processes does not mix. */
static void print_and_free(struct text *text)
{
    platform_write(PLATFORM_STANDARD_ERROR, text->bytes, text->length);
    static const char cut[] = "... (cut short for want of memory)\n";
    if (text->failed)
        platform_write(PLATFORM_STANDARD_ERROR, cut, sizeof cut - 1);
    text_free(text);
}

static uint64_t hash_place(const char *name, uint32_t number, uint64_t seed)
{
    return hash_bytes(&number, sizeof number, name ? hash_bytes(name, strlen(name), seed) : seed);
}

static bool was_printed(struct results *results, uint64_t key)
{
    bool was = map_get(&results->printed, key);
    map_put(&results->printed, key, results);
    return was;
}

void print_report(struct results *results, const spvsan_report *report)
{
    const spvsan_fault *fault = &report->fault;
    uint64_t sort = (uint64_t)fault->severity << 32 | fault->kind, line = hash_place(report->variable, 0, sort);
    for (uint32_t i = 0; i < report->stack_count; i++)
        line = hash_place(report->stack[i].file, report->stack[i].line, line);
    uint64_t resource =
        hash_place(report->variable, fault->binding, hash_place(NULL, fault->set, report->shader_hash + sort));
    bool is_fault = !is_printed_line(fault) && fault->kind != SPVSAN_KIND_UNCHECKED && report->line;
    if (is_fault && was_printed(results, line))
        return;

    struct text text = TEXT_ON_STACK(USUAL_TEXT);
    const struct page page = {&text, settings_want_color(results->settings), results->has_hinted};
    if (is_fault && fault->has & SPVSAN_HAS_BINDING && was_printed(results, resource + report->call_path)) {
        format_headline(&page, report);
    } else {
        format_text(&page, report);
        text_add(&text, is_printed_line(fault) ? "" : "\n");
        results->has_hinted |= report->instruction && !report->line && !is_printed_line(fault);
    }
    print_and_free(&text);
}

static void format_remark(const struct page *page, enum remark_type type, const char *text)
{
    page_printf(page, STYLE_BOLD, "spvsan: ");
    if (type == REMARK_PROBLEM)
        page_printf(page, STYLE_ERROR, "error: ");
    format_lines(page, text);
}

void print_remark(const struct settings *settings, enum remark_type type, const char *text)
{
    struct text output = TEXT_ON_STACK(USUAL_TEXT);
    format_remark(&(struct page){&output, settings_want_color(settings)}, type, text);
    print_and_free(&output);
}

/* ---- The summary ---- */

struct totals {
    uint64_t by_severity[SPVSAN_SEVERITY_INFO + 1];
    uint64_t by_kind[SPVSAN_KIND_COUNT];
    uint64_t suppressed;
};

static struct totals count_reports(const struct collection *reports)
{
    struct totals totals = {0};
    array_foreach(item, &reports->items) {
        const spvsan_fault *fault = &(*item)->report->fault;
        totals.suppressed += (*item)->suppressed;
        totals.by_severity[fault->severity] += !(*item)->suppressed;
        totals.by_kind[fault->kind] += !(*item)->suppressed && !is_printed_line(fault);
    }
    return totals;
}

static void format_verdict(const struct page *page, const struct tally *tally, const struct totals *totals)
{
    uint64_t errors = totals->by_severity[SPVSAN_SEVERITY_ERROR];
    uint64_t warnings = totals->by_severity[SPVSAN_SEVERITY_WARNING];
    bool nothing_ran = tally->commands + tally->unchecked_commands == 0;
    page_printf(page, STYLE_BOLD, "spvsan: ");
    if (errors)
        page_printf(page, STYLE_ERROR, "%" PRIu64 " error%s", errors, errors == 1 ? "" : "s");
    else if (tally->lost_error)
        page_printf(page, STYLE_ERROR, "an error may have been lost");
    else if (tally->commands == 0)
        page_printf(page, STYLE_WARNING, "nothing was checked");
    else if (tally->unfinished_commands)
        page_printf(page, STYLE_WARNING, "incomplete: some work was not seen to finish");
    else
        page_printf(page, STYLE_GOOD, "no errors");
    if (warnings) {
        text_add(page->text, ", ");
        page_printf(page, STYLE_WARNING, "%" PRIu64 " warning%s", warnings, warnings == 1 ? "" : "s");
    }
    if (tally->instances == 0)
        text_add(
            page->text,
            ": the layer was never loaded\n  The program made no Vulkan instance, the Vulkan "
            "loader's variables did not reach it,\n  or it ran in a sandbox from which the layer cannot reach spvsan.");
    else if (nothing_ran && !errors)
        text_add(page->text, ": the layer was loaded, but no shader ran");
    page_end_line(page);
}

static void format_kind(const struct page *page, const struct collection *reports, spvsan_kind kind, uint64_t total)
{
    page_printf(page, STYLE_BOLD, "  %s: %" PRIu64, spvsan_kind_name(kind), total);
    page_end_line(page);
    uint64_t listed = 0;
    array_foreach(item, &reports->items) {
        const spvsan_report *report = (*item)->report;
        if ((*item)->suppressed || report->fault.kind != kind || is_printed_line(&report->fault) ||
            listed++ >= LISTED_PER_KIND)
            continue;
        text_add(page->text, "    ");
        bool has_place = format_place(page, STYLE_PLAIN, report);
        text_add(page->text, has_place ? ": " : "");
        if (has_place && report->fault.has & SPVSAN_HAS_INVOCATION)
            add_invocation_count(page->text, report->count);
        else
            page_printf(page, STYLE_PLAIN, "%s", report->message);
        page_end_line(page);
    }
    if (total > LISTED_PER_KIND)
        text_printf(page->text, "    and %" PRIu64 " more\n", total - LISTED_PER_KIND);
}

/* Prints nothing for a count of 0. */
static void format_count_row(const struct page *page, const char *heading, uint64_t count, const char *noun,
                             const char *rest)
{
    if (count == 0)
        return;
    page_begin_row(page, heading);
    add_count(page->text, count, noun);
    text_printf(page->text, "%s\n", rest);
}

static void format_coverage(const struct page *page, const struct tally *tally)
{
    page_begin_row(page, "checked");
    add_count(page->text, tally->shaders, "shader");
    text_add(page->text, ", ");
    add_count(page->text, tally->sites, "site");
    text_add(page->text, ", ");
    add_count(page->text, tally->commands - MIN(tally->unfinished_commands, tally->commands), "command");
    page_end_line(page);
    format_count_row(page, "not checked", tally->unchecked_shaders, "shader", "");
    format_count_row(page, "not checked", tally->unchecked_commands, "command", "");
    format_count_row(page, "not checked", tally->unfinished_commands, "command", ", whose end was not seen");
    format_count_row(page, "skipped", tally->skipped_shaders, "shader", ", as asked");
    format_count_row(page, "printed", tally->printed_lines, "line", "");
    format_count_row(page, "dropped", tally->dropped_lines, "printf line", ", for want of room");
    format_count_row(page, "lost", tally->lost_reports, "report", ", for want of memory or file space");

    spvsan_kinds off = SPVSAN_KINDS_ALL & ~tally->kinds;
    if (off) {
        page_begin_row(page, "checks off");
        add_kinds(page->text, off, ", ");
        page_end_line(page);
    }
}

static void format_unused_suppressions(const struct page *page, const struct results *results)
{
    array_foreach(entry, &results->suppressions.entries) {
        if (entry->used)
            continue;
        page_begin_row(page, "unused");
        page_printf(page, STYLE_PLAIN, "suppression at %s:%" PRIu32 ": ",
                    results->settings->values[SETTING_SUPPRESSIONS], entry->line);
        add_suppression(page->text, entry);
        page_end_line(page);
    }
}

static void format_remarks(const struct page *page, const struct results *results)
{
    array_foreach(remark, &results->remarks) {
        if (remark->type == REMARK_PROBLEM)
            continue;
        const char *heading = remark->type == REMARK_BLIND_SPOT ? "blind spot" : "note";
        for (const char *line = remark->text; *line; heading = "") {
            size_t length = strcspn(line, "\n");
            page_begin_row(page, heading);
            page_printf(page, STYLE_PLAIN, "%.*s", (int)length, line);
            page_end_line(page);
            line += length + (line[length] != '\0');
        }
    }
    array_foreach(remark, &results->remarks) {
        if (remark->type == REMARK_PROBLEM)
            format_remark(page, remark->type, remark->text);
    }
}

void format_summary(const struct page *page, const struct results *results)
{
    struct totals totals = count_reports(&results->reports);
    format_verdict(page, results->tally, &totals);
    for (spvsan_kind kind = 0; kind < SPVSAN_KIND_COUNT; kind++) {
        if (totals.by_kind[kind])
            format_kind(page, &results->reports, kind, totals.by_kind[kind]);
    }
    if (results->tally->instances > 0) {
        format_coverage(page, results->tally);
        format_count_row(page, "suppressed", totals.suppressed, "report", "");
        format_unused_suppressions(page, results);
    }
    format_remarks(page, results);
}

void print_summary(const struct results *results)
{
    struct text text = TEXT_ON_STACK(USUAL_TEXT);
    format_summary(&(struct page){&text, settings_want_color(results->settings)}, results);
    print_and_free(&text);
}
