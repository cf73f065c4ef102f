/* Makes a shader's writes to the log visible to the host, which a fence or an event alone does not. */
#pragma once

#include "layer/state/commands/command_buffer.h"

void show_log_to_host(struct command_buffer *commands);

/* Before the driver gets the command. */
void command_buffer_begin_query(struct command_buffer *commands, VkQueryPool pool);
void command_buffer_end_query(struct command_buffer *commands, VkQueryPool pool);
