/* What the files behind indirect.h share. */
#pragma once

#include "layer/checks/indirect_job.h"
#include "layer/state/commands/command_buffer.h"

#include <stdatomic.h>

enum indirect_pipeline {
    PIPELINE_OF_ARGUMENTS,
    PIPELINE_OF_ITEMS,
    PIPELINE_COUNT
};

struct indirect {
    atomic_bool enabled;
    bool passes_lack_compute; /* Some queue family can draw and not dispatch. */
    atomic_bool has_buffers;  /* Until it has, a render pass costs nothing. */

    struct mutex lock; /* For making the pipeline. */
    bool broken;
    _Atomic VkPipeline pipelines[PIPELINE_COUNT];
};

/* Makes the pipeline on first use. False, which is reported, if that fails. */
bool indirect_make_ready(struct device *device, enum indirect_pipeline which);
/* Why the shader cannot be dispatched at this point of a command buffer, or NULL. */
const char *indirect_obstacle(struct command_buffer *commands, enum indirect_pipeline which);

/* Room in the command buffer's records. NULL, which is reported, if there is none. */
void *indirect_take(struct command_buffer *commands, size_t size, uint64_t *address);

/* The buffer and offset of what indirect_take() last returned. */
VkBuffer indirect_taken_buffer(const struct command_buffer *commands, uint64_t address, VkDeviceSize *offset);

/* Records the shader's dispatch, and puts back the application's state. Returns its list, which is empty and may be
 * filled in until the command buffer ends; NULL if there is no memory. */
struct indirect_list *indirect_dispatch(struct command_buffer *commands, enum indirect_pipeline which,
                                        bool has_one_job);

/* Returns the copy of the jobs; NULL if there is no memory. */
struct indirect_job *indirect_fill(struct command_buffer *commands, struct indirect_list *list,
                                   const struct indirect_job *jobs, size_t count);

/* For a draw in the current render pass. False, which is reported, if it will not be checked. */
bool indirect_add_to_pass(struct command_buffer *commands, const struct indirect_job *job);

/* Lets reports name the job's command, and has the host wait for the log. */
void indirect_identify(struct command_buffer *commands, uint32_t command_id, uint32_t shader, struct indirect_job *job);

/* ---- Jobs with items (indirect_lists.c) ---- */

/* If not, that is reported. */
bool indirect_can_check_items(struct command_buffer *commands);
/* Starts a command's jobs, and gives one that has no items yet. False, which is reported, if it will not be checked. */
bool indirect_begin_items(struct command_buffer *commands, const char *name, struct indirect_job *job);
/* Splits a job into as many as its items need, and returns how many. */
uint32_t indirect_add_items(struct command_buffer *commands, struct indirect_job job);
void indirect_end_items(struct command_buffer *commands);

/* The address of memory that lasts as long as the recording, in the last of `scratch`. 0, which is reported, if there is none. */
uint64_t indirect_scratch(struct command_buffer *commands, uint64_t size);
