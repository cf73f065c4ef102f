#include "layer/state/pipelines/stage_sets.h"

#include "layer/output/reporter.h"
#include "layer/state/pipelines/heap_stages.h"
#include "layer/state/pipelines/shaders.h"

#include <string.h>

void needs_add_shader(struct needs *needs, uint32_t id)
{
    size_t count = 0;
    while (count < COMMAND_SHADERS && needs->shaders[count])
        count++;
    if (count < COMMAND_SHADERS)
        needs->shaders[count] = id;
}

void needs_merge(struct needs *needs, const struct needs *other)
{
    for (size_t i = 0; i < COMMAND_SHADERS; i++)
        needs_add_shader(needs, other->shaders[i]);
    needs->independent_sets |= other->independent_sets;
    needs->stages |= other->stages;
    needs->root |= other->root;
    needs->unchecked |= other->unchecked;
    needs->reaches_root |= other->reaches_root;
    needs->reads_root_bytes |= other->reads_root_bytes;
    needs->heaps |= other->heaps;
    needs->robust_sets |= other->robust_sets;
    needs->buffer_sets |= other->buffer_sets;
    needs->root_slots |= other->root_slots;
    needs->mapped_slots |= other->mapped_slots;
    needs->moved_push_bytes = MAX(needs->moved_push_bytes, other->moved_push_bytes);
    needs->vertex_inputs |= other->vertex_inputs;
    needs->table_count = MAX(needs->table_count, other->table_count);
    needs->set_count = MAX(needs->set_count, other->set_count);
    for (uint32_t set = 0; set < other->set_count; set++)
        needs->binding_counts[set] = MAX(needs->binding_counts[set], other->binding_counts[set]);
    for (VkShaderStageFlags stages = other->stages; stages; stages &= stages - 1)
        needs->spans[first_stage(stages)] = other->spans[first_stage(stages)];
}

void needs_report_conflict(struct device *device, const struct needs *needs)
{
    if (needs->root && needs->heaps && (needs->reads_root_bytes || (needs->root_slots & needs->mapped_slots)))
        reporter_unchecked(device_reporter(device), NULL,
                           "shaders that were made apart run together, and one may read the 8 bytes of push data at "
                           "%u that the checks of another take",
                           heap_slot_offset(device, lowest_bit(needs->root_slots)));
    else if (needs->root && needs->reads_root_bytes)
        reporter_unchecked(device_reporter(device), NULL,
                           "a shader that could not be rewritten runs with checked ones, so it cannot read push "
                           "constants from byte %u on",
                           device->root_offset);
}

bool stage_set_add_library(struct device *device, struct stage_set *stage_set, const struct stage_set *library)
{
    if (!array_reserve(&stage_set->shaders, stage_set->shaders.count + library->shaders.count))
        return false;
    array_foreach(shader, &library->shaders) {
        shader_retain(device, *shader);
        stage_set->shaders.items[stage_set->shaders.count++] = *shader;
    }
    needs_merge(&stage_set->needs, &library->needs);
    return true;
}

bool stage_set_register(struct device *device, struct handle_table *table, uint64_t key, struct stage_set *stage_set)
{
    array_foreach(shader, &stage_set->shaders)
        shader_compiled(device, *shader);
    const struct stage_set *kept = handle_add(table, key, stage_set);
    if (kept != stage_set)
        stage_set_free(device, stage_set);
    return kept;
}

void stage_set_clear(struct device *device, struct stage_set *stage_set)
{
    array_foreach(shader, &stage_set->shaders)
        shader_release(device, *shader);
    stage_set->shaders.count = 0;
    pipeline_layout_release(stage_set->needs.layout);
    for (size_t i = 0; i < COUNT_OF(stage_set->needs.early_forms); i++) {
        if (stage_set->needs.early_forms[i])
            device->next.DestroyPipeline(device->handle, stage_set->needs.early_forms[i], NULL);
    }
    stage_set->needs = (struct needs){0};
}

void stage_set_free(struct device *device, struct stage_set *stage_set)
{
    if (!stage_set)
        return;
    stage_set_clear(device, stage_set);
    array_free(&stage_set->shaders);
    array_free(&stage_set->binary);
    free(stage_set->vertex_input);
    free(stage_set);
}

static void free_leftover(void *device, void *stage_set)
{
    stage_set_free(device, stage_set);
}

void stage_sets_destroy(struct device *device)
{
    handle_table_destroy(&device->pipelines, free_leftover, device);
    handle_table_destroy(&device->shader_objects, free_leftover, device);
    handle_table_destroy(&device->modules, NULL, NULL);
}

spvsan_stage shader_stage_of(VkShaderStageFlagBits stage)
{
    static const VkShaderStageFlagBits bits[SPVSAN_STAGE_COUNT] = {
        [SPVSAN_STAGE_VERTEX] = VK_SHADER_STAGE_VERTEX_BIT,
        [SPVSAN_STAGE_TESS_CONTROL] = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
        [SPVSAN_STAGE_TESS_EVALUATION] = VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
        [SPVSAN_STAGE_GEOMETRY] = VK_SHADER_STAGE_GEOMETRY_BIT,
        [SPVSAN_STAGE_FRAGMENT] = VK_SHADER_STAGE_FRAGMENT_BIT,
        [SPVSAN_STAGE_COMPUTE] = VK_SHADER_STAGE_COMPUTE_BIT,
        [SPVSAN_STAGE_TASK] = VK_SHADER_STAGE_TASK_BIT_EXT,
        [SPVSAN_STAGE_MESH] = VK_SHADER_STAGE_MESH_BIT_EXT,
        [SPVSAN_STAGE_RAY_GENERATION] = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
        [SPVSAN_STAGE_ANY_HIT] = VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
        [SPVSAN_STAGE_CLOSEST_HIT] = VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
        [SPVSAN_STAGE_MISS] = VK_SHADER_STAGE_MISS_BIT_KHR,
        [SPVSAN_STAGE_INTERSECTION] = VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
        [SPVSAN_STAGE_CALLABLE] = VK_SHADER_STAGE_CALLABLE_BIT_KHR,
    };
    spvsan_stage found = SPVSAN_STAGE_COUNT - 1;
    while (found != SPVSAN_STAGE_NONE && bits[found] != stage)
        found--;
    return found;
}
