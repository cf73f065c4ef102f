/* A costly fragment shader that can discard keeps its early depth test. The image must not show it. */
#include "values.h"

/* shader layers.vert
layout(location = 0) flat out uint layer;
void main()
{
    layer = gl_InstanceIndex;
    float depth = (inputs[inputs[8] + layer] + 1) / 8.0; // @place
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, depth, 1);
}
*/
/* shader layers.frag
layout(location = 0) flat in uint layer;
layout(location = 0) out uint color;
void main()
{
    color = 10 + layer;
    for (uint i = 0; i < inputs[9]; i++)
        color += inputs[inputs[4 + layer]]; // @shade
    if (layer == 0 && gl_FragCoord.x < 1)
        discard;
}
*/
/* shader counting.vert
layout(location = 0) flat out uint layer;
void main()
{
    layer = gl_InstanceIndex;
    atomicAdd(results[0], 1);
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4 - 1, 0.125, 1);
}
*/
enum {
    SOUND = 100, /* An index of an input that is 0. */
    WILD = 1 << 20,
};

struct layers {
    struct pipeline *pipeline;
    struct image *depth;
    VkPipelineDepthStencilStateCreateInfo *tests;
};

/* The target has 4 x 4 pixels. Layer 0 has a hole, which is the left column. Both read one input for each fragment. */
static struct layers describe_layers(struct gpu *g, const char *shaders, double cleared_depth)
{
    struct layers layers = {.depth = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = cleared_depth)};
    layers.pipeline = describe_pipeline(g, (struct pipeline_params){shaders, .depth = layers.depth});
    layers.tests = (VkPipelineDepthStencilStateCreateInfo *)layers.pipeline->graphics.pDepthStencilState;
    SET_INPUTS(0, 1, 0, 0, SOUND, SOUND, 0, 0, 0, 1);
    return layers;
}

static void begin_layers(struct gpu *g, struct layers layers)
{
    create_pipeline(g, layers.pipeline);
    bind_pipeline(g, layers.pipeline);
    begin_render_pass(g, layers.pipeline, VK_SUBPASS_CONTENTS_INLINE);
}

static void end_layers(struct gpu *g)
{
    vkCmdEndRenderPass(commands(g));
    submit(g);
}

static void draw_layers(struct gpu *g, struct layers layers)
{
    begin_layers(g, layers);
    vkCmdDraw(commands(g), 3, 2, 0, 0);
    end_layers(g);
}

static void expect_hole(struct gpu *g, struct layers layers)
{
    EXPECT_WORDS(read_image(g, layers.pipeline->target), 11, 10, 10, 10);
    EXPECT_WORDS(read_image(g, layers.depth), float_bits(0.25F), float_bits(0.125F));
}

/* Only the 4 fragments behind the hole are shaded, and each is counted once. */
CASE(fault_behind_a_hole, .needs = STAGE_STORES, ALL_BUILDS)
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 1);
    g->inputs->words[5] = TWIN(SOUND, WILD);
    draw_layers(g, layers);
    expect_hole(g, layers);
    expect_stderr("that its own draw covers later");
    if (g->faulty)
        expect_report("buffer-bounds @shade count=4");
}

CASE(discarded_fragments_are_checked, .needs = STAGE_STORES)
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 1);
    g->inputs->words[4] = TWIN(SOUND, WILD);
    draw_layers(g, layers);
    expect_hole(g, layers);
    if (g->faulty)
        expect_report("buffer-bounds @shade count=16");
}

CASE(vertices_are_counted_once, .needs = STAGE_STORES)
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 1);
    g->inputs->words[8] = TWIN(SOUND, WILD);
    draw_layers(g, layers);
    EXPECT_WORDS(read_image(g, layers.pipeline->target), 11, 10, 10, 10);
    if (g->faulty)
        expect_report("buffer-bounds @place count=6");
}

TRAP(stores_of_vertices_happen_once, .needs = STAGE_STORES)
{
    g->results->words[0] = 0;
    draw_layers(g, describe_layers(g, "counting.vert layers.frag", 1));
    EXPECT_RESULTS(6);
}

/* What is already there lies between the layers. The hidden one has a wild index too, and is never shaded. */
CASE(without_depth_writes, .needs = STAGE_STORES)
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 0.1875);
    layers.tests->depthWriteEnable = VK_FALSE;
    g->inputs->words[4] = g->inputs->words[5] = TWIN(SOUND, WILD);
    draw_layers(g, layers);
    EXPECT_WORDS(read_image(g, layers.pipeline->target), 0, 10, 10, 10);
    EXPECT_WORDS(read_image(g, layers.depth), float_bits(0.1875F), float_bits(0.1875F));
    if (g->faulty)
        expect_report("buffer-bounds @shade count=16");
}

CASE(reversed_depth_and_indirect_draws, .needs = STAGE_STORES)
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 0);
    layers.tests->depthCompareOp = VK_COMPARE_OP_GREATER;
    SET_INPUTS(1, 0, 0, 0, SOUND, TWIN(SOUND, WILD));
    VkBuffer arguments = BUFFER_OF(3, 2, 0, 0)->handle;
    begin_layers(g, layers);
    vkCmdDrawIndirect(commands(g), arguments, 0, 1, 0);
    end_layers(g);
    EXPECT_WORDS(read_image(g, layers.pipeline->target), 11, 10, 10, 10);
    if (g->faulty)
        expect_report("buffer-bounds @shade count=4");
}

/* The first draw leaves a form bound that writes nothing. The second is counted: the 4 samples behind the hole. */
TRAP(occlusion_query_counts_as_without_spvsan, .needs = STAGE_STORES "occlusionQueryPrecise")
{
    VkQueryPool pool;
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, .queryType = VK_QUERY_TYPE_OCCLUSION, 1};
    CHECK(vkCreateQueryPool(g->device, &info, NULL, &pool));
    OWN(vkDestroyQueryPool, pool);
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 1);
    vkCmdResetQueryPool(commands(g), pool, 0, 1);
    begin_layers(g, layers);
    vkCmdDraw(commands(g), 3, 1, 0, 0);
    vkCmdBeginQuery(commands(g), pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    vkCmdDraw(commands(g), 3, 2, 0, 0);
    vkCmdEndQuery(commands(g), pool, 0);
    end_layers(g);
    uint32_t samples;
    CHECK(vkGetQueryPoolResults(g->device, pool, 0, 1, sizeof samples, &samples, sizeof samples,
                                VK_QUERY_RESULT_WAIT_BIT));
    EXPECT_WORDS(&samples, 4);
    expect_hole(g, layers);
}

/* With --unoptimized every fragment is shaded, hidden or not. */
CASE(hidden_fragments_on_request, .needs = STAGE_STORES, .options = "--unoptimized")
{
    struct layers layers = describe_layers(g, "layers.vert layers.frag", 1);
    g->inputs->words[5] = TWIN(SOUND, WILD);
    draw_layers(g, layers);
    expect_hole(g, layers);
    if (g->faulty)
        expect_report("buffer-bounds @shade count=16");
}
