/* The state of the descriptor that an access uses, and the steering of an index that chose an unusable one. */
#include "instrument/carry.h"
#include "instrument/descriptor_parts.h"
#include "instrument/hoist.h"

void descriptor_init(struct pass *pass)
{
    struct descriptors *descriptors = pass->descriptors = arena_new(pass->arena, struct descriptors, 1);
    struct map empty = {.arena = pass->arena};
    *descriptors = (struct descriptors){empty, empty, empty, empty, empty};
    array_foreach(access, &pass->accesses) {
        const struct pointer *pointer = access->pointer;
        if (!pointer->element || pointer->origin != ORIGIN_VARIABLE ||
            map_get(&pass->pointers->joined, pointer->root->id))
            continue;
        uint32_t *common = map_get(&descriptors->common_needs, pointer->root->id);
        if (!common) {
            common = arena_copy(pass->arena, &(uint32_t){UINT32_MAX}, 1, sizeof *common);
            map_put(&descriptors->common_needs, pointer->root->id, common);
        }
        *common &= descriptor_need(pass, access);
    }
}

static uint32_t common_need(const struct pass *pass, const struct descriptor *descriptor)
{
    const uint32_t *common = map_get(&pass->descriptors->common_needs, descriptor->variable->id);
    return common ? *common : SPVSAN_STATE_PAST_END;
}

/* ---- Choosing an element ---- */

static ir_id lacks(struct pass *pass, struct ir_builder *b, ir_id state, uint32_t need)
{
    uint32_t checked_states = pass->params.checks & DESCRIPTOR_KINDS;
    ir_id lacking = ir_has_bits(b, state, need);
    return checked_states == DESCRIPTOR_KINDS ? lacking : ir_and(b, lacking, ir_has_bits(b, state, checked_states));
}

/* An index past the declared length is past the end, however long the binding is. */
static ir_id within_length(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, ir_id element)
{
    if (!descriptor->length)
        return element;
    ir_id is_declared = ir_compare(b, SpvOpULessThan, element, pass_index(pass, b, descriptor->length));
    return ir_select(b, is_declared, element, ir_uint(pass->module, UINT32_MAX));
}

static ir_id count_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct descriptor descriptor = descriptor_of_source(pass, pointer);
    return descriptor_count(pass, b, &descriptor);
}

ir_id descriptor_count(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    const struct pointer *pointer = descriptor->pointer;
    ir_id count = ir_uint(module, descriptor->count);
    if (pointer->origin == ORIGIN_JOIN)
        count = carried(pass, pointer, ir_type_uint(module), count_fact);
    else if (descriptor->location)
        count = ir_component(b, table_array_of(pass, b, pointer), 2);
    if (!descriptor->length)
        return count;
    return ir_glsl(b, GLSLstd450UMin, ir_type_uint(module), count, pass_index(pass, b, descriptor->length));
}

static struct choice look_up(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    struct ir_module *module = pass->module;
    const struct pointer *pointer = descriptor->pointer;
    struct choice choice = {pointer->element->chain, pass_index(pass, b, pointer->element->index)};
    if (descriptor->location) {
        choice.entry = descriptor->is_static
                           ? table_static_entry(pass, b, descriptor->location, descriptor->static_element)
                           : table_entry(pass, b, table_array_of(pass, b, pointer),
                                         within_length(pass, b, descriptor, choice.element));
        choice.state = ir_component(b, choice.entry, 0);
        return choice;
    }
    ir_id count = descriptor_count(pass, b, descriptor);
    ir_id past_end = ir_uint(module, SPVSAN_STATE_PAST_END | SPVSAN_STATE_NOT_ANYTHING);
    ir_id is_past_end = ir_and(b, ir_compare(b, SpvOpINotEqual, count, ir_uint(module, DESCRIPTOR_UNCOUNTED)),
                               ir_compare(b, SpvOpUGreaterThanEqual, choice.element, count));
    choice.state = ir_select(b, is_past_end, past_end, ir_uint(module, SPVSAN_STATE_WRITTEN));
    return choice;
}

static bool comes_before(const struct pass *pass, const struct ir_inst *earlier, const struct ir_inst *later)
{
    return earlier->block->function == later->block->function && earlier->offset < later->offset &&
           flow_dominates(pass->flow, earlier->block, later->block);
}

void descriptor_steer(struct pass *pass, struct ir_builder *b, const struct index_step *step, ir_id is_bad)
{
    struct ir_module *module = pass->module;
    if (ir_is_false(module, is_bad))
        return;
    ir_id index = ir_select(b, is_bad, ir_constant(module, ir_type_of(module, step->index)->id, 0), step->index);
    if (ir_def(module, index)->op == SpvOpSelect &&
        ir_decoration(module, step->index, IR_WHOLE, SpvDecorationNonUniform))
        ir_decorate(module, index, SpvDecorationNonUniform);
    step->chain->operands[step->operand] = index;
}

static const struct choice *choose(struct pass *pass, const struct descriptor *descriptor)
{
    struct descriptors *descriptors = pass->descriptors;
    const struct pointer *pointer = descriptor->pointer;
    const struct index_step *step = pointer->element;
    struct choice *choice = map_get(&descriptors->choices, (uintptr_t)step);
    if (choice)
        return choice;
    if (!step->chain->block)
        ir_malformed(pass->module, step->chain, "it is outside any block");

    struct ir_builder b = ir_before(pass->module, step->chain);
    uint64_t key = (uint64_t)pointer->root->id << 32 | range_original(pass->ranges, step->index);
    choice = pass->params.unoptimized ? NULL : map_get(&descriptors->by_index, key);
    if (!choice || !comes_before(pass, choice->chain, step->chain)) {
        struct choice fresh = look_up(pass, &b, descriptor);
        choice = arena_copy(pass->arena, &fresh, 1, sizeof fresh);
        map_put(&descriptors->by_index, key, choice);
    }
    map_put(&descriptors->choices, (uintptr_t)step, choice);
    if (!descriptor_is_declared_element(pass, step))
        descriptor_steer(pass, &b, step, lacks(pass, &b, choice->state, common_need(pass, descriptor)));
    return choice;
}

/* A static descriptor is read at entry, but its index may still need steering. */
const struct choice *descriptor_choice(struct pass *pass, const struct descriptor *descriptor)
{
    const struct index_step *step = descriptor->pointer ? descriptor->pointer->element : NULL;
    if (!step || (descriptor->is_static && descriptor_is_declared_element(pass, step)))
        return NULL;
    return choose(pass, descriptor);
}

static ir_id state_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    struct descriptor descriptor = descriptor_of_source(pass, pointer);
    return descriptor_state(pass, b, &descriptor);
}

ir_id descriptor_state(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct choice *choice = descriptor_choice(pass, descriptor);
    if (choice)
        return choice->state;
    if (descriptor->is_static)
        return ir_component(b, table_static_entry(pass, b, descriptor->location, descriptor->static_element), 0);
    if (descriptor->pointer->origin == ORIGIN_JOIN && (descriptor->location || descriptor->pointer->join->has_element))
        return carried(pass, descriptor->pointer, ir_type_uint(pass->module), state_fact);
    return ir_uint(pass->module, SPVSAN_STATE_WRITTEN);
}

/* ---- Verdicts ---- */

static ir_id test_static(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    return lacks(pass, b, ir_component(b, table_static_entry(pass, b, arguments[0], arguments[1]), 0), arguments[2]);
}

ir_id descriptor_is_unusable(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                             uint32_t need)
{
    if (!descriptor->is_static || descriptor_choice(pass, descriptor))
        return lacks(pass, b, descriptor_state(pass, b, descriptor), need);
    return hoisted(pass, b, ir_type_bool(pass->module), test_static, descriptor->location, descriptor->static_element,
                   need);
}

ir_id descriptor_lacks_stand_in(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                                uint32_t need)
{
    if (descriptor->is_static || !descriptor->location || !descriptor->pointer->element ||
        descriptor->pointer->origin != ORIGIN_VARIABLE)
        return ir_bool(pass->module, true);
    ir_id lacking = hoisted(pass, b, ir_type_bool(pass->module), test_static, descriptor->location, 0, need);
    uint32_t common = common_need(pass, descriptor);
    if (common == need)
        return lacking;
    return ir_or(b, lacking, ir_not(b, lacks(pass, b, descriptor_state(pass, b, descriptor), common)));
}
