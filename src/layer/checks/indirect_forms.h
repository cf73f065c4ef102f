/* The device's limits on the arguments of each indirect command. */
#pragma once

#include "layer/checks/indirect_job.h"
#include "layer/state/commands/command_buffer.h"
#include "report/indirect.h"

/* A job with the form's limits and the size of its arguments, for the state that is bound. */
struct indirect_job indirect_form_job(const struct command_buffer *commands, enum indirect_form form);
