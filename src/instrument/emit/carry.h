/* Takes what a check must know of a pointer or handle across a join (see analysis/pointer.h). Shaders do not recurse,
 * so one private variable for each join and fact is enough, and no function changes its type. */
#pragma once

#include "instrument/core/pass.h"

/* Emits one fact about `pointer` at `b`. For a pointer that itself comes from a join, it calls carried(). */
typedef ir_id (*fact_function)(struct pass *pass, struct ir_builder *b, const struct pointer *pointer);

/* The fact, of the given type, about whichever source arrived where `pointer` begins. */
ir_id carried(struct pass *pass, const struct pointer *pointer, ir_id type, fact_function fact);

/* Where a receiver takes its facts, before anything can pass new ones to the same join. */
struct ir_builder carry_arrival(struct pass *pass, struct ir_inst *receiver);

/* Once every check has run: has each source pass on the facts that were asked for. */
void carry_finish(struct pass *pass);
