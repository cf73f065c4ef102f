/* address-bounds, -freed and -alignment: a live buffer must hold all that a device address is used to touch, and the
 * address must be as aligned as the instruction says. */
#include "instrument/address_lookup.h"
#include "instrument/byte_range.h"
#include "instrument/checks/checks.h"

enum {
    ADDRESS_KIND_COUNT = 3
};

static void report(struct access_check *check, ir_id kinds, ir_id is_bad, ir_id address, ir_id size)
{
    struct ir_builder *b = &check->b;
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_BOUNDS, RULE_ADDRESS, is_bad);
    fault.kind_count = ADDRESS_KIND_COUNT;
    fault.kinds = kinds;
    fault.site.scale = check->access->alignment;
    fault.operands[OPERAND_INDEX] = ir_component(b, address, 0);
    fault.operands[OPERAND_DETAIL] = ir_component(b, address, 1);
    uint64_t bytes;
    if (ir_literal_value(b->module, size, &bytes))
        fault.site.size = (uint32_t)bytes;
    else
        fault.operands[OPERAND_LIMIT] = size;
    report_fault(check->pass, b, &fault);
}

void check_address_at(struct access_check *check, ir_id address)
{
    struct pass *pass = check->pass;
    struct ir_module *module = pass->module;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    uint32_t wanted = pass->params.checks >> SPVSAN_KIND_ADDRESS_BOUNDS & ((1U << ADDRESS_KIND_COUNT) - 1);
    if (!wanted)
        return;

    ir_id zero = ir_uint(module, 0);
    ir_id size = byte_size_of(pass, b, access);
    uint32_t low_bits = (wanted & ADDRESS_MISALIGNED) && access->alignment ? access->alignment - 1 : 0;
    ir_id is_misaligned = ir_has_bits(b, ir_component(b, address, 0), low_bits);
    ir_id is_unfamiliar = address_is_unfamiliar(pass, b, access->pointer, address, size);

    struct ir_if is_doubtful = ir_push_if(b, ir_or(b, is_unfamiliar, is_misaligned));
    ir_id kinds = address_look_up(pass, b, access->pointer, address, size);
    if (~wanted & (ADDRESS_OUTSIDE | ADDRESS_FREED))
        kinds = ir_binary(b, SpvOpBitwiseAnd, kinds, ir_uint(module, wanted));
    is_misaligned = ir_and(b, is_misaligned, ir_compare(b, SpvOpIEqual, kinds, zero));
    kinds = ir_select(b, is_misaligned, ir_uint(module, ADDRESS_MISALIGNED), kinds);
    ir_id is_bad = ir_compare(b, SpvOpINotEqual, kinds, zero);
    report(check, kinds, is_bad, address, size);
    ir_pop_if(b, &is_doubtful);
    access_skip(check, ir_if_phi(b, &is_doubtful, is_bad, ir_bool(module, false)));
}

void check_address(struct access_check *check)
{
    ir_id type = ir_type_uvec(check->pass->module, 2);
    check_address_at(check, ir_emit(&check->b, SpvOpBitcast, type, check->access->target));
}
