#include "spirv/source_lines.h"

#include "base/hash.h"
#include "base/strings.h"

#include <string.h>

static const char blanks[] = " \t";

struct line {
    const char *text; /* NULL if lines that differ share the position. */
};

struct cursor {
    uint64_t file;
    uint32_t line;
};

/* Leaves backslashes out, since only some compilers double them in a #line directive. */
static uint64_t hash_file_name(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        if (name[i] != '\\')
            hash = hash_bytes(&name[i], 1, hash);
    }
    return hash;
}

static uint64_t key_of(struct cursor cursor)
{
    return hash_bytes(&cursor.line, sizeof cursor.line, cursor.file);
}

/* `directive` is what follows the '#'. */
static void follow_directive(const char *directive, struct cursor *cursor)
{
    directive += strspn(directive, blanks);
    if (strncmp(directive, "line", 4) != 0)
        return;
    char *rest = NULL;
    unsigned long line = strtoul(directive + 4, &rest, 10);
    if (rest == directive + 4)
        return;
    cursor->line = (uint32_t)line;
    rest += strspn(rest, blanks);
    if (*rest == '"')
        cursor->file = hash_file_name(rest + 1, strcspn(rest + 1, "\""));
}

/* Lines that hold no code are left out, so a preamble of comments and directives claims no position. */
static void index_line(struct map *by_position, const char *text, struct cursor *cursor)
{
    uint64_t key = key_of(*cursor);
    const char *start = text + strspn(text, blanks);
    cursor->line++;
    if (*start == '#')
        follow_directive(start + 1, cursor);
    if (*start == '#' || !*start || strncmp(start, "//", 2) == 0)
        return;
    struct line *line = map_get(by_position, key);
    if (!line)
        map_put(by_position, key, arena_copy(by_position->arena, &(struct line){text}, 1, sizeof *line));
    else if (line->text && strcmp(line->text, text) != 0)
        line->text = NULL;
}

static void index_text(struct map *by_position, const char *file, char *text)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct cursor cursor = {hash_file_name(file, strlen(file)), 1};
    while (*text) {
        /* Not only at the start: a compiler may have put its preamble before the mark. */
        if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
            text += strlen(byte_order_mark);
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        index_line(by_position, text, &cursor);
        text = next;
    }
}

static void index_pieces(struct source_lines *lines)
{
    struct arena *arena = lines->by_position.arena;
    for (size_t first = 0, end = 0; first < lines->pieces.count; first = end) {
        const struct source_piece *pieces = lines->pieces.items;
        const char *file = pieces[first].file ? pieces[first].file : "";
        size_t size = strlen(file) + 1;
        for (end = first; end == first || (end < lines->pieces.count && !pieces[end].file); end++) {
            size += strlen(pieces[end].text);
            if (size > lines->budget)
                return;
        }
        lines->budget -= size;
        char *text = arena_new(arena, char, size);
        char *tail = text;
        for (size_t i = first; i < end; i++)
            tail = copy_string(tail, pieces[i].text);
        index_text(&lines->by_position, file, text);
    }
}

const char *source_lines_find(struct source_lines *lines, const char *file, uint32_t line)
{
    if (!lines->indexed)
        index_pieces(lines);
    lines->indexed = true;
    const struct line *found =
        map_get(&lines->by_position, key_of((struct cursor){hash_file_name(file, strlen(file)), line}));
    return found ? found->text : NULL;
}
