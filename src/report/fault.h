/* A record's operands as the numbers of a report. */
#pragma once

#include "sites/site.h"

#include <spvsan/report.h>

/* As spvsan_fault_read(), and gives the hit that the fault was read from. */
bool fault_read(const spvsan_shader *shader, const spvsan_log_record *record, struct site_hit *hit,
                spvsan_fault *fault);

static inline bool hit_knows(const struct site_hit *hit, uint32_t operand)
{
    return hit->known_operands >> operand & 1;
}

/* The shader could tell only that the byte offset is 4 GiB or more. */
static inline bool hit_offset_overflowed(const struct site_hit *hit)
{
    return hit->site.scale == 1 && hit->operands[OPERAND_INDEX] == UINT32_MAX && !(hit->site.flags & SITE_SIGNED_INDEX);
}
