/* What a command buffer binds and pushes. */
#include "layer/state/commands/binding.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/commands/heaps.h"
#include "layer/state/commands/push_constants.h"
#include "layer/state/commands/vertex_state.h"

HOOK(CmdBindPipeline)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_pipeline(commands, pipelineBindPoint, pipeline);
    CALL_NEXT(commands->device, CmdBindPipeline);
}

HOOK(CmdBindShadersEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_shaders(commands, stageCount, pStages, pShaders);
    CALL_NEXT(commands->device, CmdBindShadersEXT);
}

HOOK(CmdBindDescriptorSets)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_sets(commands, 1U << point_of(pipelineBindPoint), layout, firstSet, descriptorSetCount, pDescriptorSets);
    CALL_NEXT(commands->device, CmdBindDescriptorSets);
}

HOOK(CmdBindDescriptorSets2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_sets(commands, points_of_stages(pBindDescriptorSetsInfo->stageFlags), pBindDescriptorSetsInfo->layout,
              pBindDescriptorSetsInfo->firstSet, pBindDescriptorSetsInfo->descriptorSetCount,
              pBindDescriptorSetsInfo->pDescriptorSets);
    CALL_NEXT(commands->device, CmdBindDescriptorSets2);
}

HOOK(CmdPushDescriptorSet)
{
    struct command_buffer *commands = command_buffer_of(handle);
    push_set(commands, 1U << point_of(pipelineBindPoint),
             &(struct push){layout, set, descriptorWriteCount, pDescriptorWrites});
    CALL_NEXT(commands->device, CmdPushDescriptorSet);
}

HOOK(CmdPushDescriptorSet2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    push_set(commands, points_of_stages(pPushDescriptorSetInfo->stageFlags),
             &(struct push){pPushDescriptorSetInfo->layout, pPushDescriptorSetInfo->set,
                            pPushDescriptorSetInfo->descriptorWriteCount, pPushDescriptorSetInfo->pDescriptorWrites});
    CALL_NEXT(commands->device, CmdPushDescriptorSet2);
}

HOOK(CmdPushDescriptorSetWithTemplate)
{
    struct command_buffer *commands = command_buffer_of(handle);
    push_set_with_template(commands, &(struct push){layout, set, .update_template = descriptorUpdateTemplate, pData});
    CALL_NEXT(commands->device, CmdPushDescriptorSetWithTemplate);
}

HOOK(CmdPushDescriptorSetWithTemplate2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    push_set_with_template(
        commands, &(struct push){pPushDescriptorSetWithTemplateInfo->layout, pPushDescriptorSetWithTemplateInfo->set,
                                 .update_template = pPushDescriptorSetWithTemplateInfo->descriptorUpdateTemplate,
                                 pPushDescriptorSetWithTemplateInfo->pData});
    CALL_NEXT(commands->device, CmdPushDescriptorSetWithTemplate2);
}

/* ---- Push constants and heaps ---- */

HOOK(CmdPushConstants)
{
    (void)layout;
    push_constants_set(command_buffer_of(handle), stageFlags, offset, size, pValues);
}

HOOK(CmdPushConstants2)
{
    push_constants_set(command_buffer_of(handle), pPushConstantsInfo->stageFlags, pPushConstantsInfo->offset,
                       pPushConstantsInfo->size, pPushConstantsInfo->pValues);
}

HOOK(CmdBindResourceHeapEXT)
{
    bind_heap(command_buffer_of(handle), RESOURCE_HEAP, pBindInfo);
}

HOOK(CmdBindSamplerHeapEXT)
{
    bind_heap(command_buffer_of(handle), SAMPLER_HEAP, pBindInfo);
}

HOOK(CmdPushDataEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    heaps_keep_push_data(commands, pPushDataInfo);
    CALL_NEXT(commands->device, CmdPushDataEXT);
}

/* ---- Vertices ---- */

HOOK(CmdSetVertexInputEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    vertex_state_set_input(commands->vertices, vertexBindingDescriptionCount, pVertexBindingDescriptions,
                           vertexAttributeDescriptionCount, pVertexAttributeDescriptions);
    CALL_NEXT(commands->device, CmdSetVertexInputEXT);
}

HOOK(CmdBindVertexBuffers)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_vertex_buffers(commands, firstBinding, bindingCount, pBuffers, pOffsets, NULL, NULL);
    CALL_NEXT(commands->device, CmdBindVertexBuffers);
}

HOOK(CmdBindVertexBuffers2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_vertex_buffers(commands, firstBinding, bindingCount, pBuffers, pOffsets, pSizes, pStrides);
    CALL_NEXT(commands->device, CmdBindVertexBuffers2);
}

HOOK(CmdBindIndexBuffer)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_index_buffer(commands, buffer, offset, VK_WHOLE_SIZE, indexType);
    CALL_NEXT(commands->device, CmdBindIndexBuffer);
}

HOOK(CmdBindIndexBuffer2)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_index_buffer(commands, buffer, offset, size, indexType);
    CALL_NEXT(commands->device, CmdBindIndexBuffer2);
}
