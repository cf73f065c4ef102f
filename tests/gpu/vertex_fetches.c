/* Attributes and the ends of their buffers. */
#include "copying.h"
#include "values.h"

/* Leaves what it fetched in results[4 * instance + vertex]. Location 2 is declared and not read. */
/* shader fetch.vert
layout(location = 0) in uint first;
layout(location = 1) in uint second;
layout(location = 2) in uint idle;
void main()
{
    uint value = first;     // @first
    value += 1000 * second; // @second
    results[4 * (gl_InstanceIndex & 7) + (gl_VertexIndex & 3)] = value;
    gl_Position = vec4(0);
    gl_PointSize = 1;
}
*/
#define DIVISORS                                                                                                       \
    "VK_EXT_vertex_attribute_divisor vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor "
#define ROBUST_PIPELINES "VK_EXT_pipeline_robustness pipelineRobustness "

/* Binding 0 has `first` for each vertex, and binding 1 `second` for each instance. Binding 2 is always too short. */
struct input {
    VkVertexInputBindingDescription bindings[3];
    VkVertexInputAttributeDescription attributes[4];
    VkPipelineVertexInputStateCreateInfo state;
    struct pipeline *pipeline; /* Described, and not yet created. */
};

static struct input *describe_input(struct gpu *g)
{
    struct input *input = allocate(g, sizeof *input);
    *input = (struct input){
        {{0, 4, VK_VERTEX_INPUT_RATE_VERTEX}, {1, 4, VK_VERTEX_INPUT_RATE_INSTANCE}, {2, 64}},
        {{0, 0, VK_FORMAT_R32_UINT},
         {1, 1, VK_FORMAT_R32_UINT},
         {2, 2, VK_FORMAT_R32_UINT},
         {3, 2, VK_FORMAT_R32_UINT}},
        {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO, NULL, 0, 3, input->bindings, 4, input->attributes},
    };
    input->pipeline =
        describe_pipeline(g, (struct pipeline_params){"fetch.vert", .points = true, .vertex_input = &input->state});
    return input;
}

static void make_dynamic(struct gpu *g, struct input *input, VkDynamicState state)
{
    VkDynamicState *states = memcpy(allocate(g, sizeof state), &state, sizeof state);
    VkPipelineDynamicStateCreateInfo *info = allocate(g, sizeof *info);
    *info =
        (VkPipelineDynamicStateCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, NULL, 0, 1, states};
    input->pipeline->graphics.pDynamicState = info;
}

/* Vertices hold 10, 11, ... and instances 1, 2, ... */
static void bind_buffers(struct gpu *g, uint32_t vertex_bytes, uint32_t instance_bytes)
{
    VkBuffer buffers[] = {make_counting_buffer(g, vertex_bytes, 10)->handle,
                          make_counting_buffer(g, instance_bytes, 1)->handle, make_buffer(g, 4)->handle};
    vkCmdBindVertexBuffers(commands(g), 0, 3, buffers, (VkDeviceSize[3]){0});
}

static void begin_draws(struct gpu *g, struct input *input, uint32_t vertex_bytes, uint32_t instance_bytes)
{
    if (!input->pipeline->handle)
        create_pipeline(g, input->pipeline);
    bind_buffers(g, vertex_bytes, instance_bytes);
    bind_pipeline(g, input->pipeline);
    begin_render_pass(g, input->pipeline, VK_SUBPASS_CONTENTS_INLINE);
}

static void end_draws(struct gpu *g, const char *report)
{
    vkCmdEndRenderPass(commands(g));
    submit(g);
    if (g->faulty)
        expect_report("vertex-fetch %s", report);
}

CASE(direct, .needs = STAGE_STORES, ALL_BUILDS)
{
    begin_draws(g, describe_input(g), 12, 4);
    vkCmdDraw(commands(g), 1, 1, 0, 0);
    vkCmdDraw(commands(g), TWIN(2, 3), 1, 1, 0);
    end_draws(g, "@first index=3 limit=3 count=1 command_number=2 variable=first vuid=VUID-vkCmdDraw-None-02721");
    EXPECT_RESULTS(1010, 1011, 1012);
    EXPECT(g->faulty == (g->results->words[3] != UNTOUCHED));
}

CASE(indexed, .needs = STAGE_STORES)
{
    begin_draws(g, describe_input(g), 12, 4);
    vkCmdBindIndexBuffer(commands(g), BUFFER_OF(900, 5, TWIN(7, 4), 6)->handle, 0, VK_INDEX_TYPE_UINT32);
    vkCmdDrawIndexed(commands(g), 3, 1, 1, -5, 0);
    end_draws(g, "@first \"index -1\" limit=3");
    EXPECT_RESULTS(1010, 1011, TWIN(1012, UNTOUCHED));
}

CASE(instanced_and_indirect, .needs = STAGE_STORES "drawIndirectFirstInstance multiDrawIndirect")
{
    begin_draws(g, describe_input(g), 4, 12);
    vkCmdDrawIndirect(commands(g), BUFFER_OF(99, 1, 1, 0, 0, 99, 1, TWIN(2, 3), 0, 1, 99)->handle, 4, 2, 20);
    end_draws(g, "@second index=3 limit=3 command=vkCmdDrawIndirect");
    EXPECT_WORDS(g->results->words + 8, 3010);
}

/* The last element needs only the attribute's own bytes. */
CASE(offsets_and_strides, .needs = STAGE_STORES)
{
    struct input *input = describe_input(g);
    input->bindings[0].stride = 16;
    input->attributes[0] = (VkVertexInputAttributeDescription){0, 0, VK_FORMAT_R32G32_UINT, 4};
    begin_draws(g, input, 4, 4);
    struct buffer *vertices = make_counting_buffer(g, TWIN(8 + 16 + 12, 8 + 16 + 11), 10);
    vkCmdBindVertexBuffers(commands(g), 0, 1, &vertices->handle, &(VkDeviceSize){8});
    vkCmdDraw(commands(g), 2, 1, 0, 0);
    end_draws(g, "@first index=1 limit=1");
    EXPECT_RESULTS(1013);
}

static void create_with_divisor(struct gpu *g, struct input *input, uint32_t divisor)
{
    input->state.pNext = &(VkPipelineVertexInputDivisorStateCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO, NULL, 1,
        &(VkVertexInputBindingDivisorDescription){1, divisor}};
    create_pipeline(g, input->pipeline);
}

CASE(divisor, .needs = STAGE_STORES DIVISORS)
{
    struct input *input = describe_input(g);
    create_with_divisor(g, input, 3);
    begin_draws(g, input, 4, 8);
    vkCmdDraw(commands(g), 1, TWIN(6, 7), 0, 0);
    end_draws(g, "@second index=6 limit=6");
    EXPECT_WORDS(g->results->words + 20, 2010);
}

/* Instances 2 to 4 fetch element 2, and the next would fetch element 3. */
CASE(divisor_from_a_first_instance, .needs = STAGE_STORES DIVISORS, .breaks = "09461")
{
    struct input *input = describe_input(g);
    create_with_divisor(g, input, 3);
    begin_draws(g, input, 4, 12);
    vkCmdDraw(commands(g), 1, TWIN(3, 4), 0, 2);
    end_draws(g, "@second index=5 limit=5");
    EXPECT_WORDS(g->results->words + 16, 3010);
}

/* Lavapipe lacks supportsNonZeroFirstInstance. The second draw has a divisor of 1, and so may start anywhere. */
CASE(indirect_first_instance_with_a_divisor,
     .needs = STAGE_STORES
     "VK_KHR_vertex_attribute_divisor vertexAttributeInstanceRateDivisor drawIndirectFirstInstance",
     .lavapipe_only = true)
{
    struct input *input = describe_input(g), *plain = describe_input(g);
    create_with_divisor(g, input, 3);
    create_with_divisor(g, plain, 1);
    begin_draws(g, input, 4, 16);
    vkCmdDrawIndirect(commands(g), BUFFER_OF(1, 1, 0, TWIN(0, 1))->handle, 0, 1, 0);
    bind_pipeline(g, plain->pipeline);
    vkCmdDrawIndirect(commands(g), BUFFER_OF(1, 1, 0, 2)->handle, 0, 1, 0);
    vkCmdEndRenderPass(commands(g));
    submit(g);
    EXPECT_RESULTS(TWIN(1010, UNTOUCHED), UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED, UNTOUCHED,
                   3010);
    if (g->faulty)
        expect_report("indirect-argument vuid~09461 index=1");
}

TRAP(stride_and_divisor_of_zero, .needs = STAGE_STORES DIVISORS)
{
    struct input *input = describe_input(g);
    input->bindings[0].stride = 0;
    create_with_divisor(g, input, 0);
    begin_draws(g, input, 4, 4);
    vkCmdDraw(commands(g), 4, 8, 1 << 20, 0);
    end_draws(g, NULL);
    EXPECT_WORDS(g->results->words + 31, 1010);
}

CASE(primitive_restart, .needs = STAGE_STORES)
{
    struct input *input = describe_input(g);
    input->pipeline->graphics.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
        .primitiveRestartEnable = !g->faulty};
    begin_draws(g, input, 12, 4);
    vkCmdBindIndexBuffer(commands(g), BUFFER_OF(0x00010000, 0x0001FFFF, 2)->handle, 0, VK_INDEX_TYPE_UINT16);
    vkCmdDrawIndexed(commands(g), 5, 1, 0, 0, 0);
    end_draws(g, "@first index=65535");
    EXPECT_RESULTS(1010, 1011, 1012);
}

CASE(dynamic_size_and_stride, .needs = STAGE_STORES)
{
    struct input *input = describe_input(g);
    input->bindings[0].stride = 64;
    make_dynamic(g, input, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
    begin_draws(g, input, 4, 4);
    VkBuffer buffer = make_counting_buffer(g, 64, 1)->handle;
    vkCmdBindVertexBuffers2(commands(g), 0, 3, (VkBuffer[]){buffer, buffer, buffer}, (VkDeviceSize[3]){0},
                            (VkDeviceSize[]){TWIN(12, 8), 4, 4}, (VkDeviceSize[]){8, 4, 4});
    vkCmdDraw(commands(g), 2, 1, 0, 0);
    end_draws(g, "@first index=1 limit=1");
    EXPECT_RESULTS(1001);
}

static void set_input(struct gpu *g, uint32_t stride)
{
    const VkStructureType binding = VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT;
    const VkStructureType attribute = VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT;
    VkVertexInputBindingDescription2EXT bindings[] = {{binding, NULL, 1, 0, VK_VERTEX_INPUT_RATE_VERTEX, 1},
                                                      {binding, NULL, 0, stride, VK_VERTEX_INPUT_RATE_VERTEX, 1},
                                                      {binding, NULL, 2, 64, VK_VERTEX_INPUT_RATE_VERTEX, 1}};
    VkVertexInputAttributeDescription2EXT attributes[] = {{attribute, NULL, 0, 0, VK_FORMAT_R32_UINT},
                                                          {attribute, NULL, 1, 1, VK_FORMAT_R32_UINT},
                                                          {attribute, NULL, 2, 2, VK_FORMAT_R32_UINT}};
    CALL(vkCmdSetVertexInputEXT, commands(g), 3, bindings, 3, attributes);
}

CASE(dynamic_input, .needs = STAGE_STORES "VK_EXT_vertex_input_dynamic_state vertexInputDynamicState")
{
    struct input *input = describe_input(g);
    input->bindings[0].stride = 64;
    make_dynamic(g, input, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT);
    begin_draws(g, input, 12, 4);
    set_input(g, 4);
    vkCmdDraw(commands(g), 3, 1, 0, 0);
    set_input(g, TWIN(8, 12));
    vkCmdDraw(commands(g), 2, 1, 0, 1);
    end_draws(g, "@first index=1 limit=1 command_number=2");
    EXPECT_RESULTS(1010, 1011, 1012, UNTOUCHED, 1010);
}

CASE(shader_object, .needs = STAGE_STORES "VK_EXT_shader_object shaderObject dynamicRendering")
{
    const struct pipeline *like = describe_input(g)->pipeline;
    VkShaderEXT shaders[] = {make_shader_object(g, "fetch.vert", VK_SHADER_STAGE_VERTEX_BIT), VK_NULL_HANDLE};
    VkCommandBuffer buffer = commands(g);
    CALL(vkCmdBindShadersEXT, buffer, 2,
         (VkShaderStageFlagBits[]){VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT}, shaders);
    bind_sets(g, like);
    bind_buffers(g, 8, 4);
    set_input(g, 4);
    vkCmdSetViewportWithCount(buffer, 1, like->graphics.pViewportState->pViewports);
    vkCmdSetScissorWithCount(buffer, 1, like->graphics.pViewportState->pScissors);
    vkCmdSetRasterizerDiscardEnable(buffer, VK_TRUE);
    vkCmdSetPrimitiveTopology(buffer, VK_PRIMITIVE_TOPOLOGY_POINT_LIST);
    vkCmdSetPrimitiveRestartEnable(buffer, VK_FALSE);
    begin_rendering(g, like->target, 0);
    vkCmdDraw(buffer, TWIN(2, 3), 1, 0, 0);
    vkCmdEndRendering(buffer);
    submit(g);
    EXPECT_RESULTS(1010, 1011);
    if (g->faulty)
        expect_report("vertex-fetch @first index=2 limit=2");
}

CASE(from_a_library,
     .needs = STAGE_STORES "VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary")
{
    struct input *input = describe_input(g);
    VkPipeline parts[2];
    for (uint32_t i = 0; i < 2; i++) {
        VkGraphicsPipelineCreateInfo part = input->pipeline->graphics;
        part.pNext = &(VkGraphicsPipelineLibraryCreateInfoEXT){
            VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
            .flags = i ? VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT
                       : VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT};
        part.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        part.stageCount = i;
        CHECK(vkCreateGraphicsPipelines(g->device, VK_NULL_HANDLE, 1, &part, NULL, &parts[i]));
        OWN(vkDestroyPipeline, parts[i]);
    }
    input->pipeline->graphics = (VkGraphicsPipelineCreateInfo){
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        &(VkPipelineLibraryCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, 2, parts},
        .layout = input->pipeline->layout, .renderPass = input->pipeline->render_pass};
    begin_draws(g, input, 8, 4);
    vkCmdDraw(commands(g), TWIN(2, 3), 1, 0, 0);
    end_draws(g, "@first index=2 limit=2");
    EXPECT_RESULTS(1010, 1011);
}

TRAP(robust_device, .needs = STAGE_STORES "robustBufferAccess")
{
    begin_draws(g, describe_input(g), 4, 4);
    vkCmdDraw(commands(g), 4, 2, 0, 0);
    end_draws(g, NULL);
    EXPECT_RESULTS(1010);
}

CASE(robust_but_strict, .needs = STAGE_STORES "robustBufferAccess", .options = "--strict")
{
    begin_draws(g, describe_input(g), 4, 4);
    vkCmdDraw(commands(g), TWIN(1, 2), 1, 0, 0);
    end_draws(g, "@first severity=warning");
    EXPECT_RESULTS(1010);
}

CASE(robust_pipeline, .needs = STAGE_STORES ROBUST_PIPELINES)
{
    struct input *input = describe_input(g);
    input->pipeline->graphics.pNext = &(VkPipelineRobustnessCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO,
        .vertexInputs = TWIN(VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS,
                             VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_DISABLED)};
    begin_draws(g, input, 4, 4);
    vkCmdDraw(commands(g), 2, 1, 0, 0);
    end_draws(g, "@first index=1");
    EXPECT_RESULTS(1010);
}

TRAP(null_buffer, .needs = STAGE_STORES "VK_EXT_robustness2 nullDescriptor")
{
    begin_draws(g, describe_input(g), 4, 4);
    vkCmdBindVertexBuffers(commands(g), 0, 1, &(VkBuffer){VK_NULL_HANDLE}, &(VkDeviceSize){0});
    vkCmdDraw(commands(g), 3, 1, 0, 0);
    end_draws(g, NULL);
    EXPECT_RESULTS(1000, 1000, 1000);
}

/* shader matrix.vert
layout(location = 0) in mat2 transform;
void main()
{
    results[gl_VertexIndex] = uint(transform[gl_VertexIndex & 1].y) + 5; // @matrix
    gl_PointSize = 1;
}
*/
CASE(matrix, .needs = STAGE_STORES)
{
    struct input *input = describe_input(g);
    input->bindings[0].stride = 16;
    for (uint32_t i = 0; i < 2; i++)
        input->attributes[i] = (VkVertexInputAttributeDescription){i, 0, VK_FORMAT_R32G32_SFLOAT, 8 * i};
    input->pipeline = PIPELINE(.points = true, .vertex_input = &input->state);
    begin_draws(g, input, TWIN(32, 28), 4);
    vkCmdDraw(commands(g), 2, 1, 0, 0);
    end_draws(g, "@matrix index=1 limit=1");
    EXPECT_RESULTS(5, 5);
}

/* shader second_function.vert
layout(location = 0) in uint first;
uint rarely() { return first + 1; }
uint usually() { return first; } // FAULT vertex-fetch index=2
void main()
{
    results[gl_VertexIndex] = inputs[0] != 0 ? rarely() : usually();
    gl_Position = vec4(0);
    gl_PointSize = 1;
}
*/
CASE(second_function, .needs = STAGE_STORES)
{
    struct pipeline *pipeline = PIPELINE(.points = true, .vertex_input = &describe_input(g)->state);
    bind_buffers(g, TWIN(12, 8), 4);
    run(g, pipeline, 3);
    EXPECT_RESULTS(10, 11);
}
