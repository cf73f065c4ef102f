#include "base/platform.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "report/collection.h"
#include "report/module_cache.h"
#include "sites/site.h"

#include <spvsan/site_map.h>
#include <spvsan/tables.h>

enum {
    OPTION_JSON,
};

static const struct option_spec options[] = {
    [OPTION_JSON] = {"json", NULL, "One JSON object a line, as 'spvsan run --report' writes"},
};

struct decoder {
    struct input log;
    struct map shaders; /* By id. */
    struct collection reports;
    struct module_cache modules;
    uint32_t undecoded; /* Records that fit no map. */
    uint32_t undecoded_shader;
    uint32_t damaged; /* Records that are not whole. */
    bool overflowed;
};

static bool load_map(struct decoder *decoder, const char *path)
{
    struct input input;
    spvsan_shader *shader = NULL;
    spvsan_error error;
    bool loaded = input_read(path, &input) &&
                  input_accepted(&input, spvsan_site_map_load(input.bytes, input.size, &shader, &error), &error);
    free(input.bytes);
    if (!loaded)
        return false;
    const spvsan_shader_info *info = spvsan_shader_get_info(shader);
    spvsan_shader *earlier = map_get(&decoder->shaders, info->id);
    bool clash = earlier && spvsan_shader_get_info(earlier)->hash != info->hash;
    if (clash)
        complain("%s: an earlier site map gives the id 0x%08x to another shader", input.name, info->id);
    require_memory(map_put(&decoder->shaders, info->id, shader));
    spvsan_shader_destroy(earlier);
    return !clash;
}

static bool find_capacity(const struct input *log, uint32_t *capacity)
{
    for (*capacity = 1; spvsan_log_size(*capacity) < log->size;)
        *capacity *= 2;
    if (spvsan_log_size(*capacity) != log->size)
        complain("%s: not a whole fault log: it has %zu bytes, and the next size that a log can have is %zu", log->name,
                 log->size, spvsan_log_size(*capacity));
    return spvsan_log_size(*capacity) == log->size;
}

static bool decode_entry(struct decoder *decoder, const spvsan_log_entry *entry)
{
    const spvsan_shader *shader = map_get(&decoder->shaders, entry->shader_id);
    uint32_t site = (entry->record.key & SPVSAN_KEY_SITE_MASK) - 1;
    if (!shader || site >= shader->site_count) {
        decoder->undecoded++;
        decoder->undecoded_shader = entry->shader_id;
        return true;
    }
    spvsan_fault fault;
    if (!spvsan_fault_read(shader, &entry->record, &fault))
        return true;
    spvsan_report *report;
    report_of_entry(&decoder->modules, shader, entry, NULL, &report);
    require_memory(collection_add(&decoder->reports, report));
    return true;
}

static bool decode_log(struct decoder *decoder)
{
    uint32_t capacity;
    spvsan_log_reader *reader;
    spvsan_error error;
    if (!find_capacity(&decoder->log, &capacity) ||
        !input_accepted(&decoder->log, spvsan_log_reader_create(decoder->log.bytes, capacity, &reader, &error), &error))
        return false;
    bool decoded = true;
    uint32_t whole_records = 0;
    for (const spvsan_log_entry *entry; decoded && (entry = spvsan_log_next(reader)); whole_records++)
        decoded = decode_entry(decoder, entry);
    uint32_t claimed = ((const spvsan_log_header *)decoder->log.bytes)->record_count;
    decoder->damaged = claimed > whole_records ? claimed - whole_records : 0;
    decoder->overflowed = spvsan_log_overflowed(reader);
    spvsan_log_reader_destroy(reader);
    return decoded;
}

static bool print_reports(const struct decoder *decoder, spvsan_format format)
{
    struct text text = {0};
    array_foreach(item, &decoder->reports.items) {
        char *formatted = spvsan_report_format((*item)->report, format);
        require_memory(formatted);
        text_add(&text, formatted);
        free(formatted);
    }
    return output_print(&text);
}

/* What could be decoded is out already, but must not pass for the whole log. */
static bool check_complete(const struct decoder *decoder)
{
    const char *name = decoder->log.name;
    if (decoder->damaged)
        complain("%s: records that are damaged, or were saved while shaders ran: %u", name, decoder->damaged);
    else if (decoder->undecoded)
        complain("%s: records that fit none of the site maps: %u, such as one of shader 0x%08x", name,
                 decoder->undecoded, decoder->undecoded_shader);
    else if (decoder->overflowed)
        diagnose("%s: warning: the log was full, so some faults are missing", name);
    return !decoder->damaged && !decoder->undecoded;
}

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count < 2)
        usage_error(arguments->command, "give a saved log and at least one site map");
    bool color = !platform_getenv("NO_COLOR") && platform_shows_color(PLATFORM_STANDARD_OUTPUT);
    spvsan_format format = color ? SPVSAN_FORMAT_COLOR_TEXT : SPVSAN_FORMAT_TEXT;
    array_foreach(option, &arguments->options)
        format = option->id == OPTION_JSON ? SPVSAN_FORMAT_JSON : format;

    struct decoder decoder = {0};
    bool done = input_read(arguments->operands[0], &decoder.log);
    for (int i = 1; done && i < arguments->operand_count; i++)
        done = load_map(&decoder, arguments->operands[i]);
    done = done && decode_log(&decoder) && print_reports(&decoder, format) && check_complete(&decoder);

    map_foreach(entry, &decoder.shaders)
        spvsan_shader_destroy(entry->value);
    map_free(&decoder.shaders);
    collection_free(&decoder.reports);
    module_cache_free(&decoder.modules);
    free(decoder.log.bytes);
    return done ? EXIT_OK : EXIT_BAD_INPUT;
}

const struct command decode_command = {
    .name = "decode",
    .usage = "[--json] LOG MAP...",
    .summary = "Turn a saved fault log into reports",
    .details = "LOG is a copy of the log's memory, all spvsan_log_size() bytes of it. Each MAP comes from\n"
               "'spvsan instrument --map' or spvsan_site_map_save(). '-' is standard input.\n\n"
               "Examples:\n"
               "  spvsan decode faults.log blur.map\n"
               "  spvsan decode --json faults.log maps/*.map > faults.jsonl\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = run,
};
