#include "instrument/emit/carry.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/numbers.h"
#include "instrument/shadow/tag_state.h"

PASS_STATE(tagging, (struct pass *)pass, .sinks_by_inst.arena = pass->arena, .pointer_defs.arena = pass->arena)

struct tagging *tagging_of_pass(struct pass *pass)
{
    return tagging_of(pass);
}

void origin_add(struct pass *pass, struct origin origin)
{
    arena_push(pass->arena, &tagging_of(pass)->origins,
               (struct origin *)arena_copy(pass->arena, &origin, 1, sizeof origin));
}

void sink_add(struct pass *pass, struct sink sink)
{
    struct tagging *all = tagging_of(pass);
    if (!sink.leaves || !ir_def(pass->module, sink.value)->type)
        return;
    sink.wants = sink.wants ? sink.wants : CARRIES_UNDEFINED | CARRIES_UNWRITTEN;
    sink.next = map_get(&all->sinks_by_inst, (uintptr_t)sink.inst);
    struct sink *kept = arena_copy(pass->arena, &sink, 1, sizeof sink);
    arena_push(pass->arena, &all->sinks, kept);
    map_put(&all->sinks_by_inst, (uintptr_t)sink.inst, kept);
}

ir_id tag_merge(struct ir_builder *b, ir_id left, ir_id right)
{
    ir_id zero = ir_imm(b, 0);
    return left == zero ? right : right == zero || right == left ? left : ir_umax(b, left, right);
}

uint32_t tag_leaf_count(struct tagging *all, ir_id value)
{
    uint32_t count = leaf_count(&all->pass->leaves, ir_type_of(all->pass->module, value));
    return count > MAX_VALUE_LEAVES ? 0 : count;
}

ir_id tag_of(struct tagging *all, ir_id value, uint32_t leaf)
{
    bool has_tag = value < all->bound && all->nodes[value].tags && leaf < tag_leaf_count(all, value);
    return has_tag ? all->nodes[value].tags[leaf] : ir_uint(all->pass->module, 0);
}

ir_id leaf_value(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf)
{
    struct ir_inst *type = ir_type_of(b->module, value);
    while (leaf_part_count(&pass->leaves, type) && type->op != SpvOpTypeVector) {
        if (ir_is_storage_only(b->module, type))
            return 0;
        uint32_t part = leaf_descend(&pass->leaves, &type, &leaf);
        value = ir_emit(b, SpvOpCompositeExtract, type->id, value, part);
    }
    if (ir_is_storage_only(b->module, type))
        value = ir_scalar_type(b->module, type)->op == SpvOpTypeFloat
                    ? float_to_single(b, value)
                    : ir_emit(b, SpvOpUConvert, ir_type_uvec(b->module, ir_component_count(b->module, type)), value);
    return ir_component(b, value, leaf);
}

/* ---- Calls. Shaders do not recurse, so private variables take the tags across. ---- */

static ir_id *variables_of(struct tagging *all, ir_id id)
{
    struct tag_node *node = &all->nodes[id];
    uint32_t count = tag_leaf_count(all, id);
    if (!node->variables) {
        node->variables = arena_new(all->pass->arena, ir_id, count + 1);
        for (uint32_t leaf = 0; leaf < count; leaf++)
            node->variables[leaf] = counter_add(all->pass, ir_type_uint(all->pass->module));
    }
    return node->variables;
}

static void pass_tags(struct tagging *all, struct ir_builder *b, ir_id value, ir_id receiver)
{
    for (uint32_t leaf = 0; tag_is_followed(all, receiver) && leaf < tag_leaf_count(all, receiver); leaf++)
        ir_store(b, variables_of(all, receiver)[leaf], tag_of(all, value, leaf));
}

static void receive_tags(struct tagging *all, struct ir_builder *b, ir_id sender, ir_id *tags, uint32_t count)
{
    for (uint32_t leaf = 0; tag_is_followed(all, sender) && leaf < MIN(count, tag_leaf_count(all, sender)); leaf++)
        tags[leaf] = ir_load(b, variables_of(all, sender)[leaf]);
}

/* ---- The walk ---- */

static ir_id *defined_tags(struct tagging *all, uint32_t count)
{
    ir_id *tags = arena_new(all->pass->arena, ir_id, count + 1);
    for (uint32_t leaf = 0; leaf < count; leaf++)
        tags[leaf] = ir_uint(all->pass->module, 0);
    return tags;
}

static void emit_sink(struct tagging *all, struct ir_builder *b, const struct sink *sink)
{
    struct pass *pass = all->pass;
    const struct ir_inst *def = ir_def(b->module, sink->value);
    bool is_variable = def->op == SpvOpVariable;
    uint32_t count =
        MIN(leaf_count(&pass->leaves, is_variable ? ir_pointee_type(b->module, def->id) : ir_def(b->module, def->type)),
            MAX_VALUE_LEAVES);
    if (!sink->emit && !is_variable && !tag_is_followed(all, sink->value))
        return;
    ir_id *tags = defined_tags(all, count);
    for (uint32_t leaf = 0; !is_variable && leaf < count; leaf++)
        tags[leaf] = tag_of(all, sink->value, leaf);
    if (is_variable)
        tags_load(all, b, def->id, tags, count);
    if (sink->emit)
        sink->emit(pass, b, sink, tags);
    else
        tags_report_use(all, b, sink, tags, count, is_variable ? CARRIES_UNWRITTEN : all->nodes[sink->value].carries);
    if (is_variable && !ir_is_terminator(sink->inst->op) && tag_class_of(all, def->id))
        tags_unwrite(all, b, def->id);
}

static void emit_before(struct tagging *all, struct ir_inst *inst)
{
    struct ir_module *module = all->pass->module;
    bool has_merge = inst->prev->op == SpvOpSelectionMerge || inst->prev->op == SpvOpLoopMerge;
    struct ir_builder b = inst == inst->block->terminator ? ir_at_end(module, inst->block)
                                                          : ir_before(module, has_merge ? inst->prev : inst);
    for (const struct sink *sink = map_get(&all->sinks_by_inst, (uintptr_t)inst); sink; sink = sink->next) {
        if (sink->value != inst->id)
            emit_sink(all, &b, sink);
    }
    if (inst->op == SpvOpStore) {
        tags_store(all, &b, inst->operands[0], inst->operands[1]);
    } else if (inst->op == SpvOpReturnValue) {
        pass_tags(all, &b, inst->operands[0], inst->block->function->begin->id);
    } else if (inst->op == SpvOpFunctionCall && inst->offset) {
        const struct ir_inst *parameter = ir_function_of(module, inst->operands[0])->begin;
        for (uint32_t i = 1; i < inst->count && (parameter = ir_next_parameter(parameter)); i++) {
            if (!tag_class_of(all, parameter->id))
                pass_tags(all, &b, inst->operands[i], parameter->id);
        }
    }
}

static void emit_result(struct tagging *all, struct ir_inst *inst)
{
    struct pass *pass = all->pass;
    struct tag_node *node = &all->nodes[inst->id];
    uint32_t count = tag_leaf_count(all, inst->id);
    ir_id *tags = node->tags = defined_tags(all, count);
    struct ir_builder b = inst->op == SpvOpFunctionParameter ? carry_arrival(pass, inst) : ir_after(pass->module, inst);
    if (inst->op == SpvOpPhi) { /* Their operands come later. */
        for (uint32_t leaf = 0; leaf < count; leaf++)
            tags[leaf] = ir_emit_words(&b, SpvOpPhi, ir_type_uint(b.module), inst->operands, inst->count);
    } else if (inst->op == SpvOpFunctionParameter || inst->op == SpvOpFunctionCall) {
        receive_tags(all, &b, inst->op == SpvOpFunctionCall ? inst->operands[0] : inst->id, tags, count);
    } else if (inst->op == SpvOpLoad) {
        tags_load(all, &b, inst->operands[0], tags, count);
    } else {
        tags_propagate(all, &b, inst, tags, count);
    }
    for (struct origin *origin = node->origins; origin; origin = origin->next) {
        if (node->wanted & (origin->makes_nan ? CARRIES_NAN : CARRIES_UNDEFINED))
            tags_give_birth(all, &b, origin, tags, count);
    }
    for (const struct sink *sink = map_get(&all->sinks_by_inst, (uintptr_t)inst); sink; sink = sink->next) {
        if (sink->value == inst->id)
            emit_sink(all, &b, sink);
    }
}

void tags_follow(struct pass *pass)
{
    struct tagging *all = tagging_of(pass);
    struct ir_module *module = pass->module;
    if (!all->sinks.count && !all->origins.count)
        return;
    all->bound = module->ids.count;
    all->nodes = arena_new(pass->arena, struct tag_node, all->bound);
    ARRAY(struct ir_inst *) code = {0};
    ir_foreach(inst, module->markers[IR_GLOBALS].next, &module->markers[IR_FUNCTIONS + 1]) {
        if (inst->op != IR_OP_MARKER && (!inst->block || inst->block->function->index < pass->calls->count))
            arena_push(pass->arena, &code, inst);
    }
    tags_plan(all);

    array_foreach(each, &code) {
        struct ir_inst *inst = *each;
        if (inst->block &&
            (inst->offset || inst->op == SpvOpLoad || inst->op == SpvOpStore || inst->op == SpvOpReturnValue))
            emit_before(all, inst);
        bool is_value =
            inst->type && inst->op != SpvOpFunction && inst->op != SpvOpVariable && !tag_class_of(all, inst->id);
        if (is_value && tag_is_followed(all, inst->id))
            emit_result(all, inst);
    }
    array_foreach(each, &code) {
        const struct ir_inst *phi = *each;
        for (uint32_t leaf = 0; phi->op == SpvOpPhi && all->nodes[phi->id].tags && leaf < tag_leaf_count(all, phi->id);
             leaf++) {
            for (uint32_t i = 0; i < phi->count; i += 2)
                ir_def(module, all->nodes[phi->id].tags[leaf])->operands[i] = tag_of(all, phi->operands[i], leaf);
        }
    }
    tags_finish_log(all);
}
