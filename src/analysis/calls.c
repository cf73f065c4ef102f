#include "analysis/calls.h"

#include "spirv/operands.h"

static void add_if_function(struct ir_inst *inst, ir_id *id, void *data)
{
    struct call_graph *graph = data;
    struct ir_module *module = graph->module;
    const struct ir_inst *def = ir_find(module, *id);
    if (!def || def->op != SpvOpFunction)
        return;
    struct ir_function *callee = ir_function_of(module, *id);
    arena_push(module->arena, &graph->nodes[inst->block->function->index].callees, callee);
    if (inst->op == SpvOpFunctionCall)
        arena_push(module->arena, &graph->nodes[callee->index].call_sites, inst);
    graph->nodes[callee->index].decodes_tensor |= inst->op == SpvOpCooperativeMatrixLoadTensorNV;
}

bool may_call(uint32_t op)
{
    return op == SpvOpFunctionCall || op == SpvOpCooperativeMatrixLoadTensorNV ||
           op == SpvOpCooperativeMatrixPerElementOpNV || op == SpvOpCooperativeMatrixReduceNV;
}

/* Each function is entered once for each mark that it gains, so the whole takes linear time. */
static void spread(struct call_graph *graph, struct ir_function *root, uint32_t stages, bool decodes_tensor)
{
    function_list pending = {0};
    arena_push(graph->module->arena, &pending, root);
    graph->nodes[root->index].stages |= stages;
    while (pending.count) {
        const struct call_node *caller = &graph->nodes[pending.items[--pending.count]->index];
        array_foreach(callee, &caller->callees) {
            struct call_node *node = &graph->nodes[(*callee)->index];
            if ((stages & ~node->stages) || (decodes_tensor && !node->decodes_tensor))
                arena_push(graph->module->arena, &pending, *callee);
            node->stages |= stages;
            node->decodes_tensor |= decodes_tensor;
        }
    }
}

struct call_graph *call_graph_build(struct ir_module *module)
{
    struct call_graph *graph = arena_new(module->arena, struct call_graph, 1);
    *graph = (struct call_graph){module, arena_new(module->arena, struct call_node, module->functions.count),
                                 module->functions.count};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->block && may_call(inst->op))
            ir_visit_ids(module, inst, add_if_function, graph);
    }
    array_foreach(entry, &module->entry_points)
        spread(graph, entry->function, STAGE_BIT(entry->stage), false);
    array_foreach(function, &module->functions) {
        if (graph->nodes[(*function)->index].decodes_tensor)
            spread(graph, *function, 0, true);
    }
    return graph;
}

function_list call_graph_reach(struct call_graph *graph, struct ir_function *root)
{
    function_list reached = {0};
    arena_push(graph->module->arena, &reached, root);
    graph->nodes[root->index].visit = ++graph->visit;
    for (size_t i = 0; i < reached.count; i++) {
        array_foreach(callee, &graph->nodes[reached.items[i]->index].callees) {
            struct call_node *node = &graph->nodes[(*callee)->index];
            if (node->visit != graph->visit)
                arena_push(graph->module->arena, &reached, *callee);
            node->visit = graph->visit;
        }
    }
    return reached;
}

function_list call_graph_order(const struct call_graph *graph)
{
    struct arena *arena = graph->module->arena;
    uint32_t *waiting = arena_new(arena, uint32_t, graph->count);
    function_list order = {0};
    for (size_t i = 0; i < graph->count; i++) {
        array_foreach(callee, &graph->nodes[i].callees)
            waiting[(*callee)->index] += graph->nodes[i].stages != 0;
    }
    for (size_t i = 0; i < graph->count; i++) {
        if (graph->nodes[i].stages && !waiting[i])
            arena_push(arena, &order, graph->module->functions.items[i]);
    }
    for (size_t i = 0; i < order.count; i++) {
        array_foreach(callee, &graph->nodes[order.items[i]->index].callees) {
            if (--waiting[(*callee)->index] == 0)
                arena_push(arena, &order, *callee);
        }
    }
    return order;
}
