/* Finds lines in the source text that a module embeds, numbered as the compiler numbered them. */
#pragma once

#include "base/array.h"
#include "base/map.h"

struct source_piece {
    const char *file; /* NULL if the piece continues the one before. */
    const char *text;
};

struct source_lines {
    ARRAY(struct source_piece) pieces;
    /* Bytes left to index. Many pieces can name one long string, so their total is not bounded by the module. */
    size_t budget;
    struct map by_position; /* Filled by the first search, in its arena. */
    bool indexed;
};

/* NULL if no embedded line has this position, or if #line directives gave it to several. */
const char *source_lines_find(struct source_lines *lines, const char *file, uint32_t line);
