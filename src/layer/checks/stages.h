/* Instruments one stage of a pipeline or a shader object. */
#pragma once

#include "layer/checks/consumers.h"
#include "layer/state/pipelines/stage_sets.h"

#include <spvsan/report.h>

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
    struct consumers consumers;
    bool can_be_robust;
    bool early_fragment_tests;
    const char *refusal; /* If set, why the stage has to run as written. */
    spvsan_report_context context;
};

/* Every shader passes through here. Returns the code for the driver, valid until stage_set_register(). That is the
 * source's own if there is nothing to check, or if it cannot be checked, which is then reported. Only inside
 * arena_try(). */
struct code stage_check(struct arena *arena, struct device *device, struct stage_set *stage_set,
                        const struct stage_source *source);
/* Notes a stage that runs as written, and reports it with the source's refusal. Needs no memory. */
void stage_leave_unchecked(struct device *device, struct stage_set *stage_set, const struct stage_source *source);
/* What the device's features define, with a pipeline's or stage's own choice, which may be NULL, on top. */
uint32_t robustness_of(const struct device *device, const VkPipelineRobustnessCreateInfo *choice);
