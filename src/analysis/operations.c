#include "analysis/operations.h"

#include "spirv/types.h"

#include <spirv/unified1/GLSL.std.450.h>

struct operand_span pure_inputs(const struct ir_module *module, const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpCompositeExtract:
    case SpvOpArrayLength:
        return (struct operand_span){0, 1};
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle:
        return (struct operand_span){0, 2};
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        return (struct operand_span){0, inst->count};
    case SpvOpExtInst:
        if (ir_is_extended(module, inst, "GLSL.std.450") && inst->operands[1] < GLSLstd450InterpolateAtCentroid)
            return (struct operand_span){2, inst->count};
        return (struct operand_span){0};
    default:
        break;
    }
    const struct grammar_opcode *info = grammar_opcode(inst->op);
    if (!info)
        return (struct operand_span){0};
    bool is_pure = info->group == CLASS_ARITHMETIC || info->group == CLASS_BIT || info->group == CLASS_CONVERSION ||
                   info->group == CLASS_COMPOSITE || info->group == CLASS_RELATIONAL_AND_LOGICAL;
    for (uint32_t i = 0; is_pure && i < info->operand_count; i++)
        is_pure = grammar_kinds[info->operands[i].kind].category == CATEGORY_ID;
    return (struct operand_span){0, is_pure ? inst->count : 0};
}

bool mixes_components(const struct ir_module *module, const struct ir_inst *inst)
{
    uint32_t number = ir_is_extended(module, inst, "GLSL.std.450") ? inst->operands[1] : 0;
    return number == GLSLstd450MatrixInverse || (number >= GLSLstd450Cross && number <= GLSLstd450Refract) ||
           (inst->op >= SpvOpVectorTimesMatrix && inst->op <= SpvOpOuterProduct) || inst->op == SpvOpTranspose;
}

bool is_plain_load(const struct ir_inst *load)
{
    return load->count < 2 || !(load->operands[1] & ~(SpvMemoryAccessAlignedMask | SpvMemoryAccessNontemporalMask));
}

bool is_invocation_memory(const struct pointer *pointer)
{
    return pointer->storage == SpvStorageClassFunction || pointer->storage == SpvStorageClassPrivate;
}

bool is_constant_memory(const struct ir_module *module, const struct pointer *pointer)
{
    if (pointer->storage != SpvStorageClassUniform || pointer->origin != ORIGIN_VARIABLE)
        return pointer->storage == SpvStorageClassPushConstant;
    const struct ir_inst *type = ir_pointee_type(module, pointer->root->id);
    if (type && ir_is_array_type(type))
        type = ir_operand_def(module, type, 0);
    return type && !ir_decoration(module, type->id, IR_WHOLE, SpvDecorationBufferBlock);
}

bool ordering_of(uint32_t op, struct ordering *ordering)
{
    if (op < SpvOpUGreaterThan || op > SpvOpSLessThanEqual)
        return false;
    uint32_t bits = op - SpvOpUGreaterThan; /* The eight are numbered in this pattern. */
    *ordering = (struct ordering){.is_signed = bits & 1, .below = bits & 4, .strict = !(bits & 2)};
    return true;
}

bool ends_invocation(uint32_t op)
{
    switch (op) {
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpIgnoreIntersectionNV:
    case SpvOpTerminateRayKHR:
    case SpvOpTerminateRayNV:
    case SpvOpReportIntersectionKHR: /* It does not return if the any-hit shader ends the ray. */
    case SpvOpEmitMeshTasksEXT:
    case SpvOpAbortKHR:
        return true;
    default:
        return false;
    }
}

bool ends_stores(uint32_t op)
{
    return ends_invocation(op) || op == SpvOpDemoteToHelperInvocation;
}

SpvScope execution_scope(const struct constants *constants, const struct ir_inst *inst)
{
    uint64_t scope = SpvScopeInvocation;
    if (inst->op == SpvOpControlBarrier)
        constant_value(constants, inst->operands[0], &scope);
    else if (inst->op == SpvOpTypeCooperativeMatrixKHR || inst->op == SpvOpTypeCooperativeMatrixNV)
        constant_value(constants, inst->operands[1], &scope);
    return (SpvScope)scope;
}

bool joins_workgroup(const struct constants *constants, const struct ir_module *module, const struct ir_inst *inst)
{
    if (inst->op == SpvOpCooperativeMatrixMulAddKHR)
        inst = ir_def(module, inst->type);
    return execution_scope(constants, inst) == SpvScopeWorkgroup;
}

bool never_branches_to(const struct constants *constants, const struct ir_inst *terminator, const struct ir_block *to)
{
    uint64_t holds;
    return terminator->op == SpvOpBranchConditional && constant_value(constants, terminator->operands[0], &holds) &&
           terminator->operands[holds ? 1 : 2] != to->label->id;
}
