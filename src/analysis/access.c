#include "analysis/access.h"

#include "spirv/operands.h"
#include "spirv/types.h"

struct collector {
    struct ir_module *module;
    const struct pointers *pointers;
    access_list list;
};

ir_id access_image_operand(const struct ir_module *module, const struct access *access, SpvImageOperandsMask bit)
{
    if (!access_has_image_operand(access, bit))
        return 0;
    return access->inst
        ->operands[ir_mask_parameter(module, access->inst, access->image_mask, KIND_IMAGE_OPERANDS, bit)];
}

bool access_has_image_operand(const struct access *access, uint32_t bits)
{
    return access->image_mask && access->image_mask < access->inst->count &&
           (access->inst->operands[access->image_mask] & bits);
}

/* The place of the grammar's first operand of this kind, where all before it take one word; 0 if there is none. */
static uint32_t operand_of_kind(const struct ir_inst *inst, enum grammar_kind kind)
{
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    for (uint32_t i = 0; i < info->operand_count; i++) {
        if (info->operands[i].kind == kind)
            return i;
    }
    return 0;
}

static struct access *add(struct collector *collector, struct ir_inst *inst, enum access_kind kind, ir_id target)
{
    const struct pointer *pointer = pointer_of(collector->pointers, target);
    if (!pointer)
        ir_malformed(collector->module, inst, "%%%u is no pointer, image or sampler defined above it", target);
    struct access access = {.inst = inst, .kind = kind, .pointer = pointer, .target = target, .place = pointer->place};
    arena_push(collector->module->arena, &collector->list, access);
    return &collector->list.items[collector->list.count - 1];
}

static void add_memory(struct collector *collector, struct ir_inst *inst, enum access_kind kind, uint32_t operand,
                       struct ir_inst *type, bool writes)
{
    struct access *access = add(collector, inst, kind, inst->operands[operand]);
    if (access->place.type != type)
        access->place = (struct placed_type){type};
    access->reads = !writes;
    access->writes = writes;
    uint32_t mask = operand_of_kind(inst, KIND_MEMORY_ACCESS);
    uint32_t aligned =
        mask ? ir_mask_parameter(collector->module, inst, mask, KIND_MEMORY_ACCESS, SpvMemoryAccessAlignedMask) : 0;
    access->alignment = aligned ? inst->operands[aligned] : 0;
}

static struct ir_inst *image_type(const struct ir_module *module, const struct ir_inst *user, struct ir_inst *type)
{
    if (type && type->op == SpvOpTypeSampledImage)
        type = ir_operand_def(module, type, 0);
    if (!type || type->op != SpvOpTypeImage)
        ir_malformed(module, user, "its operand is no image");
    return type;
}

static void add_image(struct collector *collector, struct ir_inst *inst, enum access_kind kind)
{
    struct ir_module *module = collector->module;
    struct access *access = add(collector, inst, kind, inst->operands[0]);
    access->place.type = image_type(module, inst, ir_type_of(module, access->target));
    access->writes = inst->op == SpvOpImageWrite;
    access->reads = !access->writes;
    access->image_mask = operand_of_kind(inst, KIND_IMAGE_OPERANDS);
    if (kind == ACCESS_SAMPLE && access->pointer->sampler) {
        struct access sampler = *access;
        sampler.kind = ACCESS_SAMPLER;
        sampler.pointer = access->pointer->sampler;
        arena_push(module->arena, &collector->list, sampler);
    }
}

static void add_atomic(struct collector *collector, struct ir_inst *inst)
{
    struct ir_module *module = collector->module;
    struct access *access = add(collector, inst, ACCESS_VALUE, inst->operands[0]);
    access->reads = inst->op != SpvOpAtomicStore;
    access->writes = inst->op != SpvOpAtomicLoad;
    access->atomic = true;
    const struct ir_inst *texel = access->pointer->texel;
    if (texel) {
        access->kind = ACCESS_TEXEL;
        access->place.type =
            image_type(module, texel,
                       texel->op == SpvOpImageTexelPointer ? ir_pointee_type(module, texel->operands[0])
                                                           : ir_operand_def(module, texel, 0));
        return;
    }
    access->place.type = inst->type ? ir_def(module, inst->type) : ir_type_of(module, inst->operands[inst->count - 1]);
    access->alignment = ir_widest_scalar(module, access->place.type);
}

/* An instruction with no rule of its own uses its handles, and may read and write through its pointers. */
static void add_other(struct ir_inst *inst, ir_id *id, void *data)
{
    struct collector *collector = data;
    const struct pointer *pointer = pointer_of(collector->pointers, *id);
    if (!pointer)
        return;
    if (pointer->storage == SpvStorageClassUniformConstant) {
        add(collector, inst, ACCESS_DESCRIPTOR, *id)->reads = true;
        if (pointer->sampler)
            add(collector, inst, ACCESS_SAMPLER, *id)->pointer = pointer->sampler;
        return;
    }
    bool is_measured = pointer->place.type && !ir_is_array_type(pointer->place.type) &&
                       grammar_opcode(inst->op)->group != CLASS_MEMORY;
    struct access *access = add(collector, inst, is_measured ? ACCESS_VALUE : ACCESS_UNMEASURED, *id);
    access->reads = true;
    access->writes = pointer->storage != SpvStorageClassInput && inst->op != SpvOpCooperativeMatrixLoadTensorNV &&
                     inst->op != SpvOpCooperativeVectorLoadNV;
}

static void add_image_instruction(struct collector *collector, struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpSampledImage:
    case SpvOpImage:
        break;
    case SpvOpImageFetch:
    case SpvOpImageSparseFetch:
    case SpvOpImageRead:
    case SpvOpImageSparseRead:
    case SpvOpImageWrite:
        add_image(collector, inst, ACCESS_TEXEL);
        break;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod:
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples:
        add_image(collector, inst, ACCESS_QUERY);
        break;
    default:
        if (inst->op == SpvOpImageQueryLod || operand_of_kind(inst, KIND_IMAGE_OPERANDS))
            add_image(collector, inst, ACCESS_SAMPLE);
        else
            ir_visit_ids(collector->module, inst, add_other, collector);
    }
}

/* Whether a load or store only passes a descriptor on. A heap may hold plain data as well. */
static bool moves_handle(const struct collector *collector, ir_id id, const struct ir_inst *value_type)
{
    const struct pointer *pointer = pointer_of(collector->pointers, id);
    return ir_is_handle_type(value_type) || (pointer && pointer->storage == SpvStorageClassUniformConstant &&
                                             (!ir_widest_scalar(collector->module, value_type) ||
                                              collector->module->ids.items[value_type->id].traits & IR_HOLDS_OPAQUE));
}

static void add_memory_instruction(struct collector *collector, struct ir_inst *inst)
{
    struct ir_module *module = collector->module;
    switch (inst->op) {
    case SpvOpLoad:
        if (!moves_handle(collector, inst->operands[0], ir_def(module, inst->type)))
            add_memory(collector, inst, ACCESS_VALUE, 0, ir_def(module, inst->type), false);
        break;
    case SpvOpStore:
        if (!moves_handle(collector, inst->operands[0], ir_type_of(module, inst->operands[1])))
            add_memory(collector, inst, ACCESS_VALUE, 0, ir_type_of(module, inst->operands[1]), true);
        break;
    case SpvOpCopyMemorySized:
        add_memory(collector, inst, ACCESS_BYTES, 1, NULL, false);
        add_memory(collector, inst, ACCESS_BYTES, 0, NULL, true);
        break;
    case SpvOpCooperativeMatrixLoadKHR:
    case SpvOpCooperativeMatrixLoadNV:
        add_memory(collector, inst, ACCESS_MATRIX, 0, ir_def(module, inst->type), false);
        break;
    case SpvOpCooperativeMatrixStoreKHR:
    case SpvOpCooperativeMatrixStoreNV:
        add_memory(collector, inst, ACCESS_MATRIX, 0, ir_type_of(module, inst->operands[1]), true);
        break;
    case SpvOpArrayLength:
    case SpvOpUntypedArrayLengthKHR:
        add(collector, inst, ACCESS_DESCRIPTOR, inst->operands[inst->op == SpvOpArrayLength ? 0 : 1])->reads = true;
        break;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff:
    case SpvOpUntypedPrefetchKHR:
        break;
    default:
        if (!pointer_of(collector->pointers, inst->id)) /* Forming a pointer touches nothing. */
            ir_visit_ids(module, inst, add_other, collector);
    }
}

static void add_instruction(struct collector *collector, struct ir_inst *inst)
{
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (!info)
        return;
    if (info->group == CLASS_MEMORY || inst->op == SpvOpCooperativeMatrixLoadNV ||
        inst->op == SpvOpCooperativeMatrixStoreNV)
        add_memory_instruction(collector, inst);
    else if (info->group == CLASS_IMAGE)
        add_image_instruction(collector, inst);
    else if (info->group == CLASS_ATOMIC)
        add_atomic(collector, inst);
    else if ((info->group == CLASS_RESERVED || info->group == CLASS_TENSOR ||
              ir_is_extended(collector->module, inst, "GLSL.std.450")) &&
             !ir_is_terminator(inst->op))
        ir_visit_ids(collector->module, inst, add_other, collector);
}

access_list accesses_collect(struct ir_module *module, const struct call_graph *calls, const struct flow *flow,
                             const struct pointers *pointers)
{
    struct collector collector = {module, pointers};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->block && calls->nodes[inst->block->function->index].stages && flow_of(flow, inst->block)->order)
            add_instruction(&collector, inst);
    }
    return collector.list;
}
