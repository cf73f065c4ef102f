/* The tags of an invocation's own variables. */
#include "instrument/emit/carry.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/shadow/tag_state.h"

enum {
    MAX_CLASS_LEAVES = 1 << 13,
    MAX_UNROLLED = 16,
    OUT_OF_RANGE = 1 << 30,
};

/* ---- Classes ---- */

static bool is_own_memory(const struct pass *pass, const struct pointer *pointer)
{
    if (!pointer || (pointer->origin != ORIGIN_VARIABLE && pointer->origin != ORIGIN_JOIN))
        return false;
    bool is_shared_output = false;
    array_foreach(entry, &pass->module->entry_points) {
        if (pointer->storage != SpvStorageClassOutput)
            break;
        is_shared_output |= entry->stage == SPVSAN_STAGE_TESS_CONTROL || entry->stage == SPVSAN_STAGE_MESH;
    }
    return is_invocation_memory(pointer) || (pointer->storage == SpvStorageClassOutput && !is_shared_output);
}

static ir_id head_of(struct tagging *all, ir_id id)
{
    while (all->nodes[id].parent) {
        ir_id parent = all->nodes[id].parent;
        all->nodes[id].parent = all->nodes[parent].parent ? all->nodes[parent].parent : parent;
        id = parent;
    }
    return id;
}

static struct tag_class *class_at(struct tagging *all, ir_id id)
{
    struct tag_node *head = &all->nodes[head_of(all, id)];
    if (!head->class)
        head->class =
            arena_copy(all->pass->arena, &(struct tag_class){.starts.arena = all->pass->arena}, 1, sizeof *head->class);
    return head->class;
}

/* Each receiver of a join joins its first source's class, and so do the other sources. */
static void unite_sources(struct tagging *all, const struct pointer *pointer, struct map *seen)
{
    const struct ir_inst *earlier = map_get(seen, (uintptr_t)pointer->join);
    ir_id own = head_of(all, pointer->root->id);
    if (earlier && head_of(all, earlier->id) != own)
        all->nodes[own].parent = head_of(all, earlier->id);
    if (earlier)
        return;
    map_put(seen, (uintptr_t)pointer->join, pointer->root);
    array_foreach(source, &pointer->join->sources) {
        const struct pointer *from = pointer_of(all->pass->pointers, source->value);
        if (is_own_memory(all->pass, from) && head_of(all, own) != head_of(all, from->root->id))
            all->nodes[head_of(all, own)].parent = head_of(all, from->root->id);
    }
}

static bool is_plain_link(uint32_t op)
{
    return ir_is_plain_chain(op) || op == SpvOpCopyObject;
}

static void add_pointer(struct tagging *all, struct ir_inst *def, const struct pointer *pointer)
{
    struct pass *pass = all->pass;
    struct tag_class *class = class_at(all, pointer->root->id);
    if (!map_get(&all->pointer_defs, (uintptr_t)pointer))
        map_put(&all->pointer_defs, (uintptr_t)pointer, def);
    class->is_lost |= (def != pointer->root && !is_plain_link(def->op)) || !ir_pointee_type(pass->module, def->id) ||
                      (pointer->origin == ORIGIN_JOIN && (pointer->join->unknown || def->op == SpvOpLoad));
    if (def->op != SpvOpVariable || class->is_lost)
        return;
    map_put(&class->starts, def->id, ir_def(pass->module, ir_uint(pass->module, class->leaf_count)));
    class->leaf_count =
        MIN(class->leaf_count + leaf_count(&pass->leaves, ir_pointee_type(pass->module, def->id)), TOO_MANY_LEAVES);
    arena_push(pass->arena, &all->variables, def->id);
}

void tag_classes_find(struct tagging *all)
{
    struct pass *pass = all->pass;
    struct map seen = {pass->arena};
    for (int round = 0; round < 2; round++) {
        for (ir_id id = 1; id < pass->pointers->bound; id++) {
            const struct pointer *pointer = pointer_of(pass->pointers, id);
            if (!is_own_memory(pass, pointer))
                continue;
            if (round)
                add_pointer(all, ir_def(pass->module, id), pointer);
            else if (pointer->origin == ORIGIN_JOIN && pointer->root->id == id)
                unite_sources(all, pointer, &seen);
        }
    }
    array_foreach(access, &pass->accesses) {
        if (!is_own_memory(pass, access->pointer))
            continue;
        struct tag_class *class = class_at(all, access->pointer->root->id);
        class->is_lost |= access->writes && access->inst->op != SpvOpStore;
        if (access->place.type)
            class->spare = MAX(class->spare, leaf_count(&pass->leaves, access->place.type));
        if (class->leaf_count > MAX_CLASS_LEAVES && !class->is_lost &&
            pass_checks(pass, SPVSAN_KIND_LOCAL_UNINITIALIZED))
            pass_note_blind_spot(pass, access->inst,
                                 "undefined values are not followed through a variable of over 8,192 scalars");
        class->is_lost |= class->leaf_count > MAX_CLASS_LEAVES;
    }
}

ir_id tag_class_of(struct tagging *all, ir_id pointer)
{
    const struct pointer *traced = pointer_of(all->pass->pointers, pointer);
    if (!is_own_memory(all->pass, traced))
        return 0;
    const struct tag_class *class = class_at(all, traced->root->id);
    return class->is_lost || class->leaf_count > MAX_CLASS_LEAVES ? 0 : head_of(all, traced->root->id);
}

/* ---- Their arrays ---- */

static ir_id element(const struct tag_class *class, struct ir_builder *b, ir_id index)
{
    return ir_emit(b, SpvOpAccessChain, ir_type_pointer(b->module, SpvStorageClassPrivate, ir_type_uint(b->module)),
                   class->array, index);
}

/* The loop is in a function, since debug information wants the first block of the application's left whole. */
static void fill(struct tag_class *class, struct ir_builder *b, ir_id first, uint32_t count, uint32_t tag)
{
    for (uint32_t i = 0; count <= MAX_UNROLLED && i < count; i++)
        ir_store(b, element(class, b, ir_iadd_imm(b, first, i)), ir_imm(b, tag));
    if (count <= MAX_UNROLLED)
        return;
    if (!class->fill) {
        ir_id word = ir_type_uint(b->module), parameters[3];
        struct ir_builder inside = {b->module};
        class->fill =
            ir_add_function(&inside, ir_type_void(b->module), (ir_id[]){word, word, word}, 3, parameters)->begin->id;
        ir_id position = ir_add_local_with(&inside, parameters[0]);
        struct ir_loop loop = ir_push_loop(&inside);
        ir_store(&inside, element(class, &inside, ir_load(&inside, position)), parameters[2]);
        ir_break_if(&inside, &loop, ir_uge(&inside, counter_advance(&inside, position, ir_imm(b, 1)), parameters[1]));
        ir_pop_loop(&inside, &loop);
    }
    ir_emit(b, SpvOpFunctionCall, ir_type_void(b->module), class->fill, first, ir_iadd_imm(b, first, count),
            ir_imm(b, tag));
}

void tags_unwrite(struct tagging *all, struct ir_builder *b, ir_id variable)
{
    struct pass *pass = all->pass;
    struct tag_class *class = class_at(all, variable);
    const struct ir_inst *start = map_get(&class->starts, variable);
    bool is_unwritten = ir_def(b->module, variable)->count < 2 && pass_checks(pass, SPVSAN_KIND_LOCAL_UNINITIALIZED);
    if (class->array && start)
        fill(class, b, start->id, leaf_count(&pass->leaves, ir_pointee_type(b->module, variable)),
             is_unwritten ? TAG_UNWRITTEN : 0);
}

static void unwrite_global(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    tags_unwrite(tagging_of_pass(pass), b, arguments[0]);
}

void tag_classes_declare(struct tagging *all)
{
    struct pass *pass = all->pass;
    struct ir_module *module = pass->module;
    array_foreach(variable, &all->variables) {
        struct tag_class *class = class_at(all, *variable);
        ir_id head = tag_class_of(all, *variable);
        if (!head || !(class->is_needed || tag_is_followed(all, head)))
            continue;
        if (!class->array) {
            ir_id length = ir_uint(module, class->leaf_count + MIN(class->spare, class->leaf_count));
            class->array = pass_add_private(
                pass, ir_add_global(module, SpvOpTypeArray, 0, IR_WORDS(ir_type_uint(module), length)));
        }
        const struct ir_block *block = ir_def(module, *variable)->block;
        struct ir_builder b = block ? ir_at_start(module, block) : (struct ir_builder){0};
        if (block)
            tags_unwrite(all, &b, *variable);
        array_foreach(entry, &module->entry_points) {
            if (block || !entry->function->blocks.count)
                break;
            b = ir_at_start(module, entry->function->blocks.items[0]);
            hoist_action(pass, &b, unwrite_global, (const uint32_t[HOIST_ARGUMENTS]){*variable});
        }
    }
}

/* ---- Accesses ---- */

static ir_id follow_chain(struct pass *pass, struct ir_builder *b, const struct ir_inst *chain, ir_id place)
{
    struct ir_inst *type = ir_pointee_type(pass->module, chain->operands[0]);
    for (uint32_t i = 1; i < chain->count && leaf_part_count(&pass->leaves, type); i++) {
        ir_id index = pass_index(pass, b, chain->operands[i]);
        uint32_t parts = leaf_part_count(&pass->leaves, type);
        uint64_t constant;
        if (ir_literal_value(pass->module, index, &constant) && constant < parts) {
            place = ir_iadd_imm(b, place, leaf_enter(&pass->leaves, &type, (uint32_t)constant));
            continue;
        }
        ir_id is_inside =
            pass_range(pass, chain->operands[i], chain).max < parts ? ir_true(b) : ir_ult_imm(b, index, parts);
        leaf_enter(&pass->leaves, &type, 0);
        place = ir_select(b, is_inside, ir_iadd(b, ir_imul_imm(b, index, leaf_count(&pass->leaves, type)), place),
                          ir_imm(b, OUT_OF_RANGE));
    }
    return place;
}

static ir_id place_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct tagging *all = tagging_of_pass(pass);
    ARRAY(const struct ir_inst *) chains = {0};
    const struct ir_inst *def = map_get(&all->pointer_defs, (uintptr_t)pointer);
    if (!def)
        return ir_imm(b, OUT_OF_RANGE);
    for (; def != pointer->root; def = ir_operand_def(pass->module, def, 0))
        arena_push(pass->arena, &chains, def);
    const struct ir_inst *start = map_get(&class_at(all, def->id)->starts, def->id);
    ir_id place = start                            ? start->id
                  : pointer->origin == ORIGIN_JOIN ? carried(pass, pointer, ir_type_uint(pass->module), place_fact)
                                                   : ir_imm(b, OUT_OF_RANGE);
    while (chains.count)
        place = follow_chain(pass, b, chains.items[--chains.count], place);
    return place;
}

/* The first of the pointer's tags, or of the spare ones. */
static ir_id place_of(struct tagging *all, struct ir_builder *b, ir_id pointer, const struct tag_class *class,
                      ir_id *is_inside)
{
    ir_id place = place_fact(all->pass, b, pointer_of(all->pass->pointers, pointer));
    *is_inside = ir_ult_imm(b, place, class->leaf_count);
    return ir_select(b, *is_inside, place, ir_imm(b, class->leaf_count));
}

void tags_load(struct tagging *all, struct ir_builder *b, ir_id pointer, ir_id *tags, uint32_t count)
{
    const struct tag_class *class = all->nodes[tag_class_of(all, pointer)].class;
    ir_id is_inside;
    ir_id place = class && class->array ? place_of(all, b, pointer, class, &is_inside) : 0;
    for (uint32_t i = 0; place && i < count; i++)
        tags[i] = ir_select(b, is_inside, ir_load(b, element(class, b, ir_iadd_imm(b, place, i))), ir_imm(b, 0));
}

void tags_store(struct tagging *all, struct ir_builder *b, ir_id pointer, ir_id value)
{
    struct tag_class *class = all->nodes[tag_class_of(all, pointer)].class;
    if (!class || !class->array)
        return;
    ir_id is_inside;
    ir_id place = place_of(all, b, pointer, class, &is_inside);
    uint32_t count = leaf_count(&all->pass->leaves, ir_type_of(b->module, value));
    if (!tag_is_followed(all, value) || count > MAX_VALUE_LEAVES)
        fill(class, b, place, count, 0);
    else
        for (uint32_t i = 0; i < count; i++)
            ir_store(b, element(class, b, ir_iadd_imm(b, place, i)), tag_of(all, value, i));
}
