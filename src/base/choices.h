/* Reading names that a user typed, on the command line or in a setting. */
#pragma once

#include <spvsan/common.h>

/* Finds what a misspelt word most likely meant. Set `word` and `length`, offer every valid name, and read `best`. */
struct nearest {
    const char *word;
    size_t length;
    const char *best; /* NULL until a name is offered. */
    size_t distance;  /* 0 if `best` is the word, letter case aside. */
};

void nearest_offer(struct nearest *search, const char *name);
/* The error for an unknown `what`, which names the nearest. */
spvsan_status nearest_refuse(const char *what, const struct nearest *search, spvsan_error *error);

spvsan_status stage_parse(const char *name, spvsan_stage *stage, spvsan_error *error);
