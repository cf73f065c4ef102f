/* What the layer gives indirect.comp, which has the same structures. Its root is the address of a struct indirect_list. */
#pragma once

#include "report/indirect_rules.h"

#include <stdint.h>

enum {
    INDIRECT_LIST_ROW = 1024 /* Workgroups along x. */
};

/* One command's arguments, and the rules that apply. */
struct indirect_job {
    uint64_t arguments;
    uint64_t count; /* The address of a word that may lower `draw_count`, or 0. */
    /* The verdict is a copy of some words, the last three of which are zero if a rule is broken. A source of 0 stands
     * for a word that is 1. */
    uint64_t source;
    uint64_t copy;
    uint32_t copied_words;

    uint32_t command;
    uint32_t identity;  /* For the bucket's `shader`. */
    uint32_t first_key; /* That of rule 0. */
    uint32_t draw_count;
    uint32_t stride;                       /* In words. */
    uint32_t last_word;                    /* Of one draw's arguments. */
    uint32_t highest[INDIRECT_RULE_COUNT]; /* By rule. UINT32_MAX turns it off. */
};

struct indirect_list {
    uint32_t groups[3]; /* For the shader's own dispatch. */
    uint32_t job_count;
    uint64_t jobs;
    uint64_t log;
};
