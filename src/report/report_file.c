/* The JSON Lines file. A line is added as soon as a fault is seen, so that it is there whatever happens next; counts
 * go on rising, so each such line is replaced at the end. */
#include "report/results.h"

#include "base/hash.h"
#include "base/platform.h"

#include <errno.h>
#include <string.h>

uint64_t report_file_line(struct text *line, const spvsan_report *report)
{
    format_json_line(line, report);
    return line->failed ? 0 : hash_bytes(line->bytes, line->length, 0);
}

static void add_once(struct text *text, struct collected *item)
{
    if (!item->in_file && !item->suppressed)
        format_json_line(text, item->report);
    item->in_file = true;
}

static void update_lines(struct text *text, const char *old, size_t size, struct results *results)
{
    for (size_t start = 0, length = 0; start < size; start += length) {
        const char *end = memchr(old + start, '\n', size - start);
        length = end ? (size_t)(end + 1 - (old + start)) : size - start;
        struct collected *item = map_remove(&results->lines_in_file, hash_bytes(old + start, length, 0));
        if (item) {
            add_once(text, item);
        } else {
            text_add_bytes(text, old + start, length);
            text_add(text, end ? "" : "\n");
        }
    }
    array_foreach(item, &results->reports.items)
        add_once(text, *item);
}

int report_file_finish(const char *path, struct results *results)
{
    platform_file lock = PLATFORM_NO_FILE;
    void *old = NULL;
    size_t size = 0;
    int error = 0;
    bool is_stream = platform_is_stream(path);
    if (is_stream) {
        map_foreach(line, &results->lines_in_file)
            ((struct collected *)line->value)->in_file = true;
    } else {
        error = platform_open_locked(path, &lock);
        error = error ? error : platform_read_file(path, SIZE_MAX, &old, &size);
    }
    struct text text = {0};
    update_lines(&text, old, size, results);
    if (!error && text.failed)
        error = ENOMEM;
    if (!error && (is_stream || text.length != size || memcmp(text_string(&text), old, size) != 0))
        error = platform_replace_file(path, text.bytes, text.length);
    platform_close(lock);
    text_free(&text);
    free(old);
    return error;
}
