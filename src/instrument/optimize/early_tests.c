#include "instrument/optimize/early_tests.h"
#include "instrument/emit/memory.h"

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

static bool is_discard(uint32_t op)
{
    return op == SpvOpKill || op == SpvOpTerminateInvocation || op == SpvOpDemoteToHelperInvocation;
}

static bool runs(const struct pass *pass, bool (*is_wanted)(uint32_t op))
{
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (is_wanted(inst->op) && pass_stages(pass, inst))
            return true;
    }
    return false;
}

static bool depends_on_late_tests(uint32_t op)
{
    return op == SpvOpBeginInvocationInterlockEXT || op == SpvOpDepthAttachmentReadEXT ||
           op == SpvOpStencilAttachmentReadEXT;
}

static bool has_effects(const struct pass *pass, uint32_t stages)
{
    array_foreach(access, &pass->accesses) {
        if (pass_stages(pass, access->inst) & stages && is_visible_outside(access))
            return true;
    }
    return false;
}

/* A cheaper shader gains less from an early test than further pipelines and draws would cost. */
static bool is_costly(const struct pass *pass)
{
    const uint32_t many_texels = 4;
    uint32_t texels = 0;
    array_foreach(access, &pass->accesses)
        texels += access->kind == ACCESS_SAMPLE || access->kind == ACCESS_TEXEL;
    const struct ir_module *module = pass->module;
    ir_foreach_in_section(inst, module, IR_FUNCTIONS) {
        if (inst->op == SpvOpLoopMerge && inst->offset)
            return true;
    }
    return texels >= many_texels;
}

void note_effects(struct pass *pass)
{
    pass->info->is_repeatable = !has_effects(pass, UINT32_MAX) && !memory_is_written(pass) &&
                                !pass->params.tracks_memory &&
                                !ir_has_capability(pass->module, SpvCapabilityTransformFeedback);
}

void keep_early_tests(struct pass *pass)
{
    struct ir_module *module = pass->module;
    if (!pass->params.early_fragment_tests || has_effects(pass, STAGE_BIT(SPVSAN_STAGE_FRAGMENT)) ||
        runs(pass, depends_on_late_tests))
        return;
    array_foreach(entry, &module->entry_points) {
        if (entry->stage != SPVSAN_STAGE_FRAGMENT || has_coverage_output(module, entry) ||
            ir_execution_mode(module, entry, SpvExecutionModeEarlyFragmentTests) ||
            ir_execution_mode(module, entry, SpvExecutionModeEarlyAndLateFragmentTestsAMD))
            continue;
        if (runs(pass, is_discard)) {
            pass->info->misses_early_tests = is_costly(pass);
            continue;
        }
        struct ir_builder b = ir_before(module, &module->markers[IR_EXECUTION_MODES + 1]);
        ir_emit(&b, SpvOpExecutionMode, 0, entry->function->begin->id, SpvExecutionModeEarlyFragmentTests);
        ir_index_mode(module, b.cursor->prev);
    }
}
