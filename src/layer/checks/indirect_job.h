/* What the layer gives indirect.comp, which has the same structures. Its root is the address of a struct indirect_list. */
#pragma once

#include "layer/checks/indirect_tasks.h"
#include "report/indirect_rules.h"

#include <stdint.h>

enum {
    INDIRECT_LIST_ROW = 1024, /* Workgroups along x. */
    ITEMS_PER_JOB = 4096,
};

/* One command's arguments, and the rules that apply. */
struct arguments_task {
    uint64_t arguments;
    uint64_t count; /* The address of a word that may lower `draw_count`, or 0. */
    /* The verdict is a copy of some words, the last three of which are zero if a rule is broken. A source of 0 stands
     * for a word that is 1. */
    uint64_t source;
    uint64_t copy;
    uint32_t copied_words;

    uint32_t first_key; /* That of rule 0. */
    uint32_t draw_count;
    uint32_t stride;                       /* In words. */
    uint32_t last_word;                    /* Of one draw's arguments. */
    uint32_t highest[INDIRECT_RULE_COUNT]; /* By rule. UINT32_MAX turns it off. */
};

/* Some of the items of an array: triangles, boxes, instances, copies or texels. */
struct items_task {
    uint64_t items;
    uint64_t copy;  /* Where the command will read them, with the harmful ones made harmless; or 0. */
    uint64_t tally; /* A struct build_tally. */
    uint64_t vertices, transform;
    uint32_t first, end;
    uint32_t stride; /* In bytes. */
    uint32_t geometry;
    uint32_t details[8]; /* Each task says what they are. */
};

/* The work of one workgroup. */
struct indirect_job {
    uint32_t task;
    uint32_t command;
    uint32_t identity; /* For the bucket's `shader`. */
    uint32_t padding;
    union {
        struct arguments_task arguments;
        struct items_task items;
    };
};
_Static_assert(sizeof(struct indirect_job) == INDIRECT_JOB_BYTES, "the shader's stride");

/* What the jobs of one structure's build add up. The last of them to finish takes the sums, and leaves zeros. */
struct build_tally {
    uint64_t source, destination; /* Slots of structure_table.h; the first only for an update. */
    uint32_t flags;               /* For the destination. */
    uint32_t job_count;
    uint32_t finished;
    uint32_t sums[3];
};

struct indirect_list {
    uint32_t groups[3]; /* For the shader's own dispatch. */
    uint32_t job_count;
    uint64_t jobs;
    uint64_t context;         /* A spvsan_context. */
    uint64_t structures;      /* The table of structure_table.h, or 0. */
    uint32_t table_limits[3]; /* As in struct device_limits. */
};
