/* Copies what names a command buffer's commands into the device's state, for when its work is cut short. */
#pragma once

#include "layer/state/commands/command_buffer.h"

/* Once it is recorded. With no memory, its commands go unnamed. */
void commands_save(struct command_buffer *commands);
/* When its `serial` and `outer_labels` have been set. */
void commands_save_submission(struct command_buffer *commands, uint32_t queue_slot);
void commands_forget(struct command_buffer *commands);
