/* shared-race and shared-uninitialized: two invocations must not use one location of workgroup memory without an order
 * between them, unless both read or both are atomic; and what nothing has written is an undefined value. */
#include "instrument/checks/checks.h"

#include "analysis/barriers.h"
#include "analysis/operations.h"
#include "analysis/phases.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/workgroup.h"
#include "instrument/shadow/cells.h"
#include "instrument/shadow/tags.h"
#include "instrument/shadow/workgroup_shadow.h"
#include "spirv/operands.h"

struct shared_check {
    struct pass *pass;
    struct shadow shadow;
    access_list accesses;       /* To workgroup memory. */
    struct phase_uses *company; /* For each of those: what can touch its variable between the same barriers. */
    uint32_t *used_parts;       /* By id: a bit for each member or component that anything uses. */
    /* The variables that may hold data which no note shows. Aliased blocks are one, under the key 0. */
    struct map filled;
    bool all_filled;
    ir_id offsets; /* A variable: the word offset of each site that a note can name. */
};

/* ---- What the shader does ---- */

static void note_use(struct ir_inst *inst, ir_id *id, void *data)
{
    const struct shared_check *check = data;
    struct ir_module *module = check->pass->module;
    uint32_t parts = UINT32_MAX;
    if (inst->op == SpvOpCompositeExtract && inst->count > 1 && inst->operands[1] < 32) {
        parts = 1U << inst->operands[1];
    } else if (inst->op == SpvOpVectorShuffle) {
        uint32_t first = id == inst->operands ? 0 : ir_component_count(module, ir_type_of(module, inst->operands[0]));
        uint32_t count = MIN(ir_component_count(module, ir_type_of(module, *id)), 32);
        parts = 0;
        for (uint32_t i = 2; i < inst->count; i++)
            parts |= inst->operands[i] - first < count ? 1U << (inst->operands[i] - first) : 0;
    }
    if (*id < check->pass->pointers->bound)
        check->used_parts[*id] |= parts;
}

/* Compilers load a whole vector or struct for the sake of a part. */
static uint32_t parts_of(const struct shared_check *check, const struct access *access)
{
    uint32_t parts = access->inst->op == SpvOpLoad ? check->used_parts[access->inst->id] : 0;
    return parts ? parts : UINT32_MAX;
}

static bool acquires(const struct shared_check *check, const struct access *access)
{
    return access->atomic && access->reads && check->used_parts[access->inst->id];
}

static bool in_workgroup(const struct pass *pass, const struct ir_inst *inst)
{
    return pass_stages(pass, inst) & WORKGROUP_STAGES;
}

static void survey(struct shared_check *check)
{
    struct pass *pass = check->pass;
    struct shadow *shadow = &check->shadow;
    check->used_parts = arena_new(pass->arena, uint32_t, pass->pointers->bound);
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        if (!in_workgroup(pass, inst) || ir_is_debug_note(pass->module, inst))
            continue;
        ir_visit_ids(pass->module, inst, note_use, check);
        shadow->has_teams |= execution_scope(pass->constants, inst) == SpvScopeSubgroup;
    }
    array_foreach(access, &pass->accesses)
        shadow->has_acquires |= in_workgroup(pass, access->inst) && acquires(check, access);
    array_foreach(access, &check->accesses) {
        shadow->has_atomic_writes |= access->atomic && access->writes;
        shadow->has_teams |= access->kind == ACCESS_MATRIX;
    }
}

static uint64_t filled_key(const struct shared_check *check, const struct ir_inst *variable)
{
    return cells_are_aliased(check->pass, variable) ? 0 : variable->id;
}

static bool is_one_variable(const struct pointer *pointer)
{
    return pointer_variable(pointer) && (pointer->origin == ORIGIN_VARIABLE || !pointer->join->several);
}

static bool may_be_filled(const struct shared_check *check, const struct pointer *pointer)
{
    if (check->all_filled || !is_one_variable(pointer))
        return check->all_filled || check->filled.count;
    return map_get(&check->filled, filled_key(check, pointer_variable(pointer)));
}

static void note_initializers(struct shared_check *check)
{
    ir_foreach_in_section(inst, check->pass->module, IR_GLOBALS) {
        bool is_initialized =
            (inst->op == SpvOpVariable && inst->count > 1) || (inst->op == SpvOpUntypedVariableKHR && inst->count > 2);
        if (is_initialized && inst->operands[0] == SpvStorageClassWorkgroup)
            map_put(&check->filled, filled_key(check, inst), inst);
    }
}

static uint64_t variable_bit(const struct shared_check *check, const struct access *access)
{
    uint64_t key = is_one_variable(access->pointer) ? filled_key(check, pointer_variable(access->pointer)) : 0;
    return key ? 1ULL << key % 61 : UINT64_MAX; /* A prime, since ids come in regular steps. */
}

static void find_company(struct shared_check *check)
{
    struct pass *pass = check->pass;
    struct phase_uses *uses = check->company = arena_new(pass->arena, struct phase_uses, check->accesses.count);
    for (size_t i = 0; i < check->accesses.count; i++) {
        const struct access *access = &check->accesses.items[i];
        uint64_t bit = variable_bit(check, access);
        *(access->atomic ? &uses[i].atomic_reads : &uses[i].reads) = access->reads ? bit : 0;
        *(access->atomic ? &uses[i].atomic_writes : &uses[i].writes) = access->writes ? bit : 0;
    }
    phases_spread((struct barrier_walk){pass->module, pass->constants, pass->flow}, pass->calls, &check->accesses,
                  uses);
}

/* The sorts of access that this one can race with. */
static struct rivals rivals_of(const struct shared_check *check, const struct access *access)
{
    const struct phase_uses *company = &check->company[access - check->accesses.items];
    uint64_t bit = variable_bit(check, access);
    if (check->pass->params.unoptimized)
        return (struct rivals){true, true};
    uint64_t readers = access->writes ? company->reads | (access->atomic ? 0 : company->atomic_reads) : 0;
    return (struct rivals){company->writes & bit, (readers | (access->atomic ? 0 : company->atomic_writes)) & bit};
}

static void note_unfollowed(struct shared_check *check, const struct access *access)
{
    pass_note_blind_spot(check->pass, access->inst, "the workgroup memory that this access covers is not followed");
    if (access->writes && is_one_variable(access->pointer))
        map_put(&check->filled, filled_key(check, pointer_variable(access->pointer)), access->inst);
    else
        check->all_filled |= access->writes;
}

/* ---- One access ---- */

/* In a shader with more accesses than a note can name, neighbours share a number. */
static uint32_t site_of(const struct shared_check *check, size_t access)
{
    return (uint32_t)(access * NOTE_SITES / MAX(check->accesses.count, NOTE_SITES));
}

static ir_id add_offsets(const struct shared_check *check)
{
    struct pass *pass = check->pass;
    struct ir_module *module = pass->module;
    uint32_t count = site_of(check, check->accesses.count - 1) + 1;
    ir_id *offsets = arena_new(pass->arena, ir_id, count);
    for (size_t i = 0; i < check->accesses.count; i++)
        offsets[site_of(check, i)] = ir_uint(module, check->accesses.items[i].inst->offset);
    ir_id type = ir_add_global(module, SpvOpTypeArray, 0, IR_WORDS(ir_type_uint(module), ir_uint(module, count)));
    return counter_add_from(pass, ir_add_global(module, SpvOpConstantComposite, type, offsets, count));
}

/* What an access does to each of its cells. */
struct cell_visit {
    ir_id (*visit)(struct shared_check *check, struct ir_builder *b, const struct cell_visit *visit, ir_id cell);
    const struct access *access;
    SpvOp op;
    ir_id value;
};

static ir_id leave_note(struct shared_check *check, struct ir_builder *b, const struct cell_visit *visit, ir_id cell)
{
    return shadow_note(&check->shadow, b, visit->access, rivals_of(check, visit->access), cell, visit->value);
}

static ir_id change_tag(struct shared_check *check, struct ir_builder *b, const struct cell_visit *visit, ir_id cell)
{
    return shadow_tag(&check->shadow, b, visit->op, cell, visit->value);
}

/* Returns the greatest of the visits' results. A subgroup's lanes share out a matrix. */
static ir_id visit_span(struct shared_check *check, struct ir_builder *b, const struct cell_visit *visit,
                        struct span span)
{
    if (span.length == ir_imm(b, 1) && span.lines == ir_imm(b, 1))
        return visit->visit(check, b, visit, span.first);
    bool is_shared_out = visit->access->kind == ACCESS_MATRIX;
    ir_id step = is_shared_out ? hoisted_built_in(check->pass, b, SpvBuiltInSubgroupSize, 1) : ir_imm(b, 1);
    ir_id count = ir_imul(b, span.length, span.lines);
    ir_id position = ir_add_local_with(
        b, is_shared_out ? hoisted_built_in(check->pass, b, SpvBuiltInSubgroupLocalInvocationId, 1) : ir_imm(b, 0));
    ir_id greatest = ir_add_local_with(b, ir_imm(b, 0));

    struct ir_loop loop = ir_push_loop(b);
    ir_id at = ir_load(b, position);
    ir_break_if(b, &loop, ir_uge(b, at, count));
    ir_id cell = ir_imul(b, ir_udiv(b, at, span.length), span.stride);
    cell = ir_iadd(b, cell, ir_iadd(b, span.first, ir_umod(b, at, span.length)));
    ir_id found = visit->visit(check, b, visit, cell);
    ir_store(b, greatest, ir_umax(b, found, ir_load(b, greatest)));
    counter_advance(b, position, step);
    ir_pop_loop(b, &loop);
    return ir_load(b, greatest);
}

static ir_id visit_spans(struct shared_check *check, struct ir_builder *b, struct cell_visit visit, span_list spans)
{
    ir_id greatest = ir_imm(b, 0);
    array_foreach(span, &spans)
        greatest = tag_merge(b, greatest, visit_span(check, b, &visit, *span));
    return greatest;
}

static struct fault shared_fault(const struct access *access, spvsan_kind kind, const char *message, ir_id when)
{
    return (struct fault){
        .inst = access->inst,
        .site = {.variable = is_one_variable(access->pointer) ? pointer_variable(access->pointer)->id : 0,
                 .kind = kind,
                 .flags = (access->reads ? SITE_READS : 0) | (access->writes ? SITE_WRITES : 0),
                 .message = message},
        .when = when,
    };
}

static void report_race(const struct shared_check *check, struct ir_builder *b, const struct access *access,
                        ir_id conflict)
{
    static const char *const messages[2][2] = {
        {"this read of {name} races with a write by invocation {2} at {1:at}: no barrier lies between them",
         "this read of {name} races with a write by invocation {2} near {1:at}: no barrier lies between them"},
        {"this write to {name} races with an access by invocation {2} at {1:at}: no barrier lies between them",
         "this write to {name} races with an access by invocation {2} near {1:at}: no barrier lies between them"},
    };
    struct ir_if races = ir_push_if(b, ir_has_bits(b, conflict, UINT32_MAX));
    struct fault fault = shared_fault(access, SPVSAN_KIND_SHARED_RACE,
                                      messages[access->writes][check->accesses.count > NOTE_SITES], ir_true(b));
    ir_id site = ir_iand_imm(b, conflict, NOTE_SITES - 1);
    ir_id pointer_type = ir_type_pointer(b->module, SpvStorageClassPrivate, ir_type_uint(b->module));
    fault.operands[OPERAND_DETAIL] = ir_load(b, ir_emit(b, SpvOpAccessChain, pointer_type, check->offsets, site));
    fault.operands[OPERAND_INDEX] = shadow_author_of(&check->shadow, b, conflict);
    fault.site.flags |= SITE_DETAIL_IS_OTHER_ACCESS;
    report_fault(check->pass, b, &fault);
    ir_pop_if(b, &races);
}

/* ---- Tags ---- */

/* Of one access, for its origin and its sink. */
struct tagged_access {
    struct shared_check *check;
    const struct access *access;
    span_list spans;
    ir_id first_cell; /* If each leaf has the next cell; otherwise 0, and the leaves share one tag. */
    ir_id tag;
};

static struct birth read_tag(struct pass *pass, struct ir_builder *b, const struct origin *origin, uint32_t leaf)
{
    (void)pass;
    struct tagged_access *use = (struct tagged_access *)origin->data;
    /* What an atomic makes of an unwritten cell is undefined too. */
    bool leaves_birth = use->access->writes && origin->inst->op != SpvOpAtomicExchange;
    struct cell_visit visit = {change_tag, use->access, leaves_birth ? SpvOpAtomicCompareExchange : SpvOpAtomicOr,
                               ir_imm(b, leaves_birth ? origin->tag + 1 : 0)};
    struct rivals rivals = rivals_of(use->check, use->access);
    if (!use->access->atomic && !rivals.writers && !rivals.sharers)
        visit.op = SpvOpAtomicLoad;
    if (origin->inst->op == SpvOpAtomicExchange)
        visit = (struct cell_visit){change_tag, use->access, SpvOpAtomicExchange, ir_imm(b, 1)};
    if (use->first_cell)
        use->tag = change_tag(use->check, b, &visit, ir_iadd_imm(b, use->first_cell, leaf));
    else if (!use->tag)
        use->tag = visit_spans(use->check, b, visit, use->spans);
    ir_id is_unwritten = ir_ieq_imm(b, use->tag, TAG_UNWRITTEN);
    if (!may_be_filled(use->check, use->access->pointer))
        return (struct birth){is_unwritten, .inherited = use->tag};
    return (struct birth){ir_false(b), .inherited = ir_select(b, is_unwritten, ir_imm(b, 0), use->tag)};
}

static void write_tags(struct pass *pass, struct ir_builder *b, const struct sink *sink, const ir_id *tags)
{
    const struct tagged_access *use = sink->data;
    struct cell_visit visit = {change_tag, use->access, SpvOpAtomicExchange, ir_imm(b, 1)};
    if (!use->first_cell)
        visit_spans(use->check, b, visit, use->spans);
    for (uint32_t leaf = 0; use->first_cell && leaf < leaf_count(&pass->leaves, use->access->place.type); leaf++) {
        visit.value = ir_iadd_imm(b, tags[leaf], 1);
        change_tag(use->check, b, &visit, ir_iadd_imm(b, use->first_cell, leaf));
    }
}

static void follow_tags(struct shared_check *check, struct ir_builder *b, const struct access *access, span_list spans)
{
    struct pass *pass = check->pass;
    struct tagged_access use = {check, access, spans};
    if (access->kind == ACCESS_VALUE && !cells_are_aliased(pass, pointer_variable(access->pointer)) &&
        leaf_count(&pass->leaves, access->place.type) <= MAX_VALUE_LEAVES)
        use.first_cell = cells_of(pass, b, access, UINT32_MAX).items[0].first;
    const void *data = arena_copy(pass->arena, &use, 1, sizeof use);
    struct ir_inst *inst = access->inst;
    if (access->reads && (access->atomic || !access->writes) && inst->id) {
        struct fault fault = shared_fault(
            access, SPVSAN_KIND_SHARED_UNINITIALIZED,
            "this reads a part of {name} that nothing in the workgroup has written, and the value is used", 0);
        origin_add(pass, (struct origin){inst, fault.site, read_tag, data, .is_forced = access->writes});
    } else if (access->writes) {
        bool has_value = inst->op == SpvOpStore || inst->op == SpvOpAtomicStore;
        ir_id value = has_value ? inst->operands[inst->op == SpvOpStore ? 1 : 3] : ir_imm(b, 0);
        ((struct tagged_access *)data)->first_cell *= has_value;
        sink_add(pass, (struct sink){inst, value, UINT64_MAX, CARRIES_UNDEFINED, write_tags, data});
    }
}

/* ---- Both ---- */

static void check_shared_access(struct shared_check *check, size_t number, const span_list *spans)
{
    const struct access *access = &check->accesses.items[number];
    struct ir_builder builder = ir_before(check->pass->module, access->inst);
    struct ir_builder *b = &builder;
    ir_id tag = ir_imm(b, site_of(check, number) | (access->atomic ? NOTE_ATOMIC : 0) |
                              (access->kind == ACCESS_MATRIX ? NOTE_BY_TEAM : 0));
    struct rivals rivals = rivals_of(check, access);
    if (check->shadow.finds_races && (rivals.writers || rivals.sharers))
        report_race(check, b, access,
                    visit_spans(check, b, (struct cell_visit){leave_note, access, .value = tag}, *spans));
    if (check->shadow.keeps_tags)
        follow_tags(check, b, access, *spans);
}

static void check_shared_accesses(struct shared_check *check)
{
    struct pass *pass = check->pass;
    span_list *spans = arena_new(pass->arena, span_list, check->accesses.count);
    for (size_t i = 0; i < check->accesses.count; i++) {
        const struct access *access = &check->accesses.items[i];
        struct ir_builder b = ir_before(pass->module, access->inst);
        spans[i] = cells_of(pass, &b, access, parts_of(check, access));
        if (!spans[i].count)
            note_unfollowed(check, access);
    }
    for (size_t i = 0; i < check->accesses.count; i++) {
        if (spans[i].count)
            check_shared_access(check, i, &spans[i]);
    }
}

/* ---- The workgroup's life ---- */

static void follow_order(struct shared_check *check)
{
    struct pass *pass = check->pass;
    array_foreach(access, &pass->accesses) {
        if (access->atomic && check->shadow.has_acquires && in_workgroup(pass, access->inst))
            shadow_pass_atomic(&check->shadow, access, acquires(check, access));
    }
    struct barrier_walk walk = {pass->module, pass->constants, pass->flow};
    ir_foreach_in_section(inst, pass->module, IR_FUNCTIONS) {
        SpvScope ordered = shared_memory_order(&walk, inst);
        if (!in_workgroup(pass, inst))
            continue;
        struct ir_builder b = ir_before(pass->module, inst);
        if (ordered == SpvScopeWorkgroup)
            shadow_pass_workgroup_barrier(&check->shadow, inst);
        else if (ordered == SpvScopeSubgroup)
            shadow_pass_subgroup_barrier(&check->shadow, inst);
        else if (inst->op == SpvOpControlBarrier)
            shadow_fence_around(&check->shadow, inst);
        else if (inst->op == SpvOpEmitMeshTasksEXT)
            shadow_release(&check->shadow, &b);
    }
}

static void hold_slot(const struct shared_check *check, struct ir_function *function)
{
    struct pass *pass = check->pass;
    struct mailbox mailbox = mailbox_borrow(pass, function);
    struct ir_builder b = ir_at_start(pass->module, function->blocks.items[0]);
    if (!mailbox.variable)
        return;
    shadow_claim(&check->shadow, &b, &mailbox);
    struct fault fault = {
        .inst = check->accesses.items[0].inst,
        .site = {.kind = SPVSAN_KIND_UNCHECKED,
                 .flags = SITE_WARNING,
                 .message = "a workgroup's use of its shared memory was not checked: no shadow memory could be had"},
        .when = ir_not(&b, shadow_has_slot(&check->shadow, &b)),
    };
    report_fault(pass, &b, &fault);
    ir_foreach_in_function(inst, function) {
        b = ir_before(pass->module, inst);
        if (inst->op == SpvOpReturn)
            shadow_release(&check->shadow, &b);
    }
}

void check_shared_memory(struct pass *pass)
{
    struct shared_check *check =
        arena_new(pass->arena, struct shared_check, 1); /* Origins and sinks outlast this pass. */
    *check = (struct shared_check){pass,
                                   {pass, .finds_races = pass_checks(pass, SPVSAN_KIND_SHARED_RACE),
                                    pass_checks(pass, SPVSAN_KIND_SHARED_UNINITIALIZED)},
                                   .filled.arena = pass->arena};
    if (!check->shadow.finds_races && !pass_checks(pass, SPVSAN_KIND_SHARED_UNINITIALIZED))
        return;
    array_foreach(access, &pass->accesses) {
        if (access->pointer->storage == SpvStorageClassWorkgroup && in_workgroup(pass, access->inst))
            arena_push(pass->arena, &check->accesses, *access);
    }
    if (!check->accesses.count)
        return;

    survey(check);
    note_initializers(check);
    find_company(check);
    check->shadow.cell_count = cells_plan(pass, &check->accesses);
    shadow_init(&check->shadow);
    check->offsets = check->shadow.finds_races ? add_offsets(check) : 0;
    check_shared_accesses(check);
    follow_order(check);
    struct map holders = {.arena = pass->arena};
    array_foreach(entry, &pass->module->entry_points) {
        if (STAGE_BIT(entry->stage) & WORKGROUP_STAGES && entry->function->blocks.count &&
            !map_get(&holders, entry->function->index))
            hold_slot(check, entry->function);
        map_put(&holders, entry->function->index, entry);
    }
}
