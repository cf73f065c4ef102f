/* endless-loop: every loop must end. One is left only on proof that it cannot, from its counter's arithmetic or because
 * its state has repeated; or if the user has set a time limit. Any other leaves a note of how long it has run. */
#include "instrument/checks/checks.h"

#include "analysis/termination.h"
#include "analysis/uniformity.h"
#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"
#include "instrument/emit/loop_exit.h"
#include "instrument/emit/workgroup.h"
#include "instrument/shadow/cycle_detector.h"
#include "instrument/shadow/loop_timer.h"

enum {
    PROOF_PERIOD = 64,   /* A shorter loop only counts. A longer one is left at a multiple of this. */
    LONG_LOOP = 4096,    /* From here on, a loop notes in the host's memory each time that its count doubles. */
    LIGHT_PERIOD = 1024, /* Iterations between polls of the clock. */
    HEAVY_PERIOD = 256,  /* For a loop that holds another, or a barrier. */
    VOTE_PERIOD = 256,   /* Barriers between votes. */
    MAX_IDLE_POLLS = 64, /* Of a loop that is to be left, and meets none of its barriers. */
};

struct loop_check {
    struct pass *pass;
    const struct loops *loops;
    const struct loop *loop;
    uint32_t number;
    struct termination end;
    struct exit_slice slice;   /* Closed only if the state is to be compared. */
    struct mailbox *mailboxes; /* By function, once sought. */
};

static void report_loop(const struct loop_check *check, struct ir_builder *b, ir_id when, struct fault fault)
{
    fault.inst = check->loop->header->merge;
    fault.site.kind = SPVSAN_KIND_ENDLESS_LOOP;
    fault.when = when;
    report_fault(check->pass, b, &fault);
}

/* As struct termination describes it. */
static ir_id flip(struct ir_builder *b, const struct termination *end, ir_id value)
{
    ir_id bits = ir_constant(b->module, ir_type_of(b->module, value)->id, end->flip);
    return end->flip ? ir_ixor(b, value, bits) : value;
}

static ir_id like_bound(struct ir_builder *b, const struct termination *end, uint64_t bits)
{
    const struct ir_inst *type = ir_type_of(b->module, end->bound);
    return ir_constant(b->module, type->id, bits & UINT64_MAX >> (64 - type->operands[0]));
}

/* ---- Loops that the bound decides ---- */

/* All of this is the same in every iteration, so the driver moves it out of the loop. */
static void check_bound(const struct loop_check *check)
{
    static const SpvOp strict_tests[2][2] = {{SpvOpULessThan, SpvOpUGreaterThan}, {SpvOpSLessThan, SpvOpSGreaterThan}};
    const struct termination *end = &check->end;
    struct ir_module *module = check->pass->module;
    struct ir_builder at_test = ir_at_end(module, end->branch->block);
    struct ir_builder *b = &at_test;

    ir_id first = flip(b, end, ir_iadd(b, end->start, like_bound(b, end, end->offset)));
    ir_id furthest = ir_ior(b, first, like_bound(b, end, -end->step));
    ir_id is_endless =
        ir_compare(b, end->strict ? SpvOpULessThan : SpvOpULessThanEqual, furthest, flip(b, end, end->bound));

    ir_id bound = end->bound;
    if (!end->strict)
        bound = ir_binary(b, end->descends ? SpvOpISub : SpvOpIAdd, bound, like_bound(b, end, 1));
    bound = ir_select(b, is_endless, like_bound(b, end, end->flip), bound);
    ir_id goes_on = ir_compare(b, strict_tests[end->is_signed][end->descends], end->tested, bound);
    end->branch->operands[0] = end->branch->operands[1] == check->loop->merge->label->id ? ir_not(b, goes_on) : goes_on;

    at_test = ir_at_start(module, check->loop->merge);
    report_loop(check, b, is_endless,
                (struct fault){.site.message = "this loop cannot end, because its counter wraps round before it fails "
                                               "the test; it was left"});
}

/* Skipping a loop in only some invocations would leave the others at its barriers. */
static bool is_decided_by_bound(const struct loop_check *check)
{
    const struct uniformities *all = check->pass->uniformities;
    const struct termination *end = &check->end;
    return end->ending == ENDING_BY_BOUND &&
           (!(check->loop->body.traits & HOLDS_BARRIER) ||
            uniformity_at(all, end->start, end->branch->block) == UNIFORM_IN_WORKGROUP);
}

/* ---- Watching a loop as it runs ---- */

struct watch {
    ir_id count;             /* A variable. */
    ir_id is_proven;         /* A variable; 0 if no proof is sought. */
    struct loop_timer timer; /* All zeros without a time limit. */
};

/* As ENDING_BY_RESIDUE describes it. */
static ir_id misses_bound(struct ir_builder *b, const struct termination *end)
{
    ir_id step = end->step_value ? end->step_value : like_bound(b, end, end->step);
    ir_id changing_bits = ir_ior(b, ir_isub(b, like_bound(b, end, 0), step), step);
    ir_id furthest = ir_ior(b, changing_bits, flip(b, end, end->tested));
    if (end->is_inequality)
        return ir_ine(b, furthest, ir_ior(b, changing_bits, end->bound));
    return ir_compare(b, end->strict ? SpvOpULessThan : SpvOpULessThanEqual, furthest, flip(b, end, end->bound));
}

/* Such an iteration need not count, so a correct loop is spared however long it takes. */
static ir_id comes_nearer(struct ir_builder *b, const struct termination *end)
{
    if (end->ending == ENDING_UNKNOWN || end->is_inequality)
        return ir_false(b);
    ir_id step = end->step_value ? end->step_value : like_bound(b, end, end->step);
    if (end->step_value && end->step_is_negated)
        step = ir_isub(b, like_bound(b, end, 0), step);
    ir_id room = ir_isub(b, like_bound(b, end, end->strict ? 0 : UINT64_MAX), flip(b, end, end->bound));
    return ir_ult(b, ir_isub(b, step, like_bound(b, end, 1)), room);
}

/* Writes a spvsan_long_loop, by which the host names the loop if its work never finishes. */
static void note_progress(const struct loop_check *check, struct ir_builder *b, ir_id count, ir_id has_doubled)
{
    struct pass *pass = check->pass;
    ir_id notes = hoisted_context(pass, b, long_loops, 2);
    ir_id command = hoisted_record(pass, b, command, 1);
    ir_id has_notes = ir_any(b, ir_ine(b, notes, ir_null(b->module, ir_type_uvec(b->module, 2))));
    ir_id is_long = ir_uge_imm(b, count, LONG_LOOP);
    struct ir_if writes = ir_push_rare_if(b, ir_and(b, ir_and(b, has_doubled, is_long), has_notes));
    uint32_t shader = pass->params.shader_id;
    ir_id note = ir_uvec(b, ir_imm(b, shader), ir_imm(b, check->loop->header->merge->offset), command, count);
    memory_write(pass, b, notes, ir_imm(b, (shader + check->number) % SPVSAN_LONG_LOOP_COUNT), note);
    ir_pop_if(b, &writes);
}

/* Counts an iteration. Returns whether the loop is proven endless and is at a multiple of PROOF_PERIOD. */
static ir_id seek_proof(const struct loop_check *check, struct ir_builder *b, const struct watch *watch)
{
    ir_id count = counter_advance(b, watch->count, ir_imm(b, 1));
    ir_id is_due = ir_not(b, ir_has_bits(b, count, PROOF_PERIOD - 1));
    ir_id is_under_way = ir_uge_imm(b, count, PROOF_PERIOD);
    struct ir_if looks = ir_push_rare_if(b, check->slice.is_closed ? is_under_way : is_due);
    ir_id lower_bits = ir_iand(b, count, ir_isub_imm(b, count, 1));
    ir_id has_doubled = ir_ieq_imm(b, lower_bits, 0);
    note_progress(check, b, count, has_doubled);

    ir_id leave = ir_false(b);
    if (watch->is_proven) {
        ir_id is_proven = check->slice.is_closed ? ir_and(b, state_repeats(check->pass, b, &check->slice, has_doubled),
                                                          ir_ine_imm(b, count, PROOF_PERIOD))
                                                 : misses_bound(b, &check->end);
        is_proven = ir_or(b, is_proven, ir_load(b, watch->is_proven));
        ir_store(b, watch->is_proven, is_proven);
        leave = ir_and(b, is_proven, is_due);
    }
    ir_pop_if(b, &looks);
    return watch->is_proven ? ir_if_phi(b, &looks, leave, ir_false(b)) : leave;
}

/* At the end of an iteration: whether to leave. Once that is so, it holds again every so many iterations. */
static ir_id tick(const struct loop_check *check, struct ir_builder *b, const struct watch *watch)
{
    ir_id is_spared = comes_nearer(b, &check->end);
    bool may_be_spared = !ir_is_false(b->module, is_spared);
    struct ir_if counts = may_be_spared ? ir_push_unless(b, is_spared) : (struct ir_if){0};
    ir_id leave = seek_proof(check, b, watch);
    if (watch->timer.count)
        leave = ir_or(b, leave, timer_tick(check->pass, b, &watch->timer));
    if (!may_be_spared)
        return leave;
    ir_pop_if(b, &counts);
    return ir_if_phi(b, &counts, leave, ir_false(b));
}

static bool can_be_proven(const struct loop_check *check)
{
    return check->end.ending >= ENDING_BY_RESIDUE || check->slice.is_closed;
}

static struct watch start_watch(const struct loop_check *check, bool may_leave)
{
    struct pass *pass = check->pass;
    struct ir_builder b = ir_at_end(pass->module, flow_of(pass->flow, check->loop->header)->dominator);
    struct watch watch = {ir_add_local_with(&b, ir_uint(pass->module, 0))};
    if (may_leave && can_be_proven(check)) {
        watch.is_proven = counter_add(pass, ir_type_bool(pass->module));
        ir_store(&b, watch.is_proven, ir_bool(pass->module, false));
    }
    bool is_heavy = check->loop->body.traits & (HOLDS_LOOP | HOLDS_BARRIER);
    if (may_leave && pass->params.loop_limit_ms)
        watch.timer = timer_start(pass, &b, check->number, is_heavy ? HEAVY_PERIOD : LIGHT_PERIOD);
    return watch;
}

static ir_id is_proven(struct ir_builder *b, const struct watch *watch)
{
    return watch->is_proven ? ir_load(b, watch->is_proven) : ir_false(b);
}

static ir_id has_expired(struct ir_builder *b, const struct watch *watch)
{
    return watch->timer.count ? timer_has_expired(b, &watch->timer) : ir_false(b);
}

static void leave_and_report(const struct loop_check *check, const struct watch *watch, ir_id leave)
{
    struct ir_builder builder = ir_at_start(check->pass->module, check->loop->merge);
    struct ir_builder *b = &builder;
    ir_id proven = is_proven(b, watch);
    const char *message =
        check->slice.is_closed
            ? "this loop cannot end, because all that its exit depends on has repeated; it was left"
            : "this loop cannot end, because its counter never takes a value that ends it; it was left";
    report_loop(check, b, proven, (struct fault){.site.message = message});

    struct fault timeout = {.site.message = "this loop did not end within the limit of {1} ms; it was left"};
    timeout.operands[OPERAND_DETAIL] = ir_imm(b, check->pass->params.loop_limit_ms);
    report_loop(check, b, ir_and_not(b, has_expired(b, watch), proven), timeout);
    loop_leave_if(check->pass, check->loop, leave, b);
}

static void watch_loop(const struct loop_check *check, bool may_leave)
{
    struct watch watch = start_watch(check, may_leave);
    struct ir_builder b = ir_at_end(check->pass->module, check->loop->latch);
    ir_id leave = tick(check, &b, &watch);
    if (may_leave)
        leave_and_report(check, &watch, leave);
}

/* ---- Loops with barriers ---- */

/* The workgroup must leave in one iteration, and its invocations decide at different times. So it votes, and only
 * straight after one of its own barriers, since nothing else shows that all of it is there. */
static void watch_loop_together(const struct loop_check *check, const struct mailbox *mailbox)
{
    struct pass *pass = check->pass;
    struct watch watch = start_watch(check, true);
    struct ir_builder builder = ir_at_end(pass->module, flow_of(pass->flow, check->loop->header)->dominator);
    struct ir_builder *b = &builder;
    ir_id passed = counter_add(pass, ir_type_uint(b->module));
    ir_id agreed = counter_add(pass, ir_type_bool(b->module));
    ir_id idle_polls = counter_add(pass, ir_type_uint(b->module));
    /* A later run of the loop, or a barrier that it shares with other code, owes nothing to an earlier one. */
    ir_store(b, agreed, ir_false(b));
    ir_store(b, idle_polls, ir_imm(b, 0));

    inst_list barriers = loop_barriers(check->loops, check->loop);
    array_foreach(barrier, &barriers) {
        builder = ir_after(pass->module, *barrier);
        ir_store(b, idle_polls, ir_imm(b, 0));
        struct ir_if votes =
            ir_push_if(b, ir_not(b, ir_has_bits(b, counter_advance(b, passed, ir_imm(b, 1)), VOTE_PERIOD - 1)));
        ir_store(b, agreed, workgroup_any(pass, b, mailbox, ir_or(b, is_proven(b, &watch), has_expired(b, &watch))));
        ir_pop_if(b, &votes);
    }

    builder = ir_at_end(pass->module, check->loop->latch);
    ir_id idle = counter_advance(b, idle_polls, ir_bits_if(b, tick(check, b, &watch), 1));
    ir_id is_alone = ir_ugt_imm(b, idle, MAX_IDLE_POLLS);
    leave_and_report(check, &watch, ir_or(b, ir_load(b, agreed), is_alone));
}

static const struct mailbox *find_mailbox(const struct loop_check *check)
{
    struct pass *pass = check->pass;
    struct ir_function *function = check->loop->header->function;
    bool is_alone = pass->module->entry_points.count == 1;
    struct ir_function *root = is_alone ? pass->module->entry_points.items[0].function : function;
    struct mailbox *mailbox = &check->mailboxes[root->index];
    if (!mailbox->variable)
        *mailbox = mailbox_borrow(pass, root);
    if (!mailbox->variable)
        *mailbox = mailbox_add(pass, root);
    return mailbox->variable ? mailbox : NULL;
}

static void check_loop(const struct loop_check *check)
{
    struct pass *pass = check->pass;
    const struct ir_inst *inst = check->loop->header->merge;
    bool has_barrier = check->loop->body.traits & HOLDS_BARRIER;
    const struct mailbox *mailbox = NULL;
    if (is_decided_by_bound(check)) {
        check_bound(check);
    } else if (!can_be_proven(check) && !pass->params.loop_limit_ms) {
        watch_loop(check, false);
    } else if (!loop_can_be_left(pass, check->loop)) {
        pass_note_gap(pass, inst, "its loop does not end its iterations in a plain branch");
        watch_loop(check, false);
    } else if (!has_barrier) {
        watch_loop(check, true);
    } else if (!(pass_stages(pass, inst) & ~WORKGROUP_STAGES) && (mailbox = find_mailbox(check))) {
        watch_loop_together(check, mailbox);
    } else {
        pass_note_blind_spot(pass, inst, "a loop with a barrier is not left where there is no workgroup memory to use");
        watch_loop(check, false);
    }
}

void check_loops(struct pass *pass)
{
    if (!pass_checks(pass, SPVSAN_KIND_ENDLESS_LOOP))
        return;
    const struct loops *loops =
        loops_find(pass->calls, pass->constants, pass->flow, pass->ranges, pass->pointers, &pass->accesses);
    struct mailbox *mailboxes = arena_new(pass->arena, struct mailbox, pass->calls->count);
    /* Every loop is judged before any is changed. */
    struct loop_check *checks = arena_new(pass->arena, struct loop_check, loops->list.count);
    for (uint32_t i = 0; i < loops->list.count; i++) {
        const struct loop *loop = loops->list.items[i];
        checks[i] = (struct loop_check){pass, loops, loop, i, termination_of(loops, loop), .mailboxes = mailboxes};
        if (checks[i].end.ending < ENDING_BY_RESIDUE)
            checks[i].slice = exit_slice_of(loops, loop);
    }
    for (uint32_t i = 0; i < loops->list.count; i++) {
        if (checks[i].end.ending != ENDING_CERTAIN)
            check_loop(&checks[i]);
    }
}
