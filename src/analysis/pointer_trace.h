/* Follows every pointer and handle of a module to where it comes from. */
#ifndef ANALYSIS_POINTER_TRACE_H
#define ANALYSIS_POINTER_TRACE_H

#include "analysis/pointer.h"

struct pointers *pointers_trace(struct ir_module *module, const struct call_graph *calls);

#endif
