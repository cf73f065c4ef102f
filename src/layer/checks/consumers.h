/* Which of a stage's outputs something takes. An undefined value may go to the others. */
#pragma once

#include "layer/state/pipelines/stage_sets.h"

/* What is not known when the stage is compiled is left zero. */
struct consumers {
    struct code next; /* Of the next stage. */
    VkShaderStageFlagBits next_stage;
    const char *next_entry_point;
    bool rasterizes;
    struct device *device;
    const VkGraphicsPipelineCreateInfo *attachments; /* For a fragment shader: with write masks that hold. */
};

/* Whether `stage` comes after `own`, and before `best`, which may be 0. */
bool is_nearer_stage(VkShaderStageFlagBits own, VkShaderStageFlagBits stage, VkShaderStageFlagBits best);
void consumers_describe(const struct consumers *consumers, spvsan_instrument_params *params);
