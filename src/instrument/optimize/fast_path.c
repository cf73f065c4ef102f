/* A batch of loads gets one test. Where that clears them, they run as they were written, so a driver can still merge
 * them. The checks of each are in the other branch, which alone decides what is a fault:
 *
 *     if (may fault) { check, guard and load each } else { load all }
 */
#include "instrument/optimize/fast_path.h"

#include "instrument/checks/checks.h"
#include "instrument/optimize/load_groups.h"
#include "instrument/quirks/guard_padding.h"
#include "instrument/quirks/quirks.h"
#include "instrument/resolve/address_lookup.h"

/* The speed of code that runs once follows its size, so there a descriptor's short checks are best left as they are. */
static bool is_repeated(const struct pass *pass, const struct ir_block *block)
{
    const struct ir_block *header = flow_of(pass->flow, block)->loop;
    return header && !(has_quirk(pass, SPVSAN_QUIRK_OBEYS_UNROLL) &&
                       ir_operand(pass->module, header->merge, 2) & SpvLoopControlUnrollMask);
}

static bool is_eligible(struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    if (ir_is_storage_only(pass->module, access->place.type)) /* No phi can hold it. */
        return false;
    if (pointer->origin == ORIGIN_ADDRESS)
        return address_checks(pass) && !pass->calls->nodes[access->inst->block->function->index].decodes_tensor;
    struct descriptor descriptor;
    return is_repeated(pass, access->inst->block) && pointer->origin == ORIGIN_VARIABLE &&
           descriptor_find(pass, pointer, &descriptor) && descriptor.location && !index_is_suspect(pass, access);
}

/* Only the quick lookups, for the bytes of the whole group. */
static ir_id needs_search(struct pass *pass, struct ir_builder *b, const struct load_group *group)
{
    const struct access *nearest = group->nearest.access;
    const struct access *strictest = group->strictest.access;
    ir_id address = ir_as_uvec(b, nearest->target, 2);
    ir_id size = ir_imm(b, group->farthest.end - group->nearest.start);
    ir_id fails =
        address_is_misaligned(pass, b, strictest, strictest == nearest ? address : ir_as_uvec(b, strictest->target, 2));
    if (!group->is_indexed) /* As often as not, it is in another buffer than the last. */
        return ir_or(b, fails, address_misses_hint(pass, b, nearest->pointer, address, size, false));

    /* A driver may work out an index's offset in 32 bits, which then wrap between two members. */
    ir_id last_high = ir_component(b, ir_as_uvec(b, group->last.access->target, 2), 1);
    fails = ir_or(b, fails, ir_ine(b, last_high, ir_component(b, address, 1)));
    struct ir_if hints = ir_push_if(b, address_misses_window(pass, b, nearest->pointer, address, size));
    ir_id misses = address_misses_hint(pass, b, nearest->pointer, address, size, true);
    ir_pop_if(b, &hints);
    return ir_or(b, ir_if_phi(b, &hints, misses, ir_false(b)), fails);
}

/* By a dry run of the checks on the member that ends last. */
static ir_id may_fault(struct pass *pass, struct ir_builder *b, const struct load_group *group)
{
    struct descriptor descriptor;
    /* A choice of descriptor is reused by the order in which the module was read, so those that moved go first. */
    array_foreach(member, &group->members) {
        if (member->access->pointer->element && descriptor_find(pass, member->access->pointer, &descriptor))
            descriptor_state(pass, b, &descriptor);
    }
    struct access_check check = access_begin(pass, *b, group->farthest.access, &descriptor);
    check.finds_fault = check.descriptor ? ir_false(b) : needs_search(pass, b, group);
    size_t gap_count = pass->gaps.count;
    check_access(&check);
    pass->gaps.count = gap_count; /* The real run notes them. */
    return check.finds_fault;
}

static void add_fast_path(struct pass *pass, const struct load_batch *batch)
{
    struct ir_module *module = pass->module;
    struct ir_inst **loads = batch->loads.items;
    size_t count = batch->loads.count;
    struct ir_builder b = ir_before(module, loads[0]);
    ir_id needs_checks = ir_false(&b);
    array_foreach(group, &batch->groups)
        needs_checks = ir_or(&b, needs_checks, may_fault(pass, &b, *group));
    if (ir_is_false(module, needs_checks))
        return;

    struct ir_if branch = ir_push_unless(&b, needs_checks);
    ir_id *values = arena_new(pass->arena, ir_id, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ir_clone(&b, loads[i])->id;
    padding_add(pass, &b, loads[0]);
    ir_push_else(&b, &branch);
    b.cursor = loads[count - 1]->next;
    ir_pop_if(&b, &branch);
    for (size_t i = 0; i < count; i++) {
        ir_id result = ir_rename(module, loads[i]);
        ir_define(&b, result, ir_if_phi(&b, &branch, values[i], loads[i]->id));
    }
}

void add_fast_paths(struct pass *pass)
{
    if (pass->params.unoptimized)
        return;
    load_batch_list batches = load_batches_gather(pass, is_eligible);
    array_foreach(batch, &batches) {
        if ((*batch)->loads.count > 1)
            add_fast_path(pass, *batch);
    }
}
