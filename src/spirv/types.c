#include "spirv/types.h"

#include "base/hash.h"
#include "spirv/operands.h"

#include <string.h>

enum {
    MAX_COMPONENTS = 16
};

bool ir_is_array_type(const struct ir_inst *type)
{
    return type->op == SpvOpTypeArray || type->op == SpvOpTypeRuntimeArray;
}

bool ir_is_pointer_type(const struct ir_inst *type)
{
    return type->op == SpvOpTypePointer || type->op == SpvOpTypeUntypedPointerKHR;
}

bool ir_is_scalar_type(const struct ir_inst *type)
{
    return type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat || type->op == SpvOpTypeBool;
}

bool ir_is_handle_type(const struct ir_inst *type)
{
    return type->op == SpvOpTypeImage || type->op == SpvOpTypeSampler || type->op == SpvOpTypeSampledImage ||
           type->op == SpvOpTypeAccelerationStructureKHR || type->op == SpvOpTypeTensorARM;
}

struct ir_inst *ir_scalar_type(const struct ir_module *module, struct ir_inst *type)
{
    while (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix || type->op == SpvOpTypeVectorIdEXT ||
           type->op == SpvOpTypeCooperativeMatrixKHR || type->op == SpvOpTypeCooperativeMatrixNV)
        type = ir_operand_def(module, type, 0);
    return type;
}

uint32_t ir_component_count(const struct ir_module *module, const struct ir_inst *type)
{
    if (type->op != SpvOpTypeVector)
        return 1;
    uint32_t count = ir_operand(module, type, 1);
    if (count < 2 || count > MAX_COMPONENTS)
        ir_unsupported(module, type, "a vector has %u components; 2 to %d are supported", count, MAX_COMPONENTS);
    return count;
}

static const struct ir_inst *pointer_type_of(const struct ir_module *module, ir_id pointer)
{
    const struct ir_inst *type = ir_type_of(module, pointer);
    if (!ir_is_pointer_type(type))
        ir_malformed(module, ir_def(module, pointer), "%%%u is used as a pointer", pointer);
    return type;
}

struct ir_inst *ir_pointee_type(const struct ir_module *module, ir_id pointer)
{
    const struct ir_inst *type = pointer_type_of(module, pointer);
    if (type->op == SpvOpTypePointer)
        return ir_operand_def(module, type, 1);
    const struct ir_inst *def = ir_def(module, pointer);
    return def->op == SpvOpUntypedVariableKHR && def->count > 1 ? ir_operand_def(module, def, 1) : NULL;
}

SpvStorageClass ir_storage_class(const struct ir_module *module, ir_id pointer)
{
    return ir_operand(module, pointer_type_of(module, pointer), 0);
}

bool ir_literal_value(const struct ir_module *module, ir_id id, uint64_t *value)
{
    const struct ir_inst *def = ir_def(module, id);
    if (def->op != SpvOpConstant && def->op != SpvOpConstantNull)
        return false;
    const struct ir_inst *type = ir_type_of(module, id);
    if (type->op != SpvOpTypeInt)
        return false;
    *value = def->count > 0 ? def->operands[0] : 0;
    *value |= def->count > 1 ? (uint64_t)def->operands[1] << 32 : 0;
    if (type->operands[0] < 32)
        *value &= (1U << type->operands[0]) - 1;
    return true;
}

uint32_t ir_widest_scalar(const struct ir_module *module, const struct ir_inst *type)
{
    return module->ids.items[type->id].widest_scalar;
}

static bool takes_two_integers(uint32_t op)
{
    switch (op) {
    case SpvOpIAdd:
    case SpvOpISub:
    case SpvOpIMul:
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        return true;
    default:
        return (op >= SpvOpIEqual && op <= SpvOpSLessThanEqual) ||
               (op >= SpvOpShiftRightLogical && op <= SpvOpBitwiseAnd);
    }
}

static void require_type(const struct ir_module *module, const struct ir_inst *user, ir_id id)
{
    const struct grammar_opcode *info = grammar_opcode(ir_def(module, id)->op);
    if (info->group != CLASS_TYPE_DECLARATION && strncmp(info->name, "OpType", strlen("OpType")) != 0)
        ir_malformed(module, user, "%%%u is used as a type", id);
}

static void check_parts(const struct ir_module *module, const struct ir_inst *type)
{
    if (type->op == SpvOpTypePointer)
        require_type(module, type, type->operands[1]);
    else if (ir_is_array_type(type) || ir_scalar_type(module, (struct ir_inst *)type) != type)
        require_type(module, type, type->operands[0]);
    for (uint32_t i = 0; type->op == SpvOpTypeStruct && i < type->count; i++)
        require_type(module, type, type->operands[i]);
}

void ir_check_types(const struct ir_module *module, const struct ir_inst *inst)
{
    if (!inst->type) {
        check_parts(module, inst);
        return;
    }
    require_type(module, inst, inst->type);
    if (!takes_two_integers(inst->op))
        return;
    struct ir_inst *left = ir_type_of(module, inst->operands[0]);
    struct ir_inst *right = ir_type_of(module, inst->operands[1]);
    if (left->op != right->op || ir_scalar_type(module, left)->op != SpvOpTypeInt ||
        ir_scalar_type(module, right)->op != SpvOpTypeInt)
        ir_malformed(module, inst, "its operands are not integers of one shape");
}

/* ---- The table of shared types and constants ---- */

/* Returns the equal instruction, or NULL and the key that is free for it. */
static struct ir_inst *find_equal(const struct ir_module *module, const struct ir_inst *wanted, uint64_t *key)
{
    size_t size = wanted->count * sizeof *wanted->operands;
    for (*key = hash_bytes(wanted->operands, size, (uint64_t)wanted->type << 16 | wanted->op);; ++*key) {
        struct ir_inst *found = map_get(&module->interned, *key);
        if (!found || (found->op == wanted->op && found->type == wanted->type && found->count == wanted->count &&
                       (size == 0 || memcmp(found->operands, wanted->operands, size) == 0)))
            return found;
    }
}

static bool may_be_shared(const struct ir_module *module, const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpTypeVoid:
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector:
    case SpvOpTypeFunction:
        return true;
    case SpvOpTypePointer:
    case SpvOpTypeUntypedPointerKHR:
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstantNull:
    case SpvOpConstantComposite:
        return !ir_decorations(module, inst->id, IR_WHOLE);
    default:
        return false;
    }
}

static void find_pointer_traits(struct ir_id_info *info, const struct ir_inst *pointer)
{
    if (pointer->count && pointer->operands[0] == SpvStorageClassPhysicalStorageBuffer) {
        info->traits |= IR_HOLDS_ADDRESS;
        info->widest_scalar = sizeof(uint64_t);
    }
}

static void inherit_traits(struct ir_inst *type, ir_id *part_id, void *data)
{
    struct ir_module *module = data;
    const struct ir_inst *part = ir_find(module, *part_id);
    if (!part)
        return;
    struct ir_id_info *whole = &module->ids.items[type->id];
    if (ir_is_pointer_type(part)) { /* It may be declared further down. */
        find_pointer_traits(whole, part);
        return;
    }
    /* With this, and the limit on nesting, walking down a type always ends. */
    if (type->offset && part->offset >= type->offset)
        ir_malformed(module, type, "%%%u is used before it is defined", part->id);
    const struct ir_id_info *inner = &module->ids.items[part->id];
    whole->traits |= inner->traits;
    whole->widest_scalar = MAX(whole->widest_scalar, inner->widest_scalar);
    whole->nesting = MAX(whole->nesting, inner->nesting + 1);
    if (whole->nesting > IR_MAX_NESTING)
        ir_unsupported(module, type, "types are nested more than %d deep", IR_MAX_NESTING);
}

static bool is_plain_data(const struct ir_inst *type)
{
    switch (type->op) {
    case SpvOpTypeBool:
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
    case SpvOpTypeStruct:
    case SpvOpTypeVectorIdEXT:
    case SpvOpTypeCooperativeMatrixKHR:
    case SpvOpTypeCooperativeMatrixNV:
        return true;
    default:
        return false;
    }
}

static void find_traits(struct ir_module *module, struct ir_inst *type)
{
    struct ir_id_info *info = &module->ids.items[type->id];
    if (ir_is_pointer_type(type)) {
        find_pointer_traits(info, type);
    } else if (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) {
        uint32_t width = type->operands[0];
        if (width == 0 || width > 64)
            ir_unsupported(module, type, "a number has %u bits; 1 to 64 are supported", width);
        info->widest_scalar = (uint8_t)((width + 7) / 8);
        if (type->op == SpvOpTypeInt)
            info->traits = (width == 8 ? IR_HOLDS_INT8 : 0) | (width == 16 ? IR_HOLDS_INT16 : 0);
        else if (type->count == 1) /* Other encodings come with their own capability. */
            info->traits = width == 16 ? IR_HOLDS_FLOAT16 : 0;
    } else {
        ir_visit_ids(module, type, inherit_traits, module);
        info->traits |=
            (type->op == SpvOpTypeVector ? IR_HOLDS_VECTOR : 0) | (is_plain_data(type) ? 0 : IR_HOLDS_OPAQUE);
    }
}

void ir_index_global(struct ir_module *module, struct ir_inst *inst)
{
    if (grammar_opcode(inst->op)->group == CLASS_TYPE_DECLARATION)
        find_traits(module, inst);
    uint64_t key;
    if (!inst->block && may_be_shared(module, inst) && !find_equal(module, inst, &key))
        map_put(&module->interned, key, inst);
}

ir_id ir_add_global(struct ir_module *module, SpvOp op, ir_id type, const uint32_t *operands, size_t count)
{
    struct ir_inst *inst = ir_new_inst(module, op, type, ir_new_id(module), operands, count);
    /* Tools that fold specialization expressions reuse any equal scalar, wherever it stands, so those come early. */
    bool is_scalar = op == SpvOpConstant || op == SpvOpConstantTrue || op == SpvOpConstantFalse;
    ir_insert_before(is_scalar ? ir_def(module, type)->next : &module->markers[IR_GLOBALS + 1], inst);
    if (!type)
        find_traits(module, inst);
    return inst->id;
}

ir_id ir_intern(struct ir_module *module, SpvOp op, ir_id type, const uint32_t *operands, size_t count)
{
    uint64_t key;
    struct ir_inst wanted = {.op = op, .type = type, .operands = (uint32_t *)operands, .count = (uint16_t)count};
    const struct ir_inst *found = find_equal(module, &wanted, &key);
    if (found)
        return found->id;
    ir_id id = ir_add_global(module, op, type, operands, count);
    map_put(&module->interned, key, ir_def(module, id));
    return id;
}

ir_id ir_type_void(struct ir_module *module)
{
    return ir_intern(module, SpvOpTypeVoid, 0, NULL, 0);
}

ir_id ir_type_bool(struct ir_module *module)
{
    if (!module->bool_type)
        module->bool_type = ir_intern(module, SpvOpTypeBool, 0, NULL, 0);
    return module->bool_type;
}

ir_id ir_type_uint(struct ir_module *module)
{
    if (!module->uint_type)
        module->uint_type = ir_intern(module, SpvOpTypeInt, 0, IR_WORDS(32, 0));
    return module->uint_type;
}

ir_id ir_type_float(struct ir_module *module)
{
    return ir_intern(module, SpvOpTypeFloat, 0, IR_WORDS(32));
}

ir_id ir_type_vector(struct ir_module *module, ir_id component, uint32_t count)
{
    return count == 1 ? component : ir_intern(module, SpvOpTypeVector, 0, IR_WORDS(component, count));
}

ir_id ir_type_uvec(struct ir_module *module, uint32_t count)
{
    return ir_type_vector(module, ir_type_uint(module), count);
}

ir_id ir_type_pointer(struct ir_module *module, SpvStorageClass storage, ir_id pointee)
{
    return ir_intern(module, SpvOpTypePointer, 0, IR_WORDS(storage, pointee));
}

ir_id ir_uint(struct ir_module *module, uint32_t value)
{
    ir_id *known = value < COUNT_OF(module->small_uints) ? &module->small_uints[value] : &(ir_id){0};
    if (!*known)
        *known = ir_intern(module, SpvOpConstant, ir_type_uint(module), &value, 1);
    return *known;
}

ir_id ir_bool(struct ir_module *module, bool value)
{
    if (!module->bools[value])
        module->bools[value] =
            ir_intern(module, value ? SpvOpConstantTrue : SpvOpConstantFalse, ir_type_bool(module), NULL, 0);
    return module->bools[value];
}

ir_id ir_null(struct ir_module *module, ir_id type)
{
    return ir_intern(module, SpvOpConstantNull, type, NULL, 0);
}

ir_id ir_constant(struct ir_module *module, ir_id type, uint64_t bits)
{
    const struct ir_inst *def = ir_def(module, type);
    if (def->op == SpvOpTypeVector) {
        uint32_t count = ir_component_count(module, def);
        ir_id components[MAX_COMPONENTS];
        components[0] = ir_constant(module, def->operands[0], bits);
        for (uint32_t i = 1; i < count; i++)
            components[i] = components[0];
        return ir_intern(module, SpvOpConstantComposite, type, components, count);
    }
    if (def->op == SpvOpTypeBool)
        return ir_bool(module, bits != 0);
    if (!ir_is_scalar_type(def))
        ir_malformed(module, def, "%%%u is used as the type of a number", type);

    uint32_t width = def->operands[0];
    uint32_t words[] = {(uint32_t)bits, (uint32_t)(bits >> 32)};
    if (width < 32) {
        /* The unused bits repeat the sign of a signed integer, and are otherwise zero. */
        bool negative = def->op == SpvOpTypeInt && def->operands[1] && (bits >> (width - 1) & 1);
        words[0] = negative ? words[0] | ~0U << width : words[0] & ~(~0U << width);
    }
    return ir_intern(module, SpvOpConstant, type, words, width > 32 ? 2 : 1);
}

bool ir_is_storage_only(const struct ir_module *module, struct ir_inst *type)
{
    uint8_t traits = module->ids.items[type->id].traits;
    return ((traits & IR_HOLDS_INT8) && !ir_has_capability(module, SpvCapabilityInt8)) ||
           ((traits & IR_HOLDS_INT16) && !ir_has_capability(module, SpvCapabilityInt16)) ||
           ((traits & IR_HOLDS_FLOAT16) && !ir_has_capability(module, SpvCapabilityFloat16));
}
