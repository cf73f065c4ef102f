#include "layer/checks/invalid_opcodes.h"

#include <spvsan/legalize.h>
#include <stdio.h>

static void report(struct reporter *reporter, const spvsan_instrument_params *params,
                   const spvsan_report_context *context, const spvsan_illegal_instruction *instruction, bool replaced)
{
    char message[sizeof(spvsan_error)];
    snprintf(message, sizeof message, "%s %s%s%s", instruction->location.opcode, instruction->rule,
             replaced ? ", and was " : "", replaced ? instruction->replacement : "");
    spvsan_finding finding = {
        .fault = {SPVSAN_KIND_INVALID_OPCODE, SPVSAN_SEVERITY_ERROR, instruction->stage,
                  instruction->location.word_offset},
        .message = message,
        .vuid = instruction->vuid,
        .words = params->words,
        .word_count = params->word_count,
    };
    reporter_finding(reporter, &finding, 0, context);
}

struct adoption {
    const spvsan_legalized *result;
    spvsan_instrument_params *params;
};

static void adopt(struct arena *arena, void *data)
{
    struct adoption *adoption = data;
    adoption->params->words =
        arena_copy(arena, adoption->result->words, adoption->result->word_count, sizeof(uint32_t));
    adoption->params->word_count = adoption->result->word_count;
}

void invalid_opcodes_check(struct arena *arena, struct reporter *reporter, spvsan_instrument_params *params,
                           const spvsan_report_context *context)
{
    bool replace = reporter_settings(reporter)->legalize;
    bool wanted = params->checks & SPVSAN_KIND_BIT(SPVSAN_KIND_INVALID_OPCODE);
    if (!replace && !wanted)
        return;

    spvsan_legalize_params search = {params->words, params->word_count, params->entry_point, params->stage, !replace};
    spvsan_legalized *result;
    spvsan_status status = spvsan_legalize(&search, &result, NULL);
    if (status == SPVSAN_OK) {
        for (uint32_t i = 0; wanted && i < result->instruction_count; i++)
            report(reporter, params, context, &result->instructions[i], result->words);
        if (result->words)
            status = arena_try(arena, adopt, &(struct adoption){result, params}, NULL);
        spvsan_legalized_destroy(result);
    }
    /* The instrumenter meets any other failure too, and says why. */
    if (status == SPVSAN_ERROR_MEMORY)
        arena_fail(arena, status, "out of memory");
}
