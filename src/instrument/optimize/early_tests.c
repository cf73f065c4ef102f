#include "instrument/optimize/early_tests.h"

static bool is_visible_outside(const struct access *access)
{
    SpvStorageClass storage = access->pointer->storage;
    if (access->kind == ACCESS_TEXEL) /* An input attachment may be the depth that an early test would change. */
        return access->writes || access->place.type->operands[IMAGE_DIM] == SpvDimSubpassData;
    return access->writes && (storage_has_descriptors(storage) || storage == SpvStorageClassPhysicalStorageBuffer);
}

static bool decides_coverage(const struct ir_module *module, ir_id id, uint32_t member)
{
    uint32_t built_in = ir_decoration_value(module, id, member, SpvDecorationBuiltIn, SpvBuiltInMax);
    return built_in == SpvBuiltInFragDepth || built_in == SpvBuiltInFragStencilRefEXT ||
           built_in == SpvBuiltInSampleMask;
}

static bool has_coverage_output(const struct ir_module *module, const struct ir_entry_point *entry)
{
    for (uint32_t i = ir_interface_start(entry); i < entry->inst->count; i++) {
        ir_id variable = entry->inst->operands[i];
        if (ir_storage_class(module, variable) != SpvStorageClassOutput)
            continue;
        if (decides_coverage(module, variable, IR_WHOLE))
            return true;
        const struct ir_inst *type = ir_pointee_type(module, variable);
        for (uint32_t member = 0; type && type->op == SpvOpTypeStruct && member < type->count; member++) {
            if (decides_coverage(module, type->id, member))
                return true;
        }
    }
    return false;
}

static bool depends_on_late_tests(const struct ir_inst *inst)
{
    switch (inst->op) {
    case SpvOpKill:
    case SpvOpTerminateInvocation:
    case SpvOpDemoteToHelperInvocation:
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpDepthAttachmentReadEXT:
    case SpvOpStencilAttachmentReadEXT:
        return true;
    default:
        return false;
    }
}

static bool fragments_need_late_tests(const struct pass *pass)
{
    array_foreach(access, &pass->accesses) {
        if ((pass_stages(pass, access->inst) & STAGE_BIT(SPVSAN_STAGE_FRAGMENT)) && is_visible_outside(access))
            return true;
    }
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (depends_on_late_tests(inst) && pass_stages(pass, inst))
            return true;
    }
    return false;
}

void keep_early_tests(struct pass *pass)
{
    struct ir_module *module = pass->module;
    if (!pass->params.early_fragment_tests || fragments_need_late_tests(pass))
        return;
    array_foreach(entry, &module->entry_points) {
        if (entry->stage != SPVSAN_STAGE_FRAGMENT || has_coverage_output(module, entry) ||
            ir_execution_mode(module, entry, SpvExecutionModeEarlyFragmentTests) ||
            ir_execution_mode(module, entry, SpvExecutionModeEarlyAndLateFragmentTestsAMD))
            continue;
        struct ir_builder b = ir_before(module, &module->markers[IR_EXECUTION_MODES + 1]);
        ir_emit(&b, SpvOpExecutionMode, 0, entry->function->begin->id, SpvExecutionModeEarlyFragmentTests);
        ir_index_mode(module, b.cursor->prev);
    }
}
