#include "analysis/pointer.h"

const struct pointer *pointer_of(const struct pointers *pointers, ir_id value)
{
    return value < pointers->bound ? pointers->by_id[value] : NULL;
}

struct ir_inst *pointer_variable(const struct pointer *pointer)
{
    if (pointer->origin == ORIGIN_JOIN)
        return pointer->join->unknown ? NULL : pointer->join->variable;
    return pointer->origin == ORIGIN_VARIABLE ? pointer->root : NULL;
}

enum heap heap_of_variable(const struct ir_module *module, const struct ir_inst *variable)
{
    uint32_t built_in = ir_decoration_value(module, variable->id, IR_WHOLE, SpvDecorationBuiltIn, SpvBuiltInMax);
    if (built_in == SpvBuiltInResourceHeapEXT)
        return HEAP_RESOURCES;
    return built_in == SpvBuiltInSamplerHeapEXT ? HEAP_SAMPLERS : HEAP_NONE;
}

const struct pointer *pointer_to_descriptor(const struct pointers *pointers, const struct pointer *pointer)
{
    return pointer->origin == ORIGIN_VARIABLE && pointer->root->op == SpvOpBufferPointerEXT
               ? pointer_of(pointers, pointer->root->operands[0])
               : pointer;
}

bool storage_has_descriptors(SpvStorageClass storage)
{
    return storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassStorageBuffer;
}
