#include "analysis/layout.h"

#include "spirv/types.h"

uint64_t layout_advance(uint64_t base, uint64_t count, uint64_t stride)
{
    return MIN(MIN(base, EXTENT_HUGE) + MIN(count, EXTENT_HUGE) * MIN(stride, EXTENT_HUGE), EXTENT_HUGE);
}

uint32_t layout_enter_member(const struct ir_module *module, struct placed_type *place, uint32_t member)
{
    ir_id whole = place->type->id;
    if (member >= place->type->count)
        ir_malformed(module, place->type, "the struct has no member %u", member);
    place->type = ir_operand_def(module, place->type, member);
    place->matrix_stride = ir_decoration_value(module, whole, member, SpvDecorationMatrixStride, 0);
    place->row_major = place->matrix_stride && ir_decoration(module, whole, member, SpvDecorationRowMajor) &&
                       place->type->op != SpvOpTypeVector;
    return ir_decoration_value(module, whole, member, SpvDecorationOffset, 0);
}

uint32_t layout_enter_element(const struct ir_module *module, struct placed_type *place)
{
    struct ir_inst *whole = place->type;
    place->type = ir_operand_def(module, whole, 0);
    if (ir_is_array_type(whole)) {
        place->row_major &= place->type->op != SpvOpTypeVector;
        return ir_decoration_value(module, whole->id, IR_WHOLE, SpvDecorationArrayStride, 0);
    }
    uint32_t scalar = ir_widest_scalar(module, whole);
    if (whole->op != SpvOpTypeMatrix)
        return place->row_major ? place->matrix_stride : scalar;
    if (place->row_major)
        return scalar;
    return place->matrix_stride ? place->matrix_stride : scalar * ir_component_count(module, place->type);
}

static uint32_t last_member(struct layouts *layouts, const struct ir_inst *type)
{
    const struct ir_decoration *last = map_get(&layouts->last_members, type->id);
    if (last)
        return last->member;
    for (uint32_t member = 0; member < type->count; member++) {
        const struct ir_decoration *offset = ir_decoration(layouts->module, type->id, member, SpvDecorationOffset);
        if (offset && (!last || offset->values[0] >= last->values[0]))
            last = offset;
    }
    if (!last)
        return type->count - 1U;
    map_put(&layouts->last_members, type->id, (void *)last);
    return last->member;
}

/* Follows the last member or element down to a scalar. */
struct extent layout_extent(struct layouts *layouts, struct placed_type place)
{
    struct ir_module *module = layouts->module;
    struct extent extent = {0};
    for (;;) {
        const struct ir_inst *type = place.type;
        uint64_t count = 1;
        switch (type->op) {
        case SpvOpTypeStruct:
            if (type->count == 0)
                return extent;
            extent.bytes =
                layout_advance(extent.bytes, 1, layout_enter_member(module, &place, last_member(layouts, type)));
            break;
        case SpvOpTypeVector:
        case SpvOpTypeMatrix:
            extent.bytes = layout_advance(extent.bytes, type->operands[1] - 1, layout_enter_element(module, &place));
            break;
        case SpvOpTypeArray:
        case SpvOpTypeVectorIdEXT: {
            uint32_t stride = layout_enter_element(module, &place);
            if (!constant_value(layouts->constants, type->operands[1], &count))
                arena_push(module->arena, &extent.open_arrays, (struct open_array){type->operands[1], stride});
            extent.bytes = layout_advance(extent.bytes, MAX(count, 1) - 1, stride);
            break;
        }
        case SpvOpTypeRuntimeArray:
            return extent;
        default:
            extent.bytes = layout_advance(extent.bytes, 1, ir_widest_scalar(module, type));
            return extent;
        }
    }
}
