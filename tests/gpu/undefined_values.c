/* The optional checks undefined-value and non-finite. */
#include "values.h"

#include <math.h>

#define UNDEFINED .options = "--enable undefined-value"
#define NON_FINITE .options = "--enable non-finite"
#define ALL_WIDTHS "shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64"

/* shader shifts.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
void main()
{
    uint more = inputs[0];
    if (ID == 0) results[ID] = 1u << (31 + more);                          // FAULT undefined-value "shift by 32" "32-bit"
    if (ID == 1) results[ID] = -8 >> -int(more);                           // FAULT undefined-value "shift by -1"
    if (ID == 2) results[ID] = uint8_t(128) >> uint8_t(7 + more);          // FAULT undefined-value "shift by 8" "8-bit"
    if (ID == 3) results[ID] = uint16_t(1) << (15 + more);                 // FAULT undefined-value "16-bit"
    if (ID == 4) results[ID] = uint((1ul << 63) >> (63 + more));           // FAULT undefined-value "shift by 64" "64-bit"
    if (ID == 5) results[ID] = (uvec3(1) << uvec3(2, 40 * more, 50 * more)).y; // FAULT undefined-value "shift by 40"
    if (ID == 6) results[ID] = uint(1ul << (uint64_t(more) << 32));        // FAULT undefined-value
    if (ID == 7) results[ID] = 1u << ((more + 33) & 31);
}
*/
CASE(shifts, UNDEFINED, .needs = ALL_WIDTHS)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    if (!g->faulty)
        EXPECT_RESULTS(1U << 31, -8, 1, 1 << 15, 1, 1, 1);
    EXPECT_WORDS(g->results->words + 7, TWIN(2, 4));
}

/* Each clean value is the last that fits. */
/* shader conversions.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
#define F(i) uintBitsToFloat(inputs[i])
layout(local_size_x = 16) in;
void main()
{
    if (ID == 0) results[ID] = int(F(0));                          // FAULT undefined-value "2.147484e+09" "a signed 32-bit"
    if (ID == 1) results[ID] = int(F(1));                          // FAULT undefined-value
    if (ID == 2) results[ID] = uint(F(2));                         // FAULT undefined-value "-1 does not fit an unsigned"
    if (ID == 3) results[ID] = uint(F(3));                         // FAULT undefined-value
    if (ID == 4) results[ID] = int(F(4));                          // FAULT undefined-value "nan"
    if (ID == 5) results[ID] = int8_t(float16_t(F(5)));            // FAULT undefined-value "-129" "8-bit"
    if (ID == 6) results[ID] = u16vec2(vec2(1, F(6))).y;           // FAULT undefined-value "65536" "16-bit"
    if (ID == 7) results[ID] = int(-2147483648.0lf - F(7));        // FAULT undefined-value
    if (ID == 8) results[ID] = uint(uint64_t(F(8)) >> 32);         // FAULT undefined-value "64-bit"
}
*/
CASE(conversions, UNDEFINED, .needs = ALL_WIDTHS)
{
    const float clean[] = {0x1.fffffep30F, -0x1p31F, -0.9F, 0x1.fffffep31F, 0, -128.5F, 65535.5F, 0.5F, 0x1.fffffep63F};
    const float faulty[] = {0x1p31F, -0x1.000002p31F, -1, 0x1p32F, NAN, -129, 65536, 1, 0x1p64F};
    memcpy(g->inputs->words, TWIN(clean, faulty), sizeof clean);
    run(g, PIPELINE(0), 1);
    if (!g->faulty)
        EXPECT_RESULTS(0x7FFFFF80, INT32_MIN, 0, 0xFFFFFF00, 0, -128, 65535, INT32_MIN, 0xFFFFFF00);
    EXPECT(g->results->words[8] != UNTOUCHED);
}

/* The clean twin has each bad operand, but beside a harmless partner. */
/* shader domains.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
void main()
{
    float bad = float(inputs[0]), nan = uintBitsToFloat(inputs[1]);
    if (ID == 0) results[ID] = floatBitsToUint(pow(vec2(0, 2), vec2(2 - 2 * bad, -bad)).x); // FAULT undefined-value "pow(0, 0)"
    if (ID == 1) results[ID] = floatBitsToUint(pow(1 - 3 * bad, 2.5 + bad));                // FAULT undefined-value "pow(-2, 3.5)"
    if (ID == 2) results[ID] = floatBitsToUint(atan(vec2(0, 1), vec2(1 - bad, 0)).x);       // FAULT undefined-value "atan2"
    if (ID == 3) results[ID] = floatBitsToUint(pow(vec3(0, -bad, 1), vec3(2 + bad)).y);     // FAULT undefined-value "pow(-1, 3)"
    if (ID == 4) results[ID] = floatBitsToUint(min(nan, 1.0));                              // FAULT undefined-value "min of a NaN"
    if (ID == 5) results[ID] = floatBitsToUint(float(max(dvec2(0), dvec2(nan, bad)).x));       // FAULT undefined-value "max of a NaN"
    if (ID == 6) results[ID] = floatBitsToUint(clamp(float16_t(nan), 0.0hf, 1.0hf));        // FAULT undefined-value "clamp"
    if (ID == 7) results[ID] = 7;
}
*/
CASE(domains, UNDEFINED, .needs = ALL_WIDTHS, .builds = "plain debug")
{
    SET_INPUTS(TWIN(0, 1), TWIN(float_bits(INFINITY), float_bits(NAN)));
    run(g, PIPELINE(0), 1);
    if (!g->faulty)
        EXPECT_RESULTS(0, float_bits(1), 0, 0, float_bits(1), float_bits(INFINITY), float_bits(1));
    EXPECT_WORDS(g->results->words + 7, 7);
}

/* shader off_by_default.frag
layout(location = 0) out vec4 color;
void main() { color = vec4(uintBitsToFloat(inputs[0]), 1 << inputs[0], min(uintBitsToFloat(inputs[0]), 1), 1); }
*/
TRAP(off_by_default)
{
    SET_INPUTS(float_bits(NAN));
    struct pipeline *pipeline = PIPELINE(.target = IMAGE(.format = VK_FORMAT_R32_SFLOAT));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), float_bits(NAN));
}

/* shader outputs.vert
layout(location = 0) out float passed;
void main()
{
    passed = uintBitsToFloat(0x7FC00000 + inputs[2]);
    gl_Position = vec4(0, 0, uintBitsToFloat(inputs[0]), 1); // FAULT non-finite "nan is written to the position"
    gl_Position.y = uintBitsToFloat(inputs[1]);              // FAULT non-finite "-inf" count=3
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader outputs.frag
layout(location = 0) in float passed;
layout(location = 0) out vec4 color;
layout(location = 2) out vec2 more[2];
layout(location = 4) out uint id;
void main()
{
    float value = uintBitsToFloat(inputs[1]);
    color = vec4(value, 0, 0, 1);                  // FAULT non-finite "-inf is written to 'color'" count=16
    more = vec2[](vec2(0), vec2(1, value));        // FAULT non-finite variable=more
    id = floatBitsToUint(passed);
}
*/
CASE(outputs, NON_FINITE, .builds = "plain debug", .breaks = "Undefined-Value")
{
    SET_INPUTS(TWIN(0, float_bits(NAN)), TWIN(0xFF7FFFFF, float_bits(-INFINITY)), 0);
    struct pipeline *pipeline = PIPELINE(.target = IMAGE(.format = VK_FORMAT_R32_SFLOAT));
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), g->inputs->words[1]);
}

/* shader mesh_position.mesh
#extension GL_EXT_mesh_shader : require
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main()
{
    SetMeshOutputsEXT(3, 0);
    for (uint i = 0; i < 3; i++)
        gl_MeshVerticesEXT[i].gl_Position = vec4(uintBitsToFloat(inputs[i])); // FAULT non-finite stage=mesh
    results[0] = 1;
}
*/
CASE(mesh_position, NON_FINITE, .needs = MESH_SHADERS)
{
    SET_INPUTS(0, TWIN(0, float_bits(INFINITY)), 0);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}
