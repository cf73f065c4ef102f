/* Keeps the early depth test of a fragment shader that can discard, which the log's stores would cost it.
 *
 * Where a pipeline writes neither depth nor stencil, one form with early tests draws in its place. Where it writes depth,
 * early tests would write that of discarded fragments, so it draws twice: first with a fragment shader that contains
 * faults and logs none, and then, writing nothing, with one that logs those of the fragments that are not hidden.
 * A query would see the difference, so inside one the application's own pipeline draws. */
#pragma once

#include "layer/checks/pipeline_stages.h"
#include "layer/state/commands/command_buffer.h"

/* For a graphics pipeline that the driver has just made. Without them it is only slower, so a failure is no error. */
void early_forms_make(struct pipeline_job *job, VkPipelineCache cache);

bool early_forms_bind(struct command_buffer *commands, uint32_t round);

/* Whether a draw is to be recorded once more, counting from 0. Binds the pipeline for it. */
static inline bool draws_again(struct command_buffer *commands, uint32_t round)
{
    return commands->points[POINT_GRAPHICS].needs->early_forms[0] ? early_forms_bind(commands, round) : round == 0;
}
