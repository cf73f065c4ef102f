/* Every family of objects, with no memory for it. */
#include "heaps.h"
#include "sweeping.h"

/* shader instance_and_device.comp
layout(local_size_x = 2) in;
shared uint latest;
void main()
{
    latest = ID;
    barrier();
    results[0] = latest / 2;
}
*/
WHOLE_PROGRAM(instance_and_device, "shared-race", .options = "--enable shared-race", .api_version = VK_API_VERSION_1_0)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(0);
}

/* shader mismatch.comp
layout(set = 1, binding = 0) uniform sampler2D picture;
void main()
{
    results[0] = floatBitsToUint(textureLod(picture, vec2(0.5), 0).x);
}
*/
static void sample_through_a_copy(struct gpu *g)
{
    struct set *source = SET({0, COMBINED_IMAGE}), *set = SET({0, COMBINED_IMAGE});
    write_image(g, source, 0, 0, IMAGE(0));
    VkCopyDescriptorSet copy = {
        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, NULL, source->handle, 0, 0, set->handle, 0, 0, 1};
    vkUpdateDescriptorSets(g->device, 0, NULL, 1, &copy);
    run(g, PIPELINE("mismatch.comp", .sets = {set}), 1);
    EXPECT_RESULTS(0);
}

SCENE(mismatch, "descriptor-mismatch", .needs = "")
{
    sample_through_a_copy(g);
}

SCENE(mismatch_with_every_check, "descriptor-mismatch", .options = "--enable all")
{
    sample_through_a_copy(g);
}

/* shader descriptors.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(set = 1, binding = 0) uniform utexture2D textures[];
layout(set = 2, binding = 0) uniform sampler fixed_sampler;
layout(set = 2, binding = 1) uniform utextureBuffer texels;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint word; };
layout(push_constant) uniform Push { uvec2 address; };
void main()
{
    results[0] = textureLod(usampler2D(textures[inputs[1]], fixed_sampler), vec2(0.5), 0).x;
    results[1] = texelFetch(texels, int(inputs[1])).x;
    results[2] = Word(address).word + inputs[inputs[0]];
}
*/
SCENE(descriptors, "buffer-bounds", .needs = BINDLESS "bufferDeviceAddress VK_KHR_push_descriptor")
{
    VkSampler sampler = make_sampler(g, NULL);
    struct set *textures = SET({0, SAMPLED_IMAGE, 100, PARTIALLY_BOUND, .variable_count = 40});
    struct set *pushed = make_set(g, BINDINGS({0, SAMPLER, .immutable_samplers = &sampler}, {1, UNIFORM_TEXELS}),
                                  VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT, NULL);
    struct pipeline *pipeline = PIPELINE(.sets = {textures, pushed}, .push_size = 8);
    struct image *gone = IMAGE(.value = 6);
    write_image(g, textures, 0, 0, gone);
    write_image(g, textures, 0, 1, IMAGE(.value = 7));
    SET_NAME(IMAGE, gone->handle, "gone");
    DESTROY(gone->view);
    destroy_buffer(g, make_buffer(g, 16));
    struct buffer *buffer = make_counting_buffer(g, 16, 10);
    VkBufferView view = make_texel_view(g, buffer, VK_FORMAT_R32_UINT, 0, 16);

    VkDescriptorUpdateTemplate update =
        make_push_template(g, pipeline, 2, (VkDescriptorUpdateTemplateEntry){1, 0, 1, UNIFORM_TEXELS});
    CALL(vkCmdPushDescriptorSetWithTemplateKHR, commands(g), update, pipeline->layout, 2, &view);
    PUSH(pipeline, ADDRESS(buffer->address + 8));
    run(g, pipeline, 1);
    EXPECT_RESULTS(7, 11, 12);
}

/* shader overrun.comp
layout(constant_id = 0) const uint ADDED = 0;
void main()
{
    results[0] = ADDED + inputs[1] + inputs[inputs[0]];
}
*/
static void label(struct gpu *g, const char *name)
{
    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g),
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, name});
}

SCENE(commands_and_labels, "buffer-bounds", .needs = "")
{
    struct pipeline *pipeline = PIPELINE("overrun.comp");
    SET_NAME(PIPELINE, pipeline->handle, "named");
    VkCommandBuffer secondary = g->recording = make_commands(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    SET_NAME(COMMAND_BUFFER, secondary, "inner");
    VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    CHECK(vkBeginCommandBuffer(secondary, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                                                      .pInheritanceInfo = &inherited}));
    bind_pipeline(g, pipeline);
    label(g, "many dispatches");
    for (int i = 0; i < 300; i++)
        vkCmdDispatch(secondary, i == 0, 1, 1);
    CALL(vkCmdEndDebugUtilsLabelEXT, secondary);
    end_commands(g);

    label(g, "left open");
    vkCmdExecuteCommands(commands(g), 1, &secondary);
    VkCommandBuffer primary = end_commands(g);
    CALL(vkQueueBeginDebugUtilsLabelEXT, g->queue,
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, "frame"});
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &primary},
                        VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(g->queue));
    EXPECT_RESULTS(1);
}

/* shader indirect_printing.comp
#extension GL_EXT_debug_printf : require
void main()
{
    results[0] = inputs[1] + inputs[inputs[0]];
    debugPrintfEXT("the result is %u", results[0]);
}
*/
SCENE(indirect_printing, "buffer-bounds", .needs = "")
{
    struct buffer *arguments = make_buffer(g, sizeof(VkDispatchIndirectCommand));
    set_words(arguments, WORDS(1, 1, 1));
    bind_pipeline(g, PIPELINE(0));
    vkCmdDispatchIndirect(commands(g), arguments->handle, 0);
    submit(g);
    EXPECT_RESULTS(1);
}

SCENE(batch_of_pipelines, "buffer-bounds", .needs = "VK_KHR_maintenance5 maintenance5")
{
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"overrun.comp", .constants = WORDS(20)});
    VkShaderModuleCreateInfo code = load_shader(g, "overrun.comp");
    VkComputePipelineCreateInfo infos[] = {pipeline->compute, pipeline->compute};
    infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
    infos[0].stage.pSpecializationInfo = NULL;
    infos[1].flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
    infos[1].stage.module = VK_NULL_HANDLE;
    infos[1].stage.pNext = &code;
    VkPipeline handles[2];
    VkResult result = vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 2, infos, NULL, handles);
    OWN(vkDestroyPipeline, handles[0]);
    OWN(vkDestroyPipeline, pipeline->handle = handles[1]);
    EXPECT((result == VK_SUCCESS) == (handles[0] && handles[1]));
    CHECK(result);
    run(g, pipeline, 1);
    EXPECT_RESULTS(21);
}

/* shader libraries.vert
layout(location = 0) flat out uint value;
void main()
{
    value = inputs[1];
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader libraries.frag
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = 100 + value + inputs[inputs[0]];
}
*/
SCENE(libraries, "buffer-bounds",
      .needs = "VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary")
{
    VkGraphicsPipelineLibraryCreateInfoEXT parts = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, NULL,
                                                    VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                                        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT};
    struct pipeline *pipeline = PIPELINE(.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, .next = &parts);
    parts.flags = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
                  VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
    parts.pNext = &(VkPipelineLibraryCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, 1,
                                                    &(VkPipeline){pipeline->handle}};
    pipeline->graphics.flags = pipeline->graphics.stageCount = 0;
    create_pipeline(g, pipeline);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 101);
}

static VkShaderEXT make_shader(struct gpu *g, VkShaderCodeTypeEXT type, size_t size, const void *code)
{
    VkShaderCreateInfoEXT info = {VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                  .codeType = type,
                                  size,
                                  code,
                                  "main",
                                  1,
                                  &g->standard_set->layout};
    VkShaderEXT shader;
    CHECK(CALL(vkCreateShadersEXT, g->device, 1, &info, NULL, &shader));
    OWN(vkDestroyShaderEXT, shader);
    return shader;
}

SCENE(shader_object_from_its_binary, "buffer-bounds", .needs = "VK_EXT_shader_object shaderObject dynamicRendering")
{
    VkShaderModuleCreateInfo code = load_shader(g, "overrun.comp");
    VkShaderEXT shader = make_shader(g, VK_SHADER_CODE_TYPE_SPIRV_EXT, code.codeSize, code.pCode);
    size_t size;
    CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &size, NULL));
    void *binary = allocate(g, size);
    CHECK(CALL(vkGetShaderBinaryDataEXT, g->device, shader, &size, binary));
    shader = make_shader(g, VK_SHADER_CODE_TYPE_BINARY_EXT, size, binary);

    CALL(vkCmdBindShadersEXT, commands(g), 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &shader);
    bind_sets(g, describe_pipeline(g, (struct pipeline_params){"overrun.comp"}));
    vkCmdDispatch(commands(g), 1, 1, 1);
    submit(g);
    EXPECT_RESULTS(1);
}

SCENE(pipeline_from_its_binary, "buffer-bounds", .needs = "VK_KHR_maintenance5 maintenance5")
{
    VkPipelineCreateFlags2CreateInfo capture = {VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO, NULL,
                                                VK_PIPELINE_CREATE_2_CAPTURE_DATA_BIT_KHR};
    struct pipeline *pipeline = PIPELINE("overrun.comp", .next = &capture);
    VkPipelineBinaryKHR binary;
    VkPipelineBinaryCreateInfoKHR info = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_CREATE_INFO_KHR,
                                          .pipeline = pipeline->handle};
    VkPipelineBinaryHandlesInfoKHR handles = {VK_STRUCTURE_TYPE_PIPELINE_BINARY_HANDLES_INFO_KHR, NULL, 1, &binary};
    CHECK(CALL(vkCreatePipelineBinariesKHR, g->device, &info, NULL, &handles));
    OWN(vkDestroyPipelineBinaryKHR, binary);
    pipeline->compute.pNext = &(VkPipelineBinaryInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_BINARY_INFO_KHR, NULL, 1, &binary};
    pipeline->compute.stage.module = VK_NULL_HANDLE;
    create_pipeline(g, pipeline);
    run(g, pipeline, 1);
    EXPECT_RESULTS(1);
}

/* shader rays.rgen
#extension GL_EXT_ray_tracing : require
void main()
{
    results[0] = inputs[1] + inputs[inputs[0]];
}
*/
SCENE(rays, "buffer-bounds", .needs = RAY_PIPELINES)
{
    VkAccelerationStructureCreateInfoKHR info = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                                 .buffer = make_buffer(g, 1024)->handle, .size = 1024};
    VkAccelerationStructureKHR scene;
    CHECK(CALL(vkCreateAccelerationStructureKHR, g->device, &info, NULL, &scene));
    OWN(vkDestroyAccelerationStructureKHR, scene);
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, scene);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(1);
}

/* shader vertices.vert
layout(location = 0) in uint value;
void main()
{
    results[gl_VertexIndex] = value;
    gl_PointSize = 1;
}
*/
SCENE(vertices, "vertex-fetch", .needs = STAGE_STORES)
{
    VkPipelineVertexInputStateCreateInfo input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                                  NULL,
                                                  0,
                                                  1,
                                                  &(VkVertexInputBindingDescription){0, 4},
                                                  1,
                                                  &(VkVertexInputAttributeDescription){0, 0, VK_FORMAT_R32_UINT}};
    struct pipeline *pipeline = PIPELINE(.points = true, .vertex_input = &input);
    struct buffer *arguments = make_buffer(g, sizeof(VkDrawIndirectCommand));
    set_words(arguments, WORDS(3, 1, 0, 0));
    bind_pipeline(g, pipeline);
    vkCmdBindVertexBuffers2(commands(g), 0, 1, &make_counting_buffer(g, 16, 10)->handle, &(VkDeviceSize){0},
                            &(VkDeviceSize){8}, NULL);
    begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
    vkCmdDrawIndirect(commands(g), arguments->handle, 0, 1, 0);
    vkCmdEndRenderPass(commands(g));
    submit(g);
    EXPECT_RESULTS(10, 11);
}

SCENE(heaps, "buffer-bounds", HEAPS)
{
    struct heaps *heaps = make_heaps(g, 1, 1);
    put_buffer(g, heaps, 1, STORAGE_BUFFER, g->inputs, 32);
    bind_heaps(g, heaps);
    run(g, heap_pipeline(g, heaps, "overrun.comp", NULL), 1);
    EXPECT_RESULTS(1);
}
