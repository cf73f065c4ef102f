/* address-bounds, -freed and -alignment: a live buffer must hold all that a device address is used to touch, and the
 * address must be as aligned as the instruction says. */
#include "instrument/checks/checks.h"

#include "instrument/emit/placement.h"
#include "instrument/resolve/address_lookup.h"
#include "instrument/resolve/byte_range.h"
#include "sites/kinds.h"

#include <string.h>

static void report(struct access_check *check, ir_id kinds, ir_id is_bad, ir_id address, ir_id size)
{
    struct ir_builder *b = &check->b;
    struct fault fault = access_fault(check, SPVSAN_KIND_ADDRESS_BOUNDS, RULE_ADDRESS, is_bad);
    fault.kind_list = &address_kinds;
    fault.kinds = kinds;
    fault.site.scale = check->access->alignment;
    fault.operands[OPERAND_INDEX] = ir_component(b, address, 0);
    fault.operands[OPERAND_DETAIL] = ir_component(b, address, 1);
    uint64_t bytes;
    if (ir_literal_value(b->module, size, &bytes))
        fault.site.size = (uint32_t)bytes;
    else
        fault.operands[OPERAND_LIMIT] = size;
    access_report(check, &fault);
}

static ir_id is_fault(struct ir_builder *b, ir_id kinds)
{
    return ir_ine_imm(b, kinds, 0);
}

/* Returns the address_verdict, and reports it. */
static ir_id test_address(struct access_check *check, ir_id address, ir_id size)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    uint32_t wanted = address_checks(pass);
    ir_id zero = ir_imm(b, 0);
    ir_id is_misaligned = address_is_misaligned(pass, b, access, address);
    ir_id misses_window = address_misses_window(pass, b, access->pointer, address, size);

    struct ir_if searches = ir_push_if(b, ir_or(b, misses_window, is_misaligned));
    ir_id kinds = address_look_up(pass, b, access->pointer, address, size);
    if (~wanted & (ADDRESS_OUTSIDE | ADDRESS_FREED))
        kinds = ir_iand_imm(b, kinds, wanted);
    is_misaligned = ir_and(b, is_misaligned, ir_ieq(b, kinds, zero));
    kinds = ir_select(b, is_misaligned, ir_imm(b, ADDRESS_MISALIGNED), kinds);
    report(check, kinds, is_fault(b, kinds), address, size);
    ir_pop_if(b, &searches);
    return ir_if_phi(b, &searches, kinds, zero);
}

void check_address_at(struct access_check *check, ir_id address)
{
    struct ir_builder *b = &check->b;
    if (address_checks(check->pass))
        access_skip(check, is_fault(b, test_address(check, address, byte_size_of(check->pass, b, check->access))));
}

/* Of the latest access to one member of what a base points at. */
struct address_test {
    const struct access *access;
    ir_id size;
    ir_id kinds;
};

struct address_tests {
    struct map latest; /* By base and member. */
};
PASS_STATE(address_tests, {pass->arena})

/* A compiler may repeat an access chain for the store of `x += 1`. */
static bool is_same_pointer(const struct ir_inst *a, const struct ir_inst *b)
{
    return a == b || (a->op == SpvOpAccessChain && b->op == SpvOpAccessChain && a->count == b->count &&
                      memcmp(a->operands, b->operands, a->count * sizeof *a->operands) == 0);
}

void check_address(struct access_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    if (!address_checks(pass))
        return;
    ir_id address = ir_as_uvec(b, access->target, 2);
    ir_id size = byte_size_of(pass, b, access);
    uint64_t key = access->pointer->offset << 32 | access->pointer->root->offset;
    const struct address_test *earlier = map_get(&address_tests_of(pass)->latest, key);
    if (earlier && is_same_pointer(ir_def(b->module, earlier->access->target), ir_def(b->module, access->target)) &&
        earlier->size == size && earlier->access->alignment == access->alignment &&
        place_serves(pass, earlier->access->inst, access->inst)) {
        ir_id is_bad = is_fault(b, earlier->kinds);
        report(check, earlier->kinds, is_bad, address, size);
        access_skip(check, is_bad);
        return;
    }
    struct address_test fresh = {access, size, test_address(check, address, size)};
    access_skip(check, is_fault(b, fresh.kinds));
    if (!place_is_guarded(pass, access->inst))
        map_put(&address_tests_of(pass)->latest, key, arena_copy(pass->arena, &fresh, 1, sizeof fresh));
}
