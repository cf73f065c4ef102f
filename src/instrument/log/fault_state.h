/* Where an invocation keeps its faults: rows of words, which sites name by constants and the log's routine by values. */
#pragma once

#include "instrument/core/pass.h"

struct state_row {
    uint32_t first;
    uint32_t count;
};

/* On a GPU each word is a variable, since an indexed array would cost every invocation scratch memory. A CPU has that
 * memory anyway, and its compiler takes far longer over words that it tries to keep in registers. */
struct fault_state {
    uint32_t count;
    ir_id array;
    ir_id *variables;
};

/* All rows are added before the state is declared. */
struct state_row state_add_row(struct fault_state *state, uint32_t count);
void state_declare(struct pass *pass, struct fault_state *state);

/* A pointer. */
ir_id state_word(const struct fault_state *state, struct ir_builder *b, struct state_row row, uint32_t index);
struct fault_state state_of_values(struct ir_builder *b, const ir_id *values, uint32_t count);
/* The value of a word; of some word of the row, if the index is past it. */
ir_id state_pick(const struct fault_state *state, struct ir_builder *b, struct state_row row, ir_id index);
void state_clear(const struct fault_state *state, struct ir_builder *b, struct state_row row);
