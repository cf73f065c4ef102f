/* Which values lie on a way from an origin to a sink: reachability in the graph of what is computed from what. */
#include "instrument/shadow/tag_state.h"

struct edge {
    ir_id from, to;
    uint32_t next[2]; /* By direction: the next edge of the same node, from 1. */
};

struct graph {
    struct tagging *all;
    ARRAY(struct edge) edges;
    uint32_t *first[2]; /* By direction and node. */
};

enum {
    FORWARD,
    BACKWARD
};

static void add_edge(struct graph *graph, ir_id from, ir_id to)
{
    if (!from || !to || from >= graph->all->bound || to >= graph->all->bound)
        return;
    arena_push(graph->all->pass->arena, &graph->edges,
               ((struct edge){from, to, {graph->first[FORWARD][from], graph->first[BACKWARD][to]}}));
    graph->first[FORWARD][from] = graph->first[BACKWARD][to] = (uint32_t)graph->edges.count;
}

static void add_call(struct graph *graph, const struct ir_inst *call)
{
    const struct ir_inst *parameter = ir_function_of(graph->all->pass->module, call->operands[0])->begin;
    add_edge(graph, parameter->id, call->id);
    for (uint32_t i = 1; i < call->count && (parameter = ir_next_parameter(parameter)); i++) {
        if (!tag_class_of(graph->all, call->operands[i]))
            add_edge(graph, call->operands[i], parameter->id);
    }
}

static void add_edges(struct graph *graph, const struct ir_inst *inst)
{
    struct tagging *all = graph->all;
    struct operand_span inputs = tag_inputs(all->pass->module, inst);
    for (uint32_t i = inputs.first; i < inputs.end; i += 1 + (inst->op == SpvOpPhi))
        add_edge(graph, inst->operands[i], inst->id);
    if (inst->op == SpvOpLoad)
        add_edge(graph, tag_class_of(all, inst->operands[0]), inst->id);
    else if (inst->op == SpvOpStore)
        add_edge(graph, inst->operands[1], tag_class_of(all, inst->operands[0]));
    else if (inst->op == SpvOpReturnValue)
        add_edge(graph, inst->operands[0], inst->block->function->begin->id);
    else if (inst->op == SpvOpFunctionCall && inst->offset)
        add_call(graph, inst);
}

/* A NaN is followed only as a float. */
static uint8_t passable(const struct tagging *all, ir_id id)
{
    struct ir_module *module = all->pass->module;
    struct ir_inst *type = ir_find(module, ir_def(module, id)->type);
    uint32_t op = type ? ir_scalar_type(module, type)->op : 0;
    return op == SpvOpTypeInt || op == SpvOpTypeBool ? (uint8_t)~CARRIES_NAN : UINT8_MAX;
}

static uint8_t *bits_of(struct tagging *all, ir_id id, int direction)
{
    return direction == FORWARD ? &all->nodes[id].carries : &all->nodes[id].wanted;
}

static void spread(struct graph *graph, int direction)
{
    struct tagging *all = graph->all;
    ir_ids waiting = {0};
    for (ir_id id = 1; id < all->bound; id++) {
        if (*bits_of(all, id, direction))
            arena_push(all->pass->arena, &waiting, id);
    }
    while (waiting.count) {
        ir_id id = waiting.items[--waiting.count];
        for (uint32_t next = graph->edges.items ? graph->first[direction][id] : 0; next;
             next = graph->edges.items[next - 1].next[direction]) {
            ir_id other = direction == FORWARD ? graph->edges.items[next - 1].to : graph->edges.items[next - 1].from;
            uint8_t added = *bits_of(all, id, direction) & passable(all, other) & ~*bits_of(all, other, direction);
            *bits_of(all, other, direction) |= added;
            if (added)
                arena_push(all->pass->arena, &waiting, other);
        }
    }
}

static void mark_undefs(struct tagging *all)
{
    const struct ir_module *module = all->pass->module;
    for (ir_id id = 1; id < all->bound; id++) {
        const struct ir_inst *def = ir_find(module, id);
        bool is_undef = def && def->offset && def->op == SpvOpUndef && def->prev;
        for (uint32_t i = 2; def && def->op == SpvOpVectorShuffle && i < def->count; i++)
            is_undef |= def->operands[i] == UINT32_MAX;
        if (is_undef)
            all->nodes[id].carries |= CARRIES_UNWRITTEN;
    }
}

void tags_plan(struct tagging *all)
{
    struct pass *pass = all->pass;
    struct graph graph = {
        all, .first = {arena_new(pass->arena, uint32_t, all->bound), arena_new(pass->arena, uint32_t, all->bound)}};
    tag_classes_find(all);
    ir_foreach(inst, pass->module->markers[IR_GLOBALS].next, &pass->module->markers[IR_FUNCTIONS + 1]) {
        if (inst->op == SpvOpConstantComposite || (inst->block && inst->op != IR_OP_MARKER))
            add_edges(&graph, inst);
    }

    if (pass_checks(pass, SPVSAN_KIND_LOCAL_UNINITIALIZED))
        mark_undefs(all);
    array_foreach(each, &all->origins) {
        struct origin *origin = *each;
        struct tag_node *node = &all->nodes[origin->inst->id];
        if (!tag_leaf_count(all, origin->inst->id) || (!origin->test && !tag_class_of(all, origin->inst->operands[0])))
            continue;
        node->carries |= origin->makes_nan ? CARRIES_NAN : CARRIES_UNDEFINED;
        node->wanted |= origin->is_forced ? CARRIES_UNDEFINED : 0;
        origin->next = node->origins;
        node->origins = origin;
    }
    array_foreach(sink, &all->sinks) {
        ir_id class = tag_class_of(all, (*sink)->value);
        all->nodes[class ? class : (*sink)->value].wanted |= (*sink)->wants;
        if (class)
            all->nodes[class].class->is_needed = true;
    }
    spread(&graph, FORWARD);
    spread(&graph, BACKWARD);

    array_foreach(origin, &all->origins) {
        const struct ir_inst *inst = (*origin)->inst;
        ir_id class = (*origin)->test ? 0 : tag_class_of(all, inst->operands[0]);
        if (class && all->nodes[inst->id].origins && all->nodes[inst->id].wanted & CARRIES_UNDEFINED)
            all->nodes[class].class->is_needed = true;
    }
    tag_classes_declare(all);
}
