/* A dispatch can have thousands of workgroups that wait their turn to hang, so a loop that expires leaves a
 * spvsan_hang in the context. For as long as the time limit, others then give up sooner: in the same command after a
 * quarter of the iterations, which keeps the sum of all the waits near the first, and in another after an eighth of
 * the time. */
#include "instrument/shadow/loop_timer.h"

#include "instrument/emit/counter.h"
#include "instrument/emit/hoist.h"

enum {
    MAX_COUNT = 1 << 29,
    EXPIRED = 1 << 30, /* In place of a count. */
    /* Vulkan does not promise that a running shader sees the host's clock move. One that claims over 2^21 iterations in
     * a millisecond has stopped, and the loop is then given 2^16 for each, but at least 2^27. */
    FASTEST_SHIFT = 21,
    ASSUMED_SHIFT = 16,
    LEAST_BUDGET = 1 << 27,
    NEXT_ITERATIONS_SHIFT = 2,
    NEXT_TIME_SHIFT = 3,
};

enum poll_parameter {
    POLL_CONTEXT,
    POLL_KEY,
    POLL_PERIOD,
    POLL_COUNT,
    POLL_START,
    POLL_PARAMETERS
};

static ir_id at_least(struct ir_builder *b, ir_id value, ir_id least)
{
    return ir_uge(b, value, least);
}

static ir_id hang_member(struct ir_builder *b, ir_id hang, size_t offset)
{
    return ir_component(b, hang, (uint32_t)(offset / sizeof(uint32_t)));
}

/* Whether the same loop was left a moment ago, and this run has used up the share that it left for others. */
static ir_id repeats_hang(struct pass *pass, struct ir_builder *b, const ir_id *in, ir_id hang, ir_id now,
                          ir_id elapsed, ir_id command)
{
    uint32_t limit = pass->params.loop_limit_ms;
    ir_id age = ir_isub(b, now, hang_member(b, hang, offsetof(spvsan_hang, clock_ms)));
    ir_id is_known = ir_ieq(b, hang_member(b, hang, offsetof(spvsan_hang, loop)), in[POLL_KEY]);
    /* Signed, since the hang may be later than `now`. */
    is_known = ir_and(b, is_known, ir_sle_imm(b, age, limit));
    ir_id is_spent = ir_ieq(b, hang_member(b, hang, offsetof(spvsan_hang, command)), command);
    is_spent =
        ir_and(b, is_spent, at_least(b, in[POLL_COUNT], hang_member(b, hang, offsetof(spvsan_hang, iterations))));
    is_spent = ir_or(b, is_spent, ir_ugt_imm(b, elapsed, limit >> NEXT_TIME_SHIFT));
    return ir_and(b, is_known, is_spent);
}

/* Returns the timer's new count and start. */
static ir_id emit_poll(struct pass *pass, struct ir_builder *b, const ir_id *in)
{
    ir_id context = in[POLL_CONTEXT];
    ir_id count = in[POLL_COUNT];
    ir_id limit = ir_imm(b, pass->params.loop_limit_ms);
    ir_id last_hang_index = ir_imm(b, MEMORY_INDEX(spvsan_context, last_hang_ms, 1));
    ir_id hang_index = ir_iand_imm(b, in[POLL_KEY], SPVSAN_HANG_COUNT - 1);
    hang_index = ir_iadd_imm(b, hang_index, MEMORY_INDEX(spvsan_context, hangs, 4));
    ir_id command = ir_component(b, memory_command_record(pass, b), 0);

    ir_id last_hang = memory_read_live(pass, b, context, last_hang_index, 1);
    ir_id now = memory_read_live(pass, b, context, ir_imm(b, MEMORY_INDEX(spvsan_context, clock_ms, 1)), 1);
    ir_id start = ir_select(b, ir_ieq(b, count, in[POLL_PERIOD]), now, in[POLL_START]);
    ir_id elapsed = ir_isub(b, now, start);
    /* A loop is not to blame for the time that it waited for another one to be left. */
    ir_id quiet = ir_isub(b, now, last_hang);
    ir_id is_late = ir_and(b, ir_ugt(b, elapsed, limit), ir_ugt(b, quiet, limit));
    uint64_t budget = MIN(MAX((uint64_t)pass->params.loop_limit_ms << ASSUMED_SHIFT, LEAST_BUDGET), MAX_COUNT);
    ir_id least_time = ir_ushr_imm(b, count, FASTEST_SHIFT);
    ir_id has_stopped = ir_ult(b, elapsed, least_time);
    is_late = ir_or(b, is_late, ir_and(b, has_stopped, at_least(b, count, ir_imm(b, (uint32_t)budget))));
    ir_id hang = memory_read_live(pass, b, context, hang_index, 4);
    is_late = ir_or(b, is_late, repeats_hang(pass, b, in, hang, now, elapsed, command));

    ir_id had_expired = at_least(b, count, ir_imm(b, EXPIRED));
    ir_id floor = ir_imul_imm(b, in[POLL_PERIOD], TIMER_FLOOR_POLLS);
    ir_id expires = ir_and_not(b, ir_and(b, is_late, at_least(b, count, floor)), had_expired);
    struct ir_if tells = ir_push_if(b, expires);
    ir_id share = ir_ushr_imm(b, count, NEXT_ITERATIONS_SHIFT);
    memory_write(pass, b, context, hang_index, ir_uvec(b, in[POLL_KEY], command, now, share));
    memory_write(pass, b, context, last_hang_index, now);
    ir_pop_if(b, &tells);

    count = ir_umin_imm(b, count, MAX_COUNT);
    count = ir_select(b, ir_or(b, expires, had_expired), ir_imm(b, EXPIRED), count);
    return ir_uvec(b, count, start);
}

struct poller {
    ir_id function; /* Shared by every loop. */
};
PASS_STATE(poller, 0)

static ir_id poll_function(struct pass *pass)
{
    if (poller_of(pass)->function)
        return poller_of(pass)->function;
    ir_id word = ir_type_uint(pass->module);
    ir_id pair = ir_type_uvec(pass->module, 2);
    ir_id parameters[POLL_PARAMETERS];
    struct ir_builder b = {pass->module};
    const struct ir_function *function =
        ir_add_function(&b, pair, (ir_id[]){pair, word, word, word, word}, POLL_PARAMETERS, parameters);
    ir_set_return_value(&b, function, emit_poll(pass, &b, parameters));
    return poller_of(pass)->function = function->begin->id;
}

struct loop_timer timer_start(struct pass *pass, struct ir_builder *b, uint32_t number, uint32_t period)
{
    struct loop_timer timer = {.key = (pass->params.shader_id + number) | 1U << 31, period};
    timer.count = counter_add(pass, ir_type_uint(b->module));
    timer.start = pass_add_private(pass, ir_type_uint(b->module));
    ir_store(b, timer.count, ir_bits_if(b, timer_has_expired(b, &timer), EXPIRED + period - 1));
    ir_store(b, timer.start, ir_imm(b, 0));
    return timer;
}

ir_id timer_has_expired(struct ir_builder *b, const struct loop_timer *timer)
{
    return at_least(b, ir_load(b, timer->count), ir_imm(b, EXPIRED));
}

ir_id timer_tick(struct pass *pass, struct ir_builder *b, const struct loop_timer *timer)
{
    ir_id pair = ir_type_uvec(b->module, 2);
    ir_id count = counter_advance(b, timer->count, ir_imm(b, 1));
    struct ir_if polls = ir_push_if(b, ir_not(b, ir_has_bits(b, count, timer->period - 1)));
    ir_id context = hoisted_record(pass, b, context, 2);
    ir_id state = ir_emit(b, SpvOpFunctionCall, pair, poll_function(pass), context, ir_imm(b, timer->key),
                          ir_imm(b, timer->period), count, ir_load(b, timer->start));
    ir_store(b, timer->count, ir_component(b, state, 0));
    ir_store(b, timer->start, ir_component(b, state, 1));
    ir_id has_expired = timer_has_expired(b, timer);
    ir_pop_if(b, &polls);
    return ir_if_phi(b, &polls, has_expired, ir_false(b));
}
