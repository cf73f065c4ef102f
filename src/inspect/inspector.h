/* What the parts of spvsan_inspect() share. Each part fills its own lists of the reflection. */
#pragma once

#include "analysis/constants.h"
#include "spirv/source.h"

#include <spvsan/inspect.h>

struct inspector {
    spvsan_reflection *reflection;
    struct ir_module *module;
    const struct source_map *source;
    const struct constants *constants;
    uint32_t *stages; /* By id: the STAGE_BITs of the code that uses it. */
};

void inspect_resources(const struct inspector *inspector);
void inspect_push_constants(const struct inspector *inspector);
void inspect_built_ins(const struct inspector *inspector);
void inspect_atomics(const struct inspector *inspector);

/* "bool", "int", "uint" or "float". */
const char *inspect_scalar_name(const struct ir_module *module, const struct ir_inst *type);
