#include "layer/checks/indirect_commands.h"

#include "layer/checks/command_data.h"
#include "layer/checks/indirect_device.h"
#include "layer/checks/indirect_forms.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/resources/resources.h"
#include <string.h>

/* A job that has the rules of a form, and reads a single structure of arguments. */
static struct indirect_job job_for(struct command_buffer *commands, enum indirect_form form, uint64_t arguments)
{
    struct indirect_job job = {TASK_ARGUMENTS, .arguments = indirect_form_task(commands, form)};
    job.arguments.arguments = arguments;
    return job;
}

static void note_command(struct command_buffer *commands, enum point point, enum indirect_form form,
                         struct indirect_job *job)
{
    indirect_identify(commands, command_id(commands, point, indirect_form_command(form)),
                      command_needs(commands, point)->shaders[0], job);
}

/* ---- Draws ---- */

/* False if the draws cannot break a rule. */
static bool describe_draws(const struct draws *draws, struct indirect_job *job)
{
    struct device *device = draws->commands->device;
    *job = job_for(draws->commands, draws->form, buffer_address(device, draws->buffer) + draws->offset);
    job->arguments.draw_count = draws->count;
    job->arguments.stride = draws->stride / sizeof(uint32_t);
    VkDeviceSize size;
    size_t draw_size = (job->arguments.last_word + 1) * sizeof(uint32_t);
    if (buffer_range_size(device, draws->buffer, draws->offset, VK_WHOLE_SIZE, &size)) {
        uint64_t room = size < draw_size ? 0 : draws->stride ? (size - draw_size) / draws->stride + 1 : UINT32_MAX;
        job->arguments.highest[INDIRECT_ROOM] = room < draws->count ? (uint32_t)room : UINT32_MAX;
    }
    if (draws->count_buffer) {
        job->arguments.count = buffer_address(device, draws->count_buffer) + draws->count_offset;
        job->arguments.highest[INDIRECT_COUNT] = device->properties.limits.maxDrawIndirectCount;
    }
    for (size_t rule = 0; rule < INDIRECT_RULE_COUNT; rule++) {
        if (job->arguments.highest[rule] != UINT32_MAX)
            return true;
    }
    return false;
}

/* The condition starts out true, so draws whose job never runs are drawn. */
static void check_draws(struct draws *draws)
{
    struct command_buffer *commands = draws->commands;
    struct device *device = commands->device;
    struct indirect_job job;
    if (!indirect_make_ready(device, PIPELINE_OF_ARGUMENTS) || !describe_draws(draws, &job))
        return;
    note_command(commands, POINT_GRAPHICS, draws->form, &job);
    job.arguments.copied_words = 1;
    uint32_t *condition = indirect_take(commands, sizeof *condition, &job.arguments.copy);
    if (!condition || !indirect_add_to_pass(commands, &job))
        return;

    *condition = 1;
    VkConditionalRenderingBeginInfoEXT info = {VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT};
    info.buffer = indirect_taken_buffer(commands, job.arguments.copy, &info.offset);
    draws->is_conditional = device->can_skip_draws && !commands->indirect.conditional && !commands->indirect.is_late;
    if (draws->is_conditional)
        device->next.CmdBeginConditionalRenderingEXT(commands->handle, &info);
    else if (commands->indirect.is_late)
        reporter_blind_spot(device_reporter(device), "an indirect draw with bad arguments is reported but not skipped "
                                                     "in a render pass that began before any indirect buffer");
    else
        reporter_blind_spot(device_reporter(device), "an indirect draw with bad arguments is reported but not skipped, "
                                                     "since conditional rendering is missing or in use");
}

struct command_buffer *begin_draws(VkCommandBuffer handle, struct draws *draws)
{
    struct command_buffer *commands = draws->commands = command_buffer_of(handle);
    const struct needs *needs = command_needs(commands, POINT_GRAPHICS);
    if ((draws->form == FORM_MESH || draws->form == FORM_MESH_COUNT) && needs->stages & VK_SHADER_STAGE_TASK_BIT_EXT)
        draws->form += FORM_TASK - FORM_MESH;
    commands->vertices->first_instance = 0;
    commands->several_draws = draws->count > 1;
    command_prepare(commands, POINT_GRAPHICS, needs, indirect_form_command(draws->form));
    if (commands->device->indirect->enabled)
        check_draws(draws);
    return commands;
}

void end_draws(const struct draws *draws)
{
    if (draws->is_conditional)
        draws->commands->device->next.CmdEndConditionalRenderingEXT(draws->commands->handle);
}

/* ---- Dispatches and traces ---- */

/* Returns the job, which still lacks its command's id; NULL if the arguments are not checked. */
static struct indirect_job *check_launch(struct command_buffer *commands, struct launch *launch)
{
    const char *obstacle = indirect_obstacle(commands, PIPELINE_OF_ARGUMENTS);
    if (launch->form != FORM_DISPATCH && commands->indirect.conditional)
        obstacle = "indirect traces are not checked under conditional rendering, which could skip only the check";
    if (obstacle) {
        reporter_blind_spot(device_reporter(commands->device), obstacle);
        return NULL;
    }
    uint64_t source =
        launch->buffer ? buffer_address(commands->device, launch->buffer) + launch->offset : launch->address;
    uint32_t lead = launch->form == FORM_TRACE_2 ? offsetof(VkTraceRaysIndirectCommand2KHR, width) : 0;
    struct indirect_job job = job_for(commands, launch->form, source + lead);
    job.arguments.source = source;
    job.arguments.copied_words = lead / sizeof(uint32_t) + 3;
    size_t size = job.arguments.copied_words * sizeof(uint32_t), spare = lead ? 2 * TRACE_RECORD_BYTES : 0;
    char *copy = indirect_take(commands, size + spare, &job.arguments.copy);
    if (!copy)
        return NULL;
    memset(copy + size, 0, spare);
    struct launch checked = {launch->form, job.arguments.copy};
    checked.buffer = indirect_taken_buffer(commands, job.arguments.copy, &checked.offset);

    struct indirect_list *list = indirect_dispatch(commands, PIPELINE_OF_ARGUMENTS, true);
    struct indirect_job *listed = list ? indirect_fill(commands, list, &job, 1) : NULL;
    if (listed)
        *launch = checked;
    return listed;
}

const struct device_dispatch *prepare_launch(VkCommandBuffer handle, struct launch *launch)
{
    struct command_buffer *commands = command_buffer_of(handle);
    enum point point = launch->form == FORM_DISPATCH ? POINT_COMPUTE : POINT_RAYS;
    struct indirect_job *job = commands->device->indirect->enabled ? check_launch(commands, launch) : NULL;
    command_prepare(commands, point, command_needs(commands, point), indirect_form_command(launch->form));
    if (job)
        note_command(commands, point, launch->form, job);
    return &commands->device->next;
}
