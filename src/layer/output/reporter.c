/* A reporter's life: from reading the settings to the closing summary. */
#include "layer/output/reporter.h"

#include "base/platform_debug.h"
#include "layer/output/reporter_state.h"
#include "layer/output/settings.h"
#include "report/lines.h"
#include "report/packed.h"

#include <stdio.h>
#include <string.h>

static struct {
    struct mutex lock;
    struct reporter *first;
    _Atomic uint32_t owner; /* The process that last made a reporter. */
} alive;

/* What is left of this process's earlier reporters. */
static struct {
    struct mutex lock;
    struct collection reports;
    _Atomic bool summarized;
    _Atomic bool must_fail;
    _Atomic bool idle; /* One had nothing to tell, and no command to say so. */
} ended;

static void finish_at_exit(void);

static void join_command(struct reporter *reporter)
{
    reporter->tally = &reporter->own_tally;
    if (journal_join(&reporter->journal)) {
        struct journal_header *header = reporter->journal.header;
        reporter->tally = &header->tally;
        reporter->report_path = *header->report ? header->report : NULL;
        for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
            if (header->outputs >> setting & 1)
                settings_set(&reporter->settings, setting, NULL, NULL);
        }
    }
    reporter->results = (struct results){&reporter->settings, reporter->tally};
    reporter->tally->instances++;
    reporter->tally->kinds |= reporter->settings.reported;
    if (!reporter->journal.header && platform_getenv(JOURNAL_VARIABLE))
        reporter_remark(
            reporter, REMARK_NOTICE,
            "%s cannot reach the 'spvsan run' that started it, whose files and exit status will leave it out",
            platform_process_name());
}

/* The application may change its working folder later. */
static void anchor_paths(struct reporter *reporter)
{
    struct text path = {0};
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        enum setting_type type = setting_specs[setting].type;
        const char *value = reporter->settings.values[setting];
        text_clear(&path);
        if (value && (type == SETTING_IS_OUTPUT || type == SETTING_IS_FOLDER) &&
            platform_add_absolute_path(&path, value) == 0)
            settings_set(&reporter->settings, setting, text_string(&path), NULL);
    }
    text_free(&path);
}

/* Several processes may share the file, so it is added to and never emptied. */
static void open_own_report(struct reporter *reporter)
{
    const char *path = reporter->settings.values[SETTING_REPORT];
    if (!path)
        return;
    int error = platform_append_file(path, "", 0);
    if (error) {
        reporter_remark(reporter, REMARK_PROBLEM, "cannot write %s: %s", path, strerror(error));
        settings_set(&reporter->settings, SETTING_REPORT, NULL, NULL);
        return;
    }
    reporter->report_path = path;
}

static void load_suppressions(struct reporter *reporter)
{
    const char *path = reporter->settings.values[SETTING_SUPPRESSIONS];
    if (!path)
        return;
    void *contents = NULL;
    size_t size = 0;
    spvsan_error cause;
    int error = platform_read_file(path, SUPPRESSIONS_FILE_LIMIT, &contents, &size);
    if (error)
        reporter_remark(reporter, REMARK_PROBLEM, "cannot read %s: %s", path, strerror(error));
    else if (suppressions_parse(&reporter->results.suppressions, contents, size, &cause) != SPVSAN_OK)
        reporter_remark(reporter, REMARK_PROBLEM, "%s:%s", path, cause.message);
}

struct reporter *reporter_create(const VkInstanceCreateInfo *info)
{
    struct reporter *reporter = calloc(1, sizeof *reporter);
    if (!reporter)
        return NULL;
    struct text problems = {0};
    settings_init(&reporter->settings);
    settings_load_for_instance(&reporter->settings, info, &problems);
    if (problems.failed) {
        text_free(&problems);
        settings_free(&reporter->settings);
        free(reporter);
        return NULL;
    }
    reporter->process_id = platform_process_id();
    platform_add_arguments(&reporter->arguments);
    join_command(reporter);
    struct lines lines = {problems.bytes};
    for (char *line; problems.length && (line = lines_next(&lines));)
        reporter_remark(reporter, REMARK_NOTICE, "ignoring a bad setting: %s", line);
    text_free(&problems);
    anchor_paths(reporter);
    open_own_report(reporter);
    load_suppressions(reporter);

    mutex_lock(&alive.lock);
    reporter->next = alive.first;
    alive.first = reporter;
    alive.owner = reporter->process_id;
    mutex_unlock(&alive.lock);
    platform_at_unload(finish_at_exit);
    return reporter;
}

/* Programs often make an instance just to look at the devices. */
static bool was_idle(const struct reporter *reporter)
{
    const struct tally *tally = reporter->tally;
    return tally->shaders + tally->commands + tally->unchecked_commands + tally->skipped_shaders +
                   tally->lost_reports ==
               0 &&
           reporter->results.reports.items.count == 0;
}

/* A SARIF file is one document, so each instance writes what the earlier ones found too. */
static void write_files(struct reporter *reporter)
{
    struct results *results = &reporter->results;
    mutex_lock(&ended.lock);
    if (reporter->settings.values[SETTING_SARIF] || reporter->settings.values[SETTING_HTML]) {
        results->of_process = &ended.reports;
        array_foreach(item, &results->reports.items) {
            if (!(*item)->suppressed && !collection_add(&ended.reports, report_pack((*item)->report, NULL)))
                reporter->tally->lost_reports++;
        }
    }
    results_write_files(results);
    mutex_unlock(&ended.lock);
}

static void finish(struct reporter *reporter)
{
    const struct results *results = &reporter->results;
    size_t known_remarks = results->remarks.count;
    write_files(reporter);
    if (reporter->settings.fail_process && results_have_faults(results))
        ended.must_fail = true;
    if (!reporter->journal.header && !was_idle(reporter)) {
        print_summary(results);
        ended.summarized = true;
        return;
    }
    for (size_t i = known_remarks; i < results->remarks.count; i++)
        print_remark(&reporter->settings, REMARK_PROBLEM, results->remarks.items[i].text);
    if (!reporter->journal.header)
        ended.idle = true;
}

void reporter_finish(struct reporter *reporter)
{
    if (reporter->process_id != platform_process_id())
        return;
    mutex_lock(&reporter->lock);
    if (!reporter->finished)
        finish(reporter);
    reporter->finished = true;
    mutex_unlock(&reporter->lock);
}

/* For a program that never destroys its instance. The lock is not for a forked child, which may find it taken. */
static void finish_at_exit(void)
{
    if (alive.owner != platform_process_id())
        return;
    mutex_lock(&alive.lock);
    for (struct reporter *reporter = alive.first; reporter; reporter = reporter->next)
        reporter_finish(reporter);
    mutex_unlock(&alive.lock);
    if (ended.idle && !ended.summarized) {
        struct settings settings;
        settings_init(&settings);
        print_summary(&(struct results){&settings, &(struct tally){.instances = 1, .kinds = SPVSAN_KINDS_ALL}});
    }
    if (ended.must_fail) {
        fflush(NULL);
        platform_exit(1);
    }
}

void reporter_destroy(struct reporter *reporter)
{
    if (!reporter)
        return;
    mutex_lock(&alive.lock);
    struct reporter **link = &alive.first;
    while (*link != reporter)
        link = &(*link)->next;
    *link = reporter->next;
    mutex_unlock(&alive.lock);

    reporter_finish(reporter);
    module_cache_free(&reporter->modules);
    map_free(&reporter->shaders_seen);
    array_free(&reporter->pending);
    results_free(&reporter->results);
    journal_close(&reporter->journal);
    messengers_free(&reporter->messengers);
    text_free(&reporter->arguments);
    settings_free(&reporter->settings);
    free(reporter);
}

const struct settings *reporter_settings(const struct reporter *reporter)
{
    return &reporter->settings;
}

void reporter_add_messenger(struct reporter *reporter, VkDebugUtilsMessengerEXT handle,
                            const VkDebugUtilsMessengerCreateInfoEXT *info)
{
    if (!messengers_add(&reporter->messengers, handle, info))
        reporter_remark(reporter, REMARK_NOTICE, "out of memory: a debug messenger will get no reports");
}

void reporter_remove_messenger(struct reporter *reporter, VkDebugUtilsMessengerEXT handle)
{
    messengers_remove(&reporter->messengers, handle);
}

uint64_t reporter_inbox(const struct reporter *reporter)
{
    return reporter->journal.header ? reporter->journal.header->inbox : 0;
}

void reporter_count_commands(struct reporter *reporter, uint64_t checked, uint64_t unchecked)
{
    if (checked)
        reporter->tally->commands += checked;
    if (unchecked)
        reporter->tally->unchecked_commands += unchecked;
}

void reporter_count_unfinished(struct reporter *reporter, int64_t change)
{
    if (change)
        reporter->tally->unfinished_commands += (uint64_t)change;
}

void reporter_count_dropped_lines(struct reporter *reporter, uint64_t count)
{
    reporter->tally->dropped_lines += count;
}

bool reporter_writes_page(const struct reporter *reporter)
{
    return reporter->settings.values[SETTING_HTML] ||
           (reporter->journal.header && reporter->journal.header->outputs >> SETTING_HTML & 1);
}
