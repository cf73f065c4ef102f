/* A titled table with aligned columns, safe for a terminal. */
#pragma once

#include "base/text.h"

struct table {
    const char *title;
    size_t columns;
    struct text cells; /* Each with a terminator. */
    size_t cell_count;
};

/* `headings` are separated by '|'. */
struct table table_begin(const char *title, const char *headings);

/* Starts the next cell, row by row. */
void table_cell(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for a string that may be NULL. */
void table_name(struct table *table, const char *name);
/* Adds to the latest cell. */
void table_append(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds the table to `text`, unless it has no rows, and frees it. */
void table_end(struct table *table, struct text *text);
