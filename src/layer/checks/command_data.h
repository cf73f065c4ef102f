#pragma once

#include "layer/state/commands/command_buffer.h"

/* What the shaders at a bind point need. */
const struct needs *command_needs(struct command_buffer *commands, enum point point);

/* Every draw, dispatch and trace passes through here before the driver gets it. `name` is a static string. Once the
 * command buffer has been recorded before, this takes no lock and allocates nothing. */
void command_prepare(struct command_buffer *commands, enum point point, const struct needs *needs, const char *name);

/* What a report needs to name the command that was just prepared, whether or not it has a record. */
uint32_t command_id(struct command_buffer *commands, enum point point, const char *name);

/* The same for a command that runs no shader, and has no number. */
uint32_t command_id_of_other(struct command_buffer *commands, const char *name);
