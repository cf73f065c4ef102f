#include "analysis/joins.h"

#include "spirv/types.h"

struct join *join_at(struct pointers *pointers, ir_id id)
{
    struct join *join = map_get(&pointers->joins, id);
    if (!join) {
        join = arena_new(pointers->module->arena, struct join, 1);
        map_put(&pointers->joins, id, join);
    }
    return join;
}

static void add_source(struct pointers *pointers, ir_id join_id, struct join_source source)
{
    struct join *join = join_at(pointers, join_id);
    arena_push(pointers->module->arena, &join->sources, source);
}

bool holds_one_pointer(const struct pointer *pointer)
{
    return pointer && pointer->origin == ORIGIN_VARIABLE && pointer->place.type &&
           (pointer->storage == SpvStorageClassFunction || pointer->storage == SpvStorageClassPrivate) &&
           (ir_is_pointer_type(pointer->place.type) || ir_is_handle_type(pointer->place.type));
}

static bool is_joinable(const struct pointers *pointers, ir_id value)
{
    const struct pointer *pointer = pointer_of(pointers, value);
    return pointer && pointer->storage != SpvStorageClassPhysicalStorageBuffer;
}

static void add_arguments(struct pointers *pointers, struct ir_inst *call)
{
    const struct ir_inst *parameter = ir_function_of(pointers->module, call->operands[0])->begin;
    for (uint32_t i = 1; i < call->count; i++) {
        parameter = ir_next_parameter(parameter);
        if (!parameter)
            ir_malformed(pointers->module, call, "it has more arguments than the function has parameters");
        if (is_joinable(pointers, parameter->id))
            add_source(pointers, parameter->id, (struct join_source){call->operands[i], call});
        const struct pointer *argument = pointer_of(pointers, call->operands[i]);
        if (holds_one_pointer(argument)) /* The callee may store in it, unseen. */
            join_at(pointers, argument->root->id)->unknown = true;
    }
}

static void add_sources(struct pointers *pointers, struct ir_inst *inst)
{
    const uint32_t *operands = inst->operands;
    if (inst->op == SpvOpFunctionCall) {
        add_arguments(pointers, inst);
    } else if (inst->op == SpvOpReturnValue && is_joinable(pointers, operands[0])) {
        add_source(pointers, inst->block->function->begin->id, (struct join_source){operands[0], inst});
    } else if (inst->op == SpvOpStore && is_joinable(pointers, operands[1]) &&
               holds_one_pointer(pointer_of(pointers, operands[0]))) {
        add_source(pointers, pointer_of(pointers, operands[0])->root->id, (struct join_source){operands[1], inst});
    } else if (inst->op == SpvOpSelect && is_joinable(pointers, inst->id)) {
        add_source(pointers, inst->id, (struct join_source){operands[2], inst});
        add_source(pointers, inst->id, (struct join_source){operands[1], inst, operands[0]});
    } else if (inst->op == SpvOpPhi && is_joinable(pointers, inst->id)) {
        for (uint32_t i = 0; i < inst->count; i += 2) {
            const struct ir_block *parent = ir_block_of(pointers->module, operands[i + 1]);
            add_source(pointers, inst->id,
                       (struct join_source){operands[i], parent->merge ? parent->merge : parent->terminator});
        }
    }
}

/* Whether `join` learned anything. */
static bool absorb(struct join *join, const struct join *source)
{
    struct join before = *join;
    join->several |= source->several || (join->variable && source->variable && join->variable != source->variable);
    join->variable = join->variable ? join->variable : source->variable;
    join->indexed |= source->indexed;
    join->has_element |= source->has_element;
    join->unknown |= source->unknown;
    return before.variable != join->variable || before.several != join->several || before.indexed != join->indexed ||
           before.has_element != join->has_element || before.unknown != join->unknown;
}

static void absorb_source(struct pointers *pointers, struct join *join, ir_id value)
{
    const struct pointer *source = pointer_of(pointers, value);
    if (!source) {
        join->unknown = true;
        return;
    }
    if (source->root->op == SpvOpUndef || source->root->op == SpvOpConstantNull)
        return;
    struct join facts = {.indexed = source->steps, .has_element = source->element};
    if (source->origin == ORIGIN_JOIN)
        arena_push(pointers->module->arena, &source->join->dependents, join);
    else if (source->origin == ORIGIN_VARIABLE)
        map_put(&pointers->joined, source->root->id, facts.variable = source->root);
    facts.unknown =
        source->sampler || source->texel || source->origin == ORIGIN_UNKNOWN || source->origin == ORIGIN_ADDRESS;
    absorb(join, &facts);
}

static void resolve_joins(struct pointers *pointers)
{
    struct arena *arena = pointers->module->arena;
    ARRAY(struct join *) changed = {0};
    map_foreach(entry, &pointers->joins) {
        struct join *join = entry->value;
        array_foreach(source, &join->sources)
            absorb_source(pointers, join, source->value);
        arena_push(arena, &changed, join);
    }
    while (changed.count) {
        const struct join *source = changed.items[--changed.count];
        array_foreach(dependent, &source->dependents) {
            if (absorb(*dependent, source))
                arena_push(arena, &changed, *dependent);
        }
    }
}

void joins_link(struct pointers *pointers, const struct call_graph *calls)
{
    ir_foreach_in_section(inst, pointers->module, IR_FUNCTIONS) {
        if (inst->block && calls->nodes[inst->block->function->index].stages)
            add_sources(pointers, inst);
    }
    resolve_joins(pointers);
}
