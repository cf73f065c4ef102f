/* buffer-bounds: every byte that an access touches must lie in the descriptor's range. */
#include "instrument/byte_range.h"
#include "instrument/checks/checks.h"
#include "instrument/hoist.h"

static bool is_uniform(const struct access_check *check)
{
    return descriptor_buffer_need(check->pass->module, check->descriptor->variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER;
}

static bool overrun_is_fault(const struct access_check *check)
{
    uint32_t needed = is_uniform(check) ? SPVSAN_ROBUST_UNIFORM_BUFFERS : SPVSAN_ROBUST_STORAGE_BUFFERS;
    if (check->access->kind == ACCESS_MATRIX)
        needed |= SPVSAN_ROBUST_COOPERATIVE_MATRICES;
    return pass_checks(check->pass, SPVSAN_KIND_BUFFER_BOUNDS) && (check->pass->params.robustness & needed) != needed;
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
    ir_id spare = ir_binary(b, SpvOpISub, range, end);
    ir_id count = ir_binary(b, SpvOpUDiv, spare, ir_uint(b->module, scale));
    count = ir_binary(b, SpvOpIAdd, count, ir_uint(b->module, 1));
    ir_id has_room = ir_compare(b, SpvOpUGreaterThanEqual, range, end);
    return ir_select(b, has_room, count, ir_uint(b->module, 0));
}

static ir_id load_usable_range(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    struct descriptor descriptor = descriptor_static(pass, arguments[0], arguments[1]);
    uint32_t need = descriptor_buffer_need(pass->module, descriptor.variable);
    ir_id is_unusable = ir_has_bits(b, descriptor_state(pass, b, &descriptor), need);
    ir_id size = descriptor_size(pass, b, &descriptor);
    return ir_select(b, is_unusable, ir_uint(pass->module, 0), size);
}

static ir_id load_count_that_fits(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id range = hoisted(pass, b, ir_type_uint(pass->module), load_usable_range, arguments[0], arguments[1]);
    return count_that_fits(b, range, ir_uint(pass->module, arguments[2]), arguments[3]);
}

static bool may_end_inside_word(const struct access_check *check)
{
    const struct ir_inst *type = check->access->place.type;
    return !type ||
           (check->pass->module->ids.items[type->id].traits & (IR_HOLDS_INT8 | IR_HOLDS_INT16 | IR_HOLDS_FLOAT16));
}

static ir_id is_outside(struct access_check *check, struct byte_offset offset, ir_id size, ir_id *range)
{
    struct pass *pass = check->pass;
    struct ir_module *module = pass->module;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    ir_id uint = ir_type_uint(module);
    uint64_t end;
    uint64_t index;
    bool is_fixed_size = ir_literal_value(module, size, &end);
    if (is_fixed_size)
        end = layout_advance(end, 1, offset.bias);
    bool is_fixed_end = is_fixed_size && ir_literal_value(module, offset.index, &index);

    *range = descriptor_size(pass, b, descriptor);
    ir_id usable = *range;
    if (descriptor->is_static && is_fixed_size && !is_fixed_end) {
        ir_id count = hoisted(pass, b, uint, load_count_that_fits, descriptor->variable->id, descriptor->static_element,
                              (uint32_t)end, offset.scale);
        return ir_compare(b, SpvOpUGreaterThanEqual, offset.index, count);
    }
    if (descriptor->is_static)
        usable = hoisted(pass, b, uint, load_usable_range, descriptor->variable->id, descriptor->static_element);
    else if (!descriptor->location && may_end_inside_word(check))
        usable = ir_binary(b, SpvOpBitwiseOr, usable, ir_uint(module, 3)); /* The driver counts only whole words. */

    if (is_fixed_end)
        return ir_compare(b, SpvOpULessThan, usable,
                          ir_uint(module, (uint32_t)layout_advance(end, index, offset.scale)));
    if (is_fixed_size)
        return ir_compare(b, SpvOpUGreaterThanEqual, offset.index,
                          count_that_fits(b, usable, ir_uint(module, (uint32_t)end), offset.scale));
    ir_id room = count_that_fits(b, usable, size, 1);
    ir_id after_bias =
        ir_binary(b, SpvOpISub, room, ir_glsl(b, GLSLstd450UMin, uint, room, ir_uint(module, offset.bias)));
    return ir_compare(b, SpvOpUGreaterThanEqual, offset.index,
                      count_that_fits(b, after_bias, ir_uint(module, 1), offset.scale));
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
    /* Even a defined overrun must be known, since array-bounds leaves it alone. */
    if (!is_fault && !pass->params.strict && !check->access->pointer->steps)
        return;

    struct byte_offset offset = byte_offset_of(pass, b, check->access->pointer);
    ir_id size = byte_size_of(pass, b, check->access);
    ir_id range;
    ir_id outside = is_outside(check, offset, size, &range);
    bool covers_descriptor = buffer_check_covers_descriptor(check);
    if ((pass->params.checks & DESCRIPTOR_KINDS) != DESCRIPTOR_KINDS) /* Its own fault may have been let through. */
        outside = ir_and(
            b, outside,
            ir_not(b, ir_has_bits(b, descriptor_state(pass, b, descriptor), descriptor_need(pass, check->access))));

    struct fault fault = access_fault(check, SPVSAN_KIND_BUFFER_BOUNDS, RULE_BUFFER, outside);
    uint64_t bytes = 0;
    ir_literal_value(pass->module, size, &bytes);
    fault.site.size = (uint32_t)bytes;
    fault.site.scale = offset.scale;
    fault.site.bias = offset.bias;
    fault.site.need = descriptor_need(pass, check->access);
    fault.site.flags |= (offset.is_signed ? SITE_SIGNED_INDEX : 0) | (covers_descriptor ? SITE_KIND_FROM_STATE : 0);
    fault.operands[OPERAND_INDEX] = offset.index;
    fault.operands[OPERAND_LIMIT] = descriptor->location ? 0 : range;
    descriptor_describe(pass, b, descriptor, true, &fault);
    if (is_fault)
        access_stop(check, &fault, outside);
    else
        access_warn(check, &fault, outside);
}
