/* Debug labels. They may open and close in different command buffers, so a command's own are only the innermost. */
#pragma once

#include "base/array.h"

/* Open labels, outermost first, each with its terminator. Starts as all zeros. With no memory, labels are left out. */
struct label_stack {
    ARRAY(char) bytes;
};

void label_stack_push(struct label_stack *stack, const char *name);
void label_stack_pop(struct label_stack *stack);
void label_stack_append(struct label_stack *stack, const struct label_stack *inner);

struct label {
    uint32_t parent;
    uint32_t name;   /* An offset into the names, or NO_LABEL_NAME. */
    uint32_t closed; /* How many of the labels from outside the command buffer have been closed. */
};
#define NO_LABEL_NAME UINT32_MAX

/* Every state that one command buffer's labels have been in. A state is an index into `states` plus one; 0 is the one
 * at the start. Starts as all zeros. */
struct label_history {
    ARRAY(struct label) states;
    struct label_stack names;
    uint32_t current;
};

/* Turns the labels at the start of a command buffer into those at one of its states. */
void label_history_apply(const struct label_history *history, uint32_t state, struct label_stack *stack);

void label_history_begin(struct label_history *history, const char *name);
void label_history_end(struct label_history *history);
void label_history_reset(struct label_history *history);
void label_history_free(struct label_history *history);

/* The labels of one command, as a report wants them. Starts as all zeros. */
struct label_list {
    struct label_stack stack;
    ARRAY(const char *) names;
};

/* From those that were open at the start of its command buffer, and its state in that buffer's history. */
void label_list_make(struct label_list *list, const struct label_stack *outer, const struct label_history *history,
                     uint32_t state);
void label_list_free(struct label_list *list);
