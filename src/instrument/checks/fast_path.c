/* A group of loads gets one test. Where that clears them, they run as they were written, so a driver can still merge
 * them. The checks of each are in the other branch, which alone decides what is a fault:
 *
 *     if (in doubt) { check, guard and load each } else { load all }
 */
#include "instrument/ballast.h"
#include "instrument/checks/checks.h"
#include "instrument/groups/load_groups.h"

/* The speed of code that runs once follows its size, so there a descriptor's short checks are best left as they are. */
static bool is_in_rolled_loop(const struct pass *pass, const struct ir_block *block)
{
    const struct ir_block *header = flow_of(pass->flow, block)->loop;
    return header && !(ir_operand(pass->module, header->merge, 2) & SpvLoopControlUnrollMask);
}

static bool is_eligible(struct pass *pass, const struct access *access)
{
    const struct pointer *pointer = access->pointer;
    if (ir_is_storage_only(pass->module, access->place.type)) /* No phi can hold it. */
        return false;
    if (pointer->origin == ORIGIN_ADDRESS)
        return address_kinds(pass) && !pass->calls->nodes[access->inst->block->function->index].decodes_tensor;
    struct descriptor descriptor;
    return is_in_rolled_loop(pass, access->inst->block) && pointer->origin == ORIGIN_VARIABLE &&
           descriptor_find(pass, pointer, &descriptor) && descriptor.location && !index_is_suspect(pass, access);
}

static ir_id is_in_doubt(struct pass *pass, struct ir_builder *b, const struct load_group *group)
{
    struct descriptor descriptor;
    struct access_check check = {pass, *b, group->farthest.access};
    /* A choice of descriptor is reused by the order in which the module was read, so those that moved go first. */
    array_foreach(member, &group->members) {
        if (member->access->pointer->element && descriptor_find(pass, member->access->pointer, &descriptor))
            descriptor_state(pass, b, &descriptor);
    }
    check.descriptor = descriptor_find(pass, check.access->pointer, &descriptor) ? &descriptor : NULL;
    ir_id doubt = check.descriptor ? buffer_is_in_doubt(&check) : address_is_in_doubt(pass, b, group);
    return ir_or(b, doubt, array_is_in_doubt(&check));
}

static void add_fast_path(struct pass *pass, const struct load_group *group)
{
    struct ir_module *module = pass->module;
    const struct group_member *members = group->members.items;
    size_t count = group->members.count;
    struct ir_builder b = ir_before(module, members[0].access->inst);
    ir_id doubt = is_in_doubt(pass, &b, group);
    if (ir_is_false(module, doubt))
        return;

    struct ir_if branch = ir_push_unless(&b, doubt);
    ir_id *values = arena_new(pass->arena, ir_id, count);
    for (size_t i = 0; i < count; i++)
        values[i] = ir_clone(&b, members[i].access->inst)->id;
    ballast_add(pass, &b, members[0].access->inst);
    ir_push_else(&b, &branch);
    b.cursor = members[count - 1].access->inst->next;
    ir_pop_if(&b, &branch);

    for (size_t i = 0; i < count; i++) {
        ir_id result = ir_rename(module, members[i].access->inst);
        ir_define(&b, result, ir_if_phi(&b, &branch, values[i], members[i].access->inst->id));
    }
}

void add_fast_paths(struct pass *pass)
{
    if (pass->params.unoptimized)
        return;
    load_group_list groups = load_groups_gather(pass, is_eligible);
    array_foreach(group, &groups)
        add_fast_path(pass, *group);
}
