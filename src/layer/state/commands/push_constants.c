#include "layer/state/commands/push_constants.h"

#include <stdlib.h>
#include <string.h>

void push_constants_reset(struct push_constants *push)
{
    *push = (struct push_constants){push->blocks};
}

static uint8_t *group_block(const struct command_buffer *commands, uint32_t group)
{
    return commands->push.blocks + (size_t)(group + 1) * commands->device->push_range.size;
}

static void push_to_driver(struct command_buffer *commands, struct push_span span, const void *bytes)
{
    const struct device *device = commands->device;
    memmove(commands->push.blocks + span.start, bytes, span.end - span.start);
    device->next.CmdPushConstants(commands->handle, device->push_layouts[commands->push.independent_sets],
                                  VK_SHADER_STAGE_ALL, span.start, span.end - span.start, bytes);
}

static void switch_layout(struct command_buffer *commands, bool independent_sets)
{
    struct push_constants *push = &commands->push;
    push->independent_sets = independent_sets;
    push->must_repeat = false;
    uint32_t end = 0;
    for (uint32_t i = 0; i < push->group_count; i++)
        end = MAX(end, push->groups[i].written.end);
    if (end)
        push_to_driver(commands, (struct push_span){0, end}, push->blocks);
}

void push_constants_restore(struct command_buffer *commands, const struct needs *needs)
{
    struct push_constants *push = &commands->push;
    if (push->must_repeat || push->independent_sets != needs->independent_sets)
        switch_layout(commands, needs->independent_sets);
    for (uint32_t i = 0; i < push->group_count; i++) {
        const struct push_group *group = &push->groups[i];
        struct push_span done = {0};
        for (VkShaderStageFlags stages = group->stages & needs->stages; stages; stages &= stages - 1) {
            struct push_span span = needs->spans[first_stage(stages)];
            span = (struct push_span){MAX(span.start, group->written.start), MIN(span.end, group->written.end)};
            if (span.start >= span.end || (span.start == done.start && span.end == done.end))
                continue;
            const uint8_t *wanted = group_block(commands, i) + span.start;
            bool under_root = push->root_pushed && !needs->root && span.end > commands->device->root_offset;
            if (under_root || push->driver_unknown ||
                memcmp(push->blocks + span.start, wanted, span.end - span.start) != 0)
                push_to_driver(commands, span, wanted);
            done = span;
        }
    }
}

/* Splits groups until these stages make up whole ones. */
static void regroup(struct command_buffer *commands, VkShaderStageFlags stages)
{
    struct push_constants *push = &commands->push;
    VkShaderStageFlags ungrouped = stages;
    for (uint32_t i = 0, count = push->group_count; i < count; i++) {
        struct push_group *group = &push->groups[i];
        ungrouped &= ~group->stages;
        if (group->stages & stages && group->stages & ~stages) {
            memcpy(group_block(commands, push->group_count), group_block(commands, i), group->written.end);
            push->groups[push->group_count++] = (struct push_group){group->stages & stages, group->written};
            group->stages &= ~stages;
        }
    }
    if (ungrouped)
        push->groups[push->group_count++] = (struct push_group){ungrouped, {UINT32_MAX, 0}};
}

void push_constants_set(struct command_buffer *commands, VkShaderStageFlags stages, uint32_t offset, uint32_t size,
                        const void *values)
{
    struct push_constants *push = &commands->push;
    uint32_t limit = commands->device->push_range.size;
    if (offset >= limit)
        return;
    struct push_span span = {offset, offset + MIN(size, limit - offset)};

    for (uint32_t word = offset / 4; commands->device->has_command_details && word < MIN(span.end / 4, 64); word++)
        push->pushed_words |= (uint64_t)1 << word;
    push->end = MAX(push->end, span.end);
    regroup(commands, stages & KNOWN_STAGES);
    for (uint32_t i = 0; i < push->group_count; i++) {
        struct push_group *group = &push->groups[i];
        if (group->stages & stages) {
            memcpy(group_block(commands, i) + offset, values, span.end - span.start);
            group->written =
                (struct push_span){MIN(group->written.start, span.start), MAX(group->written.end, span.end)};
        }
    }
    push_to_driver(commands, span, values);
}
