/* The edits that legalizing makes to a module. A function is given by its OpFunction, since a copy is in no table. */
#pragma once

#include "legalize/rules.h"

struct legalize_editor {
    struct ir_module *module;
    struct map patterns; /* By type: its 0xDEADBEEF constant. */
    struct map entered;  /* The copies that an entry point starts in. */
};

/* Puts a copy, with new ids and the same names and decorations, after the function. */
struct ir_inst *legalize_copy_function(struct ir_module *module, const struct ir_function *function);

/* Makes an entry point start in a copy of its function, with the same execution modes. */
void legalize_move_entry_point(struct legalize_editor *editor, const struct ir_entry_point *entry, ir_id copy);

/* `replacements` maps the ids of callees to the OpFunction to call instead, and gains the replaced results. */
void legalize_replace(struct legalize_editor *editor, struct ir_inst *function, stage_rules against,
                      struct map *replacements);

/* What legalize_replace() does to this instruction, in words. */
const char *legalize_replacement_text(const struct ir_module *module, const struct ir_inst *inst);
