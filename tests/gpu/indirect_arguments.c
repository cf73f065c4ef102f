/* The arguments of indirect commands. Every shader counts its invocations in results[slot]. */
#include "copying.h"
#include "values.h"

/* shader count.comp
layout(push_constant) uniform Push { uint slot; };
void main() { atomicAdd(results[slot], 1); }
*/
/* shader count.vert
layout(push_constant) uniform Push { uint slot; };
void main()
{
    atomicAdd(results[slot], 1);
    gl_PointSize = 1;
}
*/
/* shader count.task
#extension GL_EXT_mesh_shader : require
void main() { EmitMeshTasksEXT(1, 1, 1); }
*/
/* shader count.mesh
#extension GL_EXT_mesh_shader : require
layout(points, max_vertices = 1, max_primitives = 1) out;
layout(push_constant) uniform Push { uint slot; };
void main() { atomicAdd(results[slot], 1); }
*/
/* shader count.rgen
#extension GL_EXT_ray_tracing : require
layout(push_constant) uniform Push { uint slot; };
void main() { atomicAdd(results[slot], 1); }
*/
#define DRAWS STAGE_STORES "multiDrawIndirect drawIndirectCount "
#define CONDITIONS "VK_EXT_conditional_rendering conditionalRendering "

static struct pipeline *bind_counter(struct gpu *g, const char *shaders)
{
    memset(g->results->words, 0, g->results->size);
    struct pipeline *pipeline = PIPELINE(shaders, .push_size = 4, .points = true);
    bind_pipeline(g, pipeline);
    PUSH(pipeline, 0);
    return pipeline;
}

static struct pipeline *begin_pass(struct gpu *g, const char *shaders)
{
    struct pipeline *pipeline = bind_counter(g, shaders);
    begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
    return pipeline;
}

static void end_pass(struct gpu *g)
{
    vkCmdEndRenderPass(commands(g));
    submit(g);
}

static void expect_fault(const struct gpu *g, const char *details)
{
    if (g->faulty)
        expect_report("indirect-argument %s", details);
}

/* Two vertices, with a first instance that needs a feature in the faulty twin. */
static void draw_two(struct gpu *g)
{
    vkCmdDrawIndirect(commands(g), BUFFER_OF(2, 1, 0, TWIN(0, 1))->handle, 0, 1, 0);
}

/* The arguments are written by an earlier command, and what follows binds and pushes nothing again. */
CASE(dispatch)
{
    uint32_t limit = g->properties.limits.maxComputeWorkGroupCount[2];
    struct buffer *arguments = BUFFER_OF(9, UINT32_MAX, UINT32_MAX, UINT32_MAX);
    struct pipeline *pipeline = bind_counter(g, "count.comp");
    vkCmdUpdateBuffer(commands(g), arguments->handle, 4, 12, (uint32_t[]){2, 1, TWIN(3, limit + 1)});
    barrier(commands(g));
    PUSH(pipeline, 1);
    vkCmdDispatchIndirect(commands(g), arguments->handle, 4);
    vkCmdDispatch(commands(g), 10, 1, 1);
    submit(g);
    EXPECT_RESULTS(0, TWIN(16, 10));
    EXPECT_WORDS(arguments->words, 9, 2, 1, TWIN(3, limit + 1));
    if (g->faulty)
        expect_report("indirect-argument vuid=VUID-VkDispatchIndirectCommand-z-00419 index=%u limit=%u count=1 "
                      "command=vkCmdDispatchIndirect command_number=1",
                      limit + 1, limit);
}

CASE(submitted_again)
{
    struct buffer *arguments = BUFFER_OF(TWIN(1, UINT32_MAX), 1, 1);
    bind_counter(g, "count.comp");
    vkCmdDispatchIndirect(commands(g), arguments->handle, 0);
    VkCommandBuffer recorded = end_commands(g);
    submit_commands(g, recorded);
    submit_commands(g, recorded);
    arguments->words[0] = 5;
    submit_commands(g, recorded);
    EXPECT_RESULTS(TWIN(7, 5));
    expect_fault(g, "count=2");
}

CASE(two_command_buffers)
{
    for (uint32_t i = 0; i < 2; i++) {
        bind_counter(g, "count.comp");
        SET_NAME(COMMAND_BUFFER, commands(g), i ? "second" : "first");
        vkCmdDispatchIndirect(commands(g), BUFFER_OF(TWIN(1, UINT32_MAX), 1, 1)->handle, 0);
        submit(g);
        EXPECT_RESULTS(TWIN(1, 0));
    }
    expect_fault(g, "command_buffer=first");
    expect_fault(g, "command_buffer=second");
}

/* shader object.comp
void main() { atomicAdd(results[0], 1); }
*/
CASE(shader_object_stays_bound, .needs = "VK_EXT_shader_object shaderObject")
{
    VkShaderEXT shader = make_shader_object(g, "object.comp", VK_SHADER_STAGE_COMPUTE_BIT);
    g->results->words[0] = 0;
    CALL(vkCmdBindShadersEXT, commands(g), 1, &(VkShaderStageFlagBits){VK_SHADER_STAGE_COMPUTE_BIT}, &shader);
    bind_sets(g, describe_pipeline(g, (struct pipeline_params){"object.comp"}));
    vkCmdDispatchIndirect(commands(g), BUFFER_OF(1, TWIN(2, UINT32_MAX), 1)->handle, 0);
    vkCmdDispatch(commands(g), 10, 1, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(12, 10));
    expect_fault(g, "vuid~00418");
}

/* The compute pipeline that was bound before the render pass is still bound after it. */
CASE(first_instance, .needs = DRAWS)
{
    bind_counter(g, "count.comp");
    struct pipeline *pipeline = begin_pass(g, "count.vert");
    struct buffer *arguments = BUFFER_OF(7, 1, 1, 0, 0, 7, 2, 1, 0, TWIN(0, 3), 7);
    vkCmdDrawIndirect(commands(g), arguments->handle, 4, 2, 20);
    PUSH(pipeline, 1);
    vkCmdDrawIndirect(commands(g), arguments->handle, 4, 1, 0);
    vkCmdEndRenderPass(commands(g));
    vkCmdDispatch(commands(g), 10, 1, 1);
    submit(g);
    EXPECT_RESULTS(TWIN(3, 0), 11);
    expect_fault(g, "\"in draw 1 \" vuid=VUID-VkDrawIndirectCommand-firstInstance-00501 index=3 command_number=1");
}

TRAP(first_instance_with_its_feature, .needs = DRAWS "drawIndirectFirstInstance")
{
    begin_pass(g, "count.vert");
    vkCmdDrawIndirect(commands(g), BUFFER_OF(2, 1, 0, 5)->handle, 0, 1, 0);
    end_pass(g);
    EXPECT_RESULTS(2);
}

/* Only the draws that the count selects are judged, and an empty one reads no index. */
CASE(indexed_with_count, .needs = DRAWS)
{
    struct pipeline *pipeline = begin_pass(g, "count.vert");
    vkCmdBindIndexBuffer(commands(g), BUFFER_OF(0, 0x10000, 0x30002)->handle, 4, VK_INDEX_TYPE_UINT16);
    VkBuffer arguments = BUFFER_OF(3, 1, 1, 0, 0, 0, 1, 99, 0, 0, 3, 1, 2, 0, 0, 1, 1, 0, 0, 1)->handle;
    VkBuffer counts = BUFFER_OF(TWIN(2, 3), 4, TWIN(0, 1))->handle;
    PUSH(pipeline, 2);
    vkCmdDrawIndexedIndirect(commands(g), BUFFER_OF(2, 1, TWIN(2, UINT32_MAX), 0, 0)->handle, 0, 1, 0);
    PUSH(pipeline, 0);
    vkCmdDrawIndexedIndirectCount(commands(g), arguments, 0, counts, 0, 4, 20);
    PUSH(pipeline, 1);
    vkCmdDrawIndexedIndirectCount(commands(g), arguments, 0, counts, 4, 1, 20);
    PUSH(pipeline, 2);
    vkCmdDrawIndexedIndirectCount(commands(g), arguments, 60, counts, 8, 1, 20);
    end_pass(g);
    EXPECT_RESULTS(TWIN(3, 0), 3, TWIN(2, 0));
    expect_fault(g, "\"in draw 2 \" \"3 indices are drawn from index 2\" limit=4 vuid~08798");
    expect_fault(g, "vuid~00554 command_number=4");
    expect_fault(g, "vuid~08798 command=vkCmdDrawIndexedIndirect");
}

CASE(count_past_the_buffer, .needs = DRAWS, .breaks = "03111")
{
    begin_pass(g, "count.vert");
    vkCmdDrawIndirectCount(commands(g), BUFFER_OF(1, 1, 0, 0, 2, 1, 0, 0)->handle, 0, BUFFER_OF(TWIN(2, 3))->handle, 0,
                           1000, 16);
    end_pass(g);
    EXPECT_RESULTS(TWIN(3, 0));
    expect_fault(g, "index=3 limit=2");
}

/* More commands than one row of the check's workgroups, and more draws than one of them has invocations. */
CASE(many_draws, .needs = DRAWS)
{
    struct buffer *arguments = make_buffer(g, 1500 * sizeof(VkDrawIndirectCommand));
    VkDrawIndirectCommand *draws = (void *)arguments->words;
    for (uint32_t i = 0; i < 1500; i++)
        draws[i] = (VkDrawIndirectCommand){i >= 1490, 1, 0, g->faulty && i == 1499};
    struct pipeline *pipeline = begin_pass(g, "count.vert");
    for (uint32_t i = 0; i < 1500; i++)
        vkCmdDrawIndirect(commands(g), arguments->handle, i * sizeof *draws, 1, 0);
    PUSH(pipeline, 1);
    vkCmdDrawIndirect(commands(g), arguments->handle, 0, 1500, sizeof *draws);
    end_pass(g);
    EXPECT_RESULTS(TWIN(10, 9), TWIN(10, 0));
    expect_fault(g, "\"draw 0 of\"");
    expect_fault(g, "\"draw 1499 of\"");
}

/* A transfer writes the arguments just before the pass, and the draw is in a secondary. */
CASE(secondary, .needs = DRAWS)
{
    struct buffer *arguments = BUFFER_OF(2, 1, 0, TWIN(1, 0));
    VkCommandBuffer primary = commands(g);
    struct pipeline *pipeline = bind_counter(g, "count.vert");
    VkCommandBuffer secondary = g->recording = make_commands(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    VkCommandBufferInheritanceInfo inheritance = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                  .renderPass = pipeline->render_pass};
    CHECK(vkBeginCommandBuffer(secondary, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                                                      VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT,
                                                                      &inheritance}));
    SET_NAME(COMMAND_BUFFER, secondary, "inner");
    bind_pipeline(g, pipeline);
    PUSH(pipeline, 0);
    vkCmdDrawIndirect(secondary, arguments->handle, 0, 1, 0);
    CHECK(vkEndCommandBuffer(secondary));

    g->recording = primary;
    vkCmdFillBuffer(primary, arguments->handle, 12, 4, TWIN(0, 1));
    barrier(primary);
    begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    vkCmdExecuteCommands(primary, 1, &secondary);
    end_pass(g);
    EXPECT_RESULTS(TWIN(2, 0));
    expect_fault(g, "command_buffer=inner");
}

/* shader nothing.frag
layout(location = 0) out uint color;
void main() { color = 0; }
*/
CASE(resumed_rendering, .needs = DRAWS "dynamicRendering")
{
    struct pipeline *pipeline =
        describe_pipeline(g, (struct pipeline_params){"count.vert nothing.frag", .push_size = 4, .points = true});
    pipeline->graphics.renderPass = VK_NULL_HANDLE;
    pipeline->graphics.pNext = &(VkPipelineRenderingCreateInfo){
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, .colorAttachmentCount = 1, &pipeline->target->params.format};
    create_pipeline(g, pipeline);
    g->results->words[0] = 0;
    bind_pipeline(g, pipeline);
    PUSH(pipeline, 0);
    begin_rendering(g, pipeline->target, VK_RENDERING_SUSPENDING_BIT);
    vkCmdDraw(commands(g), 1, 1, 0, 0);
    vkCmdEndRendering(commands(g));
    begin_rendering(g, pipeline->target, VK_RENDERING_RESUMING_BIT);
    draw_two(g);
    vkCmdEndRendering(commands(g));
    submit(g);
    EXPECT_RESULTS(TWIN(3, 1));
    expect_fault(g, "command_number=2");
}

CASE(under_a_condition, .needs = DRAWS CONDITIONS)
{
    struct buffer *conditions = make_buffer_for(g, 8, VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT);
    set_words(conditions, WORDS(1, 0));
    begin_pass(g, "count.vert");
    for (VkDeviceSize offset = 0; offset < 8; offset += 4) {
        CALL(vkCmdBeginConditionalRenderingEXT, commands(g),
             &(VkConditionalRenderingBeginInfoEXT){VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT, NULL,
                                                   conditions->handle, offset});
        draw_two(g);
        CALL(vkCmdEndConditionalRenderingEXT, commands(g));
    }
    end_pass(g);
    EXPECT_RESULTS(2);
    expect_fault(g, "vuid~00501 command_number=1");
    expect_fault(g, "vuid~00501 command_number=2");
    expect_stderr("reported but not skipped");
}

/* The arguments are bad when the pass begins, and a draw of the pass repairs them. */
/* shader repair.vert
void main()
{
    results[3] = 0;
    atomicAdd(results[4], 1);
    gl_PointSize = 1;
}
*/
TRAP(arguments_written_in_the_pass, .needs = DRAWS)
{
    VkSubpassDescription subpasses[2] = {0};
    VkSubpassDependency dependency = {0,
                                      1,
                                      VK_PIPELINE_STAGE_VERTEX_SHADER_BIT,
                                      VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT,
                                      VK_ACCESS_SHADER_WRITE_BIT,
                                      VK_ACCESS_INDIRECT_COMMAND_READ_BIT};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .subpassCount = 2, subpasses, 1,
                                   &dependency};
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(g->device, &info, NULL, &pass));
    OWN(vkDestroyRenderPass, pass);
    VkFramebuffer framebuffer;
    CHECK(vkCreateFramebuffer(
        g->device,
        &(VkFramebufferCreateInfo){VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pass, 0, NULL, 4, 4, 1}, NULL,
        &framebuffer));
    OWN(vkDestroyFramebuffer, framebuffer);

    set_words(g->results, WORDS(2, 1, 0, 9, 0));
    for (uint32_t subpass = 0; subpass < 2; subpass++) {
        struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"repair.vert", .points = true});
        pipeline->graphics.renderPass = pipeline->render_pass = pass;
        pipeline->graphics.subpass = subpass;
        pipeline->framebuffer = framebuffer;
        create_pipeline(g, pipeline);
        if (subpass == 0)
            begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
        else
            vkCmdNextSubpass(commands(g), VK_SUBPASS_CONTENTS_INLINE);
        bind_pipeline(g, pipeline);
        if (subpass == 0)
            vkCmdDraw(commands(g), 1, 1, 0, 0);
    }
    vkCmdDrawIndirect(commands(g), g->results->handle, 0, 1, 0);
    end_pass(g);
    EXPECT_WORDS(g->results->words + 4, 3);
    expect_stderr("can change their arguments");
}

TRAP(after_an_event_in_the_pass, .needs = DRAWS)
{
    VkEvent event;
    CHECK(vkCreateEvent(g->device, &(VkEventCreateInfo){VK_STRUCTURE_TYPE_EVENT_CREATE_INFO}, NULL, &event));
    OWN(vkDestroyEvent, event);
    vkCmdSetEvent(commands(g), event, VK_PIPELINE_STAGE_VERTEX_SHADER_BIT);
    begin_pass(g, "count.vert");
    draw_two(g);
    vkCmdWaitEvents(commands(g), 1, &event, VK_PIPELINE_STAGE_VERTEX_SHADER_BIT, VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, 0,
                    NULL, 0, NULL, 0, NULL);
    draw_two(g);
    end_pass(g);
    EXPECT_RESULTS(4);
    expect_stderr("can change their arguments");
}

TRAP(statistics_are_unchanged, .needs = "pipelineStatisticsQuery")
{
    VkQueryPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, NULL, 0,
        VK_QUERY_TYPE_PIPELINE_STATISTICS,        1,    VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT};
    VkQueryPool pool;
    CHECK(vkCreateQueryPool(g->device, &info, NULL, &pool));
    OWN(vkDestroyQueryPool, pool);
    bind_counter(g, "count.comp");
    vkCmdResetQueryPool(commands(g), pool, 0, 1);
    vkCmdBeginQuery(commands(g), pool, 0, 0);
    vkCmdDispatchIndirect(commands(g), BUFFER_OF(3, 1, 1)->handle, 0);
    vkCmdEndQuery(commands(g), pool, 0);
    submit(g);
    uint32_t invocations;
    CHECK(vkGetQueryPoolResults(g->device, pool, 0, 1, 4, &invocations, 4, VK_QUERY_RESULT_WAIT_BIT));
    EXPECT_WORDS(&invocations, 3);
}

CASE(mesh, .needs = MESH_SHADERS DRAWS)
{
    uint32_t limit = mesh_properties(g).maxMeshWorkGroupCount[0];
    struct pipeline *pipeline = begin_pass(g, "count.mesh");
    CALL(vkCmdDrawMeshTasksIndirectEXT, commands(g), BUFFER_OF(TWIN(2, limit + 1), 1, 1)->handle, 0, 1, 0);
    PUSH(pipeline, 1);
    CALL(vkCmdDrawMeshTasksIndirectEXT, commands(g),
         BUFFER_OF(limit, mesh_properties(g).maxMeshWorkGroupCount[1], 0, 3, 1, 1)->handle, 0, 2, 12);
    end_pass(g);
    EXPECT_RESULTS(TWIN(2, 0), 3);
    expect_fault(g, "vuid~07326 maxMeshWorkGroupCount[0]");
}

/* The product is 0 modulo 2^32. */
CASE(task_total, .needs = MESH_SHADERS DRAWS)
{
    begin_pass(g, "count.task count.mesh");
    CALL(vkCmdDrawMeshTasksIndirectCountEXT, commands(g), BUFFER_OF(4, TWIN(2, 1 << 15), TWIN(1, 1 << 15))->handle, 0,
         BUFFER_OF(1)->handle, 0, 1, 12);
    end_pass(g);
    EXPECT_RESULTS(TWIN(8, 0));
    expect_fault(g, "vuid~07325 \"4 x 32768 x 32768\"");
}

CASE(trace, .needs = RAY_PIPELINES "rayTracingPipelineTraceRaysIndirect VK_KHR_ray_tracing_maintenance1 "
                                   "rayTracingMaintenance1 rayTracingPipelineTraceRaysIndirect2")
{
    struct pipeline *pipeline = bind_counter(g, "count.rgen");
    struct ray_tables tables = make_ray_tables(g, pipeline);
    CALL(vkCmdTraceRaysIndirectKHR, commands(g), &tables.generation, &tables.miss, &tables.hit, &tables.callable,
         BUFFER_OF(2, TWIN(3, UINT32_MAX), 1)->address);
    struct buffer *whole = make_buffer(g, sizeof(VkTraceRaysIndirectCommand2KHR));
    *(VkTraceRaysIndirectCommand2KHR *)whole->words = (VkTraceRaysIndirectCommand2KHR){
        tables.generation.deviceAddress, tables.generation.size, .width = TWIN(2, 1 << 16), TWIN(2, 1 << 16), 1};
    PUSH(pipeline, 1);
    CALL(vkCmdTraceRaysIndirect2KHR, commands(g), whole->address);
    PUSH(pipeline, 2);
    launch(g, pipeline, 3);
    submit(g);
    EXPECT_RESULTS(TWIN(6, 0), TWIN(4, 0), 3);
    expect_fault(g, "vuid=VUID-VkTraceRaysIndirectCommandKHR-height-03639");
    expect_fault(g, "vuid=VUID-VkTraceRaysIndirectCommand2KHR-width-03641");
}

/* The faulty twin adds `error` to the words of the command from `member` on. */
static void trace_with_tables(struct gpu *g, size_t member, uint64_t error, const char *details)
{
    struct ray_tables tables = make_ray_tables(g, bind_counter(g, "count.rgen"));
    VkDeviceAddress table = tables.generation.deviceAddress;
    VkTraceRaysIndirectCommand2KHR command = {table, 32, table, 32, 32, table, 32, 32, table, 32, 32, 2, 1, 1};
    *(uint64_t *)((char *)&command + member) += TWIN(0, error);
    CALL(vkCmdTraceRaysIndirect2KHR, commands(g), upload(g, &command, sizeof command));
    submit(g);
    EXPECT_RESULTS(TWIN(2, 0));
    expect_fault(g, details);
}

#define TABLE_CASE(name, member, error, details)                                                                       \
    CASE(name, .needs = RAY_PIPELINES                                                                                  \
               "VK_KHR_ray_tracing_maintenance1 rayTracingMaintenance1 rayTracingPipelineTraceRaysIndirect2")          \
    {                                                                                                                  \
        trace_with_tables(g, offsetof(VkTraceRaysIndirectCommand2KHR, member), error, details);                        \
    }

TABLE_CASE(wild_generation_table, raygenShaderRecordAddress, 1ULL << 50, "vuid~03681")
TABLE_CASE(misaligned_miss_table, missShaderBindingTableAddress, 4, "vuid~03685")
TABLE_CASE(misaligned_hit_stride, hitShaderBindingTableStride, 4, "vuid~03690 \"stride, 36,\"")
TABLE_CASE(callable_stride_too_large, callableShaderBindingTableStride, 1ULL << 32, "vuid~04041")

/* Nothing can be recorded before this render pass any more, so the draw is checked after it, and has run. */
CASE(first_indirect_buffer_made_inside_a_pass, .needs = DRAWS, .no_indirect_usage = true)
{
    begin_pass(g, "count.vert");
    struct buffer *arguments = make_buffer_for(g, 16, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT);
    set_words(arguments, WORDS(2, 1, 0, TWIN(0, 1)));
    vkCmdDrawIndirect(commands(g), arguments->handle, 0, 1, 0);
    end_pass(g);
    EXPECT_RESULTS(2);
    expect_fault(g, "vuid~00501");
    expect_stderr("reported but not skipped");
}

/* The usage needs no flag on its memory until the layer turns the feature on. */
TRAP(turned_off, .options = "--disable indirect-argument")
{
    struct buffer *arguments =
        make_buffer_for(g, 12, VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    set_words(arguments, WORDS(3, 1, 1));
    bind_counter(g, "count.comp");
    vkCmdDispatchIndirect(commands(g), arguments->handle, 0);
    submit(g);
    EXPECT_RESULTS(3);
}
