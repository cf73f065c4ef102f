#include "cli/table.h"

#include "base/utf8.h"

#include <string.h>

enum {
    MAX_COLUMNS = 8,
    MAX_WIDTH = 64, /* A longer cell pushes only its own row aside. */
    GUTTER = 2,
};

static void PRINTF_LIKE(2, 0) add_to_cell(struct table *table, const char *format, va_list values)
{
    struct text raw = {0};
    text_vprintf(&raw, format, values);
    text_add_printable(&table->cells, text_string(&raw));
    table->cells.failed |= raw.failed;
    text_free(&raw);
}

void table_cell(struct table *table, const char *format, ...)
{
    if (table->cell_count++)
        text_add_bytes(&table->cells, "", 1);
    va_list values;
    va_start(values, format);
    add_to_cell(table, format, values);
    va_end(values);
}

void table_name(struct table *table, const char *name)
{
    table_cell(table, "%s", name ? name : "-");
}

void table_append(struct table *table, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    add_to_cell(table, format, values);
    va_end(values);
}

struct table table_begin(const char *title, const char *headings)
{
    struct table table = {title};
    for (size_t length; *headings && table.columns < MAX_COLUMNS; headings += length + (headings[length] == '|')) {
        length = strcspn(headings, "|");
        table_cell(&table, "%.*s", (int)length, headings);
        table.columns++;
    }
    return table;
}

static size_t count_characters(const char *cell)
{
    size_t count = 0;
    for (; *cell; count++)
        utf8_next(&cell);
    return count;
}

static void add_rows(const struct table *table, struct text *text)
{
    size_t widths[MAX_COLUMNS] = {0};
    const char *cell = text_string(&table->cells);
    for (size_t i = 0; i < table->cell_count; i++, cell += strlen(cell) + 1)
        widths[i % table->columns] = MAX(widths[i % table->columns], MIN(count_characters(cell), MAX_WIDTH));
    cell = text_string(&table->cells);
    for (size_t i = 0; i < table->cell_count; i++, cell += strlen(cell) + 1) {
        size_t column = i % table->columns;
        text_printf(text, "%*s%s", GUTTER, "", cell);
        if (column + 1 == table->columns)
            text_add(text, "\n");
        else
            text_printf(text, "%*s", (int)(widths[column] - MIN(count_characters(cell), widths[column])), "");
    }
}

void table_end(struct table *table, struct text *text)
{
    text->failed |= table->cells.failed;
    if (!text->failed && table->cell_count > table->columns) {
        text_printf(text, "\n%s\n", table->title);
        add_rows(table, text);
    }
    text_free(&table->cells);
}
