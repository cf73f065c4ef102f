#include "analysis/variables.h"
#include "spirv/types.h"
#include <stdlib.h>

enum {
    MAX_CLIMB = 64, /* Dominators visited for one load. */
};

struct variable {
    ir_id type;
    ARRAY(uint32_t) stores; /* The places of their blocks in the tree of dominators, in rising order. */
};

struct promotion {
    struct ir_module *module;
    const struct flow *flow;
    struct variable **variables;        /* By id. */
    struct map last_stores;             /* By block and variable. */
    struct map phis;                    /* Likewise. */
    ARRAY(struct ir_inst *) incomplete; /* Phis whose one operand is still their variable. */
    size_t phis_left;
};

static uint64_t key_of(const struct ir_block *block, ir_id variable)
{
    return (uint64_t)block->index << 32 | variable;
}

static size_t stores_before(const struct variable *variable, uint32_t place)
{
    size_t low = 0;
    for (size_t high = variable->stores.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (variable->stores.items[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In the blocks that one dominates, from the `skipped`th on. */
static size_t stores_below(const struct variable *variable, const struct flow_node *node, uint32_t skipped)
{
    return stores_before(variable, node->tree_first + node->tree_size) -
           stores_before(variable, node->tree_first + skipped);
}

/* Whether a store may lie on a way from a block's immediate dominator to it. */
static bool needs_phi(const struct promotion *promotion, const struct variable *variable, const struct ir_block *block)
{
    const struct flow_node *node = flow_of(promotion->flow, block);
    if (node->predecessors.count < 2 && !node->ends_loop)
        return false;
    const struct ir_block *after = block;
    if (node->loop == block)
        after = ir_block_of(promotion->module, block->merge->operands[0]);
    /* A loop that does not end is left from its latch, so any store in it may be the last. */
    const struct flow_node *above = flow_of(promotion->flow, node->dominator);
    if (node->ends_loop && above->loop)
        above = flow_of(promotion->flow, flow_of(promotion->flow, above->loop)->dominator);
    const struct flow_node *later = flow_of(promotion->flow, after);
    return stores_below(variable, above, 1) > (later->order ? stores_below(variable, later, 0) : 0);
}

static ir_id phi_at(struct promotion *promotion, struct ir_block *block, ir_id variable)
{
    struct ir_inst *phi = map_get(&promotion->phis, key_of(block, variable));
    if (!phi && promotion->phis_left) {
        promotion->phis_left--;
        phi = ir_new_inst(promotion->module, SpvOpPhi, promotion->variables[variable]->type,
                          ir_new_id(promotion->module), &variable, 1);
        phi->block = block;
        phi->offset = block->label->offset;
        map_put(&promotion->phis, key_of(block, variable), phi);
        arena_push(promotion->module->arena, &promotion->incomplete, phi);
    }
    return phi ? phi->id : 0;
}

/* At the end of a block, or else at its start. 0 if it is unknown. */
static ir_id value_at(struct promotion *promotion, struct ir_block *block, ir_id variable, bool at_end)
{
    for (int i = 0; block && i < MAX_CLIMB; i++, at_end = true) {
        const struct flow_node *node = flow_of(promotion->flow, block);
        const struct ir_inst *store = at_end ? map_get(&promotion->last_stores, key_of(block, variable)) : NULL;
        if (store)
            return node->skippable ? 0 : store->operands[1];
        if (node->dominator && needs_phi(promotion, promotion->variables[variable], block))
            return phi_at(promotion, block, variable);
        block = node->dominator;
    }
    return 0;
}

static void complete(struct promotion *promotion, struct ir_inst *phi)
{
    ir_id variable = phi->operands[0];
    phi->count = 0;
    array_foreach(from, &flow_of(promotion->flow, phi->block)->predecessors) {
        ir_id value = phi->count < UINT8_MAX ? value_at(promotion, *from, variable, true) : 0;
        if (!value) {
            phi->op = SpvOpUndef;
            return;
        }
        ir_append_operands(promotion->module, phi, IR_WORDS(value, (*from)->label->id));
    }
}

static int compare_places(const void *left, const void *right)
{
    return (*(const uint32_t *)left > *(const uint32_t *)right) - (*(const uint32_t *)left < *(const uint32_t *)right);
}

static struct variable *variable_of(const struct promotion *promotion, const struct ir_inst *inst, SpvOp op)
{
    return inst->op == op && inst->block && flow_of(promotion->flow, inst->block)->order
               ? promotion->variables[ir_operand_def(promotion->module, inst, 0)->id]
               : NULL;
}

static void find_stores(struct promotion *promotion, const bool *escapes)
{
    struct ir_module *module = promotion->module;
    ARRAY(struct variable *) all = {0};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        const struct ir_inst *type =
            inst->op == SpvOpVariable && !escapes[inst->id] ? ir_pointee_type(module, inst->id) : NULL;
        if (type && type->op == SpvOpTypeInt && type->operands[0] == 32) {
            promotion->variables[inst->id] =
                arena_copy(module->arena, &(struct variable){type->id}, 1, sizeof(struct variable));
            arena_push(module->arena, &all, promotion->variables[inst->id]);
        }
        struct variable *variable = variable_of(promotion, inst, SpvOpStore);
        if (variable) {
            arena_push(module->arena, &variable->stores, flow_of(promotion->flow, inst->block)->tree_first);
            map_put(&promotion->last_stores, key_of(inst->block, inst->operands[0]), inst);
        }
    }
    array_foreach(variable, &all) {
        if ((*variable)->stores.count)
            qsort((*variable)->stores.items, (*variable)->stores.count, sizeof(uint32_t), compare_places);
    }
}

ir_id *variables_promote(struct ir_module *module, const struct flow *flow, const bool *escapes)
{
    size_t bound = module->ids.count;
    bool has_variables = false;
    ir_foreach_in_section(inst, module, IR_FUNCTIONS)
        has_variables |= inst->op == SpvOpVariable;
    if (!has_variables)
        return arena_new(module->arena, ir_id, bound);
    struct promotion promotion = {module,
                                  flow,
                                  arena_new(module->arena, struct variable *, bound),
                                  {module->arena},
                                  {module->arena},
                                  .phis_left = MIN(bound, (IR_MAX_ID_BOUND - bound) / 8)};
    ir_id *values = arena_new(module->arena, ir_id, bound + promotion.phis_left);
    const struct ir_inst **latest = arena_new(module->arena, const struct ir_inst *, bound);
    find_stores(&promotion, escapes);
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (variable_of(&promotion, inst, SpvOpStore))
            latest[inst->operands[0]] = inst;
        if (!variable_of(&promotion, inst, SpvOpLoad) || flow_of(flow, inst->block)->skippable)
            continue;
        const struct ir_inst *store = latest[inst->operands[0]];
        values[inst->id] = store && store->block == inst->block
                               ? store->operands[1]
                               : value_at(&promotion, inst->block, inst->operands[0], false);
    }
    for (size_t i = 0; i < promotion.incomplete.count; i++)
        complete(&promotion, promotion.incomplete.items[i]);
    return values;
}
