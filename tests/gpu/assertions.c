/* The assert check, and the header that is installed for it. */
#include "harness.h"

/* shader by_prefix.comp
#extension GL_EXT_debug_printf : require
layout(local_size_x = 8) in;
void main()
{
    if (ID >= inputs[0]) debugPrintfEXT("assert: %u is the limit of %.1f", inputs[0], 2.5); // FAULT assert "failed: 5 is the limit of 2.5" count=3
    results[ID] = 1;
}
*/
CASE(by_prefix, ALL_BUILDS)
{
    SET_INPUTS(TWIN(8, 5));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1, 1, 1, 1, 1, 1, 1, 1);
}

/* shader by_macro.comp
#extension GL_GOOGLE_include_directive : require
#include <spvsan/assert.glsl>
void main()
{
    if (ID == 0)
        SPVSAN_ASSERT(inputs[0] == 0, ("it is %u", inputs[0] > 1 ? inputs[1] : 0)); // FAULT assert "assertion failed: it is 7"
    else
        results[0] = 2;
    SPVSAN_ASSERT(inputs[0] == 0, ("assert: twice")); // FAULT assert "assertion failed: twice"
    results[0] = 1;
}
*/
CASE(by_macro, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 2), 7);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}

/* The header for Slang includes the one for HLSL. */
/* shader in_hlsl.comp language=hlsl
#include "spvsan/assert.slang"
[[vk::binding(0)]] RWStructuredBuffer<uint> results;
[[vk::binding(1)]] StructuredBuffer<uint> inputs;
[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID)
{
    SPVSAN_ASSERT(id.x < inputs[0], ("the limit is %u", inputs[0])); // FAULT assert "failed: the limit is 2" count=2
    results[id.x] = 1;
}
*/
CASE(in_hlsl)
{
    SET_INPUTS(TWIN(4, 2));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1, 1, 1, 1);
}

/* shader compiled_out.comp
#extension GL_GOOGLE_include_directive : require
#define SPVSAN_NO_ASSERTS
#include <spvsan/assert.glsl>
void main()
{
    results[0] = 1;
    SPVSAN_ASSERT(results[0]++ == 0, ("never"));
}
*/
TRAP(compiled_out)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1);
}
