#include "toolchain.h"

#include "../dice.h"
#include "analysis/pointer_trace.h"
#include "analysis/termination.h"
#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    MAX_LOOPS = 400
};

struct judgement {
    struct module_words module;
    enum ending endings[MAX_LOOPS];
    uint64_t iterations[MAX_LOOPS];
    size_t count;
};

static void judge_loops(struct arena *arena, void *data)
{
    struct judgement *judgement = data;
    struct ir_module *module = ir_read(arena, judgement->module.words, judgement->module.count);
    struct constants *constants = constants_fold(module, true, NULL, 0);
    struct call_graph *calls = call_graph_build(module);
    struct flow *flow = flow_build(module);
    struct pointers *pointers = pointers_trace(module, calls);
    access_list accesses = accesses_collect(module, calls, flow, pointers);
    struct loops *loops =
        loops_find(calls, constants, flow, ranges_build(module, constants, flow, 0), pointers, &accesses);
    array_foreach(loop, &loops->list) {
        judgement->iterations[judgement->count] = loop_estimate_iterations(loops, *loop);
        judgement->endings[judgement->count++] = termination_of(loops, *loop).ending;
    }
}

/* With counters in variables, or in phis. */
static struct judgement judge(const struct text *body, bool in_ssa)
{
    struct text source = {0};
    text_printf(&source,
                "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                "layout(local_size_x = 64) in;\nlayout(constant_id = 0) const uint STEP = 3;\n"
                "layout(push_constant) uniform Push { uint n, stride; int m; };\n"
                "layout(binding = 0) buffer Data { uint data[]; };\n"
                "void bump(inout uint x) { x--; }\nvoid main() {\n%s}\n",
                text_string(body));
    struct judgement judgement = {
        compile_module(text_string(&source), "--target-env vulkan1.2",
                       in_ssa ? "spirv-opt --ssa-rewrite --merge-blocks out.spv -o out.spv" : NULL)};
    struct arena arena = {0};
    assert_int_equal(arena_try(&arena, judge_loops, &judgement, NULL), SPVSAN_OK);
    arena_free(&arena);
    free(judgement.module.words);
    text_free(&source);
    return judgement;
}

static const struct {
    enum ending ending;
    const char *loop;
} examples[] = {
    {ENDING_CERTAIN, "for (uint i = 0; i < 100; i += STEP) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; i < data[0]; i++) data[i] = 1;"},
    {ENDING_CERTAIN, "for (int i = m; i >= 0; i--) {}"},
    {ENDING_CERTAIN, "for (int i = m; i > 0; i -= 7) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; i <= n / 2; i += 96) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; i + stride < n; i++) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; i != n; i++) {}"},
    {ENDING_CERTAIN, "for (uint i = n; i-- != 0;) {}"},
    {ENDING_CERTAIN, "for (uint64_t i = 0; i < uint64_t(n); i++) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; data[i] != 0 && i < n; i++) {}"},
    {ENDING_CERTAIN, "for (uint i = 0; i < n && data[i] != 0; i++) {}"},
    {ENDING_CERTAIN, "for (uint i = 0;; i++) { if (data[i] == 1) break; if (i >= n) return; }"},
    {ENDING_CERTAIN, "{ uint i = 0; do { data[i] = 0; } while (++i < n); }"},
    {ENDING_CERTAIN, "do { data[0] = 0; } while (false);"},
    {ENDING_CERTAIN, "for (uint i = n; i > 0; i /= 2) {}"},
    {ENDING_CERTAIN, "for (uint i = n; i != 0; i >>= 3) {}"},
    {ENDING_CERTAIN, "for (int i = m; i >= 1; i >>= 1) {}"},
    {ENDING_CERTAIN, "for (uint i = n; i != 0; i &= i - 1) {}"},
    {ENDING_CERTAIN, "for (uint i = 1; i < gl_WorkGroupSize.x; i <<= 1) {}"},
    {ENDING_BY_BOUND, "for (uint i = gl_LocalInvocationIndex; i < n; i += 64) {}"},
    {ENDING_BY_BOUND, "for (uint i = 0; i <= n; i++) {}"},
    {ENDING_BY_BOUND, "for (uint i = n; i >= 0; i--) {}"},
    {ENDING_BY_RESIDUE, "for (uint i = 0; i < n; i += stride) {}"},
    {ENDING_BY_RESIDUE, "for (uint i = 0; i < n; i += 3) {}"},
    {ENDING_BY_RESIDUE, "for (uint i = 0; i != n; i += 2) {}"},
    {ENDING_BY_RESIDUE, "for (uint i = stride; i != n; i++) {}"},
    {ENDING_BY_RESIDUE, "for (uint i = 0;; i += 2) { if (i == data[0]) return; }"},
    {ENDING_BY_STEP, "for (uint i = 0; i < data[0]; i += 2) data[i] = 1;"},
    {ENDING_BY_STEP, "for (uint i = 0; i < n; i += 2) { if (data[i] == 1) break; }"},
    {ENDING_UNKNOWN, "for (uint i = 0; i != n; i += 2) { if (data[i] == 1) break; }"},
    {ENDING_UNKNOWN, "for (uint i = 0; i != data[0]; i += 2) data[i] = 1;"},
    {ENDING_UNKNOWN, "for (int i = 0; i < m; i--) {}"},
    {ENDING_UNKNOWN, "for (int i = m; i != 0; i >>= 1) {}"},
    {ENDING_UNKNOWN, "for (uint i = 1; i < n; i *= 2) {}"},
    {ENDING_UNKNOWN, "for (uint i = 0; i < 64; i *= 2) {}"},
    {ENDING_UNKNOWN, "for (uint i = 0; i < n; i++) { if (data[i] == 1) i = 0; }"},
    {ENDING_UNKNOWN, "for (uint i = 0; i < n; i++) bump(i);"},
    {ENDING_UNKNOWN, "for (uint i = 0; i < n;) { if (data[i] == 1) continue; i++; }"},
    {ENDING_UNKNOWN, "for (uint i = 0; i < n || data[i] != 0; i++) {}"},
    {ENDING_UNKNOWN, "for (uint i = 0;; i++) { if (data[i] == 1) { if (i >= n) break; } }"},
    {ENDING_UNKNOWN, "for (uint i = 0; i + data[0] < n; i++) data[i] = 1;"},
    {ENDING_UNKNOWN, "for (float t = 0; t < 1; t += 0.1) {}"},
};

static void test_examples(void **state)
{
    (void)state;
    struct text body = {0};
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        text_printf(&body, "if (data[1] == %zu) { %s }\n", i, examples[i].loop);
    for (int in_ssa = 0; in_ssa < 2; in_ssa++) {
        struct judgement judgement = judge(&body, in_ssa);
        assert_int_equal(judgement.count, COUNT_OF(examples));
        for (size_t i = 0; i < COUNT_OF(examples); i++) {
            if (judgement.endings[i] != examples[i].ending)
                fail_msg("%s is judged %d, in SSA form: %d", examples[i].loop, judgement.endings[i], in_ssa);
        }
    }
    text_free(&body);
}

static const struct {
    uint64_t iterations;
    const char *loop;
} counted[] = {
    {34, "for (uint i = 0; i < 100; i += STEP) {}"},
    {9, "for (int i = -4; i <= 4; i++) {}"},
    {8, "for (int i = 7; i >= 0; i--) {}"},
    {50, "for (uint i = 0; i != 100; i += 2) {}"},
    {40, "for (uint i = 40; i != 0; i--) {}"},
    {256, "for (uint i = 0; i < 256; i++) { if (i >= n) return; }"},
    {16, "for (uint i = 0; i < 256; i++) { if (i == 16) break; }"},
    {UINT32_MAX, "for (uint i = 0; i < n; i++) {}"},
    {UINT64_MAX, "for (uint i = 0; i < 100; i += stride) {}"},
};

static void test_counts(void **state)
{
    (void)state;
    struct text body = {0};
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        text_printf(&body, "if (data[1] == %zu) { %s }\n", i, counted[i].loop);
    for (int in_ssa = 0; in_ssa < 2; in_ssa++) {
        struct judgement judgement = judge(&body, in_ssa);
        for (size_t i = 0; i < COUNT_OF(counted); i++)
            assert_int_equal(judgement.iterations[i], counted[i].iterations);
    }
    text_free(&body);
}

/* ---- Random loops over 8 bits, which can be run for every input ---- */

static const char *const tests[] = {"<", "<=", ">", ">=", "!="};
static const char *const updates[] = {"+=", "-=", "*=", "/=", "<<=", ">>="};

struct random_loop {
    bool is_signed;
    int start; /* Either is an input if it is negative. */
    int bound;
    uint32_t test;
    uint32_t update;
    int operand;
};

static int as_value(const struct random_loop *loop, int bits)
{
    return loop->is_signed ? (int)((uint32_t)bits & 0x7F) - (bits & 0x80) : bits & 0xFF;
}

static bool ends(const struct random_loop *loop, int start, int bound)
{
    int i = as_value(loop, start);
    int n = as_value(loop, bound);
    int k = loop->operand;
    for (int count = 0; count <= 256; count++) {
        const bool goes_on[] = {i<n, i <= n, i> n, i >= n, i != n};
        const int next[] = {i + k, i - k, i * k, i / k, i * (1 << k), i >> k};
        if (!goes_on[loop->test])
            return true;
        i = as_value(loop, next[loop->update]);
    }
    return false;
}

static bool always_ends(const struct random_loop *loop)
{
    for (int start = MAX(loop->start, 0); start <= (loop->start < 0 ? 255 : loop->start); start++) {
        for (int bound = MAX(loop->bound, 0); bound <= (loop->bound < 0 ? 255 : loop->bound); bound++) {
            if (!ends(loop, start, bound))
                return false;
        }
    }
    return true;
}

static void add_number(struct text *text, const struct random_loop *loop, int value, const char *input)
{
    text_printf(text, "%sint8_t(", loop->is_signed ? "" : "u");
    if (value < 0)
        text_printf(text, "%s)", input);
    else
        text_printf(text, "%d)", as_value(loop, value));
}

static void test_proven_loops_end(void **state)
{
    (void)state;
    static const int values[] = {-1, -1, -1, 0, 0, 1, 2, 63, 64, 65, 126, 127, 128, 129, 253, 254, 255};
    struct random_loop loops[MAX_LOOPS];
    struct text body = {0};
    unsigned seed = 8;
    for (struct random_loop *loop = loops; loop < loops + MAX_LOOPS; loop++) {
        loop->is_signed = next_random(&seed) % 2;
        loop->start = values[next_random(&seed) % COUNT_OF(values)];
        loop->bound = values[next_random(&seed) % COUNT_OF(values)];
        loop->test = next_random(&seed) % COUNT_OF(tests);
        loop->update = next_random(&seed) % COUNT_OF(updates);
        loop->operand = 1 + next_random(&seed) % 4;
        text_printf(&body, "for (%sint8_t i = ", loop->is_signed ? "" : "u");
        add_number(&body, loop, loop->start, "stride");
        text_printf(&body, "; i %s ", tests[loop->test]);
        add_number(&body, loop, loop->bound, "n");
        text_printf(&body, "; i %s ", updates[loop->update]);
        add_number(&body, loop, loop->operand, "");
        text_add(&body, ") {}\n");
    }
    for (int in_ssa = 0; in_ssa < 2; in_ssa++) {
        struct judgement judgement = judge(&body, in_ssa);
        assert_int_equal(judgement.count, MAX_LOOPS);
        size_t proven = 0;
        for (size_t i = 0; i < MAX_LOOPS; i++) {
            proven += judgement.endings[i] == ENDING_CERTAIN;
            if (judgement.endings[i] == ENDING_CERTAIN && !always_ends(&loops[i]))
                fail_msg("loop %zu is taken to end", i);
        }
        assert_true(proven > MAX_LOOPS / 8);
    }
    text_free(&body);
}

int main(void)
{
    const struct CMUnitTest all[] = {cmocka_unit_test(test_examples), cmocka_unit_test(test_counts),
                                     cmocka_unit_test(test_proven_loops_end)};
    return cmocka_run_group_tests(all, NULL, NULL);
}
