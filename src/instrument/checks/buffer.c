/* buffer-bounds: every byte that an access touches must lie in the descriptor's range. */
#include "instrument/byte_range.h"
#include "instrument/checks/checks.h"
#include "instrument/descriptors/heap.h"
#include "instrument/hoist.h"
#include "instrument/tensor.h"

static bool is_uniform(const struct access_check *check)
{
    return descriptor_buffer_need(check->pass->module, check->descriptor->variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER;
}

bool buffer_overrun_is_defined(const struct access_check *check)
{
    uint32_t needed = is_uniform(check) ? SPVSAN_ROBUST_UNIFORM_BUFFERS : SPVSAN_ROBUST_STORAGE_BUFFERS;
    if (check->access->kind == ACCESS_MATRIX || is_tensor_access(check->access))
        needed |= SPVSAN_ROBUST_COOPERATIVE_MATRICES;
    return descriptor_exists(check->descriptor) && !check->descriptor->is_inline &&
           (check->pass->params.robustness & needed) == needed;
}

static bool overrun_is_fault(const struct access_check *check)
{
    return pass_checks(check->pass, SPVSAN_KIND_BUFFER_BOUNDS) && !buffer_overrun_is_defined(check);
}

/* An unusable descriptor counts as empty, so every access of it is out of range, and the log tells the two apart. */
bool buffer_check_covers_descriptor(const struct access_check *check)
{
    const spvsan_instrument_params *params = &check->pass->params;
    return check->descriptor->is_static && check->access->kind == ACCESS_VALUE && overrun_is_fault(check) &&
           (params->checks & DESCRIPTOR_KINDS) == DESCRIPTOR_KINDS && !params->unoptimized;
}

/* How many indices, from 0, keep the first `end` bytes of an element inside the range. */
static ir_id count_that_fits(struct ir_builder *b, ir_id range, ir_id end, uint32_t scale)
{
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

static bool may_end_inside_word(const struct access_check *check)
{
    const struct ir_inst *type = check->access->place.type;
    return !type ||
           (check->pass->module->ids.items[type->id].traits & (IR_HOLDS_INT8 | IR_HOLDS_INT16 | IR_HOLDS_FLOAT16));
}

/* The range that accesses answer to, where it is not quite the descriptor's. */
static ir_id usable_range(struct access_check *check, ir_id range)
{
    struct pass *pass = check->pass;
    const struct descriptor *descriptor = check->descriptor;
    if (descriptor->is_static)
        return hoisted(pass, &check->b, ir_type_uint(pass->module), load_usable_range, descriptor->variable->id,
                       descriptor->static_element);
    bool is_in_whole_words = !descriptor->location && descriptor_exists(descriptor); /* As the driver counts. */
    return is_in_whole_words && may_end_inside_word(check) ? ir_ior_imm(&check->b, range, 3) : range;
}

/* How many values of the offset's index keep an access of `size` bytes inside the range. */
static ir_id index_limit(struct access_check *check, struct byte_offset offset, ir_id size, ir_id range)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    ir_id end = byte_advance(b, ir_imm(b, offset.bias), size, ir_imm(b, 1));
    uint64_t fixed_end;
    if (descriptor->is_static && ir_literal_value(pass->module, end, &fixed_end))
        return hoisted(pass, b, ir_type_uint(pass->module), load_count_that_fits, descriptor->variable->id,
                       descriptor->static_element, (uint32_t)fixed_end, offset.scale);
    return count_that_fits(b, usable_range(check, range), end, offset.scale);
}

/* 0 where no index chooses the descriptor, since its range is then used only at entry. */
static ir_id range_at_access(struct access_check *check)
{
    const struct descriptor *descriptor = check->descriptor;
    if (descriptor->is_static && !descriptor->pointer->element)
        return 0;
    return descriptor_size(check->pass, &check->b, descriptor);
}

static ir_id is_outside(struct access_check *check, struct byte_offset offset, ir_id size, ir_id range)
{
    struct ir_builder *b = &check->b;
    uint64_t fixed_index;
    if (!ir_literal_value(b->module, offset.index, &fixed_index))
        return ir_uge(b, offset.index, index_limit(check, offset, size, range));
    ir_id start = ir_imm(b, (uint32_t)layout_advance(offset.bias, fixed_index, offset.scale));
    ir_id end = byte_advance(b, start, size, ir_imm(b, 1));
    return ir_ult(b, usable_range(check, range), end);
}

/* The bytes that a report names. */
struct touched {
    struct byte_offset offset;
    ir_id size;
    ir_id when;
};

/* A tensor may lie far from its pointer, so its last element says more than its extent. */
static struct touched find_touched(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    if (!is_tensor_access(access)) {
        struct byte_offset offset = byte_offset_of(pass, b, access->pointer);
        return (struct touched){offset, byte_size_of(pass, b, access), ir_true(b)};
    }
    struct tensor_reach reach = tensor_reach_of(pass, b, access);
    ir_id last = byte_advance(b, byte_total_of(pass, b, access->pointer), reach.last, ir_imm(b, 1));
    return (struct touched){{last, 1}, ir_imm(b, reach.element_size), reach.touches};
}

static const char *heap_vuid(const struct access_check *check)
{
    return descriptor_exists(check->descriptor) ? "VUID-*-None-11373" : VUID_MAPPED_RANGE;
}

ir_id buffer_is_in_doubt(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    ir_id doubt = ir_false(b);
    if (!buffer_check_covers_descriptor(check))
        doubt = descriptor_is_unusable(pass, b, descriptor, descriptor_need(pass, check->access));
    if (!overrun_is_fault(check) && !pass->params.strict)
        return doubt;
    struct touched touched = find_touched(check);
    return ir_or(b, doubt, is_outside(check, touched.offset, touched.size, range_at_access(check)));
}

void check_buffer(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    bool is_fault = overrun_is_fault(check);
    if (!descriptor_has_size(pass, descriptor)) {
        if (is_fault)
            pass_note_blind_spot(pass, check->access->inst,
                                 "a uniform buffer's range is unknown outside descriptor sets");
        return;
    }
    if (buffer_overrun_is_defined(check) && !pass->params.strict) {
        pass->hides_overruns |= pass_checks(pass, SPVSAN_KIND_BUFFER_BOUNDS);
        return;
    }
    /* With this kind off, an overrun must still be known, since array-bounds leaves it alone. */
    if (!is_fault && !pass->params.strict && !check->access->pointer->steps)
        return;

    struct touched touched = find_touched(check);
    struct byte_offset offset = touched.offset;
    ir_id range = range_at_access(check);
    ir_id outside = ir_and(b, touched.when, is_outside(check, offset, touched.size, range));
    if (pass_indexes_64_bits(pass)) { /* Sizes and offsets stop at UINT32_MAX. */
        pass_note_blind_spot(pass, check->access->inst, "a buffer range of 4 GiB or more is not checked");
        outside = ir_and(b, outside, ir_ine_imm(b, usable_range(check, range), UINT32_MAX));
    }
    bool covers_descriptor = buffer_check_covers_descriptor(check);
    if ((pass->params.checks & DESCRIPTOR_KINDS) != DESCRIPTOR_KINDS) /* Its own fault may have been let through. */
        outside = ir_and_not(
            b, outside, ir_has_bits(b, descriptor_state(pass, b, descriptor), descriptor_need(pass, check->access)));

    struct fault fault = access_fault(check, SPVSAN_KIND_BUFFER_BOUNDS, RULE_BUFFER, outside);
    uint64_t bytes = 0;
    ir_literal_value(pass->module, touched.size, &bytes);
    fault.site.size = (uint32_t)bytes;
    fault.site.scale = offset.scale;
    fault.site.bias = offset.bias;
    fault.site.need = descriptor_need(pass, check->access);
    fault.site.flags |= (offset.is_signed ? SITE_SIGNED_INDEX : 0) | (covers_descriptor ? SITE_KIND_FROM_STATE : 0);
    fault.site.vuid = pass->params.heaps ? heap_vuid(check) : NULL;
    fault.operands[OPERAND_INDEX] = offset.index;
    fault.operands[OPERAND_LIMIT] = descriptor->location ? 0 : range;
    descriptor_describe(pass, b, descriptor, true, &fault);
    if (is_fault)
        access_stop(check, &fault, outside);
    else
        access_warn(check, &fault, outside);
}
