/* How many indices, from 0, keep the first `end` bytes of an element inside the range. */
#include "instrument/resolve/buffer_range.h"

#include "instrument/emit/hoist.h"
#include "instrument/emit/sums.h"
#include "instrument/resolve/descriptor.h"
#include "instrument/resolve/descriptor_need.h"
#include "instrument/resolve/heap.h"
#include "instrument/resolve/tensor.h"

static ir_id count_that_fits(struct ir_builder *b, ir_id range, ir_id end, uint32_t scale)
{
    if (end == ir_imm(b, scale))
        return ir_udiv_imm(b, range, scale);
    ir_id spare = ir_isub(b, range, end);
    ir_id count = ir_udiv_imm(b, spare, scale);
    count = ir_iadd_imm(b, count, 1);
    ir_id has_room = ir_uge(b, range, end);
    return ir_select(b, has_room, count, ir_imm(b, 0));
}

static ir_id load_usable_range(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    struct descriptor descriptor = descriptor_static(pass, arguments[0], arguments[1]);
    uint32_t need = descriptor_buffer_need(pass->module, descriptor.variable);
    ir_id is_unusable = ir_has_bits(b, descriptor_state(pass, b, &descriptor), need);
    ir_id size = descriptor_size(pass, b, &descriptor);
    return ir_select(b, is_unusable, ir_imm(b, 0), size);
}

static ir_id load_count_that_fits(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id range = hoisted(pass, b, ir_type_uint(pass->module), load_usable_range, arguments[0], arguments[1]);
    return count_that_fits(b, range, ir_imm(b, arguments[2]), arguments[3]);
}

static bool may_end_inside_word(const struct buffer_access *use)
{
    const struct ir_inst *type = use->access->place.type;
    return !type ||
           (use->pass->module->ids.items[type->id].traits & (IR_HOLDS_INT8 | IR_HOLDS_INT16 | IR_HOLDS_FLOAT16));
}

/* The range that accesses answer to, where it is not quite the descriptor's. */
static ir_id usable_range(struct buffer_access *use)
{
    struct pass *pass = use->pass;
    const struct descriptor *descriptor = use->descriptor;
    if (descriptor->is_static)
        return hoisted(pass, use->b, ir_type_uint(pass->module), load_usable_range, descriptor->variable->id,
                       descriptor->static_element);
    bool is_in_whole_words =
        !descriptor->location && !descriptor->known_size && descriptor_exists(descriptor); /* As the driver counts. */
    return is_in_whole_words && may_end_inside_word(use) ? ir_ior_imm(use->b, use->range, 3) : use->range;
}

/* How many values of the offset's index keep an access of `size` bytes inside the range. */
static ir_id index_limit(struct buffer_access *use)
{
    struct pass *pass = use->pass;
    struct ir_builder *b = use->b;
    const struct descriptor *descriptor = use->descriptor;
    ir_id end = byte_advance(b, ir_imm(b, use->offset.bias), use->size, ir_imm(b, 1));
    uint64_t fixed_end;
    if (descriptor->is_static && ir_literal_value(pass->module, end, &fixed_end))
        return hoisted(pass, b, ir_type_uint(pass->module), load_count_that_fits, descriptor->variable->id,
                       descriptor->static_element, (uint32_t)fixed_end, use->offset.scale);
    return count_that_fits(b, usable_range(use), end, use->offset.scale);
}

static ir_id is_outside(struct buffer_access *use)
{
    struct ir_builder *b = use->b;
    uint64_t fixed_index;
    if (!ir_literal_value(b->module, use->offset.index, &fixed_index))
        return ir_uge(b, use->offset.index, index_limit(use));
    ir_id start = ir_imm(b, (uint32_t)layout_advance(use->offset.bias, fixed_index, use->offset.scale));
    ir_id end = byte_advance(b, start, use->size, ir_imm(b, 1));
    return ir_ult(b, usable_range(use), end);
}

/* A tensor may lie far from its pointer, so its last element says more than its extent. Returns whether the access
 * touches anything. */
static ir_id find_bytes(struct buffer_access *use)
{
    struct pass *pass = use->pass;
    struct ir_builder *b = use->b;
    if (!is_tensor_access(use->access)) {
        use->offset = byte_offset_of(pass, b, use->access->pointer);
        use->size = byte_size_of(pass, b, use->access);
        return ir_true(b);
    }
    struct tensor_reach reach = tensor_reach_of(pass, b, use->access);
    use->offset = (struct byte_offset){
        byte_advance(b, byte_total_of(pass, b, use->access->pointer), reach.last, ir_imm(b, 1)), 1};
    use->size = ir_imm(b, reach.element_size);
    return reach.touches;
}

/* Takes in all of the element that the outermost variable index chooses. The other indices are left to array-bounds, so
 * the members of that element all get the same test. */
static void widen_to_element(struct buffer_access *use)
{
    struct pass *pass = use->pass;
    const struct pointer *pointer = use->access->pointer;
    struct extent extent = layout_extent(&pass->layouts, use->access->place);
    uint64_t end = layout_advance(pointer->offset, 1, extent.bytes);
    const struct index_step *outermost = NULL;
    for (const struct index_step *step = pointer->steps; step; step = step->outer) {
        uint64_t index, length = outermost ? outermost->fixed_length : 0;
        if (step->moves || step->stride_id)
            return;
        if (constant_value(pass->constants, step->index, &index)) {
            end = layout_advance(end, index, step->stride);
            continue;
        }
        if (outermost && !length && !(outermost->length && constant_value(pass->constants, outermost->length, &length)))
            return;
        end = outermost ? layout_advance(end, length - 1, outermost->stride) : end;
        outermost = step;
    }
    if (!outermost || !outermost->stride || end > INT32_MAX || extent.open_arrays.count)
        return;
    use->offset = (struct byte_offset){pass_index(pass, use->b, outermost->index), outermost->stride};
    use->size = ir_imm(use->b, (uint32_t)((end + outermost->stride - 1) / outermost->stride * outermost->stride));
}

ir_id buffer_is_overrun(struct buffer_access *use)
{
    const struct descriptor *descriptor = use->descriptor;
    if (use->may_overstate && pass_checks(use->pass, SPVSAN_KIND_ARRAY_BOUNDS))
        widen_to_element(use);
    ir_id touches = use->size ? ir_true(use->b) : find_bytes(use);
    use->range =
        descriptor->is_static && !descriptor->pointer->element ? 0 : descriptor_size(use->pass, use->b, descriptor);
    ir_id outside = ir_and(use->b, touches, is_outside(use));
    if (!pass_indexes_64_bits(use->pass))
        return outside;
    pass_note_blind_spot(use->pass, use->access->inst, "a buffer range of 4 GiB or more is not checked");
    return ir_and(use->b, outside, ir_ine_imm(use->b, usable_range(use), UINT32_MAX));
}

void buffer_describe(const struct buffer_access *use, struct fault *fault)
{
    uint64_t bytes = 0;
    ir_literal_value(use->pass->module, use->size, &bytes);
    fault->site.size = (uint32_t)bytes;
    fault->site.scale = use->offset.scale;
    fault->site.bias = use->offset.bias;
    fault->site.need = descriptor_need(use->pass, use->access);
    fault->site.flags |= use->offset.is_signed ? SITE_SIGNED_INDEX : 0;
    if (use->pass->params.heaps)
        fault->site.vuid = descriptor_exists(use->descriptor) ? "VUID-*-None-11373" : VUID_MAPPED_RANGE;
    fault->operands[OPERAND_INDEX] = use->offset.index;
    fault->operands[OPERAND_LIMIT] = use->descriptor->location ? 0 : use->range;
    descriptor_describe(use->pass, use->b, use->descriptor, true, fault);
}
