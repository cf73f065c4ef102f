#include "instrument/emit/carry.h"

/* A variable that takes one fact to a join, or the value that one receiver loaded from it. */
struct slot {
    struct slot *next;
    fact_function fact;
    const struct join *join;
    ir_id id;
};

struct carrying {
    struct map variables; /* By join. */
    struct map values;    /* By receiver. */
    ARRAY(struct slot *) slots;
};
PASS_STATE(carrying, .variables.arena = pass->arena, .values.arena = pass->arena)

static struct slot *find_slot(struct map *map, const void *owner, fact_function fact)
{
    struct slot *first = map_get(map, (uintptr_t)owner);
    for (struct slot *slot = first; slot; slot = slot->next) {
        if (slot->fact == fact)
            return slot;
    }
    struct slot *slot = arena_copy(map->arena, &(struct slot){first, fact}, 1, sizeof *slot);
    map_put(map, (uintptr_t)owner, slot);
    return slot;
}

struct ir_builder carry_arrival(struct pass *pass, struct ir_inst *receiver)
{
    if (receiver->op != SpvOpPhi && receiver->op != SpvOpFunctionParameter)
        return ir_after(pass->module, receiver);
    while (!receiver->block)
        receiver = receiver->next;
    return ir_at_start(pass->module, receiver->block);
}

ir_id carried(struct pass *pass, const struct pointer *pointer, ir_id type, fact_function fact)
{
    struct slot *variable = find_slot(&carrying_of(pass)->variables, pointer->join, fact);
    if (!variable->id) {
        variable->join = pointer->join;
        variable->id = pass_add_private(pass, type);
        arena_push(pass->arena, &carrying_of(pass)->slots, variable);
    }
    struct slot *value = find_slot(&carrying_of(pass)->values, pointer->root, fact);
    if (!value->id) {
        struct ir_builder b = carry_arrival(pass, pointer->root);
        value->id = ir_load(&b, variable->id);
    }
    return value->id;
}

static void pass_on(struct pass *pass, const struct slot *slot, const struct join_source *source)
{
    struct ir_builder b = ir_before(pass->module, source->before);
    const struct pointer *pointer = pointer_of(pass->pointers, source->value);
    /* An undefined or null pointer has nothing to tell. */
    ir_id value = pointer_variable(pointer) ? slot->fact(pass, &b, pointer)
                                            : ir_null(pass->module, ir_pointee_type(pass->module, slot->id)->id);
    if (source->condition)
        value = ir_select(&b, source->condition, value, ir_load(&b, slot->id));
    ir_store(&b, slot->id, value);
}

void carry_finish(struct pass *pass)
{
    /* The list grows meanwhile, where a source comes from another join. */
    for (size_t i = 0; i < carrying_of(pass)->slots.count; i++) {
        const struct slot *slot = carrying_of(pass)->slots.items[i];
        array_foreach(source, &slot->join->sources)
            pass_on(pass, slot, source);
    }
}
