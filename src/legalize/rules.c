#include "legalize/rules.h"

#include "analysis/calls.h"
#include "spirv/types.h"

#include <spirv/unified1/GLSL.std.450.h>

#define BIT(number) (1U << (number))
#define STAGE(name) STAGE_BIT(SPVSAN_STAGE_##name)
#define WORKGROUP_STAGES (STAGE(COMPUTE) | STAGE(TASK) | STAGE(MESH))
#define BARRIER_STAGES (WORKGROUP_STAGES | STAGE(TESS_CONTROL))
#define TRACING_STAGES (STAGE(RAY_GENERATION) | STAGE(CLOSEST_HIT) | STAGE(MISS))
#define BARRIER_STAGE_NAMES "a compute, task, mesh or tess-control stage"

enum {
    DERIVATIVE,
    WORKGROUP_EXECUTION,
    WORKGROUP_MEMORY,
    SUBGROUP_BARRIER,
    FRAGMENT_ONLY,
    GEOMETRY_ONLY,
    TASK_ONLY,
    MESH_ONLY,
    ANY_HIT_ONLY,
    INTERSECTION_ONLY,
    TRACE,
    CALL,
    RULE_COUNT
};

static const struct stage_rule rules[RULE_COUNT] = {
    [DERIVATIVE] = {STAGE(FRAGMENT),
                    "needs the fragment stage, or a compute, task or mesh stage with a derivative group"},
    [WORKGROUP_EXECUTION] = {BARRIER_STAGES, "with Workgroup execution scope needs " BARRIER_STAGE_NAMES,
                             "VUID-StandaloneSpirv-None-04637"},
    [WORKGROUP_MEMORY] = {BARRIER_STAGES, "with Workgroup memory scope needs " BARRIER_STAGE_NAMES,
                          "VUID-StandaloneSpirv-None-07321"},
    [SUBGROUP_BARRIER] = {BARRIER_STAGES, "needs SPIR-V 1.3, or " BARRIER_STAGE_NAMES},
    [FRAGMENT_ONLY] = {STAGE(FRAGMENT), "needs the fragment stage"},
    [GEOMETRY_ONLY] = {STAGE(GEOMETRY), "needs the geometry stage"},
    [TASK_ONLY] = {STAGE(TASK), "needs the task stage"},
    [MESH_ONLY] = {STAGE(MESH), "needs the mesh stage"},
    [ANY_HIT_ONLY] = {STAGE(ANY_HIT), "needs the any-hit stage"},
    [INTERSECTION_ONLY] = {STAGE(INTERSECTION), "needs the intersection stage"},
    [TRACE] = {TRACING_STAGES, "needs a ray-generation, closest-hit or miss stage"},
    [CALL] = {TRACING_STAGES | STAGE(CALLABLE), "needs a ray-generation, closest-hit, miss or callable stage"},
};

/* Those that may apply. `number` is an extended instruction's. */
static stage_rules rules_for_opcode(uint32_t op, uint32_t number)
{
    switch (op) {
    case SpvOpImageSampleImplicitLod:
    case SpvOpImageSampleDrefImplicitLod:
    case SpvOpImageSampleProjImplicitLod:
    case SpvOpImageSampleProjDrefImplicitLod:
    case SpvOpImageSparseSampleImplicitLod:
    case SpvOpImageSparseSampleDrefImplicitLod:
    case SpvOpImageSparseSampleProjImplicitLod:
    case SpvOpImageSparseSampleProjDrefImplicitLod:
    case SpvOpImageQueryLod:
        return BIT(DERIVATIVE);
    case SpvOpControlBarrier:
        return BIT(WORKGROUP_EXECUTION) | BIT(WORKGROUP_MEMORY) | BIT(SUBGROUP_BARRIER);
    case SpvOpMemoryBarrier:
        return BIT(WORKGROUP_MEMORY);
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation:
    case SpvOpIsHelperInvocationEXT:
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT:
    case SpvOpColorAttachmentReadEXT:
    case SpvOpDepthAttachmentReadEXT:
    case SpvOpStencilAttachmentReadEXT:
        return BIT(FRAGMENT_ONLY);
    case SpvOpExtInst:
        return number >= GLSLstd450InterpolateAtCentroid && number <= GLSLstd450InterpolateAtOffset ? BIT(FRAGMENT_ONLY)
                                                                                                    : 0;
    case SpvOpEmitVertex:
    case SpvOpEndPrimitive:
    case SpvOpEmitStreamVertex:
    case SpvOpEndStreamPrimitive:
        return BIT(GEOMETRY_ONLY);
    case SpvOpEmitMeshTasksEXT:
        return BIT(TASK_ONLY);
    case SpvOpSetMeshOutputsEXT:
        return BIT(MESH_ONLY);
    case SpvOpIgnoreIntersectionKHR:
    case SpvOpTerminateRayKHR:
        return BIT(ANY_HIT_ONLY);
    case SpvOpReportIntersectionKHR:
        return BIT(INTERSECTION_ONLY);
    case SpvOpTraceRayKHR:
        return BIT(TRACE);
    case SpvOpExecuteCallableKHR:
        return BIT(CALL);
    default:
        return grammar_opcode(op) && grammar_opcode(op)->group == CLASS_DERIVATIVE ? BIT(DERIVATIVE) : 0;
    }
}

static bool is_workgroup_scope(const struct ir_module *module, const struct ir_inst *inst, uint32_t operand)
{
    uint64_t scope;
    return ir_literal_value(module, ir_operand(module, inst, operand), &scope) && scope == SpvScopeWorkgroup;
}

stage_rules stage_rules_for(const struct ir_module *module, const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpControlBarrier:
        if (is_workgroup_scope(module, inst, 0))
            return BIT(WORKGROUP_EXECUTION);
        return is_workgroup_scope(module, inst, 1) ? BIT(WORKGROUP_MEMORY) : BIT(SUBGROUP_BARRIER);
    case SpvOpMemoryBarrier:
        return is_workgroup_scope(module, inst, 0) ? BIT(WORKGROUP_MEMORY) : 0;
    case SpvOpExtInst:
        return ir_is_extended(module, inst, "GLSL.std.450") ? rules_for_opcode(inst->op, inst->operands[1]) : 0;
    default:
        return rules_for_opcode(inst->op, 0);
    }
}

static stage_rules rules_against_stage(spvsan_stage stage)
{
    stage_rules against = 0;
    for (uint32_t rule = 0; rule < RULE_COUNT; rule++)
        against |= rules[rule].stages & STAGE_BIT(stage) ? 0 : BIT(rule);
    return against;
}

stage_rules stage_rules_against(const struct ir_module *module, const struct ir_entry_point *entry)
{
    if (entry->stage == SPVSAN_STAGE_NONE)
        return 0;
    stage_rules against = rules_against_stage(entry->stage);
    if (module->version >= IR_VERSION(1, 3))
        against &= ~BIT(SUBGROUP_BARRIER);
    if ((STAGE_BIT(entry->stage) & WORKGROUP_STAGES) &&
        (ir_execution_mode(module, entry, SpvExecutionModeDerivativeGroupQuadsKHR) ||
         ir_execution_mode(module, entry, SpvExecutionModeDerivativeGroupLinearKHR)))
        against &= ~BIT(DERIVATIVE);
    return against;
}

const struct stage_rule *stage_rule_in(stage_rules set)
{
    return &rules[lowest_bit(set)];
}

bool stage_rules_surely_hold(const uint32_t *words, size_t word_count, spvsan_stage stage)
{
    enum {
        EXTENDED_NUMBER_WORD = 4
    };
    if (word_count <= IR_HEADER_WORDS || words[0] != SpvMagicNumber)
        return false;
    stage_rules against = rules_against_stage(stage);
    for (size_t offset = IR_HEADER_WORDS, length; offset < word_count; offset += length) {
        length = words[offset] >> SpvWordCountShift;
        if (length == 0 || length > word_count - offset)
            return false;
        uint32_t number = length > EXTENDED_NUMBER_WORD ? words[offset + EXTENDED_NUMBER_WORD] : 0;
        if (rules_for_opcode(words[offset] & SpvOpCodeMask, number) & against)
            return false;
    }
    return true;
}
