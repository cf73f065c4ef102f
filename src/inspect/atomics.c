#include "inspect/inspector.h"
#include "spirv/disassemble.h"
#include "spirv/types.h"

#include <stdio.h>

static const char *feature_place(SpvStorageClass storage)
{
    if (storage == SpvStorageClassImage)
        return "Image";
    return storage == SpvStorageClassWorkgroup || storage == SpvStorageClassTaskPayloadWorkgroupEXT ? "Shared"
                                                                                                    : "Buffer";
}

static const char *feature_operation(uint32_t op)
{
    if (op == SpvOpAtomicFAddEXT)
        return "AtomicAdd";
    return op == SpvOpAtomicFMinEXT || op == SpvOpAtomicFMaxEXT ? "AtomicMinMax" : "Atomics";
}

/* Vulkan names these features by rule: shader, place, type, width, operation. */
static const char *feature_of(struct arena *arena, const spvsan_atomic *atomic, uint32_t op, SpvStorageClass storage,
                              bool is_float)
{
    if (atomic->components > 1)
        return "shaderFloat16VectorAtomics";
    if (!is_float && atomic->bits != 64)
        return NULL;
    char name[64];
    int length = snprintf(name, sizeof name, "shader%s%s%u%s", feature_place(storage), is_float ? "Float" : "Int",
                          atomic->bits, feature_operation(op));
    return arena_copy(arena, name, (size_t)length + 1, 1);
}

static spvsan_atomic describe_atomic(const struct inspector *inspector, const struct ir_inst *inst)
{
    enum {
        STORED_VALUE = 3
    };
    const struct ir_module *module = inspector->module;
    /* The value, unlike the pointer, always has a type. */
    struct ir_inst *type =
        inst->type ? ir_def(module, inst->type) : ir_type_of(module, ir_operand(module, inst, STORED_VALUE));
    const struct ir_inst *scalar = ir_scalar_type(module, type);
    SpvStorageClass storage = ir_storage_class(module, ir_operand(module, inst, 0));
    spvsan_atomic atomic = {
        .location = source_describe(inspector->source, inst->offset),
        .storage_class = ir_enumerant_text(module, KIND_STORAGE_CLASS, storage),
        .type = inspect_scalar_name(module, scalar),
        .bits = ir_operand(module, scalar, 0),
        .components = ir_component_count(module, type),
    };
    atomic.feature = feature_of(module->arena, &atomic, inst->op, storage, scalar->op == SpvOpTypeFloat);
    return atomic;
}

/* The flag instructions are for kernels only, and have no type of their own. */
static bool is_shader_atomic(uint32_t op)
{
    return grammar_opcode(op) && grammar_opcode(op)->group == CLASS_ATOMIC && op != SpvOpAtomicFlagTestAndSet &&
           op != SpvOpAtomicFlagClear;
}

void inspect_atomics(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    ARRAY(spvsan_atomic) found = {0};
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (is_shader_atomic(inst->op))
            arena_push(module->arena, &found, describe_atomic(inspector, inst));
    }
    inspector->reflection->atomics = found.items;
    inspector->reflection->atomic_count = (uint32_t)found.count;
}
