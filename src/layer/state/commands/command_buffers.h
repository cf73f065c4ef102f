/* The lives of command buffers and their pools. */
#pragma once

#include "layer/state/commands/command_buffer.h"

struct command_pool;

/* Of every device, so that a command finds its state in one step. */
extern struct handle_table command_buffers;

/* NULL only on a device that is not checked. */
static inline struct command_buffer *command_buffer_of(VkCommandBuffer handle)
{
    return handle_get(&command_buffers, (uintptr_t)handle);
}

/* For the pools that the application leaves behind. */
void command_buffers_destroy(struct device *device);

/* Call it once the log has been read. False if there is no memory. */
bool command_buffer_begin(struct command_buffer *commands);

/* Once it is recorded, lets reports find its commands. */
void command_buffer_seal(struct command_buffer *commands);

void command_buffer_free(struct command_buffer *commands);

/* False if there is no memory. */
bool command_buffer_add(struct device *device, struct command_pool *pool, VkCommandBuffer handle, bool primary);

/* With its command buffers. The pool may be NULL. */
void command_pool_free(void *data, void *object);

/* Made on first use. NULL if there is no memory. */
struct command_pool *command_pool_of(struct device *device, VkCommandPool handle);

void command_pool_add(struct device *device, VkCommandPool handle, uint32_t family);
