/* What the files behind indirect.h share. */
#pragma once

#include "layer/checks/indirect_job.h"
#include "layer/state/commands/command_buffer.h"

#include <stdatomic.h>

struct indirect {
    atomic_bool enabled;
    bool passes_lack_compute; /* Some queue family can draw and not dispatch. */
    atomic_bool has_buffers;  /* Until it has, a render pass costs nothing. */

    struct mutex lock; /* For making the pipeline. */
    bool broken;
    _Atomic VkPipeline pipeline;
};

/* Makes the pipeline on first use. False, which is reported, if that fails. */
bool indirect_make_ready(struct device *device);
/* Why the shader cannot be dispatched at this point of a command buffer, or NULL. */
const char *indirect_obstacle(struct command_buffer *commands);

/* Room in the command buffer's records. NULL, which is reported, if there is none. */
void *indirect_take(struct command_buffer *commands, size_t size, uint64_t *address);

/* The buffer and offset of what indirect_take() last returned. */
VkBuffer indirect_taken_buffer(const struct command_buffer *commands, uint64_t address, VkDeviceSize *offset);

/* Records the shader's dispatch, and puts back the application's state. Returns its list, which is empty and may be
 * filled in until the command buffer ends; NULL if there is no memory. */
struct indirect_list *indirect_dispatch(struct command_buffer *commands, bool has_one_job);

/* Returns the copy of the jobs; NULL if there is no memory. */
struct indirect_job *indirect_fill(struct command_buffer *commands, struct indirect_list *list,
                                   const struct indirect_job *jobs, size_t count);

/* For a draw in the current render pass. False, which is reported, if it will not be checked. */
bool indirect_add_to_pass(struct command_buffer *commands, const struct indirect_job *job);
