/* The device's limits on the arguments of each indirect command. */
#pragma once

#include "layer/checks/indirect_job.h"
#include "layer/state/commands/command_buffer.h"
#include "report/indirect.h"

/* A task with the form's limits and the size of its arguments, for the state that is bound. */
struct arguments_task indirect_form_task(const struct command_buffer *commands, enum indirect_form form);
