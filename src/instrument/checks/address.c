/* address-bounds, -freed and -alignment: a live buffer must hold all that a device address is used to touch, and the
 * address must be as aligned as the instruction says. */
#include "instrument/address_lookup.h"
#include "instrument/byte_range.h"
#include "instrument/checks/checks.h"
#include "instrument/placement.h"

#include <string.h>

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

uint32_t address_kinds(const struct pass *pass)
{
    return pass->params.checks >> SPVSAN_KIND_ADDRESS_BOUNDS & ((1U << ADDRESS_KIND_COUNT) - 1);
}

static ir_id address_of(struct ir_builder *b, const struct access *access)
{
    return ir_as_uvec(b, access->target, 2);
}

static ir_id test_alignment(const struct pass *pass, struct ir_builder *b, const struct access *access, ir_id address)
{
    uint32_t low_bits = (address_kinds(pass) & ADDRESS_MISALIGNED) && access->alignment ? access->alignment - 1 : 0;
    return ir_has_bits(b, ir_component(b, address, 0), low_bits);
}

ir_id address_is_in_doubt(struct pass *pass, struct ir_builder *b, const struct load_group *group)
{
    const struct access *nearest = group->nearest.access;
    const struct access *strictest = group->strictest.access;
    ir_id address = address_of(b, nearest);
    ir_id size = ir_imm(b, group->farthest.end - group->nearest.start);
    ir_id doubt = test_alignment(pass, b, strictest, strictest == nearest ? address : address_of(b, strictest));
    if (!group->is_indexed) /* As often as not, it is in another buffer than the last. */
        return ir_or(b, doubt, address_misses_guess(pass, b, nearest->pointer, address, size, false));

    /* A driver may work out an index's offset in 32 bits, which then wrap between two members. */
    ir_id last_high = ir_component(b, address_of(b, group->last.access), 1);
    doubt = ir_or(b, doubt, ir_ine(b, last_high, ir_component(b, address, 1)));
    struct ir_if guesses = ir_push_if(b, address_is_unfamiliar(pass, b, nearest->pointer, address, size));
    ir_id misses = address_misses_guess(pass, b, nearest->pointer, address, size, true);
    ir_pop_if(b, &guesses);
    return ir_or(b, ir_if_phi(b, &guesses, misses, ir_false(b)), doubt);
}

static ir_id is_fault(struct ir_builder *b, ir_id kinds)
{
    return ir_ine_imm(b, kinds, 0);
}

/* Returns the address_verdict, and reports it. */
static ir_id judge(struct access_check *check, ir_id address, ir_id size)
{
    struct pass *pass = check->pass;
    struct ir_builder *b = &check->b;
    const struct access *access = check->access;
    uint32_t wanted = address_kinds(pass);
    ir_id zero = ir_imm(b, 0);
    ir_id is_misaligned = test_alignment(pass, b, access, address);
    ir_id is_unfamiliar = address_is_unfamiliar(pass, b, access->pointer, address, size);

    struct ir_if is_doubtful = ir_push_if(b, ir_or(b, is_unfamiliar, is_misaligned));
    ir_id kinds = address_look_up(pass, b, access->pointer, address, size);
    if (~wanted & (ADDRESS_OUTSIDE | ADDRESS_FREED))
        kinds = ir_iand_imm(b, kinds, wanted);
    is_misaligned = ir_and(b, is_misaligned, ir_ieq(b, kinds, zero));
    kinds = ir_select(b, is_misaligned, ir_imm(b, ADDRESS_MISALIGNED), kinds);
    report(check, kinds, is_fault(b, kinds), address, size);
    ir_pop_if(b, &is_doubtful);
    return ir_if_phi(b, &is_doubtful, kinds, zero);
}

void check_address_at(struct access_check *check, ir_id address)
{
    struct ir_builder *b = &check->b;
    if (address_kinds(check->pass))
        access_skip(check, is_fault(b, judge(check, address, byte_size_of(check->pass, b, check->access))));
}

/* Of the latest access to one member of what a base points at. */
struct judgement {
    const struct access *access;
    ir_id size;
    ir_id kinds;
};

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
    if (!address_kinds(pass))
        return;
    ir_id address = address_of(b, access);
    ir_id size = byte_size_of(pass, b, access);
    uint64_t key = access->pointer->offset << 32 | access->pointer->root->offset;
    const struct judgement *earlier = map_get(&pass->judged_addresses, key);
    if (earlier && is_same_pointer(ir_def(b->module, earlier->access->target), ir_def(b->module, access->target)) &&
        earlier->size == size && earlier->access->alignment == access->alignment &&
        place_serves(pass, earlier->access->inst, access->inst)) {
        ir_id is_bad = is_fault(b, earlier->kinds);
        report(check, earlier->kinds, is_bad, address, size);
        access_skip(check, is_bad);
        return;
    }
    struct judgement fresh = {access, size, judge(check, address, size)};
    access_skip(check, is_fault(b, fresh.kinds));
    if (!place_is_guarded(pass, access->inst))
        map_put(&pass->judged_addresses, key, arena_copy(pass->arena, &fresh, 1, sizeof fresh));
}
