/* Rewrites the stages of one pipeline's create info. */
#pragma once

#include "base/array.h"
#include "layer/core/registry.h"

struct pipeline_job {
    struct device *device;
    struct arena *arena; /* Holds what the rewritten create info points to. */
    const char *command;
    VkStructureType type;
    const void *original;
    void *rewritten; /* Room for the create info that goes to the driver. */
    struct stage_set *stage_set;

    struct code *codes;            /* What the driver gets for each stage; NULL if all run as written. */
    bool changed;                  /* The driver gets some code that is not the application's. */
    ARRAY(VkShaderModule) modules; /* Made for this pipeline alone. */
};

/* Fills in `rewritten` and `stage_set`. With a refusal, or if checking fails, every stage runs as written and is
 * reported. False if there is no memory even for that. */
bool pipeline_job_prepare(struct pipeline_job *job, const char *refusal);

/* Frees what only the driver's create call needed. */
void pipeline_job_finish(struct pipeline_job *job);

/* Gives a copy of one of its stages other code. Only inside arena_try(). */
void pipeline_job_set_code(struct pipeline_job *job, VkPipelineShaderStageCreateInfo *stage, struct code code);
