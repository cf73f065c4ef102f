/* The commands that run shaders, apart from those in indirect_commands.c. */
#include "layer/commands/commands.h"

/* Returns where the command goes next. */
static const struct device_dispatch *prepare(VkCommandBuffer handle, enum point point, const char *name)
{
    struct command_buffer *commands = command_buffer_of(handle);
    command_prepare(commands, point, command_needs(commands, point), name);
    return &commands->device->next;
}

/* ---- Draws ---- */

static const struct device_dispatch *prepare_vertices(VkCommandBuffer handle, uint32_t first_instance, const char *name)
{
    struct command_buffer *commands = command_buffer_of(handle);
    commands->vertices.first_instance = first_instance;
    command_prepare(commands, POINT_GRAPHICS, command_needs(commands, POINT_GRAPHICS), name);
    return &commands->device->next;
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDraw(VkCommandBuffer handle, uint32_t vertex_count, uint32_t instance_count,
                                         uint32_t first_vertex, uint32_t first_instance)
{
    prepare_vertices(handle, first_instance, "vkCmdDraw")
        ->CmdDraw(handle, vertex_count, instance_count, first_vertex, first_instance);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawIndexed(VkCommandBuffer handle, uint32_t index_count, uint32_t instance_count,
                                                uint32_t first_index, int32_t vertex_offset, uint32_t first_instance)
{
    prepare_vertices(handle, first_instance, "vkCmdDrawIndexed")
        ->CmdDrawIndexed(handle, index_count, instance_count, first_index, vertex_offset, first_instance);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawMultiEXT(VkCommandBuffer handle, uint32_t draw_count,
                                                 const VkMultiDrawInfoEXT *draws, uint32_t instance_count,
                                                 uint32_t first_instance, uint32_t stride)
{
    command_buffer_of(handle)->several_draws = draw_count > 1;
    prepare_vertices(handle, first_instance, "vkCmdDrawMultiEXT")
        ->CmdDrawMultiEXT(handle, draw_count, draws, instance_count, first_instance, stride);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawMultiIndexedEXT(VkCommandBuffer handle, uint32_t draw_count,
                                                        const VkMultiDrawIndexedInfoEXT *draws, uint32_t instance_count,
                                                        uint32_t first_instance, uint32_t stride,
                                                        const int32_t *vertex_offset)
{
    command_buffer_of(handle)->several_draws = draw_count > 1;
    prepare_vertices(handle, first_instance, "vkCmdDrawMultiIndexedEXT")
        ->CmdDrawMultiIndexedEXT(handle, draw_count, draws, instance_count, first_instance, stride, vertex_offset);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawIndirectByteCountEXT(VkCommandBuffer handle, uint32_t instance_count,
                                                             uint32_t first_instance, VkBuffer buffer,
                                                             VkDeviceSize offset, uint32_t counter_offset,
                                                             uint32_t vertex_stride)
{
    prepare_vertices(handle, first_instance, "vkCmdDrawIndirectByteCountEXT")
        ->CmdDrawIndirectByteCountEXT(handle, instance_count, first_instance, buffer, offset, counter_offset,
                                      vertex_stride);
}

/* ---- Mesh draws ---- */

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawMeshTasksEXT(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    prepare(handle, POINT_GRAPHICS, "vkCmdDrawMeshTasksEXT")->CmdDrawMeshTasksEXT(handle, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawMeshTasksNV(VkCommandBuffer handle, uint32_t task_count, uint32_t first_task)
{
    prepare(handle, POINT_GRAPHICS, "vkCmdDrawMeshTasksNV")->CmdDrawMeshTasksNV(handle, task_count, first_task);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawClusterHUAWEI(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    prepare(handle, POINT_GRAPHICS, "vkCmdDrawClusterHUAWEI")->CmdDrawClusterHUAWEI(handle, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDrawClusterIndirectHUAWEI(VkCommandBuffer handle, VkBuffer buffer,
                                                              VkDeviceSize offset)
{
    prepare(handle, POINT_GRAPHICS, "vkCmdDrawClusterIndirectHUAWEI")
        ->CmdDrawClusterIndirectHUAWEI(handle, buffer, offset);
}

/* ---- Dispatches ---- */

VKAPI_ATTR void VKAPI_CALL layer_CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    prepare(handle, POINT_COMPUTE, "vkCmdDispatch")->CmdDispatch(handle, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                                                 uint32_t base_z, uint32_t x, uint32_t y, uint32_t z)
{
    prepare(handle, POINT_COMPUTE, "vkCmdDispatchBase")->CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdDispatchTileQCOM(VkCommandBuffer handle, const VkDispatchTileInfoQCOM *info)
{
    prepare(handle, POINT_COMPUTE, "vkCmdDispatchTileQCOM")->CmdDispatchTileQCOM(handle, info);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdSubpassShadingHUAWEI(VkCommandBuffer handle)
{
    prepare(handle, POINT_OTHER, "vkCmdSubpassShadingHUAWEI")->CmdSubpassShadingHUAWEI(handle);
}

/* ---- Traces ---- */

VKAPI_ATTR void VKAPI_CALL layer_CmdTraceRaysKHR(VkCommandBuffer handle, const VkStridedDeviceAddressRegionKHR *raygen,
                                                 const VkStridedDeviceAddressRegionKHR *miss,
                                                 const VkStridedDeviceAddressRegionKHR *hit,
                                                 const VkStridedDeviceAddressRegionKHR *callable, uint32_t width,
                                                 uint32_t height, uint32_t depth)
{
    prepare(handle, POINT_RAYS, "vkCmdTraceRaysKHR")
        ->CmdTraceRaysKHR(handle, raygen, miss, hit, callable, width, height, depth);
}

VKAPI_ATTR void VKAPI_CALL layer_CmdTraceRaysNV(VkCommandBuffer handle, VkBuffer raygen_buffer,
                                                VkDeviceSize raygen_offset, VkBuffer miss_buffer,
                                                VkDeviceSize miss_offset, VkDeviceSize miss_stride, VkBuffer hit_buffer,
                                                VkDeviceSize hit_offset, VkDeviceSize hit_stride,
                                                VkBuffer callable_buffer, VkDeviceSize callable_offset,
                                                VkDeviceSize callable_stride, uint32_t width, uint32_t height,
                                                uint32_t depth)
{
    prepare(handle, POINT_RAYS, "vkCmdTraceRaysNV")
        ->CmdTraceRaysNV(handle, raygen_buffer, raygen_offset, miss_buffer, miss_offset, miss_stride, hit_buffer,
                         hit_offset, hit_stride, callable_buffer, callable_offset, callable_stride, width, height,
                         depth);
}
