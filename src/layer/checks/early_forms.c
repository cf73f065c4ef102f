#include "layer/checks/early_forms.h"
#include "layer/core/chain.h"
#include "layer/output/reporter.h"
#include "layer/state/pipelines/pipeline_info.h"
#include "layer/state/resources/render_passes.h"
#include "spirv/builder.h"
#include <stdlib.h>
#include <string.h>

struct forms {
    struct pipeline_job *job;
    VkPipelineCache cache;
    const VkGraphicsPipelineCreateInfo *given;
    const VkPipelineColorBlendStateCreateInfo *blend; /* NULL without color attachments. */
    VkPipeline made[2];
    uint32_t *words; /* The last module written, which is not in the arena. */
};

enum form {
    EARLY_ALONE,   /* In place of the pipeline. */
    EARLY_DRAWING, /* The first of two, whose fragment shader does not log. */
    EARLY_LOGGING, /* The second, where nothing else does. */
};

/* ---- Which pipelines qualify ---- */

static bool has_dynamic(const VkGraphicsPipelineCreateInfo *info, const VkDynamicState *states, size_t count)
{
    while (count && !pipeline_is_dynamic(info, states[count - 1]))
        count--;
    return count;
}

static bool keeps_stencil(const VkStencilOpState *face)
{
    return face->failOp == VK_STENCIL_OP_KEEP && face->passOp == VK_STENCIL_OP_KEEP &&
           face->depthFailOp == VK_STENCIL_OP_KEEP;
}

static bool writes_stencil(const VkPipelineDepthStencilStateCreateInfo *tests)
{
    return tests->stencilTestEnable && !(keeps_stencil(&tests->front) && keeps_stencil(&tests->back));
}

static bool changes_depth(const VkPipelineDepthStencilStateCreateInfo *tests)
{
    return tests->depthWriteEnable && tests->depthCompareOp != VK_COMPARE_OP_EQUAL;
}

/* The comparison that a fragment passes against its own depth, or "never" if nearer and farther mean nothing. */
static VkCompareOp inclusive(VkCompareOp op)
{
    return op == VK_COMPARE_OP_LESS || op == VK_COMPARE_OP_LESS_OR_EQUAL         ? VK_COMPARE_OP_LESS_OR_EQUAL
           : op == VK_COMPARE_OP_GREATER || op == VK_COMPARE_OP_GREATER_OR_EQUAL ? VK_COMPARE_OP_GREATER_OR_EQUAL
                                                                                 : VK_COMPARE_OP_NEVER;
}

/* Whether it is whole, has a depth test that is known now, and has a fragment shader that would gain. */
static bool would_gain(const struct pipeline_job *job)
{
    static const VkDynamicState of_tests[] = {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE,
                                              VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE,
                                              VK_DYNAMIC_STATE_STENCIL_OP};
    const VkPipelineCreateFlags2 unfit = VK_PIPELINE_CREATE_2_LIBRARY_BIT_KHR | VK_PIPELINE_CREATE_2_DERIVATIVE_BIT |
                                         VK_PIPELINE_CREATE_2_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;
    const VkGraphicsPipelineCreateInfo *graphics = job->rewritten;
    struct pipeline_info info = pipeline_info_of(job->type, job->rewritten);
    bool misses_tests = false;
    for (uint32_t i = 0; job->codes && i < info.stage_count; i++)
        misses_tests |= job->codes[i].info && job->codes[i].info->misses_early_tests;
    return misses_tests && !(info.flags & unfit) && !(info.libraries && info.libraries->libraryCount) &&
           !job->device->features.generated_commands && !reporter_settings(device_reporter(job->device))->unoptimized &&
           pipeline_has_depth(job->device, graphics) && !has_dynamic(graphics, of_tests, COUNT_OF(of_tests)) &&
           graphics->pDepthStencilState && graphics->pDepthStencilState->depthTestEnable;
}

/* A second draw must repeat no effect, and must reach every fragment that has left a trace in the image. */
static bool can_draw_twice(const struct forms *forms)
{
    static const VkDynamicState of_output[] = {
        VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT,
        VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT, VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE};
    const VkPipelineDepthStencilStateCreateInfo *tests = forms->given->pDepthStencilState;
    bool tests_stencil = tests->stencilTestEnable && (tests->front.compareOp != VK_COMPARE_OP_ALWAYS ||
                                                      tests->back.compareOp != VK_COMPARE_OP_ALWAYS);
    if (has_dynamic(forms->given, of_output, COUNT_OF(of_output)) ||
        inclusive(tests->depthCompareOp) == VK_COMPARE_OP_NEVER || tests->depthBoundsTestEnable ||
        (tests_stencil && writes_stencil(tests)) || (forms->blend && forms->blend->logicOpEnable))
        return false;
    for (uint32_t i = 0; forms->blend && i < forms->blend->attachmentCount; i++) {
        if (forms->blend->pAttachments[i].blendEnable)
            return false;
    }
    for (uint32_t i = 0; i < forms->given->stageCount; i++) {
        if (!forms->job->codes[i].info || !forms->job->codes[i].info->is_repeatable)
            return false;
    }
    return true;
}

/* ---- Making the forms ---- */

/* Has it log under early tests, or not log at all. */
static void edit_stage(struct forms *forms, VkPipelineShaderStageCreateInfo *stage, struct code code, bool logs)
{
    struct pipeline_job *job = forms->job;
    struct ir_module *module = ir_read(job->arena, code.words, code.word_count);
    if (logs) {
        struct ir_builder b = ir_before(module, &module->markers[IR_EXECUTION_MODES + 1]);
        ir_emit(&b, SpvOpExecutionMode, 0, module->entry_points.items[0].function->begin->id,
                SpvExecutionModeEarlyFragmentTests);
    }
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (!logs && inst->op == SpvOpFunctionCall && inst->operands[0] == code.info->log_function)
            ir_unlink(inst);
    }
    free(forms->words);
    forms->words = NULL;
    code.words = forms->words = ir_write(module, &code.word_count);
    code.words = arena_copy(job->arena, code.words, code.word_count, sizeof *code.words);
    pipeline_job_set_code(job, stage, code);
}

static void mask_writes(const struct forms *forms, VkGraphicsPipelineCreateInfo *info)
{
    struct arena *arena = forms->job->arena;
    VkPipelineDepthStencilStateCreateInfo *tests = arena_copy(arena, info->pDepthStencilState, 1, sizeof *tests);
    tests->stencilTestEnable = tests->stencilTestEnable && !writes_stencil(tests);
    tests->depthWriteEnable = VK_FALSE;
    tests->depthCompareOp = inclusive(tests->depthCompareOp);
    info->pDepthStencilState = tests;
    if (!forms->blend)
        return;
    VkPipelineColorBlendStateCreateInfo *blend = arena_copy(arena, forms->blend, 1, sizeof *blend);
    blend->pAttachments = arena_new(arena, VkPipelineColorBlendAttachmentState, blend->attachmentCount);
    info->pColorBlendState = blend;
}

static VkPipeline make_form(struct forms *forms, enum form form)
{
    struct pipeline_job *job = forms->job;
    VkGraphicsPipelineCreateInfo info = *forms->given;
    VkPipelineShaderStageCreateInfo *stages = arena_copy(job->arena, info.pStages, info.stageCount, sizeof *stages);
    info.pStages = stages;
    chain_remove(job->arena, &info, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
    for (uint32_t i = 0; i < info.stageCount; i++) {
        if (stages[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT)
            edit_stage(forms, &stages[i], job->codes[i], form != EARLY_DRAWING);
        else if (form == EARLY_LOGGING && job->codes[i].info->log_function)
            edit_stage(forms, &stages[i], job->codes[i], false);
    }
    if (form == EARLY_LOGGING)
        mask_writes(forms, &info);
    VkPipeline made = VK_NULL_HANDLE;
    if (job->device->next.CreateGraphicsPipelines(job->device->handle, forms->cache, 1, &info, NULL, &made) !=
        VK_SUCCESS)
        arena_fail(job->arena, SPVSAN_ERROR_UNSUPPORTED, "the driver refused it");
    return made;
}

static void make_forms(struct arena *arena, void *data)
{
    (void)arena;
    struct forms *forms = data;
    const VkPipelineDepthStencilStateCreateInfo *tests = forms->given->pDepthStencilState;
    if (!changes_depth(tests) && !writes_stencil(tests)) {
        forms->made[0] = make_form(forms, EARLY_ALONE);
    } else if (changes_depth(tests) && can_draw_twice(forms)) {
        forms->made[0] = make_form(forms, EARLY_DRAWING);
        forms->made[1] = make_form(forms, EARLY_LOGGING);
        reporter_blind_spot(device_reporter(forms->job->device),
                            "an alpha-tested fragment that its own draw covers later is contained, but not reported "
                            "without --unoptimized");
    }
}

void early_forms_make(struct pipeline_job *job, VkPipelineCache cache)
{
    if (job->type != VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO || !would_gain(job))
        return;
    struct forms forms = {job, cache, job->rewritten};
    for (uint32_t i = 0; i < job->device->properties.limits.maxColorAttachments; i++) {
        if (pipeline_color_format(job->device, forms.given, i))
            forms.blend = forms.given->pColorBlendState;
    }
    if (arena_try(job->arena, make_forms, &forms, NULL) == SPVSAN_OK)
        memcpy(job->stage_set->needs.early_forms, forms.made, sizeof forms.made);
    else if (forms.made[0])
        job->device->next.DestroyPipeline(job->device->handle, forms.made[0], NULL);
    free(forms.words);
}

/* ---- Drawing ---- */

bool early_forms_bind(struct command_buffer *commands, uint32_t round)
{
    struct bind_point *point = &commands->points[POINT_GRAPHICS];
    const VkPipeline own[2] = {(VkPipeline)point->pipeline};
    const VkPipeline *forms =
        commands->indirect.active_queries || commands->inherits_occlusion ? own : point->needs->early_forms;
    if (round == COUNT_OF(own) || !forms[round])
        return false;
    if (forms[round] != point->driver_pipeline)
        commands->device->next.CmdBindPipeline(commands->handle, VK_PIPELINE_BIND_POINT_GRAPHICS, forms[round]);
    point->driver_pipeline = forms[round];
    return true;
}
