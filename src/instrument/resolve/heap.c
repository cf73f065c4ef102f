#include "instrument/resolve/heap.h"

#include "instrument/emit/carry.h"
#include "instrument/emit/guard.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/byte_range.h"

/* How a place's booleans cross a join. */
enum {
    PLACE_IS_KNOWN = 1 << 0,
    PLACE_IS_LOST = 1 << 1,
};

/* ---- Places ---- */

static ir_id pack(struct ir_builder *b, struct heap_place place)
{
    ir_id is_known = ir_bits_if(b, place.is_known, PLACE_IS_KNOWN);
    ir_id flags = ir_ior(b, is_known, ir_bits_if(b, place.is_lost, PLACE_IS_LOST));
    return ir_uvec(b, place.offset, flags);
}

static ir_id resource_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    return pack(b, heap_place_of(pass, b, pointer, HEAP_RESOURCES));
}

static ir_id sampler_fact(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    return pack(b, heap_place_of(pass, b, pointer, HEAP_SAMPLERS));
}

static struct heap_place carried_place(struct pass *pass, struct ir_builder *b, const struct pointer *pointer,
                                       enum heap heap)
{
    if (pointer->join->unknown || pointer->element)
        return heap_nowhere(pass->module);
    ir_id packed =
        carried(pass, pointer, ir_type_uvec(pass->module, 2), heap == HEAP_SAMPLERS ? sampler_fact : resource_fact);
    ir_id flags = ir_component(b, packed, 1);
    bool goes_on = pointer->storage == SpvStorageClassUniformConstant && (pointer->steps || pointer->offset);
    struct heap_place place = {goes_on ? byte_total_of(pass, b, pointer) : ir_component(b, packed, 0)};
    place.is_known = ir_has_bits(b, flags, PLACE_IS_KNOWN);
    place.is_lost = ir_has_bits(b, flags, PLACE_IS_LOST);
    return place;
}

struct heap_place heap_place_of(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap)
{
    struct ir_module *module = pass->module;
    pointer = pointer_to_descriptor(pass->pointers, pointer);
    if (pointer->origin == ORIGIN_JOIN)
        return carried_place(pass, b, pointer, heap);
    if (pointer->origin != ORIGIN_VARIABLE)
        return heap_nowhere(module);
    if (heap_of_variable(module, pointer->root) == heap)
        return (struct heap_place){byte_total_of(pass, b, pointer), ir_true(b), ir_false(b)};
    return mapping_place(pass, b, pointer, heap);
}

/* ---- The bound heaps ---- */

_Static_assert(sizeof(spvsan_command_record) % sizeof(spvsan_heap_range) == 0, "the ranges are read as an array");

static ir_id range_member(struct pass *pass, struct ir_builder *b, enum heap heap, uint32_t member)
{
    return ir_component(
        b, hoisted_field(pass, b, false, sizeof(spvsan_command_record) / sizeof(spvsan_heap_range) + heap, 4), member);
}

ir_id heap_size(struct pass *pass, struct ir_builder *b, enum heap heap)
{
    return range_member(pass, b, heap, MEMORY_INDEX(spvsan_heap_range, size, 1));
}

ir_id heap_excludes(struct pass *pass, struct ir_builder *b, enum heap heap, const struct heap_place *place, ir_id size)
{
    if (ir_is_false(pass->module, place->is_known))
        return place->is_known;
    ir_id end = byte_advance(b, place->offset, size, ir_imm(b, 1));
    ir_id reserved_start = range_member(pass, b, heap, MEMORY_INDEX(spvsan_heap_range, reserved_start, 1));
    ir_id reserved_end = range_member(pass, b, heap, MEMORY_INDEX(spvsan_heap_range, reserved_end, 1));
    ir_id starts_before_end = ir_ult(b, place->offset, reserved_end);
    ir_id is_reserved = ir_and(b, starts_before_end, ir_ugt(b, end, reserved_start));
    ir_id is_past_end = ir_ugt(b, end, heap_size(pass, b, heap));
    return ir_and(b, place->is_known, ir_or(b, is_past_end, is_reserved));
}

/* ---- Redirecting ---- */

static ir_id is_past_end(struct pass *pass, struct ir_builder *b, enum heap heap, ir_id offset)
{
    return ir_ugt(b, offset, heap_size(pass, b, heap));
}

static void redirect_in_heap(struct pass *pass, struct ir_builder *b, const struct pointer *pointer, enum heap heap)
{
    ir_id is_bad = is_past_end(pass, b, heap, byte_total_of(pass, b, pointer));
    const struct ir_inst *chain = pointer->steps->chain;
    for (const struct index_step *step = pointer->steps; step && step->chain == chain; step = step->outer) {
        if (!step->is_member)
            guard_index(pass, b, step, is_bad, 0);
    }
}

static void redirect_mapped(struct pass *pass, struct ir_builder *b, const struct pointer *pointer)
{
    ir_id is_bad = ir_false(b);
    for (enum heap heap = 0; heap < HEAP_NONE; heap++) {
        ir_id least = mapping_least_offset(pass, b, pointer, heap);
        if (least)
            is_bad = ir_or(b, is_bad, is_past_end(pass, b, heap, least));
    }
    guard_index(pass, b, pointer->element, is_bad, 0);
}

static void redirect_chain(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    const struct pointer *pointer = pointer_of(pass->pointers, inst->id);
    if (!pointer || pointer->origin != ORIGIN_VARIABLE)
        return;
    enum heap heap = heap_of_variable(pass->module, pointer->root);
    if (heap != HEAP_NONE && pointer->steps && pointer->steps->chain == inst)
        redirect_in_heap(pass, b, pointer, heap);
    else if (pointer->element && pointer->element->chain == inst && !pointer->element->length &&
             pass_computes_element(pass, pointer))
        redirect_mapped(pass, b, pointer);
}

void heap_redirect_indices(struct pass *pass)
{
    if (pass->params.heaps && pass_checks(pass, SPVSAN_KIND_DESCRIPTOR_INDEX))
        pass_each_instruction(pass, redirect_chain);
}
