/* The state of the descriptor that an access uses, and the redirecting of an index that chose an unusable one. */
#include "instrument/resolve/descriptor.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/guard.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/placement.h"
#include "instrument/resolve/descriptor_need.h"
#include "instrument/resolve/descriptor_parts.h"
#include "sites/kinds.h"

/* Of all the accesses of an array of descriptors. */
struct common_use {
    uint32_t need;
    bool has_derivatives;
};

struct choices {
    struct map common_uses; /* By variable. */
    struct map by_step;
    struct map by_index; /* By variable and index: the latest. */
};
PASS_STATE(choices, {pass->arena}, {pass->arena}, {pass->arena})

void descriptor_init(struct pass *pass)
{
    array_foreach(access, &pass->accesses) {
        const struct pointer *pointer = access->pointer;
        if (!pointer->element || pointer->origin != ORIGIN_VARIABLE ||
            map_get(&pass->pointers->joined, pointer->root->id))
            continue;
        struct common_use *common = map_get(&choices_of(pass)->common_uses, pointer->root->id);
        if (!common) {
            common = arena_copy(pass->arena, &(struct common_use){UINT32_MAX}, 1, sizeof *common);
            map_put(&choices_of(pass)->common_uses, pointer->root->id, common);
        }
        common->need &= descriptor_need(pass, access);
        common->has_derivatives |= descriptor_has_implicit_lod(access);
    }
}

static uint32_t common_need(const struct pass *pass, const struct descriptor *descriptor)
{
    const struct common_use *common = map_get(&choices_of(pass)->common_uses, descriptor->variable->id);
    return common ? common->need : SPVSAN_STATE_PAST_END;
}

/* ---- Choosing an element ---- */

static ir_id lacks(struct pass *pass, struct ir_builder *b, ir_id state, uint32_t need)
{
    uint32_t checked_states = kind_list_bits(&descriptor_kinds, pass->params.checks);
    ir_id lacking = ir_has_bits(b, state, need);
    return checked_states == STATE_KIND_BITS ? lacking : ir_and(b, lacking, ir_has_bits(b, state, checked_states));
}

/* An index past the declared length is past the end, however long the binding is. */
static ir_id within_length(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor, ir_id element)
{
    if (!descriptor->length)
        return element;
    ir_id is_declared = ir_ult(b, element, pass_index(pass, b, descriptor->length));
    return ir_select(b, is_declared, element, ir_imm(b, UINT32_MAX));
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
    ir_id count = ir_imm(b, descriptor->count);
    if (pointer->origin == ORIGIN_JOIN)
        count = carried(pass, pointer, ir_type_uint(module), count_fact);
    else if (descriptor->location)
        count = ir_component(b, table_array_of(pass, b, pointer), 2);
    if (!descriptor->length)
        return count;
    return ir_umin(b, count, pass_index(pass, b, descriptor->length));
}

static struct choice look_up(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct pointer *pointer = descriptor->pointer;
    struct choice choice = {b->cursor};
    ir_id element = pass_index(pass, b, range_original(pass->ranges, pointer->element->index));
    if (descriptor->location) {
        choice.entry =
            descriptor->is_static
                ? table_static_entry(pass, b, descriptor->location, descriptor->static_element)
                : table_entry(pass, b, table_array_of(pass, b, pointer), within_length(pass, b, descriptor, element));
        choice.state = ir_component(b, choice.entry, 0);
        return choice;
    }
    ir_id count = descriptor_count(pass, b, descriptor);
    ir_id past_end = ir_imm(b, SPVSAN_STATE_PAST_END | SPVSAN_STATE_NOT_ANYTHING);
    ir_id is_past_end = ir_and(b, ir_ine_imm(b, count, DESCRIPTOR_UNCOUNTED), ir_uge(b, element, count));
    choice.state = ir_select(b, is_past_end, past_end, ir_imm(b, SPVSAN_STATE_WRITTEN));
    return choice;
}

static const struct choice *find_choice(struct pass *pass, const struct descriptor *descriptor)
{
    const struct pointer *pointer = descriptor->pointer;
    struct ir_inst *chain = pointer->element->chain;
    ir_id index = range_original(pass->ranges, pointer->element->index);
    uint64_t key = (uint64_t)pointer->root->id << 32 | index;
    struct choice *choice = map_get(&choices_of(pass)->by_index, key);
    if (choice && place_serves(pass, choice->place, chain))
        return choice;

    bool may_move = pointer->origin == ORIGIN_VARIABLE;
    struct ir_builder b = ir_before(pass->module, may_move ? place_above_loops(pass, chain, index) : chain);
    struct choice fresh = look_up(pass, &b, descriptor);
    fresh.is_bad = lacks(pass, &b, fresh.state, common_need(pass, descriptor));
    fresh.kinds = ir_iand_imm(&b, fresh.state, STATE_KIND_BITS);
    choice = arena_copy(pass->arena, &fresh, 1, sizeof fresh);
    map_put(&choices_of(pass)->by_index, key, choice);
    return choice;
}

/* The element that a bad index goes to, and its state: element 0 if that is usable, else the latest valid one. The
 * arguments are the location, the need, and the declared length if there is one. */
static ir_id find_fallback(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id zero = ir_imm(b, 0);
    ir_id array = table_array_at(pass, b, arguments[0]);
    ir_id latest = table_latest_element(pass, b, arguments[0]);
    ir_id is_wanted = lacks(pass, b, ir_component(b, table_static_entry(pass, b, arguments[0], 0), 0), arguments[1]);
    is_wanted = ir_and(b, is_wanted, ir_ult(b, latest, ir_component(b, array, 2)));
    if (arguments[2])
        is_wanted = ir_and(b, is_wanted, ir_ult(b, latest, pass_index(pass, b, arguments[2])));
    ir_id element = ir_select(b, is_wanted, latest, zero);
    ir_id state = ir_component(b, table_entry(pass, b, array, element), 0);
    return ir_uvec(b, element, state);
}

/* 0 where no access would run on it. */
static ir_id fallback(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct common_use *common = map_get(&choices_of(pass)->common_uses, descriptor->variable->id);
    const struct index_step *step = descriptor->pointer->element;
    if (!common || !common->has_derivatives || !step || descriptor->is_static || !descriptor->location ||
        ir_widest_scalar(pass->module, ir_type_of(pass->module, step->index)) != sizeof(uint32_t))
        return 0;
    return hoisted(pass, b, ir_type_uvec(pass->module, 2), find_fallback, descriptor->location, common->need,
                   descriptor->length);
}

static const struct choice *choose(struct pass *pass, const struct descriptor *descriptor)
{

    const struct pointer *pointer = descriptor->pointer;
    const struct index_step *step = pointer->element;
    const struct choice *choice = map_get(&choices_of(pass)->by_step, (uintptr_t)step);
    if (choice)
        return choice;
    if (!step->chain->block)
        ir_malformed(pass->module, step->chain, "it is outside any block");

    choice = find_choice(pass, descriptor);
    map_put(&choices_of(pass)->by_step, (uintptr_t)step, (void *)choice);
    if (descriptor_is_declared_element(pass, step))
        return choice;
    struct ir_builder b = ir_before(pass->module, step->chain);
    ir_id other = fallback(pass, &b, descriptor);
    guard_index(pass, &b, step, choice->is_bad, other ? ir_component(&b, other, 0) : 0);
    return choice;
}

/* A static descriptor is read at entry, but its index may still need redirecting. */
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
    return ir_imm(b, SPVSAN_STATE_WRITTEN);
}

ir_id descriptor_state_at(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    if (descriptor->is_static)
        return ir_component(b, table_static_entry(pass, b, descriptor->location, descriptor->static_element), 0);
    const struct choice *choice = choose(pass, descriptor);
    return place_serves(pass, choice->place, b->cursor) ? choice->state : look_up(pass, b, descriptor).state;
}

ir_id descriptor_kind_bits(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor)
{
    const struct choice *choice = descriptor_choice(pass, descriptor);
    if (choice)
        return choice->kinds;
    return ir_iand_imm(b, descriptor_state(pass, b, descriptor), STATE_KIND_BITS);
}

/* ---- Verdicts ---- */

static ir_id test_static(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    return lacks(pass, b, ir_component(b, table_static_entry(pass, b, arguments[0], arguments[1]), 0), arguments[2]);
}

ir_id descriptor_is_unusable(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                             uint32_t need)
{
    const struct choice *choice = descriptor_choice(pass, descriptor);
    if (choice && need == common_need(pass, descriptor))
        return choice->is_bad;
    if (choice || !descriptor->is_static)
        return lacks(pass, b, descriptor_state(pass, b, descriptor), need);
    return hoisted(pass, b, ir_type_bool(pass->module), test_static, descriptor->location, descriptor->static_element,
                   need);
}

ir_id descriptor_lacks_fallback(struct pass *pass, struct ir_builder *b, const struct descriptor *descriptor,
                                uint32_t need)
{
    ir_id other = fallback(pass, b, descriptor);
    if (!other)
        return ir_true(b);
    ir_id lacking = lacks(pass, b, ir_component(b, other, 1), need);
    uint32_t common = common_need(pass, descriptor);
    if (common == need)
        return lacking;
    return ir_or(b, lacking, ir_not(b, lacks(pass, b, descriptor_state(pass, b, descriptor), common)));
}
