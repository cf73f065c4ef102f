/* Copies functions from a module of spvsan's own, with all that they use. They may use no global variable. */
#pragma once

#include "spirv/builder.h"

struct ir_library {
    struct ir_module *from, *to;
    ir_id *ids; /* By id in `from`: its copy, or 0. */
};

struct ir_library ir_library_open(struct ir_module *to, const uint32_t *words, size_t word_count);
/* Calls the function with that name in GLSL, whose parameters are all `const`. */
ir_id ir_library_call(struct ir_library *library, struct ir_builder *b, const char *name, const ir_id *arguments,
                      size_t count);
