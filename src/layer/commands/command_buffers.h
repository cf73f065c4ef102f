/* What the layer knows of a command buffer. The thread that records it needs no lock. */
#ifndef LAYER_COMMAND_BUFFERS_H
#define LAYER_COMMAND_BUFFERS_H

#include "layer/checks/indirect.h"
#include "layer/checks/vertex_input.h"
#include "layer/commands/heaps.h"
#include "report/labels.h"
#include "layer/commands/push_constants.h"
#include "layer/commands/records.h"

enum point {
    POINT_GRAPHICS,
    POINT_COMPUTE,
    POINT_RAYS,
    POINT_OTHER, /* Whose shaders are never checked. */
    POINT_COUNT
};

struct bound_set {
    struct set_table table;
    uint64_t prefix; /* Of the layout that it was bound with: see struct layout_set. */
};

struct bind_point {
    const struct needs *needs; /* NULL while those of the shader objects have to be gathered. */
    uint64_t pipeline;
    VkShaderStageFlags shader_stages; /* Those with a shader object. */
    const struct program *shaders[STAGE_BITS];
    struct needs gathered;

    uint32_t set_count; /* Sets from here on are unbound, whatever `sets` has. */
    struct bound_set sets[SPVSAN_MAX_SETS];

    struct push_descriptors pushed;
    uint32_t pushed_set;
    bool push_pending; /* The pushed set's table has yet to be written. */
};

struct execution {
    VkCommandBuffer secondary;
    uint32_t label;
};

struct command_buffer {
    VkCommandBuffer handle;
    struct device *device;
    struct record_arena records;
    struct push_constants push;
    struct bound_heaps heaps;
    struct label_history labels;
    ARRAY(struct execution) executions;

    uint32_t command_count;
    bool several_draws; /* Set for the next command alone, if it may make more than one draw. */
    /* These three include the secondaries. */
    uint64_t checked_count;
    uint64_t unchecked_count;
    bool uses_tables;

    bool primary;
    bool needs_barrier; /* The log may have been written since the last barrier for the host. */
    bool begins_rendering;
    bool has_begun_pass;  /* Of any sort. */
    VkQueryPool outer_query; /* Of one that may have to end with the command buffer. */
    bool suspended; /* It ends in a suspended render pass, where no barrier may go. */
    bool failed;    /* There was no memory for a record, so it must not run. */

    /* As of its latest submission, and under the records' lock. */
    uint64_t serial;
    struct label_stack outer_labels;
    struct block *saved, *saved_labels;

    struct command_buffer *next_in_pool, **link_in_pool;
    struct bind_point points[POINT_COUNT];
    VkShaderEXT compute_shader;
    struct vertex_state vertices;
    struct indirect_state indirect;
};

/* Of every device, so that a command finds its state in one step. */
extern struct handle_table command_buffers;

/* NULL only on a device that is not checked. */
static inline struct command_buffer *command_buffer_of(VkCommandBuffer handle)
{
    return handle_get(&command_buffers, (uintptr_t)handle);
}

/* For the pools that the application leaves behind. */
void command_buffers_destroy(struct device *device);

/* Before the driver gets the command. */
void command_buffer_begin_query(struct command_buffer *commands, VkQueryPool pool);
void command_buffer_end_query(struct command_buffer *commands, VkQueryPool pool);

#endif
