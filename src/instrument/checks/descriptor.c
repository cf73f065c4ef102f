/* descriptor-index, -unwritten, -destroyed and -mismatch: a descriptor that is used must be in its binding, valid,
 * and of the sort that the instruction takes it for. */
#include "instrument/checks/checks.h"

#include "instrument/emit/guard.h"
#include "instrument/resolve/descriptor_need.h"
#include "sites/kinds.h"

/* A mismatch that many programs get away with. It shares the site of the others, and so costs no more than its test. */
static ir_id is_misused(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    uint32_t preference = descriptor_preference(access), format = descriptor_format(access);
    if (!check->descriptor->location || !pass_checks(pass, SPVSAN_KIND_DESCRIPTOR_MISMATCH) || !(preference | format))
        return ir_false(b);
    if (format) {
        ir_id held = descriptor_size(pass, b, check->descriptor); /* 0 if it is unknown, and all ones if it is null. */
        return ir_and(b, ir_ult_imm(b, ir_isub_imm(b, held, 1), UINT8_MAX), ir_ine_imm(b, held, format));
    }
    ir_id state = descriptor_state(pass, b, check->descriptor);
    struct descriptor sampler;
    if (access->kind == ACCESS_SAMPLE && access->pointer->sampler) {
        if (!descriptor_find(pass, access->pointer->sampler, &sampler))
            return ir_false(b);
        state = ir_iand(b, state, descriptor_state(pass, b, &sampler));
    }
    return ir_has_bits(b, state, preference);
}

void check_descriptor(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    const struct index_step *element = descriptor->pointer->element;
    if (!(pass->params.checks & SPVSAN_KINDS_DESCRIPTOR))
        return;
    uint32_t need = descriptor_need(pass, check->access);
    ir_id is_unusable = descriptor_is_unusable(pass, b, descriptor, need);
    if (ir_is_false(pass->module, is_unusable))
        return;

    struct fault fault =
        access_fault(check, SPVSAN_KIND_DESCRIPTOR_INDEX, RULE_DESCRIPTOR, ir_or(b, is_unusable, is_misused(check)));
    fault.site.need = need | descriptor_preference(check->access);
    fault.site.scale = descriptor_format(check->access);
    fault.site.flags |= element && pass_is_signed(pass, element->index) ? SITE_SIGNED_INDEX : 0;
    descriptor_describe(pass, b, descriptor, true, &fault);
    if (descriptor->is_static) {
        fault.site.flags |= SITE_KIND_FROM_STATE;
    } else if (descriptor->location) {
        fault.kind_list = &descriptor_kinds;
        fault.kinds = descriptor_kind_bits(pass, b, descriptor);
    }
    if (!descriptor->location || descriptor->length) /* Otherwise the log reads it from the table. */
        fault.operands[OPERAND_LIMIT] = descriptor_count(pass, b, descriptor);

    access_report(check, &fault);
    if (!descriptor_has_implicit_lod(check->access) || !guard_can_discard(pass, check->access->inst)) {
        if (!check->finds_fault)
            access_skip(check, is_unusable);
        return;
    }
    /* A branch that parts a quad would spoil its derivatives, and a helper invocation may have any index. So where
     * another element can take its place, the sample runs on it. */
    struct verdict *verdict = &check->verdict;
    ir_id lacks_fallback = descriptor_lacks_fallback(pass, b, descriptor, need);
    verdict->faulted = ir_or(b, verdict->faulted, is_unusable);
    verdict->skip = ir_or(b, verdict->skip, ir_and(b, is_unusable, lacks_fallback));
    if (!ir_is_true(pass->module, lacks_fallback))
        verdict->discard = ir_or(b, verdict->discard, is_unusable);
}
