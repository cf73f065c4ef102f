/* A stage set is what a pipeline or a shader object holds: some shaders, and what they need from each command that runs them. */
#pragma once

#include "layer/state/pipelines/pipeline_layouts.h"

struct needs {
    VkShaderStageFlags stages;
    bool root;                         /* A command record. */
    bool unchecked;                    /* Some stage should have been checked, and runs as written. */
    bool reaches_root;                 /* Some stage's push-constant range has the bytes where the root goes... */
    bool reads_root_bytes;             /* ...and its code was not rewritten to find them elsewhere. */
    bool independent_sets;             /* The layout has that flag. */
    bool heaps;                        /* The stages use descriptor heaps, and so push data. */
    uint64_t root_slots;               /* Where they look for the root: see heap_stages.h. */
    uint64_t mapped_slots;             /* What their mappings read. */
    uint32_t shaders[COMMAND_SHADERS]; /* The ids of the first few; then zeros. */
    uint64_t robust_sets;              /* As in spvsan_shader_info. */
    uint64_t buffer_sets;              /* Likewise. */
    struct pipeline_layout *layout;    /* With robust sets, one that has them all. The stage set holds a reference. */
    VkPipeline early_forms[2]; /* What draws in its place, if anything: see early_forms.h. The stage set owns them. */
    uint32_t moved_push_bytes;
    uint64_t vertex_inputs; /* As in spvsan_shader_info. */
    uint32_t table_count;   /* Sets up to the last whose table is read. */
    uint32_t set_count;     /* Sets in the layout. */
    uint32_t binding_counts[SPVSAN_MAX_SETS];
    struct push_span spans[STAGE_BITS];
};

void needs_merge(struct needs *needs, const struct needs *other);

/* Linked parts can want different things in the root's bytes. The root wins, so the user has to know. */
void needs_report_conflict(struct device *device, const struct needs *needs);

/* Immutable once the application has its handle. */
struct stage_set {
    struct needs needs;
    ARRAY(struct shader *) shaders;
    struct vertex_input *vertex_input; /* Of a pipeline; may be NULL. */
    ARRAY(uint8_t) binary;             /* What the application gets when it asks for one: see saved_shaders.h. */
};

struct code {
    const uint32_t *words;
    size_t word_count;
    bool is_robust;                 /* It needs robustBufferAccess2. */
    uint32_t workgroup_size[3];     /* Zeros if unknown. */
    const spvsan_shader_info *info; /* NULL if it was not instrumented. */
};

/* False if there is no memory. */
bool stage_set_add_library(struct device *device, struct stage_set *stage_set, const struct stage_set *library);

/* Takes the stage set, and keeps it for the handle that the driver made from its code. False if there is no memory. */
bool stage_set_register(struct device *device, struct handle_table *table, uint64_t key, struct stage_set *stage_set);

/* Takes out every stage. */
void stage_set_clear(struct device *device, struct stage_set *stage_set);

/* NULL is allowed. */
void stage_set_free(struct device *device, struct stage_set *stage_set);

/* For the pipelines and shader objects that the application leaves behind. */
void stage_sets_destroy(struct device *device);

/* Keeps its id, if it is among the first few. */
void needs_add_shader(struct needs *needs, uint32_t id);

/* SPVSAN_STAGE_NONE for one that is unknown. */
spvsan_stage shader_stage_of(VkShaderStageFlagBits stage);
