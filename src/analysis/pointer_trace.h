/* Follows every pointer and handle of a module to where it comes from. */
#pragma once

#include "analysis/pointer.h"

struct pointers *pointers_trace(struct ir_module *module, const struct call_graph *calls);
