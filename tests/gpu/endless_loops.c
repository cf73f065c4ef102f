/* endless-loop. Every case could hang a real GPU if the check failed. */
#include "harness/harness.h"

#include <time.h>

#define HANGS .lavapipe_only = true

/* ---- Leaving a loop ---- */

/* shader odd_goal.comp
layout(local_size_x = 4) in;
void main()
{
    uint steps = 0;
    for (uint at = 0; at != inputs[ID]; at += 2) // FAULT endless-loop count=1 "never takes a value" vuid~07288
        steps++;
    results[ID] = ID == 3 ? 77 : steps;
}
*/
CASE(odd_goal, HANGS, ALL_BUILDS)
{
    SET_INPUTS(10, 400000, 0, TWIN(20, 21));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(5, 200000, 0, 77);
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
        at = (at + 2) % 100;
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
%sum = OpIAdd %uint %at %u2
%next = OpUMod %uint %sum %u4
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
    for (uint i = 0; i < 10; i += stride) sum++; // FAULT endless-loop "cannot end"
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

/* Every start, goal and step of an 8-bit counter, sampled. A loop is left if and only if it would never end. */
/* shader residues_are_exact.comp
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
layout(local_size_x = 256) in;
layout(set = 1, binding = 0) buffer Counts { uvec4 counts[]; };
void main()
{
    uint8_t stride = uint8_t(gl_LocalInvocationIndex), bound = uint8_t(gl_WorkGroupID.x), start = uint8_t(ID * 37 / 16);
    uvec4 n = uvec4(0);
    for (uint8_t i = start; i != bound; i += stride) n.x++; // @a
    for (uint8_t i = start; i < bound; i += stride) n.y++; // @b
    for (int8_t i = int8_t(start); i >= int8_t(bound); i -= int8_t(stride)) n.z++; // @c
    for (uint8_t i = start; i + uint8_t(5) != bound; i -= uint8_t(12)) n.w++; // @d
    counts[ID] = n;
}
*/
TRAP(residues_are_exact, HANGS, ALL_BUILDS, .needs = "shaderInt8")
{
    struct buffer *counts = make_buffer(g, 256 * 256 * 16);
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, counts);
    run(g, PIPELINE(.sets = {set}), 256);
    uint32_t wrong = 0;
    for (uint32_t word = 0; word < 256 * 256 * 4; word++) {
        uint8_t stride = (uint8_t)(word / 4), bound = (uint8_t)(word / 1024), i = (uint8_t)(word / 4 * 37 / 16);
        uint32_t count = 0;
        for (; count <= 256; count++, i += (int[]){stride, stride, -stride, -12}[word % 4]) {
            if (!(bool[]){i != bound, i < bound, (int8_t)i >= (int8_t)bound, (uint8_t)(i + 5) != bound}[word % 4])
                break;
        }
        wrong += count <= 256 && counts->words[word] != count;
    }
    EXPECT(wrong == 0);
    for (int label = 'a'; label <= 'd'; label++)
        expect_report("endless-loop @%c \"never takes a value\"", label);
}

/* ---- Repeated state ---- */

enum {
    LIST_LENGTH = 50000
};

/* Node N leads to N + 1, and the last to node 0, which ends the list, or in the faulty twin back into it. */
static struct buffer *make_list(struct gpu *g)
{
    struct buffer *list = make_counting_buffer(g, LIST_LENGTH * 4, 1);
    list->words[LIST_LENGTH - 1] = TWIN(0, 777);
    return list;
}

/* The sums never repeat, and the loops write memory, but neither has a say in the exit. */
/* shader cycle_in_a_list.comp
layout(set = 1, binding = 0) buffer List { uint next[]; };
uint current;
uint after(uint node) { return next[node]; }
void advance() { current = after(current); }
void main()
{
    uint sum = 0;
    for (uint node = 1; node != 0; node = next[node]) // FAULT endless-loop "has repeated" count=1
        results[4] = sum++;
    results[0] = min(sum, 49999);
    for (current = 1; current != 0; advance()) // FAULT endless-loop "has repeated"
        atomicAdd(results[5], 1);
    uvec2 pair = uvec2(1, 2);
    while (pair != uvec2(0)) { // FAULT endless-loop "has repeated"
        for (uint i = 0; i < 2; i++)
            pair[i] = pair[i] == 0 ? 0 : next[pair[i]];
        sum++;
    }
    results[1] = min(sum, 6);
}
*/
CASE(cycle_in_a_list, HANGS, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_list(g));
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(49999, 6);
}

/* shader cycle_of_pointers.comp
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; };
void main()
{
    uint count = 0;
    for (Node node = Node(uvec2(inputs[0], inputs[1])); uvec2(node) != uvec2(0); node = node.next) // FAULT endless-loop
        count++;
    results[0] = min(count, 300);
}
*/
CASE(cycle_of_pointers, HANGS, .builds = "plain optimized", .needs = "bufferDeviceAddress")
{
    struct buffer *nodes = make_buffer(g, 300 * 8);
    for (uint64_t i = 0; i < 300; i++)
        ((uint64_t *)nodes->words)[i] = i < 299 ? nodes->address + 8 * i + 8 : TWIN(0, nodes->address + 80);
    SET_INPUTS(ADDRESS(nodes->address));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(300);
}

/* In each of these, some values repeat for thousands of iterations while the loop gets on elsewhere. */
/* shader progress_is_elsewhere.comp
layout(local_size_x = 1) in;
layout(set = 1, binding = 0) buffer One { uint counter, other; uint cells[]; } one;
layout(set = 1, binding = 0) buffer Same { uint counter; } same;
shared uint in_workgroup;
uint hidden;
void bump() { hidden++; }
void bump_argument(inout uint value) { value++; }
bool is_late() { return hidden > 9000; }
void main()
{
    const uint N = inputs[0];
    while (one.counter < N) one.counter++;
    while (one.counter < 2 * N) same.counter++;
    while (atomicAdd(one.other, 1) < N) {}
    in_workgroup = 0;
    while (in_workgroup < N) in_workgroup++;
    hidden = 0;
    while (!is_late()) bump();
    uint passed = 0;
    while (passed != N) bump_argument(passed);
    uint at = 0, turns = 0;
    bool done = false;
    while (!done) {
        at ^= 1;
        switch (at) {
        case 0:
            if (turns++ * turns < N * N) break;
            done = true;
        }
    }
    uint slots[4] = uint[](0, 0, 0, 0);
    for (at = 0; slots[3] < N; at = (at + 1) % 4) slots[at]++;
    uint skipped = 0;
    for (done = false; !done;) {
        if ((skipped += inputs[1]) < N) continue;
        done = true;
    }
    uint previous = 0, fresh = 0;
    for (done = false; !done;) {
        done = previous >= N;
        previous = fresh;
        fresh = previous + inputs[1];
    }
    results[0] = one.counter;
    results[1] = one.other + in_workgroup + hidden + passed + turns + slots[3] + skipped + previous;
}
*/
TRAP(progress_is_elsewhere, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    write_buffer(g, set, 0, 0, make_buffer(g, 64));
    SET_INPUTS(5000, 1);
    run(g, PIPELINE(.sets = {set}), 1);
    EXPECT_RESULTS(10000, 5001 + 5000 + 9001 + 5000 + 5001 + 5000 + 5000 + 5001);
}

/* shader waits_for_the_host.comp
layout(set = 1, binding = 0) volatile buffer Flags { uint started, go; };
void main()
{
    started = 1;
    while (go == 0) results[1]++;
    results[0] = go;
}
*/
TRAP(waits_for_the_host, HANGS, ALL_BUILDS)
{
    struct set *set = SET({0, STORAGE_BUFFER});
    struct buffer *flags = make_buffer(g, 8);
    write_buffer(g, set, 0, 0, flags);
    struct pipeline *pipeline = PIPELINE(.sets = {set});
    bind_pipeline(g, pipeline);
    launch(g, pipeline, 1);
    VkCommandBuffer buffer = end_commands(g);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer};
    CHECK(vkQueueSubmit(g->queue, 1, &info, VK_NULL_HANDLE));
    volatile uint32_t *words = flags->words;
    while (!words[0])
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    words[1] = 9;
    CHECK(vkQueueWaitIdle(g->queue));
    EXPECT_RESULTS(9);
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
