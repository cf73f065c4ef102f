/* Fails the allocations of a scene in turn, the host's and the driver's: first each alone, then each with all that
 * follow. The scene must give its output or get Vulkan's out-of-memory error, its planted fault must be reported or the
 * gap admitted, no other error may be, and nothing may leak. Without TEST_THOROUGH, only a sample of them fail. */
#include "sabotaging.h"

#include <fcntl.h>
#include <setjmp.h>
#include <unistd.h>

#define SCENE(name, features)                                                                                          \
    static void scene_##name(struct gpu *g);                                                                           \
    TRAP(name, SABOTAGED, .needs = (features), .environment = "LP_NUM_THREADS=1")                                      \
    {                                                                                                                  \
        sweep(g, scene_##name);                                                                                        \
    }                                                                                                                  \
    static void scene_##name(struct gpu *g)

#define LOG_FILE "layer.log"

enum {
    SAMPLE_STEP = 7
};

static jmp_buf no_memory;
static bool in_scene;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
__typeof__(check_result) __real_check_result, __wrap_check_result;

/* Stands for CHECK, in the harness too. */
void __wrap_check_result(VkResult result, const char *call, const char *file, int line)
{
    if (in_scene && (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY))
        longjmp(no_memory, 1);
    __real_check_result(result, call, file, line);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

static bool finishes(struct gpu *g, void (*scene)(struct gpu *g))
{
    in_scene = true;
    if (setjmp(no_memory) == 0) {
        scene(g);
        in_scene = false;
        return true;
    }
    return in_scene = false;
}

struct outcome {
    bool finished;
    size_t allocations;
    char printed[1 << 14];
};

/* The layer is left to itself, so that each instance says all that it has to say by the time it is destroyed. */
static void play(const struct gpu *test, void (*scene)(struct gpu *g), size_t failing, struct outcome *outcome)
{
    int terminal = dup(STDERR_FILENO), log = open(LOG_FILE, O_RDWR | O_CREAT | O_TRUNC, 0600);
    struct gpu *g = open_sabotaged(test);
    /* Faults read past this range but inside the buffer, so they give 0 whether or not they are stopped. */
    write_range(g, g->standard_set, 1, 0, g->inputs, 0, 32);
    SET_INPUTS(8, 1);

    EXPECT(dup2(log, STDERR_FILENO) >= 0);
    plan.allocations = 0;
    plan.failing_allocation = failing;
    outcome->finished = finishes(g, scene);
    close_gpu(g);
    outcome->allocations = plan.allocations;
    plan.failing_allocation = 0;
    ssize_t size = pread(log, outcome->printed, sizeof(outcome->printed) - 1, 0);
    outcome->printed[MAX(size, 0)] = '\0';
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(log);
}

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* NULL if all is well. */
static const char *judge(const struct outcome *outcome, size_t live)
{
    const char *text = outcome->printed;
    size_t found = count_in(text, "[buffer-bounds]");
    if (plan.live_allocations != live)
        return "something leaks";
    if (found > 1 || count_in(text, ": error: ") > found)
        return "a report is false";
    if (outcome->finished && !found && !strstr(text, "[unchecked]") && !strstr(text, "for want of memory"))
        return "the fault is missed in silence";
    return NULL;
}

static void sweep(struct gpu *g, void (*scene)(struct gpu *g))
{
    unsetenv("SPVSAN_JOURNAL");
    skip_shader_dumps();
    plan.every_call_may_fail = true;
    struct gpu *idle = open_sabotaged(g); /* Keeps the driver loaded. */
    static struct outcome outcome;
    play(g, scene, 0, &outcome);
    if (!outcome.finished || !strstr(outcome.printed, "spvsan: 1 error\n"))
        fail("with all the memory that it wants, the scene gives:\n%s", outcome.printed);

    const size_t total = outcome.allocations, live = plan.live_allocations;
    const size_t step = getenv("TEST_THOROUGH") ? 1 : SAMPLE_STEP;
    size_t runs = 0, finished = 0, found = 0;
    for (size_t index = 0; index < 2 * total; index += step, runs++) {
        plan.fails_from_then_on = index >= total;
        play(g, scene, index % total + 1, &outcome);
        const char *problem = judge(&outcome, live);
        if (problem)
            fail("when allocation %zu fails%s, %s:\n%s", index % total + 1,
                 plan.fails_from_then_on ? " with all that follow" : "", problem, outcome.printed);
        finished += outcome.finished;
        found += strstr(outcome.printed, "[buffer-bounds]") != NULL;
    }
    fprintf(stderr, "%zu allocations, %zu runs: %zu finished, %zu with the fault reported\n", total, runs, finished,
            found);
    EXPECT(finished > runs / 4);
    close_gpu(idle);
}

/* ---- Scenes ---- */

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
SCENE(descriptors, BINDLESS "bufferDeviceAddress VK_KHR_push_descriptor")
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

    VkDescriptorUpdateTemplateCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
        .descriptorUpdateEntryCount = 1,
        .pDescriptorUpdateEntries = &(VkDescriptorUpdateTemplateEntry){1, 0, 1, UNIFORM_TEXELS},
        .templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS,
        .pipelineBindPoint = pipeline->bind_point,
        .pipelineLayout = pipeline->layout,
        .set = 2,
    };
    VkDescriptorUpdateTemplate update;
    CHECK(vkCreateDescriptorUpdateTemplate(g->device, &info, NULL, &update));
    OWN(vkDestroyDescriptorUpdateTemplate, update);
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

SCENE(commands_and_labels, "")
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
SCENE(indirect_printing, "")
{
    struct buffer *arguments = make_buffer(g, sizeof(VkDispatchIndirectCommand));
    set_words(arguments, WORDS(1, 1, 1));
    bind_pipeline(g, PIPELINE(0));
    vkCmdDispatchIndirect(commands(g), arguments->handle, 0);
    submit(g);
    EXPECT_RESULTS(1);
}

SCENE(batch_of_pipelines, "VK_KHR_maintenance5 maintenance5")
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
SCENE(libraries, "VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary")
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

SCENE(shader_object_from_its_binary, "VK_EXT_shader_object shaderObject dynamicRendering")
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

SCENE(pipeline_from_its_binary, "VK_KHR_maintenance5 maintenance5")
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
SCENE(rays, RAY_PIPELINES)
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
