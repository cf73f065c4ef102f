/* Faults reach the log by every way out of a shader, in any number, and logging them changes nothing else. */
#include "harness.h"

/* The left half of the target leaves early, after its fault. The target starts as 9. */
static void draw_with_left_half_gone(struct gpu *g)
{
    struct pipeline *pipeline = PIPELINE(.target = IMAGE(.value = 9));
    SET_INPUTS(TWIN(1, STANDARD_WORDS), 5);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 9, 9, 1, 1, 9, 9, 1, 1);
    EXPECT_RESULTS(TWIN(5, 0), UNTOUCHED);
}

/* shader kill_in_callee.frag
layout(location = 0) out uint color;
void leave() { discard; }
void leave_if(bool condition) { for (int i = 0; i < 2; i++) if (condition) leave(); }
void main()
{
    if (gl_FragCoord.x < 2)
        results[0] = inputs[inputs[0]]; // FAULT buffer-bounds count=8
    leave_if(gl_FragCoord.x < 2);
    color = 1;
}
*/
CASE(kill_in_callee, .needs = STAGE_STORES, ALL_BUILDS)
{
    draw_with_left_half_gone(g);
}

/* shader terminate.frag
#extension GL_EXT_terminate_invocation : require
layout(location = 0) out uint color;
void main()
{
    if (gl_FragCoord.x < 2) {
        results[0] = inputs[inputs[0]]; // FAULT buffer-bounds count=8
        terminateInvocation;
    }
    color = 1;
}
*/
CASE(terminate, .needs = STAGE_STORES "shaderTerminateInvocation")
{
    draw_with_left_half_gone(g);
}

/* shader demote_in_callee.frag
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) out uint color;
void leave() { demote; }
void main()
{
    if (gl_FragCoord.x < 2) {
        results[0] = inputs[inputs[0]]; // FAULT buffer-bounds count=8
        leave();
        leave();
        results[1] = 2;
    }
    color = 1;
}
*/
CASE(demote_in_callee, .needs = STAGE_STORES "shaderDemoteToHelperInvocation", ALL_BUILDS)
{
    draw_with_left_half_gone(g);
}

/* shader early_returns.comp
void main()
{
    for (uint i = 0; i < 4; i++) {
        switch (ID) {
        case 0: results[0] = inputs[inputs[0]]; return; // FAULT buffer-bounds count=1
        case 1: if (i < 2) continue; results[1] = inputs[inputs[0] + i]; return; // FAULT buffer-bounds count=1
        }
    }
    results[2] = inputs[inputs[0]]; // FAULT buffer-bounds count=1
}
*/
CASE(early_returns, ALL_BUILDS)
{
    SET_INPUTS(TWIN(1, STANDARD_WORDS), 5, 6, 7);
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(TWIN(5, 0), TWIN(7, 0), TWIN(5, 0));
}

/* shader ignored_intersection.rgen
#extension GL_EXT_ray_tracing : require
layout(set = 1, binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT uint payload;
void main() { traceRayEXT(scene, 0, 0xFF, 0, 0, 0, vec3(0), 0, vec3(0, 0, 1), 9, 0); }
*/
/* shader ignored_intersection.rahit
#extension GL_EXT_ray_tracing : require
void leave() { ignoreIntersectionEXT; }
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds stage=any-hit count=1
    leave();
}
*/
/* shader ignored_intersection.rmiss
#extension GL_EXT_ray_tracing : require
void main() { results[1] = 1; }
*/
CASE(ignored_intersection, .needs = RAY_PIPELINES)
{
    struct set *set = SET({0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR});
    write_scene(g, set, 0, make_scene(g, VK_GEOMETRY_TYPE_TRIANGLES_KHR));
    SET_INPUTS(TWIN(1, STANDARD_WORDS), 5);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(TWIN(5, 0), 1);
}

/* shader two_faults.comp
uint table[4] = uint[](1, 2, 3, 4);
void main()
{
    results[0] = inputs[inputs[0]]; // FAULT buffer-bounds index=4100 limit=4096
    results[1] = table[inputs[1]]; // FAULT array-bounds index=6 limit=4
}
*/
CASE(two_faults, ALL_BUILDS)
{
    SET_INPUTS(TWIN(1, 1025), TWIN(3, 6));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(3, 0), TWIN(4, 0));
}

/* Later faults often follow from the first, so that one is the one to explain. */
/* shader first_of_many_keeps_its_values.comp
void main()
{
    uint i = inputs[0];
    results[0] = inputs[i]; // FAULT buffer-bounds index=8000
    results[1] = inputs[i + 1]; // FAULT buffer-bounds
    results[2] = inputs[i + 2]; // FAULT buffer-bounds
    results[3] = inputs[i + 3]; // FAULT buffer-bounds
}
*/
CASE(first_of_many_keeps_its_values)
{
    SET_INPUTS(TWIN(1, 2000), 5);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(5, 0), 0, 0, 0);
}

/* A site that repeats in a loop must not use up the room for the operands of the next. */
/* shader repeated_fault.comp
void main()
{
    uint sum = 0;
    for (uint i = 0; i < inputs[1]; i++)
        sum += inputs[inputs[0] + i]; // FAULT buffer-bounds count=1 index>=4096 limit=4096
    results[0] = sum + inputs[inputs[0] * 2]; // FAULT buffer-bounds count=1 index=8192
}
*/
CASE(repeated_fault)
{
    SET_INPUTS(TWIN(2, STANDARD_WORDS), 10, 1, 2, 3);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(9, 0));
}

/* More sites than one or two words have bits. */
/* shader many_faults.comp
#define ONE(n) sum += inputs[inputs[n]];
#define TEN(n) ONE(n) ONE(n + 1) ONE(n + 2) ONE(n + 3) ONE(n + 4) ONE(n + 5) ONE(n + 6) ONE(n + 7) ONE(n + 8) ONE(n + 9)
void main()
{
    uint sum = 1;
    TEN(0) TEN(10) TEN(20) // FAULT buffer-bounds reports=30 count=2
    TEN(30)
    TEN(40) TEN(50) TEN(60) // FAULT buffer-bounds reports=30 count=2
    results[ID] = sum;
}
*/
CASE(many_faults)
{
    g->inputs->words[100] = 1;
    for (uint32_t i = 0; i < 70; i++)
        g->inputs->words[i] = i / 10 == 3 ? 100 : TWIN(100, 2000 + i);
    run(g, PIPELINE(0), 2);
    EXPECT_RESULTS(TWIN(71, 11), TWIN(71, 11));
}

/* These sites share one branch to their bookkeeping, and each invocation takes it for another of them. */
/* shader neighbours_fault_in_turn.comp
layout(local_size_x = 4) in;
void main()
{
    uint sum = 0;
    uvec4 bad = uvec4(equal(uvec4(ID), uvec4(0, 1, 2, 9))) * inputs[0];
    for (uint i = 0; i < inputs[1]; i++) {
        uvec4 at = bad * uint(i == ID) + uvec4(2, 3, 4, 5);
        sum += inputs[at.x]; // FAULT buffer-bounds count=1 index=8008
        sum += inputs[at.y]; // FAULT buffer-bounds count=1 index=8012
        sum += inputs[at.z]; // FAULT buffer-bounds count=1 index=8016
        sum += inputs[at.w];
    }
    results[ID] = sum;
}
*/
CASE(neighbours_fault_in_turn, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 2000), 4, 1, 10, 100, 1000);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(4444, 4443), TWIN(4444, 4434), TWIN(4444, 4344), 4444);
}

/* On a CPU driver, loops of ballast lie between these samples. */
/* shader long_row_of_samples.comp
layout(local_size_x = 2) in;
layout(set = 1, binding = 0) uniform usampler2D images[];
#define ONE(n) sum += textureLod(images[nonuniformEXT(inputs[n] * ID)], vec2(0), 0).x;
void main()
{
    uint sum = 0;
    ONE(0) ONE(1) ONE(2)
    ONE(3) // FAULT descriptor-index index=7 count=1
    ONE(4) ONE(5) ONE(6) ONE(7)
    ONE(8) // FAULT descriptor-unwritten index=2 count=1
    results[ID] = sum;
}
*/
CASE(long_row_of_samples, .needs = BINDLESS, ALL_BUILDS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 3, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.value = 1));
    write_image(g, set, 0, 1, IMAGE(.value = 10));
    SET_INPUTS(1, 1, 1, TWIN(1, 7), 1, 1, 1, 1, TWIN(1, 2));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(9, TWIN(90, 70));
}

/* shader million_hits.comp
layout(local_size_x = 64) in;
void main()
{
    uint noisy = inputs[inputs[0]]; // FAULT buffer-bounds count>=4096
    if (ID == 999999)
        results[0] = noisy + inputs[inputs[0] + 1]; // FAULT buffer-bounds count=1 index=4100 invocation~999999
}
*/
CASE(million_hits)
{
    SET_INPUTS(TWIN(1, STANDARD_WORDS), 5, 6);
    run(g, PIPELINE(0), 1000000 / 64);
    EXPECT_RESULTS(TWIN(11, 0));
}

/* shader one_site_two_kinds.comp
layout(set = 1, binding = 0) uniform usampler2D images[3];
void main()
{
    results[ID] = texelFetch(images[inputs[ID]], ivec2(inputs[8 + ID]), 0).x; // @fetch
}
*/
CASE(one_site_two_kinds, .needs = BINDLESS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 3, PARTIALLY_BOUND});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    write_image(g, set, 0, 1, IMAGE(SHAPE_3D));
    SET_INPUTS(0, TWIN(0, 1), TWIN(0, 2), TWIN(0, 3), TWIN(0, 4), 0, [13] = TWIN(3, 4));
    if (g->faulty) {
        expect_report("descriptor-mismatch @fetch count=1");
        expect_report("descriptor-unwritten @fetch count=1");
        expect_report("descriptor-index @fetch count=2");
        expect_report("texel-bounds @fetch count=1");
    }
    run(g, PIPELINE(.sets = {set}), 6);
    EXPECT_RESULTS(10, TWIN(10, 0), TWIN(10, 0), TWIN(10, 0), TWIN(10, 0), TWIN(10, 0));
}

/* Covers only the pixel (1, 1), so the rest of its quad are helpers, whose `u` is extrapolated. */
/* shader one_pixel.vert
layout(location = 0) out float u;
void main()
{
    vec2 pixel = vec2(gl_VertexIndex == 1 ? 2.2 : 1, gl_VertexIndex == 2 ? 2.2 : 1);
    u = pixel.x - 1;
    gl_Position = vec4(pixel / 2 - 1, 0, 1);
}
*/
/* shader helper_invocations.frag
layout(set = 1, binding = 0) uniform usampler2D images[1];
layout(location = 0) in float u;
layout(location = 0) out uint color;
void main()
{
    int element = int(floor(u)) + int(inputs[0]);
    color = 1 + texture(images[nonuniformEXT(element)], vec2(0)).x; // FAULT descriptor-index index=1 count=1
}
*/
CASE(helper_invocations, .needs = BINDLESS STAGE_STORES)
{
    struct set *set = SET({0, COMBINED_IMAGE});
    write_image(g, set, 0, 0, IMAGE(.value = 10));
    struct pipeline *pipeline = PIPELINE("one_pixel.vert .frag", .sets = {set});
    SET_INPUTS(TWIN(0, 1));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 0, 0, 0, 0, 0, TWIN(11, 1), 0, 0);
}

/* A helper's loads feed its neighbours' derivatives, so its checks must pass as theirs do. */
/* shader helpers_keep_loading.frag
layout(location = 0) out uint color;
void main() { color = uint(dFdx(float(inputs[int(gl_FragCoord.x)]))); }
*/
TRAP(helpers_keep_loading, .needs = STAGE_STORES)
{
    struct pipeline *pipeline = PIPELINE("one_pixel.vert .frag");
    SET_INPUTS(10, 17);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target) + 5, 7);
}

/* One pixel of a quad faults. The others must still choose level 2, which holds 12. */
/* shader derivatives_beside_fault.frag
layout(set = 1, binding = 0) uniform usampler2D images[2];
layout(location = 0) out uint color;
void main()
{
    uint element = gl_FragCoord.x < 1 && gl_FragCoord.y < 1 ? inputs[0] : 1;
    color = texture(images[nonuniformEXT(element)], gl_FragCoord.xy / 4).x; // FAULT descriptor-unwritten count=1
}
*/
CASE(derivatives_beside_fault, .needs = BINDLESS STAGE_STORES, ALL_BUILDS)
{
    struct set *set = SET({0, COMBINED_IMAGE, 2, PARTIALLY_BOUND});
    write_image(g, set, 0, 1, IMAGE(.size = 16, .levels = 5, .value = 10));
    struct pipeline *pipeline = PIPELINE(.sets = {set});
    SET_INPUTS(TWIN(1, 0));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(12, 0), 12, 12, 12, 12, 12, 12, 12);
}

/* The shader has no stores of its own, and is hidden by the depth buffer in the clean twin. */
/* shader hidden_fragments.frag
#version 460
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
layout(location = 0) out uint color;
void main() { color = 1 + inputs[inputs[0]]; } // FAULT buffer-bounds count=16
*/
CASE(hidden_fragments)
{
    struct pipeline *pipeline = PIPELINE(.depth = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = TWIN(0.25, 1)));
    SET_INPUTS(STANDARD_WORDS);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), TWIN(0, 1));
}

/* An early test would write the depth of these fragments before the shader could change or withhold it. */
/* shader late_depth.discard.frag
#version 460
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
layout(location = 0) out uint color;
void leave() { discard; }
void main() { color = 1; if (inputs[int(gl_FragCoord.x)] == 0) leave(); }
*/
/* shader late_depth.write.frag
#version 460
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
layout(location = 0) out uint color;
void main() { color = 1; gl_FragDepth = inputs[int(gl_FragCoord.x)] == 0 ? 1 : 0.5; }
*/
/* shader late_depth.mask.frag
#version 460
layout(set = 0, binding = 1) readonly buffer Inputs { uint inputs[]; };
layout(location = 0) out uint color;
void main() { color = 1; gl_SampleMask[0] = int(inputs[int(gl_FragCoord.x)]); }
*/
TRAP(late_depth)
{
    static const char *const shaders[] = {".discard.frag", ".write.frag", ".mask.frag"};
    const uint32_t one = 0x3F800000, half = 0x3F000000;
    SET_INPUTS(0, 1, 0, 1);
    for (size_t i = 0; i < COUNT_OF(shaders); i++) {
        struct image *depth = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 1);
        run(g, PIPELINE(shaders[i], .depth = depth), 3);
        EXPECT_WORDS(read_image(g, depth), one, half, one, half);
    }
}

/* A shader's own stores must still happen for fragments that fail the depth test. */
/* shader stores_of_hidden_fragments.frag
layout(location = 0) out uint color;
void main() { color = atomicAdd(results[inputs[0]], 1); }
*/
TRAP(stores_of_hidden_fragments, .needs = STAGE_STORES)
{
    run(g, PIPELINE(.depth = IMAGE(.format = VK_FORMAT_D32_SFLOAT, .value = 0.25)), 3);
    EXPECT_RESULTS(UNTOUCHED + 16);
}

/* shader barriers_after_fault.comp
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 4) in;
shared uint values[4];
void main()
{
    uint value = inputs[inputs[ID]]; // FAULT buffer-bounds count=1
    results[4 + ID] = subgroupAdd(value);
    values[ID] = value;
    barrier();
    results[ID] = values[3 - ID];
}
*/
CASE(barriers_after_fault)
{
    const uint32_t sum = TWIN(10, 8);
    SET_INPUTS(4, TWIN(5, 5000), 6, 7, 1, 2, 3, 4);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(4, 3, TWIN(2, 0), 1, sum, sum, sum, sum);
}

/* lavapipe ends a helper invocation's loop with the others, and it then has garbage for what the loop computed. The
 * helpers at x = 3 overrun the table in both twins. */
/* shader helpers_after_a_loop.vert
void main()
{
    gl_Position = vec4(vec2[](vec2(-1, -1), vec2(0.7, -1), vec2(-1, 1))[gl_VertexIndex], 0, 1);
}
*/
/* shader helpers_after_a_loop.frag
#extension GL_EXT_buffer_reference : require
layout(set = 1, binding = 0) readonly buffer Table { uint table[]; };
struct Record { uint a, b, c; };
layout(buffer_reference, buffer_reference_align = 4) readonly buffer Records { Record records[]; };
layout(push_constant) uniform Push { Records list; uint first; };
layout(location = 0) out uint color;
void main()
{
    uint x = uint(gl_FragCoord.x), sum = 0, i = 0;
    if (x == 0)
        discard;
    do {
        sum += list.records[i].c;
    } while (++i < x);
    color = sum + table[first + x]; // FAULT buffer-bounds
}
*/
CASE(helpers_after_a_loop, .needs = "bufferDeviceAddress")
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_buffer(g, 12));
    struct pipeline *pipeline = PIPELINE(.sets = {set}, .push_size = 12);
    PUSH(pipeline, ADDRESS(make_counting_buffer(g, 48, 0)->address), TWIN(0, 1));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 0, 2, 7, 0);
}
