/* Acceleration structures, and every command that fills one. */
#include "layer/state/resources/structures.h"
#include "layer/checks/indirect_items.h"
#include "layer/hooks/hooks.h"
#include "layer/output/reporter.h"
#include "layer/state/commands/command_buffers.h"

HOOK(CreateAccelerationStructureKHR)
{
    struct device *device = device_of(handle);
    VkResult result = CALL_NEXT(device, CreateAccelerationStructureKHR);
    if (result == VK_SUCCESS)
        structure_add(device, pCreateInfo, *pAccelerationStructure);
    return result;
}

HOOK(DestroyAccelerationStructureKHR)
{
    struct device *device = device_of(handle);
    drain_and_destroy(device, RESOURCE_ACCELERATION_STRUCTURE, HANDLE_KEY(accelerationStructure));
    CALL_NEXT(device, DestroyAccelerationStructureKHR);
}

HOOK(GetAccelerationStructureDeviceAddressKHR)
{
    struct device *device = device_of(handle);
    structure_slot(device, pInfo->accelerationStructure);
    return CALL_NEXT(device, GetAccelerationStructureDeviceAddressKHR);
}

HOOK(CmdBuildAccelerationStructuresKHR)
{
    struct command_buffer *commands = command_buffer_of(handle);
    struct arena arena = {0};
    pInfos = check_builds(commands, &arena, infoCount, pInfos, &ppBuildRangeInfos);
    CALL_NEXT(commands->device, CmdBuildAccelerationStructuresKHR);
    arena_free(&arena);
}

/* ---- Those whose inputs are not checked ---- */

static struct device *note_builds(struct device *device, uint32_t count,
                                  const VkAccelerationStructureBuildGeometryInfoKHR *infos)
{
    for (uint32_t i = 0; i < count; i++)
        structure_note_filled(device, infos[i].dstAccelerationStructure, infos[i].type, false);
    return device;
}

HOOK(CmdBuildAccelerationStructuresIndirectKHR)
{
    reporter_blind_spot(device_reporter(device_of(handle)), "the inputs of indirect builds are not checked");
    CALL_NEXT(note_builds(device_of(handle), infoCount, pInfos), CmdBuildAccelerationStructuresIndirectKHR);
}

HOOK(BuildAccelerationStructuresKHR)
{
    return CALL_NEXT(note_builds(device_of(handle), infoCount, pInfos), BuildAccelerationStructuresKHR);
}

static struct device *note_copy(struct device *device, VkAccelerationStructureKHR destination)
{
    structure_note_filled(device, destination, VK_ACCELERATION_STRUCTURE_TYPE_GENERIC_KHR, false);
    return device;
}

HOOK(CmdCopyAccelerationStructureKHR)
{
    CALL_NEXT(note_copy(device_of(handle), pInfo->dst), CmdCopyAccelerationStructureKHR);
}

HOOK(CmdCopyMemoryToAccelerationStructureKHR)
{
    CALL_NEXT(note_copy(device_of(handle), pInfo->dst), CmdCopyMemoryToAccelerationStructureKHR);
}

HOOK(CopyAccelerationStructureKHR)
{
    return CALL_NEXT(note_copy(device_of(handle), pInfo->dst), CopyAccelerationStructureKHR);
}

HOOK(CopyMemoryToAccelerationStructureKHR)
{
    return CALL_NEXT(note_copy(device_of(handle), pInfo->dst), CopyMemoryToAccelerationStructureKHR);
}
