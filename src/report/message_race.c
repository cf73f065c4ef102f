/* The words for a memory-race. */
#include "analysis/calls.h"
#include "analysis/operations.h"
#include "report/message.h"
#include "sites/tracking.h"
#include <inttypes.h>

static const char *whose(uint32_t other, spvsan_stage stage)
{
    if (other & OTHER_IN_COMMAND)
        return other & OTHER_IN_GROUP || !(STAGE_BIT(stage) & WORKGROUP_STAGES)
                   ? "another invocation of the same command"
                   : "another workgroup of the same command";
    if (other & OTHER_IN_ANOTHER_QUEUE)
        return other & OTHER_IS_TRANSFER ? "a transfer on another queue" : "a command on another queue";
    return other & OTHER_IS_TRANSFER ? "a transfer" : "another command";
}

static const char *stage_flag(spvsan_stage stage)
{
    static const char *const names[SPVSAN_STAGE_COUNT] = {
        [SPVSAN_STAGE_VERTEX] = "VERTEX",
        [SPVSAN_STAGE_TESS_CONTROL] = "TESSELLATION_CONTROL",
        [SPVSAN_STAGE_TESS_EVALUATION] = "TESSELLATION_EVALUATION",
        [SPVSAN_STAGE_GEOMETRY] = "GEOMETRY",
        [SPVSAN_STAGE_FRAGMENT] = "FRAGMENT",
        [SPVSAN_STAGE_COMPUTE] = "COMPUTE",
        [SPVSAN_STAGE_TASK] = "TASK",
        [SPVSAN_STAGE_MESH] = "MESH",
    };
    return stage < SPVSAN_STAGE_COUNT && names[stage] ? names[stage] : "RAY_TRACING";
}

static void add_remedy(struct text *note, uint32_t other, bool writes, spvsan_stage stage)
{
    if (other & OTHER_IN_GROUP && STAGE_BIT(stage) & WORKGROUP_STAGES)
        text_add(note, "a barrier() after a memory barrier is missing between them");
    else if (other & OTHER_IN_COMMAND)
        text_add(note, "no barrier orders these: give each its own memory, use atomics, or split the command");
    else if (other & OTHER_IN_ANOTHER_QUEUE)
        text_add(note, "a semaphore or a fence is missing between the two submits");
    else
        text_printf(note, "a pipeline barrier is missing between %s_%s in %s and SHADER_%s in the %s_SHADER stage",
                    other & OTHER_IS_TRANSFER ? "TRANSFER" : "SHADER", other & OTHER_WRITES ? "WRITE" : "READ",
                    other & OTHER_IS_TRANSFER ? "the TRANSFER stage" : "the other command's stage",
                    writes ? "WRITE" : "READ", stage_flag(stage));
}

void explain_race(const struct evidence *evidence, struct explanation *explanation)
{
    const struct site_hit *hit = evidence->hit;
    struct text *text = &explanation->message;
    bool writes = hit->site.flags & SITE_WRITES;
    text_printf(text, "this %s ", writes ? "write" : "read");
    if (hit_knows(hit, OPERAND_INDEX))
        text_printf(text, "at offset %" PRIu32 " ", hit->operands[OPERAND_INDEX]);
    text_add(text, hit->site.flags & SITE_HAS_BINDING ? "of " : "through a pointer");
    if (hit->site.flags & SITE_HAS_BINDING)
        add_subject(text, evidence, true);
    if (!hit_knows(hit, OPERAND_LIMIT)) {
        text_add(text, " races with another access");
        return;
    }
    uint32_t other = hit->operands[OPERAND_LIMIT];
    text_printf(text, " races with a %s by %s", other & OTHER_WRITES ? "write" : "read",
                whose(other, evidence->report->fault.stage));
    add_remedy(&explanation->note, other, writes, evidence->report->fault.stage);
}
