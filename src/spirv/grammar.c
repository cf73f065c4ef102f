#include "spirv/grammar.h"

#include <stdlib.h>
#include <string.h>

static int compare_value(const void *wanted, const void *candidate)
{
    uint32_t value = *(const uint32_t *)wanted;
    const struct grammar_enumerant *enumerant = candidate;
    return (value > enumerant->value) - (value < enumerant->value);
}

const struct grammar_enumerant *grammar_enumerant(enum grammar_kind kind, uint32_t value)
{
    const struct grammar_kind_info *info = &grammar_kinds[kind];
    return bsearch(&value, info->enumerants, info->enumerant_count, sizeof *info->enumerants, compare_value);
}

const char *grammar_extended_name(const char *set, uint32_t number)
{
    for (const struct grammar_extended *row = grammar_extended_instructions; row->set; row++) {
        if (row->number == number && strcmp(row->set, set) == 0)
            return row->name;
    }
    return NULL;
}
