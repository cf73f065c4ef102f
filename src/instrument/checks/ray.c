/* ray-parameter: the operands of traces, queries and hit objects. A faulty trace is skipped, which leaves a hit
 * object empty, and a faulty query misses. */
#include "instrument/checks/checks.h"

#include "instrument/emit/guard.h"
#include "instrument/emit/numbers.h"

/* In the order in which they are tested. Only the first that is broken is reported. */
enum ray_rule {
    RAY_NAN,
    RAY_INFINITE,
    RAY_NEGATIVE,
    RAY_INTERVAL,
    RAY_SKIPS_ALL,
    RAY_FACES,
    RAY_OPACITY,
    RAY_PIPELINE_SKIPS_BOXES,
    RAY_PIPELINE_SKIPS_TRIANGLES,
    RAY_TIME,
    RAY_RULE_COUNT
};

static const char *const messages[RAY_RULE_COUNT] = {
    [RAY_NAN] = "the ray's origin, direction or interval has a NaN",
    [RAY_INFINITE] = "the ray's origin or direction is infinite",
    [RAY_NEGATIVE] = "the ray's interval, from {2:f} to {3:f}, has a negative end",
    [RAY_INTERVAL] = "the ray's Tmin, {2:f}, is greater than its Tmax, {3:f}",
    [RAY_SKIPS_ALL] = "the ray's flags, {2:x}, skip both triangles and boxes",
    [RAY_FACES] = "the ray's flags, {2:x}, have more than one of SkipTriangles, CullFrontFacing and CullBackFacing",
    [RAY_OPACITY] = "the ray's flags, {2:x}, have more than one of Opaque, NoOpaque, CullOpaque and CullNoOpaque",
    [RAY_PIPELINE_SKIPS_BOXES] = "the ray's flags, {2:x}, skip triangles, and its pipeline skips boxes",
    [RAY_PIPELINE_SKIPS_TRIANGLES] = "the ray's flags, {2:x}, skip boxes, and its pipeline skips triangles",
    [RAY_TIME] = "the ray's time, {2:f}, is not between 0 and 1",
};

/* By rule. One that is NULL does not apply. */
typedef const char *const vuid_list[RAY_RULE_COUNT];
#define VUID(tail) "VUID-RuntimeSpirv-" tail
#define QUERY(number) VUID("OpRayQueryInitializeKHR-" #number)
#define TRACE(number) VUID("OpTraceRayKHR-" #number)
#define MOTION(number) VUID("OpTraceRayMotionNV-" #number)
#define OBJECT(number) VUID("OpHitObjectTraceRayEXT-" #number)
#define NV(number) VUID("OpHitObjectTraceRayNV-" #number)
static vuid_list query_vuids = {QUERY(06351), QUERY(06348), QUERY(06349), QUERY(06350),
                                QUERY(06889), QUERY(06890), QUERY(06891)};
static vuid_list trace_vuids = {TRACE(06358), TRACE(06355), TRACE(06356), TRACE(06357), TRACE(06552),
                                TRACE(06892), TRACE(06893), TRACE(06553), TRACE(06554)};
static vuid_list motion_vuids = {MOTION(06364), MOTION(06361), MOTION(06362),
                                 MOTION(06363), [RAY_TIME] = MOTION(06366)};
static vuid_list object_vuids = {OBJECT(11881), OBJECT(11878), OBJECT(11879), OBJECT(11880), OBJECT(11883),
                                 OBJECT(11884), OBJECT(11885), OBJECT(11886), OBJECT(11887), OBJECT(11882)};
static vuid_list nvidia_object_vuids = {NV(07708), NV(07705), NV(07706), NV(07707), NV(07712),
                                        NV(07713), NV(07714), NV(07715), NV(07716), NV(07710)};

static const struct form {
    SpvOp op;
    uint8_t flags;  /* The operand. */
    uint8_t origin; /* Likewise. Tmin, the direction, Tmax and the time follow. */
    bool has_time;
    const char *const *vuids;
    SpvOp make_empty; /* For a hit object. */
} forms[] = {
    {SpvOpRayQueryInitializeKHR, 2, 4, false, query_vuids},
    {SpvOpTraceRayKHR, 1, 6, false, trace_vuids},
    {SpvOpTraceNV, 1, 6, false, trace_vuids},
    {SpvOpTraceRayMotionNV, 1, 6, true, motion_vuids},
    {SpvOpTraceMotionNV, 1, 6, true, motion_vuids},
    {SpvOpHitObjectTraceRayEXT, 2, 7, false, object_vuids, SpvOpHitObjectRecordEmptyEXT},
    {SpvOpHitObjectTraceRayMotionEXT, 2, 7, true, object_vuids, SpvOpHitObjectRecordEmptyEXT},
    {SpvOpHitObjectTraceReorderExecuteEXT, 2, 7, false, object_vuids, SpvOpHitObjectRecordEmptyEXT},
    {SpvOpHitObjectTraceMotionReorderExecuteEXT, 2, 7, true, object_vuids, SpvOpHitObjectRecordEmptyEXT},
    {SpvOpHitObjectTraceRayNV, 2, 7, false, nvidia_object_vuids, SpvOpHitObjectRecordEmptyNV},
    {SpvOpHitObjectTraceRayMotionNV, 2, 7, true, nvidia_object_vuids, SpvOpHitObjectRecordEmptyNV},
};

struct ray_check {
    struct pass *pass;
    struct ir_builder *b;
    struct ir_inst *inst;
    const struct form *form;
    ir_id faulted;
};

/* `first` and `second` are the message's {2} and {3}, or 0. */
static void report(struct ray_check *check, const char *message, const char *vuid, ir_id when, ir_id first,
                   ir_id second)
{
    struct ir_builder *b = check->b;
    when = ir_and_not(b, when, check->faulted);
    struct site site = {.kind = SPVSAN_KIND_RAY_PARAMETER, .message = message, .vuid = vuid};
    report_fault(check->pass, b, &(struct fault){check->inst, site, when, .operands = {0, 0, first, second}});
    check->faulted = ir_or(b, check->faulted, when);
}

static void forbid(struct ray_check *check, enum ray_rule rule, ir_id when, ir_id first, ir_id second)
{
    if (check->form->vuids[rule])
        report(check, messages[rule], check->form->vuids[rule], when, first, second);
}

static ir_id ray_float(struct ray_check *check, uint32_t after_origin, uint32_t component)
{
    ir_id value = ir_operand(check->pass->module, check->inst, check->form->origin + after_origin);
    return float_bits(check->pass, check->b, value, component);
}

static void check_geometry(struct ray_check *check)
{
    struct ir_builder *b = check->b;
    ir_id start = ray_float(check, 1, 0);
    ir_id end = ray_float(check, 3, 0);
    ir_id has_nan = float_is_nan(b, start);
    has_nan = ir_or(b, has_nan, float_is_nan(b, end));
    ir_id is_infinite = ir_false(b);
    for (uint32_t i = 0; i < 6; i++) {
        ir_id bits = ray_float(check, i < 3 ? 0 : 2, i % 3);
        has_nan = ir_or(b, has_nan, float_is_nan(b, bits));
        is_infinite = ir_or(b, is_infinite, float_is_not_finite(b, bits));
    }
    forbid(check, RAY_NAN, has_nan, 0, 0);
    forbid(check, RAY_INFINITE, is_infinite, 0, 0);

    ir_id starts_behind = float_is_negative(b, start);
    forbid(check, RAY_NEGATIVE, ir_or(b, starts_behind, float_is_negative(b, end)), start, end);
    ir_id near = float_magnitude(b, start);
    forbid(check, RAY_INTERVAL, ir_ugt(b, near, float_magnitude(b, end)), start, end);
}

static ir_id has_several(struct ir_builder *b, ir_id flags, uint32_t mask)
{
    ir_id bits = ir_iand_imm(b, flags, mask);
    ir_id rest = ir_iand(b, bits, ir_isub_imm(b, bits, 1));
    return ir_ine_imm(b, rest, 0);
}

static void check_flags(struct ray_check *check)
{
    const uint32_t triangles = SpvRayFlagsSkipTrianglesKHRMask;
    const uint32_t boxes = SpvRayFlagsSkipAABBsKHRMask;
    const uint32_t faces = SpvRayFlagsCullFrontFacingTrianglesKHRMask | SpvRayFlagsCullBackFacingTrianglesKHRMask;
    const uint32_t opacities = SpvRayFlagsOpaqueKHRMask | SpvRayFlagsNoOpaqueKHRMask | SpvRayFlagsCullOpaqueKHRMask |
                               SpvRayFlagsCullNoOpaqueKHRMask;
    struct ir_builder *b = check->b;
    ir_id flags = pass_index(check->pass, b, check->inst->operands[check->form->flags]);
    forbid(check, RAY_SKIPS_ALL, has_several(b, flags, triangles | boxes), flags, 0);
    forbid(check, RAY_FACES, has_several(b, flags, triangles | faces), flags, 0);
    forbid(check, RAY_OPACITY, has_several(b, flags, opacities), flags, 0);
    if (check->pass->params.pipeline & SPVSAN_PIPELINE_SKIPS_BOXES)
        forbid(check, RAY_PIPELINE_SKIPS_BOXES, ir_has_bits(b, flags, triangles), flags, 0);
    if (check->pass->params.pipeline & SPVSAN_PIPELINE_SKIPS_TRIANGLES)
        forbid(check, RAY_PIPELINE_SKIPS_TRIANGLES, ir_has_bits(b, flags, boxes), flags, 0);
}

/* `count` is 0 where it is not known. */
static void check_record(struct ray_check *check, ir_id index, ir_id count, ir_id is_used, const char *message)
{
    struct ir_builder *b = check->b;
    report(check, message, NULL, ir_and(b, is_used, ir_ugt(b, index, ir_isub_imm(b, count, 1))), index, count);
}

/* What an instance and a geometry add to the hit index is not known here, so only an offset that no hit can have is found. */
static void check_tables(struct ray_check *check)
{
    struct ir_builder *b = check->b;
    const uint32_t *operands = check->inst->operands + check->form->flags;
    ir_id counts = ir_component(b, hoisted_record(check->pass, b, vertex_limits, 2), 0);
    check_record(check, ir_iand_imm(b, pass_index(check->pass, b, operands[4]), 0xFFFF), ir_iand_imm(b, counts, 0xFFFF),
                 ir_true(b), "miss index {2} is past the shader binding table, which has {3} for misses");
    ir_id may_run_none =
        ir_has_bits(b, pass_index(check->pass, b, operands[0]), SpvRayFlagsSkipClosestHitShaderKHRMask);
    check_record(check, ir_iand_imm(b, pass_index(check->pass, b, operands[2]), 0xF), ir_ushr_imm(b, counts, 16),
                 ir_not(b, may_run_none), "record offset {2} is past the shader binding table, which has {3} for hits");
}

static void check_ray(struct ray_check *check)
{
    struct ir_builder *b = check->b;
    check_geometry(check);
    check_flags(check);
    if (check->inst->op == SpvOpTraceRayKHR || check->inst->op == SpvOpTraceRayMotionNV)
        check_tables(check);
    if (check->form->has_time) {
        ir_id time = ray_float(check, 4, 0);
        ir_id is_late = ir_ugt_imm(b, float_magnitude(b, time), FLOAT_ONE_BITS);
        forbid(check, RAY_TIME, ir_or(b, is_late, float_is_negative(b, time)), time, 0);
    }
    if (check->form->make_empty && !ir_is_false(b->module, check->faulted)) {
        struct ir_if faulted = ir_push_if(b, check->faulted);
        ir_emit(b, check->form->make_empty, 0, check->inst->operands[0]);
        ir_pop_if(b, &faulted);
    }
}

/* Operand 1 must not be above `highest`. */
static void check_at_most(struct ray_check *check, uint32_t highest, const char *message, const char *vuid)
{
    if (pass_range(check->pass, check->inst->operands[1], check->inst).max <= highest)
        return;
    ir_id value = pass_index(check->pass, check->b, check->inst->operands[1]);
    ir_id limit = ir_uint(check->pass->module, highest);
    report(check, message, vuid, ir_ugt(check->b, value, limit), value, limit);
}

static const struct form *form_of(uint32_t op)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i].op == op)
            return &forms[i];
    }
    return NULL;
}

/* A query must be begun before it can be continued, so a faulty one gets a harmless ray with an empty cull mask. A second
 * OpRayQueryInitializeKHR in a branch would do too, but lavapipe crashes on some shaders that have one. */
static void make_query_miss(const struct ray_check *check)
{
    struct ir_module *module = check->pass->module;
    const uint32_t direction = check->form->origin + 2;
    for (uint32_t i = check->form->flags; i <= direction + 1; i++) {
        ir_id given = ir_operand(module, check->inst, i);
        ir_id harmless = ir_constant(module, ir_type_of(module, given)->id, i == direction ? FLOAT_ONE_BITS : 0);
        check->inst->operands[i] = ir_select(check->b, check->faulted, harmless, given);
    }
}

static void check_instruction(struct pass *pass, struct ir_builder *b, struct ir_inst *inst)
{
    struct ray_check check = {pass, b, inst};
    check.form = form_of(inst->op);
    uint32_t last_record = pass->params.limits.record_index;
    bool sets_record = inst->op == SpvOpHitObjectSetShaderBindingTableRecordIndexEXT && last_record;
    if (!check.form && !sets_record && inst->op != SpvOpReportIntersectionKHR && inst->op != SpvOpExecuteCallableKHR)
        return;

    check.faulted = ir_false(b);
    if (check.form)
        check_ray(&check);
    else if (inst->op == SpvOpExecuteCallableKHR)
        check_record(&check, pass_index(pass, b, ir_operand(pass->module, inst, 0)),
                     ir_component(b, hoisted_record(pass, b, vertex_limits, 2), 1), ir_true(b),
                     "callable index {2} is past the shader binding table, which has {3} for callables");
    else if (sets_record)
        check_at_most(&check, last_record, "shader record {2} is past the device's last, {3}",
                      VUID("maxShaderBindingTableRecordIndex-11888"));
    else
        check_at_most(&check, 127, "hit kind {2} is above {3}", VUID("OpReportIntersectionKHR-06998"));
    if (check.form && inst->op == SpvOpRayQueryInitializeKHR)
        make_query_miss(&check);
    else
        guard_instruction(pass, inst, check.faulted, ir_false(b));
}

static bool is_ray_instruction(uint32_t op)
{
    return form_of(op) || op == SpvOpHitObjectSetShaderBindingTableRecordIndexEXT || op == SpvOpReportIntersectionKHR ||
           op == SpvOpExecuteCallableKHR;
}

void check_rays(struct pass *pass)
{
    if (pass_checks(pass, SPVSAN_KIND_RAY_PARAMETER) && ir_has_opcode(pass->module, is_ray_instruction))
        pass_each_instruction(pass, check_instruction);
}

static void stop_scene(struct access_check *check, ir_id state, uint32_t bit, const char *message)
{
    struct fault fault =
        access_fault(check, SPVSAN_KIND_RAY_PARAMETER, RULE_MESSAGE, ir_has_bits(&check->b, state, bit));
    fault.site.message = message;
    fault.site.vuid = check->access->inst->op == SpvOpRayQueryInitializeKHR ? QUERY(06352)
                      : check->access->inst->op == SpvOpTraceRayKHR         ? TRACE(06359)
                                                                            : NULL;
    descriptor_describe(check->pass, &check->b, check->descriptor, false, &fault);
    access_stop(check, &fault);
}

void check_scene(struct access_check *check)
{
    const struct ir_inst *type = check->access->place.type;
    if (!type || type->op != SpvOpTypeAccelerationStructureKHR || !check->descriptor->location ||
        !pass_checks(check->pass, SPVSAN_KIND_RAY_PARAMETER))
        return;
    ir_id state = descriptor_state(check->pass, &check->b, check->descriptor);
    stop_scene(check, state, SPVSAN_STATE_NOT_BUILT, "{name} has an acceleration structure that was never built");
    stop_scene(check, state, SPVSAN_STATE_NOT_TOP_LEVEL, "{name} has an acceleration structure that is not top-level");
}
