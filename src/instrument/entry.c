#include "instrument/entry.h"

#include "instrument/ballast.h"
#include "instrument/faults.h"
#include "instrument/flush.h"
#include "instrument/hoist.h"
#include "instrument/memory.h"
#include "instrument/root.h"
#include "spirv/grammar.h"

#include <string.h>

enum {
    MAX_ENTRY_POINTS = 1024 /* That are instrumented together. */
};

static bool is_wanted(const spvsan_instrument_params *params, const struct ir_entry_point *entry)
{
    return (!params->entry_point || strcmp(params->entry_point, entry->name) == 0) &&
           (!params->stage || params->stage == entry->stage);
}

static void remove_unused_modes(struct ir_module *module)
{
    struct map functions = {.arena = module->arena};
    array_foreach(entry, &module->entry_points)
        map_put(&functions, entry->inst->operands[1], entry);
    ir_foreach_in_section(inst, module, IR_EXECUTION_MODES) {
        if (inst->count && !map_get(&functions, inst->operands[0]))
            ir_unlink(inst);
    }
}

void entry_select(struct pass *pass)
{
    struct ir_module *module = pass->module;
    size_t kept = 0;
    array_foreach(entry, &module->entry_points) {
        if (!is_wanted(&pass->params, entry))
            ir_unlink(entry->inst);
        else if (entry->stage == SPVSAN_STAGE_NONE)
            ir_unsupported(module, entry->inst, "its execution model is none of Vulkan's stages");
        else
            module->entry_points.items[kept++] = *entry;
    }
    if (kept == 0 && module->entry_points.count == 0)
        ir_unsupported(module, NULL, "the module has no entry point");
    if (kept == 0)
        arena_fail(pass->arena, SPVSAN_ERROR_ARGUMENT, "the module has no entry point of that name and stage");
    if (kept > MAX_ENTRY_POINTS)
        ir_unsupported(module, NULL, "the module has %zu entry points; the limit is %d", kept, MAX_ENTRY_POINTS);
    module->entry_points.count = kept;
    remove_unused_modes(module);
}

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

ir_id entry_invocation(struct pass *pass, struct ir_builder *b)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 4), identify_invocation, 0);
}

ir_id entry_is_helper(struct pass *pass, struct ir_builder *b)
{
    struct ir_module *module = pass->module;
    if (ir_has_capability(module, SpvCapabilityDemoteToHelperInvocation))
        return ir_emit_words(b, SpvOpIsHelperInvocationEXT, ir_type_bool(module), NULL, 0);
    if (!pass->helper_variable) {
        ir_foreach_in_section(inst, module, IR_GLOBALS) {
            if (inst->op == SpvOpVariable && ir_decoration_value(module, inst->id, IR_WHOLE, SpvDecorationBuiltIn,
                                                                 SpvBuiltInMax) == SpvBuiltInHelperInvocation)
                pass->helper_variable = inst->id;
        }
    }
    if (!pass->helper_variable) {
        pass->helper_variable = ir_add_variable(module, SpvStorageClassInput, ir_type_bool(module));
        ir_decorate(module, pass->helper_variable, SpvDecorationBuiltIn, SpvBuiltInHelperInvocation);
    }
    array_foreach(entry, &module->entry_points) {
        if (entry->stage == SPVSAN_STAGE_FRAGMENT)
            ir_add_to_interface(module, entry, pass->helper_variable);
    }
    return ir_load(b, pass->helper_variable);
}

/* A helper's stores are dropped, so it stays out of the log's routine, which takes a stage of 0 for one. lavapipe also
 * ends a helper's loops early, which leaves garbage in the routine's addresses. */
static ir_id invocation_for_log(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    ir_id invocation = entry_invocation(pass, b);
    if (entry->stage != SPVSAN_STAGE_FRAGMENT)
        return invocation;
    return ir_select(b, entry_is_helper(pass, b), ir_null(pass->module, ir_type_uvec(pass->module, 4)), invocation);
}

static void retarget(struct ir_module *module, const struct ir_entry_point *entry, ir_id function)
{
    array_foreach(mode, &entry->function->modes) {
        struct ir_builder b = ir_before(module, *mode);
        ir_clone(&b, *mode)->operands[0] = function;
    }
    entry->inst->operands[1] = function;
}

static bool involves_neighbours(uint32_t op)
{
    uint32_t group = grammar_opcode(op)->group;
    return group == CLASS_DERIVATIVE || group == CLASS_NON_UNIFORM || group == CLASS_GROUP ||
           op == SpvOpImageQueryLod || strstr(ir_opcode_name(op), "ImplicitLod");
}

/* After a loop, lavapipe may take a uniform value from a helper, which left the loop before it had one. Checks make more
 * such values, so helpers sit out a shader that has no use for them. */
static void call_shader(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    bool skips_helpers = pass->params.runs_skipped_loads && entry->stage == SPVSAN_STAGE_FRAGMENT &&
                         !ir_has_opcode(pass->module, involves_neighbours);
    struct ir_if is_live = skips_helpers ? ir_push_unless(b, entry_is_helper(pass, b)) : (struct ir_if){0};
    ir_emit(b, SpvOpFunctionCall, ir_type_void(pass->module), entry->function->begin->id);
    if (skips_helpers)
        ir_pop_if(b, &is_live);
}

static void wrap(struct pass *pass, const struct ir_entry_point *entry, const struct flush *flush)
{
    struct ir_module *module = pass->module;
    struct ir_builder b = {module};
    const struct ir_function *wrapper = ir_add_function(&b, ir_type_void(module), NULL, 0, NULL);
    memory_set_command_record(pass, &b, root_load(pass, &b, entry));
    faults_clear(pass, &b);
    ballast_clear(pass, &b);
    hoist_begin_prologue(pass, &b, entry);
    if (flush->function)
        ir_store(&b, flush->invocation, invocation_for_log(pass, &b, entry));
    hoist_end_prologue(pass);
    call_shader(pass, &b, entry);
    if (flush->function)
        flush_call(&b, flush);
    retarget(module, entry, wrapper->begin->id);
}

void entry_wrap(struct pass *pass)
{
    struct ir_module *module = pass->module;
    struct flush flush = pass->faults->sites.count ? flush_add(pass) : (struct flush){0};
    array_foreach(entry, &module->entry_points)
        wrap(pass, entry, &flush);
    remove_unused_modes(module);
    if (module->version < IR_VERSION(1, 4))
        return;
    array_foreach(entry, &module->entry_points)
        ir_append_operands(module, entry->inst, pass->variables.items, pass->variables.count);
}
