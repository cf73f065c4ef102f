/* The second half of pointers_trace(): which sources, and so which variables, reach each join. */
#pragma once

#include "analysis/pointer.h"

/* Adds the join if it is new. */
struct join *join_at(struct pointers *pointers, ir_id id);

/* Whether `pointer` leads to a private or local variable's pointer or handle. It may be NULL. */
bool holds_one_pointer(const struct pointer *pointer);

/* Once every pointer has been traced. */
void joins_link(struct pointers *pointers, const struct call_graph *calls);
