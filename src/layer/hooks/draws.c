/* The commands that run shaders. */
#include "layer/checks/command_data.h"
#include "layer/checks/early_forms.h"
#include "layer/checks/indirect_commands.h"
#include "layer/state/commands/command_buffers.h"

static struct command_buffer *prepare(VkCommandBuffer handle, enum point point, const char *name)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_prepare(commands, point, command_needs(commands, point), name);
    return commands;
}

/* ---- Draws ---- */

#define DRAW(name, preparation)                                                                                        \
    struct command_buffer *commands = preparation;                                                                     \
    for (uint32_t round = 0; draws_again(commands, round); round++)                                                    \
    commands->device->next.name(ARGUMENTS(name))

static struct command_buffer *prepare_vertices(VkCommandBuffer handle, uint32_t first_instance, const char *name)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->vertices->first_instance = first_instance;
    command_prepare(commands, POINT_GRAPHICS, command_needs(commands, POINT_GRAPHICS), name);
    return commands;
}

HOOK(CmdDraw)
{
    DRAW(CmdDraw, prepare_vertices(handle, firstInstance, "vkCmdDraw"));
}

HOOK(CmdDrawIndexed)
{
    DRAW(CmdDrawIndexed, prepare_vertices(handle, firstInstance, "vkCmdDrawIndexed"));
}

HOOK(CmdDrawMultiEXT)
{
    command_buffer_of(handle)->several_draws = drawCount > 1;
    DRAW(CmdDrawMultiEXT, prepare_vertices(handle, firstInstance, "vkCmdDrawMultiEXT"));
}

HOOK(CmdDrawMultiIndexedEXT)
{
    command_buffer_of(handle)->several_draws = drawCount > 1;
    DRAW(CmdDrawMultiIndexedEXT, prepare_vertices(handle, firstInstance, "vkCmdDrawMultiIndexedEXT"));
}

HOOK(CmdDrawIndirectByteCountEXT)
{
    DRAW(CmdDrawIndirectByteCountEXT, prepare_vertices(handle, firstInstance, "vkCmdDrawIndirectByteCountEXT"));
}

/* ---- Commands without vertex input ---- */

#define PLAIN_HOOK(name, point)                                                                                        \
    HOOK(name)                                                                                                         \
    {                                                                                                                  \
        prepare(handle, point, "vk" #name)->device->next.name(ARGUMENTS(name));                                        \
    }

#define PLAIN_DRAW_HOOK(name)                                                                                          \
    HOOK(name)                                                                                                         \
    {                                                                                                                  \
        DRAW(name, prepare(handle, POINT_GRAPHICS, "vk" #name));                                                       \
    }

PLAIN_DRAW_HOOK(CmdDrawMeshTasksEXT)
PLAIN_DRAW_HOOK(CmdDrawMeshTasksNV)
PLAIN_DRAW_HOOK(CmdDrawClusterHUAWEI)
PLAIN_DRAW_HOOK(CmdDrawClusterIndirectHUAWEI)
PLAIN_HOOK(CmdDispatch, POINT_COMPUTE)
PLAIN_HOOK(CmdDispatchBase, POINT_COMPUTE)
PLAIN_HOOK(CmdDispatchTileQCOM, POINT_COMPUTE)
PLAIN_HOOK(CmdSubpassShadingHUAWEI, POINT_OTHER)
PLAIN_HOOK(CmdTraceRaysNV, POINT_RAYS)

/* 0 where there is nothing to go by. */
static uint32_t record_count(const VkStridedDeviceAddressRegionKHR *table, uint32_t most)
{
    const uint32_t handle_size = 32;
    uint64_t count = table->deviceAddress && table->stride && table->size >= handle_size
                         ? (table->size - handle_size) / table->stride + 1
                         : 0;
    return count <= most ? (uint32_t)count : 0;
}

static void note_tables(VkCommandBuffer handle, const VkStridedDeviceAddressRegionKHR *miss,
                        const VkStridedDeviceAddressRegionKHR *hit, const VkStridedDeviceAddressRegionKHR *callable)
{
    uint32_t *counts = command_buffer_of(handle)->table_counts;
    counts[0] = record_count(miss, UINT16_MAX) | record_count(hit, UINT16_MAX) << 16;
    counts[1] = record_count(callable, UINT32_MAX);
}

HOOK(CmdTraceRaysKHR)
{
    note_tables(handle, pMissShaderBindingTable, pHitShaderBindingTable, pCallableShaderBindingTable);
    prepare(handle, POINT_RAYS, "vkCmdTraceRaysKHR")->device->next.CmdTraceRaysKHR(ARGUMENTS(CmdTraceRaysKHR));
}

/* ---- Indirect commands ---- */

HOOK(CmdDrawIndirect)
{
    struct draws draws = {FORM_DRAW, buffer, offset, drawCount, stride};
    DRAW(CmdDrawIndirect, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawIndexedIndirect)
{
    struct draws draws = {FORM_INDEXED, buffer, offset, drawCount, stride};
    DRAW(CmdDrawIndexedIndirect, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawMeshTasksIndirectEXT)
{
    struct draws draws = {FORM_MESH, buffer, offset, drawCount, stride};
    DRAW(CmdDrawMeshTasksIndirectEXT, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawMeshTasksIndirectNV)
{
    struct draws draws = {FORM_NVIDIA_MESH, buffer, offset, drawCount, stride};
    DRAW(CmdDrawMeshTasksIndirectNV, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawIndirectCount)
{
    struct draws draws = {FORM_DRAW_COUNT, buffer, offset, maxDrawCount, stride, countBuffer, countBufferOffset};
    DRAW(CmdDrawIndirectCount, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawIndexedIndirectCount)
{
    struct draws draws = {FORM_INDEXED_COUNT, buffer, offset, maxDrawCount, stride, countBuffer, countBufferOffset};
    DRAW(CmdDrawIndexedIndirectCount, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawMeshTasksIndirectCountEXT)
{
    struct draws draws = {FORM_MESH_COUNT, buffer, offset, maxDrawCount, stride, countBuffer, countBufferOffset};
    DRAW(CmdDrawMeshTasksIndirectCountEXT, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDrawMeshTasksIndirectCountNV)
{
    struct draws draws = {FORM_NVIDIA_MESH_COUNT, buffer, offset, maxDrawCount, stride, countBuffer, countBufferOffset};
    DRAW(CmdDrawMeshTasksIndirectCountNV, begin_draws(handle, &draws));
    end_draws(&draws);
}

HOOK(CmdDispatchIndirect)
{
    struct launch launch = {FORM_DISPATCH, 0, buffer, offset};
    const struct device_dispatch *next = prepare_launch(handle, &launch);
    next->CmdDispatchIndirect(handle, launch.buffer, launch.offset);
}

HOOK(CmdTraceRaysIndirectKHR)
{
    struct launch launch = {FORM_TRACE, indirectDeviceAddress};
    note_tables(handle, pMissShaderBindingTable, pHitShaderBindingTable, pCallableShaderBindingTable);
    const struct device_dispatch *next = prepare_launch(handle, &launch);
    next->CmdTraceRaysIndirectKHR(handle, pRaygenShaderBindingTable, pMissShaderBindingTable, pHitShaderBindingTable,
                                  pCallableShaderBindingTable, launch.address);
}

HOOK(CmdTraceRaysIndirect2KHR)
{
    struct launch launch = {FORM_TRACE_2, indirectDeviceAddress};
    const struct device_dispatch *next = prepare_launch(handle, &launch);
    next->CmdTraceRaysIndirect2KHR(handle, launch.address);
}
