/* VK_EXT_device_generated_commands.
 *
 * Explicit preprocessing becomes implicit. It has to see the push constants of the execution, root included, but it
 * may be recorded before or after that, and with the state of a command buffer that never runs. */
#include "layer/checks/command_data.h"
#include "layer/core/chain.h"
#include "layer/state/commands/binding.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/vertex_state.h"

struct layout_rewrite {
    const struct device *device;
    VkIndirectCommandsLayoutCreateInfoEXT info;
};

static void widen_commands_layout(struct arena *arena, void *data)
{
    struct layout_rewrite *rewrite = data;
    VkIndirectCommandsLayoutCreateInfoEXT *info = &rewrite->info;
    info->flags &= ~(VkFlags)VK_INDIRECT_COMMANDS_LAYOUT_USAGE_EXPLICIT_PREPROCESS_BIT_EXT;

    VkPipelineLayoutCreateInfo *layout = chain_edit(arena, info, VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO);
    if (layout) {
        layout->pushConstantRangeCount = 1;
        layout->pPushConstantRanges = &rewrite->device->push_range;
    }

    VkIndirectCommandsLayoutTokenEXT *tokens = arena_copy(arena, info->pTokens, info->tokenCount, sizeof *tokens);
    for (uint32_t i = 0; i < info->tokenCount; i++) {
        if (tokens[i].type != VK_INDIRECT_COMMANDS_TOKEN_TYPE_PUSH_CONSTANT_EXT &&
            tokens[i].type != VK_INDIRECT_COMMANDS_TOKEN_TYPE_SEQUENCE_INDEX_EXT)
            continue;
        VkIndirectCommandsPushConstantTokenEXT *push = arena_copy(arena, tokens[i].data.pPushConstant, 1, sizeof *push);
        push->updateRange.stageFlags = VK_SHADER_STAGE_ALL;
        tokens[i].data.pPushConstant = push;
    }
    info->pTokens = tokens;
}

HOOK(CreateIndirectCommandsLayoutEXT)
{
    struct arena arena = {0};
    struct layout_rewrite rewrite = {device_of(handle), *pCreateInfo};
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (arena_try(&arena, widen_commands_layout, &rewrite, NULL) == SPVSAN_OK)
        result = rewrite.device->next.CreateIndirectCommandsLayoutEXT(handle, &rewrite.info, pAllocator,
                                                                      pIndirectCommandsLayout);
    arena_free(&arena);
    return result;
}

HOOK(CreateIndirectExecutionSetEXT)
{
    struct device *device = device_of(handle);
    VkIndirectExecutionSetCreateInfoEXT widened = *pCreateInfo;
    static _Thread_local VkIndirectExecutionSetShaderInfoEXT shaders; /* The validation layer reads it again later. */
    if (pCreateInfo->type == VK_INDIRECT_EXECUTION_SET_INFO_TYPE_SHADER_OBJECTS_EXT) {
        shaders = *pCreateInfo->info.pShaderInfo;
        const struct stage_set *first = handle_get(&device->shader_objects, HANDLE_KEY(shaders.pInitialShaders[0]));
        if (first && first->needs.stages) { /* Shaders for descriptor heaps have no ranges. */
            shaders.pushConstantRangeCount = 1;
            shaders.pPushConstantRanges = &device->push_range;
        }
        widened.info.pShaderInfo = &shaders;
    }
    return device->next.CreateIndirectExecutionSetEXT(handle, &widened, pAllocator, pIndirectExecutionSet);
}

HOOK(CmdPreprocessGeneratedCommandsEXT)
{
    (void)handle, (void)pGeneratedCommandsInfo, (void)stateCommandBuffer;
}

HOOK(CmdExecuteGeneratedCommandsEXT)
{
    (void)isPreprocessed;
    struct command_buffer *commands = command_buffer_of(handle);
    enum point point = lowest_bit(points_of_stages(pGeneratedCommandsInfo->shaderStages) | 1U << POINT_OTHER);
    struct needs needs = *command_needs(commands, point);
    /* Any member of an execution set may run. They share the layout of what is bound, and if that has the root's bytes
     * then none of them is checked. */
    if (pGeneratedCommandsInfo->indirectExecutionSet && needs.stages && !needs.reaches_root) {
        needs.root = true;
        needs.table_count = MAX(needs.table_count, needs.set_count);
    }
    vertex_state_forget_buffers(commands->vertices); /* The sequences may bind their own. */
    commands->several_draws = point == POINT_GRAPHICS;
    command_prepare(commands, point, &needs, "vkCmdExecuteGeneratedCommandsEXT");
    commands->device->next.CmdExecuteGeneratedCommandsEXT(handle, VK_FALSE, pGeneratedCommandsInfo);
    commands->push.driver_unknown = true;
}
