/* VK_EXT_shader_object. */
#include "copying.h"

#include <stdlib.h>

#define SHADER_OBJECTS "VK_EXT_shader_object shaderObject dynamicRendering "

static VkShaderCreateInfoEXT describe_shader(struct gpu *g, const char *name, VkShaderStageFlagBits stage)
{
    VkShaderModuleCreateInfo code = load_shader(g, name);
    return (VkShaderCreateInfoEXT){
        .sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
        .stage = stage,
        .nextStage = stage == VK_SHADER_STAGE_VERTEX_BIT ? VK_SHADER_STAGE_FRAGMENT_BIT : 0,
        .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
        .codeSize = code.codeSize,
        .pCode = code.pCode,
        .pName = "main",
        .setLayoutCount = 1,
        .pSetLayouts = &g->standard_set->layout,
    };
}

static VkShaderEXT make_shader(struct gpu *g, VkShaderCreateInfoEXT info)
{
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader));
    OWN(vkDestroyShaderEXT, shader);
    return shader;
}

static void dispatch_with(struct gpu *g, VkShaderEXT shader)
{
    CALL(vkCmdBindShadersEXT, commands(g), 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &shader);
    bind_sets(g, describe_pipeline(g, (struct pipeline_params){"nothing.comp"}));
    vkCmdDispatch(commands(g), 1, 1, 1);
    submit(g);
}

/* shader nothing.comp
void main()
{
}
*/
CASE(takes_the_place_of_a_pipeline, .needs = SHADER_OBJECTS)
{
    VkShaderEXT shader = make_shader(g, describe_shader(g, "copy.comp", VK_SHADER_STAGE_COMPUTE_BIT));
    SET_NAME(SHADER_EXT, shader, "named later");
    SET_COPY_INPUTS();
    bind_pipeline(g, PIPELINE("nothing.comp"));
    dispatch_with(g, shader);
    EXPECT_COPIED();
    if (g->faulty) {
        expect_stderr("named later");
        expect_stderr("VUID-vkCmdDispatch-None-08613");
    }
}

static void set_dynamic_state(struct gpu *g, uint32_t size)
{
    VkCommandBuffer buffer = commands(g);
    vkCmdSetViewportWithCount(buffer, 1, &(VkViewport){0, 0, (float)size, (float)size, 0, 1});
    vkCmdSetScissorWithCount(buffer, 1, &(VkRect2D){.extent = {size, size}});
    vkCmdSetRasterizerDiscardEnable(buffer, VK_FALSE);
    vkCmdSetPrimitiveTopology(buffer, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    vkCmdSetPrimitiveRestartEnable(buffer, VK_FALSE);
    vkCmdSetCullMode(buffer, VK_CULL_MODE_NONE);
    vkCmdSetDepthTestEnable(buffer, VK_FALSE);
    vkCmdSetDepthWriteEnable(buffer, VK_FALSE);
    vkCmdSetDepthBiasEnable(buffer, VK_FALSE);
    vkCmdSetStencilTestEnable(buffer, VK_FALSE);
    CALL(vkCmdSetVertexInputEXT, buffer, 0, NULL, 0, NULL);
    CALL(vkCmdSetPolygonModeEXT, buffer, VK_POLYGON_MODE_FILL);
    CALL(vkCmdSetRasterizationSamplesEXT, buffer, VK_SAMPLE_COUNT_1_BIT);
    CALL(vkCmdSetSampleMaskEXT, buffer, VK_SAMPLE_COUNT_1_BIT, &(VkSampleMask){1});
    CALL(vkCmdSetAlphaToCoverageEnableEXT, buffer, VK_FALSE);
    CALL(vkCmdSetColorBlendEnableEXT, buffer, 0, 1, &(VkBool32){VK_FALSE});
    CALL(vkCmdSetColorWriteMaskEXT, buffer, 0, 1, &(VkColorComponentFlags){0xF});
}

static void draw_with(struct gpu *g, const VkShaderEXT shaders[2])
{
    struct pipeline *like = describe_pipeline(g, (struct pipeline_params){"copy.vert copy.frag"});
    SET_COPY_INPUTS();
    for (uint32_t i = 0; i < 2; i++)
        CALL(vkCmdBindShadersEXT, commands(g), 1, &like->stages[i].stage, &shaders[i]);
    bind_sets(g, like);
    set_dynamic_state(g, like->target->params.size);
    begin_rendering(g, like->target, 0);
    vkCmdDraw(commands(g), 3, 1, 0, 0);
    vkCmdEndRendering(commands(g));
    submit(g);
    EXPECT_DRAWN(like->target);
}

static VkShaderCreateInfoEXT as_binary(struct gpu *g, VkShaderCreateInfoEXT info, VkShaderEXT shader)
{
    CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &info.codeSize, NULL));
    void *bytes = allocate(g, info.codeSize);
    CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &info.codeSize, bytes));
    info.codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    info.pCode = bytes;
    info.pName = "main";
    info.pSpecializationInfo = NULL;
    return info;
}

CASE(separate_stages, .needs = SHADER_OBJECTS)
{
    draw_with(g, (VkShaderEXT[]){make_shader(g, describe_shader(g, "copy.vert", VK_SHADER_STAGE_VERTEX_BIT)),
                                 make_shader(g, describe_shader(g, "copy.frag", VK_SHADER_STAGE_FRAGMENT_BIT))});
}

CASE(linked_stages_reloaded, .needs = SHADER_OBJECTS)
{
    VkShaderCreateInfoEXT infos[] = {describe_shader(g, "copy.vert", VK_SHADER_STAGE_VERTEX_BIT),
                                     describe_shader(g, "copy.frag", VK_SHADER_STAGE_FRAGMENT_BIT)};
    infos[0].flags = infos[1].flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    VkShaderEXT shaders[2];
    CHECK(CALL(vkCreateShadersEXT, g->device, 2, infos, NULL, shaders));
    for (size_t i = 0; i < 2; i++) {
        infos[i] = as_binary(g, infos[i], shaders[i]);
        CALL(vkDestroyShaderEXT, g->device, shaders[i], NULL);
    }
    CHECK(CALL(vkCreateShadersEXT, g->device, 2, infos, NULL, shaders));
    OWN(vkDestroyShaderEXT, shaders[0]);
    OWN(vkDestroyShaderEXT, shaders[1]);
    draw_with(g, shaders);
}

/* shader binary_keeps_its_constants.comp
layout(constant_id = 0) const uint index = 0;
void main()
{
    results[0] = inputs[index]; // FAULT buffer-bounds index=4096
}
*/
CASE(binary_keeps_its_constants, .needs = SHADER_OBJECTS)
{
    VkShaderCreateInfoEXT info = describe_shader(g, ".comp", VK_SHADER_STAGE_COMPUTE_BIT);
    info.pSpecializationInfo =
        &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, 4}, 4, &(uint32_t){TWIN(1, STANDARD_WORDS)}};
    VkShaderEXT first = make_shader(g, info);
    size_t too_small = 16;
    EXPECT(CALL(vkGetShaderBinaryDataEXT, g->device, first, &too_small, allocate(g, too_small)) == VK_INCOMPLETE);
    info = as_binary(g, info, first);
    DESTROY(first);
    SET_INPUTS(6, 7);
    dispatch_with(g, make_shader(g, info));
    EXPECT_COPIED();
}

static VkResult try_binary(struct gpu *g, VkShaderCreateInfoEXT info)
{
    VkShaderEXT shader;
    info.pSetLayouts = &g->standard_set->layout;
    VkResult result = CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader);
    EXPECT((result == VK_SUCCESS) == (shader != VK_NULL_HANDLE));
    CALL(vkDestroyShaderEXT, g->device, shader, NULL);
    return result;
}

static VkPhysicalDeviceShaderObjectPropertiesEXT binary_properties(const struct gpu *g)
{
    VkPhysicalDeviceShaderObjectPropertiesEXT objects = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_PROPERTIES_EXT};
    vkGetPhysicalDeviceProperties2(
        g->physical_device, &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &objects});
    return objects;
}

static VkShaderCreateInfoEXT make_binary(struct gpu *g)
{
    VkShaderCreateInfoEXT info = describe_shader(g, "copy.comp", VK_SHADER_STAGE_COMPUTE_BIT);
    return as_binary(g, info, make_shader(g, info));
}

TRAP(binaries_do_not_cross_to_a_run_without_the_layer, .needs = SHADER_OBJECTS)
{
    setenv("VK_LOADER_LAYERS_DISABLE", "~all~", 1);
    unsetenv("VK_LOADER_LAYERS_ENABLE");
    unsetenv("VK_LOADER_LAYERS_ALLOW");
    unsetenv("VK_INSTANCE_LAYERS");
    struct gpu *plain = open_gpu(g->test, false);
    VkShaderCreateInfoEXT ours = make_binary(g), theirs = make_binary(plain);
    EXPECT(try_binary(g, ours) == VK_SUCCESS && try_binary(plain, theirs) == VK_SUCCESS);
    EXPECT(try_binary(plain, ours) == VK_INCOMPATIBLE_SHADER_BINARY_EXT);
    EXPECT(try_binary(g, theirs) == VK_INCOMPATIBLE_SHADER_BINARY_EXT);
    EXPECT(memcmp(binary_properties(g).shaderBinaryUUID, binary_properties(plain).shaderBinaryUUID, VK_UUID_SIZE) != 0);

    ((char *)ours.pCode)[ours.codeSize / 2] ^= 1;
    EXPECT(try_binary(g, ours) == VK_INCOMPATIBLE_SHADER_BINARY_EXT);
    close_gpu(plain);
}
