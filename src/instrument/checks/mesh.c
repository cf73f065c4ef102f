/* mesh-output: a mesh shader stays within the counts that it declares and sets, and a task shader within the device's.
 * The instructions that set counts take them from a workgroup's first invocation, so the others' are no fault. */
#include "instrument/checks/checks.h"

#include "analysis/workgroup_uniform.h"
#include "instrument/emit/guard.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/numbers.h"

#define VUID(tail) "VUID-RuntimeSpirv-" tail

/* In the order of OpSetMeshOutputsEXT's operands. */
enum output {
    VERTICES,
    PRIMITIVES,
    OUTPUT_KINDS
};

struct mesh_check {
    struct pass *pass;
    /* Variables with the counts that were set, or those declared while the invocation cannot know them. */
    ir_id counts[OUTPUT_KINDS];
};

static void report(struct pass *pass, struct ir_builder *b, struct fault fault, ir_id index, ir_id limit)
{
    fault.site.kind = SPVSAN_KIND_MESH_OUTPUT;
    fault.site.flags |= index ? SITE_HAS_INDEX : 0;
    fault.operands[OPERAND_INDEX] = index;
    fault.operands[OPERAND_LIMIT] = limit;
    report_fault(pass, b, &fault);
}

static ir_id load_declared(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    const struct ir_inst *mode = ir_execution_mode(pass->module, hoist_entry_point(pass),
                                                   arguments[0] == VERTICES ? SpvExecutionModeOutputVertices
                                                                            : SpvExecutionModeOutputPrimitivesEXT);
    return ir_imm(b, mode ? ir_operand(pass->module, mode, 2) : UINT32_MAX);
}

static ir_id declared(struct pass *pass, struct ir_builder *b, enum output output)
{
    return hoisted(pass, b, ir_type_uint(pass->module), load_declared, output);
}

static void start_as_declared(struct pass *pass, struct ir_builder *b, const uint32_t arguments[HOIST_ARGUMENTS])
{
    ir_store(b, arguments[1], declared(pass, b, arguments[0]));
}

static ir_id count_variable(struct mesh_check *check, struct ir_builder *b, enum output output)
{
    if (!check->counts[output])
        check->counts[output] = pass_add_private(check->pass, ir_type_uint(b->module));
    hoist_action(check->pass, b, start_as_declared, (uint32_t[HOIST_ARGUMENTS]){output, check->counts[output]});
    return check->counts[output];
}

static ir_id is_first_invocation(struct pass *pass, struct ir_builder *b)
{
    return ir_ieq_imm(b, hoisted_built_in(pass, b, SpvBuiltInLocalInvocationIndex, 1), 0);
}

/* Reports a count above its limit, and returns it clamped. */
static ir_id clamp_count(struct pass *pass, struct ir_builder *b, const struct ir_inst *inst, struct site site,
                         ir_id count, ir_id limit)
{
    ir_id is_above = ir_ugt(b, count, limit);
    if (!ir_is_false(pass->module, is_above))
        report(pass, b, (struct fault){inst, site, ir_and(b, is_above, is_first_invocation(pass, b))}, count, limit);
    return ir_select(b, is_above, limit, count);
}

static void check_output_counts(struct mesh_check *check, struct ir_builder *b, struct ir_inst *inst)
{
    static const struct site sites[OUTPUT_KINDS] = {
        {.message = "{2} vertices are set, but the shader declares at most {3}", .vuid = VUID("MeshEXT-07332")},
        {.message = "{2} primitives are set, but the shader declares at most {3}", .vuid = VUID("MeshEXT-07333")},
    };
    struct pass *pass = check->pass;
    for (enum output output = 0; output < OUTPUT_KINDS; output++) {
        ir_id count = pass_index(pass, b, inst->operands[output]);
        ir_id limit = declared(pass, b, output);
        ir_id is_known = is_workgroup_uniform(pass->module, pass->ranges, inst->operands[output])
                             ? ir_true(b)
                             : is_first_invocation(pass, b);
        ir_id variable = count_variable(check, b, output);
        ir_store(b, variable, ir_select(b, is_known, count, limit));
        inst->operands[output] = clamp_count(pass, b, inst, sites[output], count, limit);
    }
}

static void check_task_counts(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    static const char *const vuids[] = {VUID("TaskEXT-07299"), VUID("TaskEXT-07300"), VUID("TaskEXT-07301")};
    const spvsan_device_limits *limits = &pass->params.limits;
    if (!limits->mesh_group_total) {
        pass_note_blind_spot(pass, inst, "a task shader's counts are not checked without the device's limits");
        return;
    }
    ir_id *counts = inst->operands;
    struct site site = {.message = "{2} mesh workgroups are emitted along one axis, but the device's limit is {3}"};
    for (size_t axis = 0; axis < 3; axis++) {
        site.vuid = vuids[axis];
        ir_id count = pass_index(pass, b, counts[axis]);
        counts[axis] = clamp_count(pass, b, inst, site, count, ir_imm(b, limits->mesh_group_counts[axis]));
    }

    ir_id total = ir_imm(b, limits->mesh_group_total);
    ir_id is_above = product_exceeds(b, counts, total);
    site = (struct site){.message = "{0} x {1} x {2} mesh workgroups are emitted, but the device's limit is {3}",
                         .kind = SPVSAN_KIND_MESH_OUTPUT,
                         .vuid = VUID("TaskEXT-07302")};
    ir_id when = ir_and(b, is_above, is_first_invocation(pass, b));
    report_fault(pass, b, &(struct fault){inst, site, when, .operands = {counts[0], counts[1], counts[2], total}});
    counts[0] = ir_select(b, is_above, ir_umin(b, counts[0], total), counts[0]);
    for (size_t axis = 1; axis < 3; axis++)
        counts[axis] = ir_select(b, is_above, ir_imm(b, 1), counts[axis]);
}

/* The rules of one of the built-in arrays of primitives. */
static const struct index_array {
    SpvBuiltIn built_in;
    const char *element_vuid;
    const char *value_vuid;
} index_arrays[] = {
#define INDEX_ARRAY(name, element, value)                                                                              \
    {                                                                                                                  \
        SpvBuiltIn##name, "VUID-" #name "-" #name "-" #element, "VUID-" #name "-" #name "-" #value                     \
    }
    INDEX_ARRAY(PrimitivePointIndicesEXT, 07045, 12335),
    INDEX_ARRAY(PrimitiveLineIndicesEXT, 07051, 12336),
    INDEX_ARRAY(PrimitiveTriangleIndicesEXT, 07057, 12337),
};

static const struct index_array *index_array_of(const struct ir_module *module, ir_id variable)
{
    for (size_t i = 0; i < COUNT_OF(index_arrays); i++) {
        if (ir_decoration_value(module, variable, IR_WHOLE, SpvDecorationBuiltIn, 0) == index_arrays[i].built_in)
            return &index_arrays[i];
    }
    return NULL;
}

static bool is_per_primitive(const struct ir_module *module, ir_id variable)
{
    const struct ir_inst *element = ir_operand_def(module, ir_pointee_type(module, variable), 0);
    for (uint32_t member = 0; element->op == SpvOpTypeStruct && member < element->count; member++) {
        if (ir_decoration(module, element->id, member, SpvDecorationPerPrimitiveEXT))
            return true;
    }
    return ir_decoration(module, variable, IR_WHOLE, SpvDecorationPerPrimitiveEXT);
}

/* A primitive that was dropped would be undefined, so a bad one is made of vertex 0 instead. */
static void check_vertex_numbers(struct mesh_check *check, struct ir_inst *store, const char *vuid)
{
    struct pass *pass = check->pass;
    struct ir_builder b = ir_before(pass->module, store);
    ir_id *value = &store->operands[1];
    const struct ir_inst *type = ir_type_of(pass->module, *value);
    ir_id highest = ir_to_index(&b, ir_component(&b, *value, 0));
    for (uint32_t i = 1; i < ir_component_count(pass->module, type); i++)
        highest = ir_umax(&b, highest, ir_to_index(&b, ir_component(&b, *value, i)));

    ir_id count = ir_load(&b, count_variable(check, &b, VERTICES));
    struct site site = {.message = "a primitive uses vertex {2}, but the vertex count is {3}", .vuid = vuid};
    ir_id is_bad = ir_uge(&b, highest, count);
    report(pass, &b, (struct fault){store, site, is_bad}, highest, count);
    is_bad = ir_or(&b, is_bad, ir_uge(&b, highest, declared(pass, &b, VERTICES)));
    *value = ir_select(&b, is_bad, ir_null(pass->module, type->id), *value);
}

/* The counts that were set are the lengths of the output arrays. */
static void check_output_store(struct mesh_check *check, const struct access *access)
{
    struct pass *pass = check->pass;
    const struct index_step *step = access->pointer->steps;
    while (step && step->outer)
        step = step->outer;
    if (!step || !step->length || access->pointer->origin != ORIGIN_VARIABLE) {
        pass_note_blind_spot(pass, access->inst,
                             "a mesh output that is written whole or through a parameter is not compared with the "
                             "count that was set");
        return;
    }
    ir_id variable = access->pointer->root->id;
    const struct index_array *array = index_array_of(pass->module, variable);
    enum output output = array || is_per_primitive(pass->module, variable) ? PRIMITIVES : VERTICES;
    struct site site = {.variable = variable,
                        .flags = SITE_WRITES,
                        .message = "index {2} into {name} is out of range for a vertex count of {3}"};
    if (output == PRIMITIVES) {
        site.message = "index {2} into {name} is out of range for a primitive count of {3}";
        site.vuid = array ? array->element_vuid : VUID("MeshEXT-12333");
    }

    struct ir_builder b = ir_before(pass->module, access->inst);
    ir_id index = pass_index(pass, &b, step->index);
    ir_id count = ir_load(&b, count_variable(check, &b, output));
    ir_id is_past = ir_uge(&b, index, count);
    report(pass, &b, (struct fault){access->inst, site, is_past}, index, count);
    guard_instruction(pass, access->inst, is_past, ir_bool(pass->module, false));
    if (array)
        check_vertex_numbers(check, access->inst, array->value_vuid);
}

static void forbid_payload(struct pass *pass, struct ir_inst *inst)
{
    struct ir_builder b = ir_before(pass->module, inst);
    struct site site = {.message = "the task payload is used, but there is no task shader",
                        .vuid = VUID("MeshEXT-12380")};
    report(pass, &b, (struct fault){inst, site, ir_bool(pass->module, true)}, 0, 0);
    guard_instruction(pass, inst, ir_bool(pass->module, true), ir_bool(pass->module, false));
}

void check_meshes(struct pass *pass)
{
    if (!pass_checks(pass, SPVSAN_KIND_MESH_OUTPUT) || !ir_has_capability(pass->module, SpvCapabilityMeshShadingEXT))
        return;
    struct mesh_check check = {pass};
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        struct ir_builder b = ir_before(pass->module, inst);
        if (inst->op == SpvOpSetMeshOutputsEXT && pass_stages(pass, inst))
            check_output_counts(&check, &b, inst);
        else if (inst->op == SpvOpEmitMeshTasksEXT && pass_stages(pass, inst))
            check_task_counts(pass, &b, inst);
    }
    array_foreach(access, &pass->accesses) {
        SpvStorageClass storage = access->pointer->storage;
        if (pass_stages(pass, access->inst) != STAGE_BIT(SPVSAN_STAGE_MESH))
            continue;
        if (storage == SpvStorageClassOutput && access->inst->op == SpvOpStore)
            check_output_store(&check, access);
        else if (storage == SpvStorageClassTaskPayloadWorkgroupEXT && pass->params.pipeline & SPVSAN_PIPELINE_NO_TASK)
            forbid_payload(pass, access->inst);
    }
}
