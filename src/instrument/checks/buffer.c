/* buffer-bounds: every byte that an access touches must lie in the descriptor's range. */
#include "instrument/checks/checks.h"

#include "instrument/resolve/buffer_range.h"
#include "instrument/resolve/descriptor_need.h"
#include "instrument/resolve/robust_load.h"
#include "instrument/resolve/tensor.h"

static bool is_uniform(const struct access_check *check)
{
    return descriptor_buffer_need(check->pass->module, check->descriptor->variable) == SPVSAN_STATE_NOT_UNIFORM_BUFFER;
}

bool buffer_overrun_is_defined(const struct access_check *check)
{
    uint32_t needed = is_uniform(check) ? SPVSAN_ROBUST_UNIFORM_BUFFERS : SPVSAN_ROBUST_STORAGE_BUFFERS;
    if (check->access->kind == ACCESS_MATRIX || is_tensor_access(check->access))
        needed |= SPVSAN_ROBUST_COOPERATIVE_MATRICES;
    return descriptor_exists(check->descriptor) && !(check->descriptor->flags & SPVSAN_BINDING_INLINE) &&
           (check->pass->params.robustness & needed) == needed;
}

static bool overrun_is_fault(const struct access_check *check)
{
    return pass_checks(check->pass, SPVSAN_KIND_BUFFER_BOUNDS) && !buffer_overrun_is_defined(check);
}

/* An unusable descriptor counts as empty, so every access of it is out of range, and the log tells the two apart. */
bool buffer_check_covers_descriptor(const struct access_check *check)
{
    const spvsan_instrument_params *params = &check->pass->params;
    return check->descriptor->is_static && check->access->kind == ACCESS_VALUE && overrun_is_fault(check) &&
           !(SPVSAN_KINDS_DESCRIPTOR & ~params->checks) && !params->unoptimized;
}

void check_buffer(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct descriptor *descriptor = check->descriptor;
    bool is_fault = overrun_is_fault(check);
    if (!descriptor_has_size(pass, descriptor)) {
        if (is_fault)
            pass_note_blind_spot(pass, check->access->inst,
                                 "a uniform buffer's range is unknown outside descriptor sets");
        return;
    }
    if (buffer_overrun_is_defined(check) && !pass->params.strict) {
        pass->info->hides_overruns |= pass_checks(pass, SPVSAN_KIND_BUFFER_BOUNDS);
        return;
    }
    /* With this kind off, an overrun must still be known, since array-bounds leaves it alone. */
    if (!is_fault && !pass->params.strict && !check->access->pointer->steps)
        return;

    struct buffer_access use = {pass, b, check->access, descriptor, check->finds_fault};
    ir_id outside = buffer_is_overrun(&use);
    if (SPVSAN_KINDS_DESCRIPTOR & ~pass->params.checks) /* A fault of the descriptor may have been let through. */
        outside = ir_and_not(
            b, outside, ir_has_bits(b, descriptor_state(pass, b, descriptor), descriptor_need(pass, check->access)));

    struct fault fault = access_fault(check, SPVSAN_KIND_BUFFER_BOUNDS, RULE_BUFFER, outside);
    buffer_describe(&use, &fault);
    fault.site.flags |= buffer_check_covers_descriptor(check) ? SITE_KIND_FROM_STATE : 0;
    if (!is_fault) {
        access_warn(check, &fault);
    } else if (!check->finds_fault && robust_load_redirect(&use, outside)) {
        access_report(check, &fault);
        check->verdict.faulted = ir_or(b, check->verdict.faulted, outside);
    } else {
        access_stop(check, &fault);
    }
}
