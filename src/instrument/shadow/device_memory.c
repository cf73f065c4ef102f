#include "instrument/shadow/device_memory.h"
#include "instrument/emit/invocation.h"
#include "instrument/emit/numbers.h"
#include "instrument/resolve/byte_range.h"
#include "instrument/resolve/image_size.h"
#include "instrument/shadow/tags.h"
#include "sites/tracking.h"
#include "spirv/link.h"

#include "instrument/memory_code.h"

PASS_STATE(ir_library, 0)

ir_id routine_call(struct pass *pass, struct ir_builder *b, const char *name, const ir_id *arguments, size_t count)
{
    struct ir_library *library = ir_library_of(pass);
    if (!library->from)
        *library = ir_library_open(pass->module, memory_code, COUNT_OF(memory_code));
    return ir_library_call(library, b, name, arguments, count);
}

/* The first two components of a vector, as an address that only active lanes follow. */
static ir_id address_in(struct pass *pass, struct ir_builder *b, ir_id vector)
{
    ir_id low = invocation_vary(pass, b, ir_component(b, vector, 0));
    return ir_uvec(b, low, ir_component(b, vector, 1));
}

ir_id execution_address(struct pass *pass, struct ir_builder *b)
{
    return address_in(pass, b, hoisted_detail(pass, b, execution, 2));
}

static ir_id load_head(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    return memory_read(pass, b, execution_address(pass, b), ir_imm(b, 0), 4);
}

ir_id execution_head(struct pass *pass, struct ir_builder *b)
{
    return hoisted(pass, b, ir_type_uvec(b->module, 4), load_head, 0);
}

/* NULL if it is followed. */
static const char *find_obstacle(struct pass *pass, struct tracked *use)
{
    const struct access *access = use->access;
    if (access->pointer->storage != SpvStorageClassPhysicalStorageBuffer &&
        (!descriptor_find(pass, access->pointer, &use->descriptor) || !use->descriptor.location))
        return "the checks on device memory do not follow descriptor buffers and heaps";
    if (use->is_image)
        return access->place.type->operands[IMAGE_DIM] == SpvDimBuffer
                   ? "the checks on device memory do not follow texel buffers"
                   : NULL;
    if (access->kind != ACCESS_VALUE || leaf_count(&pass->leaves, access->place.type) > MAX_VALUE_LEAVES)
        return "the checks on device memory do not follow cooperative matrices, tensors, or values of over 64 scalars";
    return NULL;
}

void each_tracked_access(struct pass *pass, spvsan_kind kind,
                         void (*check)(struct pass *pass, struct ir_builder *b, const struct tracked *use))
{
    if (!pass_checks(pass, kind) || !pass->params.tracks_memory)
        return;
    array_foreach(access, &pass->accesses) {
        SpvStorageClass storage = access->pointer->storage;
        struct tracked use = {access, .is_image = access->kind == ACCESS_TEXEL || access->kind == ACCESS_SAMPLE};
        bool is_buffer = access->kind <= ACCESS_UNMEASURED &&
                         (storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer ||
                          storage == SpvStorageClassPhysicalStorageBuffer);
        if ((!is_buffer && !use.is_image) || (use.is_image && access->place.type->operands[IMAGE_DIM] > SpvDimBuffer) ||
            pass->calls->nodes[access->inst->block->function->index].decodes_tensor)
            continue;
        const char *obstacle = find_obstacle(pass, &use);
        struct ir_builder b = ir_before(pass->module, access->inst);
        if (obstacle)
            pass_note_blind_spot(pass, access->inst, obstacle);
        else
            check(pass, &b, arena_copy(pass->arena, &use, 1, sizeof use));
    }
}

struct fault tracked_fault(struct pass *pass, struct ir_builder *b, const struct tracked *use, spvsan_kind kind,
                           ir_id when)
{
    struct fault fault = {
        use->access->inst,
        {.kind = kind, .flags = (use->access->reads ? SITE_READS : 0) | (use->access->writes ? SITE_WRITES : 0)},
        when};
    if (use->descriptor.location)
        descriptor_describe(pass, b, &use->descriptor, false, &fault);
    return fault;
}

/* ---- Buffers ---- */

struct buffer_place buffer_place_of(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    struct buffer_place place = {.size = byte_size_of(pass, b, use->access)};
    if (!use->descriptor.location) {
        place.address = address_in(pass, b, ir_as_uvec(b, use->access->target, 2));
        return place;
    }
    ir_id target = descriptor_target(pass, b, &use->descriptor);
    place.offset = byte_total_of(pass, b, use->access->pointer);
    place.range = ir_component(b, target, 2);
    place.address =
        call_routine(pass, b, "place_in_range", address_in(pass, b, target), place.range, place.offset, place.size);
    return place;
}

static ir_id find_static_shadow(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_id target = hoisted_value(pass, b, ir_type_uvec(b->module, 3), descriptor_static_target, arguments);
    return call_routine(pass, b, "find_shadow", execution_address(pass, b), address_in(pass, b, target),
                        ir_component(b, target, 2));
}

ir_id buffer_shadow(struct pass *pass, struct ir_builder *b, const struct tracked *use,
                    const struct buffer_place *place)
{
    if (use->descriptor.is_static)
        return hoisted(pass, b, ir_type_uvec(b->module, 2), find_static_shadow, use->descriptor.location,
                       use->descriptor.static_element);
    return call_routine(pass, b, "find_shadow", execution_address(pass, b), place->address, place->size);
}

ir_id leaf_bits(struct pass *pass, struct ir_builder *b, ir_id value, uint32_t leaf, uint32_t bytes)
{
    ir_id scalar = leaf_value(pass, b, value, leaf), word = ir_type_uint(b->module);
    if (!scalar)
        return 0;
    struct ir_inst *type = ir_type_of(b->module, scalar);
    if (bytes == sizeof(uint64_t)) {
        ir_id pair = ir_as_uvec(b, scalar, 2);
        return ir_ixor(b, ir_component(b, pair, 0),
                       ir_imul_imm(b, ir_ixor_imm(b, ir_component(b, pair, 1), POISON_WORD), 31));
    }
    if (bytes == sizeof(uint32_t))
        return ir_as_uvec(b, scalar, 1);
    if (bytes > sizeof(uint32_t))
        return 0;
    if (type->op == SpvOpTypeInt)
        return ir_iand_imm(b,
                           ir_widest_scalar(b->module, type) == bytes ? ir_emit(b, SpvOpUConvert, word, scalar)
                                                                      : ir_as_uvec(b, scalar, 1),
                           (1U << 8 * bytes) - 1);
    if (type->count > 1) /* Neither a half nor a float. */
        return 0;
    ir_id single = ir_type_float(b->module);
    ir_id pair = ir_emit(b, SpvOpCompositeConstruct, ir_type_vector(b->module, single, 2), float_to_single(b, scalar),
                         ir_null(b->module, single));
    return ir_glsl(b, GLSLstd450PackHalf2x16, word, pair);
}

/* ---- Images ---- */

static ir_id load_blank_view(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    return call_routine(pass, b, "blank_view", execution_address(pass, b));
}

ir_id image_target(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    ir_id target = descriptor_target(pass, b, &use->descriptor), pair = ir_type_uvec(b->module, 2);
    target = ir_emit(b, SpvOpVectorShuffle, pair, target, target, 0, 1);
    return address_in(
        pass, b, ir_select(b, ir_any(b, ir_ine_imm(b, target, 0)), target, hoisted(pass, b, pair, load_blank_view, 0)));
}

static ir_id coordinate(struct ir_builder *b, const struct access *access, uint32_t axis)
{
    ir_id value = ir_component(b, image_texel_operand(access, 1), axis);
    return ir_type_of(b->module, value)->op == SpvOpTypeFloat ? float_to_single(b, value) : ir_to_index(b, value);
}

static bool has_layer(const struct access *access)
{
    const uint32_t *type = access->place.type->operands;
    return access->kind == ACCESS_TEXEL
               ? type[IMAGE_ARRAYED] || type[IMAGE_DIM] == SpvDimCube
               : type[IMAGE_ARRAYED] && type[IMAGE_DIM] != SpvDimCube && access->inst->op != SpvOpImageQueryLod;
}

/* A sample's layer is rounded, and one that is out of range is then taken for any. */
static ir_id layer_of(struct ir_builder *b, const struct access *access)
{
    if (!has_layer(access))
        return ir_imm(b, access->place.type->operands[IMAGE_DIM] == SpvDimCube ||
                                 access->place.type->operands[IMAGE_ARRAYED]
                             ? UINT32_MAX
                             : 0);
    ir_id layer = coordinate(b, access, image_axes(access->place.type));
    if (ir_type_of(b->module, layer)->op != SpvOpTypeFloat)
        return layer;
    return ir_emit(b, SpvOpConvertFToS, ir_type_uint(b->module),
                   ir_glsl(b, GLSLstd450RoundEven, ir_type_float(b->module), layer));
}

static ir_id level_of(struct pass *pass, struct ir_builder *b, const struct access *access)
{
    ir_id level = access_image_operand(b->module, access, SpvImageOperandsLodMask);
    return level && access->kind == ACCESS_TEXEL ? pass_index(pass, b, level) : ir_imm(b, 0);
}

ir_id image_chosen(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    ir_id level = use->access->kind == ACCESS_TEXEL ? level_of(pass, b, use->access) : ir_imm(b, UINT32_MAX);
    return ir_uvec(b, level, layer_of(b, use->access));
}

ir_id image_texel(struct pass *pass, struct ir_builder *b, const struct tracked *use)
{
    const struct access *access = use->access;
    const uint32_t *type = access->place.type->operands;
    const uint32_t offsets = SpvImageOperandsConstOffsetMask | SpvImageOperandsOffsetMask |
                             SpvImageOperandsConstOffsetsMask | SpvImageOperandsOffsetsMask;
    bool is_sample = access->kind == ACCESS_SAMPLE;
    bool is_plain = access->inst->op == SpvOpImageSampleImplicitLod || access->inst->op == SpvOpImageSampleExplicitLod;
    if (type[IMAGE_MULTISAMPLED] || access_has_image_operand(access, offsets) ||
        (is_sample && (!is_plain || type[IMAGE_DIM] == SpvDimCube)))
        return 0;
    ir_id parts[3], target = image_target(pass, b, use);
    for (uint32_t axis = 0; axis < 3; axis++) {
        parts[axis] = axis < image_axes(access->place.type) ? coordinate(b, access, axis)
                      : is_sample ? ir_constant(b->module, ir_type_float(b->module), 0x3F000000)
                                  : ir_imm(b, 0);
        if (is_sample != (ir_type_of(b->module, parts[axis])->op == SpvOpTypeFloat))
            return 0;
    }
    ir_id texel = ir_emit_words(b, SpvOpCompositeConstruct,
                                ir_type_vector(b->module, ir_type_of(b->module, parts[0])->id, 3), parts, 3);
    if (is_sample)
        texel = call_routine(pass, b, "nearest_texel", target, texel);
    ir_id level = level_of(pass, b, access);
    return call_routine(pass, b, "find_texel", target, texel, ir_uvec(b, level, layer_of(b, access)));
}
