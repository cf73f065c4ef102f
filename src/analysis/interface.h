/* Where the leaves of a stage's inputs and outputs lie, and which of them a stage reads. */
#pragma once

#include "analysis/leaves.h"
#include <spvsan/instrument.h>

#define NO_LOCATION UINT32_MAX

struct interface_slot {
    uint32_t location;
    uint32_t component;
    SpvBuiltIn built_in; /* SpvBuiltInMax for none. */
};

/* Of a variable that may have an element for each vertex or primitive, which all get the same. */
struct interface_slot interface_slot_of(struct leaves *leaves, const struct ir_inst *variable, spvsan_stage stage,
                                        uint32_t leaf);

/* Sets a bit for each component of each location that an entry point may read. */
void interface_inputs_read(struct ir_module *module, const char *entry_point, spvsan_stage stage,
                           uint8_t components[SPVSAN_MAX_LOCATIONS]);
