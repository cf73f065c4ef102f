#include "report/results.h"

#include "base/hash.h"
#include "base/platform.h"

#include <errno.h>
#include <string.h>

void results_free(struct results *results)
{
    collection_free(&results->reports);
    suppressions_free(&results->suppressions);
    array_foreach(remark, &results->remarks)
        free(remark->text);
    array_free(&results->remarks);
    map_free(&results->remarks_by_text);
    map_free(&results->lines_in_file);
    map_free(&results->printed);
}

struct collected *results_add(struct results *results, spvsan_report *report, bool suppressed)
{
    bool may_be_error = !report || report->fault.severity == SPVSAN_SEVERITY_ERROR;
    suppressed |= report && suppressions_match(&results->suppressions, report);
    size_t known = results->reports.items.count;
    struct collected *item = collection_add(&results->reports, report);
    if (item) {
        item->suppressed = suppressed && (item->suppressed || results->reports.items.count > known);
    } else if (!suppressed) {
        results->tally->lost_reports++;
        if (may_be_error)
            results->tally->lost_error = true;
    }
    return item;
}

bool results_remark(struct results *results, enum remark_type type, const char *text)
{
    uint64_t key = hash_bytes(text, strlen(text), type);
    if (map_get(&results->remarks_by_text, key))
        return false;
    struct remark remark = {type, strdup(text)};
    if (remark.text && array_push(&results->remarks, remark)) {
        map_put(&results->remarks_by_text, key, remark.text);
    } else {
        free(remark.text);
        results->tally->lost_reports++;
        if (type == REMARK_PROBLEM)
            results->tally->lost_error = true;
    }
    return true;
}

void results_note_line(struct results *results, struct collected *item, uint64_t line_hash)
{
    /* Without memory, the file keeps the early line and gains the final one. */
    map_put(&results->lines_in_file, line_hash, item);
}

static void check_written(struct results *results, const char *path, int error)
{
    if (!error)
        return;
    struct text problem = {0};
    text_printf(&problem, "cannot write %s: %s", path, strerror(error));
    results_remark(results, REMARK_PROBLEM, text_string(&problem));
    text_free(&problem);
}

int document_write(const char *path, void (*format)(struct text *, const struct results *),
                   const struct results *results)
{
    struct text text = {0};
    format(&text, results);
    int error = text.failed ? ENOMEM : platform_replace_file(path, text.bytes, text.length);
    text_free(&text);
    return error;
}

void results_write_files(struct results *results)
{
    const char *report = results->settings->values[SETTING_REPORT];
    const char *suppressions = results->settings->values[SETTING_WRITE_SUPPRESSIONS];
    const char *sarif = results->settings->values[SETTING_SARIF];
    if (report)
        check_written(results, report, report_file_finish(report, results));
    if (suppressions)
        check_written(results, suppressions, suppressions_extend_file(suppressions, &results->reports));
    if (sarif)
        check_written(results, sarif, document_write(sarif, format_sarif, results));
    const char *html = results->settings->values[SETTING_HTML];
    if (html)
        check_written(results, html, document_write(html, format_html, results));
}

bool results_have_faults(const struct results *results)
{
    spvsan_severity mildest = results->settings->fail_on_warning ? SPVSAN_SEVERITY_WARNING : SPVSAN_SEVERITY_ERROR;
    array_foreach(item, &results->reports.items) {
        if (!(*item)->suppressed && (*item)->report->fault.severity <= mildest)
            return true;
    }
    return false;
}

bool results_fail_the_run(const struct results *results)
{
    const struct tally *tally = results->tally;
    bool failed = tally->lost_error || results_have_faults(results);
    bool unchecked = tally->commands == 0 || tally->lost_reports > 0 || tally->unfinished_commands > 0;
    array_foreach(item, &results->reports.items) {
        const spvsan_fault *fault = &(*item)->report->fault;

        unchecked |= !(*item)->suppressed && fault->kind == SPVSAN_KIND_UNCHECKED;
    }
    array_foreach(remark, &results->remarks)
        failed |= remark->type == REMARK_PROBLEM;
    return failed || (unchecked && results->settings->fail_on_unchecked);
}
