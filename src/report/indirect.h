/* The rules on indirect arguments. The layer's own shader tests them, and logs a broken one as a checked shader would:
 *
 *   the bucket's shader    tells commands apart
 *   key                    INDIRECT_FIRST_KEY + form * INDIRECT_KEYS_PER_FORM + rule
 *   operands               three values and their limit
 *   invocation[0]          the draw */
#pragma once

#include "base/text.h"
#include "report/indirect_rules.h"
#include <spvsan/report.h>

enum indirect_form {
    FORM_DRAW,
    FORM_DRAW_COUNT,
    FORM_INDEXED,
    FORM_INDEXED_COUNT,
    FORM_MESH,
    FORM_MESH_COUNT,
    FORM_TASK, /* The same two commands, with a task shader. */
    FORM_TASK_COUNT,
    FORM_NVIDIA_MESH,
    FORM_NVIDIA_MESH_COUNT,
    FORM_DISPATCH,
    FORM_TRACE,
    FORM_TRACE_2,
    FORM_COUNT
};

const char *indirect_form_command(enum indirect_form form);

bool is_indirect_record(const spvsan_log_record *record);
/* For such an entry. The finding's message is in `text`. */
spvsan_finding indirect_finding(const spvsan_log_entry *entry, struct text *text);

/* ---- indirect_data.c ---- */

/* Its key is DATA_FIRST_KEY plus the rule, and invocation[0] the item. */
bool is_data_record(const spvsan_log_record *record);
/* Returns the VUID. */
const char *describe_data_record(const spvsan_log_record *record, struct text *text);
