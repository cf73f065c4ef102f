/* --loop-limit, for the loops that no proof settles: a second way out keeps these from being judged by arithmetic. Every
 * case could hang a real GPU if the check failed. */
#include "harness/harness.h"

#include <time.h>

#define SHORT_LIMIT .lavapipe_only = true, .options = "--loop-limit 100"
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

/* shader takes_jobs.comp
void main()
{
    uint hash = 1;
    while (atomicAdd(results[0], 1) < inputs[0]) { // @loop
        for (uint i = 0; i < inputs[1]; i++)
            hash = hash * 1664525 + (hash >> 7) + i;
    }
    results[1] = hash;
}
*/
TRAP(no_limit_by_default, .lavapipe_only = true)
{
    struct pipeline *pipeline = PIPELINE("takes_jobs.comp");
    SET_INPUTS(2000, 1000);
    for (double seconds = 0; seconds < 1.2; g->inputs->words[0] *= 2) {
        g->results->words[0] = 0;
        seconds = timed_run(g, pipeline, 1);
        EXPECT_RESULTS(g->inputs->words[0] + 1);
    }
}

CASE(limit_is_kept, .lavapipe_only = true, .options = "--loop-limit 300")
{
    SET_INPUTS(TWIN(10, UINT32_MAX), 1000);
    g->results->words[0] = 0;
    double seconds = timed_run(g, PIPELINE("takes_jobs.comp"), 1);
    EXPECT(g->faulty ? seconds > 0.28 : g->results->words[0] == 11);
    if (g->faulty)
        expect_report("endless-loop @loop \"300 ms\"");
}

/* shader barrier_in_loop.comp
layout(local_size_x = 16) in;
void main()
{
    for (uint at = 0; at != inputs[0]; at += 2) { // FAULT endless-loop "within the limit"
        if (at == 1)
            break;
        barrier();
    }
    barrier();
    results[ID] = 5;
}
*/
CASE(barrier_in_loop, SHORT_LIMIT)
{
    SET_INPUTS(TWIN(1200, 1201));
    run(g, PIPELINE(0), 1);
    EXPECT_RESULTS(5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5);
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
        for (uint at = 0; at != (rounds > 1000 ? inputs[ID] : 0); at += 2) { if (at == 1) break; } // FAULT endless-loop count=1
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
    for (uint at = 0; at != inputs[min(gl_WorkGroupID.x, 1)]; at += 2) { // FAULT endless-loop "within the limit"
        if (at == 1)
            break;
        steps++;
    }
    atomicAdd(results[0], 1);
    atomicMax(results[1], steps);
}
*/
CASE(many_workgroups, SHORT_LIMIT)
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
CASE(newer_driver, SHORT_LIMIT, .heaps_driver = true)
{
    SET_INPUTS(TWIN(2, 3), TWIN(2, 3));
    g->results->words[0] = 0;
    run(g, PIPELINE("spin.comp"), 2);
    EXPECT_RESULTS(16);
}
