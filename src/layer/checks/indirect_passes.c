/* Which dispatch of the shader, if any, may judge a command: the latest, provided that the arguments cannot have changed
 * since. They can only at an event, or at a barrier or dependency on buffers. */
#include "layer/checks/indirect.h"

#include "layer/checks/indirect_device.h"
#include "layer/core/chain.h"
#include "layer/output/reporter.h"
#include "layer/state/resources/render_passes.h"

static const char resumed[] = "indirect draws are not checked in a render pass that another command buffer began";
static const char fed[] = "indirect draws are not checked in a render pass that can change their arguments";

/* Where a render pass's dependencies let arguments change. */
enum {
    FEEDS_ON_ENTRY = 1 << PASS_ENTRY,
    FEEDS_ITSELF = 1 << PASS_INSIDE,
    FEEDS_ON_EXIT = 1 << PASS_EXIT,
};

static void end_list(struct command_buffer *commands, const char *obstacle)
{
    struct indirect_state *state = &commands->indirect;
    if (state->jobs.count && state->list)
        indirect_fill(commands, state->list, state->jobs.items, state->jobs.count);
    else if (state->jobs.count)
        reporter_blind_spot(device_reporter(commands->device), obstacle);
    state->jobs.count = 0;
    state->list = NULL;
    state->is_late = false;
    state->is_current = false;
    state->inherits = false;
    state->obstacle = obstacle;
}

void indirect_begin_commands(struct command_buffer *commands, const VkCommandBufferBeginInfo *info)
{
    struct indirect_state *state = &commands->indirect;
    const VkCommandBufferInheritanceInfo *inheritance = commands->primary ? NULL : info->pInheritanceInfo;
    const VkCommandBufferInheritanceConditionalRenderingInfoEXT *conditional =
        chain_find(inheritance ? inheritance->pNext : NULL,
                   VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_CONDITIONAL_RENDERING_INFO_EXT);
    state->jobs.count = state->inherited.count = state->items.jobs.count = 0;
    state->items.is_current = false;
    end_list(commands, resumed);
    state->inherits = !commands->primary;
    state->active_queries = inheritance && inheritance->pipelineStatistics;
    commands->inherits_occlusion = inheritance && inheritance->occlusionQueryEnable;
    state->conditional = conditional && conditional->conditionalRenderingEnable;
}

void indirect_end_commands(struct command_buffer *commands)
{
    indirect_end_items(commands);
    if (commands->indirect.list || commands->indirect.is_late)
        end_list(commands, resumed);
}

void indirect_begin_pass(struct command_buffer *commands, VkRenderPass pass)
{
    struct indirect *indirect = commands->device->indirect;
    struct indirect_state *state = &commands->indirect;
    const struct render_pass *known = render_pass_of(commands->device, pass);
    uint32_t feeds = known ? known->dependencies.feeds_arguments : 0;
    if (!state->is_current || feeds & (FEEDS_ITSELF | FEEDS_ON_ENTRY)) {
        const char *obstacle = NULL;
        bool is_late = !indirect->has_buffers;
        if (indirect->passes_lack_compute)
            obstacle = "indirect draws are not checked on a device that has a graphics queue without compute";
        else if (feeds & (is_late ? FEEDS_ITSELF | FEEDS_ON_EXIT : FEEDS_ITSELF))
            obstacle = fed;
        else if (!is_late)
            obstacle = indirect_obstacle(commands, PIPELINE_OF_ARGUMENTS);
        end_list(commands, obstacle);
        state->is_late = is_late && !obstacle;
        state->list = obstacle || is_late ? NULL : indirect_dispatch(commands, PIPELINE_OF_ARGUMENTS, false);
        state->is_current = state->list && !state->conditional; /* The application's condition may skip the dispatch. */
    }
    state->is_current &= !(feeds & FEEDS_ON_EXIT);
    state->items.is_current = false;
}

/* A program without indirect buffers pays for no dispatch, so draws from the very first are judged after their pass. */
void indirect_end_pass(struct command_buffer *commands)
{
    struct indirect_state *state = &commands->indirect;
    if (!state->is_late || commands->suspended)
        return;
    const char *obstacle = state->jobs.count ? indirect_obstacle(commands, PIPELINE_OF_ARGUMENTS) : NULL;
    if (state->jobs.count && !obstacle)
        state->list = indirect_dispatch(commands, PIPELINE_OF_ARGUMENTS, false);
    end_list(commands, obstacle ? obstacle : resumed);
}

void indirect_note_barrier(struct command_buffer *commands, uint32_t memory_count, uint32_t buffer_count)
{
    commands->indirect.is_current &= !memory_count && !buffer_count;
    commands->indirect.items.is_current &= !memory_count && !buffer_count;
}

bool indirect_add_to_pass(struct command_buffer *commands, const struct indirect_job *job)
{
    struct indirect_state *state = &commands->indirect;
    job_list *jobs = state->inherits ? &state->inherited : state->list || state->is_late ? &state->jobs : NULL;
    if (jobs && array_push(jobs, *job))
        return true;
    if (jobs)
        reporter_unchecked(device_reporter(commands->device), NULL, "indirect arguments are not checked: no memory");
    else if (state->obstacle)
        reporter_blind_spot(device_reporter(commands->device), state->obstacle);
    return false;
}

void indirect_execute(struct command_buffer *commands, const struct command_buffer *secondary)
{
    array_foreach(job, &secondary->indirect.inherited) {
        if (!indirect_add_to_pass(commands, job))
            break;
    }
    commands->indirect.is_current = commands->indirect.items.is_current = false;
    if (!secondary->indirect.inherits)
        end_list(commands, secondary->begins_rendering ? resumed : fed);
}

void indirect_wait_for_event(struct command_buffer *commands)
{
    commands->indirect.items.is_current = false;
    end_list(commands, fed);
}
