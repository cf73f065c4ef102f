/* The layer shares the push constants with the application, which must not be able to tell. */
#include "harness.h"

/* shader one.comp
layout(push_constant) uniform Push { uint slot, index; };
void main()
{
    results[slot] = inputs[index]; // FAULT buffer-bounds
}
*/
/* shader all.comp
layout(push_constant, scalar) uniform Push { uint words[62]; uint slot, index; };
void main()
{
    results[slot] = words[inputs[0]] + inputs[index]; // FAULT buffer-bounds
}
*/
/* shader halves.vert
layout(push_constant) uniform Push { uint index; };
layout(location = 0) flat out uint value;
void main()
{
    value = inputs[index];
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader halves.frag
layout(push_constant) uniform Push { layout(offset = 4) uint added; };
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = value + added;
}
*/
/* shader last_bytes.frag
layout(push_constant) uniform Push { layout(offset = 252) uint added; };
layout(location = 0) flat in uint value;
layout(location = 0) out uint color;
void main()
{
    color = value + added;
}
*/

enum {
    VERTEX = VK_SHADER_STAGE_VERTEX_BIT,
    FRAGMENT = VK_SHADER_STAGE_FRAGMENT_BIT,
    COMPUTE = VK_SHADER_STAGE_COMPUTE_BIT,
    ALL_BYTES = 256,
};

#define RANGES(...)                                                                                                    \
    make_layout(g, (VkPushConstantRange[]){__VA_ARGS__}, COUNT_OF(((VkPushConstantRange[]){__VA_ARGS__})))
static VkPipelineLayout make_layout(struct gpu *g, const VkPushConstantRange *ranges, uint32_t count)
{
    VkPipelineLayoutCreateInfo info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &g->standard_set->layout, count, ranges};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(g->device, &info, NULL, &layout));
    OWN(vkDestroyPipelineLayout, layout);
    return layout;
}

#define PUSH_AT(pipeline, stages, offset, ...) push_at(g, pipeline, stages, offset, WORDS(__VA_ARGS__))
static void push_at(struct gpu *g, const struct pipeline *pipeline, VkShaderStageFlags stages, uint32_t offset,
                    const uint32_t *words, size_t count)
{
    vkCmdPushConstants(commands(g), pipeline->layout, stages, offset, count * sizeof(*words), words);
}

static void require_all_bytes(struct gpu *g)
{
    if (g->properties.limits.maxPushConstantsSize != ALL_BYTES)
        unsupported("the case is written for %d bytes of push constants", ALL_BYTES);
}

CASE(updated_in_parts, .needs = "VK_KHR_maintenance6 maintenance6")
{
    struct pipeline *pipeline = PIPELINE("one.comp", .push_size = 8);
    SET_INPUTS(10, 11);
    PUSH(pipeline, 0, 0);
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    PUSH(pipeline, 1);
    launch(g, pipeline, 1);
    PUSH(pipeline, 2);
    CALL(vkCmdPushConstants2KHR, commands(g),
         &(VkPushConstantsInfo){VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO, NULL, pipeline->layout, VK_SHADER_STAGE_ALL, 4,
                                4, &(uint32_t){TWIN(1, STANDARD_WORDS)}});
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(10, 10, TWIN(11, 0));
}

/* Both layouts use bytes 0 to 7, and each value is pushed once, before any command. */
CASE(each_bind_point_keeps_its_values)
{
    struct pipeline *draw = PIPELINE("halves.vert halves.frag", .layout = RANGES({VERTEX, 0, 4}, {FRAGMENT, 4, 4}));
    struct pipeline *compute = PIPELINE("one.comp", .layout = RANGES({COMPUTE, 0, 8}));
    SET_INPUTS(10, 11, 12, 13);
    PUSH_AT(draw, VERTEX, 0, 3);
    PUSH_AT(draw, FRAGMENT, 4, 100);
    PUSH_AT(compute, COMPUTE, 0, 1, TWIN(2, STANDARD_WORDS));
    bind_pipeline(g, draw);
    bind_pipeline(g, compute);
    launch(g, draw, 3);
    launch(g, compute, 1);
    PUSH_AT(compute, COMPUTE, 0, 2);
    launch(g, draw, 3);
    launch(g, compute, 1);
    submit(g);
    EXPECT_RESULTS(UNTOUCHED, TWIN(12, 0), TWIN(12, 0));
    EXPECT_WORDS(read_image(g, draw->target), 113);
}

TRAP(a_push_for_one_stage_leaves_the_others)
{
    struct pipeline *draw = PIPELINE("halves.vert halves.frag", .push_size = 8);
    struct pipeline *compute = PIPELINE("one.comp", .layout = RANGES({COMPUTE, 0, 8}));
    SET_INPUTS(10, 11, 12);
    PUSH(draw, 1, 200);
    PUSH_AT(compute, COMPUTE, 0, 0, 2);
    bind_pipeline(g, compute);
    launch(g, compute, 1);
    run(g, draw, 3);
    EXPECT_RESULTS(12);
    EXPECT_WORDS(read_image(g, draw->target), 211);
}

CASE(every_byte_in_use)
{
    require_all_bytes(g);
    struct pipeline *pipeline = PIPELINE("all.comp", .push_size = ALL_BYTES);
    uint32_t words[ALL_BYTES / 4] = {[61] = 100, [62] = 0, [63] = 1};
    SET_INPUTS(61, 7, 8);
    bind_pipeline(g, pipeline);
    push_words(g, pipeline, words, COUNT_OF(words));
    launch(g, pipeline, 1);
    PUSH_AT(pipeline, VK_SHADER_STAGE_ALL, 244, 200, 1, TWIN(2, STANDARD_WORDS));
    launch(g, pipeline, 1);
    submit(g);
    EXPECT_RESULTS(107, TWIN(208, 200));
}

/* The fragment shader has nothing to check, and its constant is where the vertex shader's root goes. */
TRAP(last_bytes_in_another_stage)
{
    require_all_bytes(g);
    struct pipeline *draw =
        PIPELINE("halves.vert last_bytes.frag", .layout = RANGES({VERTEX, 0, 4}, {FRAGMENT, 252, 4}));
    SET_INPUTS(10, 11);
    PUSH_AT(draw, FRAGMENT, 252, 300);
    PUSH_AT(draw, VERTEX, 0, 1);
    run(g, draw, 3);
    EXPECT_WORDS(read_image(g, draw->target), 311);
}

/* With device-generated commands on, the first pipeline runs as written, after a root has taken its last bytes. */
TRAP(last_bytes_come_back_for_an_unchecked_shader,
     .needs = "VK_EXT_device_generated_commands VK_KHR_maintenance5 deviceGeneratedCommands")
{
    require_all_bytes(g);
    struct pipeline *unchecked = PIPELINE("halves.vert last_bytes.frag", .push_size = ALL_BYTES);
    struct pipeline *checked = PIPELINE("one.comp", .layout = RANGES({COMPUTE, 0, 8}));
    uint32_t words[ALL_BYTES / 4] = {1, [63] = 400};
    SET_INPUTS(10, 11);
    push_words(g, unchecked, words, COUNT_OF(words));
    PUSH_AT(checked, COMPUTE, 0, 0, 0);
    bind_pipeline(g, checked);
    launch(g, checked, 1);
    run(g, unchecked, 3);
    EXPECT_RESULTS(10);
    EXPECT_WORDS(read_image(g, unchecked->target), 411);
    expect_report("unchecked \"device-generated\" reports=2");
}

/* shader small_types_in_the_last_bytes.comp
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_16bit_storage : require
layout(push_constant) uniform Push { layout(offset = 252) uint16_t index; uint8_t added; };
void main()
{
    results[0] = inputs[uint(index)] + uint(added); // FAULT buffer-bounds
}
*/
CASE(small_types_in_the_last_bytes,
     .needs = "storagePushConstant16 storagePushConstant8 storageBuffer16BitAccess uniformAndStorageBuffer8BitAccess")
{
    require_all_bytes(g);
    struct pipeline *pipeline = PIPELINE(.push_size = ALL_BYTES);
    SET_INPUTS(10, 11);
    PUSH_AT(pipeline, VK_SHADER_STAGE_ALL, 252, 5 << 16 | TWIN(1, STANDARD_WORDS));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(16, 5));
}

/* The struct ends before the root's bytes, but its padding does not. */
/* shader root_after_padding.comp
struct Light { vec4 color; uint kind; };
layout(push_constant) uniform Push { vec4 rows[14]; Light light; };
void main()
{
    results[0] = light.kind;
}
*/
TRAP(root_after_padding, .lavapipe_only = true)
{
    struct pipeline *pipeline = PIPELINE(.push_size = 256);
    push_words(g, pipeline, make_counting_buffer(g, 256, 0)->words, 64);
    run(g, pipeline, 1);
    EXPECT_RESULTS(60);
}
