#include "analysis/pointer_trace.h"

#include "analysis/joins.h"
#include "spirv/types.h"

enum {
    MAX_STEPS = 512 /* More than one chain can have, so only stacked pointer arithmetic gets here. */
};

/* ---- Access chains ---- */

/* Heaps are laid out like any other memory, so their arrays do not count. */
static bool is_in_heap(const struct ir_module *module, const struct pointer *pointer)
{
    if (pointer->origin == ORIGIN_VARIABLE)
        return pointer->root->op == SpvOpBufferPointerEXT || heap_of_variable(module, pointer->root) != HEAP_NONE;
    ir_id type = pointer->place.type->id;
    return ir_decoration(module, type, IR_WHOLE, SpvDecorationArrayStrideIdEXT) ||
           (ir_has_capability(module, SpvCapabilityDescriptorHeapEXT) &&
            ir_decoration(module, type, IR_WHOLE, SpvDecorationArrayStride));
}

static bool is_descriptor_array(const struct ir_module *module, const struct pointer *pointer)
{
    const struct ir_inst *type = pointer->place.type;
    if (!storage_has_descriptors(pointer->storage) || !ir_is_array_type(type) || is_in_heap(module, pointer))
        return false;
    const struct ir_inst *element = ir_operand_def(module, type, 0);
    return pointer->storage == SpvStorageClassUniformConstant ||
           ir_decoration(module, element->id, IR_WHOLE, SpvDecorationBlock) ||
           ir_decoration(module, element->id, IR_WHOLE, SpvDecorationBufferBlock);
}

static struct index_step *new_step(struct ir_module *module, struct ir_inst *chain, uint32_t operand)
{
    struct index_step step = {.chain = chain, .operand = operand, .index = ir_operand(module, chain, operand)};
    return arena_copy(module->arena, &step, 1, sizeof step);
}

static void push_step(struct pointer *pointer, struct index_step *step)
{
    step->outer = pointer->steps;
    step->depth = step->outer ? step->outer->depth + 1 : 0;
    pointer->steps = step;
    if (step->depth == MAX_STEPS)
        *pointer = (struct pointer){.storage = pointer->storage, .root = pointer->root, .place = pointer->place};
}

static void follow_member(struct ir_module *module, struct pointer *pointer, struct ir_inst *chain, uint32_t operand)
{
    const struct ir_inst *type = pointer->place.type;
    uint64_t member;
    if (!ir_literal_value(module, chain->operands[operand], &member) || member >= type->count)
        ir_malformed(module, chain, "%%%u is no member of %%%u", chain->operands[operand], type->id);
    pointer->offset =
        layout_advance(pointer->offset, 1, layout_enter_member(module, &pointer->place, (uint32_t)member));
    ir_id offset = ir_decoration_value(module, type->id, (uint32_t)member, SpvDecorationOffsetIdEXT, 0);
    if (offset) {
        struct index_step step = {.chain = chain, .operand = operand, .index = offset, .stride = 1, .is_member = true};
        push_step(pointer, arena_copy(module->arena, &step, 1, sizeof step));
    }
}

static void follow_index(struct ir_module *module, struct pointer *pointer, struct ir_inst *chain, uint32_t operand)
{
    const struct ir_inst *type = pointer->place.type;
    if (type->op == SpvOpTypeStruct) {
        follow_member(module, pointer, chain, operand);
        return;
    }
    if (!ir_is_array_type(type) && ir_scalar_type(module, pointer->place.type) == type)
        ir_malformed(module, chain, "it has more indices than %%%u has levels", type->id);

    struct index_step *step = new_step(module, chain, operand);
    bool chooses_descriptor = is_descriptor_array(module, pointer);
    step->stride = layout_enter_element(module, &pointer->place);
    step->stride_id = ir_decoration_value(module, type->id, IR_WHOLE, SpvDecorationArrayStrideIdEXT, 0);
    if (type->op == SpvOpTypeArray || type->op == SpvOpTypeVectorIdEXT)
        step->length = type->operands[1];
    else if (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix)
        step->fixed_length = type->operands[1];
    else if (type->op == SpvOpTypeCooperativeMatrixKHR || type->op == SpvOpTypeCooperativeMatrixNV)
        step->matrix = type;

    if (!chooses_descriptor)
        push_step(pointer, step);
    else if (pointer->element) /* Vulkan has no arrays of arrays of descriptors. */
        pointer->origin = ORIGIN_UNKNOWN;
    else
        pointer->element = step;
}

static void follow_arithmetic(struct ir_module *module, struct pointer *pointer, struct ir_inst *chain,
                              uint32_t operand)
{
    uint64_t distance;
    if (ir_literal_value(module, ir_operand(module, chain, operand), &distance) && distance == 0)
        return;
    if (pointer->origin == ORIGIN_ADDRESS) { /* As in C, the result may be anywhere. */
        pointer->steps = NULL;
        return;
    }
    struct index_step *step = new_step(module, chain, operand);
    ir_id pointer_type = ir_type_of(module, chain->operands[operand - 1])->id;
    step->stride = ir_decoration_value(module, pointer_type, IR_WHOLE, SpvDecorationArrayStride, 0);
    step->moves = true;
    push_step(pointer, step);
    if (storage_has_descriptors(pointer->storage) && step->stride == 0) /* It moves among descriptors. */
        pointer->origin = ORIGIN_UNKNOWN;
}

static bool follow_chain(const struct pointers *pointers, struct ir_inst *chain, struct pointer *pointer)
{
    struct ir_module *module = pointers->module;
    bool untyped = chain->op >= SpvOpUntypedAccessChainKHR;
    uint32_t next = untyped ? 1 : 0;
    const struct pointer *base = pointer_of(pointers, chain->operands[next++]);
    if (!base)
        return false;
    *pointer = *base;
    if (untyped && pointer->place.type != ir_operand_def(module, chain, 0))
        pointer->place = (struct placed_type){ir_operand_def(module, chain, 0)};
    if (!pointer->place.type)
        ir_malformed(module, chain, "its base is an untyped pointer");

    if (chain->op == SpvOpPtrAccessChain || chain->op == SpvOpInBoundsPtrAccessChain ||
        chain->op == SpvOpUntypedPtrAccessChainKHR || chain->op == SpvOpUntypedInBoundsPtrAccessChainKHR)
        follow_arithmetic(module, pointer, chain, next++);
    for (; next < chain->count; next++)
        follow_index(module, pointer, chain, next);
    return true;
}

/* Base, byte stride, element index, byte offset. */
static bool follow_raw_chain(const struct pointers *pointers, struct ir_inst *chain, struct pointer *pointer)
{
    struct ir_module *module = pointers->module;
    const struct pointer *base = pointer_of(pointers, chain->operands[0]);
    uint64_t stride;
    if (!base || !ir_literal_value(module, chain->operands[1], &stride))
        return false;
    *pointer = *base;
    pointer->place = (struct placed_type){ir_pointee_type(module, chain->id)};
    for (uint32_t operand = 2; operand <= 3; operand++) {
        struct index_step *step = new_step(module, chain, operand);
        step->stride = operand == 2 ? (uint32_t)stride : 1;
        push_step(pointer, step);
    }
    return true;
}

/* ---- One value ---- */

static bool derive(const struct pointers *pointers, struct ir_inst *inst, struct pointer *pointer)
{
    const struct pointer *source = inst->count ? pointer_of(pointers, inst->operands[0]) : NULL;
    switch (inst->op) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain:
    case SpvOpUntypedAccessChainKHR:
    case SpvOpUntypedInBoundsAccessChainKHR:
    case SpvOpUntypedPtrAccessChainKHR:
    case SpvOpUntypedInBoundsPtrAccessChainKHR:
        return follow_chain(pointers, inst, pointer);
    case SpvOpRawAccessChainNV:
        return follow_raw_chain(pointers, inst, pointer);
    case SpvOpUntypedImageTexelPointerEXT:
        source = pointer_of(pointers, inst->operands[1]);
        break;
    case SpvOpLoad:
        if (source && (source->storage != SpvStorageClassUniformConstant || pointer->storage != source->storage))
            source = NULL; /* It comes from a variable that holds handles, or is an address that a heap holds. */
        break;
    case SpvOpBitcast:
        source = pointer->storage == SpvStorageClassPhysicalStorageBuffer ? NULL : source;
        break;
    case SpvOpCopyObject:
    case SpvOpSampledImage:
    case SpvOpImage:
    case SpvOpImageTexelPointer:
        break;
    default:
        return false;
    }
    if (!source)
        return false;

    struct placed_type own = pointer->place;
    *pointer = *source;
    if (inst->op == SpvOpBitcast)
        pointer->place = own;
    else if (inst->op == SpvOpSampledImage || inst->op == SpvOpImage)
        pointer->sampler = inst->op == SpvOpImage ? NULL : pointer_of(pointers, inst->operands[1]);
    else if (inst->op == SpvOpImageTexelPointer || inst->op == SpvOpUntypedImageTexelPointerEXT)
        pointer->texel = inst;
    return true;
}

/* The id that names the join which `inst` receives; 0 if it receives none. */
static ir_id join_id(const struct pointers *pointers, const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpFunctionParameter:
    case SpvOpPhi:
    case SpvOpSelect:
        return inst->id;
    case SpvOpFunctionCall:
        return inst->operands[0];
    case SpvOpLoad: {
        const struct pointer *holder = pointer_of(pointers, inst->operands[0]);
        return holds_one_pointer(holder) && ir_pointee_type(pointers->module, holder->root->id) == holder->place.type
                   ? holder->root->id
                   : 0;
    }
    default:
        return 0;
    }
}

static void trace(struct pointers *pointers, struct ir_inst *inst)
{
    struct ir_module *module = pointers->module;
    struct ir_inst *type = ir_def(module, inst->type);
    struct pointer pointer = {.root = inst, .storage = SpvStorageClassUniformConstant, .place = {type}};
    if (ir_is_pointer_type(type)) {
        pointer.storage = type->operands[0];
        pointer.place.type = ir_pointee_type(module, inst->id);
    } else if (!ir_is_handle_type(type)) {
        return;
    }

    if (inst->op == SpvOpVariable || inst->op == SpvOpUntypedVariableKHR) {
        pointer.origin = ORIGIN_VARIABLE;
    } else if (inst->op == SpvOpBufferPointerEXT) {
        const struct pointer *descriptor = pointer_of(pointers, ir_operand(module, inst, 0));
        if (!descriptor || descriptor->storage != SpvStorageClassUniformConstant)
            ir_malformed(module, inst, "its operand is no pointer into a heap");
        pointer.origin = ORIGIN_VARIABLE;
    } else if (!derive(pointers, inst, &pointer)) {
        ir_id join = join_id(pointers, inst);
        if (pointer.storage == SpvStorageClassPhysicalStorageBuffer ||
            inst->op == SpvOpConvertUToAccelerationStructureKHR) {
            pointer.origin = ORIGIN_ADDRESS;
        } else if (join) {
            pointer.origin = ORIGIN_JOIN;
            pointer.join = join_at(pointers, join);
        }
    }
    pointers->by_id[inst->id] = arena_copy(module->arena, &pointer, 1, sizeof pointer);
}

struct pointers *pointers_trace(struct ir_module *module, const struct call_graph *calls)
{
    struct pointers *pointers = arena_new(module->arena, struct pointers, 1);
    *pointers = (struct pointers){module, module->ids.count};
    pointers->by_id = arena_new(module->arena, const struct pointer *, pointers->bound);
    pointers->joins.arena = pointers->joined.arena = module->arena;
    /* A definition comes before its uses, except in a phi, which is a join. */
    ir_foreach(inst, &module->markers[IR_GLOBALS], &module->markers[IR_SECTION_COUNT]) {
        if (inst->type && inst->op != SpvOpFunction)
            trace(pointers, inst);
    }
    joins_link(pointers, calls);
    return pointers;
}
