/* descriptor-contents: finds descriptor-unwritten, descriptor-mismatch and the ranges of uniform buffers in descriptor buffers and heaps. */
#include "instrument/resolve/contents.h"
#include "instrument/checks/checks.h"
#include "instrument/resolve/descriptor_need.h"

static void stop(struct access_check *check, spvsan_kind kind, ir_id when, ir_id state, uint32_t need)
{
    if (!pass_checks(check->pass, kind))
        return;
    bool is_mismatch = kind == SPVSAN_KIND_DESCRIPTOR_MISMATCH;
    struct fault fault = access_fault(check, kind, is_mismatch ? RULE_DESCRIPTOR : RULE_HEAP, when);
    fault.site.need = need;
    fault.site.message = "{name} holds no descriptor that the driver has written, or none of this size";
    fault.site.vuid = check->pass->params.heaps ? "VUID-*-None-12472" : "VUID-*-None-08116";
    fault.operands[OPERAND_DETAIL] = is_mismatch ? state : 0;
    descriptor_describe(check->pass, &check->b, check->descriptor, false, &fault);
    access_stop(check, &fault);
}

static void judge(struct access_check *check, ir_id contents, uint32_t need)
{
    struct ir_builder *b = &check->b;
    ir_id state = ir_component(b, contents, 0);
    ir_id is_unwritten = ir_has_bits(b, state, SPVSAN_STATE_UNWRITTEN);
    stop(check, SPVSAN_KIND_DESCRIPTOR_UNWRITTEN, is_unwritten, state, need);
    stop(check, SPVSAN_KIND_DESCRIPTOR_MISMATCH, ir_and_not(b, ir_has_bits(b, state, need), is_unwritten), state, need);
    if (check->access->kind <= ACCESS_UNMEASURED)
        check->descriptor->known_size = ir_component(b, contents, 1);
}

void check_buffer_contents(struct access_check *check)
{
    if (!pass_checks(check->pass, SPVSAN_KIND_DESCRIPTOR_CONTENTS) || !check->descriptor->bytes)
        return;
    ir_id contents =
        contents_in_buffer(check->pass, &check->b, check->descriptor, ir_not(&check->b, check->verdict.faulted));
    if (contents)
        judge(check, contents, descriptor_need(check->pass, check->access));
}

void check_heap_contents(struct access_check *check, enum heap heap, const struct heap_place *place, uint32_t size)
{
    const uint32_t of_samplers = SPVSAN_STATE_NOT_SAMPLER | SPVSAN_STATE_NOT_NORMALIZED;
    if (!pass_checks(check->pass, SPVSAN_KIND_DESCRIPTOR_CONTENTS) || !check->pass->params.heaps->knows_contents)
        return;
    ir_id is_readable = ir_and_not(&check->b, place->is_known, check->verdict.faulted);
    ir_id is_outside = heap_excludes(check->pass, &check->b, heap, place, ir_imm(&check->b, size));
    is_readable =
        ir_and_not(&check->b, is_readable, ir_or(&check->b, is_outside, ir_has_bits(&check->b, place->offset, 3)));
    judge(check, contents_in_heap(check->pass, &check->b, heap, place->offset, size, is_readable),
          descriptor_need(check->pass, check->access) & (heap == HEAP_SAMPLERS ? of_samplers : ~of_samplers));
}
