#include "instrument/entry.h"

#include "instrument/ballast.h"
#include "instrument/faults.h"
#include "instrument/flush.h"
#include "instrument/hoist.h"
#include "instrument/memory.h"
#include "instrument/root.h"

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
    ir_id parts[4] = {0, 0, ir_uint(pass->module, 0), ir_uint(pass->module, stage)};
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
    return ir_emit_words(b, SpvOpCompositeConstruct, ir_type_uvec(pass->module, 4), parts, 4);
}

ir_id entry_invocation(struct pass *pass, struct ir_builder *b)
{
    return hoisted(pass, b, ir_type_uvec(pass->module, 4), identify_invocation, 0);
}

static void retarget(struct ir_module *module, const struct ir_entry_point *entry, ir_id function)
{
    array_foreach(mode, &entry->function->modes) {
        struct ir_builder b = ir_before(module, *mode);
        ir_clone(&b, *mode)->operands[0] = function;
    }
    entry->inst->operands[1] = function;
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
        ir_store(&b, flush->invocation, entry_invocation(pass, &b));
    hoist_end_prologue(pass);
    ir_emit(&b, SpvOpFunctionCall, ir_type_void(module), entry->function->begin->id);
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
