/* texel-bounds: integer coordinates, levels and samples must lie inside the view. */
#include "instrument/checks/checks.h"

#include "instrument/resolve/image_size.h"

struct axis_test {
    enum texel_axis axis;
    ir_id index;
    ir_id limit;
    ir_id is_outside;
};

/* A report names the first test that failed. */
struct overrun {
    ir_id found;
    struct axis_test tests[AXIS_SAMPLE + 1];
    uint32_t count;
};

static ir_id test_axis(struct ir_builder *b, struct overrun *overrun, enum texel_axis axis, ir_id index, ir_id limit)
{
    ir_id is_outside = ir_uge(b, index, limit);
    overrun->tests[overrun->count++] = (struct axis_test){axis, index, limit, is_outside};
    overrun->found = ir_or(b, overrun->found, is_outside);
    return is_outside;
}

static void describe(struct ir_builder *b, const struct overrun *overrun, struct fault *fault)
{
    ir_id *operands = fault->operands;
    for (uint32_t i = overrun->count; i-- > 0;) {
        const struct axis_test *test = &overrun->tests[i];
        ir_id is_named = i + 1 == overrun->count ? ir_true(b) : test->is_outside;
        operands[OPERAND_DETAIL] = ir_select(b, is_named, ir_imm(b, test->axis), operands[OPERAND_DETAIL]);
        operands[OPERAND_INDEX] = ir_select(b, is_named, test->index, operands[OPERAND_INDEX]);
        operands[OPERAND_LIMIT] = ir_select(b, is_named, test->limit, operands[OPERAND_LIMIT]);
    }
}

static void test_coordinate(const struct access *access, struct ir_builder *b, struct overrun *overrun, ir_id size)
{
    struct ir_module *module = b->module;
    const uint32_t *type = access->place.type->operands;
    bool is_cube = type[IMAGE_DIM] == SpvDimCube;
    uint32_t axes = image_axes(access->place.type);
    ir_id coordinate = image_texel_operand(access, 1);
    ir_id offset = access_image_operand(module, access, SpvImageOperandsConstOffsetMask);
    offset = offset ? offset : access_image_operand(module, access, SpvImageOperandsOffsetMask);
    for (uint32_t axis = 0; axis < axes; axis++) {
        ir_id index = ir_to_index(b, ir_component(b, coordinate, axis));
        if (offset)
            index = ir_iadd(b, index, ir_to_index(b, ir_component(b, offset, axis)));
        test_axis(b, overrun, AXIS_X + axis, index, ir_to_index(b, ir_component(b, size, axis)));
    }
    if (type[IMAGE_ARRAYED] || is_cube) {
        ir_id layers = type[IMAGE_ARRAYED] ? ir_to_index(b, ir_component(b, size, axes)) : ir_imm(b, 1);
        layers = ir_imul_imm(b, layers, is_cube ? 6 : 1);
        test_axis(b, overrun, AXIS_LAYER, ir_to_index(b, ir_component(b, coordinate, axes)), layers);
    }
}

/* A null descriptor has no texels, and may be read and written anywhere. */
static ir_id is_null(struct access_check *check, ir_id size)
{
    struct ir_builder *b = &check->b;
    if (check->descriptor && check->descriptor->location)
        return ir_has_bits(b, descriptor_state(check->pass, b, check->descriptor), SPVSAN_STATE_NULL);
    if (!check->pass->params.null_descriptors)
        return ir_false(b);
    return ir_ieq_imm(b, ir_component(b, size, 0), 0);
}

/* Returns whether the image has any texels. */
static ir_id test_with_own_queries(struct access_check *check, struct overrun *overrun, ir_id level)
{
    struct ir_builder *b = &check->b;
    struct ir_module *module = b->module;
    const struct access *access = check->access;
    access_guard(check); /* They need a good descriptor. */
    ir_id image = image_of_access(check->pass, b, access);
    ir_id zero = ir_imm(b, 0);
    if (level != zero) {
        ir_id levels = ir_emit(b, SpvOpImageQueryLevels, ir_type_uint(module), image);
        level = ir_select(b, test_axis(b, overrun, AXIS_LEVEL, level, levels), zero, level);
    }
    ir_id size = image_query_size(b, access->place.type, image, level);
    test_coordinate(access, b, overrun, size);
    ir_id sample = access->atomic ? image_texel_operand(access, 2)
                                  : access_image_operand(module, access, SpvImageOperandsSampleMask);
    if (access->place.type->operands[IMAGE_MULTISAMPLED] && sample) {
        ir_id samples = ir_emit(b, SpvOpImageQuerySamples, ir_type_uint(module), image);
        test_axis(b, overrun, AXIS_SAMPLE, pass_index(check->pass, b, sample), samples);
    }
    return ir_not(b, is_null(check, size));
}

static ir_id is_outside_view(struct access_check *check, struct overrun *overrun)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    ir_id zero = ir_imm(b, 0);
    ir_id lod = access_image_operand(pass->module, access, SpvImageOperandsLodMask);
    ir_id level = lod && image_has_levels(access->place.type) ? pass_index(pass, b, lod) : zero;
    const struct shared_size *shared = NULL;
    if (level == zero && !access->place.type->operands[IMAGE_MULTISAMPLED])
        shared = image_shared_size(pass, access, check->descriptor, !index_is_suspect(pass, access));
    if (shared)
        test_coordinate(access, b, overrun, shared->size);
    ir_id has_texels = shared ? shared->has_texels : test_with_own_queries(check, overrun, level);
    return ir_and(b, overrun->found, has_texels);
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
    if (!pass_checks(pass, SPVSAN_KIND_TEXEL_BOUNDS))
        return;
    if (access->kind == ACCESS_QUERY) {
        image_note_query(pass, access, check->descriptor);
        return;
    }
    bool is_defined = overrun_is_defined(pass, access);
    if (is_defined && !pass->params.strict && (access->inst->op != SpvOpImageWrite || type[IMAGE_DIM] == SpvDimBuffer))
        pass->info->hides_overruns = true;
    if ((is_defined && !pass->params.strict) || type[IMAGE_DIM] > SpvDimBuffer)
        return;
    if (type[IMAGE_SAMPLED] == 2 && access_has_image_operand(access, SpvImageOperandsLodMask)) {
        pass_note_blind_spot(pass, access->inst,
                             "the texels of a storage image that is accessed by level are not checked");
        return;
    }

    struct overrun overrun = {ir_false(b)};
    ir_id is_outside = is_outside_view(check, &overrun);
    struct fault fault = access_fault(check, SPVSAN_KIND_TEXEL_BOUNDS, RULE_TEXEL, is_outside);
    if (check->descriptor)
        descriptor_describe(pass, b, check->descriptor, false, &fault);
    describe(b, &overrun, &fault);
    if (is_defined)
        access_warn(check, &fault);
    else
        access_stop(check, &fault);
}
