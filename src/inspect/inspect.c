#include "analysis/calls.h"
#include "base/owner.h"
#include "inspect/inspector.h"
#include "spirv/disassemble.h"
#include "spirv/operands.h"
#include "spirv/types.h"

const char *inspect_scalar_name(const struct ir_module *module, const struct ir_inst *type)
{
    if (!ir_is_scalar_type(type))
        ir_malformed(module, type, "%%%u is used as a scalar type", type->id);
    if (type->op == SpvOpTypeInt)
        return ir_operand(module, type, 1) ? "int" : "uint";
    return type->op == SpvOpTypeFloat ? "float" : "bool";
}

struct use_marker {
    uint32_t *stages_by_id;
    uint32_t stages;
};

static void mark_use(struct ir_inst *inst, ir_id *id, void *data)
{
    (void)inst;
    struct use_marker *marker = data;
    marker->stages_by_id[*id] |= marker->stages;
}

static uint32_t *find_using_stages(struct ir_module *module)
{
    const struct call_graph *calls = call_graph_build(module);
    struct use_marker marker = {arena_new(module->arena, uint32_t, module->ids.count)};
    array_foreach(function, &module->functions) {
        marker.stages = calls->nodes[(*function)->index].stages & ~STAGE_BIT(SPVSAN_STAGE_NONE);
        ir_foreach_in_function(inst, *function)
            ir_visit_ids(module, inst, mark_use, &marker);
    }
    return marker.stages_by_id;
}

static void inspect_entry_points(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    spvsan_entry_point *entries = arena_new(module->arena, spvsan_entry_point, module->entry_points.count);
    for (size_t i = 0; i < module->entry_points.count; i++) {
        const struct ir_entry_point *entry = &module->entry_points.items[i];
        entries[i] = (spvsan_entry_point){entry->name, entry->stage};
        for (uint32_t axis = 0; axis < COUNT_OF(entries[i].workgroup_size); axis++)
            constant_workgroup_size(inspector->constants, entry, axis, &entries[i].workgroup_size[axis]);
    }
    inspector->reflection->entry_points = entries;
    inspector->reflection->entry_point_count = (uint32_t)module->entry_points.count;
}

static spvsan_spec_constant describe_constant(const struct inspector *inspector, const struct ir_inst *inst)
{
    const struct ir_module *module = inspector->module;
    const struct ir_inst *type = ir_def(module, inst->type);
    spvsan_spec_constant constant = {
        .name = ir_name(module, inst->id, IR_WHOLE),
        .id = ir_decoration_value(module, inst->id, IR_WHOLE, SpvDecorationSpecId, 0),
        .type = inspect_scalar_name(module, type),
        .bits = type->op == SpvOpTypeBool ? 32 : ir_operand(module, type, 0),
    };
    if (!constant_value(inspector->constants, inst->id, &constant.value))
        ir_unsupported(module, inst, "a specialization constant has %u bits", constant.bits);
    if (type->op == SpvOpTypeBool)
        constant.text = constant.value ? "true" : "false";
    else
        constant.text = ir_number_text(module, type, constant.value);
    return constant;
}

static int compare_constants(const void *left, const void *right)
{
    const spvsan_spec_constant *a = left;
    const spvsan_spec_constant *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

static void inspect_spec_constants(const struct inspector *inspector)
{
    const struct ir_module *module = inspector->module;
    ARRAY(spvsan_spec_constant) found = {0};
    ir_foreach_in_section(inst, module, IR_GLOBALS) {
        if (inst->type && ir_decoration(module, inst->id, IR_WHOLE, SpvDecorationSpecId))
            arena_push(module->arena, &found, describe_constant(inspector, inst));
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, compare_constants);
    inspector->reflection->spec_constants = found.items;
    inspector->reflection->spec_constant_count = (uint32_t)found.count;
}

static void inspect(struct arena *arena, const void *input, void *reflection)
{
    const spvsan_inspect_params *params = input;
    struct ir_module *module = ir_read(arena, params->words, params->word_count);
    struct inspector inspector = {
        .reflection = reflection,
        .module = module,
        .source = source_map_build(module),
        .constants = constants_fold(module, true, params->constants, params->constant_count),
        .stages = find_using_stages(module),
    };
    inspector.reflection->version = module->version;
    inspect_entry_points(&inspector);
    inspect_resources(&inspector);
    inspect_push_constants(&inspector);
    inspect_built_ins(&inspector);
    inspect_spec_constants(&inspector);
    inspect_atomics(&inspector);
}

spvsan_status spvsan_inspect(const spvsan_inspect_params *params, spvsan_reflection **reflection, spvsan_error *error)
{
    return owner_create(sizeof **reflection, inspect, params, reflection, error);
}

void spvsan_reflection_destroy(spvsan_reflection *reflection)
{
    owner_destroy(reflection);
}
