#include "instrument/emit/invocation.h"

#include "instrument/emit/hoist.h"
#include "instrument/quirks/quirks.h"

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

static ir_id load_varying_zero(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    (void)arguments;
    ir_id identity = invocation_identity(pass, b);
    ir_id varying = ir_component(b, identity, 0);
    varying = ir_ixor(b, varying, ir_component(b, identity, 1));
    return ir_iand(b, varying, ir_iand_imm(b, ir_component(b, memory_command_record(pass, b), 0), 1));
}

ir_id invocation_vary(struct pass *pass, struct ir_builder *b, ir_id value)
{
    if (!has_quirk(pass, SPVSAN_QUIRK_RUNS_SKIPPED_LOADS) || hoist_entry_point(pass))
        return value;
    return ir_ior(b, value, hoisted(pass, b, ir_type_uint(b->module), load_varying_zero, 0));
}

void invocation_vary_addresses(struct pass *pass)
{
    bool has_skipped_lanes = false;
    array_foreach(entry, &pass->module->entry_points)
        has_skipped_lanes |= skips_helpers(pass, entry);
    if (!has_skipped_lanes)
        return;
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (inst->op != SpvOpLoad || !inst->block || inst->block->function->index >= pass->calls->count ||
            !flow_of(pass->flow, inst->block)->order ||
            pass->calls->nodes[inst->block->function->index].stages != STAGE_BIT(SPVSAN_STAGE_FRAGMENT) ||
            ir_storage_class(pass->module, inst->operands[0]) != SpvStorageClassPhysicalStorageBuffer)
            continue;
        struct ir_builder b = ir_before(pass->module, inst);
        ir_id address = ir_as_uvec(&b, inst->operands[0], 2);
        ir_id low = invocation_vary(pass, &b, ir_component(&b, address, 0));
        address = ir_emit(&b, SpvOpCompositeInsert, ir_type_uvec(b.module, 2), low, address, 0);
        inst->operands[0] = ir_emit(&b, SpvOpBitcast, ir_type_of(b.module, inst->operands[0])->id, address);
    }
}
