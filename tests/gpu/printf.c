/* debugPrintfEXT. */
#include "harness.h"

#include <stdlib.h>

#define PRINTF "VK_KHR_shader_non_semantic_info "

static void expect_line(const char *label, const char *text)
{
    expect_report("printf @%s severity=info 'message=%s'", label, text);
}

/* shader formats.comp
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
void main()
{
    int n = int(inputs[0]);
    debugPrintfEXT("plain 100%%\n");                                                             // @plain
    debugPrintfEXT("%d %i %u %o %x %X %d", -n, n, -n, n * 8, n * 85, n * 85, n > 0);             // @integers
    debugPrintfEXT("%f %.2e %G %a [%+8.2f]", n * 0.5, n * 100.0, n * 1e-6, n * 0.5, float(n));   // @floats
    debugPrintfEXT("%v2d; %1.1v3f; %#v4x", ivec2(n, -n), vec3(n, 0.5, 1), uvec4(n, 16, 0, 255)); // @vectors
    debugPrintfEXT("%lu %ul %ld %lx %v2lu %.10lf", 1ul << 40 | n, 1ul << 63, -int64_t(n) << 32, ~0ul, u64vec2(n, 1ul << 32), n / 7.0lf); // @wide
    debugPrintfEXT("%d %u %d %v2f %x %x", int8_t(-n), uint8_t(-n), int16_t(-n), f16vec2(n, 0.25), int8_t(-n), int16_t(-n)); // @narrow
    debugPrintfEXT("%n %s %d %", n);                                                             // @odd
    results[0] = 1;
}
*/
TRAP(formats, .needs = PRINTF "shaderInt8 shaderInt16 shaderInt64 shaderFloat16 shaderFloat64", ALL_BUILDS)
{
    SET_INPUTS(3);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
    expect_line("plain", "plain 100%");
    expect_line("integers", "-3 3 4294967293 30 ff FF 1");
    expect_line("floats", "1.500000 3.00e+02 3E-06 0x1.8p+0 [   +3.00]");
    expect_line("vectors", "3, -3; 3.0, 0.5, 1.0; 0x3, 0x10, 0, 0xff");
    expect_line("wide", "1099511627779 8000000000000000 -12884901888 ffffffffffffffff 3, 4294967296 0.4285714286");
    expect_line("narrow", "-3 253 -3 3.000000, 0.250000 fd fffd");
    expect_line("odd", "%n 3 %d %");
    expect_report("printf @odd severity=warning \"is unknown\"");
}

/* None of these runs. The format is judged when a pipeline is made, and once, although two are. */
/* shader misfits.comp
#extension GL_EXT_debug_printf : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(buffer_reference) buffer Word { uint word; };
void main()
{
    uint n = inputs[0];
    results[0] = 1;
    if (n == 0)
        return;
    debugPrintfEXT("%u %u", n);            // FAULT "2 specifiers, and 1 argument"
    debugPrintfEXT("%u", n, n);            // FAULT "1 specifier, and 2 arguments"
    debugPrintfEXT("%q", n);               // FAULT "is unknown"
    debugPrintfEXT("%u %1.", n);           // FAULT "is unfinished"
    debugPrintfEXT("%v3u", uvec2(n));      // FAULT "another number of components"
    debugPrintfEXT("%u", uvec2(n));        // FAULT "is a vector"
    debugPrintfEXT("%v2u", n);             // FAULT "is no vector"
    debugPrintfEXT("%f", n);               // FAULT "is no float"
    debugPrintfEXT("%d", float(n));        // FAULT "is a float"
    debugPrintfEXT("%u", uint64_t(n));     // FAULT "has 64 bits"
    debugPrintfEXT("%lu", n);              // FAULT "does not have 64 bits"
    debugPrintfEXT("%p", n);               // FAULT "is no pointer"
    debugPrintfEXT("%u", Word(uint64_t(n))); // FAULT "is a pointer"
}
*/
/* shader fits.comp
#extension GL_EXT_debug_printf : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(buffer_reference) buffer Word { uint word; };
void main()
{
    uint n = inputs[0];
    results[0] = 1;
    if (n != 0)
        debugPrintfEXT("%% %d %v2u %1.2f %lu %ul %p %u", n, uvec2(n), float(n), uint64_t(n), uint64_t(n), Word(uint64_t(n)), n > 1);
}
*/
CASE(format_against_arguments, .needs = PRINTF "shaderInt64 bufferDeviceAddress")
{
    faults_are("printf severity=warning");
    run(g, PIPELINE(TWIN("fits.comp", "misfits.comp")), 1);
    run(g, PIPELINE(TWIN("fits.comp", "misfits.comp")), 1);
    EXPECT_RESULTS(1);
}

/* shader beside_a_fault.comp
#extension GL_EXT_debug_printf : require
layout(local_size_x = 2) in;
void main()
{
    for (int i = 0; i < 3; i++)
        debugPrintfEXT("again"); // @again
    uint value = inputs[inputs[ID]]; // FAULT buffer-bounds
    if (ID == 1)
        debugPrintfEXT("read %u", value); // @read
    results[ID] = value;
}
*/
CASE(beside_a_fault, .needs = PRINTF)
{
    SET_INPUTS(2, TWIN(2, STANDARD_WORDS), 7);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(7, TWIN(7, 0));
    expect_report("printf @again message=again reports=6");
    expect_report("printf @read 'message=read %d' stage=compute command=vkCmdDispatch invocation~1", TWIN(7, 0));
}

/* Helper invocations, and one that has discarded, print nothing. */
/* shader graphics.vert
#extension GL_EXT_debug_printf : require
void main()
{
    if (gl_VertexIndex == 2)
        debugPrintfEXT("vertex %d", gl_VertexIndex); // @vertex
    gl_Position = vec4(gl_VertexIndex == 1 ? -0.4 : -1, gl_VertexIndex == 2 ? -0.4 : -1, 0, 1);
}
*/
/* shader graphics.frag
#extension GL_EXT_debug_printf : require
layout(location = 0) out uint color;
void main()
{
    debugPrintfEXT("slope %.1f", dFdx(gl_FragCoord.x)); // @fragment
    color = 5;
}
*/
TRAP(graphics, .needs = PRINTF)
{
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 5, 0);
    expect_line("vertex", "vertex 2");
    expect_line("fragment", "slope 1.0");
}

/* shader turned_off.comp
#extension GL_EXT_debug_printf : require
void main()
{
    debugPrintfEXT("quiet");
    results[0] = 1;
}
*/
TRAP(turned_off, .needs = PRINTF, .options = "--disable printf")
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}

/* Each line takes 1 KiB of the ring. tests/test_printf.py runs this with enough of them to fill it. */
/* shader numbered.comp
#extension GL_EXT_debug_printf : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#define NINE w, w, w, w, w, w, w, w, w
void main()
{
    u64vec4 w = u64vec4(0);
    for (uint i = 0; i < inputs[1]; i++)
        debugPrintfEXT("%u", inputs[0] + i, NINE, NINE, NINE); // @wide
    results[0] = 1;
}
*/
TRAP(numbered, .needs = PRINTF "shaderInt64")
{
    const char *given = getenv("LINES_IN_A_FRAME");
    uint32_t lines = given ? (uint32_t)strtoul(given, NULL, 10) : 2;
    struct pipeline *pipeline = PIPELINE(0);
    for (uint32_t frame = 0; frame < 2; frame++) {
        SET_INPUTS(frame * lines, lines);
        run(g, pipeline, 1);
    }
    EXPECT_RESULTS(1);
    expect_report("printf severity=info reports=%u", 2 * lines);
    expect_report("printf @wide severity=warning");
}
