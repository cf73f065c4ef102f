/* endless-loop: every loop must end. One that is proven to costs nothing; one whose bound alone decides is judged by
 * that bound; any other has a timer. */
#include "analysis/termination.h"
#include "instrument/checks/checks.h"
#include "instrument/loops/counter.h"
#include "instrument/loops/loop_exit.h"
#include "instrument/loops/loop_timer.h"
#include "instrument/workgroup.h"

#define UINT(value) ir_uint(b->module, value)

enum {
    LIGHT_PERIOD = 1024, /* Iterations between polls. */
    HEAVY_PERIOD = 256,  /* For a loop that holds another, or a barrier. */
    VOTE_PERIOD = 256,   /* Barriers between votes. */
    MAX_IDLE_POLLS = 64, /* Of an expired loop that meets none of its barriers. */
};

struct loop_check {
    struct pass *pass;
    const struct loops *loops;
    const struct loop *loop;
    uint32_t number;
    struct termination end;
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
    return end->flip ? ir_binary(b, SpvOpBitwiseXor, value, bits) : value;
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

    ir_id first = flip(b, end, ir_binary(b, SpvOpIAdd, end->start, like_bound(b, end, end->offset)));
    ir_id furthest = ir_binary(b, SpvOpBitwiseOr, first, like_bound(b, end, -end->step));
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

/* ---- Timed loops ---- */

/* Such an iteration need not count, so a correct loop is spared however long it takes. */
static ir_id comes_nearer(struct ir_builder *b, const struct termination *end)
{
    if (end->ending == ENDING_UNKNOWN)
        return ir_bool(b->module, false);
    ir_id step = end->step_value ? end->step_value : like_bound(b, end, end->step);
    if (end->step_value && end->step_is_negated)
        step = ir_binary(b, SpvOpISub, like_bound(b, end, 0), step);
    ir_id room = ir_binary(b, SpvOpISub, like_bound(b, end, end->strict ? 0 : UINT64_MAX), flip(b, end, end->bound));
    return ir_compare(b, SpvOpULessThan, ir_binary(b, SpvOpISub, step, like_bound(b, end, 1)), room);
}

/* At the end of an iteration: whether the timer has just been found expired. */
static ir_id tick(const struct loop_check *check, struct ir_builder *b, const struct loop_timer *timer)
{
    ir_id is_spared = comes_nearer(b, &check->end);
    if (ir_is_false(b->module, is_spared))
        return timer_tick(check->pass, b, timer);
    struct ir_if counts = ir_push_if(b, ir_not(b, is_spared));
    ir_id has_expired = timer_tick(check->pass, b, timer);
    ir_pop_if(b, &counts);
    return ir_if_phi(b, &counts, has_expired, ir_bool(b->module, false));
}

static struct ir_builder before_loop(const struct loop_check *check)
{
    return ir_at_end(check->pass->module, flow_of(check->pass->flow, check->loop->header)->dominator);
}

static void report_timeout(const struct loop_check *check, struct ir_builder *b, ir_id when)
{
    struct fault fault = {.site.message = "this loop did not end within the limit of {1} ms; it was left"};
    fault.operands[OPERAND_DETAIL] = UINT(check->pass->params.loop_limit_ms);
    report_loop(check, b, when, fault);
}

static void time_loop(const struct loop_check *check)
{
    struct pass *pass = check->pass;
    struct ir_builder b = before_loop(check);
    struct loop_timer timer =
        timer_start(pass, &b, check->number, check->loop->body.traits & HOLDS_LOOP ? HEAVY_PERIOD : LIGHT_PERIOD);
    b = ir_at_end(pass->module, check->loop->latch);
    ir_id leave = tick(check, &b, &timer);
    b = ir_at_start(pass->module, check->loop->merge);
    report_timeout(check, &b, timer_has_expired(&b, &timer));
    loop_leave_if(pass, check->loop, leave, &b);
}

/* ---- Timed loops with barriers ---- */

/* The workgroup must leave in one iteration, and its timers differ. So it votes, and only straight after one of its own
 * barriers, since nothing else shows that all of it is there. */
static void time_loop_together(const struct loop_check *check, const struct mailbox *mailbox)
{
    struct pass *pass = check->pass;
    struct ir_builder builder = before_loop(check);
    struct ir_builder *b = &builder;
    struct loop_timer timer = timer_start(pass, b, check->number, HEAVY_PERIOD);
    ir_id passed = counter_add(pass, ir_type_uint(b->module));
    ir_id agreed = counter_add(pass, ir_type_bool(b->module));
    ir_id idle_polls = counter_add(pass, ir_type_uint(b->module));

    inst_list barriers = loop_barriers(check->loops, check->loop);
    array_foreach(barrier, &barriers) {
        builder = ir_after(pass->module, *barrier);
        ir_store(b, idle_polls, UINT(0));
        struct ir_if votes =
            ir_push_if(b, ir_not(b, ir_has_bits(b, counter_advance(b, passed, UINT(1)), VOTE_PERIOD - 1)));
        ir_store(b, agreed, workgroup_any(pass, b, mailbox, timer_has_expired(b, &timer)));
        ir_pop_if(b, &votes);
    }

    builder = ir_at_end(pass->module, check->loop->latch);
    ir_id idle = counter_advance(b, idle_polls, ir_select(b, tick(check, b, &timer), UINT(1), UINT(0)));
    ir_id leave = ir_or(b, ir_load(b, agreed), ir_compare(b, SpvOpUGreaterThan, idle, UINT(MAX_IDLE_POLLS)));
    builder = ir_at_start(pass->module, check->loop->merge);
    report_timeout(check, b, timer_has_expired(b, &timer));
    loop_leave_if(pass, check->loop, leave, b);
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
    if (is_decided_by_bound(check))
        check_bound(check);
    else if (!loop_can_be_left(pass, check->loop))
        pass_note_gap(pass, inst, "its loop does not end its iterations in a plain branch");
    else if (!has_barrier)
        time_loop(check);
    else if (!(pass_stages(pass, inst) & ~WORKGROUP_STAGES) && (mailbox = find_mailbox(check)))
        time_loop_together(check, mailbox);
    else
        pass_note_blind_spot(pass, inst,
                             "a loop with a barrier is not timed where there is no workgroup memory to use");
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
        checks[i] = (struct loop_check){pass, loops, loop, i, termination_of(loops, loop), mailboxes};
    }
    for (uint32_t i = 0; i < loops->list.count; i++) {
        if (checks[i].end.ending != ENDING_CERTAIN)
            check_loop(&checks[i]);
    }
}
