/* Text files as people save them: with any line ends, and perhaps a byte-order mark. */
#pragma once

#include <stdint.h>

/* Set `rest` to the file's terminated contents, which the walk cuts into lines. */
struct lines {
    char *rest;
    uint32_t number; /* Of the line last returned, from 1. */
};

/* Without its line end. NULL after the last. */
char *lines_next(struct lines *lines);

/* Cuts the blanks off both ends. */
char *trim_blanks(char *string);
