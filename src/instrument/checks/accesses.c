/* The walk over all accesses. The order of the checks is the order in which their faults take precedence. */
#include "instrument/ballast.h"
#include "instrument/checks/checks.h"

static struct verdict no_verdict(struct ir_module *module)
{
    ir_id no = ir_bool(module, false);
    return (struct verdict){no, no, no};
}

struct fault access_fault(struct access_check *check, spvsan_kind kind, enum site_rule rule, ir_id when)
{
    const struct access *access = check->access;
    const struct ir_inst *type = access->kind == ACCESS_VALUE ? access->place.type : NULL;
    bool is_composite = type && !ir_is_scalar_type(type) && !ir_is_pointer_type(type);
    return (struct fault){
        .inst = access->inst,
        .site.kind = kind,
        .site.rule = rule,
        .site.flags =
            (access->reads ? SITE_READS : 0) | (access->writes ? SITE_WRITES : 0) | (is_composite ? SITE_COMPOSITE : 0),
        .when = ir_and_not(&check->b, when, check->verdict.faulted),
    };
}

void access_skip(struct access_check *check, ir_id when)
{
    struct verdict *verdict = &check->verdict;
    bool are_same = verdict->skip == verdict->faulted;
    verdict->faulted = ir_or(&check->b, verdict->faulted, when);
    verdict->skip = are_same ? verdict->faulted : ir_or(&check->b, verdict->skip, when);
}

void access_stop(struct access_check *check, const struct fault *fault, ir_id when)
{
    report_fault(check->pass, &check->b, fault);
    access_skip(check, when);
}

void access_warn(struct access_check *check, struct fault *fault, ir_id when)
{
    fault->site.flags |= SITE_WARNING;
    if (check->pass->params.strict && pass_checks(check->pass, fault->site.kind))
        report_fault(check->pass, &check->b, fault);
    check->verdict.faulted = ir_or(&check->b, check->verdict.faulted, when);
}

void access_guard(struct access_check *check)
{
    if (check->descriptor && pass_computes_element(check->pass, check->access->pointer) &&
        !ir_is_false(check->pass->module, check->verdict.skip))
        ballast_pin(check->pass, check->access->inst);
    guard_instruction(check->pass, check->access->inst, check->verdict.skip, check->verdict.discard);
    check->verdict = no_verdict(check->pass->module);
}

static void note_lost_pointer(struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    if (pointer->origin == ORIGIN_ADDRESS && pointer->storage == SpvStorageClassUniformConstant)
        pass_note_blind_spot(pass, access->inst,
                             "an acceleration structure that is given by its address is not checked");
    else if (pointer->origin == ORIGIN_ADDRESS)
        return;
    else if (!pointer_variable(pointer) && (pointer->origin != ORIGIN_JOIN || pointer->join->unknown))
        pass_note_gap(pass, access->inst, "its pointer or handle cannot be traced to a variable");
    else if (storage_has_descriptors(pointer->storage) && pass->params.heaps)
        pass_note_gap(pass, access->inst, "its variable is not mapped to a heap");
    else if (storage_has_descriptors(pointer->storage))
        pass_note_gap(pass, access->inst, "its variable has no binding in the pipeline's layout");
}

static void check_access(struct access_check *check)
{
    const struct access *access = check->access;
    SpvStorageClass storage = access->pointer->storage;
    bool is_memory = access->kind <= ACCESS_UNMEASURED;
    if (check->descriptor && !(is_memory && buffer_check_covers_descriptor(check)))
        check_descriptor(check);
    bool has_range = check->descriptor && (!check->pass->params.heaps || check_heap(check));
    if (access->kind == ACCESS_TEXEL || access->kind == ACCESS_QUERY)
        check_texel(check);
    if (!is_memory)
        return;
    /* Robustness does not cover a declared length, so that fault comes before an overrun that it defines. */
    bool is_robust = has_range && buffer_overrun_is_defined(check);
    if (has_range && !is_robust)
        check_buffer(check);
    bool is_in_decoder = check->pass->calls->nodes[access->inst->block->function->index].decodes_tensor;
    if (storage == SpvStorageClassPhysicalStorageBuffer)
        (is_in_decoder ? check_in_decoder : check_address)(check);
    check_array(check);
    if (is_robust)
        check_buffer(check);
}

void check_accesses(struct pass *pass)
{
    struct access_check check = {.pass = pass, .verdict = no_verdict(pass->module)};
    pass->image_sizes.arena = pass->judged_addresses.arena = pass->arena;
    for (size_t i = 0; i < pass->accesses.count; i++) {
        const struct access *access = check.access = &pass->accesses.items[i];
        struct descriptor descriptor;
        check.b = ir_before(pass->module, access->inst);
        check.descriptor = descriptor_find(pass, access->pointer, &descriptor) ? &descriptor : NULL;
        if (!check.descriptor)
            note_lost_pointer(pass, access);
        check_access(&check);
        if (i + 1 == pass->accesses.count || pass->accesses.items[i + 1].inst != access->inst)
            access_guard(&check);
    }
}
