/* Checks indirect arguments with a compute shader, since only the GPU can read them at the right time.
 *
 * A dispatch or a trace has the shader run just before it, and then takes a copy of its arguments that the shader has
 * emptied if they are bad. No dispatch may go inside a render pass, so one goes before each, with a list of jobs that
 * is filled in as the pass is recorded. Its draws keep their own arguments, and are made conditional on the verdict. */
#ifndef LAYER_INDIRECT_H
#define LAYER_INDIRECT_H

#include "base/array.h"
#include "layer/checks/indirect_job.h"
#include "layer/device.h"

struct command_buffer;

typedef ARRAY(struct indirect_job) job_list;

/* A command buffer's. */
struct indirect_state {
    struct indirect_list *list; /* That the current render pass's jobs belong to, in GPU memory. */
    job_list jobs;
    /* A secondary's draws in its caller's render pass, which come before any pass of its own. */
    bool inherits;
    job_list inherited;
    const char *obstacle; /* Why there is neither list. */

    uint32_t active_queries;
    bool conditional; /* The application's conditional rendering is, or may be, active. */
};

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
void indirect_state_free(struct indirect_state *state);

/* Before a render pass that is not resumed. `pass` is null for dynamic rendering. */
void indirect_begin_pass(struct command_buffer *commands, VkRenderPass pass);
void indirect_execute(struct command_buffer *commands, const struct command_buffer *secondary);

#endif
