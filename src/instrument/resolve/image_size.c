#include "instrument/resolve/image_size.h"

#include "instrument/emit/placement.h"
#include "instrument/quirks/quirks.h"
#include "instrument/resolve/descriptor_need.h"

#include <spvsan/layout.h>

uint32_t image_axes(const struct ir_inst *type)
{
    SpvDim dim = type->operands[IMAGE_DIM];
    return dim == SpvDim3D ? 3 : dim == SpvDim2D || dim == SpvDimCube ? 2 : 1;
}

ir_id image_texel_operand(const struct access *access, uint32_t index)
{
    const struct ir_inst *texel = access->pointer->texel;
    return texel ? texel->operands[index + (texel->op != SpvOpImageTexelPointer)] : access->inst->operands[index];
}

/* For a new value on the way from the access's variable to its image. */
static ir_id mark(const struct pass *pass, const struct access *access, ir_id value)
{
    struct ir_module *module = pass->module;
    bool needs_mark = query_needs_mark(pass, access);
    if (needs_mark)
        ir_require_capability(module, SpvCapabilityShaderNonUniform);
    if (needs_mark && module->version < IR_VERSION(1, 5))
        ir_require_extension(module, "SPV_EXT_descriptor_indexing");
    if (needs_mark || (access->pointer->element && ir_has_capability(module, SpvCapabilityShaderNonUniform)))
        ir_decorate(module, value, SpvDecorationNonUniform);
    return value;
}

ir_id image_of_access(const struct pass *pass, struct ir_builder *b, const struct access *access)
{
    if (access->pointer->texel)
        return mark(pass, access, ir_emit(b, SpvOpLoad, access->place.type->id, image_texel_operand(access, 0)));
    if (!query_needs_mark(pass, access))
        return access->target;
    return mark(pass, access, ir_emit(b, SpvOpCopyObject, ir_type_of(b->module, access->target)->id, access->target));
}

bool image_has_levels(const struct ir_inst *type)
{
    return type->operands[IMAGE_SAMPLED] == 1 && !type->operands[IMAGE_MULTISAMPLED] &&
           type->operands[IMAGE_DIM] != SpvDimBuffer;
}

static ir_id size_type(struct ir_module *module, const struct ir_inst *type)
{
    return ir_type_uvec(module, image_axes(type) + !!type->operands[IMAGE_ARRAYED]);
}

ir_id image_query_size(struct ir_builder *b, const struct ir_inst *type, ir_id image, ir_id level)
{
    ir_require_capability(b->module, SpvCapabilityImageQuery);
    return image_has_levels(type) ? ir_emit(b, SpvOpImageQuerySizeLod, size_type(b->module, type), image, level)
                                  : ir_emit(b, SpvOpImageQuerySize, size_type(b->module, type), image);
}

/* ---- One query for many accesses ---- */

struct image_sizes {
    struct map latest; /* By variable and index. */
};
PASS_STATE(image_sizes, {pass->arena})

static ir_id load_image(const struct pass *pass, struct ir_builder *b, const struct access *access,
                        const struct ir_inst *handle_type, ir_id index)
{
    ir_id pointer = access->pointer->root->id;
    if (index) {
        ir_id type = ir_type_pointer(b->module, SpvStorageClassUniformConstant, handle_type->id);
        pointer = mark(pass, access, ir_emit(b, SpvOpAccessChain, type, pointer, index));
    }
    ir_id handle = mark(pass, access, ir_load(b, pointer));
    if (handle_type->op == SpvOpTypeImage)
        return handle;
    return mark(pass, access, ir_emit(b, SpvOpImage, access->place.type->id, handle));
}

/* NULL unless the image can be loaded afresh from its variable, and a table says whether that is safe. */
static const struct ir_inst *handle_type_of(const struct pass *pass, const struct access *access,
                                            const struct descriptor *descriptor)
{
    if (pass->params.unoptimized || !descriptor || !descriptor->location || access->pointer->origin != ORIGIN_VARIABLE)
        return NULL;
    const struct ir_inst *type = descriptor_type_of(pass->module, descriptor->variable);
    bool is_image = type && (type == access->place.type ||
                             (type->op == SpvOpTypeSampledImage && type->operands[0] == access->place.type->id));
    return is_image ? type : NULL;
}

static ir_id index_of(const struct pass *pass, const struct access *access)
{
    const struct index_step *step = access->pointer->element;
    return step ? range_original(pass->ranges, step->index) : 0;
}

static uint64_t key_of(const struct pass *pass, const struct access *access)
{
    return (uint64_t)access->pointer->root->id << 32 | index_of(pass, access);
}

/* Leaves its size to the caller. */
static struct shared_size *share(struct pass *pass, const struct access *access, const struct descriptor *descriptor,
                                 struct ir_inst *place)
{
    struct ir_builder b = ir_before(pass->module, place);
    struct access query = *access;
    query.kind = ACCESS_QUERY;
    ir_id state = descriptor_state_at(pass, &b, descriptor);
    struct shared_size *shared = arena_new(pass->arena, struct shared_size, 1);
    shared->place = place;
    shared->has_texels = ir_not(&b, ir_has_bits(&b, state, descriptor_need(pass, &query) | SPVSAN_STATE_NULL));
    map_put(&image_sizes_of(pass)->latest, key_of(pass, access), shared);
    return shared;
}

static const struct shared_size *find_shared(const struct pass *pass, const struct access *access)
{
    const struct shared_size *shared = map_get(&image_sizes_of(pass)->latest, key_of(pass, access));
    return shared && place_serves(pass, shared->place, access->inst) ? shared : NULL;
}

void image_note_query(struct pass *pass, const struct access *access, const struct descriptor *descriptor)
{
    const struct ir_inst *inst = access->inst;
    uint64_t level = 0;
    bool is_first_level =
        inst->op == SpvOpImageQuerySize || (inst->op == SpvOpImageQuerySizeLod &&
                                            constant_value(pass->constants, inst->operands[1], &level) && level == 0);
    if (is_first_level && handle_type_of(pass, access, descriptor) && !find_shared(pass, access) &&
        ir_widest_scalar(pass->module, ir_def(pass->module, inst->type)) == sizeof(uint32_t))
        share(pass, access, descriptor, access->inst)->size = inst->id;
}

const struct shared_size *image_shared_size(struct pass *pass, const struct access *access,
                                            const struct descriptor *descriptor, bool may_move)
{
    const struct ir_inst *handle_type = handle_type_of(pass, access, descriptor);
    const struct shared_size *earlier = handle_type ? find_shared(pass, access) : NULL;
    if (earlier || !handle_type)
        return earlier;

    ir_id index = index_of(pass, access);
    struct ir_inst *place = may_move ? place_above_loops(pass, access->inst, index) : access->inst;
    struct shared_size *shared = share(pass, access, descriptor, place);
    struct ir_builder b = ir_before(pass->module, place);
    if (index) /* A driver may fetch the descriptor ahead of the branch. */
        index = ir_select(&b, shared->has_texels, index, ir_constant(b.module, ir_type_of(b.module, index)->id, 0));
    struct ir_if asks = ir_push_if(&b, shared->has_texels);
    ir_id image = load_image(pass, &b, access, handle_type, index);
    ir_id size = image_query_size(&b, access->place.type, image, ir_uint(pass->module, 0));
    ir_pop_if(&b, &asks);
    shared->size = ir_if_phi(&b, &asks, size, ir_null(pass->module, size_type(pass->module, access->place.type)));
    return shared;
}
