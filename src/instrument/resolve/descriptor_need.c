#include "instrument/resolve/descriptor_need.h"

#include <spvsan/layout.h>
#include <string.h>

static bool is_named(const struct access *access, const char *part)
{
    return strstr(ir_opcode_name(access->inst->op), part) != NULL;
}

bool descriptor_has_implicit_lod(const struct access *access)
{
    return access->inst->op == SpvOpImageQueryLod || is_named(access, "ImplicitLod");
}

const struct ir_inst *descriptor_type_of(const struct ir_module *module, const struct ir_inst *variable)
{
    const struct ir_inst *type = ir_pointee_type(module, variable->id);
    return type && ir_is_array_type(type) ? ir_operand_def(module, type, 0) : type;
}

bool descriptor_has_read_only_members(const struct ir_module *module, const struct ir_inst *variable)
{
    const struct ir_inst *type = descriptor_type_of(module, variable);
    if (!type || type->op != SpvOpTypeStruct)
        return false;
    for (uint32_t member = 0; member < type->count; member++) {
        if (!ir_decoration(module, type->id, member, SpvDecorationNonWritable))
            return false;
    }
    return true;
}

uint32_t descriptor_buffer_need(const struct ir_module *module, const struct ir_inst *variable)
{
    const struct ir_inst *type = descriptor_type_of(module, variable);
    bool is_storage = ir_storage_class(module, variable->id) == SpvStorageClassStorageBuffer ||
                      (type && ir_decoration(module, type->id, IR_WHOLE, SpvDecorationBufferBlock));
    return is_storage ? SPVSAN_STATE_NOT_STORAGE_BUFFER : SPVSAN_STATE_NOT_UNIFORM_BUFFER;
}

static uint32_t shape_need(const struct ir_inst *image)
{
    const uint32_t *type = image->operands;
    if (type[IMAGE_DIM] == SpvDimSubpassData)
        return SPVSAN_STATE_NOT_INPUT_ATTACHMENT;
    uint32_t use = type[IMAGE_SAMPLED] == 2 ? SPVSAN_STATE_NOT_STORAGE : SPVSAN_STATE_NOT_SAMPLED;
    if (type[IMAGE_DIM] == SpvDimBuffer)
        return use | SPVSAN_STATE_NOT_TEXEL_BUFFER;
    static const uint32_t by_dim[] = {[SpvDim1D] = SPVSAN_STATE_NOT_1D,
                                      [SpvDim2D] = SPVSAN_STATE_NOT_2D,
                                      [SpvDim3D] = SPVSAN_STATE_NOT_3D,
                                      [SpvDimCube] = SPVSAN_STATE_NOT_CUBE};
    return use | (type[IMAGE_DIM] < COUNT_OF(by_dim) ? by_dim[type[IMAGE_DIM]] : 0) |
           (type[IMAGE_ARRAYED] ? SPVSAN_STATE_NOT_ARRAYED : SPVSAN_STATE_NOT_UNARRAYED) |
           (type[IMAGE_MULTISAMPLED] ? SPVSAN_STATE_NOT_MULTISAMPLED : SPVSAN_STATE_NOT_SINGLE_SAMPLED);
}

static uint32_t format_need(const struct ir_module *module, const struct access *access)
{
    if (access->kind == ACCESS_QUERY || access->inst->op == SpvOpImageQueryLod)
        return 0;
    uint32_t need =
        (access->atomic ? SPVSAN_STATE_NOT_ATOMIC : 0) | (is_named(access, "Dref") ? SPVSAN_STATE_NOT_COMPARABLE : 0);
    const struct ir_inst *component = ir_operand_def(module, access->place.type, IMAGE_SAMPLED_TYPE);
    if (component->op != SpvOpTypeInt)
        return need | SPVSAN_STATE_NOT_FLOAT;
    bool is_signed = access_has_image_operand(access, SpvImageOperandsSignExtendMask) ||
                     (component->operands[1] && !access_has_image_operand(access, SpvImageOperandsZeroExtendMask));
    return need | (is_signed ? SPVSAN_STATE_NOT_SIGNED : SPVSAN_STATE_NOT_UNSIGNED);
}

static uint32_t sampler_need(const struct access *access)
{
    const struct ir_inst *image = access->place.type;
    if (image->op != SpvOpTypeImage || access->inst->op == SpvOpImageQueryLod)
        return SPVSAN_STATE_NOT_SAMPLER;
    bool is_plain_view = image->operands[IMAGE_DIM] <= SpvDim2D && !image->operands[IMAGE_ARRAYED];
    uint32_t adjustments = SpvImageOperandsBiasMask | SpvImageOperandsOffsetMask | SpvImageOperandsConstOffsetMask;
    bool is_plain_sample = !is_named(access, "ImplicitLod") && !is_named(access, "Dref") && !is_named(access, "Proj") &&
                           !access_has_image_operand(access, adjustments);
    bool allows_unnormalized = is_plain_view && (is_plain_sample || !is_named(access, "Sample"));
    return SPVSAN_STATE_NOT_SAMPLER | (allows_unnormalized ? 0 : SPVSAN_STATE_NOT_NORMALIZED);
}

static uint32_t handle_need(const struct ir_module *module, const struct access *access)
{
    switch (access->kind) {
    case ACCESS_SAMPLER:
        return sampler_need(access);
    case ACCESS_SAMPLE:
        return shape_need(access->place.type) | format_need(module, access) |
               (access->pointer->sampler ? 0 : sampler_need(access));
    case ACCESS_TEXEL:
    case ACCESS_QUERY:
        return shape_need(access->place.type) | format_need(module, access);
    default:
        if (access->place.type && access->place.type->op == SpvOpTypeAccelerationStructureKHR)
            return SPVSAN_STATE_NOT_ACCELERATION_STRUCTURE;
        return SPVSAN_STATE_UNWRITTEN | SPVSAN_STATE_DESTROYED;
    }
}

uint32_t descriptor_need(const struct pass *pass, const struct access *access)
{
    bool is_handle = access->pointer->storage == SpvStorageClassUniformConstant;
    return SPVSAN_STATE_PAST_END |
           (is_handle ? handle_need(pass->module, access)
                      : descriptor_buffer_need(pass->module, pointer_variable(access->pointer)));
}

/* A gather does not filter. A sample with a separate sampler has that conflict only if the sampler has it too. */
uint32_t descriptor_preference(const struct access *access)
{
    bool filters = is_named(access, "Sample"), compares = is_named(access, "Dref");
    if ((access->kind != ACCESS_SAMPLE && access->kind != ACCESS_SAMPLER) ||
        (!filters && !is_named(access, "Gather")) || is_named(access, "QCOM") || is_named(access, "Footprint"))
        return 0;
    bool has_sampler = access->kind == ACCESS_SAMPLER || !access->pointer->sampler;
    return (!has_sampler ? 0
            : compares   ? SPVSAN_STATE_NOT_COMPARING
                         : SPVSAN_STATE_NOT_PLAIN) |
           (access->kind == ACCESS_SAMPLE && filters ? SPVSAN_STATE_NOT_FILTERABLE : 0);
}

uint32_t descriptor_format(const struct access *access)
{
    const struct ir_inst *image = access->place.type;
    return access->kind == ACCESS_TEXEL && image->operands[IMAGE_SAMPLED] == 2 &&
                   image->operands[IMAGE_DIM] != SpvDimSubpassData
               ? image->operands[IMAGE_FORMAT]
               : 0;
}

ir_id descriptor_add_word_block(struct ir_module *module, ir_id words, SpvDecoration decoration)
{
    ir_decorate(module, words, SpvDecorationArrayStride, sizeof(uint32_t));
    ir_id block = ir_add_global(module, SpvOpTypeStruct, 0, &words, 1);
    ir_decorate(module, block, decoration);
    ir_decorate_member(module, block, 0, SpvDecorationOffset, 0);
    return block;
}
