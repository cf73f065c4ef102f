/* Reading names that a user typed, on the command line or in a setting. */
#ifndef BASE_CHOICES_H
#define BASE_CHOICES_H

#include <spvsan/common.h>

/* Finds what a misspelt word most likely meant. Set `word` and `length`, offer every valid name, and read `best`. */
struct nearest {
    const char *word;
    size_t length;
    const char *best; /* NULL until a name is offered. */
    size_t distance;  /* 0 if `best` is the word, letter case aside. */
};

void nearest_offer(struct nearest *search, const char *name);

/* Reads kinds, or "all", separated by commas or blanks. The error for an unknown one names the nearest. */
spvsan_status kinds_parse(const char *list, spvsan_kinds *kinds, spvsan_error *error);

/* The default kinds with the user's choices applied, in which "all" yields to a kind that is named. Disabling all
 * keeps `unchecked`, which is no check but the lack of one. */
spvsan_kinds kinds_choose(spvsan_kinds enabled, spvsan_kinds disabled);

spvsan_status stage_parse(const char *name, spvsan_stage *stage, spvsan_error *error);

#endif
