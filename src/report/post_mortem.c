#include "report/post_mortem.h"

#include "report/format.h"
#include "report/module_cache.h"
#include "report/wording.h"
#include "sites/site.h"

#include <spvsan/printf.h>
#include <spvsan/site_map.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LISTED_COMMANDS = 20
};

/* ---- Finding things ---- */

static struct saved_commands *commands_in(const struct block *block)
{
    return (struct saved_commands *)block->payload;
}

static bool is_whole(const struct block *block, enum block_kind kind)
{
    const struct saved_commands *commands = commands_in(block);
    bool is_terminated = block->size && !block->payload[block->size - 1];
    if (kind != BLOCK_COMMANDS)
        return kind < BLOCK_OUTER_LABELS || is_terminated;
    return block->size >= sizeof *commands && (!commands->names_size || is_terminated) &&
           block->size == sizeof *commands + commands->note_count * sizeof(struct note) +
                              commands->label_count * sizeof(struct label) + commands->names_size;
}

bool post_mortem_open(struct post_mortem *mortem)
{
    const struct device_header *header = &mortem->region->header;
    if (header->format != device_state_format() || header->program[sizeof header->program - 1])
        return false;
    size_t end = MIN(header->end, DEVICE_STATE_SIZE);
    for (size_t at = sizeof *mortem->region; at + sizeof(struct block) <= end;) {
        struct block *block = (struct block *)((char *)mortem->region + at);
        size_t room = block->size_class < BLOCK_CLASSES ? (size_t)1 << block->size_class : 0;
        if (room < sizeof *block || room > end - at)
            break;
        at += room;
        enum block_kind kind = block->kind;
        if (!kind || kind >= BLOCK_KIND_COUNT || block->size > room - sizeof *block || !is_whole(block, kind))
            continue;
        map_put(&mortem->blocks[kind], block->key, block);
        for (uint32_t i = 0; kind == BLOCK_COMMANDS && i < commands_in(block)->note_count; i++)
            map_put(&mortem->notes, commands_in(block)->notes[i].id, block);
    }
    return true;
}

void post_mortem_close(struct post_mortem *mortem)
{
    map_foreach(entry, &mortem->shaders) {
        ((spvsan_shader *)entry->value)->original = NULL;
        spvsan_shader_destroy(entry->value);
    }
    map_free(&mortem->shaders);
    map_free(&mortem->notes);
    for (size_t kind = 0; kind < BLOCK_KIND_COUNT; kind++)
        map_free(&mortem->blocks[kind]);
}

static const char *string_of(const struct post_mortem *mortem, enum block_kind kind, uint64_t key)
{
    const struct block *block = map_get(&mortem->blocks[kind], key);
    return block ? block->payload : NULL;
}

static const spvsan_shader *shader_of(struct post_mortem *mortem, uint32_t id)
{
    spvsan_shader *shader = map_get(&mortem->shaders, id);
    const struct block *map = map_get(&mortem->blocks[BLOCK_SHADER], id);
    if (shader || !map || spvsan_site_map_load(map->payload, map->size, &shader, NULL) != SPVSAN_OK)
        return shader;
    struct block *module = map_get(&mortem->blocks[BLOCK_MODULE], shader->info.hash);
    if (!module || !map_put(&mortem->shaders, id, shader)) {
        spvsan_shader_destroy(shader);
        return NULL;
    }
    free(shader->original);
    shader->original = (uint32_t *)module->payload;
    shader->original_word_count = module->size / sizeof(uint32_t);
    return shader;
}

static bool are_labels_sound(const struct label_history *history)
{
    for (size_t i = 0; i < history->states.count; i++) {
        const struct label *label = &history->states.items[i];
        if (label->parent > i || (label->name != NO_LABEL_NAME && label->name >= history->names.bytes.count))
            return false;
    }
    return true;
}

static spvsan_report_context describe(const struct post_mortem *mortem, const struct block *block,
                                      const struct note *note, struct label_list *labels)
{
    struct saved_commands *commands = commands_in(block);
    struct label *states = (struct label *)(commands->notes + commands->note_count);
    struct label_history history = {{states, commands->label_count},
                                    {{(char *)(states + commands->label_count), commands->names_size}}};
    struct block *outer = map_get(&mortem->blocks[BLOCK_OUTER_LABELS], block->key);
    struct label_stack outer_labels = {{outer ? outer->payload : NULL, outer ? outer->size : 0}};
    if (note->label <= commands->label_count && are_labels_sound(&history))
        label_list_make(labels, &outer_labels, &history, note->label);
    return (spvsan_report_context){
        .command = string_of(mortem, BLOCK_COMMAND_NAME, (uintptr_t)note->command),
        .command_number = note->number,
        .command_buffer = string_of(mortem, BLOCK_COMMAND_BUFFER_NAME, block->key),
        .labels = labels->names.items,
        .label_count = (uint32_t)labels->names.count,
        .pipeline = string_of(mortem, BLOCK_PIPELINE_NAME, note->pipeline),
        .shader_object = !note->pipeline,
    };
}

static spvsan_report_context context_of(const struct post_mortem *mortem, uint32_t command, uint32_t shader,
                                        struct label_list *labels)
{
    spvsan_report_context context = {0};
    const struct block *block = map_get(&mortem->notes, command);
    for (uint32_t i = 0; block && i < commands_in(block)->note_count && !context.command_number; i++) {
        if (commands_in(block)->notes[i].id == command)
            context = describe(mortem, block, &commands_in(block)->notes[i], labels);
    }
    context.program = mortem->region->header.program;
    context.shader_name = string_of(mortem, BLOCK_SHADER_NAME, shader);
    return context;
}

/* ---- The logs ---- */

struct sink {
    void (*take)(void *data, spvsan_report *report);
    void *data;
    struct module_cache modules;
};

static void read_fault(struct post_mortem *mortem, struct sink *sink, spvsan_log_entry entry)
{
    uint32_t reported = mortem->region->header.reported[entry.record.bucket];
    const spvsan_shader *shader = shader_of(mortem, entry.shader_id);
    if (entry.count <= reported)
        return;
    entry.count -= reported;
    struct label_list labels = {0};
    spvsan_report_context context = context_of(mortem, entry.record.command, entry.shader_id, &labels);
    spvsan_report *report = NULL;
    if (report_of_entry(&sink->modules, shader, &entry, &context, &report) != SPVSAN_ERROR_ARGUMENT)
        sink->take(sink->data, report);
    label_list_free(&labels);
}

static void read_line(struct post_mortem *mortem, struct sink *sink, const spvsan_printf_line *line)
{
    const spvsan_shader *shader = shader_of(mortem, line->shader);
    char *text = shader ? spvsan_printf_format(shader, line) : NULL;
    struct label_list labels = {0};
    spvsan_report *report = NULL;
    if (text) {
        spvsan_finding finding = spvsan_printf_finding(shader, line, text);
        spvsan_report_context context = context_of(mortem, line->command, line->shader, &labels);
        report_of_finding(&sink->modules, &finding, shader->info.hash, &context, &report);
    }
    sink->take(sink->data, report);
    label_list_free(&labels);
    free(text);
}

uint32_t post_mortem_read_logs(struct post_mortem *mortem, void (*take)(void *data, spvsan_report *report), void *data)
{
    struct sink sink = {take, data};
    struct device_printf *ring = &mortem->region->printf;
    spvsan_printf_line line;
    for (uint32_t i = 0; i < DEVICE_PRINTF_ROWS && spvsan_printf_next(ring, DEVICE_PRINTF_ROWS, true, &line); i++)
        read_line(mortem, &sink, &line);

    spvsan_log_reader *reader;
    if (spvsan_log_reader_create(&mortem->region->faults.log, DEVICE_LOG_CAPACITY, &reader, NULL) != SPVSAN_OK)
        take(data, NULL);
    for (const spvsan_log_entry *entry; reader && (entry = spvsan_log_next(reader));)
        read_fault(mortem, &sink, *entry);
    spvsan_log_reader_destroy(reader);
    module_cache_free(&sink.modules);
    return ring->header.capacity ? spvsan_printf_dropped(ring) - mortem->region->header.dropped_lines : 0;
}

/* ---- Pending commands ---- */

static bool is_pending(const struct post_mortem *mortem, const struct block *block)
{
    const struct saved_commands *commands = block ? commands_in(block) : NULL;
    return commands && commands->serial > mortem->region->header.finished[commands->queue_slot % DEVICE_QUEUE_SLOTS];
}

static int compare_by_submission(const void *left, const void *right)
{
    const struct saved_commands *a = commands_in(*(const struct block *const *)left);
    const struct saved_commands *b = commands_in(*(const struct block *const *)right);
    if (a->serial != b->serial)
        return a->serial < b->serial ? -1 : 1;
    return (a->notes[0].id > b->notes[0].id) - (a->notes[0].id < b->notes[0].id);
}

/* A report that says only where an instruction is; NULL if that is not known. An offset of 0 takes the first site. */
static spvsan_report *locate(struct post_mortem *mortem, struct module_cache *modules, uint32_t id, uint32_t offset)
{
    const spvsan_shader *shader = shader_of(mortem, id);
    if (!shader)
        return NULL;
    for (uint32_t i = 0; i < shader->site_count && !offset; i++)
        offset = shader->sites[i].instruction;
    spvsan_finding finding = {
        {SPVSAN_KIND_UNCHECKED, .word_offset = offset}, "", NULL, shader->original, shader->original_word_count};
    spvsan_report *report;
    report_of_finding(modules, &finding, shader->info.hash, NULL, &report);
    return report;
}

static void list_command(struct post_mortem *mortem, struct module_cache *modules, const struct page *page,
                         const struct block *block, const struct note *note)
{
    struct label_list labels = {0};
    spvsan_report_context context = describe(mortem, block, note, &labels);
    page_end_line(page);
    format_command(page, &context);
    label_list_free(&labels);
    if (context.pipeline)
        page_printf(page, STYLE_PLAIN, ", with pipeline '%s'", context.pipeline);
    for (size_t i = 0; i < COMMAND_SHADERS && note->shaders[i]; i++) {
        spvsan_report *place = locate(mortem, modules, note->shaders[i], 0);
        const char *name = string_of(mortem, BLOCK_SHADER_NAME, note->shaders[i]);
        if (place)
            page_printf(page, STYLE_PLAIN, ", shader " HASH_FORMAT, place->shader_hash);
        if (place && (name || place->file))
            page_printf(page, STYLE_PLAIN, " (%s)", name ? name : place->file);
        spvsan_report_destroy(place);
    }
}

static void name_longest_loop(struct post_mortem *mortem, struct module_cache *modules, const struct page *page)
{
    spvsan_long_loop longest = {0};
    for (size_t i = 0; i < SPVSAN_LONG_LOOP_COUNT; i++) {
        spvsan_long_loop loop = mortem->region->faults.long_loops[i];
        if (loop.iterations > longest.iterations && is_pending(mortem, map_get(&mortem->notes, loop.command)))
            longest = loop;
    }
    spvsan_report *place = longest.iterations ? locate(mortem, modules, longest.shader, longest.instruction) : NULL;
    if (!place)
        return;
    page_end_line(page);
    text_add(page->text, "the loop at ");
    format_place(page, STYLE_PLAIN, place);
    text_printf(page->text, " had run %" PRIu32 " iterations or more", longest.iterations);
    spvsan_report_destroy(place);
}

size_t post_mortem_list_commands(struct post_mortem *mortem, struct text *text)
{
    ARRAY(const struct block *) blocks = {0};
    size_t count = 0;
    map_foreach(entry, &mortem->blocks[BLOCK_COMMANDS]) {
        if (is_pending(mortem, entry->value) && commands_in(entry->value)->note_count &&
            array_push(&blocks, entry->value))
            count += commands_in(entry->value)->note_count;
    }
    if (blocks.count)
        qsort((void *)blocks.items, blocks.count, sizeof(const struct block *), compare_by_submission);

    text_add(text, " with ");
    add_count(text, count, "command");
    text_add(text, " in flight");
    struct page page = {text};
    struct module_cache modules = {0};
    size_t listed = 0;
    array_foreach(block, &blocks) {
        for (uint32_t i = 0; i < commands_in(*block)->note_count && listed < LISTED_COMMANDS; i++, listed++)
            list_command(mortem, &modules, &page, *block, &commands_in(*block)->notes[i]);
    }
    if (count > listed)
        text_printf(text, "\nand %zu more", count - listed);
    name_longest_loop(mortem, &modules, &page);
    module_cache_free(&modules);
    free((void *)blocks.items);
    return count;
}
