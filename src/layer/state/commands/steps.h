/* What a command buffer does with memory, kept as steps for layer/state/memory. These do nothing unless that is on. */
#pragma once

#include "layer/state/commands/command_buffer.h"

void steps_add(struct command_buffer *commands, struct step step);
void steps_execute(struct command_buffer *commands, const struct command_buffer *secondary);

void steps_barrier(struct command_buffer *commands, bool has_writes);
void steps_transition(struct command_buffer *commands, struct image_part part, VkImageLayout from, VkImageLayout to);
void steps_dependency(struct command_buffer *commands, const VkDependencyInfo *info);

void steps_buffer_transfer(struct command_buffer *commands, const char *name, bool writes, VkBuffer buffer,
                           VkDeviceSize offset, VkDeviceSize size);
/* Only one that covers whole layers is compared with the accesses of shaders. */
void steps_image_transfer(struct command_buffer *commands, const char *name, bool writes, struct image_part part,
                          VkOffset3D offset, VkExtent3D extent);

void steps_begin_pass(struct command_buffer *commands, const VkRenderPassBeginInfo *info);
void steps_begin_rendering(struct command_buffer *commands, const VkRenderingInfo *info);
void steps_next_subpass(struct command_buffer *commands);
void steps_end_pass(struct command_buffer *commands);
