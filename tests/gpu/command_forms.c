/* Every command that runs shaders, and every kind of command buffer that it can be in. */
#include "copying.h"
#include "values.h"

#include <pthread.h>

/* Each form faults at a line of its own, and so gets a report of its own. */
/* shader forms.frag
layout(push_constant) uniform Push { uint form; };
layout(location = 0) out uint color;
#define READ results[form] = 1 + inputs[inputs[0]]; break
void main()
{
    switch (form) {
    case 0: READ; // @form0
    case 1: READ; // @form1
    case 2: READ; // @form2
    case 3: READ; // @form3
    case 4: READ; // @form4
    case 5: READ; // @form5
    case 6: READ; // @form6
    case 7: READ; // @form7
    }
    color = 1;
}
*/
/* shader forms.mesh
#extension GL_EXT_mesh_shader : require
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main()
{
    SetMeshOutputsEXT(3, 1);
    for (int i = 0; i < 3; i++)
        gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
    gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
}
*/
/* shader forms.comp
layout(push_constant) uniform Push { uint form; };
#define READ results[form] = 1 + inputs[inputs[0]]; break
void main()
{
    switch (form) {
    case 0: READ; // @dispatch0
    case 1: READ; // @dispatch1
    case 2: READ; // @dispatch2
    }
}
*/

struct forms {
    struct gpu *g;
    const struct pipeline *pipeline;
    uint32_t count;
};

static void next_form(struct forms *forms, const char *command)
{
    struct gpu *g = forms->g;
    bool draws = forms->pipeline->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS;
    if (g->faulty)
        expect_report("buffer-bounds @%s%u command=%s command_number=%u", draws ? "form" : "dispatch", forms->count,
                      command, forms->count + 1);
    PUSH(forms->pipeline, forms->count++);
}
#define FORM(command, ...) (next_form(&forms, #command), CALL(command, commands(g), __VA_ARGS__))

static struct forms begin_forms(struct gpu *g, const struct pipeline *pipeline)
{
    SET_COPY_INPUTS();
    bind_pipeline(g, pipeline);
    if (pipeline->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        begin_render_pass(g, pipeline, VK_SUBPASS_CONTENTS_INLINE);
    return (struct forms){g, pipeline};
}

static void end_forms(struct gpu *g, const struct forms *forms)
{
    if (forms->pipeline->bind_point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        vkCmdEndRenderPass(commands(g));
    submit(g);
    for (uint32_t i = 0; i < forms->count; i++)
        EXPECT_WORDS(g->results->words + i, TWIN(8, 1));
}

CASE(draws, .needs = STAGE_STORES "drawIndirectCount VK_EXT_multi_draw multiDraw")
{
    VkBuffer arguments = BUFFER_OF(3, 1, 0, 0, 0)->handle, count = BUFFER_OF(1)->handle;
    struct forms forms = begin_forms(g, PIPELINE("forms.frag", .push_size = 4));
    vkCmdBindIndexBuffer(commands(g), BUFFER_OF(0, 1, 2)->handle, 0, VK_INDEX_TYPE_UINT32);
    FORM(vkCmdDraw, 3, 1, 0, 0);
    FORM(vkCmdDrawIndexed, 3, 1, 0, 0, 0);
    FORM(vkCmdDrawIndirect, arguments, 0, 1, 0);
    FORM(vkCmdDrawIndexedIndirect, arguments, 0, 1, 0);
    FORM(vkCmdDrawIndirectCount, arguments, 0, count, 0, 1, 20);
    FORM(vkCmdDrawIndexedIndirectCount, arguments, 0, count, 0, 1, 20);
    FORM(vkCmdDrawMultiEXT, 1, &(VkMultiDrawInfoEXT){0, 3}, 1, 0, 8);
    FORM(vkCmdDrawMultiIndexedEXT, 1, &(VkMultiDrawIndexedInfoEXT){0, 3}, 1, 0, 12, NULL);
    end_forms(g, &forms);
}

CASE(mesh_draws, .needs = STAGE_STORES MESH_SHADERS "drawIndirectCount")
{
    VkBuffer arguments = BUFFER_OF(1, 1, 1)->handle;
    struct forms forms = begin_forms(g, PIPELINE("forms.mesh forms.frag", .push_size = 4));
    FORM(vkCmdDrawMeshTasksEXT, 1, 1, 1);
    FORM(vkCmdDrawMeshTasksIndirectEXT, arguments, 0, 1, 0);
    FORM(vkCmdDrawMeshTasksIndirectCountEXT, arguments, 0, arguments, 0, 1, 12);
    end_forms(g, &forms);
}

CASE(dispatches)
{
    struct forms forms =
        begin_forms(g, PIPELINE("forms.comp", .push_size = 4, .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT));
    FORM(vkCmdDispatch, 1, 1, 1);
    FORM(vkCmdDispatchBase, 1, 0, 0, 1, 1, 1);
    FORM(vkCmdDispatchIndirect, BUFFER_OF(1, 1, 1)->handle, 0);
    end_forms(g, &forms);
}

/* shader indirect_trace.rgen
#extension GL_EXT_ray_tracing : require
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds command=vkCmdTraceRaysIndirectKHR
}
*/
CASE(indirect_trace, .needs = RAY_PIPELINES "rayTracingPipelineTraceRaysIndirect")
{
    struct pipeline *pipeline = PIPELINE(0);
    struct ray_tables tables = make_ray_tables(g, pipeline);
    struct buffer *arguments = make_buffer(g, 12);
    set_words(arguments, WORDS(1, 1, 1));
    SET_COPY_INPUTS();
    bind_pipeline(g, pipeline);
    CALL(vkCmdTraceRaysIndirectKHR, commands(g), &tables.generation, &tables.miss, &tables.hit, &tables.callable,
         arguments->address);
    submit(g);
    EXPECT_COPIED();
}

/* ---- Command buffers ---- */

/* shader slots.comp
layout(push_constant) uniform Push { uint slot, index; };
void main()
{
    results[slot] = inputs[index]; // @slots
}
*/

static void begin_own(struct gpu *g, VkCommandBuffer buffer, VkCommandBufferUsageFlags flags)
{
    VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    CHECK(vkBeginCommandBuffer(
        buffer, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, flags, &inherited}));
    g->recording = buffer;
}

static void open_label(struct gpu *g, const char *name)
{
    CALL(vkCmdBeginDebugUtilsLabelEXT, commands(g),
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, name});
}

static void close_label(struct gpu *g)
{
    CALL(vkCmdEndDebugUtilsLabelEXT, commands(g));
}

CASE(labels_from_queue_to_nested_secondary, .needs = "VK_EXT_nested_command_buffer nestedCommandBuffer")
{
    struct pipeline *pipeline = PIPELINE("slots.comp", .push_size = 8);
    SET_NAME(PIPELINE, pipeline->handle, "the pipeline");
    SET_INPUTS(6, 7);
    CALL(vkQueueBeginDebugUtilsLabelEXT, g->queue,
         &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, "queue"});
    open_label(g, "earlier");
    open_label(g, "closed later");
    submit(g);

    begin_own(g, make_commands(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY), 0);
    SET_NAME(COMMAND_BUFFER, commands(g), "the secondary");
    bind_pipeline(g, pipeline);
    open_label(g, "closed");
    close_label(g);
    open_label(g, "inner");
    PUSH(pipeline, 0, TWIN(1, STANDARD_WORDS));
    launch(g, pipeline, 1);
    close_label(g);
    VkCommandBuffer inner = end_commands(g);

    begin_own(g, make_commands(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY), 0);
    vkCmdExecuteCommands(commands(g), 1, &inner);
    VkCommandBuffer outer = end_commands(g);

    close_label(g);
    open_label(g, "primary");
    vkCmdExecuteCommands(commands(g), 1, &outer);
    close_label(g);
    close_label(g);
    submit(g);
    CALL(vkQueueEndDebugUtilsLabelEXT, g->queue);
    EXPECT_COPIED();
    if (g->faulty) {
        expect_report("buffer-bounds @slots \"pipeline=the pipeline\" \"command_buffer=the secondary\"");
        expect_stderr("under 'queue' > 'earlier' > 'primary' > 'inner'");
    }
}

/* Far more records than one chunk holds, recorded again with fewer, and then with more. */
CASE(recorded_again)
{
    struct pipeline *pipeline = PIPELINE("slots.comp", .push_size = 8);
    VkCommandBuffer buffer = make_commands(g, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    const uint32_t counts[] = {700, 3, 1000};
    for (uint32_t round = 0; round < COUNT_OF(counts); round++) {
        SET_INPUTS(10 + round);
        begin_own(g, buffer, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
        bind_pipeline(g, pipeline);
        for (uint32_t i = 0; i < counts[round]; i++) {
            PUSH(pipeline, i, i == 900 ? TWIN(0, STANDARD_WORDS) : 0);
            vkCmdDispatch(buffer, 1, 1, 1);
        }
        submit(g);
        EXPECT_WORDS(g->results->words + counts[round] - 1, 10 + round);
        CHECK(vkResetCommandPool(g->device, g->command_pool, 0));
    }
    EXPECT_WORDS(g->results->words + 900, TWIN(12, 0));
    if (g->faulty)
        expect_report("buffer-bounds @slots command_number=901 count=1");
}

CASE(simultaneous_use)
{
    struct pipeline *pipeline = PIPELINE("slots.comp", .push_size = 8);
    SET_INPUTS(6, 7);
    begin_own(g, make_commands(g, VK_COMMAND_BUFFER_LEVEL_PRIMARY), VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT);
    bind_pipeline(g, pipeline);
    PUSH(pipeline, 0, TWIN(1, STANDARD_WORDS));
    launch(g, pipeline, 1);
    VkCommandBuffer buffer = end_commands(g);
    VkSubmitInfo twice = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, (VkCommandBuffer[]){buffer, buffer}};
    CHECK(vkQueueSubmit(g->queue, 1, &twice, VK_NULL_HANDLE));
    submit_commands(g, buffer);
    EXPECT_COPIED();
    if (g->faulty)
        expect_report("buffer-bounds @slots count=3");
}

/* No barrier may come between the two halves. */
CASE(suspended_render_pass, .needs = "dynamicRendering")
{
    VkPipelineRenderingCreateInfo formats = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                             .colorAttachmentCount = 1, &(VkFormat){VK_FORMAT_R32_UINT}};
    struct pipeline *pipeline = describe_pipeline(g, (struct pipeline_params){"copy.vert copy.frag", .next = &formats});
    pipeline->graphics.renderPass = VK_NULL_HANDLE;
    create_pipeline(g, pipeline);
    SET_COPY_INPUTS();

    VkCommandBuffer halves[2] = {commands(g)};
    bind_pipeline(g, pipeline);
    begin_rendering(g, pipeline->target, VK_RENDERING_SUSPENDING_BIT);
    vkCmdDraw(halves[0], 3, 1, 0, 0);
    vkCmdEndRendering(halves[0]);
    CHECK(vkEndCommandBuffer(halves[0]));
    g->recording = VK_NULL_HANDLE;
    begin_rendering(g, pipeline->target, VK_RENDERING_RESUMING_BIT);
    vkCmdEndRendering(commands(g));
    halves[1] = end_commands(g);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 2, halves},
                        VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(g->queue));
    EXPECT_DRAWN(pipeline->target);
}

/* ---- Threads ---- */

enum {
    THREADS = 8,
    ROUNDS = 6,
};

struct worker {
    struct gpu *shared;
    struct gpu recorder; /* A copy, with a command pool of its own. */
    uint32_t slot;
    pthread_t thread;
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static void work_once(struct worker *worker)
{
    struct gpu *g = worker->shared;
    struct pipeline *pipeline = PIPELINE("slots.comp", .sets = {SET({0, STORAGE_BUFFER})}, .push_size = 8);
    write_buffer(g, pipeline->sets[1], 0, 0, make_buffer(g, 16));
    g = &worker->recorder;
    bind_pipeline(g, pipeline);
    open_label(g, "worker");
    PUSH(pipeline, worker->slot, TWIN(1, STANDARD_WORDS));
    for (uint32_t i = 0; i < 300; i++)
        vkCmdDispatch(commands(g), i == 0, 1, 1);
    close_label(g);
    VkCommandBuffer buffer = end_commands(g);

    VkFence fence;
    CHECK(vkCreateFence(g->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
    pthread_mutex_lock(&queue_lock);
    CHECK(vkQueueSubmit(g->queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, &buffer},
                        fence));
    pthread_mutex_unlock(&queue_lock);
    CHECK(vkWaitForFences(g->device, 1, &fence, VK_TRUE, UINT64_MAX));
    vkDestroyFence(g->device, fence, NULL);
    vkFreeCommandBuffers(g->device, g->command_pool, 1, &buffer);
    destroy(worker->shared, (uint64_t)pipeline->handle);
}

static void *work(void *data)
{
    struct worker *worker = data;
    struct gpu *g = &worker->recorder;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = g->queue_family};
    CHECK(vkCreateCommandPool(g->device, &pool, NULL, &g->command_pool));
    for (uint32_t round = 0; round < ROUNDS; round++)
        work_once(worker);
    vkDestroyCommandPool(g->device, g->command_pool, NULL);
    return NULL;
}

CASE(many_threads)
{
    struct worker workers[THREADS];
    SET_INPUTS(6, 7);
    for (uint32_t i = 0; i < THREADS; i++)
        workers[i] = (struct worker){g, *g, i};
    for (uint32_t i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        EXPECT_WORDS(g->results->words + i, TWIN(7, 0));
    }
    if (g->faulty)
        expect_report("buffer-bounds @slots count=%d", THREADS * ROUNDS);
}
