#include "instrument/checks/access_check.h"

#include "instrument/emit/guard.h"
#include "instrument/quirks/guard_padding.h"

static struct verdict no_verdict(struct ir_module *module)
{
    ir_id no = ir_bool(module, false);
    return (struct verdict){no, no, no};
}

struct access_check access_begin(struct pass *pass, struct ir_builder b, const struct access *access,
                                 struct descriptor *descriptor)
{
    bool has_descriptor = descriptor_find(pass, access->pointer, descriptor);
    return (struct access_check){pass, b, access, has_descriptor ? descriptor : NULL, no_verdict(pass->module)};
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
        .when = when,
    };
}

void access_report(struct access_check *check, const struct fault *fault)
{
    if (check->finds_fault) {
        check->finds_fault = ir_or(&check->b, check->finds_fault, fault->when);
        return;
    }
    struct fault first = *fault;
    first.when = ir_and_not(&check->b, fault->when, check->verdict.faulted);
    report_fault(check->pass, &check->b, &first);
}

void access_skip(struct access_check *check, ir_id when)
{
    struct verdict *verdict = &check->verdict;
    bool are_same = verdict->skip == verdict->faulted;
    verdict->faulted = ir_or(&check->b, verdict->faulted, when);
    verdict->skip = are_same ? verdict->faulted : ir_or(&check->b, verdict->skip, when);
}

void access_stop(struct access_check *check, const struct fault *fault)
{
    access_report(check, fault);
    if (!check->finds_fault)
        access_skip(check, fault->when);
}

void access_warn(struct access_check *check, struct fault *fault)
{
    fault->site.flags |= SITE_WARNING;
    if (check->pass->params.strict && pass_checks(check->pass, fault->site.kind))
        access_report(check, fault);
    check->verdict.faulted = ir_or(&check->b, check->verdict.faulted, fault->when);
}

void access_guard(struct access_check *check)
{
    if (check->descriptor && pass_computes_element(check->pass, check->access->pointer) &&
        !ir_is_false(check->pass->module, check->verdict.skip))
        padding_stop_sinking(check->pass, check->access->inst);
    guard_instruction(check->pass, check->access->inst, check->verdict.skip, check->verdict.discard);
    check->verdict = no_verdict(check->pass->module);
}
