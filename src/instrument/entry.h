/* Entry points: choosing one, and giving each a start and an end of spvsan's own. */
#ifndef INSTRUMENT_ENTRY_H
#define INSTRUMENT_ENTRY_H

#include "instrument/pass.h"

/* Removes the entry points that the parameters do not ask for. */
void entry_select(struct pass *pass);

/* Makes each entry point a new function that prepares the checks, calls the old one, and writes the log. */
void entry_wrap(struct pass *pass);

/* A uvec4: the `invocation` and `stage` of a spvsan_log_record. */
ir_id entry_invocation(struct pass *pass, struct ir_builder *b);

/* In a fragment shader. */
ir_id entry_is_helper(struct pass *pass, struct ir_builder *b);

/* Asks for early fragment tests where the shader had them before it gained the log's stores. */
void entry_keep_early_tests(struct pass *pass);

#endif
