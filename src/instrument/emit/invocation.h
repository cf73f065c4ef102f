/* Which invocation is running. */
#ifndef INSTRUMENT_EMIT_INVOCATION_H
#define INSTRUMENT_EMIT_INVOCATION_H

#include "instrument/core/pass.h"

/* A uvec4: the `invocation` and `stage` of a spvsan_log_record. */
ir_id invocation_identity(struct pass *pass, struct ir_builder *b);
/* In a fragment shader. */
ir_id invocation_is_helper(struct pass *pass, struct ir_builder *b);

#endif
