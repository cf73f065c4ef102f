#include "instrument/entry.h"

#include "instrument/checks/checks.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/invocation.h"
#include "instrument/log/fault_sites.h"
#include "instrument/log/flush.h"
#include "instrument/quirks/guard_padding.h"
#include "instrument/quirks/quirks.h"
#include "instrument/resolve/root.h"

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

/* A helper's stores are dropped, so it stays out of the log's routine, which takes a stage of 0 for one. lavapipe also
 * ends a helper's loops early, which leaves garbage in the routine's addresses. */
static ir_id invocation_for_log(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    ir_id invocation = invocation_identity(pass, b);
    if (entry->stage != SPVSAN_STAGE_FRAGMENT)
        return invocation;
    return ir_select(b, invocation_is_helper(pass, b), ir_null(pass->module, ir_type_uvec(pass->module, 4)),
                     invocation);
}

static void retarget(struct ir_module *module, struct ir_entry_point *entry, struct ir_function *function)
{
    array_foreach(mode, &entry->function->modes) {
        struct ir_builder b = ir_before(module, *mode);
        ir_clone(&b, *mode)->operands[0] = function->begin->id;
    }
    entry->inst->operands[1] = function->begin->id;
    entry->function = function;
}

static void call_shader(struct pass *pass, struct ir_builder *b, const struct ir_entry_point *entry)
{
    struct ir_if is_live =
        skips_helpers(pass, entry) ? ir_push_unless(b, invocation_is_helper(pass, b)) : (struct ir_if){0};
    ir_emit(b, SpvOpFunctionCall, ir_type_void(pass->module), entry->function->begin->id);
    if (is_live.merge_label)
        ir_pop_if(b, &is_live);
}

static void wrap(struct pass *pass, struct ir_entry_point *entry, const struct flush *flush)
{
    struct ir_module *module = pass->module;
    struct ir_builder b = {module};
    struct ir_function *wrapper = ir_add_function(&b, ir_type_void(module), NULL, 0, NULL);
    ir_id record = root_load(pass, &b, entry);
    memory_set_command_record(pass, &b, record);
    fault_sites_clear(pass, &b);
    padding_clear(pass, &b, record);
    hoist_begin_prologue(pass, &b, entry);
    if (flush->function)
        ir_store(&b, flush->invocation, invocation_for_log(pass, &b, entry));
    hoist_end_prologue(pass);
    call_shader(pass, &b, entry);
    if (flush->function)
        flush_call(&b, flush);
    barriers_finish_invocation(pass, &b);
    retarget(module, entry, wrapper);
}

void entry_wrap(struct pass *pass)
{
    struct ir_module *module = pass->module;
    struct flush flush = pass_fault_sites(pass)->sites.count ? flush_add(pass) : (struct flush){0};
    pass->info->log_function = flush.function;
    array_foreach(entry, &module->entry_points)
        wrap(pass, entry, &flush);
    remove_unused_modes(module);
    if (module->version < IR_VERSION(1, 4))
        return;
    array_foreach(entry, &module->entry_points)
        ir_append_operands(module, entry->inst, pass->variables.items, pass->variables.count);
}
