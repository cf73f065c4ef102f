#include "instrument/optimize/load_groups.h"

#include "analysis/operations.h"
#include "instrument/optimize/motion.h"

enum {
    MAX_BYTES = 128, /* Loads that move up hold their registers for longer. */
    MAX_LOADS = 32,
    MAX_SPAN = 1 << 16,
    MAX_CANDIDATES = 8, /* The latest batches that a load is tried with. */
    MAX_CHAINS = 16,
};

struct gatherer {
    struct pass *pass;
    struct motion motion;
    load_batch_list batches;
    size_t first_open;
};

static bool is_fixed(const struct pass *pass, const struct index_step *step, uint64_t *index)
{
    return !step->moves && !step->stride_id && constant_value(pass->constants, step->index, index);
}

/* The innermost step from `step` on that is known only at run time. */
static const struct index_step *next_variable(const struct pass *pass, const struct index_step *step)
{
    uint64_t index;
    while (step && is_fixed(pass, step, &index))
        step = step->outer;
    return step;
}

static bool is_in_range(const struct pass *pass, const struct index_step *step, uint64_t index)
{
    uint64_t length = step->fixed_length ? step->fixed_length : INT8_MAX; /* No type makes that negative. */
    if (!step->fixed_length && ir_widest_scalar(pass->module, ir_type_of(pass->module, step->index)) >= 4)
        length = INT32_MAX;
    uint64_t declared = UINT64_MAX;
    return (!step->length || constant_value(pass->constants, step->length, &declared)) && index < MIN(length, declared);
}

static bool measure(struct pass *pass, const struct access *access, struct group_member *member)
{
    uint64_t start = access->pointer->offset;
    for (const struct index_step *step = access->pointer->steps; step; step = step->outer) {
        uint64_t index;
        if (!is_fixed(pass, step, &index))
            continue;
        if (!is_in_range(pass, step, index))
            return false;
        start = layout_advance(start, index, step->stride);
    }
    struct extent extent = layout_extent(&pass->layouts, access->place);
    *member = (struct group_member){access, (uint32_t)start, (uint32_t)(start + extent.bytes)};
    return start < INT32_MAX && extent.bytes && extent.bytes <= MAX_BYTES && !extent.open_arrays.count;
}

/* What a pointer's plain access chains start from. */
static const struct ir_inst *anchor_of(const struct pass *pass, const struct access *access)
{
    const struct ir_inst *def = ir_def(pass->module, access->target);
    for (int i = 0; i < MAX_CHAINS; i++) {
        if (!ir_is_plain_chain(def->op) && def->op != SpvOpCopyObject)
            break;
        def = ir_def(pass->module, def->operands[0]);
    }
    return def;
}

static bool is_same_step(const struct gatherer *gatherer, const struct index_step *a, const struct index_step *b)
{
    if (!a || !b)
        return a == b;
    return a->stride == b->stride && a->stride_id == b->stride_id && a->length == b->length &&
           a->fixed_length == b->fixed_length && a->moves == b->moves &&
           motion_is_same(&gatherer->motion, a->index, b->index);
}

static bool are_fixed_apart(const struct gatherer *gatherer, const struct access *first, const struct access *second)
{
    const struct pass *pass = gatherer->pass;
    if (!motion_is_same(&gatherer->motion, anchor_of(pass, first)->id, anchor_of(pass, second)->id) ||
        !is_same_step(gatherer, first->pointer->element, second->pointer->element))
        return false;
    const struct index_step *a = next_variable(pass, first->pointer->steps);
    const struct index_step *b = next_variable(pass, second->pointer->steps);
    while (a && is_same_step(gatherer, a, b)) {
        a = next_variable(pass, a->outer);
        b = next_variable(pass, b->outer);
    }
    return !a && !b;
}

static bool has_room(const struct load_group *group, struct group_member member)
{
    uint32_t alignment = MIN(member.access->alignment, group->strictest.access->alignment);
    return MAX(group->farthest.end, member.end) - MIN(group->nearest.start, member.start) <= MAX_SPAN &&
           (!alignment || ((member.start - group->strictest.start) & (alignment - 1)) == 0);
}

static void add_member(struct pass *pass, struct load_group *group, struct group_member member)
{
    arena_push(pass->arena, &group->members, member);

    if (member.start < group->nearest.start)
        group->nearest = member;
    if (member.start > group->last.start)
        group->last = member;
    if (member.end > group->farthest.end)
        group->farthest = member;
    if (member.access->alignment > group->strictest.access->alignment)
        group->strictest = member;
}

static struct load_group *find_group(const struct gatherer *gatherer, const struct load_batch *batch,
                                     struct group_member member)
{
    array_foreach(group, &batch->groups) {
        if (has_room(*group, member) && are_fixed_apart(gatherer, (*group)->members.items[0].access, member.access))
            return *group;
    }
    return NULL;
}

/* `group` is NULL for a new one. */
static void add_to_batch(struct pass *pass, struct load_batch *batch, struct load_group *group,
                         struct group_member member)
{
    if (!group) {
        group = arena_new(pass->arena, struct load_group, 1);
        group->nearest = group->last = group->farthest = group->strictest = member;
        group->is_indexed = next_variable(pass, member.access->pointer->steps) ||
                            anchor_of(pass, member.access) != member.access->pointer->root;
        arena_push(pass->arena, &batch->groups, group);
    }
    add_member(pass, group, member);
    arena_push(pass->arena, &batch->loads, member.access->inst);
    batch->bytes += member.end - member.start;
}

/* A descriptor that an index chooses is looked up where the load was, so such loads share a test only with their own group. */
static bool mixes(const struct access *access)
{
    return access->pointer->origin == ORIGIN_VARIABLE && !access->pointer->element;
}

static bool join(struct gatherer *gatherer, struct load_batch *batch, struct group_member member)
{
    if (batch->bytes + (member.end - member.start) > MAX_BYTES || batch->loads.count == MAX_LOADS)
        return false;
    struct load_group *group = find_group(gatherer, batch, member);
    if ((!group && !(mixes(member.access) && mixes(batch->groups.items[0]->nearest.access))) ||
        !motion_lift(&gatherer->motion, member.access->target, batch->loads.items[0]))
        return false;
    ir_unlink(member.access->inst);
    ir_insert_before(batch->loads.items[batch->loads.count - 1]->next, member.access->inst);
    add_to_batch(gatherer->pass, batch, group, member);
    return true;
}

static void add_load(struct gatherer *gatherer, struct group_member member)
{
    load_batch_list *batches = &gatherer->batches;
    for (size_t i = batches->count; i > gatherer->first_open && batches->count - i < MAX_CANDIDATES; i--) {
        if (join(gatherer, batches->items[i - 1], member))
            return;
    }
    struct load_batch *batch = arena_new(gatherer->pass->arena, struct load_batch, 1);
    add_to_batch(gatherer->pass, batch, NULL, member);
    arena_push(gatherer->pass->arena, batches, batch);
}

/* Their loads must keep their order. */
static bool has_volatile_buffers(const struct ir_module *module)
{
    ir_foreach_in_section(inst, module, IR_ANNOTATIONS) {
        uint32_t kind = inst->op == SpvOpMemberDecorate ? 2 : 1;
        if ((inst->op == SpvOpDecorate || inst->op == SpvOpMemberDecorate) &&
            inst->operands[kind] == SpvDecorationVolatile &&
            !ir_decoration(module, inst->operands[0], IR_WHOLE, SpvDecorationBuiltIn))
            return true;
    }
    return false;
}

static bool reads_buffer(const struct access *access)
{
    SpvStorageClass storage = access->pointer->storage;
    return access->inst->op == SpvOpLoad && is_plain_load(access->inst) &&
           (storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
            storage == SpvStorageClassPhysicalStorageBuffer);
}

load_batch_list load_batches_gather(struct pass *pass,
                                    bool (*is_eligible)(struct pass *pass, const struct access *access))
{
    struct gatherer gatherer = {pass, motion_start(pass)};
    if (has_volatile_buffers(pass->module))
        return gatherer.batches;
    struct ir_inst *next = NULL; /* Where the walk goes on. It covers only the code between the loads of a block. */
    array_foreach(access, &pass->accesses) {
        struct group_member member;
        if (!reads_buffer(access) || !is_eligible(pass, access) || !measure(pass, access, &member))
            continue;
        if (!next || next->block != access->inst->block)
            next = access->inst->block->label;
        for (; next != access->inst; next = next->next) {
            if (next->op == IR_OP_MARKER || !motion_step(&gatherer.motion, next))
                gatherer.first_open = gatherer.batches.count;
        }
        next = next->next;
        add_load(&gatherer, member);
    }

    return gatherer.batches;
}
