/* shared-race: what orders accesses. Subgroups are taken to have fewer than 256 invocations, and at least 4. */
#include "harness/harness.h"

#define SHARED .options = "--enable shared-race,shared-uninitialized"

/* Which side of a race comes second depends on the schedule, so it is reported at either, naming the other. */
static void expect_race(struct gpu *g, const char *variable)
{
    if (g->faulty)
        expect_report("shared-race reports=1..2 \"'%s'\"", variable);
}

/* Lavapipe runs subgroups in order, so the inputs choose which access comes first. */
/* shader exchange.comp
layout(local_size_x = 256) in;
layout(constant_id = 0) const bool ORDERED = true;
shared uint slot;
void main()
{
    if (ID == 0) slot = 1;
    barrier();
    if (ID == inputs[0]) slot = 5; // @write
    if (ORDERED) barrier();
    if (ID == inputs[1]) results[1] = slot; // @read
    results[0] = 1;
}
*/
static void exchange(struct gpu *g, bool is_ordered, uint32_t writer, uint32_t reader)
{
    SET_INPUTS(writer, reader);
    run(g, PIPELINE("exchange.comp", .constants = WORDS(is_ordered)), 1);
}

CASE(write_comes_first, SHARED, ALL_BUILDS, .lavapipe_only = true)
{
    exchange(g, !g->faulty, 3, 200);
    EXPECT_RESULTS(1, 5);
    if (g->faulty)
        expect_report("shared-race @read \"read of 'slot' races with a write by invocation 3 at\" \"exchange.comp:\"");
}

CASE(read_comes_first, SHARED, .lavapipe_only = true)
{
    exchange(g, !g->faulty, 200, 3);
    EXPECT_RESULTS(1, TWIN(5, 1));
    if (g->faulty)
        expect_report("shared-race @write \"write to 'slot' races with an access by invocation 3 at\"");
}

CASE(within_a_subgroup, SHARED)
{
    exchange(g, !g->faulty, 0, 1);
    EXPECT_RESULTS(1);
    expect_race(g, "slot");
}

TRAP(with_itself, SHARED)
{
    exchange(g, false, 7, 7);
    EXPECT_RESULTS(1, 5);
}

TRAP(off_by_default)
{
    exchange(g, false, 0, 1);
    EXPECT_RESULTS(1);
}

/* shader workgroup_of_one.comp
shared uint words[2];
void main()
{
    words[0] = ID;
    words[1] = words[0] + 1;
    words[0] = atomicAdd(words[1], 1);
    results[ID] = words[0] + words[1];
}
*/
TRAP(workgroup_of_one, SHARED)
{
    run(g, PIPELINE(0), 3);
    EXPECT_RESULTS(3, 5, 7);
}

/* shader two_writers.comp
layout(local_size_x = 64) in;
shared uint tile[64];
void main()
{
    tile[ID == 63 ? inputs[0] : ID] = 4; // FAULT shared-race count=1
    barrier();
    results[ID] = tile[0];
}
*/
CASE(two_writers, SHARED)
{
    SET_INPUTS(TWIN(63, 0));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(4, 4);
}

/* Everyone reads, and then one of the readers writes: the first, the last, or one between. */
/* shader many_readers.comp
layout(local_size_x = 64) in;
shared uint slot;
void main()
{
    if (ID == 0) slot = 3;
    barrier();
    results[ID] = slot;
    if (inputs[0] != 0) barrier();
    if (ID == inputs[1]) slot = 3;
}
*/
static void read_then_write(struct gpu *g, uint32_t writer)
{
    SET_INPUTS(TWIN(1, 0), writer);
    run(g, PIPELINE("many_readers.comp"), 1);
    EXPECT_RESULTS(3, 3, 3);
    expect_race(g, "slot");
}

CASE(first_reader_writes, SHARED)
{
    read_then_write(g, 0);
}

CASE(last_reader_writes, SHARED)
{
    read_then_write(g, 63);
}

/* Far more barriers than a note has epochs, with slots that rest for a whole round of them. */
/* shader many_barriers.comp
layout(local_size_x = 16) in;
shared uint ring[16], resting[130];
void main()
{
    uint value = ID;
    for (uint round = 0; round < 1024; round++) {
        ring[ID] = value;
        if (ID == round % 16)
            resting[round % 63] = resting[64 + round % 64] = round;
        barrier();
        value = ring[(ID + 1) % 16];
        if (round != inputs[0])
            barrier();
    }
    results[ID] = value;
}
*/
CASE(many_barriers, SHARED)
{
    SET_INPUTS(TWIN(5000, 900));
    run(g, PIPELINE(0), 1);
    EXPECT(g->results->words[3] < 16 && (g->faulty || g->results->words[3] == 3));
    expect_race(g, "ring");
}

/* shader some_return_early.comp
layout(local_size_x = 32) in;
shared uint ring[64];
void main()
{
    if (ID % 2 == 0) return;
    for (uint round = 0; round < 200; round++) {
        if (ID / 2 == round % 16) ring[round % 63] = round;
        barrier();
    }
    results[ID / 2] = ring[10];
}
*/
TRAP(some_return_early, .options = "--enable shared-race,shared-uninitialized --disable barrier-divergence",
     .lavapipe_only = true)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(199, 199);
}

/* ---- Subgroup barriers ---- */

/* shader subgroups.comp
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 256) in;
shared uint tile[256];
void main()
{
    uint place = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
    tile[place] = 0;
    barrier();
    if (place % 2 == 0)
        subgroupBarrier();
    for (uint round = 0; round < inputs[2]; round++) {
        tile[place] = 9;
        if (inputs[0] != 0) subgroupBarrier();
        results[place] = tile[place ^ inputs[1]];
        subgroupBarrier();
    }
    results[0] = 9;
}
*/
CASE(subgroup_barrier_missing, SHARED)
{
    SET_INPUTS(TWIN(1, 0), 1, TWIN(40, 1));
    run(g, PIPELINE("subgroups.comp"), 1);
    EXPECT_RESULTS(9);
    expect_race(g, "tile");
}

CASE(subgroup_barrier_is_not_enough, SHARED)
{
    SET_INPUTS(1, TWIN(3, 128), 2);
    run(g, PIPELINE("subgroups.comp"), 1);
    EXPECT_RESULTS(9);
    expect_race(g, "tile");
}

/* ---- Atomics ---- */

/* shader histogram.comp
layout(local_size_x = 64) in;
shared uint bins[4];
void main()
{
    if (ID < 4) atomicExchange(bins[ID], 0);
    barrier();
    if (ID < 4) bins[ID] = 0;
    if (inputs[0] != 0) barrier();
    atomicAdd(bins[ID % 4], 1);
    if (inputs[1] != 0) barrier();
    if (ID < 4) results[1 + ID] = bins[ID];
    results[0] = 1;
}
*/
CASE(atomics_after_plain_write, SHARED)
{
    SET_INPUTS(TWIN(1, 0), 1);
    run(g, PIPELINE("histogram.comp"), 1);
    EXPECT(g->results->words[0] == 1 && (g->faulty || g->results->words[4] == 16));
    expect_race(g, "bins");
}

CASE(plain_read_after_atomics, SHARED)
{
    SET_INPUTS(1, TWIN(1, 0));
    run(g, PIPELINE("histogram.comp"), 1);
    EXPECT_RESULTS(1);
    expect_race(g, "bins");
}

/* The last to arrive reads what all the others wrote before they counted themselves. */
/* shader ordered_by_counter.comp
layout(local_size_x = 64) in;
shared uint parts[64], arrived;
void main()
{
    if (ID == 0) arrived = 0;
    barrier();
    parts[ID] = 1;
    memoryBarrierShared();
    bool is_last = atomicAdd(arrived, 1) == 63;
    if (inputs[0] != 0) parts[ID] = 1;
    if (is_last) {
        memoryBarrierShared();
        uint sum = arrived;
        for (uint i = 0; i < 64; i++) sum += parts[i];
        results[0] = sum;
    }
}
*/
CASE(ordered_by_counter, SHARED, ALL_BUILDS)
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(128);
    expect_race(g, "parts");
}

/* shader ordered_by_flag.comp
#extension GL_KHR_memory_scope_semantics : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
shared uint message, flag;
void main()
{
    if (ID == 0) message = flag = 0;
    barrier();
    if (ID == 0) {
        message = 6;
        atomicStore(flag, 1u, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelease | gl_SemanticsMakeAvailable);
    }
    uint seen = 6;
    if (inputs[0] != 0 ||
        atomicLoad(flag, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire | gl_SemanticsMakeVisible) == 1)
        seen = message;
    results[ID] = seen | 6;
}
*/
CASE(ordered_by_flag, SHARED, .needs = "vulkanMemoryModel")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(6, 6, 6);
    expect_race(g, "message");
}

/* shader ordered_by_lock.comp
layout(local_size_x = 32) in;
shared uint lock, total;
void main()
{
    if (ID == 0) lock = total = 0;
    barrier();
    for (bool done = false; !done;) {
        if (atomicCompSwap(lock, 0, 1) == 0) {
            memoryBarrierShared();
            total += ID;
            memoryBarrierShared();
            atomicExchange(lock, 0);
            done = true;
        }
    }
    barrier();
    results[ID] = total;
}
*/
TRAP(ordered_by_lock, SHARED, .lavapipe_only = true)
{
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(496, 496);
}

/* ---- Stages ---- */

/* shader task_and_mesh.task
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 8) in;
shared uint tile[8];
void main()
{
    tile[gl_LocalInvocationIndex / inputs[0]] = 2; // FAULT shared-race stage=task
    barrier();
    results[0] = tile[inputs[0] * 3]; // FAULT shared-uninitialized stage=task
    results[0] = tile[0];
    EmitMeshTasksEXT(1, 1, 1);
}
*/
/* shader task_and_mesh.mesh
#extension GL_EXT_mesh_shader : require
layout(local_size_x = 8) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
shared uint tile[8];
void main()
{
    tile[gl_LocalInvocationIndex / inputs[0]] = 3; // FAULT shared-race stage=mesh
    barrier();
    results[1] = tile[0];
    SetMeshOutputsEXT(0, 0);
}
*/
CASE(task_and_mesh, SHARED, .needs = MESH_SHADERS)
{
    SET_INPUTS(TWIN(1, 2));
    run(g, PIPELINE(0), 2500); /* More than there are slots, so each must be given back. */
    EXPECT_RESULTS(2, 3);
}

/* shader barrier_semantics.comp
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
shared uint tile[32];
void main()
{
    tile[ID] = ID;
    if (inputs[0] == 0)
        barrier();
    else
        controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
    results[ID] = tile[31 - ID]; // FAULT shared-race
    barrier();

    tile[ID] = 5;
    memoryBarrierShared();
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsNone, gl_SemanticsRelaxed);
    memoryBarrierShared();
    results[32 + ID] = tile[31 - ID];
}
*/
CASE(barrier_semantics, ALL_BUILDS, .options = "--enable shared-race")
{
    SET_INPUTS(TWIN(0, 1));
    run(g, PIPELINE(0), 1);
    EXPECT(g->faulty || g->results->words[0] == 31);
    EXPECT_WORDS(g->results->words + 32, 5, 5);
}

/* Accesses that cannot meet get no check, so each of these must be seen to meet: round a loop, through a helper that
 * is also called where nothing writes, and past a barrier that a callee may leave out. */
/* shader phases.comp
layout(local_size_x = 256) in;
layout(constant_id = 0) const uint MISSING = 0;
shared uint looped[256], helped[256], skipped[256];
uint peek(uint at) { return helped[at]; }
void poke(uint at) { helped[at] = 1; }
void meet() { barrier(); }
void meet_if(bool is_wanted) { if (is_wanted) meet(); }
void main()
{
    uint sum = 0;
    for (uint i = 0; i < 2; i++) {
        looped[ID] = 1;
        meet();
        sum += looped[255 - ID];
        if (MISSING != 1) barrier();
    }
    barrier();
    helped[ID] = 1;
    barrier();
    sum += peek(255 - ID);
    barrier();
    poke(ID);
    if (MISSING != 2) barrier();
    sum += peek(255 - ID);
    barrier();
    skipped[ID] = 1;
    meet_if(MISSING != 3);
    results[ID] = sum + min(skipped[255 - ID], 0);
}
*/
static void run_phases(struct gpu *g, uint32_t missing, const char *variable)
{
    run(g, PIPELINE("phases.comp", .constants = WORDS(TWIN(0, missing))), 1);
    EXPECT_RESULTS(4, 4);
    expect_race(g, variable);
}

CASE(round_a_loop, .options = "--enable shared-race")
{
    run_phases(g, 1, "looped");
}

CASE(through_helpers, .options = "--enable shared-race")
{
    run_phases(g, 2, "helped");
}

CASE(past_a_barrier_in_a_callee, .options = "--enable shared-race")
{
    run_phases(g, 3, "skipped");
}
