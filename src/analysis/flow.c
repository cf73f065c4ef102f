#include "analysis/flow.h"

#include "spirv/operands.h"

struct builder {
    struct ir_module *module;
    struct flow_node *nodes;
};

static void add_successor(struct ir_inst *terminator, ir_id *id, void *data)
{
    const struct builder *builder = data;
    if (terminator->op != SpvOpBranch && id == terminator->operands) /* The condition or selector. */
        return;
    struct ir_block *target = ir_block_of(builder->module, *id);
    if (target->function != terminator->block->function)
        ir_malformed(builder->module, terminator, "it branches to another function");
    arena_push(builder->module->arena, &builder->nodes[terminator->block->index].successors, target);
}

/* The reachable blocks. Until they are numbered, `order` counts the successors that the search has taken, plus one. */
static block_list postorder(const struct builder *builder, const struct ir_function *function)
{
    struct arena *arena = builder->module->arena;
    block_list finished = {0};
    block_list stack = {0};
    arena_push(arena, &stack, function->blocks.items[0]);
    builder->nodes[stack.items[0]->index].order = 1;
    while (stack.count) {
        struct flow_node *node = &builder->nodes[stack.items[stack.count - 1]->index];
        if (node->order > node->successors.count) {
            stack.count--;
            arena_push(arena, &finished, stack.items[stack.count]);
            continue;
        }
        struct ir_block *next = node->successors.items[node->order++ - 1];
        if (!builder->nodes[next->index].order) {
            builder->nodes[next->index].order = 1;
            arena_push(arena, &stack, next);
        }
    }
    return finished;
}

/* Each block also points far up the tree, by distances of 2^k - 1, so that a search takes logarithmic time. */
static void place_in_tree(struct flow_node *nodes, struct flow_node *node)
{
    const struct flow_node *above = &nodes[node->dominator->index];
    const struct flow_node *far = &nodes[above->leap->index];
    bool are_equal = above->depth - far->depth == far->depth - nodes[far->leap->index].depth;
    node->leap = are_equal ? far->leap : node->dominator;
    node->depth = above->depth + 1;
}

static struct ir_block *common_dominator(const struct flow_node *nodes, struct ir_block *a, struct ir_block *b)
{
    while (a != b) {
        const struct flow_node *x = &nodes[a->index];
        const struct flow_node *y = &nodes[b->index];
        if (x->depth > y->depth) {
            a = nodes[x->leap->index].depth < y->depth ? x->dominator : x->leap;
        } else if (y->depth > x->depth) {
            b = nodes[y->leap->index].depth < x->depth ? y->dominator : y->leap;
        } else {
            a = x->leap == y->leap ? x->dominator : x->leap;
            b = x->leap == y->leap ? y->dominator : y->leap;
        }
    }
    return a;
}

/* One pass is enough, because structured control flow is reducible: a back edge changes no dominator. */
static void find_dominators(struct flow_node *nodes, const block_list *blocks)
{
    for (size_t i = blocks->count; i > 1; i--) {
        struct flow_node *node = &nodes[blocks->items[i - 2]->index];
        array_foreach(from, &node->predecessors) {
            if (nodes[(*from)->index].order < node->order)
                node->dominator = node->dominator ? common_dominator(nodes, node->dominator, *from) : *from;
        }
        place_in_tree(nodes, node);
    }
    array_foreach(block, blocks) {
        struct flow_node *node = &nodes[(*block)->index];
        node->tree_size++;
        if (node->dominator) {
            node->tree_first = nodes[node->dominator->index].tree_size + 1; /* For now, from its dominator's. */
            nodes[node->dominator->index].tree_size += node->tree_size;
        }
    }
}

static void inherit_from_dominator(struct flow_node *nodes, struct ir_block *block)
{
    struct flow_node *node = &nodes[block->index];
    if (node->dominator) {
        const struct flow_node *above = &nodes[node->dominator->index];
        node->tree_first += above->tree_first;
        bool is_one_way = node->predecessors.count == 1 && node->dominator->terminator->op == SpvOpBranchConditional;
        node->guarded = is_one_way ? block : above->guarded;
        node->loop = above->loop;
        if (node->loop && node->loop->merge->operands[0] == block->label->id) {
            /* An endless loop is left while its condition holds, so its exit tests say nothing below it. */
            node->guarded = nodes[node->loop->index].guarded;
            node->ends_loop = true;
            node->loop = flow_outer_loop(&(struct flow){nodes}, node->loop);
        }
    }
    if (block->merge && block->merge->op == SpvOpLoopMerge)
        node->loop = block;
}

/* Outer loops come first, and one that has marked a block has marked all that an inner one would. */
static void mark_skippable(const struct builder *builder, const struct ir_block *header)
{
    struct flow flow = {builder->nodes};
    const struct flow_node *node = flow_of(&flow, header);
    if (node->loop != header || !node->predecessors.count)
        return;
    const struct ir_block *latch = node->predecessors.items[0];
    const struct ir_block *above = flow_of(&flow, ir_block_of(builder->module, header->merge->operands[0]))->dominator;
    while (above && !flow_of(&flow, above)->skippable && !flow_dominates(&flow, above, latch)) {
        flow.nodes[above->index].skippable = true;
        above = flow_of(&flow, above)->dominator;
    }
}

static void analyse_function(struct builder *builder, const struct ir_function *function)
{
    struct flow_node *nodes = builder->nodes;
    array_foreach(block, &function->blocks) {
        struct ir_inst *terminator = (*block)->terminator;
        if (terminator->op == SpvOpBranch || terminator->op == SpvOpBranchConditional || terminator->op == SpvOpSwitch)
            ir_visit_ids(builder->module, terminator, add_successor, builder);
    }
    block_list blocks = postorder(builder, function);
    for (size_t i = 0; i < blocks.count; i++) {
        struct flow_node *node = &nodes[blocks.items[i]->index];
        node->order = (uint32_t)(blocks.count - i);
        array_foreach(to, &node->successors)
            arena_push(builder->module->arena, &nodes[(*to)->index].predecessors, blocks.items[i]);
    }
    struct ir_block *first = function->blocks.items[0];
    if (first->merge && first->merge->op == SpvOpLoopMerge)
        ir_malformed(builder->module, first->merge, "a function's first block heads a loop");
    nodes[first->index].leap = first;
    find_dominators(nodes, &blocks);
    for (size_t i = blocks.count; i-- > 0;)
        inherit_from_dominator(nodes, blocks.items[i]);
    for (size_t i = blocks.count; i-- > 0;)
        mark_skippable(builder, blocks.items[i]);
}

struct flow *flow_build(struct ir_module *module)
{
    struct builder builder = {module, arena_new(module->arena, struct flow_node, module->block_count)};
    array_foreach(function, &module->functions) {
        if ((*function)->blocks.count)
            analyse_function(&builder, *function);
    }
    return arena_copy(module->arena, &(struct flow){builder.nodes}, 1, sizeof(struct flow));
}

bool flow_dominates(const struct flow *flow, const struct ir_block *dominator, const struct ir_block *block)
{
    const struct flow_node *above = flow_of(flow, dominator);
    return flow_of(flow, block)->order && flow_of(flow, block)->tree_first - above->tree_first < above->tree_size;
}
