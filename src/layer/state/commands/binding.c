#include "layer/state/commands/binding.h"

#include "layer/state/commands/vertex_state.h"

static const struct needs no_needs;

enum point point_of(VkPipelineBindPoint point)
{
    switch (point) {
    case VK_PIPELINE_BIND_POINT_GRAPHICS:
        return POINT_GRAPHICS;
    case VK_PIPELINE_BIND_POINT_COMPUTE:
        return POINT_COMPUTE;
    case VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR:
        return POINT_RAYS;
    default:
        return POINT_OTHER;
    }
}

unsigned points_of_stages(VkShaderStageFlags stages)
{
    static const VkShaderStageFlags point_stages[POINT_COUNT] = {
        [POINT_GRAPHICS] = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT |
                           VK_SHADER_STAGE_CLUSTER_CULLING_BIT_HUAWEI,
        [POINT_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
        [POINT_RAYS] = VK_SHADER_STAGE_RAYGEN_BIT_KHR | VK_SHADER_STAGE_ANY_HIT_BIT_KHR |
                       VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR | VK_SHADER_STAGE_MISS_BIT_KHR |
                       VK_SHADER_STAGE_INTERSECTION_BIT_KHR | VK_SHADER_STAGE_CALLABLE_BIT_KHR,
        [POINT_OTHER] = VK_SHADER_STAGE_SUBPASS_SHADING_BIT_HUAWEI,
    };
    unsigned points = 0;
    for (unsigned point = 0; point < POINT_COUNT; point++)
        points |= (unsigned)((stages & point_stages[point]) != 0) << point;
    return points;
}

/* ---- Pipelines and shader objects ---- */

void bind_point_reset(struct bind_point *point)
{
    point->needs = &no_needs;
    point->pipeline = 0;
    point->shader_stages = 0;
    point->set_count = 0;
    point->buffer_sets = 0;
    point->push_pending = false;
    point->pushed = (struct push_descriptors){0};
    point->pushed_set = 0;
}

void bind_point_gather(struct device *device, struct bind_point *point)
{
    point->gathered = no_needs;
    for (VkShaderStageFlags stages = point->shader_stages; stages; stages &= stages - 1)
        needs_merge(&point->gathered, &point->shaders[first_stage(stages)]->needs);
    needs_report_conflict(device, &point->gathered);
    point->needs = &point->gathered;
}

void bind_pipeline(struct command_buffer *commands, VkPipelineBindPoint bind_point, VkPipeline pipeline)
{
    struct bind_point *point = &commands->points[point_of(bind_point)];
    const struct stage_set *stage_set = handle_get(&commands->device->pipelines, HANDLE_KEY(pipeline));
    point->needs = stage_set ? &stage_set->needs : &no_needs;
    point->pipeline = HANDLE_KEY(pipeline);
    point->driver_pipeline = pipeline;
    point->shader_stages = 0;
    if (bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        vertex_state_bind(commands->vertices, stage_set ? stage_set->vertex_input : NULL);
}

void bind_shaders(struct command_buffer *commands, uint32_t count, const VkShaderStageFlagBits *stages,
                  const VkShaderEXT *shaders)
{
    for (uint32_t i = 0; i < count; i++) {
        VkShaderStageFlags stage = stages[i] & KNOWN_STAGES;
        if (!stage)
            continue;
        struct bind_point *point =
            &commands->points[stage == VK_SHADER_STAGE_COMPUTE_BIT ? POINT_COMPUTE : POINT_GRAPHICS];
        const struct stage_set *stage_set =
            shaders ? handle_get(&commands->device->shader_objects, HANDLE_KEY(shaders[i])) : NULL;
        /* Emptying a stage that a bound pipeline does not have leaves that pipeline in place. */
        if (!stage_set && point->pipeline && !(point->needs->stages & stage))
            continue;
        point->shaders[first_stage(stage)] = stage_set;
        point->shader_stages = stage_set ? point->shader_stages | stage : point->shader_stages & ~stage;
        if (stage == VK_SHADER_STAGE_COMPUTE_BIT)
            commands->compute_shader = stage_set ? shaders[i] : VK_NULL_HANDLE;
        else
            vertex_state_bind(commands->vertices, &dynamic_vertex_input);
        point->needs = NULL;
        point->pipeline = 0;
    }
}

/* ---- Sets ---- */

static uint64_t prefix_of(const struct pipeline_layout *layout, uint32_t set)
{
    return layout && set < layout->set_count ? layout->sets[set].prefix : 0;
}

static bool conflicts(uint64_t prefix, uint64_t other)
{
    return prefix && other && prefix != other;
}

/* Unbinds the sets that binding `set` with a layout disturbs, and returns its place. */
static struct bound_set *make_room(struct bind_point *point, const struct pipeline_layout *layout, uint32_t set)
{
    if (set < point->set_count && conflicts(point->sets[set].prefix, prefix_of(layout, set)))
        point->set_count = set;
    for (uint32_t lower = 0; lower <= set; lower++) {
        uint64_t prefix = prefix_of(layout, lower);
        if (lower >= point->set_count || conflicts(point->sets[lower].prefix, prefix))
            point->sets[lower] = (struct bound_set){.prefix = prefix};
    }
    point->set_count = MAX(point->set_count, set + 1);
    point->sets[set].prefix = prefix_of(layout, set);
    return &point->sets[set];
}

void bind_table(struct bind_point *point, const struct pipeline_layout *layout, uint32_t set, struct set_table table)
{
    make_room(point, layout, set)->table = table;
    point->push_pending &= point->pushed_set != set;
}

void bind_sets(struct command_buffer *commands, unsigned points, VkPipelineLayout handle, uint32_t first,
               uint32_t count, const VkDescriptorSet *sets)
{
    const struct pipeline_layout *layout = pipeline_layout_of(commands->device, handle);
    for (; points; points &= points - 1) {
        struct bind_point *point = &commands->points[lowest_bit(points)];
        for (uint32_t i = 0; i < count && first + i < SPVSAN_MAX_SETS; i++) {
            /* With pipeline libraries a set may be left out, and drivers then keep what was bound. */
            if (sets[i])
                bind_table(point, layout, first + i, set_table_of(commands->device, sets[i]));
        }
    }
}

void bind_buffer_sets(struct command_buffer *commands, unsigned points, uint32_t first, uint32_t count,
                      const uint32_t *buffers, const VkDeviceSize *offsets)
{
    for (; points; points &= points - 1) {
        struct bind_point *point = &commands->points[lowest_bit(points)];
        for (uint32_t i = 0; i < count && first + i < SPVSAN_MAX_SETS; i++) {
            point->buffer_sets |= (uint64_t)1 << (first + i);
            point->set_addresses[first + i] = buffers[i] < commands->descriptor_buffers.count
                                                  ? commands->descriptor_buffers.items[buffers[i]] + offsets[i]
                                                  : 0;
        }
    }
}

/* ---- Push descriptors ---- */

void push_set(struct command_buffer *commands, unsigned points, const struct push *push)
{
    const struct pipeline_layout *layout = pipeline_layout_of(commands->device, push->layout);
    if (!layout || push->set >= MIN(layout->set_count, SPVSAN_MAX_SETS))
        return;
    const struct set_layout *set_layout = layout->sets[push->set].layout;
    for (; points; points &= points - 1) {
        struct bind_point *point = &commands->points[lowest_bit(points)];
        make_room(point, layout, push->set);
        if (push->update_template)
            push_descriptors_write_template(commands->device, &point->pushed, set_layout, push->update_template,
                                            push->data);
        else
            push_descriptors_write(commands->device, &point->pushed, set_layout, push->write_count, push->writes);
        point->pushed_set = push->set;
        point->push_pending = true;
    }
}

void push_set_with_template(struct command_buffer *commands, const struct push *push)
{
    VkPipelineBindPoint bind_point;
    if (update_template_bind_point(commands->device, push->update_template, &bind_point))
        push_set(commands, 1U << point_of(bind_point), push);
    else
        commands->failed = true;
}
