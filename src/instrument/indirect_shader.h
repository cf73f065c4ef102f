/* The compute shader that judges indirect arguments, one workgroup for each command. It knows a few shapes of rule,
 * and a job says which apply. Its root is the address of a struct indirect_list. */
#ifndef INSTRUMENT_INDIRECT_SHADER_H
#define INSTRUMENT_INDIRECT_SHADER_H

#include <spvsan/layout.h>
#include <stddef.h>

enum {
    INDIRECT_WORDS = 5,       /* In the largest structure of arguments. */
    INDIRECT_LIST_ROW = 1024, /* Workgroups along x. */
};

enum indirect_rule {
    /* From 0: that word of the arguments is above the job's `highest`. */
    INDIRECT_PRODUCT = INDIRECT_WORDS, /* Words 0 to 2. */
    INDIRECT_INDICES,                  /* A draw that is not empty uses indices from word 2, word 0 of them. */
    INDIRECT_COUNT,                    /* The stored count. */
    INDIRECT_ROOM,                     /* The number of draws. */
    INDIRECT_RULE_COUNT
};

/* Whoever counts the first hit fills in the rest. */
struct indirect_finding {
    uint32_t hits;
    uint32_t seal; /* SPVSAN_RECORD_SEAL plus the words below. */
    uint32_t command;
    uint32_t draw;
    uint32_t values[3];
    uint32_t limit;
};

struct indirect_job {
    uint64_t arguments;
    uint64_t count;    /* The address of a word that may lower `draw_count`. */
    uint64_t findings; /* The address of one for each rule. */
    uint64_t total;    /* The address of a word that counts the jobs that failed. */
    /* The verdict is a copy of some words, the last three of which are zero if a rule is broken. */
    uint64_t source;
    uint64_t copy;
    uint32_t copied_words;

    uint32_t command;
    uint32_t draw_count;
    uint32_t stride;                       /* In words. */
    uint32_t last_word;                    /* Of one draw's arguments. */
    uint32_t highest[INDIRECT_RULE_COUNT]; /* By rule. UINT32_MAX turns it off. */
    uint32_t unused[2];
};

struct indirect_list {
    uint32_t groups[3]; /* For the shader's own dispatch. */
    uint32_t job_count;
    uint64_t jobs;
    uint64_t unused;
};

/* The caller frees the module with free(). NULL if there is no memory. */
uint32_t *indirect_shader_build(uint32_t root_offset, size_t *word_count);

#endif
