/* Fails the allocations of a scene in turn, the host's and the driver's: first each alone, then each with all that
 * follow. The scene must give its output or get Vulkan's out-of-memory error, its planted fault must be reported or the
 * gap admitted, no other error may be, and nothing may leak. Without TEST_THOROUGH, only a sample of them fail. */
#ifndef SWEEPING_H
#define SWEEPING_H

#include "sabotaging.h"

#include <fcntl.h>
#include <setjmp.h>
#include <unistd.h>

struct scene {
    void (*play)(struct gpu *g);
    const char *fault;   /* The kind of the one that is planted. */
    bool from_the_start; /* Making the instance and the device may fail too. */
};

/* The arguments after the fault are members of struct test_case. */
#define SCENE(name, fault, ...) DEFINE_SCENE(name, fault, false, __VA_ARGS__)
#define WHOLE_PROGRAM(name, fault, ...) DEFINE_SCENE(name, fault, true, __VA_ARGS__)
#define DEFINE_SCENE(name, fault, from_the_start, ...)                                                                 \
    static void scene_##name(struct gpu *g);                                                                           \
    TRAP(name, SABOTAGED, .environment = "LP_NUM_THREADS=1", __VA_ARGS__)                                              \
    {                                                                                                                  \
        sweep(g, &(struct scene){scene_##name, "[" fault "]", from_the_start});                                        \
    }                                                                                                                  \
    static void scene_##name(struct gpu *g)

#define LOG_FILE "layer.log"

enum {
    SAMPLE_STEP = 7
};

static jmp_buf no_memory;
static bool in_scene;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
__typeof__(check_result) __real_check_result, __wrap_check_result;

/* Stands for CHECK, in the harness too. */
void __wrap_check_result(VkResult result, const char *call, const char *file, int line)
{
    if (in_scene && (result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY))
        longjmp(no_memory, 1);
    __real_check_result(result, call, file, line);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */

static bool finishes(struct gpu *g, const struct scene *scene)
{
    in_scene = true;
    if (setjmp(no_memory) == 0) {
        if (scene->from_the_start)
            start_gpu(g);
        /* Faults read past this range but inside the buffer, so they give 0 whether or not they are stopped. */
        write_range(g, g->standard_set, 1, 0, g->inputs, 0, 32);
        SET_INPUTS(8, 1);
        scene->play(g);
        in_scene = false;
        return true;
    }
    return in_scene = false;
}

struct outcome {
    bool finished;
    size_t allocations;
    char printed[1 << 14];
};

/* The layer is left to itself, so that each instance says all that it has to say by the time it is destroyed. */
static void play(const struct gpu *test, const struct scene *scene, size_t failing, struct outcome *outcome)
{
    int terminal = dup(STDERR_FILENO), log = open(LOG_FILE, O_RDWR | O_CREAT | O_TRUNC, 0600);
    struct gpu *g = new_gpu(test->test, false);
    if (!scene->from_the_start)
        start_gpu(g);

    EXPECT(dup2(log, STDERR_FILENO) >= 0);
    plan.allocations = 0;
    plan.failing_allocation = failing;
    outcome->finished = finishes(g, scene);
    close_gpu(g);
    outcome->allocations = plan.allocations;
    plan.failing_allocation = 0;
    ssize_t size = pread(log, outcome->printed, sizeof(outcome->printed) - 1, 0);
    outcome->printed[MAX(size, 0)] = '\0';
    dup2(terminal, STDERR_FILENO);
    close(terminal);
    close(log);
}

static size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

/* NULL if all is well. */
static const char *judge(const struct scene *scene, const struct outcome *outcome, size_t live)
{
    const char *text = outcome->printed;
    size_t found = count_in(text, scene->fault);
    if (plan.live_allocations != live)
        return "something leaks";
    if (found > 1 || count_in(text, ": error: ") > found + count_in(text, "spvsan: error: cannot write"))
        return "a report is false";
    if (outcome->finished && !found && !strstr(text, "[unchecked]") && !strstr(text, "for want of memory"))
        return "the fault is missed in silence";
    return NULL;
}

static void sweep(struct gpu *g, const struct scene *scene)
{
    unsetenv("SPVSAN_JOURNAL");
    skip_shader_dumps();
    plan.every_call_may_fail = true;
    struct gpu *idle = open_sabotaged(g); /* Keeps the driver loaded. */
    static struct outcome outcome;
    play(g, scene, 0, &outcome);
    if (!outcome.finished || !strstr(outcome.printed, "spvsan: 1 error\n"))
        fail("with all the memory that it wants, the scene gives:\n%s", outcome.printed);

    const size_t total = outcome.allocations, live = plan.live_allocations;
    const size_t step = getenv("TEST_THOROUGH") ? 1 : SAMPLE_STEP;
    size_t runs = 0, finished = 0, found = 0;
    for (size_t index = 0; index < 2 * total; index += step, runs++) {
        plan.fails_from_then_on = index >= total;
        play(g, scene, index % total + 1, &outcome);
        const char *problem = judge(scene, &outcome, live);
        if (problem)
            fail("when allocation %zu fails%s, %s:\n%s", index % total + 1,
                 plan.fails_from_then_on ? " with all that follow" : "", problem, outcome.printed);
        finished += outcome.finished;
        found += strstr(outcome.printed, scene->fault) != NULL;
    }
    fprintf(stderr, "%zu allocations, %zu runs: %zu finished, %zu with the fault reported\n", total, runs, finished,
            found);
    EXPECT(finished > runs / 4);
    close_gpu(idle);
}

#endif
