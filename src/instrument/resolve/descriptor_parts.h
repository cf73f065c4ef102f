/* What the descriptor_*.c files share. */
#pragma once

#include "instrument/resolve/descriptor.h"

/* The descriptor that an index chose. */
struct choice {
    struct ir_inst *place;
    ir_id entry; /* State and size. In an untracked set, 0. */
    ir_id state;
    ir_id is_bad; /* For every access of the variable. */
    ir_id kinds;  /* The state's low bits. */
};

/* ---- descriptor_binding.c ---- */

/* For a pointer that reaches a join, and so has to have one. */
struct descriptor descriptor_of_source(struct pass *pass, const struct pointer *pointer);
/* Whether the index is a constant that the array's type allows. */
bool descriptor_is_declared_element(const struct pass *pass, const struct index_step *step);

/* ---- descriptor_table.c ---- */

/* The state and size of an element that is known at compile time. */
ir_id table_static_entry(struct pass *pass, struct ir_builder *b, uint32_t location, uint32_t element);
/* A uvec3: the address of a binding's array in its table, and its count. */
ir_id table_array_at(struct pass *pass, struct ir_builder *b, uint32_t location);
ir_id table_array_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);
/* The element that the host last made valid; it may since have gone. */
ir_id table_latest_element(struct pass *pass, struct ir_builder *b, uint32_t location);
/* The state and size of an element of such an array. */
ir_id table_entry(struct pass *pass, struct ir_builder *b, ir_id array, ir_id element);

/* ---- descriptor_state.c ---- */

/* NULL if no index chooses the descriptor at run time. */
const struct choice *descriptor_choice(struct pass *pass, const struct descriptor *descriptor);
