/* Checks indirect arguments with a compute shader, since only the GPU can read them at the right time.
 *
 * A dispatch or a trace has the shader run just before it, and then takes a copy of its arguments that the shader has
 * emptied if they are bad. No dispatch may go inside a render pass, so one goes before it, with a list of jobs that
 * is filled in as passes are recorded, up to the next barrier. Draws keep their own arguments, and are made conditional on the verdict. */
#pragma once

#include "layer/state/commands/command_buffer.h"

/* ---- The device (indirect.c) ---- */

bool indirect_create(struct device *device);
void indirect_destroy(struct device *device);

/* ---- Buffers (indirect_buffers.c) ---- */

/* The driver's calls, changed so that every indirect buffer has a device address. */
VkResult indirect_create_buffer(struct device *device, const VkBufferCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkBuffer *buffer);
VkResult indirect_allocate_memory(struct device *device, const VkMemoryAllocateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDeviceMemory *memory);

/* ---- Recording (indirect_passes.c) ---- */

void indirect_begin_commands(struct command_buffer *commands, const VkCommandBufferBeginInfo *info);
void indirect_end_commands(struct command_buffer *commands);

/* Before a render pass that is not resumed. `pass` is null for dynamic rendering. */
void indirect_begin_pass(struct command_buffer *commands, VkRenderPass pass);
/* After the driver has ended one. */
void indirect_end_pass(struct command_buffer *commands);
void indirect_execute(struct command_buffer *commands, const struct command_buffer *secondary);

/* Behind an event, the host may write arguments while a render pass runs. */
void indirect_wait_for_event(struct command_buffer *commands);

void indirect_note_barrier(struct command_buffer *commands, uint32_t memory_count, uint32_t buffer_count);

/* Returns whether it is an indirect buffer. `info` is a copy, whose chain may then point into the arena. */
bool indirect_adjust_buffer(struct device *device, struct arena *arena, VkBufferCreateInfo *info);
