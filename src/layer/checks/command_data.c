#include "layer/checks/command_data.h"

#include "base/platform_debug.h"
#include "layer/checks/vertex_fetch.h"
#include "layer/core/backtraces.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/binding.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/commands/push_constants.h"
#include "layer/state/commands/steps.h"
#include "layer/state/resources/blank_sets.h"

#include <string.h>

const struct needs *command_needs(struct command_buffer *commands, enum point point)
{
    if (!commands->points[point].needs)
        bind_point_gather(commands->device, &commands->points[point]);
    return commands->points[point].needs;
}

static bool write_pushed_table(struct command_buffer *commands, struct bind_point *point)
{
    struct record_arena *arena = &commands->records;
    size_t size = ALIGN_UP(MAX(point->pushed.size, 1), RECORD_ALIGNMENT);
    if (!record_arena_reserve(commands->device, arena, size))
        return false;
    size_t offset = record_arena_take(arena, size);
    const struct gpu_allocation *memory = &arena->current->memory;
    point->sets[point->pushed_set].table = push_descriptors_copy(
        commands->device, &point->pushed, (char *)memory->mapped + offset, memory->address + offset);
    point->push_pending = false;
    return true;
}

/* A shader reads as many entries as its layout has bindings, so any other table must not reach it. */
static bool has_table(const struct bind_point *point, const struct needs *needs, uint32_t set)
{
    const struct set_table *table = &point->sets[set].table;
    return set < point->set_count && table->address && table->binding_count >= needs->binding_counts[set];
}

/* Room for it has been reserved. */
static struct note *add_note(struct command_buffer *commands, const struct bind_point *point, const struct needs *needs,
                             const char *name)
{
    struct chunk *chunk = commands->records.current;
    struct note *note = &chunk->notes[chunk->note_count];
    *note = (struct note){name, point->pipeline, chunk->first_id + chunk->note_count++, commands->command_count,
                          commands->labels.current};
    memcpy(note->shaders, needs->shaders, sizeof note->shaders);
    if (commands->device->takes_backtraces)
        note->stack = backtrace_take(commands->device);
    return note;
}

/* Returns the record's address, or 0 if there is no memory. It is written once and in order, as write-combined memory
 * wants. */
static uint64_t write_record(struct command_buffer *commands, struct bind_point *point, const struct needs *needs,
                             const char *name)
{
    struct device *device = commands->device;
    struct record_arena *arena = &commands->records;
    size_t tail_size = needs->heaps ? sizeof commands->heaps.ranges + sizeof commands->heaps.addresses
                                    : needs->table_count * sizeof(uint64_t);
    size_t record_size = ALIGN_UP(sizeof(spvsan_command_record) + tail_size, RECORD_ALIGNMENT);
    uint32_t push_size = MAX(needs->moved_push_bytes, needs->heaps ? 0 : commands->push.end);
    size_t run_size = device->tracking ? sizeof(struct command_run) : 0;
    size_t details_size = device->has_command_details ? run_size + sizeof(spvsan_command_details) : 0;
    size_t size = details_size + record_size + ALIGN_UP(push_size, RECORD_ALIGNMENT);
    if ((point->push_pending && !write_pushed_table(commands, point)) || !record_arena_reserve(device, arena, size))
        return 0;

    struct chunk *chunk = arena->current;
    size_t offset = record_arena_take(arena, size) + details_size;
    uint64_t address = chunk->memory.address + offset;
    spvsan_command_record *record = (void *)((char *)chunk->memory.mapped + offset);
    struct vertex_limits vertices = vertex_limits(commands->vertices, needs->vertex_inputs);
    if (details_size) /* Generated commands push what the layer cannot see. */
        ((spvsan_command_details *)record)[-1] = (spvsan_command_details){
            device->features.generated_commands ? 0 : ~commands->push.pushed_words, address - details_size};
    *record = (spvsan_command_record){
        .context = device->context.address,
        .command = chunk->first_id + chunk->note_count,
        .flags = commands->several_draws ? SPVSAN_COMMAND_SEVERAL_DRAWS : 0,
        .vertex_locations = {vertices.locations[0], vertices.locations[1]},
        .push_constants = address + record_size,
        .vertex_limits = {vertices.counts[0] | commands->table_counts[0],
                          vertices.counts[1] | commands->table_counts[1]},
    };
    uint64_t *tables = (void *)(record + 1);
    for (uint32_t set = 0; set < needs->table_count; set++) {
        if (needs->buffer_sets >> set & 1)
            tables[set] = point->buffer_sets >> set & 1 ? point->set_addresses[set] : 0;
        else
            tables[set] =
                (has_table(point, needs, set) ? point->sets[set].table : set_table_of(device, VK_NULL_HANDLE)).address;
    }
    if (needs->heaps) {
        memcpy(tables, commands->heaps.ranges, sizeof commands->heaps.ranges);
        memcpy((char *)tables + sizeof commands->heaps.ranges, commands->heaps.addresses,
               sizeof commands->heaps.addresses);
    }
    if (push_size)
        memcpy((char *)record + record_size, needs->heaps ? commands->heaps.push_data : commands->push.blocks,
               MIN(push_size, needs->heaps ? device->push_data_size : device->push_range.size));

    struct note *note = add_note(commands, point, needs, name);
    note->offset = (uint32_t)offset;
    note->table_count = (uint16_t)needs->table_count;
    note->push_size = needs->heaps ? 0 : (uint16_t)commands->push.end;
    if (run_size) {
        struct command_run *run = (void *)((char *)record - details_size);
        order_init_run(device, run);
        steps_add(commands, (struct step){STEP_COMMAND, .may_repeat = commands->may_repeat, *note, .run = run});
    }

    return address;
}

static void bind_blank_sets(struct command_buffer *commands, enum point which, const struct needs *needs)
{
    static const VkPipelineBindPoint bind_points[POINT_COUNT] = {
        VK_PIPELINE_BIND_POINT_GRAPHICS, VK_PIPELINE_BIND_POINT_COMPUTE, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR};
    struct bind_point *point = &commands->points[which];
    for (uint64_t sets = needs->robust_sets; sets; sets &= sets - 1) {
        uint32_t set = (uint32_t)lowest_bit(sets);
        if ((set < point->set_count && point->sets[set].table.address) || !needs->layout ||
            set >= needs->layout->set_count || !needs->layout->sets[set].layout)
            continue;
        const struct blank_set *blank = blank_set_of(needs->layout->sets[set].layout);
        if (!blank)
            continue;
        commands->device->next.CmdBindDescriptorSets(commands->handle, bind_points[which], needs->layout->handle, set,
                                                     1, &blank->set, blank->dynamic_count, blank->dynamic_offsets);
        bind_table(point, needs->layout, set, set_table_of(commands->device, VK_NULL_HANDLE));
    }
}

static void push_root(struct command_buffer *commands, enum point point, const struct needs *needs, const char *name)
{
    const struct device *device = commands->device;
    bind_blank_sets(commands, point, needs);
    uint64_t root = write_record(commands, &commands->points[point], needs, name);
    commands->failed |= !root;
    commands->uses_tables = commands->needs_barrier = true;
    if (needs->heaps) {
        heaps_push_root(commands, needs->root_slots, root);
        return;
    }
    commands->push.root_pushed = commands->heaps.disturbed = true;
    device->next.CmdPushConstants(commands->handle, device->push_layouts[needs->independent_sets], VK_SHADER_STAGE_ALL,
                                  device->root_offset, sizeof root, &root);
}

static void break_if_asked(const struct command_buffer *commands)
{
    const struct settings *settings = reporter_settings(device_reporter(commands->device));
    if (commands->command_count == settings->break_number && commands->device->frames == settings->break_frame)
        platform_trap();
}

void command_prepare(struct command_buffer *commands, enum point point, const struct needs *needs, const char *name)
{
    commands->command_count++;
    if (commands->device->watches_recording)
        break_if_asked(commands);
    commands->unchecked_count += needs->unchecked;
    commands->checked_count += !needs->unchecked;
    if (needs->unchecked && commands->device->tracking)
        order_note_unseen_stores(commands->device);
    if (needs->heaps && !needs->root)
        heaps_push_root(commands, 0, 0);
    else if (!needs->heaps && push_constants_may_differ(&commands->push, needs))
        push_constants_restore(commands, needs);
    if (needs->root)
        push_root(commands, point, needs, name);
    commands->several_draws = false;
    commands->table_counts[0] = commands->table_counts[1] = 0;
}

uint32_t command_id(struct command_buffer *commands, enum point point, const char *name)
{
    struct record_arena *arena = &commands->records;
    struct chunk *chunk = arena->current;
    if (!chunk || !chunk->note_count || chunk->notes[chunk->note_count - 1].number != commands->command_count) {
        if (!record_arena_reserve(commands->device, arena, 0))
            return UINT32_MAX;
        return add_note(commands, &commands->points[point], command_needs(commands, point), name)->id;
    }
    return chunk->first_id + chunk->note_count - 1;
}

uint32_t command_id_of_other(struct command_buffer *commands, const char *name)
{
    static const struct bind_point no_point;
    static const struct needs no_needs;
    if (!record_arena_reserve(commands->device, &commands->records, 0))
        return UINT32_MAX;
    struct note *note = add_note(commands, &no_point, &no_needs, name);
    note->number = 0;
    return note->id;
}
