/* What the layer knows of a command buffer. The thread that records it needs no lock. */
#pragma once

#include "layer/state/commands/records.h"
#include "layer/state/memory/tracking.h"
#include "layer/state/pipelines/stage_sets.h"
#include "layer/state/pipelines/vertex_input.h"
#include "layer/state/resources/descriptors.h"
#include "layer/state/resources/render_passes.h"

#include <spvsan/layout.h>

struct indirect_job;

/* Stages that have so far been given the same values. Most programs have one group, or a few. */
struct push_group {
    VkShaderStageFlags stages;
    struct push_span written;
};

struct push_constants {
    /* Blocks of the device's size: what the driver has, as the application sees it, and then one for each group. */
    uint8_t *blocks;
    uint32_t end;          /* Of all that has been pushed. */
    uint64_t pushed_words; /* Of the first 64, for any stage. */
    uint32_t group_count;
    struct push_group groups[STAGE_BITS];
    bool root_pushed;      /* The driver's last 8 bytes are not those of the first block. */
    bool driver_unknown;   /* Nor may any of the others be. */
    bool independent_sets; /* Which of the device's push layouts is in use. */
    bool must_repeat;      /* The other has been used since the values were pushed. */
};

struct bound_heaps {
    spvsan_heap_range ranges[2]; /* As they follow a command record. */
    uint64_t addresses[2];       /* Those come next. */
    uint8_t *push_data;          /* As the application sees it.  */
    VkBindHeapInfoEXT binds[2];  /* Those of this command buffer. */
    bool inherited;
    bool in_use; /* It has bound or pushed something. */
    /* The layer's own push constants, for a shader that needs no sets, make the driver forget all this. */
    bool disturbed;
    bool is_whole;        /* The driver has every byte, as a shader whose block reaches to the root must find. */
    uint64_t overwritten; /* The slots where the driver has a root instead. */
};

/* As in spvsan_command_record. */
struct vertex_limits {
    uint8_t locations[SPVSAN_RATE_COUNT];
    uint32_t counts[SPVSAN_RATE_COUNT];
};

struct vertex_state {
    const struct vertex_input *input; /* NULL if it is unknown, or its overruns are defined. */
    uint32_t first_instance;          /* Of the draw that is being recorded; 0 if it is unknown. */
    uint32_t index_count;             /* In the index buffer; UINT32_MAX if that is unknown. */

    /* What vertex_limits() last found, and for which locations; 0 if that is out of date. */
    uint64_t locations;
    bool has_divisors;
    struct vertex_limits limits;

    uint64_t sized; /* Bit N: sizes[N] holds. */
    uint32_t dynamic_count;
    VkDeviceSize sizes[MAX_VERTEX_BINDINGS];
    uint32_t strides[MAX_VERTEX_BINDINGS];
    struct attribute dynamic[SPVSAN_MAX_VERTEX_INPUTS];
};

typedef ARRAY(struct indirect_job) job_list;

/* The jobs of builds and copies. As in struct indirect_state. */
struct items_state {
    struct indirect_list *list;
    job_list jobs;
    bool is_current;
};

/* The indirect arguments that are still to be checked. */
struct indirect_state {
    struct indirect_list *list; /* That the current render pass's jobs belong to, in GPU memory. */
    job_list jobs;
    bool is_current; /* Later passes see the same arguments as the list's dispatch. */
    /* A secondary's draws in its caller's render pass, which come before any pass of its own. */
    bool inherits;
    job_list inherited;
    const char *obstacle; /* Why there is neither list. */

    bool is_late; /* The jobs get their list after the pass. */

    struct items_state items;
    ARRAY(struct gpu_allocation) scratch;
    size_t scratch_total, scratch_left; /* The second is of the last allocation. */

    uint32_t active_queries;
    bool conditional; /* The application's conditional rendering is, or may be, active. */
};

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
    VkPipeline driver_pipeline;       /* The same, or one of its early forms. */
    VkShaderStageFlags shader_stages; /* Those with a shader object. */
    const struct stage_set *shaders[STAGE_BITS];
    struct needs gathered;

    uint32_t set_count; /* Sets from here on are unbound, whatever `sets` has. */
    struct bound_set sets[SPVSAN_MAX_SETS];
    /* Where sets are in descriptor buffers, for descriptor-contents. */
    uint64_t buffer_sets;
    uint64_t set_addresses[SPVSAN_MAX_SETS];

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
    ARRAY(uint64_t) descriptor_buffers;

    uint32_t command_count;
    bool several_draws;       /* Set for the next command alone, if it may make more than one draw. */
    uint32_t table_counts[2]; /* Likewise, for a trace: see `vertex_limits` of the command record. */
    /* These three include the secondaries. */
    uint64_t checked_count;
    uint64_t unchecked_count;
    bool uses_tables;

    bool primary;
    bool inherits_occlusion; /* Its caller may have an occlusion query open. */
    bool can_dispatch;
    bool needs_barrier; /* The log may have been written since the last barrier for the host. */
    bool begins_rendering;
    bool has_begun_pass;     /* Of any sort. */
    VkQueryPool outer_query; /* Of one that may have to end with the command buffer. */
    bool suspended;          /* It ends in a suspended render pass, where no barrier may go. */
    bool failed;             /* There was no memory for a record, so it must not run. */

    /* As of its latest submission, and under the records' lock. */
    uint64_t serial;
    uint64_t frame, submit;
    struct label_stack outer_labels;
    struct block *saved, *saved_labels;

    struct command_pool *pool;
    struct command_buffer *next_in_pool, **link_in_pool;
    /* These two, and the push constants and data, are large, and are kept only while it is being recorded. */
    struct bind_point *points;
    struct vertex_state *vertices;
    VkShaderEXT compute_shader;
    struct indirect_state indirect;

    step_list steps;
    step_list pass_end; /* What the end of the current render pass does. */
    struct pass_dependencies pass_dependencies;
    bool may_repeat; /* It may be submitted while it is pending. */
};
