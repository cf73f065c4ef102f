/* endless-loop. Every case could hang a real GPU if the check failed. */
#include "harness/harness.h"

#include <time.h>

#define HANGS .lavapipe_only = true, .options = "--loop-limit 100"
#define NO_PATIENCE .lavapipe_only = true, .options = "--loop-limit 1"

static double timed_run(struct gpu *g, const struct pipeline *pipeline, uint32_t count)
{
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    run(g, pipeline, count);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
}

/* ---- Leaving a loop ---- */

/* shader default_limit.comp
layout(local_size_x = 4) in;
void main()
{
    uint steps = 0;
    for (uint at = 0; at != inputs[ID]; at += 2) // FAULT endless-loop count=1 "1000 ms" vuid~07288
        steps++;
    results[ID] = ID == 3 ? 77 : steps;
}
*/
CASE(default_limit, .lavapipe_only = true)
{
    SET_INPUTS(10, 400000, 0, TWIN(20, 21));
    double seconds = timed_run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(5, 200000, 0, 77);
    EXPECT(!g->faulty || seconds > 0.95);
}

/* shader every_shape.comp
uint found_in_callee(uint goal)
{
    for (uint at = 0;; at += 2) { // FAULT endless-loop
        if (at == goal)
            return at + 1;
    }
}
void main()
{
    uint goal = inputs[0];
    uint at = 0;
    do { at += 2; } while (at != goal); // FAULT endless-loop
    results[0] = 1;
    uint chosen = 0;
    while (true) { // FAULT endless-loop
        at += 2;
        if (at % 2 == goal % 2) {
            chosen = inputs[1] + goal;
            break;
        }
        if (at > 9)
            continue;
        results[1] = 9;
    }
    results[1] = 4;
    results[2] = chosen;
    results[3] = found_in_callee(goal);
}
*/
CASE(every_shape, HANGS, ALL_BUILDS)
{
    SET_INPUTS(TWIN(4, 5), 30);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(1, 4);
    EXPECT(g->faulty || (g->results->words[2] == 34 && g->results->words[3] == 5));
}

/* A value and a pointer that only the way out defines, and a loop of one block. */
/* shader values_leave.comp
; main
OpBranch %header
%header = OpLabel
%at = OpPhi %uint %u0 %entry %next %latch
OpLoopMerge %merge %latch None
OpBranch %test
%test = OpLabel
%arrived = OpIEqual %bool %at %input
OpSelectionMerge %go_on None
OpBranchConditional %arrived %out %go_on
%out = OpLabel
%half = OpUDiv %uint %at %u2
%pointer = OpAccessChain %word_pointer %results %u0 %half
%value = OpIAdd %uint %half %u4
OpBranch %merge
%go_on = OpLabel
OpBranch %latch
%latch = OpLabel
%next = OpIAdd %uint %at %u2
OpBranch %header
%merge = OpLabel
OpStore %pointer %value
OpBranch %single
%single = OpLabel
%count = OpPhi %uint %u0 %merge %more %single
%more = OpIAdd %uint %count %u2
%differs = OpINotEqual %bool %more %input
OpLoopMerge %end %single None
OpBranchConditional %differs %single %end
%end = OpLabel
%last = OpAccessChain %word_pointer %results %u0 %u2
OpStore %last %u3
*/
CASE(values_leave, HANGS)
{
    SET_INPUTS(TWIN(2, 3));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(TWIN(UNTOUCHED, 0), TWIN(5, UNTOUCHED), 3);
    if (g->faulty)
        expect_report("endless-loop reports=2");
}

/* shader stages.vert
void main()
{
    for (uint at = 0; at != inputs[0]; at += 2) {} // FAULT endless-loop stage=vertex
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
}
*/
/* shader stages.frag
layout(location = 0) out uint color;
void main()
{
    for (float t = 0; t < 1; t += float(inputs[1]) / 8) {} // FAULT endless-loop stage=fragment
    color = 6;
}
*/
CASE(stages, HANGS)
{
    SET_INPUTS(TWIN(2, 3), TWIN(1, 0));
    struct pipeline *pipeline = PIPELINE(0);
    run(g, pipeline, 3);
    EXPECT_WORDS(read_image(g, pipeline->target), 6, 6, 6, 6);
}

/* shader ray_generation.rgen
#extension GL_EXT_ray_tracing : require
void main()
{
    for (uint at = 0; at != inputs[0]; at += 2) {} // FAULT endless-loop stage=ray-generation
    results[0] = 6;
}
*/
CASE(ray_generation, HANGS, .needs = RAY_PIPELINES)
{
    SET_INPUTS(TWIN(2, 3));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(6);
}

/* ---- Bounds and steps ---- */

/* shader invariant_bounds.comp
layout(push_constant) uniform Push { uint count, stride, last; int floor; };
void main()
{
    uint sum = 0;
    for (uint i = 0; i < 10; i += stride) sum++; // FAULT endless-loop "did not end"
    results[0] = stride == 0 ? 0 : sum;
    sum = 0;
    for (uint i = 0; i < count; i += 16) sum++; // FAULT endless-loop "cannot end"
    results[1] = sum;
    sum = 0;
    for (uint i = 0; i <= last; i++) sum++; // FAULT endless-loop "cannot end"
    results[2] = sum;
    sum = 0;
    for (int i = 8; i >= floor; i -= 2) sum++; // FAULT endless-loop "cannot end"
    results[3] = sum;
}
*/
CASE(invariant_bounds, HANGS, ALL_BUILDS)
{
    struct pipeline *pipeline = PIPELINE(.push_size = 16);
    PUSH(pipeline, TWIN(33, UINT32_MAX - 14), TWIN(3, 0), TWIN(6, UINT32_MAX), TWIN((uint32_t)-2, 1U << 31));
    run(g, pipeline, 1);
    EXPECT_RESULTS(TWIN(4, 0), TWIN(3, 0), TWIN(7, 0), TWIN(6, 0));
}

/* Every start and every bound of an 8-bit counter. A loop that ends must run in full, and any other not at all. */
/* shader bounds_are_exact.comp
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 256) in;
layout(set = 1, binding = 0) buffer Counts { uvec4 counts[]; };
void main()
{
    uint8_t start = uint8_t(gl_LocalInvocationIndex), bound = uint8_t(gl_WorkGroupID.x);
    uvec4 n = uvec4(0);
    for (uint8_t i = start; i < bound; i += uint8_t(8)) n.x++; // @a
    for (uint8_t i = start; i >= bound; i -= uint8_t(4)) n.y++; // @b
    for (int8_t i = int8_t(start); i + int8_t(3) <= int8_t(bound); i += int8_t(2)) n.z++; // @c
    for (int8_t i = int8_t(start); int8_t(bound) < i; i -= int8_t(16)) n.w++; // @d
    counts[ID] = n;
}
*/
static uint32_t iterations(uint32_t form, uint8_t i, uint8_t bound)
{
    static const int steps[] = {8, -4, 2, -16};
    for (uint32_t count = 0; count <= 256; count++, i += steps[form]) {
        bool goes_on[] = {i < bound, i >= bound, (int8_t)(i + 3) <= (int8_t)bound, (int8_t)bound < (int8_t)i};
        if (!goes_on[form])
            return count;
    }
    return 0;
}

TRAP(bounds_are_exact, HANGS, ALL_BUILDS, .needs = "shaderInt8")
{
    struct buffer *counts = make_buffer(g, 256 * 256 * 16);
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, counts);
    run(g, PIPELINE(.sets = {set}), 256);
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < 256 * 256 * 4; i++)
        wrong += counts->words[i] != iterations(i % 4, (uint8_t)(i / 4), (uint8_t)(i / 1024));
    EXPECT(wrong == 0);
    for (int label = 'a'; label <= 'd'; label++)
        expect_report("endless-loop @%c \"cannot end\"", label);
}

/* shader long_loops_are_spared.comp
uint churn(uint x) { return x * 1664525 + 1013904223; }
void main()
{
    uint x = 1, count = inputs[0];
    for (uint i = 0; i < count; i++) x = churn(x);
    for (uint i = 0; i < count; i += inputs[1]) x = churn(x);
    for (int i = int(count); i > 0; i -= int(inputs[1])) x = churn(x);
    results[0] = x;
}
*/
TRAP(long_loops_are_spared, NO_PATIENCE, ALL_BUILDS)
{
    const uint32_t count = 30000000;
    SET_INPUTS(count, 1);
    run(g, PIPELINE(0), 1);
    uint32_t x = 1;
    for (uint32_t i = 0; i < 3 * count; i++)
        x = x * 1664525 + 1013904223;
    EXPECT_RESULTS(x);
}

/* shader few_slow_iterations.comp
void main()
{
    uint x = 1, rounds = 0;
    for (; rounds != inputs[0]; rounds += 2) {
        for (uint i = 0; i < inputs[1]; i++)
            x = x * x + inputs[2];
    }
    results[0] = rounds * x;
}
*/
TRAP(few_slow_iterations, NO_PATIENCE)
{
    SET_INPUTS(2000, 20000);
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(2000);
}

/* ---- Many hangs ---- */

/* The outer loop is correct, though its timer runs while the inner one hangs. */
/* shader nested.comp
layout(local_size_x = 2) in;
void main()
{
    uint rounds = 0;
    for (; rounds != inputs[2]; rounds += 2) {
        for (uint at = 0; at != (rounds > 1000 ? inputs[ID] : 0); at += 2) {} // FAULT endless-loop count=1
    }
    results[ID] = rounds;
}
*/
CASE(nested, .lavapipe_only = true, .options = "--loop-limit 400")
{
    SET_INPUTS(2, TWIN(2, 3), 6000);
    EXPECT(timed_run(g, PIPELINE(0), 1) < 20);
    EXPECT_RESULTS(6000, 6000);
}

/* shader spin.comp
layout(local_size_x = 8) in;
void main()
{
    uint steps = 0;
    for (uint at = 0; at != inputs[min(gl_WorkGroupID.x, 1)]; at += 2) // FAULT endless-loop
        steps++;
    atomicAdd(results[0], 1);
    atomicMax(results[1], steps);
}
*/
CASE(many_workgroups, HANGS)
{
    SET_INPUTS(TWIN(2, 3), TWIN(2, 3));
    g->results->words[0] = 0;
    EXPECT(timed_run(g, PIPELINE("spin.comp"), 2000) < 20); /* Two hundred seconds, if each waited in full. */
    EXPECT_RESULTS(16000);
}

CASE(later_command_is_spared, .lavapipe_only = true, .options = "--loop-limit 500")
{
    struct pipeline *pipeline = PIPELINE("spin.comp");
    bind_pipeline(g, pipeline);
    SET_INPUTS(TWIN(2, 3), TWIN(2, 3));
    launch(g, pipeline, 200);
    submit(g);
    SET_INPUTS(100000);
    g->results->words[0] = g->results->words[1] = 0;
    run(g, pipeline, 1);
    EXPECT_RESULTS(8, 50000);
}

/* The newer lavapipe miscompiles a read through an address that was loaded in the same loop. */
CASE(newer_driver, HANGS, .heaps_driver = true)
{
    SET_INPUTS(TWIN(2, 3), TWIN(2, 3));
    g->results->words[0] = 0;
    run(g, PIPELINE("spin.comp"), 2);
    EXPECT_RESULTS(16);
}

/* ---- Barriers ---- */

/* The shader has all the workgroup memory there is, and the word that the vote borrows must survive. */
/* shader barrier_in_loop.comp
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint WORDS = 1;
shared float tile[WORDS];
void meet() { barrier(); }
void main()
{
    uint lane = gl_LocalInvocationIndex;
    tile[lane] = tile[WORDS - 1 - lane] = 7;
    uint rounds = 0, calls = 0;
    for (; rounds != inputs[0]; rounds += 2) // FAULT endless-loop
        barrier();
    for (; calls != inputs[0]; calls += 2) // FAULT endless-loop
        meet();
    tile[64 + lane] = float(rounds % 1024 + calls % 1024);
    barrier();
    results[lane] = uint(tile[0] + tile[64 + lane] - tile[127 - lane]);
}
*/
CASE(barrier_in_loop, HANGS, ALL_BUILDS)
{
    SET_INPUTS(TWIN(1200, 1201));
    run(g, PIPELINE(.constants = WORDS(g->properties.limits.maxComputeSharedMemorySize / 4)), 1);
    for (uint32_t lane = 0; lane < 64; lane++)
        EXPECT_WORDS(g->results->words + lane, 7);
}

/* Invocations take different numbers of turns, which is legal while the barrier is not reached. */
/* shader barrier_not_reached.comp
layout(local_size_x = 32) in;
void main()
{
    uint at = 0;
    for (; at != (ID == 31 ? inputs[0] : ID * 200); at += 2) { // FAULT endless-loop count=1
        if (inputs[1] != 0)
            barrier();
    }
    barrier();
    results[ID] = at;
}
*/
CASE(barrier_not_reached, HANGS)
{
    SET_INPUTS(TWIN(2, 3));
    run(g, PIPELINE(0), 1);
    for (uint32_t lane = 0; lane < 31; lane++)
        EXPECT_WORDS(g->results->words + lane, lane * 200);
}

/* shader barrier_with_bytes.comp target=vulkan1.3
#extension GL_EXT_shared_memory_block : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 16) in;
shared Bytes { uint8_t bytes[16]; };
void main()
{
    bytes[ID] = uint8_t(ID + 1);
    for (uint at = 0; at != inputs[0]; at += 2) // FAULT endless-loop
        barrier();
    results[ID] = uint(bytes[15 - ID]);
}
*/
CASE(barrier_with_bytes, HANGS,
     .needs =
         "VK_KHR_workgroup_memory_explicit_layout workgroupMemoryExplicitLayout vulkanMemoryModel "
         "workgroupMemoryExplicitLayout8BitAccess storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess shaderInt8")
{
    SET_INPUTS(TWIN(1000, 1001));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1);
}
