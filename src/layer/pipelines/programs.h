/* A program is a pipeline or a shader object: some shaders, and what they need from each command that runs them. */
#ifndef LAYER_PROGRAMS_H
#define LAYER_PROGRAMS_H

#include "base/array.h"
#include "layer/pipelines/pipeline_layouts.h"
#include "layer/pipelines/shaders.h"

struct needs {
    VkShaderStageFlags stages;
    bool root;             /* A command record. */
    bool unchecked;        /* Some stage should have been checked, and runs as written. */
    bool reaches_root;     /* Some stage's push-constant range has the bytes where the root goes... */
    bool reads_root_bytes; /* ...and its code was not rewritten to find them elsewhere. */
    bool independent_sets; /* The layout has that flag. */
    bool heaps;            /* The stages use descriptor heaps, and so push data. */
    uint64_t root_slots;   /* Where they look for the root: see heap_stages.h. */
    uint64_t mapped_slots; /* What their mappings read. */
    uint32_t shaders[COMMAND_SHADERS]; /* The ids of the first few; then zeros. */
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
struct program {
    struct needs needs;
    ARRAY(struct shader *) shaders;
    struct vertex_input *vertex_input; /* Of a pipeline; may be NULL. */
    ARRAY(uint8_t) binary;             /* What the application gets when it asks for one: see saved_shaders.h. */
};

/* One stage, as the application gave it. */
struct stage_source {
    const uint32_t *words; /* NULL if there was no memory to keep them. */
    size_t word_count;
    VkShaderStageFlagBits stage;
    const char *entry_point;
    const VkSpecializationInfo *specialization;
    const struct pipeline_layout *layout; /* NULL with descriptor heaps. */
    bool heaps;
    const void *chain;     /* With heaps, it has the mappings. */
    uint64_t mapped_slots; /* What those of all the stages that are made together read. */
    uint32_t robustness;   /* SPVSAN_ROBUST_* bits. */
    uint32_t pipeline;     /* SPVSAN_PIPELINE_* bits. */
    bool early_fragment_tests;
    const char *refusal; /* If set, why the stage has to run as written. */
    spvsan_report_context context;
};

struct code {
    const uint32_t *words;
    size_t word_count;
};

/* Every shader passes through here. Returns the code for the driver, valid until program_register(). That is the
 * source's own if there is nothing to check, or if it cannot be checked, which is then reported. Only inside
 * arena_try(). */
struct code program_add_stage(struct arena *arena, struct device *device, struct program *program,
                              const struct stage_source *source);

/* Notes a stage that runs as written, and reports it with the source's refusal. Needs no memory. */
void program_add_unchecked(struct device *device, struct program *program, const struct stage_source *source);

/* False if there is no memory. */
bool program_add_library(struct device *device, struct program *program, const struct program *library);

/* Takes the program, and keeps it for the handle that the driver made from its code. False if there is no memory. */
bool program_register(struct device *device, struct handle_table *table, uint64_t key, struct program *program);

/* Takes out every stage. */
void program_clear(struct device *device, struct program *program);

/* NULL is allowed. */
void program_free(struct device *device, struct program *program);

/* For the pipelines and shader objects that the application leaves behind. */
void programs_destroy(struct device *device);

/* What the device's features define, with a pipeline's or stage's own choice, which may be NULL, on top. */
uint32_t robustness_of(const struct device *device, const VkPipelineRobustnessCreateInfo *choice);

#endif
