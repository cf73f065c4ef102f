/* texel-bounds: integer coordinates, levels and samples must lie inside the view. The driver is asked for its size,
 * so the answer is right for every sort of view. */
#include "instrument/checks/checks.h"

/* The first axis along which the access is outside; else the last that was tested. */
struct overrun {
    ir_id found;
    ir_id axis;
    ir_id index;
    ir_id limit;
};

static ir_id test_axis(struct ir_builder *b, struct overrun *overrun, enum texel_axis axis, ir_id index, ir_id limit)
{
    ir_id number = ir_uint(b->module, axis);
    overrun->axis = ir_select(b, overrun->found, overrun->axis, number);
    overrun->index = ir_select(b, overrun->found, overrun->index, index);
    overrun->limit = ir_select(b, overrun->found, overrun->limit, limit);
    ir_id is_outside = ir_compare(b, SpvOpUGreaterThanEqual, index, limit);
    overrun->found = ir_or(b, overrun->found, is_outside);
    return is_outside;
}

/* An atomic names its image, coordinate and sample in the instruction that makes its pointer. */
static ir_id texel_operand(const struct access *access, uint32_t index)
{
    const struct ir_inst *texel = access->pointer->texel;
    return texel ? texel->operands[index + (texel->op != SpvOpImageTexelPointer)] : access->inst->operands[index];
}

/* lavapipe aborts on the size of a storage image whose index it cannot prove uniform, unless the image is marked. */
static bool query_needs_mark(const struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    uint64_t constant;
    bool is_computed = pointer->element ? !constant_value(pass->constants, pointer->element->index, &constant)
                                        : pointer->origin == ORIGIN_JOIN && pointer->join->has_element;
    return is_computed && pass->params.runs_skipped_loads && access->place.type->operands[IMAGE_SAMPLED] == 2;
}

static ir_id image_of(const struct pass *pass, struct ir_builder *b, const struct access *access)
{
    struct ir_module *module = b->module;
    const struct pointer *pointer = access->pointer;
    bool needs_mark = query_needs_mark(pass, access);
    if (!pointer->texel && !needs_mark)
        return access->target;
    if (needs_mark)
        ir_require_capability(module, SpvCapabilityShaderNonUniform);
    if (needs_mark && module->version < IR_VERSION(1, 5))
        ir_require_extension(module, "SPV_EXT_descriptor_indexing");
    ir_id image = pointer->texel ? ir_emit(b, SpvOpLoad, access->place.type->id, texel_operand(access, 0))
                                 : ir_emit(b, SpvOpCopyObject, ir_type_of(module, access->target)->id, access->target);
    if (needs_mark || (pointer->element && ir_has_capability(module, SpvCapabilityShaderNonUniform)))
        ir_decorate(module, image, SpvDecorationNonUniform);
    return image;
}

static ir_id query_size(struct access_check *check, struct overrun *overrun, ir_id image, uint32_t components)
{
    struct ir_builder *b = &check->b;
    struct ir_module *module = b->module;
    const uint32_t *type = check->access->place.type->operands;
    ir_id size_type = ir_type_uvec(module, components);
    if (type[IMAGE_SAMPLED] != 1 || type[IMAGE_MULTISAMPLED] || type[IMAGE_DIM] == SpvDimBuffer)
        return ir_emit(b, SpvOpImageQuerySize, size_type, image);

    ir_id zero = ir_uint(module, 0);
    ir_id lod = access_image_operand(module, check->access, SpvImageOperandsLodMask);
    ir_id level = lod ? pass_index(check->pass, b, lod) : zero;
    if (level != zero) {
        ir_id levels = ir_emit(b, SpvOpImageQueryLevels, ir_type_uint(module), image);
        level = ir_select(b, test_axis(b, overrun, AXIS_LEVEL, level, levels), zero, level);
    }
    return ir_emit(b, SpvOpImageQuerySizeLod, size_type, image, level);
}

static struct overrun find_overrun(struct access_check *check)
{
    struct ir_builder *b = &check->b;
    struct ir_module *module = b->module;
    const struct access *access = check->access;
    const uint32_t *type = access->place.type->operands;
    bool is_cube = type[IMAGE_DIM] == SpvDimCube;
    uint32_t axes = type[IMAGE_DIM] == SpvDim3D ? 3 : type[IMAGE_DIM] == SpvDim2D || is_cube ? 2 : 1;
    struct overrun overrun = {ir_bool(module, false)};
    ir_require_capability(module, SpvCapabilityImageQuery);
    ir_id image = image_of(check->pass, b, access);
    ir_id size = query_size(check, &overrun, image, axes + !!type[IMAGE_ARRAYED]);

    ir_id coordinate = texel_operand(access, 1);
    ir_id offset = access_image_operand(module, access, SpvImageOperandsConstOffsetMask);
    offset = offset ? offset : access_image_operand(module, access, SpvImageOperandsOffsetMask);
    for (uint32_t axis = 0; axis < axes; axis++) {
        ir_id index = ir_to_index(b, ir_component(b, coordinate, axis));
        if (offset)
            index = ir_binary(b, SpvOpIAdd, index, ir_to_index(b, ir_component(b, offset, axis)));
        test_axis(b, &overrun, AXIS_X + axis, index, ir_component(b, size, axis));
    }
    if (type[IMAGE_ARRAYED] || is_cube) {
        ir_id layers = type[IMAGE_ARRAYED] ? ir_component(b, size, axes) : ir_uint(module, 1);
        layers = ir_binary(b, SpvOpIMul, layers, ir_uint(module, is_cube ? 6 : 1));
        test_axis(b, &overrun, AXIS_LAYER, ir_to_index(b, ir_component(b, coordinate, axes)), layers);
    }
    ir_id sample =
        access->atomic ? texel_operand(access, 2) : access_image_operand(module, access, SpvImageOperandsSampleMask);
    if (type[IMAGE_MULTISAMPLED] && sample) {
        ir_id samples = ir_emit(b, SpvOpImageQuerySamples, ir_type_uint(module), image);
        test_axis(b, &overrun, AXIS_SAMPLE, pass_index(check->pass, b, sample), samples);
    }
    return overrun;
}

static bool overrun_is_defined(const struct pass *pass, const struct access *access)
{
    const uint32_t *type = access->place.type->operands;
    if (type[IMAGE_DIM] != SpvDimBuffer)
        return access->inst->op == SpvOpImageWrite || (pass->params.robustness & SPVSAN_ROBUST_IMAGES);
    return pass->params.robustness &
           (type[IMAGE_SAMPLED] == 2 ? SPVSAN_ROBUST_STORAGE_BUFFERS : SPVSAN_ROBUST_UNIFORM_BUFFERS);
}

void check_texel(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    const uint32_t *type = access->place.type->operands;
    bool is_defined = overrun_is_defined(pass, access);
    if (!pass_checks(pass, SPVSAN_KIND_TEXEL_BOUNDS) || (is_defined && !pass->params.strict) ||
        type[IMAGE_DIM] > SpvDimBuffer)
        return;
    if (type[IMAGE_SAMPLED] == 2 && access_has_image_operand(access, SpvImageOperandsLodMask)) {
        pass_note_blind_spot(pass, access->inst,
                             "the texels of a storage image that is accessed by level are not checked");
        return;
    }

    access_guard(check); /* The queries need a good descriptor. */
    struct overrun overrun = find_overrun(check);
    /* A null descriptor has no texels, and may be read and written anywhere. */
    ir_id is_null = ir_bool(pass->module, false);
    if (check->descriptor && check->descriptor->location)
        is_null = ir_has_bits(b, descriptor_state(pass, b, check->descriptor), SPVSAN_STATE_NULL);
    else if (pass->params.null_descriptors)
        is_null = ir_compare(b, SpvOpIEqual, overrun.limit, ir_uint(pass->module, 0));
    ir_id is_outside = ir_and(b, overrun.found, ir_not(b, is_null));

    struct fault fault = access_fault(check, SPVSAN_KIND_TEXEL_BOUNDS, RULE_TEXEL, is_outside);
    if (check->descriptor)
        descriptor_describe(pass, b, check->descriptor, false, &fault);
    fault.operands[OPERAND_DETAIL] = overrun.axis;
    fault.operands[OPERAND_INDEX] = overrun.index;
    fault.operands[OPERAND_LIMIT] = overrun.limit;
    if (is_defined)
        access_warn(check, &fault, is_outside);
    else
        access_stop(check, &fault, is_outside);
}
