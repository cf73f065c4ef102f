/* Dominators of random graphs, against their definition. */
#include "../dice.h"
#include "analysis/flow.h"
#include "base/text.h"
#include "toolchain.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    GRAPHS = 300,
    MAX_BLOCKS = 64,
};

#define BIT(block) (UINT64_C(1) << (block))

struct graph {
    uint32_t count;
    uint64_t successors[MAX_BLOCKS];
};

static uint64_t reached_without(const struct graph *graph, uint64_t removed)
{
    uint64_t reached = BIT(0) & ~removed;
    for (uint64_t before = 0; reached != before;) {
        before = reached;
        for (uint32_t i = 0; i < graph->count; i++)
            reached |= reached & BIT(i) ? graph->successors[i] & ~removed : 0;
    }
    return reached;
}

static uint64_t dominated_by(const struct graph *graph, uint32_t block)
{
    return reached_without(graph, 0) & ~reached_without(graph, BIT(block));
}

/* Edges go forward, or back to a dominator, as in all structured control flow. */
static struct graph make_graph(struct dice *dice)
{
    struct graph graph = {1 + roll(dice, MAX_BLOCKS)};
    uint32_t reach = 1 + roll(dice, 6);
    for (uint32_t from = 0; from + 1 < graph.count; from++) {
        uint32_t left = graph.count - from - 1;
        for (uint32_t edges = one_in(dice, 40) ? 0 : 1 + roll(dice, 2); edges; edges--)
            graph.successors[from] |= BIT(from + 1 + roll(dice, one_in(dice, 12) ? left : MIN(reach, left)));
    }
    for (uint32_t to = 1; to < graph.count; to++) {
        uint32_t from = roll(dice, graph.count);
        graph.successors[from] |= dominated_by(&graph, to) & BIT(from) ? BIT(to) : 0;
    }
    return graph;
}

static void write_graph(struct text *text, uint32_t number, const struct graph *graph)
{
    text_printf(text, "%%f%u = OpFunction %%void None %%procedure\n", number);
    for (uint32_t from = 0; from < graph->count; from++) {
        text_printf(text, "%%b%u_%u = OpLabel\n%s", number, from,
                    graph->successors[from] ? "OpSwitch %any" : "OpReturn");
        for (uint32_t to = 0; to < graph->count; to++) {
            if (graph->successors[from] & (BIT(to) - 1) && graph->successors[from] & BIT(to))
                text_printf(text, " %u", to);
            if (graph->successors[from] & BIT(to))
                text_printf(text, " %%b%u_%u", number, to);
        }
        text_add(text, "\n");
    }
    text_add(text, "OpFunctionEnd\n");
}

static void compare_dominators(struct ir_module *module, void *data)
{
    const struct flow *flow = flow_build(module);
    assert_int_equal(module->functions.count, GRAPHS);
    array_foreach(function, &module->functions) {
        const struct graph *graph = (const struct graph *)data + (*function)->index;
        struct ir_block **blocks = (*function)->blocks.items;
        const struct ir_block *nearest[MAX_BLOCKS] = {0};
        for (uint32_t above = 0; above < graph->count; above++) {
            assert_ptr_equal(flow_of(flow, blocks[above])->dominator, nearest[above]);
            uint64_t dominated = dominated_by(graph, above);
            for (uint32_t below = 0; below < graph->count; below++) {
                assert_int_equal(flow_dominates(flow, blocks[above], blocks[below]), dominated >> below & 1);
                nearest[below] = dominated & BIT(below) ? blocks[above] : nearest[below];
            }
        }
    }
}

static void a_dominator_is_on_every_path(void **state)
{
    (void)state;
    static struct graph graphs[GRAPHS];
    struct dice dice = {1};
    struct text text = {0};
    text_add(&text, "OpMemoryModel Logical GLSL450\n%void = OpTypeVoid\n%procedure = OpTypeFunction %void\n"
                    "%uint = OpTypeInt 32 0\n%any = OpUndef %uint\n");
    for (uint32_t i = 0; i < GRAPHS; i++) {
        graphs[i] = make_graph(&dice);
        write_graph(&text, i, &graphs[i]);
    }
    examine_assembly(text_string(&text), compare_dominators, graphs);
    text_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_dominator_is_on_every_path)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
