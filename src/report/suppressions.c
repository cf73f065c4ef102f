#include "report/suppressions.h"

#include "base/choices.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/platform.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "report/lines.h"
#include "report/pattern.h"
#include "report/wording.h"
#include "sites/kinds.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t"
#define FORMAT_VERSION "1"

static const char *const field_names[FIELD_COUNT] = {
    [FIELD_FILE] = "file",       [FIELD_LINE] = "line",     [FIELD_FUNCTION] = "function",
    [FIELD_SHADER] = "shader",   [FIELD_WORD] = "word",     [FIELD_COMMAND] = "command",
    [FIELD_MESSAGE] = "message", [FIELD_CALLER] = "caller", [FIELD_SOURCE] = "source",
};

/* ---- Reading ---- */

/* Cuts the next word out of the line, without its quotes. NULL at the end, and at a comment. */
static char *next_word(char **rest, bool *unclosed)
{
    char *word = *rest + strspn(*rest, BLANKS);
    if (!*word || *word == '#')
        return NULL;
    char *from = word;
    char *to = word;
    bool quoted = false;
    for (; *from && (quoted || !strchr(BLANKS, *from)); from++) {
        if (*from == '"')
            quoted = !quoted;
        else
            *to++ = *from;
    }
    *rest = from + (*from != '\0');
    *to = '\0';
    *unclosed |= quoted;
    return word;
}

static bool is_number(const char *word)
{
    return word && *word && strlen(word) < 10 && !word[strspn(word, "0123456789")];
}

static spvsan_status parse_condition(struct suppression *entry, const char *word, spvsan_error *error)
{
    struct nearest search = {word, strcspn(word, "=")};
    if (!word[search.length] || !word[search.length + 1])
        return error_set(error, SPVSAN_ERROR_MALFORMED, "expected a condition such as file=NAME, not '%.63s'", word);
    const char *value = word + search.length + 1;
    for (enum suppression_field field = 0; field < FIELD_COUNT; field++) {
        nearest_offer(&search, field_names[field]);
        if (search.distance)
            continue;
        if (entry->fields[field])
            return error_set(error, SPVSAN_ERROR_MALFORMED, "'%s' is given twice", search.best);
        if ((field == FIELD_LINE || field == FIELD_WORD) && !is_number(value))
            return error_set(error, SPVSAN_ERROR_MALFORMED, "'%s' needs a number, not '%.63s'", search.best, value);
        entry->fields[field] = value;
        return SPVSAN_OK;
    }
    return error_set(error, SPVSAN_ERROR_MALFORMED, "unknown condition '%.*s'; did you mean '%s'?",
                     (int)MIN(search.length, 63), word, search.best);
}

static spvsan_status parse_version(const char *version, spvsan_error *error)
{
    if (version && strcmp(version, FORMAT_VERSION) == 0)
        return SPVSAN_OK;
    return error_set(error, SPVSAN_ERROR_UNSUPPORTED, "this spvsan reads only version " FORMAT_VERSION);
}

/* Leaves the entry with no kinds if the line holds none. */
static spvsan_status parse_line(struct suppression *entry, char *line, spvsan_error *error)
{
    bool unclosed = false;
    char *word = next_word(&line, &unclosed);
    if (!word)
        return SPVSAN_OK;
    if (equals_any_case(word, "version"))
        return parse_version(next_word(&line, &unclosed), error);

    spvsan_status status = SPVSAN_OK;
    for (; word && !strchr(word, '=') && status == SPVSAN_OK; word = next_word(&line, &unclosed)) {
        spvsan_kinds kinds = SPVSAN_KINDS_ALL;
        if (strcmp(word, "*") != 0)
            status = kinds_parse(word, &kinds, error);
        entry->kinds |= kinds;
        /* A blank may follow a comma, but any other second word is a condition that lacks its name. */
        if (!*word || word[strlen(word) - 1] != ',') {
            word = next_word(&line, &unclosed);
            break;
        }
    }
    if (status == SPVSAN_OK && !entry->kinds)
        return error_set(error, SPVSAN_ERROR_MALFORMED, "a line must start with a kind, or with 'all'");
    for (; word && status == SPVSAN_OK; word = next_word(&line, &unclosed))
        status = parse_condition(entry, word, error);
    return unclosed ? error_set(error, SPVSAN_ERROR_MALFORMED, "a closing quote is missing") : status;
}

spvsan_status suppressions_parse(struct suppressions *suppressions, char *contents, size_t size, spvsan_error *error)
{
    suppressions->contents = contents;
    if (strlen(contents) != size)
        return error_set(error, SPVSAN_ERROR_MALFORMED, "1: this is not UTF-8 text");
    struct lines lines = {contents};
    for (char *line; (line = lines_next(&lines));) {
        struct suppression entry = {.line = lines.number};
        spvsan_error cause;
        spvsan_status status = parse_line(&entry, line, &cause);
        if (status == SPVSAN_OK && entry.kinds && !array_push(&suppressions->entries, entry))
            status = error_set(&cause, SPVSAN_ERROR_MEMORY, "out of memory");
        if (status != SPVSAN_OK) {
            suppressions->entries.count = 0;
            return error_set(error, status, "%u: %s", lines.number, cause.message);
        }
    }
    return SPVSAN_OK;
}

void suppressions_free(struct suppressions *suppressions)
{
    array_free(&suppressions->entries);
    free(suppressions->contents);
    suppressions->contents = NULL;
}

/* ---- Matching ---- */

static bool has_caller(const char *pattern, const spvsan_report *report)
{
    for (uint32_t i = 1; i < report->stack_count; i++) {
        if (pattern_matches(pattern, report->stack[i].function))
            return true;
    }
    return false;
}

/* Without its indentation, and what follows its code. */
static void add_code(struct text *text, const char *line)
{
    line += strspn(line, BLANKS);
    const char *comment = strstr(line, "//");
    size_t length = comment ? (size_t)(comment - line) : strlen(line);
    while (length && strchr(BLANKS, line[length - 1]))
        length--;
    text_add_bytes(text, line, length);
}

static bool has_source(const char *pattern, const spvsan_report *report)
{
    struct text code = {0};
    add_code(&code, report->source_line ? report->source_line : "");
    bool matches = code.length && pattern_matches(pattern, text_string(&code));
    text_free(&code);
    return matches;
}

static bool condition_holds(enum suppression_field field, const char *value, const spvsan_report *report)
{
    switch (field) {
    case FIELD_FILE:
        return pattern_matches_path(value, report->file);
    case FIELD_LINE:
        return strtoul(value, NULL, 10) == report->line;
    case FIELD_FUNCTION:
        return pattern_matches(value, report->function);
    case FIELD_SHADER:
        return pattern_matches_hash(value, report->shader_hash) ||
               pattern_matches_path(value, report->context.shader_name);
    case FIELD_WORD:
        return strtoul(value, NULL, 10) == report->fault.word_offset;
    case FIELD_COMMAND:
        return pattern_matches(value, report->context.command);
    case FIELD_CALLER:
        return has_caller(value, report);
    case FIELD_SOURCE:
        return has_source(value, report);
    default:
        return pattern_matches(value, report->message);
    }
}

bool suppressions_match(struct suppressions *suppressions, const spvsan_report *report)
{
    bool matched = false;
    array_foreach(entry, &suppressions->entries) {
        bool holds = entry->kinds & SPVSAN_KIND_BIT(report->fault.kind);
        for (enum suppression_field field = 0; holds && field < FIELD_COUNT; field++)
            holds = !entry->fields[field] || condition_holds(field, entry->fields[field], report);
        suppressions->used_count += holds && !entry->used;
        entry->used |= holds;
        matched |= holds;
    }
    return matched;
}

/* ---- Writing ---- */

/* The format has no escapes: a character that it cannot hold becomes a star, which matches it. */
static void add_value(struct text *text, const char *value)
{
    const char *quote = strpbrk(value, BLANKS) ? "\"" : "";
    text_add(text, quote);
    while (*value) {
        const char *start = value;
        uint32_t character = utf8_next(&value);
        if (character == '"' || character == UTF8_REPLACEMENT || utf8_is_control(character))
            text_add(text, "*");
        else
            text_add_bytes(text, start, (size_t)(value - start));
    }
    text_add(text, quote);
}

void add_suppression(struct text *text, const struct suppression *entry)
{
    if (entry->kinds == SPVSAN_KINDS_ALL)
        text_add(text, "all");
    else
        add_kinds(text, entry->kinds, ",");
    for (enum suppression_field field = 0; field < FIELD_COUNT; field++) {
        if (entry->fields[field]) {
            text_printf(text, " %s=", field_names[field]);
            add_value(text, entry->fields[field]);
        }
    }
}

/* As narrow as the report allows, and by what survives edits to other lines, and building in another folder. */
static void add_suppression_of(struct text *text, const spvsan_report *report)
{
    struct suppression entry = {SPVSAN_KIND_BIT(report->fault.kind)};
    struct text code = {0};
    char number[16];
    char hash[HASH_TEXT_SIZE];
    if (report->file && report->line) {
        const char *relative = platform_path_below_here(report->file);
        entry.fields[FIELD_FILE] = relative ? relative : report->file;
        add_code(&code, report->source_line ? report->source_line : "");
        entry.fields[code.length ? FIELD_SOURCE : FIELD_LINE] = code.length ? text_string(&code) : number;
        entry.fields[FIELD_FUNCTION] = code.length ? report->function : NULL;
        entry.fields[FIELD_CALLER] = report->stack_count > 1 ? report->stack[1].function : NULL;
        snprintf(number, sizeof number, "%" PRIu32, report->line);
    } else if (report->shader_hash) {
        entry.fields[FIELD_SHADER] = hash;
        entry.fields[FIELD_WORD] = report->fault.word_offset ? number : NULL;
        snprintf(hash, sizeof hash, HASH_FORMAT, report->shader_hash);
        snprintf(number, sizeof number, "%" PRIu32, report->fault.word_offset);
    } else if (report->context.command && report->fault.kind != SPVSAN_KIND_UNCHECKED) {
        entry.fields[FIELD_COMMAND] = report->context.command;
    } else {
        entry.fields[FIELD_MESSAGE] = report->message;
    }
    add_suppression(text, &entry);
    text_free(&code);
}

/* False if the set had it already. */
static bool remember_line(struct map *known, const char *line, struct text *text)
{
    uint64_t key = hash_bytes(line, strlen(line), 0);
    if (map_get(known, key))
        return false;
    text->failed |= !map_put(known, key, known);
    return true;
}

int suppressions_extend_file(const char *path, const struct collection *reports)
{
    void *old = NULL;
    size_t size = 0;
    int error = platform_is_regular_file(path) ? platform_read_file(path, SUPPRESSIONS_FILE_LIMIT, &old, &size) : 0;
    if (error)
        return error;
    struct text text = {0};
    text_add_bytes(&text, old, size);
    if (size == 0)
        text_add(&text,
                 "# spvsan suppressions: a kind, then conditions that must all hold.\nversion " FORMAT_VERSION "\n");
    else if (((char *)old)[size - 1] != '\n')
        text_add(&text, "\n");

    struct map known = {0};
    struct lines lines = {old};
    for (char *line; old && (line = lines_next(&lines));)
        remember_line(&known, trim_blanks(line), &text);
    struct text entry = {0};
    array_foreach(item, &reports->items) {
        if ((*item)->suppressed || is_printed_line(&(*item)->report->fault))
            continue;
        text_clear(&entry);
        add_suppression_of(&entry, (*item)->report);
        text.failed |= entry.failed;
        if (remember_line(&known, text_string(&entry), &text))
            text_printf(&text, "%s\n", text_string(&entry));
    }
    error = text.failed ? ENOMEM : platform_replace_file(path, text.bytes, text.length);
    text_free(&entry);
    text_free(&text);
    map_free(&known);
    free(old);
    return error;
}
