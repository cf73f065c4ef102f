/* The subcommands, each defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct command run_command;
extern const struct command instrument_command;
extern const struct command decode_command;
extern const struct command legalize_command;
extern const struct command inspect_command;
