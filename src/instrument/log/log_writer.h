/* The code that counts one fault in the log, and appends its record the first time. */
#pragma once

#include "instrument/core/pass.h"

#include <spvsan/layout.h>

struct log_writer {
    struct pass *pass;
    ir_id invocation;
    ir_id command;
    ir_id log;
    ir_id capacity;
    ir_id positions; /* 0 unless they are logged. */
};

/* One fault on its way to the log. */
struct log_entry {
    ir_id key;
    ir_id has_operands;
    ir_id operands[SPVSAN_RECORD_OPERANDS];
    ir_id descriptor; /* State, size and count. */
};

/* `invocation` is a uvec4, as in spvsan_log_record. */
struct log_writer log_writer_open(struct pass *pass, struct ir_builder *b, ir_id invocation);

/* Tries the entry's bucket of that number. Returns whether the entry is dealt with. */
ir_id log_writer_probe(const struct log_writer *writer, struct ir_builder *b, const struct log_entry *entry,
                       ir_id probe);
