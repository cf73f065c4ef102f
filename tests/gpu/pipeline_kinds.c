/* Every way to make a pipeline. */
#include "copying.h"

#define LIBRARIES "VK_KHR_pipeline_library VK_EXT_graphics_pipeline_library graphicsPipelineLibrary "

enum {
    VERTEX_INPUT = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
    PRE_RASTERIZATION = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
    FRAGMENT_SHADER = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
    FRAGMENT_OUTPUT = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
};

static void expect_copy(struct gpu *g, struct pipeline *pipeline)
{
    SET_COPY_INPUTS();
    run(g, pipeline, 1);
    EXPECT_COPIED();
}

static void expect_draw(struct gpu *g, struct pipeline *pipeline)
{
    SET_COPY_INPUTS();
    run(g, pipeline, 3);
    EXPECT_DRAWN(pipeline->target);
}

CASE(module_and_layout_destroyed_first, .needs = "maintenance4")
{
    struct pipeline *pipeline = PIPELINE("copy.comp");
    DESTROY(pipeline->stages[0].module);
    DESTROY(pipeline->layout);
    pipeline->layout = describe_pipeline(g, (struct pipeline_params){"copy.comp"})->layout;
    expect_copy(g, pipeline);
}

CASE(inline_code, .needs = "VK_KHR_maintenance5 maintenance5")
{
    VkShaderModuleCreateInfo code = load_shader(g, "copy.comp");
    const VkShaderModuleCreateInfo original = code;
    VkDebugUtilsObjectNameInfoEXT name = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, &code,
                                          VK_OBJECT_TYPE_SHADER_MODULE, .pObjectName = "copier"};
    VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &name,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"};
    expect_copy(g, PIPELINE(.stages = &stage, 1));
    EXPECT(name.pNext == &code && code.pCode == original.pCode && code.codeSize == original.codeSize);
    if (g->faulty)
        expect_stderr("copier");
}

/* One shader in three pipelines is instrumented once, outlives two of them, and gives one report. */
CASE(batch_with_derivatives_and_a_cache)
{
    VkPipelineCache cache;
    CHECK(vkCreatePipelineCache(g->device, &(VkPipelineCacheCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO},
                                NULL, &cache));
    OWN(vkDestroyPipelineCache, cache);
    struct pipeline *pipeline = PIPELINE("copy.comp", .cache = cache);
    VkComputePipelineCreateInfo infos[] = {pipeline->compute, pipeline->compute};
    infos[0].flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT;
    infos[1].flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT;
    VkPipeline handles[COUNT_OF(infos)];
    CHECK(vkCreateComputePipelines(g->device, cache, COUNT_OF(infos), infos, NULL, handles));
    OWN(vkDestroyPipeline, handles[1]);

    expect_copy(g, pipeline);
    DESTROY(pipeline->handle);
    vkDestroyPipeline(g->device, handles[0], NULL);
    g->results->words[0] = UNTOUCHED;
    pipeline->handle = handles[1];
    expect_copy(g, pipeline);
}

CASE(made_again_after_it_faulted)
{
    struct pipeline *pipeline = PIPELINE("copy.comp");
    SET_COPY_INPUTS();
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    submit(g);
    DESTROY(pipeline->handle);
    g->results->words[0] = UNTOUCHED;
    expect_copy(g, PIPELINE("copy.comp"));
}

/* ---- Graphics libraries ---- */

static VkPipeline make_part(struct gpu *g, const struct pipeline *whole, VkFlags parts, VkPipelineCreateFlags flags,
                            const VkPipeline *libraries, uint32_t library_count)
{
    VkPipelineLibraryCreateInfoKHR linked = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, NULL, library_count,
                                             libraries};
    VkGraphicsPipelineLibraryCreateInfoEXT subset = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                     &linked, parts};
    VkGraphicsPipelineCreateInfo info = whole->graphics;
    info.pNext = parts ? (void *)&subset : &linked;
    info.flags = flags;
    info.stageCount = !!(parts & PRE_RASTERIZATION) + !!(parts & FRAGMENT_SHADER);
    info.pStages += !(parts & PRE_RASTERIZATION);
    VkPipeline part;
    CHECK(vkCreateGraphicsPipelines(g->device, VK_NULL_HANDLE, 1, &info, NULL, &part));
    OWN(vkDestroyPipeline, part);
    return part;
}

#define LIBRARY (VK_PIPELINE_CREATE_LIBRARY_BIT_KHR | VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT)

CASE(two_stages_in_one_library, .needs = LIBRARIES)
{
    struct pipeline *whole = describe_pipeline(g, (struct pipeline_params){"copy.vert copy.frag"});
    VkPipeline shaders = make_part(g, whole, PRE_RASTERIZATION | FRAGMENT_SHADER, LIBRARY, NULL, 0);
    whole->handle = make_part(g, whole, VERTEX_INPUT | FRAGMENT_OUTPUT, 0, &shaders, 1);
    expect_draw(g, whole);
}

CASE(intermediate_libraries, .needs = LIBRARIES)
{
    struct pipeline *whole = describe_pipeline(g, (struct pipeline_params){"copy.vert copy.frag"});
    VkPipeline vertex = make_part(g, whole, VERTEX_INPUT | PRE_RASTERIZATION, LIBRARY, NULL, 0);
    VkPipeline parts[] = {make_part(g, whole, FRAGMENT_SHADER, LIBRARY, &vertex, 1),
                          make_part(g, whole, FRAGMENT_OUTPUT, LIBRARY, NULL, 0)};
    whole->handle = make_part(g, whole, 0, VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT, parts, 2);
    expect_draw(g, whole);
}

/* shader independent_sets.frag
#version 450
layout(set = 1, binding = 0) readonly buffer Data { uint data[]; };
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = 100 + value + data[7 - value]; // FAULT buffer-bounds set=1 limit=16
}
*/
static VkPipelineLayout independent_layout(struct gpu *g, VkDescriptorSetLayout first, VkDescriptorSetLayout second)
{
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL,
                                       VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT, 2,
                                       (VkDescriptorSetLayout[]){first, second}};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(g->device, &info, NULL, &layout));
    OWN(vkDestroyPipelineLayout, layout);
    return layout;
}

CASE(independent_sets, .needs = LIBRARIES)
{
    struct set *vertex = SET({1, STORAGE_BUFFER, .stages = VK_SHADER_STAGE_VERTEX_BIT});
    struct set *fragment = SET({0, STORAGE_BUFFER, .stages = VK_SHADER_STAGE_FRAGMENT_BIT});
    write_buffer(g, vertex, 1, 0, g->inputs);
    write_buffer(g, fragment, 0, 0, make_counting_buffer(g, 16, 7));
    struct pipeline *whole =
        describe_pipeline(g, (struct pipeline_params){"copy.vert .frag", .sets = {vertex, fragment}, true});

    VkPipeline parts[2];
    whole->graphics.layout = independent_layout(g, vertex->layout, VK_NULL_HANDLE);
    parts[0] = make_part(g, whole, VERTEX_INPUT | PRE_RASTERIZATION, LIBRARY, NULL, 0);
    whole->graphics.layout = independent_layout(g, VK_NULL_HANDLE, fragment->layout);
    parts[1] = make_part(g, whole, FRAGMENT_SHADER | FRAGMENT_OUTPUT, LIBRARY, NULL, 0);
    whole->graphics.layout = whole->layout = independent_layout(g, vertex->layout, fragment->layout);
    whole->handle = make_part(g, whole, 0, 0, parts, 2);
    expect_draw(g, whole);
}

/* ---- Ray pipelines ---- */

/* shader calling.rgen
#extension GL_EXT_ray_tracing : require
layout(location = 0) callableDataEXT uint value;
void main()
{
    executeCallableEXT(0, 0);
    results[0] = value;
}
*/
/* shader copy.rcall
#extension GL_EXT_ray_tracing : require
layout(location = 0) callableDataInEXT uint value;
void main()
{
    value = inputs[inputs[0]]; // FAULT buffer-bounds stage=callable
}
*/
CASE(ray_library, .needs = RAY_PIPELINES "VK_KHR_pipeline_library")
{
    VkRayTracingPipelineInterfaceCreateInfoKHR interface = {
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, NULL, 4, 8};
    struct pipeline *library =
        describe_pipeline(g, (struct pipeline_params){"copy.rcall", .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR});
    library->rays.pLibraryInterface = &interface;
    create_pipeline(g, library);

    /* The library's group comes after the pipeline's own, just as if it had been given with it. */
    struct pipeline *whole = describe_pipeline(g, (struct pipeline_params){"calling.rgen copy.rcall"});
    struct pipeline linking = *whole;
    linking.rays.stageCount = linking.rays.groupCount = 1;
    linking.rays.pLibraryInterface = &interface;
    linking.rays.pLibraryInfo = &(VkPipelineLibraryCreateInfoKHR){VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                                  NULL, 1, &library->handle};
    create_pipeline(g, &linking);
    whole->handle = linking.handle;
    expect_copy(g, whole);
}

CASE(deferred_creation, .needs = RAY_PIPELINES)
{
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"calling.rgen copy.rcall"});
    VkDeferredOperationKHR operation;
    CHECK(CALL(vkCreateDeferredOperationKHR, g->device, NULL, &operation));
    OWN(vkDestroyDeferredOperationKHR, operation);
    VkResult result = CALL(vkCreateRayTracingPipelinesKHR, g->device, operation, VK_NULL_HANDLE, 1, &pipeline->rays,
                           NULL, &pipeline->handle);
    while (result == VK_OPERATION_DEFERRED_KHR && CALL(vkDeferredOperationJoinKHR, g->device, operation) != VK_SUCCESS)
        continue;
    EXPECT(result >= VK_SUCCESS);
    CHECK(CALL(vkGetDeferredOperationResultKHR, g->device, operation));
    OWN(vkDestroyPipeline, pipeline->handle);
    expect_copy(g, pipeline);
}

/* ---- What is not checked, or not only checked ---- */

/* The driver never looks into a function that is not called. */
/* shader module_that_cannot_be_read.comp
%unused = OpFunction %void None %main_type
%unused_entry = OpLabel
!0x0001FFF0
OpReturn
OpFunctionEnd
; main
OpStore %result_pointer %input
*/
TRAP(module_that_cannot_be_read, .no_validation = true, .invalid_spirv = true, .lavapipe_only = true)
{
    SET_INPUTS(7);
    PIPELINE(0);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(7);
    expect_report("unchecked \"word\"");
}

/* shader derivative.comp
; main
%slope = OpDPdx %float %f0 ; @derivative
%bits = OpBitcast %uint %slope
OpStore %result_pointer %bits
*/
TRAP(invalid_opcode_is_reported, .no_validation = true, .invalid_spirv = true, .lavapipe_only = true)
{
    EXPECT(PIPELINE("derivative.comp")->handle);
    expect_report("invalid-opcode @derivative stage=compute \"OpDPdx\"");
}

TRAP(invalid_opcode_is_replaced, .options = "--legalize", .no_validation = true, .invalid_spirv = true)
{
    run(g, PIPELINE("derivative.comp"), 1);
    EXPECT_RESULTS(0xDEADBEEF);
    expect_report("invalid-opcode @derivative \"0xDEADBEEF\"");
}
