/* Puts reports out: on standard error, in the report file, to the command and to the application's messengers. */
#include "layer/output/reporter.h"

#include "base/platform_debug.h"
#include "layer/output/reporter_state.h"
#include "report/packed.h"
#include "report/wording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Under the command, text belongs on its standard error, which a child process may not have. */
static uint32_t showing_flag(const struct reporter *reporter)
{
    const struct journal_header *header = reporter->journal.header;
    bool here = !header || header->error_stream == platform_file_identity(PLATFORM_STANDARD_ERROR);
    return here ? EVENT_SHOWN : EVENT_TO_SHOW;
}

static void send_event(struct reporter *reporter, const struct event *event, const void *payload, bool fails_the_run)
{
    if (!reporter->journal.header || ((payload || !event->size) && journal_send(&reporter->journal, event, payload)))
        return;
    reporter->tally->lost_reports++;
    if (fails_the_run)
        reporter->tally->lost_error = true;
}

/* ---- Remarks ---- */

bool reporter_remark_locked(struct reporter *reporter, enum remark_type type, const char *text)
{
    if (!results_remark(&reporter->results, type, text))
        return false;
    /* The command's summary ends with the problems, and lists the blind spots. */
    bool for_summary = type == REMARK_BLIND_SPOT || (type == REMARK_PROBLEM && reporter->journal.header);
    struct event event = {EVENT_REMARK, for_summary ? 0 : showing_flag(reporter), type, .size = strlen(text) + 1};
    if (event.flags & EVENT_SHOWN)
        print_remark(&reporter->settings, type, text);
    send_event(reporter, &event, text, type == REMARK_PROBLEM);
    return true;
}

void reporter_remark(struct reporter *reporter, enum remark_type type, const char *format, ...)
{
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *string = text.failed ? "out of memory" : text_string(&text);
    mutex_lock(&reporter->lock);
    bool is_new = reporter_remark_locked(reporter, type, string);
    mutex_unlock(&reporter->lock);
    if (is_new && type != REMARK_BLIND_SPOT)
        messengers_post_remark(&reporter->messengers, string);
    text_free(&text);
    if (is_new && type != REMARK_BLIND_SPOT && !thread_flag())
        messengers_deliver(&reporter->messengers);
}

void reporter_blind_spot(struct reporter *reporter, const char *description)
{
    reporter_remark(reporter, REMARK_BLIND_SPOT, "%s", description);
}

void reporter_notice(struct reporter *reporter, const char *text)
{
    reporter_remark(reporter, REMARK_NOTICE, "%s", text);
}

/* ---- Reports ---- */

/* Prints the report and makes its line for the file, and records both in the event. */
static void announce(struct reporter *reporter, const spvsan_report *report, struct event *event, struct text *line)
{
    event->flags |= showing_flag(reporter);
    if (event->flags & EVENT_SHOWN)
        print_report(&reporter->results, report);
    if (reporter->report_path)
        event->line_hash = report_file_line(line, report);
}

/* Appends the line, if there is one, and frees it. False on failure. */
static bool write_line(struct reporter *reporter, struct text *line)
{
    int error = line->failed   ? ENOMEM
                : line->length ? platform_append_file(reporter->report_path, line->bytes, line->length)
                               : 0;
    text_free(line);
    /* The command tries again at the end, and complains then. */
    if (error && reporter->settings.values[SETTING_REPORT]) {
        struct text problem = {0};
        text_printf(&problem, "cannot write %s: %s", reporter->report_path, strerror(error));
        reporter_remark_locked(reporter, REMARK_PROBLEM, text_string(&problem));
        text_free(&problem);
    }
    return !error;
}

static void send_report(struct reporter *reporter, const spvsan_report *report, struct event *event)
{
    if (!reporter->journal.header)
        return;
    size_t size = 1;
    spvsan_report *block = report_pack(report, &size);
    event->type = EVENT_REPORT;
    event->size = size;
    bool unwritten = reporter->report_path && event->flags & (EVENT_SHOWN | EVENT_TO_SHOW) && !event->line_hash;
    bool is_error = report->fault.severity == SPVSAN_SEVERITY_ERROR && !(event->flags & EVENT_SUPPRESSED);
    send_event(reporter, event, block, is_error || unwritten);
    spvsan_report_destroy(block);
}

/* True if this instance had not told of the fault yet. */
static bool put_out(struct reporter *reporter, struct collected *item)
{
    const spvsan_report *report = item->report;
    bool is_news = !item->announced && !item->suppressed;
    struct event event = {EVENT_COUNT, item->suppressed ? EVENT_SUPPRESSED : 0, item->key,
                          report->count - item->sent_count};
    struct text line = {0};
    if (is_news && (!reporter->journal.header || reporter->settings.values[SETTING_REPORT] ||
                    journal_claim(&reporter->journal, item->key + report->fault.severity)))
        announce(reporter, report, &event, &line);
    if (event.line_hash)
        results_note_line(&reporter->results, item, event.line_hash);
    if (is_news || !item->sent)
        send_report(reporter, report, &event);
    else
        send_event(reporter, &event, NULL, false);
    /* Last, so that if the process is killed here, the file has no line that the command would add again. */
    write_line(reporter, &line);
    item->announced |= is_news;
    item->sent = true;
    item->sent_count = report->count;
    item->pending = false;
    return is_news;
}

bool reporter_defer(bool defers)
{
    bool earlier = thread_flag();
    thread_set_flag(defers);
    return earlier;
}

bool reporter_must_stop(const struct reporter *reporter)
{
    return reporter->must_stop;
}

void reporter_stop(struct reporter *reporter)
{
    if (!thread_flag())
        messengers_deliver(&reporter->messengers);
    reporter_remark(reporter, REMARK_NOTICE, "stopping at the first error, as asked");
    reporter->tally->stopped = true;
    reporter_finish(reporter);
    platform_exit(1);
}

void reporter_deliver(struct reporter *reporter)
{
    if (thread_flag())
        return;
    messengers_deliver(&reporter->messengers);
    if (reporter->must_trap && !atomic_exchange(&reporter->has_trapped, true))
        platform_trap();
    if (reporter->must_stop)
        reporter_stop(reporter);
}

static void flush_pending(struct reporter *reporter)
{
    mutex_lock(&reporter->lock);
    array_foreach(item, &reporter->pending) {
        if (reporter->must_stop || !put_out(reporter, *item))
            continue;
        messengers_post_report(&reporter->messengers, (*item)->report);
        if ((*item)->report->fault.severity != SPVSAN_SEVERITY_ERROR)
            continue;
        /* Ending the run would end the debugger too. */
        bool traps = reporter->settings.breaks || (reporter->settings.stop_on_error && platform_is_debugged());
        reporter->must_trap = traps;
        reporter->must_stop = reporter->settings.stop_on_error && !traps;
    }
    reporter->pending.count = 0;
    reporter->has_pending = false;
    mutex_unlock(&reporter->lock);
    reporter_deliver(reporter);
}

static void mark_pending(struct reporter *reporter, struct collected *item)
{
    if (item->pending)
        return;
    item->pending = array_push(&reporter->pending, item);
    if (item->pending)
        reporter->has_pending = true;
    else
        put_out(reporter, item);
}

/* Takes the report, which is NULL if there was no memory for it. */
static struct collected *gather(struct reporter *reporter, spvsan_report *report)
{
    mutex_lock(&reporter->lock);
    struct collected *item = results_add(&reporter->results, report, false);
    if (item)
        mark_pending(reporter, item);
    mutex_unlock(&reporter->lock);
    return item;
}

static spvsan_report_context with_program(const struct reporter *reporter, const spvsan_report_context *context)
{
    spvsan_report_context full = context ? *context : (spvsan_report_context){0};
    full.program = platform_process_name();
    full.process_id = reporter->process_id;
    full.arguments = text_string(&reporter->arguments);
    return full;
}

static bool is_reported(const struct reporter *reporter, spvsan_kind kind)
{
    return reporter->settings.reported & SPVSAN_KIND_BIT(kind);
}

void reporter_fault(struct reporter *reporter, const spvsan_shader *shader, spvsan_log_entry *entry,
                    const spvsan_report_context *context)
{
    spvsan_report_context full = with_program(reporter, context);
    spvsan_report *report = NULL;
    mutex_lock(&reporter->lock);
    spvsan_status status = report_of_entry(&reporter->modules, shader, entry, &full, &report);
    mutex_unlock(&reporter->lock);
    if (status == SPVSAN_ERROR_MALFORMED)
        reporter_unchecked(reporter, NULL, "the fault log holds a record of a shader that spvsan does not know");
    else if (status == SPVSAN_ERROR_MEMORY || (report && is_reported(reporter, report->fault.kind)))
        entry->user = gather(reporter, report);
    else
        spvsan_report_destroy(report);
}

void reporter_recount(struct reporter *reporter, const spvsan_log_entry *entry)
{
    struct collected *item = entry->user;
    if (!item)
        return;
    mutex_lock(&reporter->lock);
    item->report->count += entry->added;
    item->sent &= item->report->varies || !entry->varies;
    item->report->varies |= entry->varies;
    mark_pending(reporter, item);
    mutex_unlock(&reporter->lock);
}

void reporter_flush(struct reporter *reporter, const spvsan_log_reader *reader)
{
    if (reporter->has_pending)
        flush_pending(reporter);
    if (reader && spvsan_log_overflowed(reader) && !atomic_exchange(&reporter->overflow_reported, true))
        reporter_unchecked(reporter, NULL, "the fault log ran out of room, so some faults were not reported");
}

/* ---- Findings ---- */

/* Lines are not kept, and go to the command only if it has something left to do with them. */
static void print_line(struct reporter *reporter, const spvsan_report *report)
{
    struct event event = {.count = 1};
    const struct journal_header *header = reporter->journal.header;
    mutex_lock(&reporter->lock);
    size_t used = reporter->results.suppressions.used_count;
    bool suppressed = suppressions_match(&reporter->results.suppressions, report);
    if (suppressed) {
        event.flags = EVENT_SUPPRESSED;
    } else {
        struct text line = {0};
        reporter->tally->printed_lines++;
        announce(reporter, report, &event, &line);
        if (!write_line(reporter, &line))
            event.line_hash = 0;
    }
    bool unwritten = !suppressed && header && header->outputs >> SETTING_REPORT & 1 && !event.line_hash;
    if (event.flags & EVENT_TO_SHOW || unwritten || reporter->results.suppressions.used_count > used)
        send_report(reporter, report, &event);
    mutex_unlock(&reporter->lock);
    if (!suppressed)
        messengers_post_report(&reporter->messengers, report);
}

void reporter_finding(struct reporter *reporter, const spvsan_finding *finding, uint64_t hash,
                      const spvsan_report_context *context)
{
    if (!is_reported(reporter, finding->fault.kind))
        return;
    spvsan_report_context full = with_program(reporter, context);
    if (is_printed_line(&finding->fault)) /* There may be millions. */
        full.arguments = NULL;
    spvsan_report *report;
    mutex_lock(&reporter->lock);
    report_of_finding(&reporter->modules, finding, hash, &full, &report);
    mutex_unlock(&reporter->lock);
    if (is_printed_line(&finding->fault)) {
        if (report)
            print_line(reporter, report);
        else
            reporter->tally->dropped_lines++;
        spvsan_report_destroy(report);
    } else if (!report && finding->fault.kind == SPVSAN_KIND_UNCHECKED) {
        reporter->tally->lost_reports++;
    } else {
        gather(reporter, report);
        flush_pending(reporter);
    }
}

void reporter_unchecked(struct reporter *reporter, const spvsan_report_context *context, const char *format, ...)
{
    /* On the stack, since the cause is often a lack of memory. */
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    reporter_finding(reporter, &(spvsan_finding){{SPVSAN_KIND_UNCHECKED}, message}, 0, context);
}
