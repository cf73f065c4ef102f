#include "base/choices.h"

#include "base/error.h"

#include <ctype.h>
#include <string.h>

enum {
    COMPARED_LETTERS = 63 /* Longer than any valid name. */
};

static size_t edit_distance(const char *word, size_t word_length, const char *name, size_t name_length)
{
    size_t row[COMPARED_LETTERS + 1];
    for (size_t j = 0; j <= name_length; j++)
        row[j] = j;
    for (size_t i = 0; i < word_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < name_length; j++) {
            size_t replaced = diagonal + (tolower((unsigned char)word[i]) != tolower((unsigned char)name[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], row[j + 1]) + 1);
        }
    }
    return row[name_length];
}

void nearest_offer(struct nearest *search, const char *name)
{
    size_t word_length = MIN(search->length, COMPARED_LETTERS);
    size_t name_length = MIN(strlen(name), COMPARED_LETTERS);
    size_t distance = edit_distance(search->word, word_length, name, name_length);
    /* A part of a name, such as "race", is as good as one slip. */
    for (size_t start = 0; word_length > 2 && distance > 1 && start + word_length <= name_length; start++) {
        if (edit_distance(search->word, word_length, name + start, word_length) == 0)
            distance = 1;
    }
    if (!search->best || distance < search->distance) {
        search->best = name;
        search->distance = distance;
    }
}

spvsan_status nearest_refuse(const char *what, const struct nearest *search, spvsan_error *error)
{
    return error_set(error, SPVSAN_ERROR_ARGUMENT, "unknown %s '%.*s'; did you mean '%s'?", what,
                     (int)MIN(search->length, COMPARED_LETTERS), search->word, search->best);
}

spvsan_status stage_parse(const char *name, spvsan_stage *stage, spvsan_error *error)
{
    struct nearest search = {name, strlen(name)};
    for (spvsan_stage candidate = SPVSAN_STAGE_VERTEX; candidate < SPVSAN_STAGE_COUNT; candidate++) {
        nearest_offer(&search, spvsan_stage_name(candidate));
        if (search.distance == 0) {
            *stage = candidate;
            return SPVSAN_OK;
        }
    }
    return nearest_refuse("stage", &search, error);
}
