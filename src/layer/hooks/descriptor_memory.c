/* Descriptors that the program keeps in its own memory: descriptor buffers and heaps. */
#include "layer/state/commands/binding.h"
#include "layer/state/commands/command_buffers.h"
#include "layer/state/resources/contents.h"

HOOK(GetDescriptorEXT)
{
    struct device *device = device_of(handle);
    CALL_NEXT(device, GetDescriptorEXT);
    if (device->contents)
        contents_add_for_buffer(device, pDescriptorInfo, pDescriptor, dataSize);
}

HOOK(WriteResourceDescriptorsEXT)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, WriteResourceDescriptorsEXT);
    for (uint32_t i = 0; device->contents && result == VK_SUCCESS && i < resourceCount; i++)
        contents_add_resource(device, &pResources[i], &pDescriptors[i]);
    return result;
}

HOOK(WriteSamplerDescriptorsEXT)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, WriteSamplerDescriptorsEXT);
    for (uint32_t i = 0; device->contents && result == VK_SUCCESS && i < samplerCount; i++)
        contents_add_sampler(device, &pSamplers[i], &pDescriptors[i]);
    return result;
}

HOOK(CmdBindDescriptorBuffersEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->descriptor_buffers.count = 0;
    for (uint32_t i = 0; commands->device->contents && i < bufferCount; i++) {
        if (!array_push(&commands->descriptor_buffers, pBindingInfos[i].address))
            commands->failed = true;
    }
    CALL_NEXT(commands->device, CmdBindDescriptorBuffersEXT);
}

HOOK(CmdSetDescriptorBufferOffsetsEXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    bind_buffer_sets(commands, 1U << point_of(pipelineBindPoint), firstSet, setCount, pBufferIndices, pOffsets);
    CALL_NEXT(commands->device, CmdSetDescriptorBufferOffsetsEXT);
}

HOOK(CmdSetDescriptorBufferOffsets2EXT)
{
    struct command_buffer *commands = command_buffer_of(handle);
    const VkSetDescriptorBufferOffsetsInfoEXT *info = pSetDescriptorBufferOffsetsInfo;
    bind_buffer_sets(commands, points_of_stages(info->stageFlags), info->firstSet, info->setCount, info->pBufferIndices,
                     info->pOffsets);
    CALL_NEXT(commands->device, CmdSetDescriptorBufferOffsets2EXT);
}
