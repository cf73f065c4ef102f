#include "instrument/emit/invocation.h"

#include "instrument/emit/hoist.h"

struct helper_input {
    ir_id variable;
};
PASS_STATE(helper_input, 0)

/* As spvsan_log_record describes it. */
static ir_id identify_invocation(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    spvsan_stage stage = hoist_entry_point(pass)->stage;
    ir_id parts[4] = {0, 0, ir_imm(b, 0), ir_imm(b, stage)};
    ir_id vector = 0;
    switch (stage) {
    case SPVSAN_STAGE_VERTEX:
        parts[0] = hoisted_built_in(pass, b, SpvBuiltInVertexIndex, 1);
        parts[1] = hoisted_built_in(pass, b, SpvBuiltInInstanceIndex, 1);
        break;
    case SPVSAN_STAGE_TESS_CONTROL:
    case SPVSAN_STAGE_GEOMETRY:
        parts[0] = hoisted_built_in(pass, b, SpvBuiltInPrimitiveId, 1);
        parts[1] = hoisted_built_in(pass, b, SpvBuiltInInvocationId, 1);
        break;
    case SPVSAN_STAGE_TESS_EVALUATION:
        parts[0] = hoisted_built_in(pass, b, SpvBuiltInPrimitiveId, 1);
        vector = hoisted_built_in(pass, b, SpvBuiltInTessCoord, 3);
        parts[1] = ir_component(b, vector, 0);
        parts[2] = ir_component(b, vector, 1);
        break;
    case SPVSAN_STAGE_FRAGMENT:
        vector = hoisted_built_in(pass, b, SpvBuiltInFragCoord, 4);
        parts[0] = ir_component(b, vector, 0);
        parts[1] = ir_component(b, vector, 1);
        break;
    default:
        vector = hoisted_built_in(pass, b,
                                  stage <= SPVSAN_STAGE_MESH ? SpvBuiltInGlobalInvocationId : SpvBuiltInLaunchIdKHR, 3);
        return ir_emit(b, SpvOpCompositeConstruct, ir_type_uvec(pass->module, 4), vector, parts[3]);
    }
    return ir_uvec_of(b, parts, 4);
}

ir_id invocation_identity(struct pass *pass, struct ir_builder *b)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 4), identify_invocation, 0);
}

ir_id invocation_is_helper(struct pass *pass, struct ir_builder *b)
{
    struct ir_module *module = pass->module;
    if (ir_has_capability(module, SpvCapabilityDemoteToHelperInvocation))
        return ir_emit_words(b, SpvOpIsHelperInvocationEXT, ir_type_bool(module), NULL, 0);
    ir_id *variable = &helper_input_of(pass)->variable;
    if (!*variable) {
        ir_foreach_in_section(inst, module, IR_GLOBALS) {
            if (inst->op == SpvOpVariable && ir_decoration_value(module, inst->id, IR_WHOLE, SpvDecorationBuiltIn,
                                                                 SpvBuiltInMax) == SpvBuiltInHelperInvocation)
                *variable = inst->id;
        }
    }
    if (!*variable) {
        *variable = ir_add_variable(module, SpvStorageClassInput, ir_type_bool(module));
        ir_decorate(module, *variable, SpvDecorationBuiltIn, SpvBuiltInHelperInvocation);
    }
    array_foreach(entry, &module->entry_points) {
        if (entry->stage == SPVSAN_STAGE_FRAGMENT)
            ir_add_to_interface(module, entry, *variable);
    }
    return ir_load(b, *variable);
}
