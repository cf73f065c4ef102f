/* local-uninitialized, and how an undefined value travels to its use. */
#include "values.h"

#define LOCAL .options = "--enable local-uninitialized"

/* shader through_calls.comp
struct Hit { uint distance; uvec2 material; };
Hit trace(bool hits)
{
    Hit hit;
    hit.distance = 3;
    if (hits) hit.material = uvec2(4, 5);
    return hit; // FAULT local-uninitialized "'hit'" related.0.role=use related.0.source~results[1]
}
uint shade(uvec2 material) { return material.y * 2; }
void main()
{
    Hit hit = trace(inputs[0] == 0);
    results[0] = hit.distance;
    uint color = shade(hit.material);
    results[1] = color;
}
*/
CASE(through_calls, LOCAL, .builds = "plain debug")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(3);
    EXPECT(g->faulty || g->results->words[1] == 10);
}

/* shader array_element.comp
void main()
{
    uint weights[40];
    for (uint i = 0; i < inputs[0]; i++) weights[i] = i;
    results[0] = weights[inputs[1]];
    if (weights[39] == 77) results[1] = 1; // FAULT local-uninitialized "'weights'"
}
*/
CASE(array_element, LOCAL, ALL_BUILDS)
{
    SET_INPUTS(TWIN(40, 39), 38);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(38);
}

/* shader dropped.comp
void fill(out uint value, bool really) { if (really) value = 9; }
void main()
{
    uint never, maybe;
    uvec4 wide;
    wide.xy = uvec2(1, 2);
    uvec4 rows[2];
    rows[inputs[0]] = wide * 3;
    fill(maybe, inputs[0] != 0);
    results[0] = rows[inputs[0]].y;
    results[1] = inputs[0] != 0 ? maybe : 4;
    results[2] = (never & inputs[0]) + 5;
    results[3] = bitfieldInsert(never, 7, 0, 8) & 0xFF;
}
*/
TRAP(dropped, LOCAL, ALL_BUILDS)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(6, 4, 5, 7);
}

/* shader never_pushed.comp
layout(push_constant) uniform Push { uint first, second, unused; } push;
void main()
{
    results[0] = push.first;
    results[1] = push.second; // FAULT local-uninitialized "never pushed"
}
*/
CASE(never_pushed, LOCAL, ALL_BUILDS, .breaks = "08602")
{
    struct pipeline *pipeline = PIPELINE(.push_size = 12);
    push_words(g, pipeline, (const uint32_t[]){3, 4}, TWIN(2, 1));
    run(g, pipeline, 1);
    EXPECT_RESULTS(3);
}

/* shader varyings.vert
layout(location = 0) out vec4 taken;
layout(location = 1) out vec4 ignored;
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
    taken.x = 1;
    if (inputs[0] == 0) taken.y = 2;
    if (inputs[0] == 9) ignored = vec4(0);
} // FAULT local-uninitialized "'taken'" count=3
*/
/* shader varyings.frag
layout(location = 0) in vec4 taken;
layout(location = 0) out uvec4 color;
void main()
{
    color.r = inputs[0] == 0 ? uint(taken.x + taken.y + 0.5) : 3;
}
*/
CASE(varyings, LOCAL)
{
    SET_INPUTS(TWIN(0, 1));
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 3);
}

/* shader varyings_copied.vert
layout(location = 0) out vec4 taken;
void main()
{
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
    taken.x = 1;
    if (inputs[0] == 0) taken.z = 2;
} // FAULT local-uninitialized "'taken'" count=3
*/
/* shader varyings_copied.frag
layout(location = 0) in vec4 taken;
layout(location = 0) out uvec4 color;
struct Surface { float weight; vec4 tint; };
void fill(out Surface surface, vec4 tint) { surface = Surface(0.5, tint.wzyx); }
vec4 doubled(Surface surface) { return surface.tint * 2 + surface.weight; }
void main()
{
    Surface surface;
    fill(surface, taken);
    vec4 sum = vec4(0);
    for (uint i = 0; i < inputs[1]; i++) sum += doubled(surface);
    color.r = inputs[0] == 0 ? uint(sum.y + sum.w + 0.5) : 7;
}
*/
CASE(varyings_copied, LOCAL, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 1), 1);
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 7);
}

/* shader color.frag
layout(location = 0) out uvec2 color;
void main()
{
    color.r = 6;
    if (inputs[0] == 0) color.g = 7;
} // FAULT local-uninitialized "'color'" count=16
*/
CASE(color, LOCAL)
{
    SET_INPUTS(TWIN(0, 1));
    struct pipeline *pipeline = PIPELINE(.target = IMAGE(.format = VK_FORMAT_R32G32_UINT));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 6);
}

/* shader through_shared_memory.comp
layout(local_size_x = 4) in;
shared uint passed[4];
void main()
{
    uint own;
    if (ID < inputs[0]) own = ID;
    passed[ID] = own; // FAULT local-uninitialized "'own'" count=1
    barrier();
    if (ID < 2) results[ID] = passed[ID + 1];
}
*/
CASE(through_shared_memory, .options = "--enable local-uninitialized,shared-uninitialized")
{
    SET_INPUTS(TWIN(3, 2));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}

/* shader made_nan.comp
layout(set = 0, binding = 0) buffer Reals { float reals[]; };
void main()
{
    float weight = uintBitsToFloat(inputs[0]), copied = uintBitsToFloat(inputs[1]);
    float mean = weight / uintBitsToFloat(inputs[2]);
    reals[1] = copied * 2;
    reals[2] = 1 / (weight - weight);
    reals[0] = mean + 1; // FAULT non-finite related.0.role=birth related.0.source~mean
}
*/
CASE(made_nan, .options = "--enable non-finite", .builds = "plain debug")
{
    SET_INPUTS(float_bits(TWIN(2, 0)), 0x7FC00000, float_bits(TWIN(2, 0)));
    run(g, PIPELINE(0), 1);
    EXPECT(g->faulty || g->results->words[0] == float_bits(2));
}
