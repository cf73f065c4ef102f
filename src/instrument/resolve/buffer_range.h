/* Whether an access stays inside its descriptor's range. What can be is worked out at entry. */
#pragma once

#include "instrument/log/fault_sites.h"
#include "instrument/resolve/byte_range.h"

struct buffer_access {
    struct pass *pass;
    struct ir_builder *b;
    const struct access *access;
    const struct descriptor *descriptor;
    bool may_overstate; /* A quicker test will do, which may find an overrun where there is none. */

    /* Filled in by buffer_is_overrun(). */
    struct byte_offset offset;
    ir_id size;
    ir_id range; /* 0 where no index chooses the descriptor, since it is then used only at entry. */
};

/* A descriptor that is known at compile time counts as empty if it is unusable. */
ir_id buffer_is_overrun(struct buffer_access *use);

/* Then puts in a fault what RULE_BUFFER needs. */
void buffer_describe(const struct buffer_access *use, struct fault *fault);
