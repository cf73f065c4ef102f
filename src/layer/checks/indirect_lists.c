/* The list of jobs for commands that read arrays. One dispatch serves all of them up to the next barrier, so that the
 * check does not keep builds from overlapping. */
#include "layer/checks/command_data.h"
#include "layer/checks/indirect.h"
#include "layer/checks/indirect_device.h"
#include "layer/core/gpu_memory.h"
#include "layer/output/reporter.h"

enum {
    SCRATCH_ALIGNMENT = 256,
    SMALLEST_SCRATCH = 64 << 10,
    MOST_SCRATCH = 512 << 20, /* In one command buffer. */
};

bool indirect_can_check_items(struct command_buffer *commands)
{
    if (!commands->device->indirect->enabled)
        return false;
    const char *obstacle = !commands->can_dispatch ? "data that copies read is not checked on a queue without compute"
                           : commands->indirect.conditional
                               ? "data that builds and copies read is not checked under conditional rendering"
                               : indirect_obstacle(commands, PIPELINE_OF_ITEMS);
    if (obstacle)
        reporter_blind_spot(device_reporter(commands->device), obstacle);
    return !obstacle;
}

/* Commands already read the copies that these jobs make. */
void indirect_end_items(struct command_buffer *commands)
{
    struct items_state *state = &commands->indirect.items;
    if (state->jobs.count && !indirect_fill(commands, state->list, state->jobs.items, state->jobs.count))
        commands->failed = true;
    state->jobs.count = 0;
    state->is_current = false;
}

bool indirect_begin_items(struct command_buffer *commands, const char *name, struct indirect_job *job)
{
    struct items_state *state = &commands->indirect.items;
    if (!indirect_can_check_items(commands))
        return false;
    if (!state->is_current) {
        indirect_end_items(commands);
        state->list = indirect_dispatch(commands, PIPELINE_OF_ITEMS, false);
        state->is_current = state->list;
    }
    *job = (struct indirect_job){TASK_BOXES, .items = {0}};
    indirect_identify(commands, command_id_of_other(commands, name), 0, job);
    return state->is_current;
}

uint32_t indirect_add_items(struct command_buffer *commands, struct indirect_job job)
{
    uint32_t end = job.items.end, count = 0;
    do {
        job.items.end = job.items.first + MIN(end - job.items.first, ITEMS_PER_JOB);
        commands->failed |= !array_push(&commands->indirect.items.jobs, job);
        job.items.first = job.items.end;
        count++;
    } while (job.items.first < end);
    return count;
}

uint64_t indirect_scratch(struct command_buffer *commands, uint64_t size)
{
    struct indirect_state *state = &commands->indirect;
    size = ALIGN_UP(size, SCRATCH_ALIGNMENT);
    if (size > state->scratch_left) {
        size_t wanted = MAX(size, MAX(SMALLEST_SCRATCH, state->scratch_total / 4));
        if (state->scratch_total + wanted > MOST_SCRATCH || !array_reserve(&state->scratch, state->scratch.count + 1) ||
            !gpu_allocate(commands->device, GPU_SCRATCH, wanted, &state->scratch.items[state->scratch.count])) {
            reporter_unchecked(
                device_reporter(commands->device), NULL,
                "no room for a copy of what a command reads: a bad build is not stopped, and a copy is not checked");
            return 0;
        }
        state->scratch_left = state->scratch.items[state->scratch.count++].size;
        state->scratch_total += state->scratch_left;
    }
    const struct gpu_allocation *latest = &state->scratch.items[state->scratch.count - 1];
    state->scratch_left -= size;
    return latest->address + latest->size - state->scratch_left - size;
}
